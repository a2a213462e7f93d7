"""A field together with the calls that it belongs to: `the f passed to T`, `T's f`."""

from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.quantities import position
from harness.assertions.grammar.references import PASSED_TO
from harness.assertions.grammar.selections import (
    Mention,
    mentions,
)
from harness.assertions.syntax.english import name_words, singular
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.vocabulary import Field

_OF = f"{PASSED_TO}|of|in|on|for|to|across|from|when calling"


def owned(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[tuple[Mention, Field, int]]:
    """A field and then its calls; or a field alone, where just one tool has it."""
    is_named = False
    for middle in range(at + 1, min(at + 7, cursor.end - 1)):
        if link := cursor.take(middle, _OF):
            for mention, end in mentions(cursor, link):
                for field, after in (
                    names.fields(cursor, at, mention.calls.tools, ()) if mention.calls.tools else ()
                ):
                    if after == middle and (
                        field.is_certain or link > middle + 1 or mention.is_call
                    ):
                        is_named = True
                        yield mention, field, end
                        # `the carrier in T's policy`
                        for parent, last in names.fields(
                            cursor, cursor.skip(end, "'s"), field.tools, ()
                        ):
                            if parent.path == field.path[: len(parent.path)] != field.path:
                                yield mention, field, last
    if (
        is_named
        or topic
        or any(names.tool(cursor, n) for n in range(at + 1) if cursor.vocabulary.tools)
    ):
        return
    for field, end in names.owned_fields(cursor, at):
        if len(field.tools) == 1:
            yield Mention(Calls(field.tools)), field, end
    # `the event title`
    noun = singular(cursor.words[at])
    for field, end in names.owned_fields(cursor, cursor.skip(at + 1, "'s")):
        tools = tuple(t for t in field.tools if noun in map(singular, name_words(t)))
        if len(tools) == 1 and (own := cursor.vocabulary.field(tools, field.path)):
            yield Mention(Calls(tools)), own._replace(is_shortened=field.is_shortened), end


def named_fields(cursor: Cursor, at: int) -> Iterator[tuple[Mention, Field, int]]:
    """`T's f`, `the f of T`."""
    yield from owned(cursor, at, None)
    for mention, middle in mentions(cursor, at):
        if tools := mention.calls.tools:
            for field, end in names.fields(cursor, cursor.skip(middle, "'s"), tools, ()):
                yield mention, field, end


def nth_element(cursor: Cursor, at: int) -> Iterator[tuple[Mention, Field, int]]:
    """`first item in T's f`."""
    nth = position(cursor, at)
    if nth and nth[0] > 0 and (start := cursor.take(nth[1], f"({names.ELEMENT}) (in|of)")):
        for mention, field, end in named_fields(cursor, start):
            path = (*field.path, str(nth[0] - 1))
            if field.is_list and (element := cursor.vocabulary.field(field.tools, path)):
                yield mention, element, end
