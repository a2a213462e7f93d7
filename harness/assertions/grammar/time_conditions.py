"""Conditions on times: `is before Friday`, `is between 9am and 5pm`, `is 2 days after start`."""

from decimal import Decimal

from harness.assertions.grammar import literals
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.quantities import SIGNS, bounded
from harness.assertions.grammar.references import references
from harness.assertions.syntax import times
from harness.assertions.syntax.conditions import (
    Clause,
    Compared,
    Condition,
    Predicate,
    Range,
    Reference,
    Timed,
    TimeRelation,
    all_of,
    any_of,
)
from harness.assertions.syntax.vocabulary import Field

_RELATIONS: Phrases[TimeRelation] = Phrases(
    {
        "[strictly] (before|earlier than|sooner than)|prior to|precede~|<": "before",
        "[strictly] (after|later than)|>": "after",
        "(on|at) or after|no (earlier|sooner) than|>=|≥|after or equal to": "from",
        "(on|at) or before|no later than|by|<=|≤|before or equal to": "until",
        "on|in|during": "on",
    }
)
_SIGNS = {"before": "<", "after": ">", "from": ">=", "until": "<="}
_TRAILING: Phrases[TimeRelation] = Phrases(
    {"or (later|after)": "from", "or (earlier|before|sooner)": "until"}
)
_TENSES: Phrases[TimeRelation] = Phrases(
    {
        "[a (date|time)] in the future|a future (date|time)": "after",
        "[a (date|time)] in the past|a past (date|time)": "before",
    }
)
_NEXT_DAY = Phrases({"[on] the day after": 1, "[on] the day before": -1})
_SIDES = Phrases({"after|later than|past": 1, "before|earlier than|prior to|ahead of": -1})


def time_conditions(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """Those that start with a keyword or a length of time."""

    def clause(condition: Condition) -> Clause:
        return Clause(field.path, condition, elements=field.elements)

    if (start := cursor.take(at, "(by|no later than|before) the end of")) and (
        found := literals.moment(cursor, start)
    ):
        yield clause(Timed("until", found[0])), found[1]
    if start := cursor.take(at, "[on] the same (day|date) as"):
        for other, end in references(cursor, start, field, is_due=True):
            yield clause(Compared(other, Range(Decimal(0), Decimal(0)), "day")), end
    if day := cursor.pick(at, _NEXT_DAY):
        for other, end in references(cursor, day[1], field, is_due=True):
            yield clause(Compared(other, Range(Decimal(day[0]), Decimal(day[0])), "day")), end
    if tense := cursor.pick(at, _TENSES):
        yield clause(Timed(tense[0], "now")), tense[1]
    if picked := cursor.pick(at, _RELATIONS):
        relation, start = picked
        if found := literals.moment(cursor, start):
            yield clause(Timed(relation, found[0])), found[1]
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
    elif (found := literals.moment(cursor, at)) and (trailing := cursor.pick(found[1], _TRAILING)):
        yield clause(Timed(trailing[0], found[0])), trailing[1]
    if start := cursor.take(at, "between|from"):
        for first, last, end in _between(cursor, start):
            ends = clause(Timed("from", first)), clause(Timed("until", last))
            yield (any_of if times.spans_midnight(first, last) else all_of)(ends), end
    for conditions, end in _distances(cursor, at, field):
        yield all_of(map(clause, conditions)), end


def apart(cursor: Cursor, at: int, one: Field, other: Field) -> Parses[Predicate]:
    """`at most 2 days apart`, said of two times, whichever is the earlier."""
    sign, start = cursor.pick(at, SIGNS) or ("=", at)
    if (length := literals.span(cursor, start)) and (end := cursor.take(length[1], "apart")):
        gap = bounded(sign, literals.seconds(length[0]))
        sides = (
            Clause(other.path, Compared(Reference(None, one.path), gap.scaled(side)))
            for side in (1, -1)
        )
        yield (all_of if "<" in sign else any_of)(sides), end


def _narrowed(cursor: Cursor, relation: TimeRelation, when: str, at: int) -> Parses[list[Timed]]:
    """The rest of `after 2pm on a weekday`, or of `on a Monday at 8am`."""
    if cursor.words[at] in ("on", "at") and (other := literals.moment(cursor, at + 1)):
        yield [Timed(relation, when), Timed("at", other[0])], other[1]


def _between(cursor: Cursor, at: int) -> list[tuple[str, str, int]]:
    first = literals.moment(cursor, at)
    if not first or cursor.words[first[1]] not in ("and", "to", "through"):
        return []
    if not (last := literals.moment(cursor, first[1] + 1)):
        return []
    return [(*times.on_one_day(first[0], last[0]), cursor.skip(last[1], "[,] inclusive"))]


def _distances(cursor: Cursor, at: int, field: Field) -> Parses[list[Condition]]:
    if picked := cursor.pick(at, _WINDOWS):
        if length := literals.span(cursor, picked[1]):
            ahead = "now", f"in {length[0]}"
            first, last = ahead if picked[0] > 0 else (f"{length[0]} ago", "now")
            yield [Timed("from", first), Timed("until", last)], length[1]
        return
    is_within = cursor.words[at] == "within"
    sign, start = ("<=", at + 1) if is_within else cursor.pick(at, SIGNS) or ("=", at)
    if not (length := literals.span(cursor, start)):
        return
    text, middle = length
    seconds = literals.seconds(text)
    if is_within and cursor.words[middle] in ("of", "from"):
        if found := literals.moment(cursor, middle + 1):
            yield [Timed("within", found[0], text)], found[1]
        for other, end in references(cursor, middle + 1, field, is_due=True):
            yield [Compared(other, Range(-seconds, seconds))], end
    elif side := cursor.pick(middle, _SIDES):
        # "At most an hour after" is still after.
        gaps = [bounded(sign, seconds), *([Range(Decimal(0))] if "<" in sign else [])]
        for other, end in references(cursor, side[1], field, is_due=True):
            yield [Compared(other, gap.scaled(side[0])) for gap in gaps], end
    elif sign != "=" and (end := cursor.take(middle, "from (now|today)|in the future|away|ahead")):
        relation = next(name for name, one in _SIGNS.items() if one == sign)
        bound = Timed(relation, f"in {text}")  # type: ignore[arg-type]
        yield [bound, *([Timed("from", "now")] if "<" in sign else [])], end


_WINDOWS = Phrases({"(within|in) the (next|coming)": 1, "(within|in) the (last|past)": -1})
