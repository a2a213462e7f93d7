"""Whether a value meets a condition.

Each test is strict where the condition is wanted, and loose where it is denied, so that a doubtful
value passes neither a sentence nor its negation. None means that the value is of the wrong type.
"""

import json
import posixpath
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any

from harness.assertions.checks import patterns, provenance, text
from harness.assertions.checks.comparisons import compared, difference, overlaps, recurs
from harness.assertions.checks.empty_results import is_fruitless
from harness.assertions.checks.matching import assign
from harness.assertions.checks.scope import EXACT, Scope, size_of, values_at
from harness.assertions.checks.trace_view import CannotGradeError, TraceView
from harness.assertions.syntax import conditions, times, windows
from harness.assertions.syntax.conditions import Clause, Reference
from harness.assertions.syntax.english import holds_prose, last_name, names_file
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.values import Value, is_blank, refuse_constant
from harness.jsondata.paths import resolve
from harness.jsondata.values import NoValue, exact_number, json_equal, json_type, leaves

_FOLDER_NAMES = frozenset(("cwd", "dir", "directory", "folder", "workdir"))


def meets(clause: Clause, value: Any, view: TraceView, index: int | None) -> bool | None:
    """Whether the value meets the clause's condition, leaving its negation aside."""
    condition = clause.condition
    test, scope = _TESTS[type(condition)], Scope(view, index, clause.path, clause.negated)
    if not (isinstance(value, str) and "./" in value and names_file(clause.path)):
        return test(condition, value, scope)
    # `./.env` is `.env`, and `src/../.env` is not in src.
    as_typed, resolved = (test(condition, one, scope) for one in (value, posixpath.normpath(value)))
    is_pattern = isinstance(condition, conditions.Matches) or _is_prefix(condition)
    return (
        resolved if is_pattern and "../" in value and not scope.is_loose else as_typed or resolved
    )


def _is_prefix(condition: conditions.Condition) -> bool:
    return isinstance(condition, conditions.Contains) and condition.where == "start"


def read_json(typed: str) -> Any:
    """Raises ValueError, with the reason."""
    try:
        return json.loads(typed, parse_constant=refuse_constant)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _equals(condition: conditions.Equals, found: Any, scope: Scope) -> bool | None:
    for value in condition.values:
        if value.matches(found, condition.ignore_case):
            return True
    if not scope.is_loose:
        return False
    typed = [one.texts[0] for one in condition.values if one.texts and condition.is_unnamed]
    if isinstance(found, str) and any(text.has_words(found, one) for one in typed):
        return True
    return json_type(found) and any(text.is_loosely(found, one) for one in condition.values)  # type: ignore[return-value]


def _same_items(condition: conditions.SameItems, found: Any, scope: Scope) -> bool | None:
    values, ignore_case = condition
    if scope.is_loose:
        return all(text.is_loosely(found, value) for value in values)
    if not isinstance(found, list):
        return None
    fits = [
        [n for n, one in enumerate(found) if value.matches(one, ignore_case)] for value in values
    ]
    return len(found) == len(values) == len(assign(fits))


def _contains(condition: conditions.Contains, found: Any, scope: Scope) -> bool | None:
    sought, where, ignore_case, is_whole = condition
    if isinstance(sought, Reference):
        return _contains_referred(condition, sought, found, scope)
    if isinstance(found, list | dict) or (scope.is_loose and not isinstance(found, str)):
        return _holds_element(condition, found, scope)
    if not isinstance(found, str):
        return (
            scope.path[:1] == (conditions.ANY_ARGUMENT,)
            and isinstance(sought, Value)
            and sought.matches(found)
        ) or None
    if isinstance(sought, str):
        if where == "anywhere":
            return text.find_kind(found, sought) is not None
        pattern = KINDS[sought].pattern
        return bool(
            re.search(
                rf"\A(?:{pattern})" if where == "start" else rf"(?:{pattern})\Z", found.strip()
            )
        )
    typed = sought.texts[0] if sought.texts else sought.source
    if where == "heading":
        from harness.assertions.checks.headings import has_heading

        return has_heading(found, typed, ignore_case is not False, scope.is_loose)
    if where != "anywhere":
        is_prose = not scope.path or holds_prose(scope.path)
        has = text.has_words_at_edge if is_prose else text.has_at_edge
        return has(
            found, typed, where, ignore_case is not False if scope.is_loose else bool(ignore_case)
        )
    if scope.is_loose and " -" in typed and last_name(scope.path)[-1:] in (("command",), ("cmd",)):
        from harness.assertions.checks.command_lines import may_hold_command

        if may_hold_command(found, typed):
            return True
    if scope.is_loose and is_whole:
        return text.has_words_loosely(found, typed, ignore_case is not False)
    if scope.is_loose:
        return typed in found if ignore_case is False else text.has_loosely(found, typed)
    return text.has_words(found, typed, ignore_case is not False)


def _contains_referred(
    condition: conditions.Contains, reference: Reference, found: Any, scope: Scope
) -> bool:
    """A list from elsewhere is there if all of it is, and is given away if any of it is."""

    def holds(leaf: Any) -> bool:
        number = exact_number(leaf)
        typed = str(leaf) if number is None else f"{number.normalize():f}"
        value = Value(typed, (typed,), NoValue.MISSING if isinstance(leaf, str) else leaf)
        # An id in a list is not there for being a part of a longer one.
        if scope.is_loose and isinstance(found, list):
            return text.is_loosely(found, value)
        # 72.5 is written 72.50 where it is money.
        spellings = (
            [value, value._replace(texts=(f"{typed}0",))] if number and "." in typed else [value]
        )
        return any(_contains(condition._replace(value=one), found, scope) for one in spellings)

    offered = provenance.referred(reference, scope.view, scope.call)
    groups = [[leaf for leaf in leaves(one) if not is_blank(leaf)] for one in offered]
    held = [(any if scope.is_loose else all)(map(holds, group)) for group in groups if group]
    is_unnamed = reference.is_result and not reference.path and isinstance(found, str)
    if is_unnamed and any(held) and not (all(held) or scope.is_loose):
        raise CannotGradeError(
            f"it has only some of the values that {reference.tool} returned. "
            f"Name the one that is meant, as in `the id returned by {reference.tool}`."
        )
    if any(held) and (all(held) or scope.is_loose or not reference.is_each):
        return True
    provenance.require_source(reference, scope.view, scope.call)
    return False


def _holds_element(condition: conditions.Contains, found: Any, scope: Scope) -> bool | None:
    sought, where, ignore_case, _ = condition
    if isinstance(sought, Value) and isinstance(found, list) and where == "anywhere":
        if any(sought.matches(one, bool(ignore_case)) for one in found):
            return True
        if not scope.is_loose and scope.path[:1] != (conditions.RESULT,):
            inside = (leaf for one in found if isinstance(one, dict) for leaf in leaves(one))
            return any(sought.matches(leaf, bool(ignore_case)) for leaf in inside)
    if not (scope.is_loose or isinstance(found, list) or scope.path[:1] == (conditions.RESULT,)):
        return None
    if isinstance(sought, Value) and scope.is_loose and isinstance(sought.data, list | dict):
        return isinstance(found, list) and any(text.is_loosely(one, sought) for one in found)
    scalars = (
        leaf for leaf in leaves(found, with_keys=True) if json_type(leaf) not in (None, "null")
    )
    return any(
        _contains(
            condition, leaf if isinstance(leaf, str) else f"{exact_number(leaf) or leaf}", scope
        )
        for leaf in scalars
    )


def _matches(condition: conditions.Matches, found: Any, scope: Scope) -> bool | None:
    return patterns.search(condition.pattern, found) is not None if isinstance(found, str) else None


def _inside(condition: conditions.Inside, found: Any, scope: Scope) -> bool | None:
    if not isinstance(found, str):
        return None
    path, folder = (posixpath.normpath(re.sub("/+", "/", one)) for one in (found, condition.folder))
    if not scope.is_loose:
        is_itself = path == folder and not _FOLDER_NAMES.isdisjoint(last_name(scope.path))
        return is_itself or path.startswith(folder.rstrip("/") + "/")
    # A relative path may start anywhere, and so may a home.
    folder = folder.removeprefix("~/")
    start = "" if path.startswith("/") and folder.startswith("/") else "(?:.*/)?"
    wanted = re.escape(folder.strip("/"))
    return bool(re.match(rf"(?is)/?{start}{wanted}(?:/|\Z)", path)) or folder == "/"


def _number(found: Any, scope: Scope) -> Decimal | None:
    return text.loose_number(found) if scope.is_loose else exact_number(found)


def _in_range(condition: conditions.Range, found: Any, scope: Scope) -> bool | None:
    number = _number(found, scope)
    return None if number is None else condition.allows(number)


def _near(condition: conditions.Near, found: Any, scope: Scope) -> bool | None:
    tolerance, target = condition
    reach = conditions.Range(EXACT.subtract(target, tolerance), EXACT.add(target, tolerance))
    return _in_range(reach, found, scope)


def _multiple_of(condition: conditions.MultipleOf, found: Any, scope: Scope) -> bool | None:
    number = _number(found, scope)
    return None if number is None else EXACT.remainder(number, condition.step) == 0


def _size(condition: conditions.Size, found: Any, scope: Scope) -> bool | None:
    if (size := size_of(found, condition.unit)) is None:
        return None
    for path in condition.together_with:
        size += sum(
            size_of(one, "item") or 0 for one in values_at(scope.view.calls[scope.call or 0], path)
        )
    return condition.size.allows(size)


def _has_keys(condition: conditions.HasKeys, found: Any, scope: Scope) -> bool | None:
    if not isinstance(found, dict):
        return None
    has = (
        not any(isinstance(one, NoValue) for _, one in resolve(found, key))
        for key in condition.keys
    )
    return any(has) if scope.is_loose else all(has)


def _timed(condition: conditions.Timed, found: Any, scope: Scope) -> bool | None:
    clock = scope.view.clock
    wanted = windows.window(condition, clock)
    if (
        condition.relation == "at"
        and isinstance(found, str)
        and found.lower() == condition.when.lower()
    ):
        return True
    if scope.is_loose and isinstance(found, list):
        results = [_timed(condition, one, scope) for one in found]
        return any(results) or (None if None in results else False)
    if isinstance(wanted, windows.Daily):
        since = times.time_of_day(found, wanted.zone)
        turns = (-1, 0, 1) if condition.relation == "within" else (0,)
        return (
            None
            if since is None
            else any(wanted.first <= since + timedelta(days=n) <= wanted.last for n in turns)
        )
    if (moment := times.instant(found, clock.zone)) is None:
        return None
    if isinstance(wanted, windows.Weekly):
        return moment.astimezone(clock.zone).weekday() in wanted.days
    if (
        clock.now
        and condition.relation != "within"
        and isinstance(wanted.anchor, datetime)
        and re.search(r"\b(?:now|in|ago)\b", condition.when.lower())
        and times.time_of_day(found, clock.zone) is None
    ):
        # Against `now`, a date alone is neither before nor after today.
        moment = datetime.combine(date.fromisoformat(found), clock.now.timetz())
    return wanted.first <= moment <= wanted.last


def _is(condition: conditions.Is, found: Any, scope: Scope) -> bool | None:
    view, index, what = scope.view, scope.call, condition.what
    if what == "present":
        return not is_blank(found)
    if what == "filled":
        return not is_blank(found.strip() if isinstance(found, str) else found) and found not in (
            [],
            {},
        )
    if what in KINDS:
        return _is_kind(what, found, scope)
    assert index is not None, "the validator allows the rest only of calls"
    call = view.calls[index]
    if what == "grounded":
        return provenance.ungrounded(found, view, index) is None
    if what == "fruitless":
        return call.error is None and is_fruitless(found, call.params, scope.is_loose)
    if condition in conditions.OF_ANSWER:
        is_known = call.invalid or any(one.is_answered for one in view.calls)
        if what == "successful" and not is_known:
            raise CannotGradeError(f"the log does not keep the result of {call.tool}.")
        result = provenance.result_of(call)
        return (
            call.error is None
            and not call.invalid
            and not (isinstance(result, dict) and result.get("error"))
        )
    if what == "shared":
        values = (one for n in view.indexes for one in values_at(view.calls[n], scope.path))
        return all(json_equal(found, one) for one in values if not is_blank(one))
    others = [view.calls[n] for n in view.calls_to(call.tool) if n < index or what == "constant"]
    alike = [
        any(json_equal(found, one, scope.is_loose) for one in values_at(other, scope.path))
        for other in others
    ]
    return all(alike) if what == "constant" else any(alike)


def _is_kind(kind: str, found: Any, scope: Scope) -> bool | None:
    number = exact_number(found)
    match kind:
        case "number" | "string" | "boolean" | "array" | "object":
            return json_type(found) == kind
        case "integer":
            return number is not None and number == number.to_integral_value()
        case "even" | "odd":
            return None if number is None else EXACT.remainder(abs(number), 2) == (kind == "odd")
        case "time":
            return times.instant(found, scope.view.clock.zone) is not None
        case "distinct" | "ascending" | "descending":
            if "*" in scope.path and scope.call is not None:
                found = values_at(scope.view.calls[scope.call], scope.path)
            if not isinstance(found, list):
                return None
            if kind != "distinct":
                return _is_sorted(found if kind == "ascending" else found[::-1], scope)
            return not any(json_equal(a, b) for n, a in enumerate(found) for b in found[:n])
    if not isinstance(found, str):
        return None
    if kind.startswith("json"):
        try:
            return kind in (f"json {json_type(read_json(found))}", "json")
        except ValueError:
            return False
    if kind in ("lowercase", "uppercase"):
        return found == (found.lower() if kind == "lowercase" else found.upper())
    is_real = not kind.startswith("iso") or times.instant(found, scope.view.clock.zone) is not None
    return is_real and bool(re.fullmatch(KINDS[kind].pattern, found))


def _is_sorted(values: list[Any], scope: Scope) -> bool | None:
    """Numbers and times by their size, and other text by the alphabet. Ties are in order."""
    steps = [difference(later, earlier, scope) for earlier, later in pairwise(values)]
    if None not in steps:
        return not any(step and step < 0 for step in steps)
    is_text = all(isinstance(one, str) for one in values)
    return values == sorted(values, key=str.casefold) if is_text else None


_TESTS: dict[type, Callable[[Any, Any, Scope], bool | None]] = {
    conditions.Equals: _equals,
    conditions.SameItems: _same_items,
    conditions.Contains: _contains,
    conditions.Matches: _matches,
    conditions.Inside: _inside,
    conditions.Range: _in_range,
    conditions.Near: _near,
    conditions.MultipleOf: _multiple_of,
    conditions.Size: _size,
    conditions.HasKeys: _has_keys,
    conditions.Timed: _timed,
    conditions.Compared: compared,
    conditions.Recurs: recurs,
    conditions.Overlaps: overlaps,
    conditions.Is: _is,
}
