"""A field together with the calls that it belongs to: `the f passed to T`, `T's f`."""

from collections.abc import Iterator

from harness.assertions.grammar import cued, names
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.quantities import position
from harness.assertions.grammar.references import PASSED_TO
from harness.assertions.grammar.selections import (
    Mention,
    mentions,
)
from harness.assertions.syntax.conditions import PRESENT, Clause
from harness.assertions.syntax.english import (
    NEUTRAL_VERBS,
    READING_VERBS,
    is_identifier,
    name_words,
    neutral_forms,
    singular,
    word_set,
)
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.vocabulary import Field, short_name

_OF = "of|in|on|for|to|across|over|summed (over|across)|from|when calling|inside|within"
# Verbs that lead to what a tool gave back, or did.
_NOT_PASSED = word_set("found got listed issued created reported made done")


def handed_to(cursor: Cursor, at: int) -> int:
    """The position after `passed to`, or after a verb that says no more: `held by`."""
    if link := cursor.take(at, PASSED_TO):
        return link
    verb = cursor.skip(at, "(that|which) (is|are|was|were)")
    word = cursor.words[verb]
    link = (
        cursor.take(verb + 1, "by|with|via|using|through|in|across|over")
        if word[-1:] in ("d", "t", "n")
        else 0
    )
    if not link or word in _NOT_PASSED or word in NEUTRAL_VERBS:
        return 0
    is_own = any(
        tool == names.tool(cursor, link) for tool, _ in cursor.vocabulary.actions.get(word, ())
    )
    return link if is_own or (word in neutral_forms() and cursor.vocabulary.tools) else 0


def owned(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[tuple[Mention, Field, int]]:
    """A field and then its calls; or a field alone, where just one tool has it."""
    is_named = False
    for middle in range(at + 1, min(at + 7, cursor.end - 1)):
        # `the f that T was called with`
        tool = names.tool(cursor, middle + 1) if cursor.words[middle] == "that" else None
        end = tool and cursor.take(
            middle + 2, "(was|is|gets) (called (with|for|on)|given|passed)|receive~|use~|get~"
        )
        for field, after in names.fields(cursor, at, (tool,), ()) if tool and end else ():
            if after == middle and field.is_certain and tool and end:
                is_named = True
                yield Mention(Calls((tool,))), field, end
        if link := handed_to(cursor, middle) or cursor.take(middle, _OF):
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
        if len(field.tools) == 1 and not (end == at + 1 and _is_anothers(cursor, at, field)):
            yield Mention(Calls(field.tools)), field, end
        elif (
            is_identifier(cursor.text(at, end))
            and not names.named_tools(cursor)
            and not cursor.has("call|calls|throughout|same")
        ):
            # Of several tools' field, in each call that has it.
            yield Mention(Calls(field.tools, Clause(field.path, PRESENT))), field, end
    for field, end in cued.described_fields(cursor, at):
        yield Mention(Calls(field.tools)), field, end
    # `the event title`
    noun = singular(cursor.words[at])
    for field, end in names.owned_fields(cursor, cursor.skip(at + 1, "'s")):
        tools = tuple(t for t in field.tools if noun in map(singular, name_words(t)))
        if len(tools) == 1 and (own := cursor.vocabulary.field(tools, field.path)):
            yield Mention(Calls(tools)), own._replace(is_shortened=field.is_shortened), end


def _is_anothers(cursor: Cursor, at: int, field: Field) -> bool:
    """`the email` may be what send_email sends, although only update_customer has that field."""
    doers = cursor.vocabulary.objects.get(cursor.words[at], ())
    return cursor.words[at - 1] in ("the", "a", "an", "every", "each", "no") and any(
        tool not in field.tools and name_words(short_name(tool))[0] not in READING_VERBS
        for tool, rest in doers
        if len(rest) == 1
    )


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
