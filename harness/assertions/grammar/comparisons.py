"""One field against another value in the trial: `above g`, `the same as A's f`."""

from decimal import Decimal
from itertools import takewhile

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.clauses import clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.references import (
    PASSED_TO,
    RESULT_NOUN,
    in_order,
    references,
    same_field,
    tool_phrase,
)
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import Clause, Compared, Predicate, Reference
from harness.assertions.syntax.logic import any_of, negation
from harness.assertions.syntax.vocabulary import Field


def comparisons(cursor: Cursor, at: int, field: Field) -> Parses[Predicate]:
    """`greater than g`, `the same as g`, `taken from A`."""
    if picked := cursor.pick(at, quantities.SIGNS):
        sign, start = picked
        # `longer than g` is about lengths, unless they are numbers.
        if {"longer", "shorter"} & {*cursor.words[at:start]} and field.types != {"number"}:
            return
        yield from _by_how_much(cursor, start, field, sign)
        gap = None if sign == "=" else quantities.bounded(sign, Decimal(0))
        for other, end in references(cursor, start, field, is_due=sign != "="):
            yield (
                clause(field, Compared(other, gap))
                if gap
                else equal_to(cursor, start, field, other),
                end,
            )
    elif start := cursor.take(
        at, "[exactly] [the] same [value|one|list|text|string] as [in|for]|identical to|equal to"
    ):
        yield from sameness(cursor, start, field)
    elif start := cursor.take(
        at,
        "different (from|than|to)|distinct from|[something] other than|anything (but|except"
        "|other than)",
    ):
        yield from ((negation(one), end) for one, end in sameness(cursor, start, field))
    elif start := cursor.take(
        at,
        "[taken|copied|obtained] from|returned by|[found|listed|present|included|repeated] (in"
        "|among)|one of",
    ):
        for found, end in origins(cursor, start, field):
            match found:
                case Clause(_, Compared(other)) if cursor.words[at] == "copied" and other.is_result:
                    yield equal_to(cursor, start, field, other), end
                case _:
                    yield found, end
    elif start := cursor.take(at, f"(first|previously) ({PASSED_TO})"):
        if (named := tool_phrase(cursor, start)) and (path := same_field(cursor, named[0], field)):
            yield clause(field, Compared(Reference(named[0], path, "earlier"))), named[1]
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
        if cursor.words[at - 1] in ("in", "among", "of"):
            pass
        elif (key := names.path(cursor, end)) and not is_keyword:
            # In `from A on to B`, the word between the tools is no key.
            is_link = cursor.take(end + 1, "to|into") and names.tool(cursor, end + 2)
            if not (is_link and cursor.words[end].isalpha()):
                yield clause(field, Compared(Reference(tool, key, "result"))), end + 1
        elif end == named[1]:
            # A tool that was given the value is not where it came from, but where it was before.
            twin = cursor.vocabulary.field((tool,), field.path) if field.path else None
            is_passed_on = twin and twin.is_certain and (tool,) != field.tools
            is_passed_on = is_passed_on and cursor.words[at - 2] != "returned"
            source = (
                Reference(tool, field.path, "earlier")
                if is_passed_on
                else Reference(tool, (), "named")
            )
            found: Predicate = clause(field, Compared(in_order(source, cursor.words[at:end])))
            if is_passed_on and is_denial(cursor):
                found = any_of([found, clause(field, Compared(Reference(tool, (), "named")))])
            yield found, end
    for other, end in references(cursor, at, field):
        whole = (
            None
            if other.is_result
            else cursor.vocabulary.field((other.tool,) if other.tool else field.tools, other.path)
        )
        is_member = cursor.words[at - 1] in ("in", "among") or cursor.words[at - 2 : at] == [
            "one",
            "of",
        ]
        if whole and whole.is_list and is_member:
            yield clause(field, Compared(other._replace(path=whole.element.path))), end
        elif other.source == "named" or (other.tool and cursor.words[at - 1] in ("in", "among")):
            yield clause(field, Compared(other)), end


def sameness(cursor: Cursor, at: int, field: Field) -> list[tuple[Predicate, int]]:
    """What follows `equals`: another value in the trial, or else a literal."""
    found: list[tuple[Predicate, int]] = [
        (equal_to(cursor, at, field, other), end) for other, end in references(cursor, at, field)
    ]
    if (
        cursor.words[at - 1] != "equals"
        and cursor.vocabulary.tools
        and (named := tool_phrase(cursor, at))
    ) and (path := same_field(cursor, named[0], field)):
        found.append((clause(field, Compared(Reference(named[0], path))), named[1]))
    is_listed = cursor.words[at] in (field.shape.enum or ())
    return found if found and not is_listed else list(equalities(cursor, at, field))


def equal_to(cursor: Cursor, at: int, field: Field, other: Reference) -> Clause:
    """A list is compared with a list as a whole, and else element by element."""
    owners = (other.tool,) if other.tool else field.tools
    twin = (
        None if other.is_result or not other.path else cursor.vocabulary.field(owners, other.path)
    )
    if field.path[-1:] == ("*",) and not other.combined:
        if twin and twin.is_list and field.elements:
            return clause(field, Compared(other._replace(path=twin.element.path)))
        # `is an email that A returned` and `only pays ids that A returned` allow some of them.
        own = takewhile(lambda word: word not in ("and", "but"), reversed(cursor.words[:at]))
        is_of_each = field.elements or "only" in own or cursor.take(at, "a|an|any|one|some")
        is_of_result = other.is_result and not is_of_each
        if is_of_result or (twin and twin.is_list):
            return Clause(field.path[:-1], Compared(other))
    return clause(field, Compared(other))
