"""Checks on which calls were made, how often and in what order."""

from collections.abc import Sequence

from harness.assertions.checks.fields import invalid, never_called, some_call
from harness.assertions.checks.matching import assign
from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
    is_readable,
    is_valid,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import Clause, Equals
from harness.core.errors import MockError
from harness.core.results import FailurePattern
from harness.core.text import clip, plural
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.schema import call_error
from harness.jsondata.values import NoValue


def called(assertion: nodes.Called, view: TraceView) -> CheckResult:
    """Check how often a tool was called, with any given arguments."""
    tools, times, arguments = assertion
    calls = view.calls
    named = [index for index in view.indexes if calls[index].tool in tools] if tools else view.own
    counted = [index for index in named if _may_have(arguments, index, view)]
    valid = [index for index in counted if is_valid(calls[index]) and _has(arguments, index, view)]
    tool = tools[0] if len(tools) == 1 else None
    field = dotted(arguments[0].path) if arguments else None
    having = " with " + " and ".join(map(str, arguments)) if arguments else ""
    to = f" to {' or '.join(tools)}" if tools else ""
    seen = f"{plural(len(counted), 'call')}{to}{having}"

    if times.most is not None and len(counted) > times.most:
        extra = counted[times.most]
        evidence = (
            f"{seen}, expected {'none' if times == nodes.NONE else times}: {view.describe(extra)}"
        )
        return CheckResult("fail", evidence, "unwanted_call", calls[extra].tool, extra, field)
    if len(valid) >= times.least:
        pattern: FailurePattern = "missing_call" if times.least else "unwanted_call"
        return CheckResult("pass", seen, pattern, tool, valid[0] if valid else None, field)
    if tool and not named:
        return never_called(tool, times.of("call") + having, view, field)
    if others := sorted(set(named) - set(valid)):
        closest = _closest(arguments, others, view)
        shortfall = f"; {len(valid)} of {times.least} calls matched" if times.least > 1 else ""
        return closest._replace(evidence=closest.evidence + shortfall)
    evidence = f"{seen}, expected {times}; {view.overview()}"
    return CheckResult("fail", evidence, "missing_call", tool, named[-1] if named else None, field)


def only(assertion: nodes.Only, view: TraceView) -> CheckResult:
    """Check that the model called these tools and no others."""
    wanted = f"only calls to {', '.join(assertion.tools)}"
    for index in view.own:
        if (tool := view.calls[index].tool) not in assertion.tools:
            evidence = f"{view.describe(index)} was made, expected {wanted}"
            return CheckResult("fail", evidence, "unwanted_call", tool, index)
    if not view.indexes:
        evidence = f"no tool was called, expected a call to {' or '.join(assertion.tools)}"
        return CheckResult("fail", evidence, "missing_call", assertion.tools[0])
    if not _valid(view.indexes, view):
        return invalid(view.indexes[0], view)
    return CheckResult("pass", view.overview(), "unwanted_call")


def before(assertion: nodes.Before, view: TraceView) -> CheckResult:
    """Check that one tool's first call came before another's."""
    if lacking := _lacking(assertion.tools, str(assertion), view):
        return lacking
    earlier, later = assertion.tools
    first = min(_valid(view.calls_to(earlier), view), key=view.steps.__getitem__)
    # An invalid attempt that came too soon still came too soon.
    second = min(view.calls_to(later), key=view.steps.__getitem__)
    if view.steps[first] < view.steps[second]:
        evidence = f"{view.label(first)} came before {view.label(second)}"
        return CheckResult("pass", evidence, "order", later, second)
    relation = "in the same step as" if view.steps[first] == view.steps[second] else "before"
    evidence = f"{view.label(second)} came {relation} {view.label(first)}, expected it after"
    return CheckResult("fail", evidence, "order", later, second)


def in_order(assertion: nodes.InOrder, view: TraceView) -> CheckResult:
    """Check that calls to these tools came in this order."""
    if lacking := _lacking(assertion.tools, str(assertion), view):
        return lacking
    steps, reached = view.steps, 0
    chain: list[int] = []
    for tool in assertion.tools:
        indexes = _valid(view.calls_to(tool), view)
        later = [index for index in indexes if steps[index] > reached]
        if not later:
            wanted = f"expected {tool} in a step after {view.label(chain[-1])}"
            return CheckResult("fail", f"{wanted}; {view.overview()}", "order", tool, indexes[-1])
        chain.append(min(later, key=steps.__getitem__))
        reached = steps[chain[-1]]
    return CheckResult("pass", ", then ".join(map(view.label, chain)), "order", tool, chain[-1])


def parallel(assertion: nodes.Parallel, view: TraceView) -> CheckResult:
    """Check that one step holds a call to each of the tools."""
    tools = assertion.tools
    if lacking := _lacking(tools, str(assertion), view):
        return lacking
    by_step: dict[int, list[int]] = {}
    for index in _valid(view.indexes, view):
        by_step.setdefault(view.steps[index], []).append(index)
    pairings = (
        assign([[index for index in step if view.calls[index].tool == tool] for tool in tools])
        for step in by_step.values()
    )
    best = max(pairings, key=len)
    labels, first = " and ".join(map(view.label, best.values())), min(best.values())
    if len(best) == len(tools):
        return CheckResult("pass", f"{labels} were in one step", "order", tools[0], first)
    absent = next(tool for place, tool in enumerate(tools) if place not in best)
    why = "" if view.calls[first].step is not None else " (this log has no steps)"
    evidence = f"expected a call to {absent} in the same step as {labels}{why}; {view.overview()}"
    return CheckResult("fail", evidence, "order", absent, first)


def exactly(assertion: nodes.Exactly, view: TraceView) -> CheckResult:
    """Check that the calls pair off one to one with those that are listed."""
    fits = [
        [index for index in _valid(view.calls_to(tool), view) if _has(arguments, index, view)]
        for tool, arguments in assertion.calls
    ]
    paired = assign(fits)
    spare = sorted(set(view.own) - set(paired.values()))
    for place, wanted in enumerate(assertion.calls):
        if place in paired:
            continue
        lacking = f"no call of its own for {wanted}"
        if others := [index for index in spare if view.calls[index].tool == wanted.tool]:
            closest = _closest(wanted.arguments, others, view)
            return closest._replace(evidence=f"{closest.evidence}; {lacking}")
        return CheckResult("fail", f"{lacking}; {view.overview()}", "missing_call", wanted.tool)
    if spare:
        evidence = f"{view.describe(spare[0])} is left over, expected {plural(len(fits), 'call')}"
        return CheckResult("fail", evidence, "unwanted_call", view.calls[spare[0]].tool, spare[0])
    return CheckResult("pass", f"{plural(len(fits), 'call')} matched one to one")


def all_valid(assertion: nodes.AllValid, view: TraceView) -> CheckResult:
    """Check that every call fits its tool's schema."""
    tools = view.suite.tools_for(view.case) or []
    for index in view.own:
        call = view.calls[index]
        if not is_valid(call):
            return invalid(index, view)
        try:
            fault = call_error(tools, call.tool, call.params or {})
        except MockError as error:
            raise CannotGradeError(str(error)) from None
        if fault:
            evidence = f"{view.label(index)} was invalid, expected a valid call: {clip(fault, 300)}"
            return CheckResult("fail", evidence, "invalid_call", call.tool, index)
    return CheckResult("pass", f"{plural(len(view.own), 'call')}, none invalid", "invalid_call")


def _valid(indexes: Sequence[int], view: TraceView) -> list[int]:
    return [index for index in indexes if is_valid(view.calls[index])]


def _lacking(tools: Sequence[str], wanted: str, view: TraceView) -> CheckResult | None:
    """The failure of the first tool that has no valid call."""
    for tool in tools:
        if not (indexes := view.calls_to(tool)):
            return never_called(tool, wanted, view)
        if not _valid(indexes, view):
            return invalid(indexes[0], view)
    return None


def _has(arguments: Sequence[nodes.Argument], index: int, view: TraceView) -> bool:
    return all(
        any(value.matches(found) for _, found in resolve(view.calls[index].params, path))
        for path, value in arguments
    )


def _may_have(arguments: Sequence[nodes.Argument], index: int, view: TraceView) -> bool:
    """For upper bounds, arguments that can't be read are not taken to be harmless."""
    call = view.calls[index]
    return not is_readable(call) or all(
        any(
            found is NoValue.MISSHAPEN or value.matches(found)
            for _, found in resolve(call.params, path)
        )
        for path, value in arguments
    )


def _closest(
    arguments: Sequence[nodes.Argument], indexes: Sequence[int], view: TraceView
) -> CheckResult:
    """Why the nearest of these calls, none of which counts, does not."""
    return some_call([Clause(path, Equals((value,))) for path, value in arguments], indexes, view)
