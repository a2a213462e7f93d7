"""Statements that count calls against each other."""

from decimal import Decimal

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.arguments import ALL_ARGUMENTS
from harness.assertions.grammar.assembly import fewer, recurring
from harness.assertions.grammar.calls import openings
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT, CALLED
from harness.assertions.grammar.selections import (
    heads,
    mentions,
    tool_lists,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    REPEATED,
    SOME,
    Clause,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls, together


def tally_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """Those with a wording of their own, such as `all calls are valid`."""
    for rule in (_about_all, _rates, _equally_often, _one_of_two):
        yield from rule(cursor, at)


def _about_all(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`all calls are valid`, `the number of T calls is 3`."""
    for mention, middle in heads(cursor, at):
        tools = mention.calls.tools
        end = cursor.take(
            middle,
            f"(is|are) valid|(has|have|use~) valid ({ALL_ARGUMENTS})|['s] "
            f"({ALL_ARGUMENTS}) are valid|(match~|fit~|conform~ to) (its|their|the) schema~",
        )
        if (
            end
            and mention.calls == Calls(tools)
            and mention.quantifier in ("every", "all", "")
            and not mention.times
        ):
            yield (
                together([*([Called(Calls(tools), SOME)] if tools else []), nodes.AllValid(tools)]),
                end,
            )
    if start := cursor.take(at, "the [total] (number|count) of|total"):
        for mention, middle in mentions(cursor, start):
            for mood, verb in moods(cursor, cursor.skip(middle, "made")) if mention.is_call else ():
                for count, end in quantities.counts(cursor, cursor.skip(verb, "=|==|equals")):
                    times = fewer(count) if mood.negated else count
                    if times and not (mood.negated and count.most is not None):
                        yield Called(mention.calls, times), end


_AS_OFTEN = Phrases(
    {
        "[exactly] (as many times as|as often as|the same number of times as)|[exactly] "
        "once (for|per) (each|every)|once per": "=",
        "at least (as many times as|as often as)": ">=",
        "(no more (times|often) than|at most as (many times|often) as)": "<=",
        "more (times|often) than": ">",
        "(fewer times|less often) than": "<",
    }
)


def _rates(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`A is called as many times as B`, `T is called at most once per f`."""
    if not {"as", "than", "per", "each", "every", "different", "distinct"} & {*cursor.words[at:]}:
        return
    opener = cursor.take(at, f"(there (are|should be|must be)|[{AGENT}] makes) [exactly] as many")
    for first, middle in mentions(cursor, opener) if opener else ():
        for other, end in mentions(cursor, middle + 1) if cursor.words[middle] == "as" else ():
            if first.calls.tools and other.calls.tools:
                yield (
                    nodes.Balanced(first.calls, other.calls, quantities.bounded("=", Decimal(0))),
                    end,
                )
    for group, mood, _, start in openings(cursor, at, None):
        [mention, *others] = group.mentions
        calls = mention.calls
        if others or not calls.tools or mention.times or mention.quantifier:
            continue
        link = cursor.take(start, "for|on|with")
        for count, middle in quantities.counts(cursor, link) if link and not mood.negated else ():
            noun = cursor.take(middle, "different|distinct")
            for field, end in names.fields(cursor, noun, calls.tools, ()) if noun else ():
                if not field.is_list:
                    yield Called(calls.having(Clause(field.path, REPEATED, True)), count), end
        if not mood.negated and (picked := cursor.pick(start, _AS_OFTEN)):
            for other, end in mentions(cursor, picked[1]):
                if other.calls.tools and not other.times and not other.quantifier:
                    gap = quantities.bounded(picked[0], Decimal(0))
                    yield nodes.Balanced(calls, other.calls, gap), cursor.skip(end, "is [called]")
        for count, middle in quantities.frequencies(cursor, start):
            times = fewer(count) if mood.negated else count
            link = cursor.take(
                middle, "per|(for|on) (each|any|any one|a given|any given|a single|any single)"
            )
            for field, end in names.fields(cursor, link, calls.tools, ()) if link else ():
                # `once per city` also asks that none is left out, which no log can show.
                if times and times.most and (not times.least or mood.only):
                    yield recurring(calls, field.path, times.most + 1), end


def _equally_often(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`A and B are called the same number of times`."""
    for group, mood, tail, start in openings(cursor, at, None) if "and" in cursor.words else ():
        end = cursor.take(start, "(the same|an equal) number of times|equally often")
        is_plain = all(
            one.calls.tools and not one.times and not one.quantifier for one in group.mentions
        )
        if end and is_plain and group.joiner == "and" and not (mood.negated or tail.adverbs):
            first, *others = (one.calls for one in group.mentions)
            gap = quantities.bounded("=", Decimal(0))
            yield together(nodes.Balanced(first, other, gap) for other in others), end


def _one_of_two(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`exactly one of A and B is called`."""
    start = cursor.take(at, f"[[{AGENT}] calls] exactly one of")
    for tools, end in tool_lists(cursor, start) if start else ():
        if len(tools) == 2:
            not_both = nodes.AnyOf(tuple(Called(Calls((tool,)), NONE) for tool in tools))
            yield (
                together([Called(Calls(tools), SOME), not_both]),
                cursor.skip(end, f"(is|was|must be|should be) ({CALLED})"),
            )
