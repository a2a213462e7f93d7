"""Statements about places in the sequence of calls."""

from collections.abc import Iterator
from typing import Literal

from harness.assertions.grammar import cued, quantities
from harness.assertions.grammar.calls import openings
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import PLAIN, Mood, moods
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
from harness.assertions.syntax.conditions import NONE, SOME, Count
from harness.assertions.syntax.nodes import Assertion, Calls, together

_THING = (
    f"(tool|function|thing|action|move|step|{CALL}) [taken|[that (is|gets|was)|to be] ({CALLED})"
    f"|[that] ({AGENT}|it) [should|must] ({CALLS}"
    "|makes|does)]"
)


def sequence_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """Those with a wording of their own, such as `the first call is T`."""
    for rule in (
        _places,
        _next_call,
        _listings,
        _placed_between,
        _nothing_between,
        _accompanied,
        _first_few,
    ):
        yield from rule(cursor, at)


def _places(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`T is the first tool called`, `the last call is to T`, `the only tool used is T`."""
    for group, middle in groups(cursor, at):
        for mood, start in moods(cursor, middle):
            for place, end in _place(cursor, start) if mood.has_be else ():
                yield from ((one, end) for one in _placed(group, place, mood))
    for place, middle in _place(cursor, at):
        for group, end in groups(cursor, middle + 1) if cursor.words[middle] == ":" else ():
            yield from ((one, end) for one in _placed(group, place, PLAIN))
        for mood, start in moods(cursor, middle):
            for group, end in (
                groups(cursor, cursor.skip(start, "to|[to] call")) if mood.has_be else ()
            ):
                yield from ((one, end) for one in _placed(group, place, mood))
            for deed, end in (
                cued.described_deeds(cursor, cursor.skip(start, "to")) if mood.has_be else ()
            ):
                yield from ((one, end) for one in _placed(Group((deed,)), place, mood))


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
    """`after A, the next call is B`, `the call right before B is A`."""
    subject = f"[,] the [[very] next] ({_THING})"
    opener = cursor.take(at, subject)
    for link, middle in links(cursor, opener or at):
        verb = middle if opener else cursor.take(middle, subject)
        start = (
            cursor.take(verb, "(is|was|must be|should be|has to be) [always] [to]") if verb else 0
        )
        side = link.kind.removeprefix("right ")
        if not start or side not in ("after", "before") or link.others.joiner:
            continue
        [first] = link.others.mentions
        for second, end in mentions(cursor, start):
            if all(
                one.calls.tools and not one.times and one.quantifier in ("", "some", "every")
                for one in (first, second)
            ):
                where: Literal["after", "before"] = "after" if side == "after" else "before"
                yield nodes.Paired(first.calls, second.calls, where, True), end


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
        "[the] ((order|sequence) of [tool] calls|(call|tool) (order|sequence)) (is|should be"
        "|must be) exactly [:]"
        "|the (exact|full|complete) (order|sequence) [of [tool] calls] (is|should be"
        "|must be) [:]": "whole",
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
                last = cursor.skip(end, "[,] in (that|this) order")
                if picked[0] == "whole" or (
                    picked[0] == "exactly" and (last > end or cursor.has(THEN))
                ):
                    size = nodes.Called(Calls(), Count(len(chain), len(chain)))
                    yield together([*_in_places(chain, 1), size]), last
                else:
                    yield (nodes.InOrder if picked[0] == "order" else nodes.Exactly)(chain), last
                if start := cursor.take(end, f",|[,] and|{THEN}"):
                    waiting += [((*found, one), after) for one, after in mentions(cursor, start)]


def _placed_between(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`B is called between A and C`, `calls A first and B last`."""
    if not {"between", "last"} & {*cursor.words[at:]}:
        return
    for group, mood, tail, start in openings(cursor, at, None):
        [mention, *others] = group.mentions
        is_denied = mood.negated or mention.quantifier == "no"
        is_plain = mention.quantifier in ("", "some", "no") and not mention.times
        is_only = mood.only or "only these" in tail.adverbs
        if others or is_only or not is_plain or not mention.calls.tools or mention.calls.others:
            continue
        link = cursor.take(start, "[somewhere|sometime|in] between")
        for pair, end in groups(cursor, link) if link else ():
            if len(pair.mentions) != 2 or pair.joiner != "and":
                continue
            first, second = (one.calls for one in pair.mentions)
            if not (first.tools and second.tools) or any(one.times for one in pair.mentions):
                continue
            if is_denied:
                closing = second._replace(position=second.position or -1)
                inside = nodes.Called(mention.calls._replace(after=first, before=closing), NONE)
                yield nodes.If(nodes.Called(second, SOME), inside), end
            elif first.position or second.position:
                inside = nodes.Called(mention.calls._replace(after=first, before=second), SOME)
                yield together([nodes.Called(second, SOME), inside]), end
            else:
                late = mention.calls._replace(after=second._replace(position=-1))
                rule = [nodes.Called(late, NONE)] if mood.always or "must" in mood.roles else []
                yield together([nodes.InOrder((first, mention.calls, second)), *rule]), end
        link = cursor.take(start, "first [,] and") if not is_denied else 0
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
        f"(nothing [else]|no [other] (tool|tools|{CALL})) [(is|are) ({CALLED})|happen~|come~"
        "|occur~] [in] between",
    )
    for tools, end in tool_lists(cursor, start) if start else ():
        if len(tools) == 2:
            first, last = Calls(tools[:1]), Calls(tools[1:])
            sides = (
                nodes.Paired(last, first, "before", True),
                nodes.Paired(first, last, "after", True),
            )
            yield together(sides), end


def _accompanied(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`every B has an A call before it`."""
    for each, middle in mentions(cursor, at) if "it" in cursor.words else ():
        link = cursor.take(middle, "[should|must] (has|have|need~|get~)")
        for other, after in mentions(cursor, link) if link and each.calls.tools else ():
            is_one = other.quantifier == "some" and other.calls.tools
            if not is_one or each.times or each.quantifier not in ("", "every", "some", "any"):
                continue
            start = cursor.skip(after, "somewhere|sometime|at some point")
            if end := cursor.take(start, "(before|ahead of|earlier than) it"):
                yield nodes.InOrder((other.calls, each.calls)), end
            elif end := cursor.take(start, "after it"):
                yield nodes.Paired(each.calls, other.calls, "after"), end


def _in_places(chain: tuple[Calls, ...], first: int) -> list[Assertion]:
    return [nodes.Placed(calls, place) for place, calls in enumerate(chain, first)]


def _first_few(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the first two calls are A and B, in that order`, `every call is to A or B`."""
    start = cursor.take(
        at, f"(every|each|all) [the] ({CALL}) (is|are|must be|should be|go~) [to] [either|one of]"
    )
    for tools, end in tool_lists(cursor, start) if start else ():
        yield nodes.Only(tools), end
    start = cursor.take(
        at,
        f"the (set of tools|tools) ({CALLED}) (is|are|should be|must be) [exactly|just|only] [:]",
    )
    for tools, middle in tool_lists(cursor, start) if start else ():
        each = (nodes.Called(Calls((tool,)), SOME) for tool in tools)
        if "or" not in cursor.words[start:middle]:
            yield (
                together([nodes.Only(tools), *each]),
                cursor.skip(middle, "[,] [and] nothing else"),
            )
    start = cursor.take(at, f"[the] tools ({CALLED}) [should|must] include [:]|required tools :")
    for tools, end in tool_lists(cursor, start) if start else ():
        if "or" not in cursor.words[start:end]:
            yield together(nodes.Called(Calls((tool,)), SOME) for tool in tools), end
    size = quantities.number(cursor, at + 2) if cursor.take(at, "the (first|last|final)") else None
    start = (
        cursor.take(at + 3, f"({CALL}|tools) [made|called] (are|must be|should be) [to]")
        if size
        else 0
    )
    for tools, middle in tool_lists(cursor, start) if start else ():
        end = cursor.take(middle, "[,] in (that|this) order")
        if end and len(tools) == size:
            first = 1 if cursor.words[at + 1] == "first" else -len(tools)
            yield together(_in_places(tuple(Calls((tool,)) for tool in tools), first)), end
