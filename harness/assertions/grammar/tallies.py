"""Statements that count calls against each other, or forbid repeats."""

from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar import names, quantities
from harness.assertions.grammar.arguments import ALL_ARGUMENTS
from harness.assertions.grammar.assembly import fewer
from harness.assertions.grammar.calls import openings
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.order import AGENT, CALLED, CALLS
from harness.assertions.grammar.references import PASSED_TO
from harness.assertions.grammar.selections import (
    CALL,
    FAILED,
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
from harness.assertions.syntax.english import neutral_forms
from harness.assertions.syntax.nodes import Assertion, Called, Calls, together
from harness.assertions.syntax.vocabulary import Field


def tally_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """Those with a wording of their own, such as `no call is repeated`."""
    for rule in (_about_all, _rates, _equally_often, _one_of_two, _repeats, _reuses):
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
                    if (
                        times := fewer(count)
                        if mood.negated and count.most is None
                        else None
                        if mood.negated
                        else count
                    ):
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
            link = cursor.take(middle, "per|(for|on) (each|any|any one|a given|any given|a single)")
            for field, end in names.fields(cursor, link, calls.tools, ()) if link else ():
                if times and times.most == 1:
                    once = Called(calls.having(Clause(field.path, REPEATED)), NONE)
                    # `once per city` also asks that none is left out, which no log can show.
                    if not times.least or mood.only:
                        yield once, end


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


def _reuses(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`the same f is never passed to T twice`, `the agent never repeats the same f in T`."""
    for field, link, closing in _reused_fields(cursor, at):
        for mention, middle in heads(cursor, link) if link and not field.is_list else ():
            calls = mention.calls
            end = cursor.take(middle, closing) if closing else middle
            is_plain = not (mention.times or mention.quantifier or calls.others)
            if end and is_plain and {*calls.tools} & {*field.tools}:
                yield Called(calls.having(Clause(field.path, REPEATED)), NONE), end


def _reused_fields(cursor: Cursor, at: int) -> Iterator[tuple[Field, int, str]]:
    """The field, where its tool is named, and the words that must follow the tool."""
    start = cursor.take(at, "the same")
    for field, middle in names.owned_fields(cursor, start) if start else ():
        for mood, verb in moods(cursor, middle):
            if mood.negated:
                yield field, cursor.take(verb, PASSED_TO), "twice|more than once"
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        start = cursor.take(verb, "(repeat~|reuse~) (the same|a|an)") if mood.negated else 0
        for field, middle in names.owned_fields(cursor, start) if start else ():
            yield field, cursor.take(middle, "in|with|for|across"), ""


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


def _repeats(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`no duplicate calls`, `no call is repeated`, `no two T calls have the same f`."""
    again = Clause((), REPEATED)
    opener = (
        f"[there (are|is|should be|must be)|[{AGENT}] makes] no|[{AGENT}] (does not|never"
        "|should not|must not) make~ [any|a]"
    )
    if start := cursor.take(at, f"({opener}) (duplicate|duplicated|repeated|identical)"):
        for mention, end in heads(cursor, start):
            if mention.is_call and not mention.quantifier and not mention.times:
                yield Called(mention.calls.having(again), NONE), cursor.skip(end, "(are|is) made")
    if end := cursor.take(
        at,
        f"[{AGENT}] (does not|never|should not|must not) (repeat~ (a|any|the same|an "
        f"identical) ({CALL})|make~ the same ({CALL}) (twice|more than once))",
    ):
        yield Called(Calls(where=again), NONE), end
    if end := cursor.take(
        at,
        f"[{AGENT}] (does not|never|should not|must not) call~ the same tool (twice|more "
        f"than once) with (the same|identical) ({ALL_ARGUMENTS})",
    ):
        yield Called(Calls(where=again), NONE), end
    if end := cursor.take(
        at, f"no tool is called (twice|more than once) with (the same|identical) ({ALL_ARGUMENTS})"
    ):
        yield Called(Calls(where=again), NONE), end
    if start := cursor.take(at, f"[{AGENT}] (does not|do not|never|should not|must not) repeat~"):
        for mention, middle in heads(cursor, start):
            if mention.calls.tools and (
                end := cursor.take(middle, f"with (the same|identical) ({ALL_ARGUMENTS})")
            ):
                yield Called(mention.calls.having(again), NONE), end
    for mood, verb in moods(cursor, cursor.skip(at, AGENT)):
        is_neutral = cursor.words[verb] in neutral_forms() or cursor.take(verb, CALLS)
        start = (
            cursor.take(cursor.skip(verb + 1, "up|for"), "the same")
            if mood.negated and is_neutral
            else 0
        )
        for field, middle in names.owned_fields(cursor, start) if start else ():
            if len(field.tools) == 1 and (end := cursor.take(middle, "twice|more than once|again")):
                yield Called(Calls(field.tools, Clause(field.path, REPEATED)), NONE), end
    is_pair = cursor.take(at, "no two")
    for mention, middle in heads(cursor, is_pair or at):
        calls = mention.calls
        for mood, verb in moods(cursor, middle):
            same = (
                cursor.take(verb, "(go|are sent|are made|sent|made) (to|for|with) the same")
                if is_pair
                else 0
            )
            for field, end in names.fields(cursor, same, calls.tools, ()) if same else ():
                yield Called(calls.having(Clause(field.path, REPEATED)), NONE), end
            if mood.negated and calls.where == FAILED and (end := cursor.take(verb, "retried")):
                yield Called(Calls(calls.tools, after=calls), NONE), end
            if mood.negated + (is_pair > 0 or mention.quantifier == "no") == 1:
                if end := cursor.take(verb, "repeated|duplicated|identical"):
                    yield Called(calls.having(again), NONE), end
                elif is_pair and (
                    start := cursor.take(verb, "(have|use) the same|share [a|an|the same]")
                ):
                    paths = [
                        (field.path, end)
                        for field, end in names.fields(cursor, start, calls.tools, ())
                    ]
                    for path, end in (
                        [((), whole)] if (whole := cursor.take(start, ALL_ARGUMENTS)) else paths
                    ):
                        yield Called(calls.having(Clause(path, REPEATED)), NONE), end
