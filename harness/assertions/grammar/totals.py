"""Statements about the sum of a field."""

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.owners import owned
from harness.assertions.grammar.selections import (
    CALL,
    Mention,
    mentions,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    Range,
)
from harness.assertions.syntax.nodes import Assertion, Calls
from harness.assertions.syntax.vocabulary import Field


def total_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`the total amount across T calls is at most 100`, `T amounts add up to 100`."""
    named: list[tuple[Mention, Field, int]] = []
    at = cursor.skip(at, "(taken|added|summed) (together|up) ,|combined ,")
    scope = cursor.take(at, "across|over|summed (over|across)")
    scopes = (
        [one for one in mentions(cursor, scope) if cursor.words[one[1]] == ","] if scope else []
    )
    at = scopes[0][1] + 1 if scopes else at
    start = cursor.take(at, "[the] (total [of]|sum of|combined) [all] [the]")
    for mention, _ in scopes[:1]:
        own = names.fields(cursor, start or cursor.skip(at, "the"), mention.calls.tools, ())
        named += [(mention, field, end) for field, end in own if mention.calls.tools]
    for mention, middle in mentions(cursor, start or at):
        found = (
            names.fields(cursor, cursor.skip(middle, "'s"), mention.calls.tools, ())
            if mention.calls.tools
            else []
        )
        named += [(mention, field, end) for field, end in found]
    named += owned(cursor, start or cursor.skip(at, "the|all [the]"), Calls())
    for middle in range(start + 1, min(start + 5, cursor.end)) if start else ():
        for mention, end in mentions(cursor, middle + 1) if cursor.words[middle] == "over" else ():
            own = names.fields(cursor, start, mention.calls.tools, ())
            named += [(mention, f, end) for f, after in own if after == middle and f.tools]
    for mention, field, middle in named:
        middle = cursor.skip(middle, f"(across|over|in) [all] [the] ({CALL})")
        if (
            mention.times
            or mention.quantifier in ("no", "some", "any", "every")
            or not field.element.may_be("number")
        ):
            continue
        for mood, verb in moods(cursor, middle):
            link = (
                cursor.skip(verb, "=|==|equal~|equal to")
                if start
                else cursor.take(verb, "(add~ up|sum~|come~) to|total~|totals to")
            )
            for bounds, end in bounded_by(cursor, link, mood, field.element) if link else ():
                yield (
                    nodes.Total(mention.calls, field.element.path, bounds),
                    cursor.skip(end, "in total"),
                )


def bounded_by(cursor: Cursor, at: int, mood: Mood, field: Field | None) -> Parses[Range]:
    """Bounds under a mood: `does not exceed 5` is at most 5."""
    for bounds, end in quantities.bounds(cursor, at, field):
        if not mood.negated:
            yield bounds, end
        elif None in bounds[:2]:
            yield Range(bounds.high, bounds.low, not bounds.is_open), end
