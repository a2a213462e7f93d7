"""Phrases that narrow calls down: `with f V`, `without f`, `for A1234`, `to production`."""

from typing import NamedTuple

from harness.assertions.grammar import cued, literals, names, quantities
from harness.assertions.grammar.arguments import (
    argument,
    arguments,
    field_clauses,
    is_impossible,
    lacking,
)
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, remembered, series
from harness.assertions.grammar.literals import DOMAIN
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.references import references
from harness.assertions.grammar.unnamed import ENDPOINTS, implied_field, unnamed
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    PRESENT,
    Clause,
    Compared,
    Contains,
    Equals,
    Predicate,
    Timed,
)
from harness.assertions.syntax.english import is_noun_of, last_name
from harness.assertions.syntax.logic import all_of, clauses_of, do_not_combine, negation
from harness.assertions.syntax.values import Value

_PREPOSITIONS = Phrases(
    {
        "with|using|having|passing|that (has|have|uses|use|sets|set)": "with",
        "where|whose|in which": "where",
        "without|with neither": "without",
        "for|on|in|at|against|about|targeting|as|via": "for",
        "to|into": "to",
        "from": "from",
    }
)
_BUT = "other than|but|except|besides"
_NO_FILTER = (
    "in (parallel|order|sequence|total|turn|a row)|at (all|once|least|most)|as well|for now"
)


class Filter(NamedTuple):
    """What a call must have. With several parts, each is asked of a call of its own."""

    parts: tuple[Predicate, ...]


@remembered
def filters(cursor: Cursor, at: int, tools: Tools) -> Parses[Filter]:
    """One or more phrases that start with a preposition."""
    # `T calls over 200`
    is_bound = cursor.take(at, "over|above|under|below|exceeding|of (more|less) than|of over")
    is_after_noun = cursor.words[at - 1] in ("call", "calls", *tools) or any(
        is_noun_of(cursor.words[at - 1], tool) for tool in tools
    )
    if (
        is_bound
        and is_after_noun
        and not names.is_described(cursor, tools)
        and (main := names.main_number(cursor.vocabulary.own_fields(tools)))
    ):
        for bounds, end in quantities.bounds(cursor, cursor.skip(at, "of"), main):
            if cursor.words[end] not in ("times", "time"):
                yield Filter((clause(main, bounds),)), end
    picked = None if cursor.take(at, _NO_FILTER) else cursor.pick(at, _PREPOSITIONS)
    for found, end in _phrase(cursor, picked[1], tools, picked[0]) if picked else ():
        yield found, end
        for more, after in filters(cursor, end + bool(cursor.take(end, ", (with|without)")), tools):
            # In `with send_at on Monday`, the second phrase is the value of the first.
            if do_not_combine(found.parts[0], more.parts[0]):
                continue
            yield Filter(tuple(all_of([a, b]) for a in found.parts for b in more.parts)), after


def _phrase(cursor: Cursor, at: int, tools: Tools, preposition: str) -> Parses[Filter]:
    def clauses(start: int) -> Parses[Said]:
        return field_clauses(cursor, start, tools)

    if preposition == "where":
        found = list(chained(cursor, clauses(at), clauses))
    elif preposition == "without":
        found = list(lacking(cursor, at, tools))
    elif preposition == "with":
        found = list(arguments(cursor, at, tools))
    else:
        found = targets(cursor, at, tools, preposition)
    for said, end in found:
        yield Filter((said.predicate,)), end
        if preposition != "without" and isinstance(said.predicate, Clause):
            yield from _each_of(cursor, end, said)


def targets(cursor: Cursor, at: int, tools: Tools, preposition: str) -> list[tuple[Said, int]]:
    """What follows `for` or `to`: `order A1234`, `A1234`, `the staging environment`."""
    at = cursor.skip(at, "both")
    # `in 30 minutes` is when, and not for how long.
    if cursor.words[at - 1] == "in" and quantities.span(cursor, at):
        return []
    named = [
        (said, end)
        for said, end in argument(cursor, at, tools, (), False)
        if all(one.condition != PRESENT for one in clauses_of(said.predicate))
    ]
    if preposition in ENDPOINTS:
        other = ENDPOINTS["to" if preposition == "from" else "from"]
        named = [(said, end) for said, end in named if not other & {*last_name(said.field.path)}]
    if not named and cursor.words[at] == "any":
        named = list(_any_but(cursor, at + 1, tools))
    if start := cursor.take(at, f"(anyone|anything|anybody) ({_BUT})"):
        return [
            (said._replace(predicate=_another(said)), end)
            for said, end in targets(cursor, start, tools, preposition)
        ]
    if not named and preposition == "to" and (addressed := list(_recipients(cursor, at, tools))):
        return addressed
    if not named:
        named = list(unnamed(cursor, at, tools, preposition))
    # In `is used to run "rm"`, the verb is no label of a value.
    if (
        not named
        and cursor.words[at] != "run"
        and not cursor.glossary
        and (field := implied_field(cursor, at + 1, tools, preposition))
    ):
        for value, end in literals.labelled(cursor, at, field, needs_article=False):
            named.append((Said(clause(field.element, Equals((value,))), PLAIN, field, "is"), end))
    found = chained(cursor, named, lambda n: argument(cursor, n, tools, (), False))
    return [(said, end) for said, end in found if not is_impossible(said.predicate)]


def _any_but(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """The rest of `any user except u_1`."""
    for field, noun in names.fields(cursor, at, tools, ()):
        start = cursor.take(noun, _BUT) if field.is_certain and not field.is_list else 0
        for one, end in equalities(cursor, start, field) if start else ():
            yield Said(negation(one), PLAIN, field), end


def _another(said: Said) -> Predicate:
    """`anyone but V`: in a list, one element that is not V, whatever else it holds."""
    sought = [getattr(one.condition, "value", None) for one in clauses_of(said.predicate)]
    values = tuple(one for one in sought if isinstance(one, Value))
    if not (said.field.is_list and len(values) == len(sought)):
        return negation(said.predicate)
    return Clause(said.field.element.path, Equals(values), True, "any")


def _recipients(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """What follows `to`: `anyone outside acme.com`, `the email passed to T`."""
    outside = cursor.take(
        at, "(anyone|anybody|someone|[an|any] (address|addresses)) outside [of] [the]"
    )
    domain = outside and DOMAIN.fullmatch(str(cursor.tokens[outside].content))
    found = (
        [(f"@{domain[1]}", cursor.skip(outside + 1, "domain"))]
        if domain
        else cued.endings(cursor, at)
    )
    field = implied_field(cursor, at, tools, "to")
    if field and ENDPOINTS["to"] & {*last_name(field.path)}:
        for other, end in references(cursor, at, field):
            if other.tool:
                yield (
                    Said(
                        clause(field, Contains(other) if field.is_list else Compared(other)),
                        PLAIN,
                        field,
                    ),
                    end,
                )
    for ending, end in found:
        if field and field.path != (ANY_ARGUMENT,):
            inside = clause(field.element, Contains(literals.quoted(ending), "end", True))
            stranger = inside._replace(negated=True, elements="any" if field.is_list else None)
            yield Said(stranger if outside else inside, PLAIN, field), end


def _each_of(cursor: Cursor, at: int, first: Said) -> Parses[Filter]:
    """The rest of `for A and B`, where one call can't have both."""
    one, field = first.predicate, first.field
    start = cursor.take(at, "[,] and [for|with]|,")
    for again, end in names.fields(cursor, start, field.tools, ()) if start and field.tools else ():
        if again.path == field.path and cursor.words[end]:
            start = cursor.skip(end, "=")
    if (
        not start
        or not isinstance(one, Clause)
        or one.negated
        or (field.is_list and not field.is_shortened)
    ):
        return
    if not isinstance(one.condition, Equals | Timed | Contains) or (
        isinstance(one.condition, Contains) and first.verb
    ):
        return

    def item(n: int) -> Parses[Predicate]:
        if (
            any(f.is_certain for f, _ in names.fields(cursor, n, field.tools, ()))
            and cursor.words[n]
        ) or (names.tool(cursor, n) and cursor.vocabulary.tools):
            return []
        if isinstance(one.condition, Contains):
            return [
                (clause(field, Contains(v)), end) for v, end in literals.sought(cursor, n, field)
            ]
        # More bare words could be another argument, or a remark.
        return [
            (p, end)
            for p, end in equalities(cursor, n, field)
            if (end == n + 1 or not cursor.tokens[n].content.islower()) and cursor.words[n] != "one"
        ]

    for others, joiner, end in series(cursor, start, item):
        if joiner == "and" or (not joiner and "and" in cursor.words[at:start]):
            yield Filter((one, *others)), end
