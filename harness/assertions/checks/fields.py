"""Checks on the fields of calls, of the reply and of the state."""

from collections.abc import Sequence
from typing import Any

from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
    is_readable,
    is_valid,
)
from harness.assertions.checks.values import Finding, Miss, examine, read_json
from harness.assertions.syntax.conditions import Clause, Contains, Equals, IsJson, Matches, Present
from harness.assertions.syntax.nodes import Document, Fields, ordinal
from harness.assertions.syntax.values import show_value
from harness.core.text import clip, plural
from harness.jsondata.paths import dotted


def never_called(tool: str, wanted: str, view: TraceView, field: str | None = None) -> CheckResult:
    """The failure of a check whose tool was not called."""
    evidence = f"{tool} was never called, expected {wanted}; {view.overview()}"
    return CheckResult("fail", evidence, "missing_call", tool, None, field)


def invalid(index: int, view: TraceView, field: str | None = None) -> CheckResult:
    """The failure of a check on a call that broke its schema."""
    call = view.calls[index]
    reason = (
        clip(call.error, 300) if call.error else f"its arguments were {show_value(call.params)}"
    )
    evidence = f"{view.label(index)} was invalid, expected a valid call: {reason}"
    return CheckResult("fail", evidence, "invalid_call", call.tool, index, field)


def fields(assertion: Fields, view: TraceView) -> CheckResult:
    """Check conditions on the parameters of a tool's calls."""
    tool, clauses, which = assertion
    indexes = view.calls_to(tool)
    if not indexes:
        wanted = "a call where " + " and ".join(map(str, clauses))
        return never_called(tool, wanted, view, dotted(clauses[0].path))
    if isinstance(which, int) and which > len(indexes):
        evidence = (
            f"{tool} was called {plural(len(indexes), 'time')}, expected a {ordinal(which)} call"
        )
        return CheckResult(
            "fail", evidence, "missing_call", tool, indexes[-1], dotted(clauses[0].path)
        )
    if which == "last" or isinstance(which, int):
        return some_call(clauses, [indexes[-1 if which == "last" else which - 1]], view)
    if which == "every" or all(clause.needs_every for clause in clauses):
        return _every_call(clauses, indexes, view)
    return some_call(clauses, indexes, view)


def some_call(clauses: Sequence[Clause], indexes: Sequence[int], view: TraceView) -> CheckResult:
    """The first call that meets every clause, or else the closest one."""
    ranked = []
    for index in indexes:
        call = view.calls[index]
        findings = [examine(clause, call.params, view, index) for clause in clauses]
        misses = [finding for finding in findings if finding.miss]
        if not misses and is_valid(call):
            return _of_call(findings, index, view)
        ranked.append(
            (len(misses), not is_valid(call), [m.distance for m in misses], index, misses)
        )
    *_, index, misses = min(ranked)
    if not misses or not is_readable(view.calls[index]):
        return invalid(index, view, dotted(clauses[0].path) if clauses else None)
    return _of_call(misses, index, view)


def _every_call(clauses: Sequence[Clause], indexes: Sequence[int], view: TraceView) -> CheckResult:
    # An invalid call can only count against: it need not spoil a negative check that it obeys.
    is_lenient = all(clause.is_negative for clause in clauses)
    is_lenient = is_lenient and any(is_valid(view.calls[index]) for index in indexes)
    for index in indexes:
        call = view.calls[index]
        findings = [examine(clause, call.params, view, index, every=True) for clause in clauses]
        if is_readable(call) and (misses := [finding for finding in findings if finding.miss]):
            return _of_call(misses, index, view)
        if not is_valid(call) and not (is_lenient and is_readable(call)):
            return invalid(index, view, dotted(clauses[0].path))
    others = f" (and all {len(indexes)} calls pass)" if len(indexes) > 1 else ""
    return _of_call(findings, indexes[-1], view, others)


def _of_call(findings: list[Finding], index: int, view: TraceView, suffix: str = "") -> CheckResult:
    first = findings[0]
    evidence = f"{view.label(index)}: {'; '.join(map(str, findings))}{suffix}"
    tool, field = view.calls[index].tool, dotted(first.clause.path)
    return CheckResult(
        "fail" if first.miss else "pass", evidence, first.pattern, tool, index, field
    )


def document(assertion: Document, view: TraceView) -> CheckResult:
    """Check conditions on the reply or on the state."""
    subject, clauses = assertion
    root = view.response if subject == "response" else view.state
    if root is None:
        scope = "for that turn" if view.turn else "for this trial"
        raise CannotGradeError(f"no {subject} was recorded {scope}.")
    findings = [
        _examine_reply(clause, root, view) if isinstance(root, str) else examine(clause, root, view)
        for clause in clauses
    ]
    misses = [finding for finding in findings if finding.miss]
    evidence = "; ".join(f"{subject} {finding}" for finding in misses or findings)
    field = dotted((misses or findings)[0].clause.path) or None
    return CheckResult("fail" if misses else "pass", evidence, subject, None, None, field)


def _examine_reply(clause: Clause, reply: str, view: TraceView) -> Finding:
    path, condition = clause
    if not path and isinstance(condition, Contains | Matches | IsJson):
        return examine(clause, reply, view)
    is_text = isinstance(condition, Equals) and all(value.texts for value in condition.values)
    if not path and (is_text or isinstance(condition, Present)):
        return examine(clause, reply.strip(), view)
    try:
        data: Any = read_json(reply)
    except ValueError:
        return examine(Clause((), IsJson()), reply, view)._replace(clause=clause)
    if path and not isinstance(data, dict | list):
        return Finding(clause, "", data, Miss("a JSON object or list"))
    return examine(clause, data, view)
