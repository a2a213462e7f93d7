"""Statements that count calls against each other."""

from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar import counting, names, quantities
from harness.assertions.grammar.calls import openings
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.names import ALL_ARGUMENTS
from harness.assertions.grammar.order import AGENT, CALLED
from harness.assertions.grammar.owners import owned
from harness.assertions.grammar.references import references, same_field
from harness.assertions.grammar.selections import (
    CALL,
    Mention,
    heads,
    mentions,
    tool_lists,
)
from harness.assertions.grammar.unordered import fewer, recurring
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    ONCE,
    REPEATED,
    SOME,
    Clause,
    Compared,
    Reference,
)
from harness.assertions.syntax.english import last_name, name_words
from harness.assertions.syntax.nodes import Assertion, Called, Calls, together
from harness.assertions.syntax.vocabulary import Field


def tally_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """Those with a wording of their own, such as `all calls are valid`."""
    for rule in (
        _about_all,
        _more_calls,
        _together,
        _for_each,
        _for_each_result,
        _rates,
        _per_value,
        _equally_often,
        _one_of_two,
    ):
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
    for mention, middle in mentions(cursor, at) if cursor.vocabulary.tools else ():
        # `T <= 2 calls`
        for count, end in (
            counting.counts(cursor, cursor.skip(middle, ":"))
            if mention == Mention(Calls(mention.calls.tools[:1]))
            else ()
        ):
            if cursor.words[end] in ("call", "calls") and mention.calls.tools:
                yield Called(mention.calls, count), end + 1
    start = cursor.take(at, "[the] [total] (number|count) of|total")
    if start or (
        cursor.take(at, "[tool] calls")
        and {"<", "<=", ">", ">=", "=", "=="} & {*cursor.words[at : at + 3]}
    ):
        for mention, middle in mentions(cursor, start or at):
            # `total refunds through T` may be their sum.
            is_count = cursor.words[start - 1] == "of" or cursor.has(CALL)
            is_count = mention.is_call and is_count
            for mood, verb in moods(cursor, cursor.skip(middle, "made")) if is_count else ():
                for count, end in counting.counts(cursor, cursor.skip(verb, "=|==|:|equals")):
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
    for group, mood, _, start in openings(cursor, at, None):
        [mention, *others] = group.mentions
        calls = mention.calls
        if others or not calls.tools or mention.times or mention.quantifier:
            continue
        link = cursor.take(start, "for|on|with") or (start if cursor.glossary else 0)
        for count, middle in counting.counts(cursor, link) if link and not mood.negated else ():
            noun = cursor.take(middle, "different|distinct")
            for field, end in names.fields(cursor, noun, calls.tools, ()) if noun else ():
                if not field.is_list:
                    yield Called(calls.having(Clause(field.path, REPEATED, True)), count), end
        if not mood.negated and (picked := cursor.pick(start, _AS_OFTEN)):
            for other, end in mentions(cursor, picked[1]):
                if other.calls.tools and not other.times and not other.quantifier:
                    gap = quantities.bounded(picked[0], Decimal(0))
                    yield nodes.Balanced(calls, other.calls, gap), cursor.skip(end, "is [called]")
        for count, middle in counting.frequencies(cursor, start):
            times = fewer(count) if mood.negated else count
            link = cursor.take(
                middle, "per|(for|on) (each|any|any one|a given|any given|a single|any single)"
            )
            for field, end in names.fields(cursor, link, calls.tools, ()) if link else ():
                # `once for each city` also asks that none is left out, which no log can show.
                if times and times.most and (not times.least or mood.only):
                    yield recurring(calls, field.path, times.most + 1), end
                elif times == ONCE and cursor.words[middle] == "per" and not field.is_shortened:
                    yield together([Called(calls, SOME), recurring(calls, field.path)]), end


def _per_value(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`at most one T call per f`."""
    for mention, middle in heads(
        cursor, cursor.skip(at, f"there (is|are|should be|must be)|[{AGENT}] makes")
    ):
        times, calls = mention.times, mention.calls
        link = cursor.take(middle, "[is made|is allowed] (per|for (each|any one|any given))")
        # `one B per A`
        for other, end in heads(cursor, link) if link and times == ONCE and calls.tools else ():
            if (
                other == Mention(Calls(other.calls.tools[:1]), is_call=other.is_call)
                and other.calls.tools
            ):
                yield nodes.Balanced(calls, other.calls, quantities.bounded("=", Decimal(0))), end
        if link and times and times.most and not times.least and calls == Calls(calls.tools[:1]):
            for field, end in names.fields(cursor, link, calls.tools, ()):
                if field.is_certain and not field.is_list:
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
                cursor.skip(
                    cursor.skip(end, f"(is|was|must be|should be) ({CALLED})"),
                    ", [but|and] (never|not) both",
                ),
            )


def _more_calls(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`there are more A calls than B calls`, `the number of A calls equals that of B calls`."""
    found = []
    opener = cursor.take(at, f"there (are|should be|must be)|[{AGENT}] makes")
    picked = cursor.pick(opener, _AS_MANY) if opener or at == 0 else None
    for first, middle in mentions(cursor, picked[1]) if picked else ():
        if picked and cursor.words[middle] in ("as", "than"):
            found.append(
                (
                    first,
                    quantities.bounded(picked[0], Decimal(0)),
                    cursor.skip(middle + 1, "there are") if cursor.vocabulary.tools else middle + 1,
                )
            )
    opener = cursor.take(at, "the (number|count) of")
    for first, middle in mentions(cursor, opener) if opener else ():
        for mood, verb in moods(cursor, middle):
            same = cursor.take(verb, "equal~ [to]|match~|the same as")
            sign, after = ("=", same) if same else cursor.pick(verb, quantities.SIGNS) or ("", 0)
            start = after and cursor.take(after, "the (number|count) of|that of")
            if start and (sign := _OPPOSITES.get(sign, "") if mood.negated else sign):
                found.append((first, quantities.bounded(sign, Decimal(0)), start))
    for first, gap, start in found:
        for other, end in mentions(cursor, start):
            if first.calls.tools and other.calls.tools and not (first.times or other.times):
                yield nodes.Balanced(first.calls, other.calls, gap), end


_OPPOSITES = {">": "<=", "<": ">="}
_AS_MANY = Phrases(
    {
        "[exactly] as many|the same number of": "=",
        "at least as many": ">=",
        "at most as many|no more": "<=",
        "more": ">",
        "fewer": "<",
    }
)


def _together(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`A and B together are called at most 3 times`, `A and B are mutually exclusive`."""
    for tools, middle in tool_lists(cursor, at):
        if len(tools) == 2 and (end := cursor.take(middle, "are mutually exclusive")):
            yield nodes.AnyOf(tuple(Called(Calls((tool,)), NONE) for tool in tools)), end
        opened = cursor.take(middle, "together|combined")
        start = cursor.take(opened or middle, f"(are|should be|must be|may be) ({CALLED})")
        for count, after in counting.frequencies(cursor, start) if start and tools[1:] else ():
            if end := cursor.take(after, "combined|between them") or (
                opened and cursor.skip(after, "in total")
            ):
                yield Called(Calls(tools), count), end


def _for_each(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`B is called for every f passed to A`, `for each f in A, B is called with that f`."""
    if start := cursor.take(at, "for (each|every)"):
        for mention, field, middle in owned(cursor, start, Calls()):
            for calls, after in _called(cursor, cursor.skip(middle, ",")):
                link = cursor.take(after, "(with|for|on) (that|the same|that same)")
                ends = (
                    [end for _, end in names.fields(cursor, link, calls.tools, ())] if link else []
                )
                for end in ends or filter(None, [cursor.take(after, "(with|for|on) it")]):
                    yield from _covered(cursor, mention, field, calls, end)
    for calls, middle in _called(cursor, at) if {"each", "every"} & {*cursor.words} else ():
        start = cursor.take(middle, "(for|on|with) (each|every)")
        for mention, field, end in owned(cursor, start, Calls()) if start else ():
            yield from _covered(cursor, mention, field, calls, end)


def _for_each_result(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`B is called for each order that A returns`, `one B call per order returned by A`."""
    for calls, is_once, middle in _called_per(cursor, at):
        start = cursor.take(middle, "(for|on|with) ((each|every) [of the]|all [the])|per")
        for field, noun in names.fields(cursor, start, calls.tools, ()) if start else ():
            own = name_words(cursor.text(start, noun))
            for source, end in references(cursor, start, field):
                is_listed = (
                    source.is_result and not source.position and last_name(source.path) == own
                )
                if source.tool and is_listed and (source.tool,) != calls.tools:
                    listing = Calls((source.tool,))
                    yield nodes.Covered(calls, field.element.path, listing, is_once), end


def _called_per(cursor: Cursor, at: int) -> Iterator[tuple[Calls, bool, int]]:
    """`T is called`, `a T call`; and whether it says `once` or `one`."""
    for calls, end in _called(cursor, at):
        once = cursor.take(end, "[exactly] once")
        yield calls, bool(once), once or end
    for mention, end in heads(cursor, at):
        is_one = mention.times == ONCE or mention.quantifier == "some"
        if is_one and mention.is_call and mention.calls == Calls(mention.calls.tools[:1]):
            yield mention.calls, bool(mention.times), cursor.skip(end, "is made")


def _called(cursor: Cursor, at: int) -> Parses[Calls]:
    for group, mood, tail, end in openings(cursor, at, None):
        [mention, *others] = group.mentions
        is_plain = not (others or mention.times or mood.negated or mood.only or tail.adverbs)
        if (
            is_plain
            and mention.quantifier in ("", "some")
            and mention.calls == Calls(group.tools[:1])
        ):
            yield mention.calls, end


def _covered(
    cursor: Cursor, mention: Mention, field: Field, calls: Calls, end: int
) -> Parses[Assertion]:
    path = same_field(cursor, calls.tools[0], field) if calls.tools else None
    twin = path and cursor.vocabulary.field(calls.tools, path)
    if twin and twin.is_certain and mention.calls.tools != calls.tools and not mention.times:
        used = Clause(field.element.path, Compared(Reference(calls.tools[0], twin.element.path)))
        yield nodes.Fields(mention.calls, used, "every"), end
