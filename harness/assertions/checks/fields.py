"""Checks on the fields of calls."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce

from harness.assertions.checks import selection
from harness.assertions.checks.evidence import describe, marks_of, pattern_of
from harness.assertions.checks.predicates import Finding, apply, distance, may_hold
from harness.assertions.checks.scope import EXACT
from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
    is_readable,
    is_valid,
)
from harness.assertions.syntax import reading
from harness.assertions.syntax.conditions import PRESENT, SUCCESSFUL, Clause, Predicate
from harness.assertions.syntax.logic import all_of, chooses, clauses_of, conjuncts
from harness.assertions.syntax.nodes import Calls, Fields, Total
from harness.assertions.syntax.values import show_value
from harness.core.text import clip, plural
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.values import exact_number


def field_of(predicate: Predicate | None) -> str | None:
    """The path that a verdict is filed under."""
    for clause in clauses_of(predicate):
        return dotted(clause.path) if clause.path and clause.path[0][:1] != "<" else None
    return None


def never_called(
    calls: Calls, wanted: str, view: TraceView, field: str | None = None
) -> CheckResult:
    """The failure of a check that found no call to look at."""
    tool, found = (calls.tools[0] if calls.tools else None), selection.named(calls, view)
    if not found:
        what = (
            f"{' or '.join(calls.tools) or 'a tool'} was never called, expected {wanted}; "
            f"{view.overview()}"
        )
        return CheckResult("fail", what, "missing_call", tool, None, field)
    if calls.where and not selection.certain(Calls(calls.tools, calls.where), view):
        return closest(calls.where, found, view)
    if not any(is_valid(view.calls[index]) for index in found):
        return invalid(found[0], view, field)
    if calls.position:
        what = (
            f"{tool} was called {plural(len(found), 'time')}, expected a "
            f"{reading.ordinal(calls.position)} call"
        )
        return CheckResult("fail", what, "missing_call", tool, found[-1], field)
    what = f"expected {reading.calls(calls, 'a call')}; {view.overview()}"
    return CheckResult("fail", what, "order", tool, found[-1], field)


def invalid(index: int, view: TraceView, field: str | None = None) -> CheckResult:
    """The failure of a check on a call that broke its schema."""
    call = view.calls[index]
    reason = (
        clip(call.error, 300) if call.error else f"its arguments were {show_value(call.params)}"
    )
    evidence = f"{view.label(index)} was invalid, expected a valid call: {reason}"
    marks = tuple((index, path) for path in view.faults_of(call) or [""])
    return CheckResult("fail", evidence, "invalid_call", call.tool, index, field, marks)


def fields(assertion: Fields, view: TraceView) -> CheckResult:
    """Check a predicate on calls."""
    calls, predicate, quantifier, needs_call = assertion
    indexes = selection.possible(calls, view)
    if not indexes and not needs_call:
        return CheckResult(
            "pass",
            f"there was no {reading.calls(calls, 'call')}",
            "wrong_value",
            calls.tools[0] if calls.tools else None,
        )
    if not indexes or (needs_call and calls.where and not selection.certain(calls, view)):
        return never_called(
            calls, f"a call where {reading.predicate(predicate)}", view, field_of(predicate)
        )
    choosers: list[Predicate] = []
    rules: list[Predicate] = []
    for part in conjuncts(predicate):
        (choosers if chooses(part) else rules).append(part)
    if quantifier == "every" or (quantifier is None and not choosers):
        return _every(assertion, predicate, indexes, view)
    found = _some(predicate, selection.certain(calls, view) if calls.where else indexes, view)
    if found.status == "fail" or quantifier == "some" or not rules:
        return found
    chosen = [index for index in indexes if may_hold(all_of(choosers), view, index)]
    ruled = _every(assertion, all_of(rules), chosen, view)
    return ruled if ruled.status == "fail" else found


def _some(predicate: Predicate, indexes: Sequence[int], view: TraceView) -> CheckResult:
    met = [
        (index, outcome)
        for index in indexes
        if is_valid(view.calls[index]) and (outcome := apply(predicate, view, index)).is_met
    ]
    if not met:
        nearest, wanted = closest(predicate, indexes, view), len(conjuncts(predicate))
        # A call that meets no part of it is most likely there for some other purpose.
        if 1 < wanted <= len(nearest.marks) and nearest.pattern != "invalid_call":
            return nearest._replace(evidence=f"no call matched; the closest is {nearest.evidence}")
        return nearest
    share = f" (only {len(met)} of {len(indexes)} calls)" if len(met) < len(indexes) else ""
    return _of_call(met[0][1].findings, met[0][0], view, share)


def closest(predicate: Predicate | None, indexes: Sequence[int], view: TraceView) -> CheckResult:
    """Why the nearest of these calls, none of which counts, does not."""
    ranked = []
    for index in indexes:
        outcome = apply(predicate, view, index) if predicate else None
        misses = outcome.findings if outcome and not outcome.is_met else []
        distances = [distance(miss, view) for miss in misses] if len(indexes) > 1 else []
        ranked.append((len(misses), not is_valid(view.calls[index]), distances, index, misses))
    *_, index, misses = min(ranked)
    if not misses or not is_readable(view.calls[index]):
        return invalid(index, view, field_of(predicate))
    return _of_call(misses, index, view)


def _every(
    assertion: Fields, predicate: Predicate, indexes: Sequence[int], view: TraceView
) -> CheckResult:
    marks: list[tuple[int, str]] = []
    for index in indexes:
        call = view.calls[index]
        is_met, findings = apply(predicate, view, index, forbids=not assertion.needs_call)
        if is_readable(call) and not is_met:
            others = (n for n in indexes if n != index and is_valid(view.calls[n]))
            is_split = (
                assertion.quantifier is None
                and assertion.needs_call
                and findings[0].clause.condition != PRESENT
            )
            is_split = is_split and any(apply(predicate, view, n).is_met for n in others)
            looser = f". If one call is enough, write `some {call.tool} call …`" if is_split else ""
            failure = _of_call(findings, index, view, looser)
            later = _misses(assertion, predicate, [n for n in indexes if n > index], view)
            return failure._replace(marks=(*failure.marks, *later))
        if not is_valid(call) and not (
            is_readable(call) and _excuses_invalid(assertion, predicate, indexes, view)
        ):
            return invalid(index, view, field_of(predicate))
        if len(indexes) == 1:
            return _of_call(findings, index, view)
        marks += marks_of(findings, index)
    suffix = f" (and all {len(indexes)} calls pass)"
    return _of_call(findings, indexes[-1], view, suffix)._replace(marks=tuple(marks))


def _excuses_invalid(
    assertion: Fields, predicate: Predicate, indexes: Sequence[int], view: TraceView
) -> bool:
    """An invalid call can only count against: it need not spoil a negative check that it obeys."""
    return all(clause.negated for clause in clauses_of(predicate)) and (
        not assertion.needs_call
        or predicate == Clause((), SUCCESSFUL, True)
        or any(is_valid(view.calls[index]) for index in indexes)
    )


def _misses(
    assertion: Fields, predicate: Predicate, indexes: Sequence[int], view: TraceView
) -> Iterator[tuple[int, str]]:
    """The marks of each of these calls that is known to break the predicate."""
    for index in indexes:
        with suppress(CannotGradeError):
            is_met, findings = apply(predicate, view, index, forbids=not assertion.needs_call)
            if not is_met and is_readable(view.calls[index]):
                yield from marks_of(findings, index)


def _of_call(findings: list[Finding], index: int, view: TraceView, suffix: str = "") -> CheckResult:
    first = findings[0]
    described = "; ".join([describe(finding, view, index) for finding in findings])
    return CheckResult(
        "pass" if first.is_met else "fail",
        f"{view.label(index)}: {described}{suffix}",
        pattern_of(first),
        view.calls[index].tool,
        index,
        field_of(first.clause),
        marks_of(findings, index),
    )


def total(assertion: Total, view: TraceView) -> CheckResult:
    """Check the sum, the average or an extreme of a field over calls."""
    calls, path, bounds, figure = assertion
    field = dotted(path)
    if not (indexes := selection.possible(calls, view)):
        return never_called(calls, f"a total {field} {bounds}", view, field)
    parts = [
        (index, at, value)
        for index in indexes
        for at, value in resolve(view.calls[index].params, path)
    ]
    marks = tuple((index, dotted(at)) for index, at, _ in parts)
    for index, at, value in parts:
        if not is_valid(view.calls[index]):
            return invalid(index, view, field)
        if exact_number(value) is None:
            evidence = (
                f"{view.label(index)}: {dotted(at)} was {show_value(value)}, expected a "
                "number to add up"
            )
            return CheckResult(
                "fail",
                evidence,
                "wrong_value",
                calls.tools[0],
                index,
                field,
                ((index, dotted(at)),),
            )
    numbers = [exact_number(value) or Decimal() for *_, value in parts]
    whole = reduce(EXACT.add, numbers)
    figures = {"average": whole / len(numbers), "maximum": max(numbers), "minimum": min(numbers)}
    amount = figures.get(figure, whole)
    seen = f"{field} added up to" if figure == "sum" else f"the {figure} of {field} was"
    evidence = f"{seen} {clip(f'{amount:f}')} over {plural(len(indexes), 'call')}"
    done = [n for n, part in zip(numbers, parts, strict=True) if view.calls[part[0]].error is None]
    # A call that was refused counts against a limit, and not towards an amount that is due.
    if figure == "sum" and bounds.low and bounds.allows(amount) and len(done) < len(numbers):
        amount = reduce(EXACT.add, done, Decimal())
        evidence += f", but to {clip(f'{amount:f}')} over those that got no error"
    if bounds.allows(amount):
        return CheckResult(
            "pass", evidence, "wrong_value", calls.tools[0], indexes[-1], field, marks
        )
    return CheckResult(
        "fail",
        f"{evidence}, expected {bounds}",
        "wrong_value",
        calls.tools[0],
        indexes[-1],
        field,
        marks,
    )
