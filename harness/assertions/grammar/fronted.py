"""Sentences that open with a phrase: `before calling T, …`, `in every T call, …`."""

from collections.abc import Iterator
from functools import partial

from harness.assertions.grammar import order
from harness.assertions.grammar.arguments import field_clauses
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.joining import as_condition, statements
from harness.assertions.grammar.linking import linked
from harness.assertions.grammar.owners import named_fields
from harness.assertions.grammar.retries import retries
from harness.assertions.grammar.selections import FAILED, mentions, tool_lists
from harness.assertions.grammar.unordered import fields_of
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    SOME,
)
from harness.assertions.syntax.nodes import (
    Assertion,
    Called,
    Calls,
    Fields,
)


def fronted(cursor: Cursor, at: int) -> Iterator[tuple[Assertion, int]]:
    """`in every T call, f is V`, `before calling B, the agent calls A`."""
    yield from _in_calls(cursor, at)
    yield from _within_object(cursor, at)
    if start := cursor.take(at, "apart from|other than|except [for]|besides|aside from"):
        for tools, middle in tool_lists(cursor, start):
            for then, end in (
                statements(cursor, middle + 1, None) if cursor.words[middle] == "," else ()
            ):
                if isinstance(then, Called) and (not then.calls.tools or then.calls.others):
                    yield then._replace(calls=then.calls._replace(tools=tools, others=True)), end
    for link, middle in order.links(cursor, at):
        if (
            cursor.words[middle] != ","
            or len(link.others.mentions) > 1
            or link.kind not in ("before", "after", "right after")
        ):
            continue
        [event] = link.others.mentions
        if (
            link.kind == "after"
            and event.calls.where == FAILED
            and (retried := list(retries(cursor, middle + 1, event.calls)))
        ):
            yield from retried
            continue
        topic = Calls(event.calls.tools if cursor.words[middle + 1] == "it" else ())
        for then, end in statements(cursor, middle + 1, topic):
            parts = then.parts if isinstance(then, nodes.AllOf) else [then]
            if found := nodes.together_if_all([_placed(part, link) for part in parts]):
                is_ban = isinstance(then, Called) and then.times == NONE
                yield found, cursor.skip(end, "again|any more|anymore") if is_ban else end


def _placed(then: Assertion, link: order.Link) -> Assertion | None:
    """What is said of some calls, said of those on one side of an event."""
    if not isinstance(called := as_condition(then), Called):
        return None
    # `after cancelling, it checks the status` leaves room for a check before.
    [event] = link.others.mentions
    is_check = called.times == SOME and link.kind == "after" and not event.quantifier
    if is_check and order.is_lookup(called.calls) and event.calls.tools and not event.times:
        return Called(
            called.calls._replace(after=event.calls._replace(position=event.calls.position or -1)),
            SOME,
        )
    # `right after A, B is called` holds of each A.
    is_plain = called.times == SOME and event.calls.tools and not (event.times or event.quantifier)
    if is_plain and link.kind == "right after":
        return nodes.Paired(event.calls, called.calls, "after", True)
    times = None if called.times in (NONE, SOME) else called.times
    return linked(called.calls, order.Manner(called.times == NONE, times=times), link)


def _in_calls(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`in every T call, f is V`."""
    start = cursor.take(at, "in|for|on|across|over|summed (over|across)|when [calling]")
    for mention, middle in mentions(cursor, start) if start else ():
        tools = mention.calls.tools
        is_plain = not mention.times and mention.quantifier in ("", "every", "all")
        if not (tools and is_plain and cursor.words[middle] in (",", ":", "the")):
            continue
        start = cursor.skip(middle, ",|:")
        is_rule = cursor.words[at] == "when" or mention.is_plural or mention.calls.where
        is_rule = bool(mention.quantifier or (is_rule and not mention.calls.position))
        for first in {start, cursor.skip(start, order.AGENT)}:
            for then, end in statements(cursor, first, Calls(tools)):
                # `the total in every call` is not the total over them all.
                is_each = mention.quantifier == "every" and cursor.words[at] in ("in", "for", "on")
                if is_each and isinstance(then, nodes.Total):
                    continue
                if found := _narrowed(then, mention.calls, is_rule):
                    yield found, end


def _narrowed(then: Assertion, calls: Calls, is_rule: bool) -> Assertion | None:
    """What is said of a tool's calls, said of just these."""
    if isinstance(then, nodes.AllOf):
        return nodes.together_if_all([_narrowed(part, calls, is_rule) for part in then.parts])
    if not isinstance(then, Fields | nodes.Total | Called):
        return None
    if then.calls._replace(where=None) != Calls(calls.tools):
        return None
    if isinstance(then, Called):
        is_ban = then.times == NONE and then.calls.where
        return then._replace(calls=calls.having(then.calls.where)) if is_ban else None
    if isinstance(then, Fields) and is_rule:
        then = then._replace(quantifier="every")
    return then._replace(calls=calls.having(then.calls.where))


def _within_object(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`in T's address, city is V and zip is W`."""
    start = cursor.take(at, "(in|inside|within) [the]")
    for mention, field, middle in named_fields(cursor, start) if start else ():
        if field.shape.fields and cursor.words[middle] in (",", ":"):
            inner = partial(field_clauses, cursor, tools=field.tools, under=field.path)
            for said, end in chained(cursor, inner(middle + 1), inner):
                if (found := fields_of(mention, said.predicate, said.mood)) is not None:
                    yield found, end
