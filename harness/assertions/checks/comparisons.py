"""Whether a value stands in some relation to another in the trial."""

from collections.abc import Callable
from decimal import Decimal
from functools import partial
from itertools import takewhile
from typing import Any

from harness.assertions.checks import provenance
from harness.assertions.checks.matching import assign
from harness.assertions.checks.scope import EXACT, Scope, size_of, values_at
from harness.assertions.syntax import conditions, times
from harness.assertions.syntax.english import singular
from harness.assertions.syntax.values import is_blank
from harness.jsondata.values import exact_number, json_equal


def compared(condition: conditions.Compared, found: Any, scope: Scope) -> bool | None:
    """Whether it equals a value elsewhere, or is that far from it."""
    other, gap, measure = condition
    view, index = scope.view, scope.call
    found = size_of(found, "length") if measure == "length" else found
    if is_blank(found):
        return False
    if other.source in ("previous", "others") and not provenance.calls_before(view, index or 0):
        return not scope.is_loose  # The first call breaks no rule of a series.
    offered = provenance.referred(other, view, index, scope.path, is_whole=_has_parts(found))
    others = [one for one in offered if not is_blank(one)]
    if gap is None:
        # One of the `slots` that a result lists comes from it too.
        if other.is_result and not isinstance(found, list):
            others += [part for one in others if isinstance(one, list) for part in one]
        is_met = any(_is_same(found, one, scope) for one in others)
        if other.is_result and isinstance(found, list) and not is_met:
            is_met = _is_gathered(found, other, scope)
    else:
        gaps = [_GAPS.get(measure, difference)(found, one, scope) for one in others]
        if None in gaps:
            return None
        within = [one is not None and gap.allows(one) for one in gaps]
        is_met = any(within) if scope.is_loose else bool(within) and all(within)
    if not is_met:
        provenance.require_source(other, view, index)
    return is_met


def recurs(condition: conditions.Recurs, found: Any, scope: Scope) -> bool:
    """Whether enough earlier calls had this value too."""
    view, index = scope.view, scope.call or 0
    same_tool = view.calls_to(view.calls[index].tool)
    alike = [
        n in same_tool
        and any(
            json_equal(found, one, scope.is_loose) for one in values_at(view.calls[n], scope.path)
        )
        for n in reversed(view.own if condition.in_a_row else same_tool)
        if n < index
    ]
    return sum(takewhile(bool, alike) if condition.in_a_row else alike) + 1 >= condition.nth


def overlaps(condition: conditions.Overlaps, found: Any, scope: Scope) -> bool | None:
    """Spans that only touch do not overlap."""
    view, index = scope.view, scope.call or 0
    [end] = values_at(view.calls[index], condition.end)
    for call in provenance.calls_before(view, index):
        [other_start], [other_end] = values_at(call, scope.path), values_at(call, condition.end)
        gaps = difference(end, other_start, scope), difference(other_end, found, scope)
        if gaps[0] is None or gaps[1] is None:
            return None
        if gaps[0] > 0 and gaps[1] > 0:
            return True
    return False


def _has_parts(found: Any) -> bool:
    return isinstance(found, list) and any(isinstance(one, dict | list) for one in found)


def _is_gathered(found: list[Any], other: conditions.Reference, scope: Scope) -> bool:
    """Whether a list has the values of one result, or of all. To a ban, any one is too many."""

    def values(reference: conditions.Reference) -> list[Any]:
        view, index, is_whole = scope.view, scope.call, _has_parts(found)
        offered = provenance.referred(reference, view, index, scope.path, is_whole=is_whole)
        return [part for one in offered for part in (one if isinstance(one, list) else [one])]

    def are_among(parts: list[Any], whole: list[Any]) -> list[bool]:
        return [any(_is_same(part, one, scope) for one in whole) for part in parts]

    is_offered = are_among(found, values(other))
    if scope.is_loose or not (found and all(is_offered)):
        return scope.is_loose and any(is_offered)
    # `the email that A returned` may be any one of several.
    wholes = provenance.referred(other, scope.view, scope.call, scope.path, is_whole=True)
    is_one = "*" not in other.path and not any(isinstance(one, list) for one in wholes)
    if is_one and all(key == singular(key) for key in other.path[-1:]):
        return True
    count = 0 if other.position else len(scope.view.calls_to(other.tool or ""))
    groups = map(values, [other, *(other._replace(position=n + 1) for n in range(count))])
    return any(all(are_among(found, one) + are_among(one, found)) for one in groups)


def _is_same(found: Any, other: Any, scope: Scope) -> bool:
    if json_equal(found, other, scope.is_loose):
        return True
    # `the same attendees` are the same in any order.
    if isinstance(found, list) and isinstance(other, list) and len(found) == len(other):
        fits = [[n for n, two in enumerate(other) if _is_same(one, two, scope)] for one in found]
        return len(assign(fits)) == len(found)
    is_text = isinstance(found, str) and isinstance(other, str)
    return is_text and found[:4].isdigit() and difference(found, other, scope) == 0


def difference(found: Any, other: Any, scope: Scope) -> Decimal | None:
    """Of two numbers, or of two times in seconds."""
    left, right = exact_number(found), exact_number(other)
    if left is not None and right is not None:
        return EXACT.subtract(left, right)
    zone = scope.view.clock.zone
    late, early = times.instant(found, zone), times.instant(other, zone)
    if late and early:
        return Decimal(str((late - early).total_seconds()))
    after, before = times.time_of_day(found, zone), times.time_of_day(other, zone)
    is_clocks = not (late or early) and after is not None and before is not None
    return (
        Decimal((after - before).total_seconds())
        if is_clocks and after is not None and before is not None
        else None
    )


def _distance(found: Any, other: Any, scope: Scope) -> Decimal | None:
    gap = difference(found, other, scope)
    return gap and abs(gap)


def _combined(
    how: Callable[[Decimal, Decimal], Decimal], found: Any, other: Any, scope: Scope
) -> Decimal | None:
    left, right = exact_number(found), exact_number(other)
    return None if left is None or right is None else how(left, right)


def _days_apart(found: Any, other: Any, scope: Scope) -> Decimal | None:
    zone = scope.view.clock.zone
    late, early = times.instant(found, zone), times.instant(other, zone)
    if not (late and early):
        return None
    return Decimal((late.astimezone(zone).date() - early.astimezone(zone).date()).days)


def _percent_above(found: Any, other: Any, scope: Scope) -> Decimal | None:
    number, base = exact_number(found), exact_number(other)
    return (number - base) * 100 / abs(base) if number is not None and base else None


def _ratio(found: Any, other: Any, scope: Scope) -> Decimal | None:
    number, base = exact_number(found), exact_number(other)
    # Dividing by a negative number would turn a bound round.
    return number / base if number is not None and base and base > 0 else None


_GAPS: dict[str | None, Callable[[Any, Any, Scope], Decimal | None]] = {
    "day": _days_apart,
    "distance": _distance,
    "plus": partial(_combined, EXACT.add),
    "times": partial(_combined, EXACT.multiply),
    "percent": _percent_above,
    "ratio": _ratio,
}
