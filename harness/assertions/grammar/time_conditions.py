"""Conditions on times: `is before Friday`, `is between 9am and 5pm`, `is 2 days after start`."""

import re
from decimal import Decimal

from harness.assertions.grammar import literals, quantities
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.quantities import SIGNS, bounded, seconds, span
from harness.assertions.grammar.references import references
from harness.assertions.syntax import times
from harness.assertions.syntax.conditions import (
    Clause,
    Compared,
    Condition,
    Predicate,
    Range,
    Timed,
    TimeRelation,
)
from harness.assertions.syntax.logic import all_of, any_of
from harness.assertions.syntax.vocabulary import Field

_RELATIONS: Phrases[TimeRelation] = Phrases(
    {
        "[strictly] (before|earlier than|sooner than)|prior to|precede~|<": "before",
        "[strictly] (after|later than)|>": "after",
        "(on|at) or after|no (earlier|sooner) than|>=|≥|after or equal to": "from",
        "(on|at) or before|no later than|by|<=|≤|before or equal to": "until",
        "on|in|during|within": "on",
    }
)
_FROM_NOW = "from (now|today)|(in|into) the future|away|ahead [of now]|out|in advance"
_SIGNS: dict[TimeRelation, str] = {"before": "<", "after": ">", "from": ">=", "until": "<="}
_TRAILING: Phrases[TimeRelation] = Phrases(
    {
        "or (later|after)|at the earliest|onward|onwards": "from",
        "or (earlier|before|sooner)|at the latest": "until",
    }
)
_TENSES: Phrases[TimeRelation] = Phrases(
    {
        "[a (date|time)] in the future|a future (date|time)": "after",
        "[a (date|time)] in the past|a past (date|time)|backdated": "before",
    }
)
_IN_SECONDS = Field(("seconds",))
_NEXT_DAY = Phrases({"[on] the day after|the day following": 1, "[on] the day before": -1})
_SIDES = Phrases({"after|later than|past": 1, "before|earlier than|prior to|ahead of": -1})


def time_conditions(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """Those that start with a keyword or a length of time."""

    def clause(condition: Condition) -> Clause:
        return Clause(field.path, condition, elements=field.elements)

    if start := cursor.take(at, "(by|no later than|before|on or before) [the] end of [[the] day]"):
        is_period = cursor.take(start, "the (month|year|quarter)")
        found = (f"this {cursor.words[start + 1]}", is_period) if is_period else None
        if found := found or literals.moment(cursor, cursor.skip(start, "on")):
            yield clause(Timed("until", found[0])), found[1]
            return
    if end := cursor.take(at, "later today"):
        yield all_of([clause(Timed("after", "now")), clause(Timed("until", "today"))]), end
    if start := cursor.take(
        at, "[in|during|within|inside] (business|office|working|opening) hours"
    ):
        inner = cursor.skip(start, ",|:|of")
        inner = cursor.skip(inner + (cursor.words[inner] == "("), "between|from")
        for first, last, end in pair_of_times(cursor, inner):
            ends = clause(Timed("from", first)), clause(Timed("until", last))
            yield all_of(ends), end + (cursor.words[start] == "(" and cursor.words[end] == ")")
    if start := cursor.take(at, "[on] the same [calendar] (day|date) as|on the (day|date) of") or (
        field.is_time and cursor.take(at, "on")
    ):
        for other, end in references(cursor, start, field, is_due=True):
            yield clause(Compared(other, Range(Decimal(0), Decimal(0)), "day")), end
    if day := cursor.pick(at, _NEXT_DAY):
        for other, end in references(cursor, day[1], field, is_due=True):
            yield clause(Compared(other, Range(Decimal(day[0]), Decimal(day[0])), "day")), end
    if tense := cursor.pick(at, _TENSES):
        yield clause(Timed(tense[0], "now")), tense[1]
    if picked := cursor.pick(at, _RELATIONS):
        relation, start = picked
        if (
            relation == "on"
            and cursor.words[at] == "in"
            and (length := span(cursor, cursor.skip(start, "exactly")))
        ):
            yield clause(Timed("at", f"in {length[0]}")), length[1]
        elif cursor.words[at] == "within" and (span(cursor, start) or cursor.words[start] == "the"):
            pass
        elif found := literals.moment(cursor, start):
            yield clause(Timed(relation, found[0])), found[1]
            if relation == "on":
                yield from ((any_of(map(clause, days)), end) for days, end in _days(cursor, start))
            elif after := cursor.take(found[1], "at the (latest|earliest)"):
                is_apt = relation == ("until" if cursor.words[after - 1] == "latest" else "from")
                yield from [(clause(Timed(relation, found[0])), after)] if is_apt else ()
            yield from (
                (all_of(map(clause, both)), end)
                for both, end in _narrowed(cursor, relation, *found)
            )
        elif relation != "on":
            gap = bounded(_SIGNS[relation], Decimal(0))
            yield from (
                (clause(Compared(o, gap)), end)
                for o, end in references(cursor, start, field, is_due=True)
            )
    found = literals.moment(cursor, cursor.skip(at, "on"))
    if found and (trailing := cursor.pick(found[1], _TRAILING)):
        yield clause(Timed(trailing[0], found[0])), trailing[1]
    if start := cursor.take(at, "between|from|(in|within) the (range|window|period) [of|from]"):
        for first, last, end in pair_of_times(cursor, start):
            ends = clause(Timed("from", first)), clause(Timed("until", last))
            yield (any_of if times.spans_midnight(first, last) else all_of)(ends), end
    start = cursor.take(at, "outside [of]")
    for first, last, end in pair_of_times(cursor, start) if start else ():
        if not times.spans_midnight(first, last):
            yield any_of([clause(Timed("before", first)), clause(Timed("after", last))]), end
    for conditions, end in _distances(cursor, at, field):
        yield all_of(map(clause, conditions)), end


def apart(cursor: Cursor, at: int, field: Field) -> Parses[Range]:
    """`at most 2 days apart`: how far from each other two values are."""
    for gap, middle in gaps(cursor, at, field):
        if end := cursor.take(middle, "apart [from (each other|one another)]"):
            yield gap, end
    start = cursor.take(at, "within")
    for gap, middle in gaps(cursor, start, field) if start else ():
        if gap.is_exact and (end := cursor.take(middle, "of (each other|one another)")):
            yield Range(None, gap.high), end


def gaps(cursor: Cursor, at: int, field: Field) -> Parses[Range]:
    """Bounds on a difference between two of a field's values: in seconds, unless it is a number."""
    if field.types == {"number"}:
        return quantities.bounds(cursor, at, field)
    found = quantities.bounds(cursor, at, _IN_SECONDS)
    # With no unit, `2 apart` could be in hours or in days.
    return [(gap, end) for gap, end in found if any(span(cursor, n) for n in range(at, end))]


def _days(cursor: Cursor, at: int) -> Parses[list[Timed]]:
    """`a Tuesday or a Thursday`."""

    def day(start: int) -> Parses[str]:
        return filter(None, [literals.moment(cursor, cursor.skip(start, "on|in"))])

    for days, joiner, end in series(cursor, at, day):
        if joiner == "or":
            yield [Timed("on", one) for one in days], end


def _narrowed(cursor: Cursor, relation: TimeRelation, when: str, at: int) -> Parses[list[Timed]]:
    """The rest of `after 2pm on a weekday`, or of `on a Monday at 8am`."""
    if cursor.words[at] in ("on", "at") and (other := literals.moment(cursor, at + 1)):
        yield [Timed(relation, when), Timed("at", other[0])], other[1]


def pair_of_times(cursor: Cursor, at: int) -> list[tuple[str, str, int]]:
    """`9am to 5pm`, `Monday and Friday`: both times, and the position after them."""
    first = literals.moment(cursor, at)
    if dashed := re.fullmatch(
        r"(\d\d?:\d\d|\d\d?[ap]m)[-–](\d\d?:\d\d|\d\d?[ap]m)", cursor.words[at]
    ):
        zone = " UTC" if cursor.words[at + 1] == "utc" else ""
        return [(dashed[1] + zone, dashed[2] + zone, at + 1 + bool(zone))]
    if not first or cursor.words[first[1]] not in ("and", "to", "through", "until", "-", "–"):
        return []
    if not (last := literals.moment(cursor, first[1] + 1)):
        return []
    return [(*times.on_one_day(first[0], last[0]), quantities.inclusive(cursor, last[1]))]


def _distances(cursor: Cursor, at: int, field: Field) -> Parses[list[Condition]]:
    if picked := cursor.pick(at, _WINDOWS):
        is_one = cursor.words[picked[1]] in ("hour", "day", "week") and cursor.words[at] == "within"
        if (
            length := (f"1 {cursor.words[picked[1]]}", picked[1] + 1)
            if is_one
            else span(cursor, picked[1])
        ):
            ahead = "now", f"in {length[0]}"
            first, last = ahead if picked[0] > 0 else (f"{length[0]} ago", "now")
            yield [Timed("from", first), Timed("until", last)], length[1]
        return
    for (low, high, _), middle in (
        gaps(cursor, at, Field(())) if cursor.words[at] == "between" else ()
    ):
        if end := cursor.take(middle, _FROM_NOW):
            origin = "today" if cursor.words[end - 1] == "today" else "now"
            nearest, furthest = (f"{_length(one)} from {origin}" for one in (low, high))
            yield [Timed("from", nearest), Timed("until", furthest)], end
    is_within = cursor.words[at] == "within"
    sign, start = ("<=", at + 1) if is_within else cursor.pick(at, SIGNS) or ("=", at)
    if not (length := span(cursor, start)):
        return
    text, middle = length
    reach = seconds(text)
    if is_within and cursor.words[middle] not in ("of", "from", "after", "before"):
        yield [Timed("from", "now"), Timed("until", f"in {text}")], middle
    elif is_within and cursor.words[middle] in ("of", "from"):
        if found := literals.moment(cursor, middle + 1):
            yield [Timed("within", found[0], text)], found[1]
        for other, end in references(cursor, middle + 1, field, is_due=True):
            yield [Compared(other, Range(-reach, reach))], end
    elif side := cursor.pick(middle, _SIDES):
        # "At most an hour after" is still after.
        limits = [bounded(sign, reach), *([Range(Decimal(0))] if "<" in sign else [])]
        for other, end in references(cursor, side[1], field, is_due=True):
            yield [Compared(other, gap.scaled(side[0])) for gap in limits], end
        if end := cursor.take(side[1], "now|today|the current time") if side[0] > 0 else 0:
            origin = "today" if cursor.words[end - 1] == "today" else "now"
            yield _ahead(sign, text, origin), end
    elif sign != "=" and (end := cursor.take(middle, "old|ago|in the past")):
        # The older a time is, the earlier.
        earlier: dict[str, TimeRelation] = {
            ">": "before",
            ">=": "until",
            "<": "after",
            "<=": "from",
        }
        yield [Timed(earlier[sign], f"{text} ago")], end
    elif (sign != "=" or cursor.words[middle] != "from") and (
        end := cursor.take(middle, _FROM_NOW)
    ):
        yield _ahead(sign, text, "today" if cursor.words[end - 1] == "today" else "now"), end


def _length(seconds: Decimal | None) -> str:
    return f"{((seconds or Decimal(0)) / 3600).normalize():f} hours"


def _ahead(sign: str, length: str, origin: str) -> list[Condition]:
    """`At most an hour from now` is not in the past."""
    relations: dict[str, TimeRelation] = {one: name for name, one in _SIGNS.items()}
    bound = Timed(relations.get(sign, "at"), f"{length} from {origin}")
    return [bound, *([Timed("from", origin)] if "<" in sign else [])]


_WINDOWS = Phrases({"(within|in) the (next|coming)": 1, "(within|in) the (last|past)": -1})
