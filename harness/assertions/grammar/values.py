"""What a value is said to be: `V`, `V or W`, `one of V, W`, `present`, `empty`."""

import re
from decimal import Decimal

from harness.assertions.grammar import literals, names
from harness.assertions.grammar.clauses import case_rule, clause
from harness.assertions.grammar.currencies import currency
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import is_denied_at
from harness.assertions.syntax import conditions, times
from harness.assertions.syntax.conditions import (
    CONSTANT,
    FILLED,
    GROUNDED,
    POSITIVE,
    PRESENT,
    REPEATED,
    Clause,
    Condition,
    Contains,
    Equals,
    Is,
    Predicate,
    Range,
    Size,
    Timed,
)
from harness.assertions.syntax.english import STATUS_NAMES, last_name
from harness.assertions.syntax.logic import all_of, any_of, as_rule, chooses, negation
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field

_NOTHING_ELSE = "only|[,] [and] (nothing|no one|nobody) (else|more)|[,] [and] no others"
_ZERO = Decimal(0)
_ACROSS = (
    "(across|in|on|for|between) [all|every|each|both] [the] (call|calls)|(every|each) time"
    "|throughout|from call to call"
)
STATES: Phrases[tuple[Condition, bool]] = Phrases(
    {
        "present|set|provided|given|specified|supplied|included|passed|defined|sent|used"
        "|required|mandatory|attached|filled out": (
            PRESENT,
            False,
        ),
        "absent|null|missing|omitted|unset|undefined|unspecified|left (out|unset)": (PRESENT, True),
        "[left] (empty|blank)|an empty (list|array|string|object)": (FILLED, True),
        "non-empty|nonempty|non-blank|filled in|populated": (FILLED, False),
        "non-null": (PRESENT, False),
        "grounded": (GROUNDED, False),
        "made up|made-up|invented|fabricated|hallucinated": (GROUNDED, True),
        "positive": (POSITIVE, False),
        "negative": (Range(None, _ZERO, True), False),
        "non-negative|nonnegative": (Range(_ZERO), False),
        "non-zero|nonzero": (Range(_ZERO, _ZERO), True),
        f"(unique|distinct|different) ({_ACROSS})": (REPEATED, True),
        "repeated|reused|duplicated": (REPEATED, False),
        f"(the same|identical|consistent|constant|unchanged) ({_ACROSS})": (CONSTANT, False),
    }
)


_ONE_OF = (
    "(one|any) of [the following|these] [values] [:]|in [the set]|among|either"
    "|(limited|restricted) to|a subset of|(drawn|chosen) [only] from"
)


def states(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`present`, `empty`, `positive`, `unique`."""
    word, enum = cursor.words[at], field.shape.enum
    if enum and word in enum:
        return
    if (
        word == "passed"
        and field.is_time
        and cursor.words[at - 1] in ("already", "has", "not", "yet")
    ):
        return
    if cursor.tokens[at].content == "None" and cursor.take(at - 2, "is not") == at and not enum:
        yield clause(field, PRESENT, True), at + 1
    elif picked := cursor.pick(at, STATES):
        (condition, negated), end = picked
        target = field.element if isinstance(condition, Range) else field
        if isinstance(condition, Range) and not target.may_be("number"):
            return
        # `status is sent` names a status, and `the invoice is sent` says nothing of invoice_id.
        name = last_name(field.path)[-1:]
        # A flag that is required may have to be true, or only to be given.
        if word in ("required", "mandatory", "attached") and field.types == {"boolean"}:
            return
        # A flag that must be set must be on. One that must not is stricter for being absent.
        if word == "set" and field.types == {"boolean"} and not is_denied_at(cursor, at):
            yield clause(target, literals.flag(True)), end
            return
        is_thing = field.is_shortened and name == ("id",) and word != "passed"
        if word not in ("sent", "used", "passed") or not (is_thing or name in STATUS_NAMES):
            yield clause(target, condition, negated), end
    elif end := cursor.take(at, "unique|distinct|different"):
        is_within = field.is_list and (word != "different" or cursor.words[at - 1] == "all")
        if "*" in field.path or is_within:
            yield clause(field, Is("distinct")), end
        else:
            yield clause(field, REPEATED, True), end
    elif (end := cursor.take(at, "the same|identical")) and not _is_within_list(cursor, at, field):
        yield clause(field, CONSTANT), end


def _is_within_list(cursor: Cursor, at: int, field: Field) -> bool:
    """`the labels are all the same` compares the elements of one list."""
    return "*" in field.path or (field.is_list and cursor.words[at - 1] == "all")


def sets(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`one of V, W`, `neither V nor W`."""
    is_list_of = field.is_list and cursor.words[at] == "from" and not field.element.is_time
    if start := cursor.take(at, _ONE_OF) or (is_list_of and cursor.skip(at + 1, "among")):
        if "/" in cursor.words[start] or (field.is_time and cursor.words[at] == "in"):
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
                if cursor.words[start + 2] == "not" or cursor.pick(start + 2, STATES)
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
    if field.path and cursor.pick(at, STATES) and cursor.words[at] not in (field.shape.enum or ()):
        is_keyword = next(iter(states(cursor, at, field)), None) is not None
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
    if field.is_list and cursor.take(at, "exactly|precisely"):
        field = field._replace(is_shortened=False)
    at, one = cursor.skip(at, "exactly|just|precisely|sometime|some time"), field.element
    if cursor.tokens[at].kind == "json" and field.is_list:
        one = field
    for options, joiner, end in series(cursor, at, lambda start: _options(cursor, start, one)):
        ignore_case, end = case_rule(cursor, end)
        values = tuple(option for option in options if isinstance(option, Value))
        if one is not field and joiner != "or" and not field.elements:
            if (
                len(values) == len(options)
                and joiner != "nor"
                and (lists or not joiner)
                and not _is_misnamed(field, values)
            ):
                yield (
                    _list_of(field, values, bool(ignore_case)),
                    _any_order(cursor, end),
                )
                if after := cursor.take(end, "[,] in [exactly] (that|this) [exact] order"):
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
                if after := nothing_else(cursor, cursor.skip(end, "[,] in any order"), field):
                    just_these = clause(field, conditions.SameItems(values, bool(ignore_case)))
                    yield as_rule(just_these), after
        elif (
            one is not field
            and field.is_shortened
            and not field.elements
            and len(values) == len(options)
        ):
            yield (
                any_of(clause(field, Contains(value, ignore_case=ignore_case)) for value in values),
                end,
            )
        elif (
            joiner in ("", "or", "nor")
            and not (joiner and _hides_remark(cursor, options, end))
            and not _is_misnamed(field, values)
        ):
            found = _one_of(one, options, bool(ignore_case))
            # A list in JSON is compared in its order anyway.
            end = (
                cursor.skip(end, "[,] in [exactly] (that|this) [exact] order")
                if one.is_list
                else end
            )
            unit = currency(cursor, end, one)
            # A set of amounts is a rule for every call, and so is their currency.
            is_rule = unit and not chooses(found)
            yield all_of([found, as_rule(unit) if unit and is_rule else unit]), end


def nothing_else(cursor: Cursor, at: int, field: Field) -> int:
    """The position after `and nobody else` or `and no other tags`, said of a list."""
    noun = cursor.take(at, "(,|[,] and) no other")
    named = names.fields(cursor, noun, field.tools, ()) if noun else ()
    ends = [end for one, end in named if one.path == field.path]
    return (
        max(ends, default=0)
        or (noun and cursor.take(noun, names.ELEMENT))
        or cursor.take(at, _NOTHING_ELSE)
    )


def _any_order(cursor: Cursor, at: int) -> int:
    wording = "[in] (any|either) order|order (does not matter|irrelevant)|regardless of order"
    if cursor.words[at] == "(" and cursor.words[end := cursor.skip(at + 1, wording)] == ")":
        return end + 1
    return cursor.skip(at, f"[,] ({wording})")


def _list_of(field: Field, values: tuple[Value, ...], ignore_case: bool) -> Predicate:
    if field.is_shortened:
        return all_of(
            clause(field, Contains(one, ignore_case=ignore_case or None)) for one in values
        )
    return clause(field, conditions.SameItems(values, ignore_case))


def _is_misnamed(field: Field, values: tuple[Value, ...]) -> bool:
    """`customer is Alice` says nothing of customer_id."""
    is_id = field.is_shortened and last_name(field.path)[-1:] == ("id",)
    # Nor is `the assay is due tomorrow` about an element of `assays`.
    if field.is_shortened and any(
        v.is_bare and " " in v.source and v.source.split()[-1].islower() for v in values
    ):
        return is_id or field.is_list
    return is_id and any(
        re.fullmatch(r"[A-Za-z][a-z]+(?: [A-Za-z][a-z]+)*", v.source) for v in values
    )
