"""Statements about the sum of a field over calls, or its average or extremes."""

from collections.abc import Iterator

from harness.assertions.grammar import cued, names
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.owners import handed_to, owned
from harness.assertions.grammar.quantities import bounded_by
from harness.assertions.grammar.references import references
from harness.assertions.grammar.selections import (
    CALL,
    Mention,
    mentions,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    Clause,
    Compared,
    Reference,
)
from harness.assertions.syntax.english import last_name
from harness.assertions.syntax.nodes import Assertion, Calls, Figure
from harness.assertions.syntax.vocabulary import Field

_FIGURES: Phrases[Figure] = Phrases(
    {
        "[the] ([grand] total [of]|sum [total] of|combined|summed|cumulative"
        "|aggregate) [all] [the]": "sum",
        "the (average|mean) [of] [the]": "average",
        "the (largest|highest|biggest|greatest|maximum) [of] [the]": "maximum",
        "the (smallest|lowest|minimum) [of] [the]": "minimum",
    }
)
_ADDS_UP = "(add~ up|sum~ [up]|come~|amount~) to|total~ [to]|[together] make~ up"
_OVER_CALLS = (
    f"(across|over|in|from|of) [all] [the] ({CALL})|[taken|added] together|combined|in total"
)


def total_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`the total amount across T calls is at most 100`, `T amounts add up to 100`."""
    at = cursor.skip(at, "(taken|added|summed) (together|up) ,|combined ,")
    figure, start = cursor.pick(at, _FIGURES) or (None, at)
    for mention, field, middle in _summed(cursor, start, topic):
        if (
            mention.times
            or mention.quantifier in ("no", "some", "any")
            or not field.element.may_be("number")
        ):
            continue
        # `the total amount` and `the maximum rate` may be fields: `total`, `max_rate`.
        word = cursor.words[cursor.skip(at, "the")]
        own = {"".join(last_name(f.path)[:1]) for f in cursor.vocabulary.own_fields(field.tools)}
        if (
            figure
            and {word, word[:3]} & own
            and (field.is_shortened or field.path[-1] == "amount")
            and cursor.words[start - 1] != "of"
        ):
            continue
        for mood, verb in moods(cursor, cursor.skip(middle, _OVER_CALLS)):
            link = (
                cursor.skip(verb, "=|==|equal~|equal to|come~ to|match~|add~ up to")
                if figure or cursor.words[middle] == "combined"
                else cursor.take(verb, _ADDS_UP)
            )
            if not link:
                continue
            if mention.quantifier != "every":
                for bounds, end in bounded_by(cursor, link, mood, field.element):
                    total = nodes.Total(mention.calls, field.element.path, bounds, figure or "sum")
                    yield total, cursor.skip(end, "in total|overall")
            if figure in (None, "sum") and "*" in field.element.path:
                yield from _against_field(cursor, link, mention, field.element, mood)


def _summed(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[tuple[Mention, Field, int]]:
    """The field, and the calls that it is added up over."""
    start = cursor.skip(at, "the|all [the]")
    if topic and topic.tools:
        for field, end in names.fields(cursor, start, topic.tools, ()):
            yield from [(Mention(topic), field, end)] if field.is_certain else ()
    for mention, middle in mentions(cursor, at):
        if tools := mention.calls.tools:
            for field, end in names.fields(cursor, cursor.skip(middle, "'s"), tools, ()):
                yield mention, field, end
            # `the T calls add up to 100`
            amount = cursor.vocabulary.field(tools, ("amount",))
            if amount and amount.is_certain and mention.is_plural:
                yield mention, amount, middle
    # `the total refunded through T`
    link = handed_to(cursor, start) if cursor.words[start].endswith(("ed", "nt", "id")) else 0
    for mention, end in mentions(cursor, link) if link else ():
        own = cursor.vocabulary.own_fields(mention.calls.tools)
        yield from ((mention, field, end) for field in own if field.path == ("amount",))
    for mention, end in cued.described_deeds(cursor, cursor.skip(start, "money|amount")):
        amount = cursor.vocabulary.field(mention.calls.tools, ("amount",))
        if amount and amount.is_certain and cursor.words[end - 1].endswith(("ed", "nt", "id")):
            yield mention, amount, end
    yield from owned(cursor, start, Calls())


def _against_field(
    cursor: Cursor, at: int, mention: Mention, field: Field, mood: Mood
) -> Parses[Assertion]:
    """The rest of `the items' prices add up to the amount`, in each call."""
    for other, end in references(cursor, at, field):
        if other.tool is None and not other.combined:
            same = Clause(
                other.path, Compared(Reference(None, field.path, combined="sum")), mood.negated
            )
            yield nodes.Fields(mention.calls, same), end
