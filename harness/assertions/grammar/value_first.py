"""Arguments whose value comes before their name: `2 attendees`, `high priority`, `V in cc`."""

from harness.assertions.grammar import complements, counting, literals, names, quantities
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses, series
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.names import ELEMENT
from harness.assertions.grammar.references import nth_call, references
from harness.assertions.syntax.conditions import Compared, Contains, Predicate, Size
from harness.assertions.syntax.english import (
    KINDS_OF_THING,
    describes_choice,
    last_name,
    singular,
    word_set,
)
from harness.assertions.syntax.logic import all_of, any_of
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import FieldPath

_CATEGORIES = word_set(
    "units unit priority severity format environment mode shipping class branch status role"
)


def value_first(
    cursor: Cursor, at: int, start: int, tools: Tools, under: FieldPath
) -> Parses[Said]:
    """`2 attendees`, `a non-empty title`, `high priority`, `V as the title`."""
    # `a duplicate f` is a repeated one, unless that is a value of f.
    options = (f.shape.enum or () for f in cursor.vocabulary.own_fields(tools, under))
    is_repeat = cursor.words[start] == "duplicate" and not any(
        "duplicate" in one for one in options
    )
    if not tools or is_repeat or cursor.words[start] == "same":
        return
    for count, middle in counting.counts(cursor, at):
        for field, end in names.fields(cursor, middle, tools, under):
            if field.is_list:
                yield Said(clause(field, Size("item", count)), PLAIN, field), end
        link = cursor.take(middle, f"({ELEMENT}|people|names) (in|on) [the|its]")
        for field, end in names.fields(cursor, link, tools, under) if link else ():
            if field.is_list:
                yield Said(clause(field, Size("item", count)), PLAIN, field), end
    yield from _two_bounds(cursor, at, tools, under)
    for middle in range(start + 1, min(start + 7, cursor.end)):
        link = cursor.skip(middle, "(as|for|in|among) [the|a|an|its|one of the]")
        if cursor.words[middle] in ("in", "among"):
            yield from _in_any_of(cursor, at, middle, tools)
        for field, end in (
            names.fields(cursor, link, tools, under) if _may_be_field(cursor, link, tools) else ()
        ):
            # In `A-1 for member M-2`, the field goes with the value after it.
            is_followed = link == middle + 1 and any(map(str.isdigit, cursor.words[end]))
            is_other = cursor.words[middle] == "for" or not (field.is_list or field.is_prose)
            if not field.is_certain or (is_followed and is_other and cursor.words[middle] != "as"):
                continue
            found: list[tuple[Predicate, int]]
            if cursor.words[middle] in ("in", "among") or (link > middle and field.is_list):
                values = literals.sought(cursor, at, field.element)
                found = [(clause(field, Contains(value)), after) for value, after in values]
                if cursor.words[at] in ("its", "the") and link > middle:
                    others = references(cursor, at, field)
                    found = [
                        (clause(field, Contains(one)), n) for one, n in others if n == middle
                    ] or found
            elif (
                field.types == {"number"}
                or link > middle
                or field.shape.enum
                or field.is_time
                or _is_modifier(cursor, start, middle, field)
                or not (
                    cursor.words[start].isalpha()
                    and cursor.words[start] == cursor.tokens[start].content
                )
            ):
                is_count = field.is_list and quantities.number(cursor, middle - 1) is not None
                found = (
                    [] if is_count else list(complements.complements(cursor, start, field, False))
                )
                # `the first call's token as cursor`
                if link > middle and cursor.words[at] == "the":
                    found += [
                        (clause(field, Compared(one)), n)
                        for one, n in nth_call(cursor, at, field)
                        if one.is_result
                    ]
            else:
                found = complements.described(cursor, start, field)
            yield from ((Said(one, PLAIN, field), end) for one, after in found if after == middle)


def _two_bounds(cursor: Cursor, at: int, tools: Tools, under: FieldPath) -> Parses[Said]:
    """`at least 7 but no more than 21 extra_days`."""
    for low, middle in quantities.bounds(cursor, at):
        link = cursor.take(middle, "[,] (and|but)") if low.high is None else 0
        for high, after in quantities.bounds(cursor, link) if link else ():
            for field, end in names.fields(cursor, after, tools, under):
                if high.low is None and field.types == {"number"}:
                    yield Said(all_of([clause(field, low), clause(field, high)]), PLAIN, field), end


def _in_any_of(cursor: Cursor, at: int, middle: int, tools: Tools) -> Parses[Said]:
    """`V in the to, cc or bcc`."""

    def item(start: int) -> Parses[Field]:
        found = names.fields(cursor, cursor.skip(start, "the|its"), tools, ())
        return [one for one in found if one[0].is_certain]

    for fields, joiner, end in series(cursor, cursor.skip(middle + 1, "either|any of"), item):
        for value, after in (
            literals.sought(cursor, at, fields[0].element) if joiner == "or" else ()
        ):
            if after == middle:
                found = any_of(clause(field, Contains(value)) for field in fields)
                yield Said(found, PLAIN, fields[-1]), end


def _is_modifier(cursor: Cursor, start: int, end: int, field: Field) -> bool:
    """Whether a plain word before a field is its value: `high priority`, `the attic zone`."""
    word = cursor.words[start]
    # In `the vehicle registration`, the first word says whose field it is.
    if end != start + 1 or describes_choice(word) or word in field.path:
        return False
    is_name = field.types == {"string"} and not (
        field.is_prose or field.is_shortened or field.is_time
    )
    is_name = (
        is_name
        and singular(cursor.words[end]) not in KINDS_OF_THING
        and len(last_name(field.path)) == 1
    )
    # `a feature branch` is a kind of branch.
    is_kind = cursor.words[end] == "branch" and cursor.words[start - 1] in ("a", "an", "any")
    return (cursor.words[end] in _CATEGORIES and not is_kind) or (
        is_name and cursor.words[start - 1] == "the"
    )


def _may_be_field(cursor: Cursor, at: int, tools: Tools) -> bool:
    word = cursor.words[at]
    return not word.isalpha() or cursor.vocabulary.owns(tools[0], word)
