"""Statements about places in the sequence of calls."""

from collections.abc import Iterator

from harness.assertions.grammar import quantities
from harness.assertions.grammar.calls import openings
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import Mood, moods
from harness.assertions.grammar.order import AGENT, CALLED, CALLS, links
from harness.assertions.grammar.selections import (
    CALL,
    Group,
    Mention,
    groups,
    mentions,
    tool_lists,
)
from harness.assertions.grammar.tails import THEN
from harness.assertions.syntax import nodes
from harness.assertions.syntax.nodes import Assertion, Calls, together

_THING = (
    f"(tool|function|thing|action|step|{CALL}) [[that is|to be] ({CALLED})|({AGENT}) ({CALLS}"
    "|makes|does)]"
)


def sequence_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """Those with a wording of their own, such as `the first call is T`."""
    for rule in (_places, _next_call, _listings, _placed_between, _nothing_between):
        yield from rule(cursor, at)


def _places(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`T is the first tool called`, `the last call is to T`, `the only tool used is T`."""
    for group, middle in groups(cursor, at):
        for mood, start in moods(cursor, middle):
            for place, end in _place(cursor, start) if mood.has_be else ():
                yield from ((one, end) for one in _placed(group, place, mood))
    for place, middle in _place(cursor, at):
        for mood, start in moods(cursor, middle):
            for group, end in (
                groups(cursor, cursor.skip(start, "to|[to] call")) if mood.has_be else ()
            ):
                yield from ((one, end) for one in _placed(group, place, mood))


def _place(cursor: Cursor, at: int) -> Parses[int]:
    """A position, or 0 for `the only`."""
    start = cursor.skip(at, f"the|({AGENT}) 's|its")
    found = (0, start + 1) if cursor.words[start] == "only" else quantities.position(cursor, start)
    if found and (end := cursor.take(found[1], f"{_THING}|tools [{CALLED}]")):
        yield found[0], end


def _placed(group: Group, place: int, mood: Mood) -> Iterator[Assertion]:
    if any(
        one.times or one.quantifier not in ("", "some") or not one.calls.tools or one.calls.position
        for one in group.mentions
    ):
        return
    first, *others = (mention.calls for mention in group.mentions)
    if others and any(one.where for one in (first, *others)):
        return
    if not place:
        if not mood.negated and not first.where:
            yield nodes.Only(group.tools)
    elif (not others or group.joiner == "or") and not (mood.negated and first.where):
        yield nodes.Placed(first._replace(tools=group.tools, others=mood.negated), place)


def _next_call(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`after A, the next call is B`, `the next call after A is B`."""
    subject = f"[,] the [very] next ({_THING})"
    opener = cursor.take(at, subject)
    for link, middle in links(cursor, opener or at):
        verb = middle if opener else cursor.take(middle, subject)
        start = cursor.take(verb, "(is|was|must be|should be) [to]") if verb else 0
        if not start or link.kind not in ("after", "right after") or link.others.joiner:
            continue
        [first] = link.others.mentions
        for second, end in mentions(cursor, start):
            if all(
                one.calls.tools and not one.times and one.quantifier in ("", "some", "every")
                for one in (first, second)
            ):
                yield nodes.Paired(first.calls, second.calls, "after", True), end


_LISTINGS = Phrases(
    {
        "[the] [expected] (order|sequence) [of [the] [tool] calls] (is|should be|must be"
        "|:) [:]|in [this] order :": "order",
        "[the] [tool] calls [are|happen|occur] [made] in [this|the [following]] order "
        "[:]|[the] (call order|order of [the] [tool] calls|call sequence|tool sequence"
        f"|sequence of [tool] calls) (is|:)|[{AGENT}] calls [the] [tools] in [this|the "
        "[following]] order [:]|[the] tools are called in [this|the [following]] "
        "order [:]": "order",
        "[the] [tool] calls are exactly [:]": "exactly",
    }
)


def _listings(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`calls in order: A, B`, `calls are exactly: A(f=V), B()`."""
    if picked := cursor.pick(at, _LISTINGS):
        waiting: list[tuple[tuple[Mention, ...], int]] = [
            ((one,), end) for one, end in mentions(cursor, picked[1])
        ]
        for found, end in waiting:
            if all(one.calls.tools and not one.quantifier and not one.times for one in found):
                chain = tuple(one.calls for one in found)
                yield (nodes.InOrder if picked[0] == "order" else nodes.Exactly)(chain), end
                if start := cursor.take(end, f",|[,] and|{THEN}"):
                    waiting += [((*found, one), after) for one, after in mentions(cursor, start)]


def _placed_between(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`B is called between A and C`, `calls A first and B last`."""
    if not {"between", "last"} & {*cursor.words[at:]}:
        return
    for group, mood, _, start in openings(cursor, at, None):
        [mention, *others] = group.mentions
        if (
            others
            or mood.negated
            or mood.only
            or not mention.calls.tools
            or mention.times
            or mention.quantifier
        ):
            continue
        link = cursor.take(start, "[somewhere|sometime|in] between")
        for tools, end in tool_lists(cursor, link) if link else ():
            if len(tools) == 2:
                yield nodes.InOrder((Calls(tools[:1]), mention.calls, Calls(tools[1:]))), end
        link = cursor.take(start, "first [,] and")
        for last, end in mentions(cursor, link) if link else ():
            if (
                cursor.words[end] == "last"
                and last.calls.tools
                and not (last.times or last.quantifier)
            ):
                yield (
                    together([nodes.Placed(mention.calls, 1), nodes.Placed(last.calls, -1)]),
                    end + 1,
                )


def _nothing_between(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`nothing is called between A and B`."""
    start = cursor.take(
        at,
        f"(nothing [else]|no [other] (tool|tools|{CALL})) [(is|are) ({CALLED})|happen~"
        "|occur~] between",
    )
    for tools, end in tool_lists(cursor, start) if start else ():
        if len(tools) == 2:
            yield nodes.Paired(Calls(tools[1:]), Calls(tools[:1]), "before", True), end
