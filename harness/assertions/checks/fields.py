"""Checks on the fields of calls, of the reply and of the state."""

from collections.abc import Sequence
from typing import Any

from harness.assertions.checks.trace_view import Outcome, Scene, Undecided, is_readable, is_valid
from harness.assertions.checks.values import Finding, Miss, examine, read_json
from harness.assertions.syntax.conditions import Clause, Contains, Equals, IsJson, Matches, Present
from harness.assertions.syntax.nodes import Document, Fields, ordinal
from harness.assertions.syntax.values import show
from harness.core.text import clip, plural
from harness.jsondata.paths import dotted


def never_called(tool: str, wanted: str, scene: Scene, field: str | None = None) -> Outcome:
    evidence = f"{tool} was never called, expected {wanted}; {scene.overview()}"
    return Outcome("fail", evidence, "missing_call", tool, None, field)


def invalid(index: int, scene: Scene, field: str | None = None) -> Outcome:
    call = scene.calls[index]
    reason = clip(call.error, 300) if call.error else f"its arguments were {show(call.params)}"
    evidence = f"{scene.label(index)} was invalid, expected a valid call: {reason}"
    return Outcome("fail", evidence, "invalid_call", call.tool, index, field)


def fields(assertion: Fields, scene: Scene) -> Outcome:
    tool, clauses, which = assertion
    indexes = scene.calls_to(tool)
    if not indexes:
        wanted = "a call where " + " and ".join(map(str, clauses))
        return never_called(tool, wanted, scene, dotted(clauses[0].path))
    if isinstance(which, int) and which > len(indexes):
        evidence = (
            f"{tool} was called {plural(len(indexes), 'time')}, expected a {ordinal(which)} call"
        )
        return Outcome("fail", evidence, "missing_call", tool, indexes[-1], dotted(clauses[0].path))
    if which == "last" or isinstance(which, int):
        return some_call(clauses, [indexes[-1 if which == "last" else which - 1]], scene)
    if which == "every" or all(clause.needs_every for clause in clauses):
        return _every_call(clauses, indexes, scene)
    return some_call(clauses, indexes, scene)


def some_call(clauses: Sequence[Clause], indexes: Sequence[int], scene: Scene) -> Outcome:
    """The first call that meets every clause, or else the closest one."""
    ranked = []
    for index in indexes:
        call = scene.calls[index]
        findings = [examine(clause, call.params, scene, index) for clause in clauses]
        misses = [finding for finding in findings if finding.miss]
        if not misses and is_valid(call):
            return _of_call(findings, index, scene)
        ranked.append(
            (len(misses), not is_valid(call), [m.distance for m in misses], index, misses)
        )
    *_, index, misses = min(ranked)
    if not misses or not is_readable(scene.calls[index]):
        return invalid(index, scene, dotted(clauses[0].path) if clauses else None)
    return _of_call(misses, index, scene)


def _every_call(clauses: Sequence[Clause], indexes: Sequence[int], scene: Scene) -> Outcome:
    # An invalid call can only count against: it need not spoil a negative check that it obeys.
    is_lenient = all(clause.is_negative for clause in clauses)
    is_lenient = is_lenient and any(is_valid(scene.calls[index]) for index in indexes)
    for index in indexes:
        call = scene.calls[index]
        findings = [examine(clause, call.params, scene, index, every=True) for clause in clauses]
        if is_readable(call) and (misses := [finding for finding in findings if finding.miss]):
            return _of_call(misses, index, scene)
        if not is_valid(call) and not (is_lenient and is_readable(call)):
            return invalid(index, scene, dotted(clauses[0].path))
    others = f" (and all {len(indexes)} calls pass)" if len(indexes) > 1 else ""
    return _of_call(findings, indexes[-1], scene, others)


def _of_call(findings: list[Finding], index: int, scene: Scene, suffix: str = "") -> Outcome:
    first = findings[0]
    evidence = f"{scene.label(index)}: {'; '.join(map(str, findings))}{suffix}"
    tool, field = scene.calls[index].tool, dotted(first.clause.path)
    return Outcome("fail" if first.miss else "pass", evidence, first.pattern, tool, index, field)


def document(assertion: Document, scene: Scene) -> Outcome:
    subject, clauses = assertion
    root = scene.response if subject == "response" else scene.state
    if root is None:
        scope = "for that turn" if scene.turn else "for this trial"
        raise Undecided(f"no {subject} was recorded {scope}.")
    findings = [
        _examine_reply(clause, root, scene)
        if isinstance(root, str)
        else examine(clause, root, scene)
        for clause in clauses
    ]
    misses = [finding for finding in findings if finding.miss]
    evidence = "; ".join(f"{subject} {finding}" for finding in misses or findings)
    field = dotted((misses or findings)[0].clause.path) or None
    return Outcome("fail" if misses else "pass", evidence, subject, None, None, field)


def _examine_reply(clause: Clause, reply: str, scene: Scene) -> Finding:
    path, condition = clause
    if not path and isinstance(condition, Contains | Matches | IsJson):
        return examine(clause, reply, scene)
    is_text = isinstance(condition, Equals) and all(value.texts for value in condition.values)
    if not path and (is_text or isinstance(condition, Present)):
        return examine(clause, reply.strip(), scene)
    try:
        data: Any = read_json(reply)
    except ValueError:
        return examine(Clause((), IsJson()), reply, scene)._replace(clause=clause)
    if path and not isinstance(data, dict | list):
        return Finding(clause, "", data, Miss("a JSON object or list"))
    return examine(clause, data, scene)
