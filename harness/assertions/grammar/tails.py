"""What can follow `T is called`: a count, a filter, a link to other calls, adverbs."""

from collections.abc import Iterator
from functools import partial

from harness.assertions.grammar import counting, cued, names, order
from harness.assertions.grammar.arguments import argument
from harness.assertions.grammar.assembly import Tail
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.filters import Filter, filters, targets
from harness.assertions.grammar.names import SAME_ARGUMENTS
from harness.assertions.grammar.selections import CALL, Group, paraphrases
from harness.assertions.grammar.values import equalities
from harness.assertions.syntax.conditions import CONSTANT, Clause, Contains, Count, Equals
from harness.assertions.syntax.english import READING_VERBS, is_noun_of, name_words
from harness.assertions.syntax.logic import chooses, clauses_of
from harness.assertions.syntax.nodes import Calls
from harness.assertions.syntax.vocabulary import short_name

_ADVERBS = Phrases(
    {
        "[,] in (that|this) (order|sequence)|[,] in (order|sequence)|sequentially": "in order",
        "in parallel|concurrently|simultaneously|at the same time|in (the same|one|a "
        "single) step": "parallel",
        "first [thing]|at the start|as (the|its) first (call|step|action|tool call)": "first",
        "last|at the end|as (the|its) (last|final) (call|step|action|tool call)": "last",
        "again": "again",
        "in a row|consecutively|back to back|back-to-back|in succession": "in a row",
        "successfully": "successfully",
        "only|exclusively": "only",
        "at all|at (any|some) (point|stage|time)|under any circumstances"
        "|[,] no more [,] [and] no (less|fewer)|(by|before) the end [of the (conversation|run)]"
        "|in total|overall|total|altogether|[,] in (any"
        "|either) order|each"
        "|(in|during|across) the (whole|entire) (conversation|run|trial)"
        "|(in|during) (the|one|a single) (conversation|run|trial)"
        "|(in|for) this (scenario|case|test|one|request|task|run|conversation)|here"
        "|by the (agent|model|assistant)": "",
        "[,] but (not|never) both": "not both",
        "in the same (conversation|run|trial|session)": "same run",
        "[,] or both|[,] any order|[,|;] (either|any) order is (fine|ok|okay)": "",
        "[,|;] [but|and] [the] order (does not matter|is irrelevant|is not important)"
        "|[,] regardless of order|[,] in no particular order": "",
        "[,] (inclusive|too|as well)|in all|along the way|sometime|somewhere|anywhere|ever": "",
    }
)
_BEFORE_REPLY = "before (answering|replying|responding|it (answers|replies|responds))"
THEN = (
    "[,|;] [and] (then|afterwards|after that|finally|later|next|only (then|afterwards"
    "|after that)) [,]|, and finally|->|→|=>"
)


def tails(cursor: Cursor, at: int, group: Group, tail: Tail) -> Parses[Tail]:
    """The tail so far, and each longer one."""
    yield tail, at
    if at < cursor.end:
        for longer, end in _extended(cursor, at, group, tail):
            yield from tails(cursor, end, group, longer)


def _extended(cursor: Cursor, at: int, group: Group, tail: Tail) -> Parses[Tail]:
    if (adverb := cursor.pick(at, _ADVERBS)) and (
        adverb[0] not in tail.adverbs or adverb[0] in ("", "first", "last")
    ):
        yield tail._replace(adverbs=tail.adverbs | {adverb[0]}), adverb[1]
    # A bound is on each call anyway.
    is_bound = tail.filter and not any(map(chooses, tail.filter.parts)) and not tail.times
    if is_bound and (
        end := cursor.take(at, "in (a single|one|any one) call|per call|at a time|at once")
    ):
        yield tail, end
    is_own = cursor.words[at] == "per" and any(
        is_noun_of(cursor.words[at + 1], one) for one in group.tools
    )
    if is_bound and is_own:
        yield tail, at + 2
    # Unless some tool is for replying, every call comes before the reply.
    if (end := cursor.take(at, _BEFORE_REPLY)) and not cursor.vocabulary.nouns & {
        "reply",
        "respond",
        "answer",
    }:
        yield tail, end
    # `for this question`
    if (
        cursor.take(at, "for this")
        and at + 3 == cursor.end
        and cursor.words[at + 2].isalpha()
        and cursor.words[at + 2] not in cursor.vocabulary.nouns
    ):
        yield tail, at + 3
    yield from (
        (tail._replace(filter=more), end)
        for more, end in cued.described_others(cursor, at, group.tools, tail.filter)
    )
    aside = cursor.pick(at + 1, _ADVERBS) if cursor.words[at] == "(" else None
    if aside and not aside[0] and cursor.words[aside[1]] == ")":
        yield tail, aside[1] + 1
    if len(group.tools) == 1:
        yield from ((tail, end) for end in _restatements(cursor, at, group.tools[0]))
    if start := cursor.take(at, THEN):
        for calls, end in _sequels(cursor, start, group, tail):
            yield tail._replace(sequel=(*tail.sequel, calls)), end
    between = cursor.take(
        at, f"[,] with (nothing [else]|no [other] (tool|tools|{CALL})) [in] between"
    )
    if (
        between
        and tail.link
        and tail.link.kind.removeprefix("right ") in ("before", "after", "followed")
    ):
        kind = "right " + tail.link.kind.removeprefix("right ")
        yield tail._replace(link=tail.link._replace(kind=kind)), between
    opposite = tail.link and {"after": "before", "before": "after"}.get(tail.link.kind)
    if (
        opposite
        and (opposite == "before" or "only" in cursor.words[:at])
        and (end := cursor.take(at, f"[,] [and] (never|not) {opposite} [it]"))
    ):
        yield tail, end
    if tail.link or tail.sequel:
        return
    is_open = tail.times and tail.times.most is None
    if tail.times and is_open and (start := cursor.take(at, "[,] (but|and)")):
        for count, end in counting.frequencies(cursor, start):
            if not count.least and (count.most or 0) >= tail.times.least:
                yield tail._replace(times=Count(tail.times.least, count.most)), end
    start = cursor.skip(at, ",|[,] and")
    is_apart = start > at and bool(tail.times or group.mentions[0].times)
    if not tail.times and not tail.shares and start == at:
        for count, end in counting.frequencies(cursor, at):
            yield tail._replace(times=count), end
    tools = () if group.mentions[0].calls.others else group.tools
    if not (tail.filter or group.tools) and (end := cursor.take(at, SAME_ARGUMENTS)):
        yield tail._replace(filter=Filter((Clause((), CONSTANT),))), end
    # Of a list, `and no other` is about its elements, which `values.nothing_else` reads.
    clauses = [one for part in tail.filter.parts for one in clauses_of(part)] if tail.filter else []
    is_search = any(isinstance(one.condition, Contains) for one in clauses)
    if tail.filter and not is_search and (end := _no_other(cursor, at, tools)):
        yield tail._replace(adverbs=tail.adverbs | {"and no other"}), end
    if not tail.filter and tools and (start == at or cursor.words[start - 1] == ","):
        adverbs = tail.adverbs | ({"apart"} if is_apart else set())
        each = cursor.take(start, "(for|with|on) (each|every one|all) of|each (for|with|on)")
        if tail.times and (after := cursor.take(start, "each [time]|both times")):
            start, adverbs = after, adverbs | {"each time"}
        found_each = list(_each(cursor, each, tools)) if each else []
        for found, end in found_each or filters(cursor, start, tools):
            yield tail._replace(filter=found, adverbs=adverbs), end
    if (tail.times or group.mentions[0].times) and tools:
        start = cursor.skip(at, ",|[,] and|:|-|—|–")
        counts = counting.frequencies(cursor, start)
        for count, middle in counts or (counting.counts(cursor, start) if start > at else ()):
            each = cursor.take(middle, "(for|with|on) (each|every one|all) of|each (for|with|on)")
            for found, end in (
                _each(cursor, each, tools) if each else filters(cursor, middle, tools)
            ):
                yield tail._replace(shares=(*tail.shares, (count, found))), end
    for link, end in order.links(cursor, at) + (
        order.links(cursor, start) if cursor.words[at] == "," and start == at + 1 else []
    ):
        yield (
            tail._replace(link=link, adverbs=tail.adverbs | ({"apart"} if is_apart else set())),
            end,
        )


def _restatements(cursor: Cursor, at: int, tool: str) -> Iterator[int]:
    """Where words that only say the tool again end: `using T`, `to check the balance`."""
    start = cursor.take(at, "with|via|using|through")
    if start and names.tool(cursor, start) == tool:
        yield start + 1
    is_reading = not READING_VERBS.isdisjoint(name_words(short_name(tool))[:1])
    if is_reading and (end := cursor.take(at, "to (verify|confirm|check|double-check) [it]")):
        yield end
        # `to check the rollout`
        is_topic = (
            cursor.words[end] == "the" and cursor.words[end + 1].isalpha() and end + 2 == cursor.end
        )
        yield from [end + 2] if is_topic and not names.fields(cursor, end + 1, (tool,), ()) else ()
    if cursor.words[at] == "to":
        ends = range(at + 3, min(at + 7, cursor.end + 1))
        yield from (end for end in ends if paraphrases(cursor, cursor.words[at + 1 : end], tool))


def _no_other(cursor: Cursor, at: int, tools: tuple[str, ...]) -> int:
    """The position after `and for no other order_id`."""
    start = cursor.take(
        at, "(,|[,] and) ([for|with|on|to] no|(not|never) [for|with|on|to] any) other"
    )
    ends = (
        [end for f, end in names.fields(cursor, start, tools, ()) if f.is_certain] if start else []
    )
    ends += filter(None, [cursor.take(at, "(,|[,] and) [for|with|on|to] no others")])
    return max(ends, default=0) or (start and cursor.take(start, "one|value|id"))


def _each(cursor: Cursor, at: int, tools: tuple[str, ...]) -> Parses[Filter]:
    # `each of the barcodes A and B`
    for field, start in names.fields(cursor, cursor.skip(at, "the"), tools, ()):
        each = partial(equalities, cursor, field=field)
        for values, joiner, end in (
            series(cursor, start, each) if field.is_shortened and not field.is_list else ()
        ):
            if joiner == "and":
                yield Filter(values), end
    for found, joiner, end in series(cursor, at, lambda n: targets(cursor, n, tools, "for")):
        if joiner in ("and", ","):
            yield Filter(tuple(said.predicate for said in found)), end


def _sequels(cursor: Cursor, at: int, group: Group, tail: Tail) -> Parses[Calls]:
    for found, end in order.events(cursor, at):
        [first, *others] = found.mentions
        if (
            not others
            and first.calls.tools
            and not first.times
            and first.quantifier in ("", "some")
        ):
            yield first.calls, cursor.skip(end, "again")
    # `with f=V, then with f=W`
    start = cursor.skip(at, "again")
    # In `T -> f: V`, the arrow leads to the arguments of one call.
    if start == at and not (tail.filter or group.mentions[0].calls.where or tail.sequel):
        return
    if len(group.tools) == 1 and not names.tool(cursor, at):
        for said, end in argument(cursor, start, group.tools, (), False):
            if isinstance(getattr(said.predicate, "condition", None), Equals):
                yield Calls(group.tools, said.predicate), end
    for one, end in filters(cursor, start, group.tools) if len(group.tools) == 1 else ():
        if len(one.parts) == 1:
            yield Calls(group.tools, one.parts[0]), end
