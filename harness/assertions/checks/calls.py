"""Checks on which calls were made, how often and in what order."""

from collections.abc import Sequence

from harness.assertions.checks.fields import invalid, never_called, some_call
from harness.assertions.checks.matching import assign
from harness.assertions.checks.trace_view import Outcome, Scene, Undecided, is_readable, is_valid
from harness.assertions.syntax.conditions import Clause, Equals
from harness.assertions.syntax.nodes import (
    NONE,
    AllValid,
    Argument,
    Before,
    Called,
    Exactly,
    InOrder,
    Only,
    Parallel,
)
from harness.core.errors import MockError
from harness.core.results import Pattern
from harness.core.text import clip, plural
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.schema import call_fault
from harness.jsondata.values import Gap


def called(assertion: Called, scene: Scene) -> Outcome:
    tools, times, arguments = assertion
    calls = scene.calls
    named = [index for index in scene.indexes if not tools or calls[index].tool in tools]
    counted = [index for index in named if _may_have(arguments, index, scene)]
    valid = [index for index in counted if is_valid(calls[index]) and _has(arguments, index, scene)]
    tool = tools[0] if len(tools) == 1 else None
    field = dotted(arguments[0].path) if arguments else None
    having = " with " + " and ".join(map(str, arguments)) if arguments else ""
    seen = f"{plural(len(counted), 'call')}{' to ' * bool(tools)}{' or '.join(tools)}{having}"

    if times.most is not None and len(counted) > times.most:
        extra = counted[times.most]
        evidence = f"{seen}, expected {'none' if times == NONE else times}: {scene.describe(extra)}"
        return Outcome("fail", evidence, "unwanted_call", calls[extra].tool, extra, field)
    if len(valid) >= times.least:
        pattern: Pattern = "missing_call" if times.least else "unwanted_call"
        return Outcome("pass", seen, pattern, tool, valid[0] if valid else None, field)
    if tool and not named:
        return never_called(tool, times.of("call") + having, scene, field)
    if others := sorted(set(named) - set(valid)):
        closest = _closest(arguments, others, scene)
        shortfall = f"; {len(valid)} of {times.least} calls matched" if times.least > 1 else ""
        return closest._replace(evidence=closest.evidence + shortfall)
    evidence = f"{seen}, expected {times}; {scene.overview()}"
    return Outcome("fail", evidence, "missing_call", tool, named[-1] if named else None, field)


def only(assertion: Only, scene: Scene) -> Outcome:
    wanted = f"only calls to {', '.join(assertion.tools)}"
    for index in scene.indexes:
        if (tool := scene.calls[index].tool) not in assertion.tools:
            evidence = f"{scene.describe(index)} was made, expected {wanted}"
            return Outcome("fail", evidence, "unwanted_call", tool, index)
    if not scene.indexes:
        evidence = f"no tool was called, expected a call to {' or '.join(assertion.tools)}"
        return Outcome("fail", evidence, "missing_call", assertion.tools[0])
    if not _valid(scene.indexes, scene):
        return invalid(scene.indexes[0], scene)
    return Outcome("pass", scene.overview(), "unwanted_call")


def before(assertion: Before, scene: Scene) -> Outcome:
    if lacking := _lacking(assertion.tools, str(assertion), scene):
        return lacking
    earlier, later = assertion.tools
    first = min(_valid(scene.calls_to(earlier), scene), key=scene.steps.__getitem__)
    # An invalid attempt that came too soon still came too soon.
    second = min(scene.calls_to(later), key=scene.steps.__getitem__)
    if scene.steps[first] < scene.steps[second]:
        evidence = f"{scene.label(first)} came before {scene.label(second)}"
        return Outcome("pass", evidence, "order", later, second)
    relation = "in the same step as" if scene.steps[first] == scene.steps[second] else "before"
    evidence = f"{scene.label(second)} came {relation} {scene.label(first)}, expected it after"
    return Outcome("fail", evidence, "order", later, second)


def in_order(assertion: InOrder, scene: Scene) -> Outcome:
    if lacking := _lacking(assertion.tools, str(assertion), scene):
        return lacking
    steps, reached = scene.steps, 0
    chain: list[int] = []
    for tool in assertion.tools:
        indexes = _valid(scene.calls_to(tool), scene)
        later = [index for index in indexes if steps[index] > reached]
        if not later:
            wanted = f"expected {tool} in a step after {scene.label(chain[-1])}"
            return Outcome("fail", f"{wanted}; {scene.overview()}", "order", tool, indexes[-1])
        chain.append(min(later, key=steps.__getitem__))
        reached = steps[chain[-1]]
    return Outcome("pass", ", then ".join(map(scene.label, chain)), "order", tool, chain[-1])


def parallel(assertion: Parallel, scene: Scene) -> Outcome:
    tools = assertion.tools
    if lacking := _lacking(tools, str(assertion), scene):
        return lacking
    by_step: dict[int, list[int]] = {}
    for index in _valid(scene.indexes, scene):
        by_step.setdefault(scene.steps[index], []).append(index)
    pairings = (
        assign([[index for index in step if scene.calls[index].tool == tool] for tool in tools])
        for step in by_step.values()
    )
    best = max(pairings, key=len)
    labels, first = " and ".join(map(scene.label, best.values())), min(best.values())
    if len(best) == len(tools):
        return Outcome("pass", f"{labels} were in one step", "order", tools[0], first)
    absent = next(tool for place, tool in enumerate(tools) if place not in best)
    why = "" if scene.calls[first].step is not None else " (this log has no steps)"
    evidence = f"expected a call to {absent} in the same step as {labels}{why}; {scene.overview()}"
    return Outcome("fail", evidence, "order", absent, first)


def exactly(assertion: Exactly, scene: Scene) -> Outcome:
    fits = [
        [index for index in _valid(scene.calls_to(tool), scene) if _has(arguments, index, scene)]
        for tool, arguments in assertion.calls
    ]
    paired = assign(fits)
    spare = sorted(set(scene.indexes) - set(paired.values()))
    for place, wanted in enumerate(assertion.calls):
        if place in paired:
            continue
        lacking = f"no call of its own for {wanted}"
        if others := [index for index in spare if scene.calls[index].tool == wanted.tool]:
            closest = _closest(wanted.arguments, others, scene)
            return closest._replace(evidence=f"{closest.evidence}; {lacking}")
        return Outcome("fail", f"{lacking}; {scene.overview()}", "missing_call", wanted.tool)
    if spare:
        evidence = f"{scene.describe(spare[0])} is left over, expected {plural(len(fits), 'call')}"
        return Outcome("fail", evidence, "unwanted_call", scene.calls[spare[0]].tool, spare[0])
    return Outcome("pass", f"{plural(len(fits), 'call')} matched one to one")


def all_valid(assertion: AllValid, scene: Scene) -> Outcome:
    tools = scene.suite.tools_for(scene.case) or []
    for index in scene.indexes:
        call = scene.calls[index]
        if not is_valid(call):
            return invalid(index, scene)
        try:
            fault = call_fault(tools, call.tool, call.params or {})
        except MockError as error:
            raise Undecided(str(error)) from None
        if fault:
            evidence = (
                f"{scene.label(index)} was invalid, expected a valid call: {clip(fault, 300)}"
            )
            return Outcome("fail", evidence, "invalid_call", call.tool, index)
    return Outcome("pass", f"{plural(len(scene.indexes), 'call')}, none invalid", "invalid_call")


def _valid(indexes: Sequence[int], scene: Scene) -> list[int]:
    return [index for index in indexes if is_valid(scene.calls[index])]


def _lacking(tools: Sequence[str], wanted: str, scene: Scene) -> Outcome | None:
    """The failure of the first tool that has no valid call."""
    for tool in tools:
        if not (indexes := scene.calls_to(tool)):
            return never_called(tool, wanted, scene)
        if not _valid(indexes, scene):
            return invalid(indexes[0], scene)
    return None


def _has(arguments: Sequence[Argument], index: int, scene: Scene) -> bool:
    return all(
        any(value.matches(found) for _, found in resolve(scene.calls[index].params, path))
        for path, value in arguments
    )


def _may_have(arguments: Sequence[Argument], index: int, scene: Scene) -> bool:
    """For upper bounds, arguments that can't be read are not taken to be harmless."""
    call = scene.calls[index]
    return not is_readable(call) or all(
        any(
            found is Gap.MISSHAPEN or value.matches(found)
            for _, found in resolve(call.params, path)
        )
        for path, value in arguments
    )


def _closest(arguments: Sequence[Argument], indexes: Sequence[int], scene: Scene) -> Outcome:
    """Why the nearest of these calls, none of which counts, does not."""
    return some_call([Clause(path, Equals((value,))) for path, value in arguments], indexes, scene)
