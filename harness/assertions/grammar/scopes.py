"""Moves that put a tool where the grammar looks for it, or supply it where it is understood."""

import re
from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.counting import frequencies
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.filters import filters
from harness.assertions.grammar.moods import is_denial
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.owners import handed_to
from harness.assertions.grammar.quantities import position
from harness.assertions.grammar.selections import CALL, heads, paraphrases
from harness.assertions.syntax.english import (
    AUXILIARIES,
    is_identifier,
    last_name,
    singular,
    word_set,
)

_CONDITIONS = word_set("if when whenever unless")
_BEFORE_SERIES = word_set("across between each over successive consecutive subsequent every one")
_AROUND_TOOLS = word_set(
    ", and or but not only either both in that this any order nothing else parallel"
)
_SCOPE = "[,] (in|on|for|of|to|with|via|using|through|across|inside|within|when (calling|it calls))"


def ordinal_in_full(cursor: Cursor) -> Iterator[str]:
    """After `the first T call`, `the second one` is `the second T call`."""
    tool = None
    for at in range(cursor.end):
        if cursor.words[at] != "the" or not (nth := position(cursor, at + 1)):
            continue
        named = names.tool(cursor, cursor.skip(nth[1], f"({CALL}) to"))
        if tool and not named and cursor.words[at - 1] in ("and", "but", ",", ";", "while"):
            rest = cursor.typed(cursor.skip(nth[1], "one|call|time|attempt"))
            yield f"{cursor.typed(0, nth[1])} {tool} call {rest}"
        tool = named or tool
    # `the production one`, `and another has …`
    for _, tool in named_tools(cursor)[:1]:
        for at in range(3, cursor.end):
            if cursor.words[0] == "one" and (
                end := cursor.take(at, "[,] and (another|the other) [one|call]")
            ):
                yield f"{cursor.typed(0, at)} and one {tool} call {cursor.typed(end)}"
            if (
                cursor.words[at] == "one"
                and cursor.words[at - 2] == "the"
                and not position(cursor, at - 1)
            ):
                yield f"{cursor.typed(0, at)} {tool} call {cursor.typed(at + 1)}"


def pronoun_named(cursor: Cursor) -> Iterator[str]:
    """After one tool's name, `before it calls it with …` is `before it calls T with …`."""
    tools = named_tools(cursor)
    for at in range(tools[0][0] + 1, cursor.end) if len(tools) == 1 else ():
        if cursor.take(at, "(call~|invoke~) it (with|for)"):
            yield f"{cursor.typed(0, at + 1)} {tools[0][1]} {cursor.typed(at + 2)}"


def subject_first(cursor: Cursor) -> Iterator[str]:
    """`for surgery visits, T needs f` is `if T is called for surgery, T needs f`."""
    tools = named_tools(cursor)
    if cursor.words[0] not in ("for", "in", "on", "with") or len(tools) != 1:
        return
    [(at, tool)] = tools
    comma = cursor.words.index(",") if "," in cursor.words[:at] else 0
    for _, end in filters(cursor, 0, (tool,)) if comma else ():
        rest = cursor.words[end:comma]
        owned = {word for f in cursor.vocabulary.own_fields((tool,)) for word in last_name(f.path)}
        is_noun = len(rest) == 1 and (singular(rest[0]) in owned or paraphrases(cursor, rest, tool))
        if end == comma or is_noun:
            yield f"if {tool} is called {cursor.typed(0, end)}, {cursor.typed(comma + 1)}"


def owner_named(cursor: Cursor) -> Iterator[str]:
    """`unless its f is V, T …` is `unless T f is V, T …`."""
    tools = named_tools(cursor)
    if cursor.words[0] not in _CONDITIONS or len({tool for _, tool in tools}) != 1:
        return
    at, tool = tools[0]
    start = cursor.skip(1, "its|the")
    if "," in cursor.words[:at] and any(
        f.is_certain for f, _ in names.fields(cursor, start, (tool,), ())
    ):
        yield f"{cursor.words[0]} {tool} {cursor.typed(start)}"


def scope_first(cursor: Cursor) -> Iterator[str]:
    """`the last stop in T has f V` is `in T, the last stop has f V`, wherever T stands."""
    tools = named_tools(cursor)
    if (
        len(tools) != 1
        or (_CONDITIONS - {"when"}) & {*cursor.words}
        or cursor.words[0] in ("in", "when")
    ):
        return
    [(at, tool)] = tools
    for first in range(max(at - 6, 1), at + 1):
        is_bracketed = cursor.words[first] == "("
        link = (
            handed_to(cursor, first) or cursor.take(first, _SCOPE) or (is_bracketed and first + 1)
        )
        if cursor.words[first - 1] in ("omitted", "absent", "missing"):
            link = link or cursor.take(first, "from")
        # Without its tool, a participle would be left to pass for something else.
        if cursor.words[first - 1] == "made" or handed_to(cursor, first - 1) == link:
            continue
        link = link and cursor.skip(link, "the same") if cursor.words[at + 1] == "call" else link
        for mention, end in heads(cursor, link) if link else ():
            is_closed = not is_bracketed or cursor.words[end] == ")"
            if mention.calls.tools == (tool,) and is_closed and cursor.words[end] != "'s":
                scope = cursor.typed(link, end)
                scope = re.sub("(?i)^(?:any|an?) ", "every ", scope) if is_denial(cursor) else scope
                rest = f"{cursor.typed(0, first)} {cursor.typed(end + is_bracketed)}"
                yield f"in {scope}, {rest}"
                # With no verb: `gift_wrap true on T`, `no phone in T`.
                if first > 1 and end + is_bracketed == cursor.end and _is_verbless(cursor, 0, tool):
                    yield f"{scope} is called with {rest}"
    if at and cursor.words[at + 1] == "'s":
        yield f"in {tool}, {cursor.typed(0, at)} the {cursor.typed(at + 2)}"
    elif (
        cursor.words[at - 1] in ("in", "of")
        and cursor.words[at + 1] in cursor.vocabulary.shape(tool).fields
    ) or (
        at > 1
        and cursor.words[at + 1] in ("call", "calls")
        and cursor.words[at - 1] in _BEFORE_SERIES
    ):
        yield f"in {tool}, {cursor.typed(0, at)} {cursor.typed(at + 1)}"


def noun_scope_first(cursor: Cursor) -> Iterator[str]:
    """`f and g differ in every transfer` is `in every transfer, f and g differ`."""
    at = cursor.end - 3
    is_last = (
        at > 2 and cursor.take(at, "(in|for|on) (every|each)") and cursor.words[at + 2].isalpha()
    )
    if is_last and not (named_tools(cursor) or "," in cursor.words) and cursor.has("must|should"):
        yield f"{cursor.typed(at)}, {cursor.typed(0, at)}"


def _is_verbless(cursor: Cursor, at: int, tool: str) -> bool:
    fields = names.fields(cursor, at, (tool,), ())
    is_named = cursor.words[at] == "no" or any(
        f.is_certain and end < cursor.end for f, end in fields
    )
    # In `T retries at most 3 times`, the field is a verb.
    return is_named and AUXILIARIES.isdisjoint(cursor.words) and "times" not in cursor.words


def verb_supplied(cursor: Cursor) -> Iterator[str]:
    """`T amount 49.99` is `T is called with amount 49.99`."""
    start = cursor.skip(1, ":|-|—|–|,|->|=>|→")
    tool = names.tool(cursor, 0) if cursor.words[0] else None
    if tool and cursor.take(start, "ok|no errors|no error") == cursor.end:
        yield f"{cursor.typed(0, 1)} succeeds"
    elif tool and start > 1 and cursor.take(start, "[not|never] (called|used|invoked)"):
        yield f"{cursor.typed(0, 1)} is {cursor.typed(start)}"
    elif tool and start > 1 and frequencies(cursor, start):
        yield f"{cursor.typed(0, 1)} is called {cursor.typed(start)}"
    elif tool and (
        cursor.words[1] == ":" or cursor.words[start].isdigit() or _is_verbless(cursor, start, tool)
    ):
        yield f"{cursor.typed(0, 1)} is called with {cursor.typed(start)}"
    # `only T`, `A, B, C in that order`
    tools = {at for at, _ in named_tools(cursor)}
    others = {cursor.words[at] for at in range(cursor.end) if at not in tools}
    if tools and others - {",", "and", "or"} and others <= _AROUND_TOOLS:
        yield f"call {cursor.sentence}"


def tool_supplied(cursor: Cursor) -> Iterator[str]:
    """`never set stage to rejected`, where just one tool has that field."""
    if named_tools(cursor):
        return
    owners = [
        {*field.tools}
        for at in range(cursor.end)
        for field, end in names.owned_fields(cursor, at)
        if not field.is_shortened
        if is_identifier(cursor.text(at, end).replace("-", "_"))
        or (field.is_list and cursor.take(0, "the last") and cursor.words[end] in AUXILIARIES)
        or any(one in cursor.words for one in field.shape.enum or ())
    ]
    if owners and len(shared := set.intersection(*owners)) == 1:
        is_condition = cursor.words[0] in _CONDITIONS
        tool, rest = shared.pop(), cursor.typed(cursor.skip(1, "the"))
        yield (
            f"{cursor.words[0]} {tool} {rest}" if is_condition else f"in {tool}, {cursor.sentence}"
        )
