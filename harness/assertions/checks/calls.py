"""Checks on which calls were made, and how often."""

from decimal import Decimal

from harness.assertions.checks import predicates, provenance, selection
from harness.assertions.checks.evidence import marks_of
from harness.assertions.checks.fields import closest, field_of, invalid, never_called
from harness.assertions.checks.matching import assign
from harness.assertions.checks.trace_view import CheckResult, TraceView, is_valid
from harness.assertions.syntax import nodes, reading
from harness.assertions.syntax.conditions import NONE
from harness.assertions.syntax.logic import negation
from harness.assertions.syntax.values import show_value
from harness.core.results import FailurePattern
from harness.core.text import plural
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.values import json_equal


def called(assertion: nodes.Called, view: TraceView) -> CheckResult:
    """Check how many calls a selection has."""
    calls, times = assertion
    counted = selection.possible(calls, view) if times.most is not None else None
    valid = selection.certain(calls, view) if times.least else []
    tool = calls.tools[0] if len(calls.tools) == 1 and not calls.others else None
    field = field_of(calls.where)
    found = valid if counted is None else counted
    seen = reading.calls(calls, plural(len(found), "call"))
    marks = tuple(mark for index in found for mark in _marks(calls, index, view))

    if counted and times.most is not None and len(counted) > times.most:
        extra = counted[times.most]
        evidence = f"{seen}, expected {'none' if times == NONE else times}: {view.describe(extra)}"
        ends = selection.certain(calls.before, view) if calls.before else []
        if beside := [n for n in ends if view.steps[n] == view.steps[extra]]:
            evidence += f", sent in the same step as {view.label(beside[0])}"
        kind: FailurePattern = (
            "order" if calls.before or calls.after or calls.latest else "unwanted_call"
        )
        return CheckResult("fail", evidence, kind, view.calls[extra].tool, extra, field, marks)
    if len(valid) >= times.least:
        pattern: FailurePattern = "missing_call" if times.least else "unwanted_call"
        return CheckResult("pass", seen, pattern, tool, found[0] if found else None, field, marks)
    named = selection.named(calls, view)
    is_placed = calls.before or calls.after or calls.position
    if not valid and (is_placed or (tool and not named)):
        having = f" where {reading.predicate(calls.where)}" if calls.where else ""
        return never_called(calls, times.of("call") + having, view, field)
    if not is_placed and (others := sorted(set(named) - set(valid))):
        nearest = closest(calls.where, others, view)
        shortfall = f"; {len(valid)} of {times.least} calls matched" if times.least > 1 else ""
        return nearest._replace(evidence=nearest.evidence + shortfall)
    are_all = named and len(named) == len(view.indexes)
    evidence = f"{seen}, expected {times}" + ("" if are_all else f"; {view.overview()}")
    return CheckResult(
        "fail", evidence, "missing_call", tool, named[-1] if named else None, field, marks
    )


def balanced(assertion: nodes.Balanced, view: TraceView) -> CheckResult:
    """Compare the numbers of calls in two selections."""
    calls, other, gap = assertion
    found, others = selection.possible(calls, view), selection.possible(other, view)
    if not found and not others:
        return never_called(calls, "a call", view)
    seen = (
        reading.calls(one, plural(len(n), "call")) for one, n in ((calls, found), (other, others))
    )
    evidence, marks = " and ".join(seen), tuple((index, "") for index in (*found, *others))
    if bad := [index for index in (*found, *others) if not is_valid(view.calls[index])]:
        return invalid(bad[0], view)
    if gap.allows(Decimal(len(found) - len(others))):
        return CheckResult("pass", evidence, "other", marks=marks)
    return CheckResult("fail", f"{evidence}, expected a difference of {gap}", "other", marks=marks)


def covered(assertion: nodes.Covered, view: TraceView) -> CheckResult:
    """Check that each thing in a tool's results has its call."""
    calls, path, source, is_once = assertion
    if not selection.certain(source, view):
        return never_called(source, "a call", view)
    wanted = provenance.ids_returned(source.tools[0], path, view)
    [tool], field = calls.tools, dotted(path)
    given = [
        (index, value)
        for index in selection.named(calls, view)
        for _, value in resolve(view.calls[index].params, path)
    ]
    for one in wanted:
        own = [index for index, value in given if json_equal(one, value)]
        if not any(is_valid(view.calls[index]) for index in own) or (is_once and own[1:]):
            evidence = (
                f"{source.tools[0]} returned {show_value(one)}, which is the {field} of "
                f"{plural(len(own), 'call')} to {tool}, expected one valid call"
            )
            marks = tuple((index, field) for index in own)
            return CheckResult("fail", evidence, "missing_call", tool, None, field, marks)
    for index, value in given if is_once else ():
        if not any(json_equal(one, value) for one in wanted):
            evidence = f"{view.describe(index)} is for nothing that {source.tools[0]} returned"
            return CheckResult(
                "fail", evidence, "unwanted_call", tool, index, field, ((index, field),)
            )
    evidence = f"{source.tools[0]} returned {plural(len(wanted), field)}, and each has its call"
    return CheckResult("pass", evidence, "missing_call", tool, None, field)


def _marks(calls: nodes.Calls, index: int, view: TraceView) -> tuple[tuple[int, str], ...]:
    if not calls.where:
        return ((index, ""),)
    return marks_of(
        predicates.apply(negation(calls.where), view, index, forbids=True).findings, index
    )


def only(assertion: nodes.Only, view: TraceView) -> CheckResult:
    """Check that the model called these tools and no others."""
    tools = assertion.tools
    if others := selection.named(nodes.Calls(tools, others=True), view):
        first, marks = others[0], tuple((index, "") for index in others)
        evidence = f"{view.describe(first)} was made, expected only calls to {', '.join(tools)}"
        return CheckResult(
            "fail", evidence, "unwanted_call", view.calls[first].tool, first, None, marks
        )
    if not view.indexes:
        evidence = f"no tool was called, expected a call to {' or '.join(tools)}"
        return CheckResult("fail", evidence, "missing_call", tools[0])
    if not any(is_valid(view.calls[index]) for index in view.indexes):
        return invalid(view.indexes[0], view)
    return CheckResult("pass", view.overview(), "unwanted_call")


def exactly(assertion: nodes.Exactly, view: TraceView) -> CheckResult:
    """Check that the calls pair off one to one with those that are listed."""
    fits = [selection.certain(calls, view) for calls in assertion.group]
    paired = assign(fits)
    spare = sorted(set(view.own) - set(paired.values()))
    for place, wanted in enumerate(assertion.group):
        if place in paired:
            continue
        lacking = f"no call of its own for {reading.calls(wanted, 'the call')}"
        if others := [index for index in selection.named(wanted, view) if index in spare]:
            nearest = closest(wanted.where, others, view)
            return nearest._replace(evidence=f"{nearest.evidence}; {lacking}")
        return CheckResult("fail", f"{lacking}; {view.overview()}", "missing_call", wanted.tools[0])
    if spare:
        evidence = f"{view.describe(spare[0])} is left over, expected {plural(len(fits), 'call')}"
        marks = tuple((index, "") for index in spare)
        return CheckResult(
            "fail", evidence, "unwanted_call", view.calls[spare[0]].tool, spare[0], None, marks
        )
    return CheckResult("pass", f"{plural(len(fits), 'call')} matched one to one")


def all_valid(assertion: nodes.AllValid, view: TraceView) -> CheckResult:
    """Check that every call fits its tool's schema."""
    indexes = selection.named(nodes.Calls(assertion.tools), view)
    for index in indexes:
        if not is_valid(view.calls[index]):
            return invalid(index, view)
    return CheckResult("pass", f"{plural(len(indexes), 'call')}, none invalid", "invalid_call")
