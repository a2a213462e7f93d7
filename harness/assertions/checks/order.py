"""Checks on the order of calls."""

from collections.abc import Sequence
from itertools import pairwise

from harness.assertions.checks import selection
from harness.assertions.checks.fields import closest, never_called
from harness.assertions.checks.matching import assign
from harness.assertions.checks.trace_view import CheckResult, TraceView
from harness.assertions.syntax import nodes, reading
from harness.core.results import Status


def _result(status: Status, evidence: str, view: TraceView, *indexes: int) -> CheckResult:
    """About the last of these calls."""
    marks = tuple((index, "") for index in indexes)
    return CheckResult(
        status, evidence, "order", view.calls[indexes[-1]].tool, indexes[-1], None, marks
    )


def _lacking(
    group: Sequence[nodes.Calls],
    found: Sequence[list[int]],
    assertion: nodes.Assertion,
    view: TraceView,
) -> CheckResult | None:
    """The failure of the first selection that has no valid call."""
    for calls, indexes in zip(group, found, strict=True):
        if not indexes:
            return never_called(calls, reading.briefly(assertion), view)
    return None


def in_order(assertion: nodes.InOrder, view: TraceView) -> CheckResult:
    """Check that the calls came in this order, and that none came ahead of its turn."""
    found = [selection.certain(calls, view) for calls in assertion.chain]
    if lacking := _lacking(assertion.chain, found, assertion, view):
        return lacking
    steps = view.steps
    firsts: dict[str, tuple[nodes.Calls, list[int]]] = {}
    for calls, indexes in zip(assertion.chain, found, strict=True):
        firsts.setdefault(repr(calls), (calls, indexes))
    for (_, earlier), (later, _) in pairwise(firsts.values()):
        first = min(earlier, key=steps.__getitem__)
        # An invalid attempt that came too soon still came too soon.
        attempts = [index for index in selection.possible(later, view) if index != first]
        second = min(attempts, key=steps.__getitem__, default=None)
        if second is not None and steps[second] <= steps[first]:
            relation = "in the same step as" if steps[first] == steps[second] else "before"
            evidence = (
                f"{view.label(second)} came {relation} {view.label(first)}, expected it after"
            )
            return _result("fail", evidence, view, first, second)
    chain: list[int] = []
    for calls, indexes in zip(assertion.chain, found, strict=True):
        following = [index for index in indexes if not chain or steps[index] > steps[chain[-1]]]
        if not following:
            wanted = (
                f"expected {reading.calls(calls, 'a call')} in a step after {view.label(chain[-1])}"
            )
            return _result("fail", f"{wanted}; {view.overview()}", view, chain[-1], indexes[-1])
        chain.append(min(following, key=steps.__getitem__))
    joiner = " came before " if len(chain) == 2 else ", then "
    return _result("pass", joiner.join(map(view.label, chain)), view, *chain)


def paired(assertion: nodes.Paired, view: TraceView) -> CheckResult:
    """Check that each call has a partner since the one before it, or before the next."""
    each, partner, side, is_adjacent = assertion
    partners = selection.certain(partner, view)
    if lacking := _lacking(
        [each, partner], [selection.certain(each, view), partners], assertion, view
    ):
        return lacking
    sign = 1 if side == "after" else -1
    # Counted in the direction of the partner.
    steps = [sign * step for step in view.steps]
    indexes = selection.possible(each, view)
    for index in indexes:
        rivals = view.own if is_adjacent else indexes
        limit = min((steps[n] for n in rivals if steps[n] > steps[index]), default=len(steps) + 1)
        if not any(steps[index] < steps[n] <= limit for n in partners):
            wanted = reading.calls(partner, "a call")
            where = f"in the step just {side} it" if is_adjacent else f"of its own {side} it"
            return _result(
                "fail",
                f"{view.label(index)} did not have {wanted} {where}; {view.overview()}",
                view,
                index,
            )
    return _result("pass", view.overview(), view, *indexes)


def parallel(assertion: nodes.Parallel, view: TraceView) -> CheckResult:
    """Check that one step holds a call of each selection."""
    group = assertion.group
    found = [selection.certain(calls, view) for calls in group]
    if lacking := _lacking(group, found, assertion, view):
        return lacking
    steps = dict.fromkeys(view.steps[index] for indexes in found for index in indexes)
    pairings = (
        assign([[index for index in indexes if view.steps[index] == step] for indexes in found])
        for step in steps
    )
    best = max(pairings, key=len)
    labels, indexes = (
        " and ".join(map(view.label, best.values())),
        sorted(best.values(), reverse=True),
    )
    if len(best) == len(group):
        return _result("pass", f"{labels} were in one step", view, *indexes)
    absent = next(calls for place, calls in enumerate(group) if place not in best)
    why = "" if view.calls[indexes[-1]].step is not None else " (this log has no steps)"
    evidence = (
        f"expected {reading.calls(absent, 'a call')} in the same step as {labels}{why}; "
        f"{view.overview()}"
    )
    return _result("fail", evidence, view, *indexes)._replace(tool=absent.tools[0])


def placed(assertion: nodes.Placed, view: TraceView) -> CheckResult:
    """Check which call is the trial's first, last or nth."""
    calls, position = assertion
    wanted = f"expected the {reading.ordinal(position)} to be {reading.calls(calls, 'a call')}"
    if not (at := selection.possible(nodes.Calls(position=position), view)):
        return CheckResult(
            "fail",
            f"{view.overview()}, {wanted}",
            "missing_call",
            calls.tools[0] if calls.tools else None,
        )
    [index] = at
    seen = f"the {reading.ordinal(position)} call was {view.label(index)}"
    if index in selection.certain(calls, view):
        return _result("pass", seen, view, index)
    if index in selection.named(calls, view) and not calls.position:
        return closest(calls.where, at, view)
    return _result("fail", f"{seen}, {wanted}", view, index)
