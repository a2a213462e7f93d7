"""Numbers with their units, and bounds on them."""

import re
from decimal import Context, Decimal

from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import Mood
from harness.assertions.syntax import times
from harness.assertions.syntax.conditions import Range
from harness.assertions.syntax.english import (
    FUNCTION_WORDS,
    NUMBER_WORDS,
    ORDINALS,
    last_name,
    singular,
    word_set,
)
from harness.assertions.syntax.vocabulary import Field
from harness.core.lazy_regex import lazy_regex

_NUMBER = lazy_regex(
    r"([-+]?)[$€£¥]?((?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]{1,40})(?:\.[0-9]+)?|\.[0-9]+)"
    r"(e[-+]?[0-9]{1,3})?"
)
_POSITIONS = Phrases(
    {word: n for n, word in enumerate(ORDINALS, 1)}
    | {
        "very first|initial": 1,
        "[very] last|final": -1,
        "second to last|second-to-last|penultimate|next to last": -2,
    }
)

_ABOVE = "(greater|more|higher|larger|bigger|longer|hotter|warmer|heavier) than"
_BELOW = "(less|fewer|lower|smaller|shorter|colder|cooler|lighter) than"
SIGNS = Phrases(
    {
        f">|[strictly] ({_ABOVE}|above|over)|exceed~|in excess of|(go~|rise~|run~|climb~) (above"
        f"|over|beyond|past)|beyond|surpass~": ">",
        f"<|[strictly] ({_BELOW}|below|under)|(go~|drop~|dip~) (below|under)": "<",
        f">=|≥|at least|no {_BELOW}|{_ABOVE} or equal to|equal to or {_ABOVE}|at or above"
        "|[a] (minimum|min) [of]|at [a] minimum|at the very least": ">=",
        f"<=|≤|at most|(no|not) {_ABOVE}|{_BELOW} or equal to|equal to or {_BELOW}|at or (below"
        f"|under)"
        "|up to|[a] (maximum|max) [of]|capped at|limited to|(top~|max~) out at|at [a] (maximum|max)"
        "|at the [very] most": "<=",
        "exactly|precisely|just|only": "=",
    }
)
TRAILING_SIGNS = Phrases(
    {
        "or (more|greater|higher|above|over|longer|larger|older)|at least|minimum"
        "|at [a] minimum|(and"
        "|or) up": ">=",
        "or (less|fewer|lower|below|under|shorter|smaller|younger)|[,] (at [the] most|max|maximum"
        "|tops)": "<=",
    }
)
_LATER = Phrases({"or (later|newer|after)|onward|onwards": ">=", "or (earlier|older|before)": "<="})
SECONDS = {
    name: Decimal(length)
    for names, length in [
        ("ms millisecond", "0.001"),
        ("s sec second", "1"),
        ("min minute", "60"),
        ("h hr hour", "3600"),
        ("day night", "86400"),
        ("week", "604800"),
    ]
    for name in names.split()
}
# What each measures, and how many of the smallest unit it is.
_METRIC = {
    name: (kind, 1000**power)
    for kind, units in [
        ("length", ["meter/metre", "km/kilometer/kilometre"]),
        ("mass", ["mg/milligram", "g/gram", "kg/kilo/kilogram", "tonne"]),
        ("volume", ["ml/milliliter/millilitre", "l/liter/litre"]),
    ]
    for power, names in enumerate(units)
    for name in names.split("/")
}
# Units that no field is likely to count in multiples of.
_PLAIN_UNITS = word_set(
    "dollar usd euro eur pound gbp degree people person unit star share point item copy result"
)
_KILO_UNITS = word_set("kbps kb khz kw kwh kwp km kg")
_SCALES_OF_HEAT = {"°c": "C", "celsius": "C", "°f": "F", "fahrenheit": "F"}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}


def read_number(text: str) -> Decimal | None:
    """`12`, `-1.5`, `50,000` or `$49.99`."""
    found = _NUMBER.fullmatch(text)
    return Decimal(found[1] + found[2].replace(",", "") + (found[3] or "")) if found else None


def number(cursor: Cursor, at: int) -> Decimal | None:
    """The number that one token spells."""
    token, word = cursor.tokens[at], cursor.words[at]
    if word in NUMBER_WORDS:
        return Decimal(NUMBER_WORDS[word])
    return read_number(token.content if token.kind == "backticks" else word)


def position(cursor: Cursor, at: int) -> tuple[int, int] | None:
    """`first` is 1, `11th` is 11 and `last` is -1."""
    word = cursor.words[at]
    if word[:1].isdigit() and (nth := re.fullmatch(r"([1-9][0-9]{0,8})(?:st|nd|rd|th)", word)):
        return int(nth[1]), at + 1
    return cursor.pick(at, _POSITIONS)


def bounded(sign: str, bound: Decimal) -> Range:
    """The range that a sign and a number give."""
    return Range(None if "<" in sign else bound, None if ">" in sign else bound, sign in "<>")


def amount(cursor: Cursor, at: int, field: Field | None) -> Parses[Decimal]:
    """A number, in the field's own unit where the sentence gives one."""
    word = cursor.words[at]
    length = span(cursor, at) if field else None
    if (
        field
        and length
        and (factor := _factor("second", field))
        and not re.search("[0-9] ?m$", length[0])
    ):
        if (typed := number(cursor, at)) is not None:
            yield typed, at + 1
        yield _converted(seconds(length[0]), factor), length[1]
        return
    found, unit, end = number(cursor, at), singular(cursor.words[at + 1]), at + 2
    if found is None:
        glued = re.fullmatch(r"[$€£]?([-\d.,]+?)-?(%|°?[a-z]+|°)", word) if field else None
        found, unit, end = (read_number(glued[1]), glued[2], at + 1) if glued else (None, "", at)
    elif field and word[:1] in ("$", "€", "£") and "cents" in last_name(field.path):
        found *= 100
    if found is None:
        return
    if end == at + 2:
        yield found, cursor.reach(at + 1)
        if scale := _SCALES.get(unit):
            yield found * scale, cursor.reach(end)
            return
    if unit == "k" and end == at + 1:
        is_in_thousands = field and not _KILO_UNITS.isdisjoint(last_name(field.path))
        yield found * (1 if is_in_thousands else 1000), cursor.reach(end)
    elif field and unit and (factor := _factor(unit, field)):
        yield _converted(found, factor), cursor.reach(end)


def _converted(number: Decimal, factor: Decimal) -> Decimal:
    """To 15 digits, so that an hour is 60 minutes although a sixtieth is not exact."""
    return number if factor == 1 else Context(prec=15).normalize(number * factor)


def is_own_unit(unit: str, field: Field) -> bool:
    """Whether the field's name or description says that it counts in such a unit."""
    is_rate = "per" in last_name(field.path)
    return (
        not is_rate
        and unit not in _PLAIN_UNITS
        and unit not in FUNCTION_WORDS
        and _factor(unit, field) is not None
    )


def _factor(unit: str, field: Field) -> Decimal | None:
    """What turns a number of that unit into the field's; None where that is not known."""
    name = [singular(word) for word in last_name(field.path)]
    name += ["second"] if name == ["ttl"] else []
    # min_stars is not in minutes.
    name = name[1:] if name[:1] == ["min"] else name
    described = " ".join(str(option.get("description", "")) for option in field.shape.options)
    for words in (name, [singular(word) for word in re.findall(r"[a-z]+|%", described.lower())]):
        if unit in words or (
            unit in ("%", "percent") and {"pct", "percent", "percentage"} & {*words}
        ):
            return Decimal(1)
        own = {SECONDS[word] for word in words if word in SECONDS}
        if unit in _METRIC and len(metric := {_METRIC[w] for w in words if w in _METRIC}) == 1:
            (kind, size), (own_kind, own_size) = _METRIC[unit], metric.pop()
            return Decimal(size) / own_size if kind == own_kind else None
        if unit in SECONDS and len(own) == 1:
            return SECONDS[unit] / own.pop()
    if unit in _SCALES_OF_HEAT:
        words = [*name, *re.findall(r"°?[a-z]+", described.lower())]
        stated = {_SCALES_OF_HEAT.get(word) or _SCALES_OF_HEAT.get(f"°{word}") for word in words}
        return Decimal(1) if stated - {None} <= {_SCALES_OF_HEAT[unit]} else None
    if "cent" in name:
        return Decimal(100) if unit in ("dollar", "usd", "euro", "eur") else None
    return Decimal(1) if unit in _PLAIN_UNITS or unit.startswith("°") else None


def bounds(cursor: Cursor, at: int, field: Field | None = None) -> Parses[Range]:
    """`3`, `at most 3`, `3 or more`, `between 1 and 5`."""
    if start := cursor.take(at, "between|from|(in|within) [the] range [of|from]"):
        yield from _between(cursor, start, field)
        return
    if start := cursor.take(at, "(in|within) the"):
        found = _between(cursor, start, field)
        yield from ((one, end + 1) for one, end in found if cursor.words[end] == "range")
    # `stays at 6 or fewer`
    at += (
        cursor.words[at] == "at"
        and cursor.words[at + 2] == "or"
        and number(cursor, at + 1) is not None
    )
    sign, start = cursor.pick(at, SIGNS) or ("", at)
    for bound, end in amount(cursor, start, field):
        if sign and end == start + 1 and _may_be_in_dollars(cursor, start, field):
            continue
        yield bounded(sign or "=", bound), end
        is_year = field and field.types == {"number"} and 1000 <= bound < 3000
        signs = _LATER if is_year and cursor.pick(end, _LATER) else TRAILING_SIGNS
        if not sign and (trailing := cursor.pick(end, signs)):
            yield bounded(trailing[0], bound), trailing[1]
    is_dashed = "-" in cursor.words[at][1:] and (field is None or field.types == {"number"})
    if not sign and (cursor.words[at + 1] == "to" or is_dashed):
        yield from _between(cursor, at, field)


def _may_be_in_dollars(cursor: Cursor, at: int, field: Field | None) -> bool:
    """Whether a number with no unit bounds a field in cents, which the sentence does not say."""
    is_bare = field and "cents" in last_name(field.path) and cursor.words[at][:1] not in "$€£"
    return bool(is_bare) and "cent" not in cursor.sentence.lower()


def _between(cursor: Cursor, at: int, field: Field | None) -> Parses[Range]:
    pairs = [
        # In `between 1 and 2 hours` the unit is of both numbers.
        (low if middle > at + 1 else _in_unit_of(low, high, cursor, middle + 1), high, end)
        for low, middle in amount(cursor, at, None if field is None else field)
        if cursor.words[middle] in ("and", "to")
        for high, end in amount(cursor, middle + 1, field)
    ]
    if dashed := re.fullmatch(rf"({times.AMOUNT})(?:-|–|\.\.)({times.AMOUNT})", cursor.words[at]):
        pairs.append((Decimal(dashed[1]), Decimal(dashed[2]), at + 1))
    for low, high, end in pairs:
        if low > high:
            what = f"nothing is between {low} and {high}."
            # A default may have changed from 3000 to 80.
            is_change = cursor.words[at - 1] == "from"
            cursor.object(end, what, "Put the smaller number first.", is_prose=is_change)
            continue
        yield Range(low, high), inclusive(cursor, end)


def inclusive(cursor: Cursor, at: int) -> int:
    """The position after words which say that a range holds its ends, as ranges here do."""
    wording = "[both|both ends] (inclusive|included)"
    if cursor.words[at] == "(" and cursor.words[end := cursor.skip(at + 1, wording)] == ")":
        return end + 1
    return cursor.skip(at, f"[,] {wording}")


def _in_unit_of(low: Decimal, high: Decimal, cursor: Cursor, at: int) -> Decimal:
    if scale := _SCALES.get(cursor.words[at + 1]):
        return low * scale
    # `between 80 and 90k`, but `between 500 and 2k`.
    if cursor.words[at].endswith("k") and low * 1000 <= high:
        return low * 1000
    typed = number(cursor, at)
    is_converted = typed and typed != high and cursor.words[at][:1].isalnum()
    return low * high / typed if typed and is_converted else low


def multiple(cursor: Cursor, at: int) -> tuple[Decimal, int] | None:
    """`half of`, `twice`, `3 times`, `20% of`."""
    word = cursor.words[at]
    if word.endswith("%") and cursor.words[at + 1] == "of" and (share := read_number(word[:-1])):
        return share / 100, at + 2
    if cursor.words[at + 1] == "times" and (factor := number(cursor, at)):
        return factor, at + 2
    return cursor.pick(at, _MULTIPLES)


_MULTIPLES = Phrases({"half [of]": Decimal("0.5"), "twice|double": Decimal(2)})


def span(cursor: Cursor, at: int) -> tuple[str, int] | None:
    """A length of time: `2h`, `an hour`, `1 hour 30 minutes`, `an hour and a half`."""
    if picked := cursor.pick(at, _SPANS):
        return picked
    first, *rest = cursor.words[at].rsplit("-", cursor.words[at] not in NUMBER_WORDS)
    first = "1" if first in ("a", "an") else str(NUMBER_WORDS.get(first, first))
    if first.isdigit() and (half := cursor.take(at + 1, "and a half")):
        first, at = f"{first}.5", half - 1
    for end in range(min(at + 5, cursor.end), at, -1) if first[:1].isdigit() else ():
        words = [first, *rest, *cursor.words[at + 1 : end]]
        text = " ".join(word.replace("night", "day") for word in words if word != "and")
        is_range = "and" in words and cursor.words[at - 1] == "between"
        if words[-1] != "and" and not is_range and times.is_duration(text):
            return text, cursor.reach(end)
    return None


_SPANS = Phrases(
    {
        "half an hour|a half hour": "30 minutes",
        "(an|one) hour and a half": "90 minutes",
        "a quarter of an hour": "15 minutes",
        "a fortnight": "14 days",
    }
)


def seconds(text: str) -> Decimal:
    """The length of a span."""
    return Decimal(str(times.duration(text).total_seconds())).normalize()


def bounded_by(cursor: Cursor, at: int, mood: Mood, field: Field | None) -> Parses[Range]:
    """Bounds under a mood: `does not exceed 5` is at most 5, and so is `stays within 5`."""
    is_within = cursor.words[at] == "within" and not mood.negated
    for found, end in bounds(cursor, at + is_within, field):
        if is_within:
            yield from [(Range(None, found.high), end)] if found.is_exact else ()
        elif not mood.negated:
            yield found, end
        elif None in found[:2]:
            yield Range(found.high, found.low, not found.is_open), end
