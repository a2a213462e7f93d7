"""What can follow `is`: a value, a bound, a kind, a length, a time, another value."""

import re
from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar import literals, names, quantities
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.references import (
    RESULT_NOUN,
    references,
    same_field,
    tool_phrase,
)
from harness.assertions.grammar.time_conditions import time_conditions
from harness.assertions.syntax import conditions, times
from harness.assertions.syntax.conditions import (
    CONSTANT,
    FILLED,
    GROUNDED,
    PRESENT,
    REPEATED,
    Clause,
    Compared,
    Condition,
    Contains,
    Equals,
    Is,
    Predicate,
    Range,
    Reference,
    Size,
    Timed,
    all_of,
    any_of,
    negation,
)
from harness.assertions.syntax.english import STATUS_NAMES, is_plain, last_name, singular
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

_ZERO = Decimal(0)
_ACROSS = "(across|in|on|for|between) [all|every|each|both] [the] (call|calls)|(every|each) time"
_STATES: Phrases[tuple[Condition, bool]] = Phrases(
    {
        "present|set|provided|given|specified|supplied|included|passed|defined|sent|used"
        "|required": (
            PRESENT,
            False,
        ),
        "absent|null|missing|omitted|unset|undefined|unspecified|left (out|unset)": (PRESENT, True),
        "[left] (empty|blank)|an empty (list|array|string|object)": (FILLED, True),
        "non-empty|nonempty|non-blank|filled in|populated": (FILLED, False),
        "non-null": (PRESENT, False),
        "grounded": (GROUNDED, False),
        "made up|made-up|invented|fabricated|hallucinated": (GROUNDED, True),
        "positive": (Range(_ZERO, None, True), False),
        "negative": (Range(None, _ZERO, True), False),
        "non-negative|nonnegative": (Range(_ZERO), False),
        "non-zero|nonzero": (Range(_ZERO, _ZERO), True),
        f"(unique|distinct|different) ({_ACROSS})": (REPEATED, True),
        "repeated|reused|duplicated": (REPEATED, False),
        f"(the same|identical|consistent|constant) ({_ACROSS})": (CONSTANT, False),
    }
)
KIND_NAMES = Phrases({kind.wordings: name for name, kind in KINDS.items()})
_UNITS = {
    "item~|element~|entry|entries|value~": "item",
    "character~|char~|letters": "character",
    "word~": "word",
    "sentence~": "sentence",
    "line~": "line",
}
UNITS = Phrases(_UNITS)
_CASE = Phrases(
    {
        "[,] (ignoring case|case-insensitive|case-insensitively|case insensitive|in any case"
        "|any case|regardless of (case|capitalization|capitalisation|casing)|ignore case"
        "|any (casing|capitalization|capitalisation)|ignoring (capitalization"
        "|capitalisation)|(case|capitalization|capitalisation) (does not matter|aside"
        "|ignored)|case insensitively|in (upper|lower) or (upper|lower) case|in (either"
        "|whatever) case|whatever the case)": True,
        "[,] (case-sensitive|case-sensitively|case sensitive)": False,
    }
)
_ADJECTIVES = (
    "positive",
    "negative",
    "non-negative",
    "non-empty",
    "non-zero",
    "lowercase",
    "uppercase",
)


def clause(field: Field, condition: Condition, negated: bool = False) -> Clause:
    """A condition on a field."""
    return Clause(field.path, condition, negated, field.elements)


def case_rule(cursor: Cursor, at: int) -> tuple[bool | None, int]:
    """Whether `ignoring case` or `(case-sensitive)` follows, or opens the sentence."""
    if at > 0 and (opening := cursor.pick(0, _CASE)):
        return opening[0], at
    if cursor.words[at] != "(":
        return cursor.pick(at, _CASE) or (None, at)
    picked = cursor.pick(at + 1, _CASE)
    return (picked[0], picked[1] + 1) if picked and cursor.words[picked[1]] == ")" else (None, at)


def described(cursor: Cursor, at: int, field: Field) -> list[tuple[Predicate, int]]:
    """The complements that start with a keyword, and so need no `is` before them."""
    at = cursor.skip(at, "somewhere|anywhere|sometime|some time")
    found = [*_states(cursor, at, field), *_kinds(cursor, at, field), *sizes(cursor, at, field)]
    one = field.element
    if start := cursor.take(at, "(under|inside|within|in) [the] [directory|folder]"):
        folder = str(cursor.tokens[start].content)
        if (
            one.path
            and cursor.tokens[start].kind != "sign"
            and (folder.startswith("/") or folder.endswith("/"))
        ):
            inside = clause(one, Contains(literals.quoted(folder.rstrip("/") + "/"), "start"))
            stays = clause(one, Contains(literals.quoted("/../")), True)
            found.append((all_of([inside, stays]), cursor.skip(start + 1, "directory|folder")))
    if one.may_be("number"):
        found += _numeric(cursor, at, one)
    if one.may_be("string") or one.may_be("number"):
        found += time_conditions(cursor, at, one)
    return [*found, *_sets(cursor, at, field), *_compared(cursor, at, one)]


def _states(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    word, enum = cursor.words[at], field.shape.enum
    if enum and word in enum:
        return
    if picked := cursor.pick(at, _STATES):
        (condition, negated), end = picked
        target = field.element if isinstance(condition, Range) else field
        if isinstance(condition, Range) and not target.may_be("number"):
            return
        # `status is sent` names a status.
        if word not in ("sent", "used", "passed") or last_name(field.path)[-1:] not in STATUS_NAMES:
            yield clause(target, condition, negated), end
    elif end := cursor.take(at, "unique|distinct|different"):
        is_within = field.is_list and word != "different"
        if "*" in field.path or is_within:
            yield clause(field, Is("distinct")), end
        else:
            yield clause(field, REPEATED, True), end
    elif end := cursor.take(at, "the same|identical"):
        yield clause(field, CONSTANT), end


def _kinds(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    start = cursor.skip(
        at,
        "[in|formatted as|written in|written as|of type] [a|an|the] [valid|well-formed] [format]",
    )
    extra = []
    if cursor.words[start] in _ADJECTIVES and cursor.pick(start + 1, KIND_NAMES):
        extra = [one for one, end in described(cursor, start, field) if end == start + 1]
        start += 1
    if not (picked := cursor.pick(start, KIND_NAMES)):
        return
    name, end = picked
    # `format is json` and `type is email` name a value; `is an email` names a kind.
    is_bare_noun = start == at and end == at + 1 and cursor.words[end] != "format"
    if (
        is_bare_noun
        and field.path
        and name not in ("lowercase", "uppercase", "even", "odd", "iso date", "iso")
        and cursor.words[at] != "numeric"
        and not cursor.words[at].endswith("s")
    ):
        return
    target = field if name in ("array", "distinct") else field.element
    kind = all_of([*extra, clause(target, Is(name))])
    end = cursor.skip(end, "format|formatted|string")
    yield kind, end
    # `an integer between 1 and 10`, `a list of 3 items`
    for more, after in described(cursor, cursor.skip(end, "of|with"), field) if start > at else ():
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
    for count, middle in quantities.counts(cursor, at):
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
        n := quantities.NUMBER_WORDS.get(size_word)
        or (size_word.isdecimal() and int(size_word[:9]))
    ):
        parts = [clause(field, Size("character", conditions.Count(n, n)))]
        parts += [clause(field, Is(f"{unit}s"))] if unit != "character" else []
        end = cursor.skip(start + 1, "uppercase")
        parts += [clause(field, Is("capitals"))] if end > start + 1 else []
        yield all_of(parts), cursor.skip(end, "code|string")
    for (count, unit), end in quantities.counted(cursor, at, UNITS):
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
    if cursor.words[at] == "either":
        yield from _numeric(cursor, at + 1, field)
    if cursor.words[at] != "within":
        return
    typed = cursor.words[at + 1]
    share = quantities.read_number(typed[:-1]) if typed.endswith("%") else None
    reaches = [(share, at + 2)] if share else quantities.amount(cursor, at + 1, field)
    for reach, middle in reaches:
        for target, end in quantities.amount(cursor, middle + 1, field):
            if cursor.words[middle] == "of":
                tolerance = abs(target) * reach / 100 if share else reach
                yield clause(field, conditions.Near(tolerance, target)), end


def _compared(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    if picked := cursor.pick(at, quantities.SIGNS):
        sign, start = picked
        yield from _by_how_much(cursor, start, field, sign)
        gap = None if sign == "=" else quantities.bounded(sign, _ZERO)
        for other, end in references(cursor, start, field, is_due=sign != "="):
            yield clause(field, Compared(other, gap)), end
    elif start := cursor.take(at, "[exactly] the same as [in|for]|identical to|equal to"):
        yield from sameness(cursor, start, field)
    elif start := cursor.take(
        at, "different (from|than|to)|distinct from|other than|anything (but|except|other than)"
    ):
        yield from ((negation(one), end) for one, end in sameness(cursor, start, field))
    elif start := cursor.take(
        at, "[taken|copied|obtained] from|returned by|[found|listed|present] (in|among)"
    ):
        yield from origins(cursor, start, field)
    else:
        yield from _by_how_much(cursor, at, field, "=")


def _by_how_much(cursor: Cursor, at: int, field: Field, sign: str) -> Parses[Predicate]:
    """`10% above g`, `5 less than g`, `half of g`."""
    if field.may_be("number") and (factor := quantities.multiple(cursor, at)):
        for other, end in references(cursor, factor[1], field, is_due=True):
            yield clause(field, Compared(other, quantities.bounded(sign, factor[0]), "ratio")), end
    is_share = cursor.words[at].endswith("%")
    amount = quantities.read_number(cursor.words[at].removesuffix("%"))
    side = cursor.pick(at + 1, quantities.SIGNS) if amount is not None else None
    if amount is not None and side and side[0] in ("<", ">"):
        gap = quantities.bounded(sign, amount).scaled(1 if side[0] == ">" else -1)
        for other, end in references(cursor, side[1], field, is_due=True):
            yield clause(field, Compared(other, gap, "percent" if is_share else None)), end


def origins(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """What follows `comes from`: `A id`, `the result of A`, `A`."""
    if named := tool_phrase(cursor, at):
        tool, end = named[0], cursor.skip(named[1], "'s")
        is_keyword = cursor.take(end, f"{RESULT_NOUN}|and|or|but") and cursor.words[end]
        if cursor.words[at - 1] in ("in", "among"):
            pass
        elif (key := names.path(cursor, end)) and not is_keyword:
            yield clause(field, Compared(Reference(tool, key, "result"))), end + 1
        elif end == named[1]:
            yield clause(field, Compared(Reference(tool, (), "named"))), end
    for other, end in references(cursor, at, field):
        if other.source == "named" or (other.tool and cursor.words[at - 1] in ("in", "among")):
            yield clause(field, Compared(other)), end


def sameness(cursor: Cursor, at: int, field: Field) -> list[tuple[Predicate, int]]:
    """What follows `equals`: another value in the trial, or else a literal."""
    found: list[tuple[Predicate, int]] = [
        (clause(field, Compared(other)), end) for other, end in references(cursor, at, field)
    ]
    if (
        cursor.words[at - 1] != "equals"
        and cursor.vocabulary.tools
        and (named := tool_phrase(cursor, at))
    ) and (path := same_field(cursor, named[0], field)):
        found.append((clause(field, Compared(Reference(named[0], path))), named[1]))
    is_listed = cursor.words[at] in (field.shape.enum or ())
    return found if found and not is_listed else list(equalities(cursor, at, field))


def _sets(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    if start := cursor.take(at, "(one|any) of [the following|these] [:]|in|among|either"):
        if "/" in cursor.words[start]:
            return
        one, is_bracketed = field.element, cursor.words[start] == "("
        data = cursor.tokens[start].content
        if cursor.tokens[start].kind == "json" and isinstance(data, list) and data:
            yield clause(one, Equals(tuple(map(_as_value, data)))), start + 1
        for options, end in _alternatives(cursor, start + is_bracketed, one, ("or", ",", "and")):
            if not is_bracketed or cursor.words[end] == ")":
                yield options, end + is_bracketed
        if cursor.words[at] == "either":
            yield from (
                equalities(cursor, start, field)
                if cursor.words[start + 2] in ("not", "absent", "omitted", "missing", "unset")
                else ()
            )
    elif start := cursor.take(at, "neither|none of"):
        for options, end in _alternatives(cursor, start, field.element, ("nor", "or", ",")):
            yield negation(options), end


def _as_value(data: object) -> Value:
    return literals.quoted(data) if isinstance(data, str) else Value(str(data), (), data)


def _alternatives(
    cursor: Cursor, at: int, field: Field, joiners: tuple[str, ...]
) -> Parses[Predicate]:
    for options, joiner, end in series(cursor, at, lambda start: _options(cursor, start, field)):
        if joiner in joiners and not _hides_remark(cursor, options, end):
            ignore_case, end = case_rule(cursor, end)
            yield _one_of(field, options, bool(ignore_case)), end


def _hides_remark(cursor: Cursor, options: tuple[Value | Timed, ...], end: int) -> bool:
    """In `is one of a, b maybe`, a could pass the sentence while a remark hid behind b."""
    *others, last = (
        one.source if isinstance(one, Value) and one.is_bare else "" for one in options
    )
    is_longer = all(one.count(" ") < last.count(" ") for one in others)
    if is_longer and last.split()[-1].islower() and not last.startswith("in "):
        mend = f'If it is one value, put it in quotes: "{last}". If not, drop the remark.'
        cursor.object(end, f"{last} may be a value with a remark after it.", mend, is_prose=True)
        return True
    return False


def _one_of(field: Field, options: tuple[Value | Timed, ...], ignore_case: bool) -> Predicate:
    plain = tuple(one for one in options if isinstance(one, Value))
    timed = [clause(field, one) for one in options if isinstance(one, Timed)]
    return any_of([*([clause(field, Equals(plain, ignore_case))] if plain else []), *timed])


def _options(cursor: Cursor, at: int, field: Field) -> list[tuple[Value | Timed, int]]:
    found = literals.moment(cursor, cursor.skip(at, "on") if cursor.words[at + 1] else at)
    if found and _is_time(cursor, at, found[0], field):
        return [(Timed("at", found[0]), found[1])]
    if field.path and cursor.pick(at, _STATES) and cursor.words[at] not in (field.shape.enum or ()):
        is_keyword = next(iter(_states(cursor, at, field)), None) is not None
        if is_keyword and cursor.words[at - 1] != "equals":
            return []
    return [
        *literals.values(cursor, at, field),
        *literals.labelled(cursor, at, field, needs_article=True),
    ]


def _is_time(cursor: Cursor, at: int, text: str, field: Field) -> bool:
    """Whether something with the shape of a time is meant as one."""
    if (
        field.shape.enum is not None
        or (field.path and field.is_prose)
        or field.types == {"boolean"}
    ):
        return False
    if cursor.tokens[at].kind != "word":
        return times.is_iso(text)
    is_name = last_name(field.path)[-1:] in (
        ("day",),
        ("weekday",),
        ("week",),
        ("name",),
        ("month",),
        ("period",),
        ("range",),
    )
    return not text.isdigit() and not (is_name and text.replace(" ", "").isalpha())


def equalities(cursor: Cursor, at: int, field: Field, *, lists: bool = True) -> Parses[Predicate]:
    """`V`, `V or W`, and for a list `V and W`."""
    at, one = cursor.skip(at, "exactly|just|precisely|sometime|some time"), field.element
    if cursor.tokens[at].kind == "json" and field.is_list:
        one = field
    for options, joiner, end in series(cursor, at, lambda start: _options(cursor, start, one)):
        ignore_case, end = case_rule(cursor, end)
        values = tuple(option for option in options if isinstance(option, Value))
        if one is not field and joiner != "or" and not field.elements:
            if len(values) == len(options) and joiner != "nor" and (lists or not joiner):
                yield (
                    _list_of(field, values, bool(ignore_case)),
                    cursor.skip(end, "[,] in any order"),
                )
                if after := cursor.take(end, "[,] in (that|this) order"):
                    places = (
                        Clause((*field.path, str(n)), Equals((value,)))
                        for n, value in enumerate(values)
                    )
                    yield (
                        all_of(
                            [
                                clause(
                                    field, Size("item", conditions.Count(len(values), len(values)))
                                ),
                                *places,
                            ]
                        ),
                        after,
                    )
                if after := cursor.take(end, "only|[,] and (nothing|no one|nobody) else"):
                    yield clause(field, conditions.SameItems(values, bool(ignore_case))), after
        elif (
            joiner in ("", "or", "nor")
            and not (joiner and _hides_remark(cursor, options, end))
            and not _is_misnamed(field, values)
        ):
            yield _one_of(one, options, bool(ignore_case)), end


def _list_of(field: Field, values: tuple[Value, ...], ignore_case: bool) -> Predicate:
    if field.is_shortened:
        return all_of(
            clause(field, Contains(one, ignore_case=ignore_case or None)) for one in values
        )
    return clause(field, conditions.SameItems(values, ignore_case))


def _is_misnamed(field: Field, values: tuple[Value, ...]) -> bool:
    """`customer is Alice` says nothing of customer_id."""
    is_id = field.is_shortened and last_name(field.path)[-1:] == ("id",)
    return is_id and any(re.fullmatch(r"[A-Z][a-z]+(?: [A-Z][a-z]+)*", v.source) for v in values)


def complements(
    cursor: Cursor, at: int, field: Field, negated: bool
) -> Iterator[tuple[Predicate, int]]:
    """Everything that can follow `is`."""
    at = (
        cursor.skip(at, "set to|(scheduled|set|booked) for|for|at")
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
            yield clause(field.element, Compared(other)), end
    if not is_reference:
        yield from ((one, end) for one, end in equalities(cursor, at, field) if end not in ends)
