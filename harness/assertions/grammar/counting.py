"""How many and how often: `at most 3 items`, `a couple of`, `more than once`."""

import math
from decimal import Decimal

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered
from harness.assertions.grammar.quantities import SIGNS, TRAILING_SIGNS, bounded, bounds, number
from harness.assertions.syntax.conditions import ONCE, Count, Range

_TIME_WORDS = {"once": "1", "twice": "2", "thrice": "3"}


def as_count(bounds: Range) -> Count | None:
    """The whole numbers in a range, if its ends are such."""
    low, high, is_open = bounds
    if any(end is not None and (end < 0 or end != math.floor(end)) for end in (low, high)):
        return None
    most = None if high is None else int(high) - is_open
    return None if most == -1 else Count(0 if low is None else int(low) + is_open, most)


@remembered
def counts(cursor: Cursor, at: int) -> Parses[Count]:
    """How many of something, before its noun."""
    if picked := cursor.pick(at, _COUNT_WORDS):
        yield picked
    for found, end in bounds(cursor, at):
        if (count := as_count(found)) and cursor.words[end - 1][:1] not in ("$", "€", "£"):
            yield count, end
            link = cursor.take(end, "[,] (and|but)") if count.most is None else 0
            for upper, after in counts(cursor, link) if link else ():
                if not upper.least and (upper.most or 0) >= count.least:
                    yield Count(count.least, upper.most), after
            if count.least == count.most and cursor.words[end] == "or":
                yield from _or_next(cursor, end + 1, count.least)


def _or_next(cursor: Cursor, at: int, least: int) -> Parses[Count]:
    if number(cursor, at) == least + 1:
        yield Count(least, least + 1), at + 1


_COUNT_WORDS = Phrases(
    {
        "[exactly|only|just] (a|one) single|a single|single|one and only one": ONCE,
        "multiple": Count(2, None),
        "a pair of": Count(2, 2),
        "a dozen": Count(12, 12),
    }
)


def counted(cursor: Cursor, at: int, noun: Phrases[str]) -> Parses[tuple[Count, str]]:
    """`at most 3 items`, `3 words or fewer`: the count, and what the noun means."""
    for count, middle in counts(cursor, at):
        if picked := cursor.pick(middle, noun):
            meaning, end = picked
            yield (count, meaning), end
            if wider := or_beyond(cursor, end, count):
                yield (wider[0], meaning), wider[1]


def or_beyond(cursor: Cursor, at: int, count: Count) -> tuple[Count, int] | None:
    """What `or fewer` makes of an exact count."""
    trailing = cursor.pick(at, TRAILING_SIGNS) if count.least == count.most else None
    if not trailing:
        return None
    return Count(count.least, None) if trailing[0] == ">=" else Count(0, count.most), trailing[1]


_TIMES = Phrases({"[separate] (time|times)": "time"})


@remembered
def frequencies(cursor: Cursor, at: int) -> Parses[Count]:
    """`once`, `at most twice`, `3 times`, `more than once`."""
    at = cursor.skip(at, "a total of")
    for count, end in counts(cursor, cursor.skip(at, "on")):
        if cursor.words[end] in (("occasion", "occasions") if cursor.words[at] == "on" else ()):
            yield count, end + 1
    for (count, _), end in counted(cursor, at, _TIMES):
        yield count, end
    if end := cursor.take(at, "a second time|repeatedly"):
        yield Count(2, None), end
    if end := cursor.take(at, "[either] once or twice [[,] [and] no more]"):
        yield Count(1, 2), end
    if end := cursor.take(
        at,
        "once [,] and only once|once [[,] and once] only|just the once"
        "|[exactly] once [,] [and] no more",
    ):
        yield ONCE, end
    sign, start = cursor.pick(at, SIGNS) or ("", at)
    if typed := _TIME_WORDS.get(cursor.words[start]):
        options = [(sign or "=", cursor.reach(start + 1))]
        options += filter(None, [None if sign else cursor.pick(start + 1, TRAILING_SIGNS)])
        for sign, end in options:
            if times := as_count(bounded(sign, Decimal(typed))):
                yield times, end
