"""Which of a trial's calls a selection stands for."""

from harness.assertions.checks.predicates import apply, may_hold
from harness.assertions.checks.trace_view import TraceView, is_valid
from harness.assertions.syntax.logic import all_of, split_by_answer
from harness.assertions.syntax.nodes import Calls
from harness.jsondata.values import json_equal


def named(calls: Calls, view: TraceView) -> list[int]:
    """The calls to its tools, whatever else it asks."""
    if not calls.tools:
        return view.own
    if len(calls.tools) == 1 and not calls.others:
        return view.calls_to(calls.tools[0])
    names = {name for tool in calls.tools for name in view.spellings(tool)}
    pool = view.own if calls.others else view.indexes
    return [index for index in pool if (view.calls[index].tool in names) != calls.others]


def possible(calls: Calls, view: TraceView) -> list[int]:
    """Those that count against an upper bound: invalid and doubtful calls too."""
    found = named(calls, view)
    if calls.where:
        found = [index for index in found if may_hold(calls.where, view, index)]
    return _placed(calls, found, view, is_certain=False)


def certain(calls: Calls, view: TraceView) -> list[int]:
    """Those that count towards a lower bound."""
    found = named(calls, view)
    if calls.where:
        found = [index for index in found if apply(calls.where, view, index).is_met]
    return [
        index
        for index in _placed(calls, found, view, is_certain=True)
        if is_valid(view.calls[index])
    ]


def _latest(alike: list[int], index: int, view: TraceView) -> int | None:
    """The last of these calls before the one at `index` that is about the same thing."""
    own = view.calls[index].params

    def agrees(params: object) -> bool:
        if not (isinstance(own, dict) and isinstance(params, dict)):
            return True
        return all(json_equal(own[key], params[key]) for key in own.keys() & params.keys())

    earlier = (n for n in alike if view.steps[n] < view.steps[index])
    return max((n for n in earlier if agrees(view.calls[n].params)), default=None)


def _placed(calls: Calls, found: list[int], view: TraceView, *, is_certain: bool) -> list[int]:
    if calls.after:
        starts = (certain if is_certain else possible)(calls.after, view)
        found = [index for index in found if any(view.steps[index] > view.steps[n] for n in starts)]
    if calls.before:
        # A call in the same step did not wait for the other's answer, nor come before it.
        ends = (possible if is_certain else certain)(calls.before, view)
        end = min((view.steps[n] for n in ends), default=len(view.calls) + 1)
        found = [
            index
            for index in found
            if view.steps[index] < end + (not is_certain) and index not in ends
        ]
    if calls.latest:
        marked = (certain if is_certain else possible)(calls.latest, view)
        given = split_by_answer(calls.latest.where)[0]
        asked = Calls(calls.latest.tools, all_of(given) if given else None)
        alike = possible(asked, view) if found else []
        found = [index for index in found if _latest(alike, index, view) in marked]
    if position := calls.position:
        place = position - (position > 0)
        return [found[place]] if -len(found) <= place < len(found) else []
    return found
