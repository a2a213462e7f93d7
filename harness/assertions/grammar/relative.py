"""Arguments told by another call's: `the same f as A`, `a higher f than the first`."""

from decimal import Decimal

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.comparisons import equal_to
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.names import ALL_ARGUMENTS
from harness.assertions.grammar.references import (
    PASSED_TO,
    in_order,
    nth_call,
    previous_call,
    references,
    same_field,
    tool_phrase,
)
from harness.assertions.syntax.conditions import (
    CONSTANT,
    REPEATED,
    Compared,
    Is,
    Predicate,
    Reference,
)
from harness.assertions.syntax.logic import all_of
from harness.assertions.syntax.vocabulary import Field


def sourced(cursor: Cursor, start: int, end: int, field: Field) -> Parses[Said]:
    """`the order_id returned by T`, where the words name both this field and its source."""
    is_tool = cursor.vocabulary.tools and names.tool(cursor, end)
    if is_tool or cursor.take(end, f"from|that|which|it|the agent|returned|{PASSED_TO}"):
        for other, after in references(cursor, start, field):
            if (
                other.tool
                and after > end + 1
                and not cursor.take(end + 1, "appear~|come~")
                and cursor.words[end] not in ("from", "returned")
            ):
                yield Said(equal_to(cursor, end, field.element, other), PLAIN, field), after


def same(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`the same f and g as T`, `the same arguments`, `a different f`, `a duplicate f`."""
    start = cursor.take(at, "[a] (duplicate|repeated)")
    for field, end in names.fields(cursor, start, tools, ()) if start else ():
        is_inside = field.is_list or "*" in field.path
        again = clause(field, Is("distinct"), True) if is_inside else clause(field, REPEATED)
        yield Said(again, PLAIN, field), end
    if not (picked := cursor.pick(at, _SAMENESS)):
        return
    is_same, start = picked

    def item(n: int) -> Parses[Field]:
        whole = cursor.take(n, ALL_ARGUMENTS)
        return [(Field((), tools=tools), whole)] if whole else names.fields(cursor, n, tools, ())

    for fields, joiner, middle in series(cursor, start, item):
        if joiner not in ("", "and") or (joiner and not all(one.is_certain for one in fields)):
            continue
        readings = [{end: one for one, end in _as_in(cursor, middle, f, is_same)} for f in fields]
        for end in set.intersection(*map(set, readings)):
            yield Said(all_of(each[end] for each in readings), PLAIN, fields[-1]), end


_SAMENESS = Phrases(
    {
        "[exactly] the [exact] same|identical": True,
        "[a] (different|unique|distinct|new|fresh|separate)|(its|their) own [unique]": False,
    }
)


def _as_in(cursor: Cursor, at: int, field: Field, is_same: bool) -> Parses[Predicate]:
    """What a value is the same as: the tool's other calls, unless one or another tool is named."""
    alone = clause(field, CONSTANT) if is_same else clause(field, REPEATED, True)
    if "*" in field.path and not is_same:
        alone = clause(field, Is("distinct"))
    yield alone, cursor.skip(at, "(each|every) time|both times|throughout")
    link = cursor.take(at, f"(as|than|from) [in|for|the one] [{PASSED_TO}]|{PASSED_TO}|that")
    others = [*nth_call(cursor, link, field), *previous_call(cursor, link, field)] if link else []
    named = tool_phrase(cursor, link) if link and not others else None
    if named and (path := same_field(cursor, named[0], field)):
        end = cursor.skip(named[1], "did|used|uses|was [given|called with]|got|received")
        others = (
            [(in_order(Reference(named[0], path), cursor.words[link:end]), end)]
            if end > named[1] or cursor.words[at] != "that" or link > at + 1
            else []
        )
    yield from ((clause(field, Compared(other), not is_same), end) for other, end in others)


_COMPARATIVES = Phrases(
    {
        "[a|an] (higher|larger|greater|bigger|later|more)": ">",
        "[a|an] (lower|smaller|earlier|fewer|less)": "<",
    }
)


def comparative(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`a higher f than the first call`."""
    picked = cursor.pick(at, _COMPARATIVES)
    for field, middle in names.fields(cursor, picked[1], tools, ()) if picked else ():
        if picked and cursor.words[middle] == "than":
            gap = quantities.bounded(picked[0], Decimal(0))
            for other, end in references(cursor, middle + 1, field):
                yield Said(clause(field, Compared(other, gap)), PLAIN, field), end


def as_many(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`as many seats as the quantity in T`."""
    start = cursor.take(at, "[exactly] as many|the same number of")
    for field, middle in names.fields(cursor, start, tools, ()) if start else ():
        if field.is_list and cursor.words[middle] == "as":
            for other, end in references(cursor, middle + 1, field):
                known = cursor.vocabulary.field((other.tool or tools[0],), other.path)
                other = other._replace(combined="count") if known and known.is_list else other
                same = Compared(other, quantities.bounded("=", Decimal(0)), "length")
                yield Said(clause(field, same), PLAIN, field), end
