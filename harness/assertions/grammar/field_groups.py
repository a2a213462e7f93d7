"""Several fields as one subject: `f and g are present`, `neither f nor g`, `f and g differ`."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

from harness.assertions.grammar import names
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.comparisons import sameness
from harness.assertions.grammar.complements import complements
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.names import ELEMENT
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.quantities import bounded_by
from harness.assertions.grammar.time_conditions import apart
from harness.assertions.syntax.conditions import Compared, Predicate, Range, Reference
from harness.assertions.syntax.logic import all_of, any_of, negation
from harness.assertions.syntax.vocabulary import Field


def several_fields(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`f and g are present`, `f and g are different`."""

    def item(start: int) -> Parses[Field]:
        found = names.fields(cursor, cursor.skip(start, "the|its"), tools, ())
        return [one for one in found if one[0].is_certain]

    if calculated := list(_calculated(cursor, at, tools)):
        yield from calculated
        return
    start = cursor.skip(at, "both|either|neither|(at least one|one|none) of")
    opener = cursor.words[at] if start > at else ""
    for found, joiner, middle in series(cursor, start, item):
        if "plus" in cursor.words[start:middle]:
            continue
        if joiner and (
            opener in ("either", "at", "neither", "none") or (joiner, opener) == ("or", "")
        ):
            for parts, said, end in _said_of_each(cursor, middle, found):
                either = negation(any_of(parts)) if opener[:1] == "n" else any_of(parts)
                yield from [(Said(either, PLAIN, said.field), end)] if not said.mood.negated else ()
        if joiner != "and" or opener not in ("", "both"):
            continue
        for mood, start in moods(cursor, middle) if len(found) == 2 else ():
            end = cursor.take(start, "the same|equal|identical|match|different|differ|distinct")
            # `are different in every call` could compare the fields, or the calls.
            if end and cursor.take(
                end, "(in|on|for) (every|each|all)|across|between|(every|each) time"
            ):
                return
            if end and not sameness(cursor, end, found[0]):
                is_same = not cursor.words[start].startswith("di")
                same = clause(
                    found[1], Compared(Reference(None, found[0].path)), is_same == mood.negated
                )
                yield Said(same, mood, found[1]), end
                return
            end = cursor.take(start, _SHARE if mood.negated else _SHARE_NOTHING)
            if end and found[0].is_list and found[1].is_list:
                yield Said(_disjoint(*found), PLAIN, found[1]), end
                return
            if end := cursor.take(start, "[fall~] on the same [calendar] (day|date)"):
                day = Compared(Reference(None, found[0].path), Range(Decimal(0), Decimal(0)), "day")
                yield Said(clause(found[1], day, mood.negated), mood, found[1]), end
            for gap, end in apart(cursor, start, found[0]):
                far = Compared(Reference(None, found[0].path), gap, "distance")
                yield Said(clause(found[1], far, mood.negated), mood, found[1]), end
                return
        for parts, said, end in _said_of_each(cursor, cursor.skip(middle, "both|each"), found):
            yield said._replace(predicate=all_of(parts), verb=""), end
        for mood, start in moods(cursor, middle):
            if mood.negated and cursor.words[start] == "both":
                for parts, end in _each_is(cursor, start + 1, found, mood):
                    yield Said(negation(all_of(parts)), mood, found[-1]), end


def _each_is(
    cursor: Cursor, at: int, fields: tuple[Field, ...], mood: Mood
) -> Parses[list[Predicate]]:
    """The rest of `f and g can't both be true`."""
    if not mood.has_be:
        return [(parts, end) for parts, _, end in _said_of_each(cursor, at, fields)]
    readings = [{end: one for one, end in complements(cursor, at, f, False)} for f in fields]
    return [
        ([each[end] for each in readings], end) for end in set.intersection(*map(set, readings))
    ]


_SHARE = (
    f"overlap|share [a|an|any] ({ELEMENT})|have (anything|anyone|[a|an|any] ({ELEMENT})) in common"
)
_SHARE_NOTHING = (
    f"disjoint|share no ({ELEMENT})|have (nothing|nobody|no one"
    f"|no ({ELEMENT})) in common|have no overlap"
)


def _disjoint(one: Field, other: Field) -> Predicate:
    return clause(one.element, Compared(Reference(None, other.element.path)), True)


def not_in_both(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`no address appears in both f and g`, `there is no overlap between f and g`."""
    start = cursor.take(at, "[there (is|should be|must be)] no overlap between [the]")
    subject = cursor.take(at, "nobody|no one|nothing") or (cursor.words[at] == "no" and at + 2)
    start = start or (
        subject
        and cursor.take(subject, "[may|should|must|can] (appear~|is|be) [listed] in both [the]")
    )
    for one, middle in names.fields(cursor, start, tools, ()) if start else ():
        link = cursor.take(middle, "and [the]")
        for other, end in names.fields(cursor, link, tools, ()) if link else ():
            if one.is_list and other.is_list:
                yield Said(_disjoint(one, other), PLAIN, other), end


def _calculated(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`f plus g is at most 100`, `the sum of f and g`, `f times g`."""
    opener = cursor.take(at, "the (sum|total) of")
    for one, middle in names.fields(cursor, cursor.skip(opener or at, "the"), tools, ()):
        operator = cursor.pick(middle, _OPERATORS)
        if not operator or (cursor.words[middle] == "and") != bool(opener):
            continue
        for other, after in names.fields(cursor, operator[1], tools, ()):
            if not one.types == other.types == {"number"} or "*" in (*one.path, *other.path):
                continue
            for mood, verb in moods(cursor, after):
                for bounds, end in bounded_by(cursor, cursor.skip(verb, "=|==|equal~"), mood, one):
                    found = Compared(Reference(None, other.path), bounds, operator[0])
                    yield Said(clause(one, found), PLAIN, one), end


_OPERATORS: Phrases[Literal["plus", "times"]] = Phrases(
    {"(plus|+|and) [the]": "plus", "(times|multiplied by|*|×) [the]": "times"}
)


def _said_of_each(
    cursor: Cursor, at: int, fields: tuple[Field, ...]
) -> Iterator[tuple[list[Predicate], Said, int]]:
    """The same words, read as a predicate on each of the fields."""
    readings = [list(predicates(cursor, at, field)) for field in fields]
    for said, end in readings[-1]:
        parts = [[one.predicate for one, after in each if after == end] for each in readings]
        if all(parts):
            yield [one[0] for one in parts], said, end
