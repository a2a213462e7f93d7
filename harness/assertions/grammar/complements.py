"""What can follow `is`: a value, a bound, a kind, a length, a time, another value."""

from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar import counting, cued, quantities
from harness.assertions.grammar.clauses import clause
from harness.assertions.grammar.comparisons import comparisons, equal_to
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.references import references
from harness.assertions.grammar.time_conditions import time_conditions
from harness.assertions.grammar.values import equalities, sets, states
from harness.assertions.syntax import conditions
from harness.assertions.syntax.conditions import Compared, Is, Predicate, Range, Size
from harness.assertions.syntax.english import NUMBER_WORDS, is_plain, last_name, singular, word_set
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.logic import all_of, references_in
from harness.assertions.syntax.vocabulary import Field

KIND_NAMES = Phrases({kind.wordings: name for name, kind in KINDS.items()})
_UNITS = {
    "item~|element~|entry|entries|value~": "item",
    "character~|char~|letters": "character",
    "word~": "word",
    "sentence~": "sentence",
    "line~": "line",
}
UNITS = Phrases(_UNITS)
_INSIDE = "under|underneath|beneath|below|inside [of]|within|in"
_ALSO_ADJECTIVES = {"iso date", *word_set("lowercase uppercase snake kebab camel even odd iso")}
_ADJECTIVES = (
    "positive",
    "negative",
    "non-negative",
    "non-empty",
    "non-zero",
    "lowercase",
    "uppercase",
)


def described(cursor: Cursor, at: int, field: Field) -> list[tuple[Predicate, int]]:
    """The complements that start with a keyword, and so need no `is` before them."""
    at = cursor.skip(at, "somewhere|anywhere|sometime|some time")
    if (
        cursor.words[at] == "either"
        and "or" in cursor.words[at:]
        and (opening := list(states(cursor, at + 1, field)))
    ):
        return opening
    found = [*states(cursor, at, field), *_kinds(cursor, at, field), *sizes(cursor, at, field)]
    one = field.element
    found += _in_folder(cursor, at, one)
    if one.may_be("number"):
        found += _numeric(cursor, at, one)
    if (one.may_be("string") or one.may_be("number")) and (one.is_time or not one.shape.enum):
        found += time_conditions(cursor, at, one)
    found += cued.formats(cursor, at, one)
    found += cued.trends(cursor, at, field)
    return [*found, *sets(cursor, at, field), *comparisons(cursor, at, one)]


def _in_folder(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`under /tmp`, `outside the docs/ folder`."""
    start = cursor.take(at, f"({_INSIDE}|outside [of]) [the] [directory|folder]")
    folder = str(cursor.tokens[start].content)
    is_folder = folder.startswith(("/", "~/", "./")) or folder.endswith("/")
    if start and field.path and is_folder and cursor.tokens[start].kind != "sign":
        found = clause(field, conditions.Inside(folder), cursor.words[at] == "outside")
        yield found, cursor.skip(start + 1, "directory|folder")


def _kinds(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    start = cursor.skip(
        at,
        "[in|formatted as|written in|written as|of type] [a|an|the] [valid|well-formed] [format]"
        "|made [up] of",
    )
    extra = []
    if cursor.words[start] in _ADJECTIVES and cursor.pick(start + 1, KIND_NAMES):
        extra = [one for one, _ in states(cursor, start, field)]
        if cursor.words[start] in KINDS:
            extra = [clause(field.element, Is(cursor.words[start]))]
        if not extra:
            return
        start += 1
    if not (picked := cursor.pick(start, KIND_NAMES)):
        return
    name, end = picked
    # `format is json` and `type is email` name a value; `is an email` names a kind.
    is_bare_noun = start == at and end == at + 1 and cursor.words[end] != "format"
    if (
        is_bare_noun
        and field.path
        and name not in _ALSO_ADJECTIVES
        and cursor.words[at] != "numeric"
        and not cursor.words[at].endswith("s")
    ):
        return
    target = field if name in ("array", "distinct", "ascending", "descending") else field.element
    if (
        name in ("ascending", "descending")
        and field.path
        and not (field.is_list or "*" in field.path)
    ):
        return
    # A text that is a list may have a line before it.
    is_layout = name in ("bullets", "numbered", "code block")
    kind = all_of([*extra, clause(target, conditions.Contains(name) if is_layout else Is(name))])
    end = cursor.skip(end, "format|formatted|string")
    yield kind, end
    # `lowercase with no spaces`
    link = cursor.take(end, "[,] (with no|without [any])")
    if link and (lacked := cursor.pick(link, KIND_NAMES)) and KINDS[lacked[0]].is_findable:
        yield all_of([kind, clause(target, conditions.Contains(lacked[0]), True)]), lacked[1]
    # `an integer between 1 and 10`, `a list of 3 items`
    for more, after in described(cursor, cursor.skip(end, "of|with"), field) if start > at else ():
        # `the email returned by T` is a key of its result.
        is_key = cursor.words[at] == "the" and any(references_in(more))
        # `a JSON array of strings` is about its elements, and not about its text.
        is_of_elements = name.startswith("json") and isinstance(
            getattr(more, "condition", None), Is
        )
        if not (is_key or is_of_elements):
            yield all_of([kind, more]), after


def sizes(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`3 items`, `under 200 characters long`, `2 attendees` of the list `attendees`."""
    if (
        field.types == {"number"}
        and "decimal" not in cursor.words
        and "decimals" not in cursor.words
    ):
        return
    own = singular("".join(last_name(field.path)[-1:]))
    for count, middle in counting.counts(cursor, at):
        is_own = (
            field.is_list
            and own
            and singular(cursor.words[middle]) in (own, "recipient", "address", "people", "person")
        )
        if is_own and not cursor.pick(middle, UNITS):
            yield clause(field, Size("item", count)), middle + 1
        if cursor.words[middle] in ("digit", "digits") and field.path:
            size = clause(field, Size("character", count))
            yield all_of([clause(field, Is("digits")), size]), cursor.skip(middle + 1, "long")
        if end := cursor.take(middle, "(uppercase|upper-case|capital) letters"):
            yield (
                all_of([clause(field, Is("capitals")), clause(field, Size("character", count))]),
                end,
            )
        if (
            count.most is not None
            and (end := cursor.take(middle, "decimal place~|decimals"))
            and not count.least
        ):
            yield clause(field, conditions.MultipleOf(Decimal(1).scaleb(-min(count.most, 20)))), end
    start = cursor.skip(at, "a|an")
    size_word, _, unit = cursor.words[start].partition("-")
    if unit in ("digit", "letter", "character") and (
        n := NUMBER_WORDS.get(size_word) or (size_word.isdecimal() and int(size_word[:9]))
    ):
        parts = [clause(field, Size("character", conditions.Count(n, n)))]
        parts += [clause(field, Is(f"{unit}s"))] if unit != "character" else []
        end = cursor.skip(start + 1, "uppercase")
        parts += [clause(field, Is("capitals"))] if end > start + 1 else []
        yield all_of(parts), cursor.skip(end, "code|string")
    for (count, unit), end in counting.counted(cursor, at, UNITS):
        target = field if unit == "item" else field.element
        yield clause(target, Size(unit, count)), cursor.skip(end, "long|in length")


def _numeric(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    for bounds, end in quantities.bounds(cursor, at, field):
        if not bounds.is_exact or cursor.words[at] in ("between", "from"):
            yield clause(field, bounds), end
    for target, middle in quantities.amount(cursor, cursor.skip(at, "about|around|roughly"), field):
        link = cursor.take(middle, "[,] (give or take|plus or minus|±|+/-)")
        for reach, end in quantities.amount(cursor, link, field) if link else ():
            yield clause(field, conditions.Near(reach, target)), end
    if start := cursor.take(at, "[a] multiple of|divisible by|in (multiples|steps|increments) of"):
        for step, end in quantities.amount(cursor, start, field):
            if step:
                yield clause(field, conditions.MultipleOf(step)), end
    start = cursor.take(at, "strictly between")
    for (low, high, _), end in quantities.bounds(cursor, at + 1, field) if start else ():
        if cursor.words[end - 1] not in ("inclusive", ")"):
            yield (
                all_of(
                    [clause(field, Range(low, None, True)), clause(field, Range(None, high, True))]
                ),
                end,
            )
    if cursor.words[at] == "either":
        yield from _numeric(cursor, at + 1, field)
    if end := cursor.take(
        at, "rounded to (two|2) (decimal places|decimals)|rounded to the [nearest] cent"
    ):
        yield clause(field, conditions.MultipleOf(Decimal("0.01"))), end
    if cursor.words[at] != "within":
        return
    typed = cursor.words[at + 1]
    share = quantities.read_number(typed[:-1]) if typed.endswith("%") else None
    reaches = [(share, at + 2)] if share else quantities.amount(cursor, at + 1, field)
    for reach, middle in reaches:
        is_plain = field.types == {"number"} and cursor.words[middle] == "of" and middle == at + 2
        for other, end in references(cursor, middle + 1, field, is_due=True) if is_plain else ():
            gap = Compared(other, Range(-reach, reach), "percent" if share else None)
            yield clause(field, gap), end
        for target, end in quantities.amount(cursor, middle + 1, field):
            if cursor.words[middle] == "of":
                tolerance = abs(target) * reach / 100 if share else reach
                yield clause(field, conditions.Near(tolerance, target)), end


def complements(
    cursor: Cursor, at: int, field: Field, negated: bool
) -> Iterator[tuple[Predicate, int]]:
    """Everything that can follow `is`."""
    # `is not just V` asks for V and more.
    if negated and cursor.words[at] == "just":
        return
    at = (
        cursor.skip(at, "(set|kept|left|fixed) (to|at|as)|(scheduled|set|booked) for|for|at")
        if cursor.words[at + 1] not in ("least", "most", "or")
        else at
    )
    keyed = described(cursor, at, field)
    yield from keyed
    ends = {end for _, end in keyed}
    is_reference = False
    for other, end in references(cursor, at, field.element):
        # A plain word that is also a field is a value in `channel is email`.
        is_word = other.tool is None and end == at + 1 and is_plain(cursor.words[at] or "_")
        if not is_word or (negated and field.shape.enum is None):
            is_reference = is_reference or not is_word
            yield equal_to(cursor, at, field.element, other), end
    if not is_reference:
        yield from ((one, end) for one, end in equalities(cursor, at, field) if end not in ends)
