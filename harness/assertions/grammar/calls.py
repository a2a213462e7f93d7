"""Statements about calls: which are made, how often, with what and in what order."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.assertions.grammar import names, order, quantities
from harness.assertions.grammar.arguments import ALL_ARGUMENTS, Filter, filters, targets
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases, series
from harness.assertions.grammar.moods import PLAIN, Mood, moods
from harness.assertions.grammar.order import AGENT, CALLED, CALLS, Link, Manner
from harness.assertions.grammar.selections import (
    CALL,
    SUCCEEDED,
    Group,
    Mention,
    actions,
    groups,
    heads,
    mentions,
    passive_actions,
    tool_lists,
)
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    CONSTANT,
    NONE,
    REPEATED,
    SOME,
    TOOL_NAME,
    Clause,
    Compared,
    Count,
    Predicate,
    Reference,
    all_of,
    chooses,
    clauses_of,
    conjuncts,
    negation,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, together

_ADVERBS = Phrases(
    {
        "[,] in (that|this) (order|sequence)|[,] in (order|sequence)|sequentially": "in order",
        "in parallel|concurrently|simultaneously|at the same time|in (the same|one|a "
        "single) step": "parallel",
        "first": "first",
        "last|at the end": "last",
        "again": "again",
        "successfully": "successfully",
        "only|exclusively": "only",
        "at all|at (any|some) point|in total|overall|total|altogether|[,] in (any"
        "|either) order|each"
        "|(in|during|across) the (whole|entire) (conversation|run|trial)"
        "|(in|during) the (conversation|run|trial)|by the (agent|model|assistant)": "",
        "[,] but not both": "not both",
    }
)
_THEN = "[,|;] [and] (then|afterwards|after that|finally|later|only then)|, and finally|->|→|=>"
_MAKES = "make~|issue~|perform~|do|does|send~|need~|take~|finish~ (in|with|within)"
_ONCE = Count(1, 1)


class Tail(NamedTuple):
    """What follows the verb and its calls."""

    times: Count | None = None
    filter: Filter | None = None
    link: Link | None = None
    adverbs: frozenset[str] = frozenset()
    # `once for A and twice for B`, after the first of them.
    shares: tuple[tuple[Count, Filter], ...] = ()
    # `then B, then C`.
    sequel: tuple[Calls, ...] = ()


def call_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """In the active or the passive voice, or with no verb."""
    for group, mood, tail, start in (*_passive(cursor, at, topic), *_active(cursor, at, topic)):
        for whole, end in _tails(cursor, start, group, tail):
            if (found := _assembled(cursor, group, mood, whole)) is not None:
                yield found, end
    yield from _fragments(cursor, at)
    yield from _places(cursor, at)
    yield from _listings(cursor, at)


_Opening = tuple[Group, Mood, Tail, int]


def subjects(cursor: Cursor, at: int, topic: Calls | None) -> list[tuple[Group, int]]:
    """The calls that a statement starts with; or `it`, or nothing, for those just spoken of."""
    found = list(groups(cursor, at))
    if topic and topic.tools:
        end = cursor.skip(at, "it|that call|the call|they")
        found = [one for one in found if one[1] != end]
        found.append((Group((Mention(topic),)), end))
    return found


def _passive(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Opening]:
    is_only = cursor.words[at] == "only" and not next(iter(quantities.counts(cursor, at)), None)
    tail = Tail(adverbs=frozenset({"only these"} if is_only else ()))
    for group, middle in subjects(cursor, at + is_only, topic):
        for mood, start in moods(cursor, middle):
            is_call = all(mention.is_call for mention in group.mentions)
            end = cursor.take(start, f"[successfully] ({CALLED}|runs|ran|happen~|occur~|come~)")
            if end and (middle > at or start > middle):
                adverbs = tail.adverbs | ({cursor.words[start]} & {"successfully"})
                if is_call or cursor.words[end - 1] not in ("made", "issued", "performed"):
                    yield group, mood, Tail(adverbs=adverbs), end
                if not group.tools and (link := cursor.take(end, "to|other than|except|besides")):
                    yield from _postponed(cursor, link, group.mentions[0], mood)
            elif order.links(cursor, start) and middle > at and (mood.roles or start == middle):
                if cursor.words[start] not in (",", "but", "and", "without", "once"):
                    yield group, mood, tail, start
            elif topic and start > middle > at and cursor.words[start] in ("", ")") and mood.has_be:
                yield group, mood, tail, start
    for (mention, tool), middle in passive_actions(cursor, at):
        for mood, start in moods(cursor, middle):
            if mood.has_be and any(
                tool == one for one, _ in cursor.vocabulary.actions.get(cursor.words[start], ())
            ):
                end = start + 1
                if (
                    cursor.words[end] in ("with", "via", "using", "through")
                    and names.tool(cursor, end + 1) == tool
                ):
                    end += 2
                yield Group((mention,)), mood, Tail(), end
    if start := cursor.take(at, "there"):
        for mood, middle in moods(cursor, start):
            for group, end in groups(cursor, middle) if mood.has_be else ():
                if all(mention.is_call for mention in group.mentions):
                    yield group, mood, Tail(), end


def _postponed(cursor: Cursor, at: int, mention: Mention, mood: Mood) -> Iterator[_Opening]:
    """`no calls are made to A`, `no tool is called except A`."""
    for tools, end in tool_lists(cursor, at):
        calls = mention.calls._replace(tools=tools, others=cursor.words[at - 1] != "to")
        yield Group((mention._replace(calls=calls),)), mood, Tail(), end


def _active(cursor: Cursor, at: int, topic: Calls | None) -> Iterator[_Opening]:
    subject = cursor.skip(at, f"{AGENT}|it")
    for mood, verb in moods(cursor, subject):
        if mood.has_be:
            continue
        adverbs = {"successfully"} & {cursor.words[verb]}
        verb = cursor.skip(verb, "first (,)|first|successfully")
        if (
            cursor.words[verb - 1] in ("first", ",")
            and verb > subject
            and "then" not in cursor.words[verb:]
        ) and not order.links(cursor, verb + 2):
            adverbs = {"first"}
        if end := cursor.take(verb, f"(avoid~|refrain~ from) ({CALLS})"):
            mood, verb = Mood(mood.roles ^ {"not"}), end - 1
        if end := cursor.take(
            verb, "(start~|begin~|end~|finish~|finishes) (by calling|with [a call to])"
        ):
            adverbs = {"first" if cursor.words[verb].startswith(("start", "beg")) else "last"}
        if start := end if adverbs and end else cursor.take(verb, f"{CALLS}|{_MAKES}"):
            needs_call = not (end or cursor.take(verb, CALLS))
            if cursor.words[start] == "only" and not next(
                iter(quantities.counts(cursor, start)), None
            ):
                adverbs, start = adverbs | {"only these"}, start + 1
            found = (
                subjects(cursor, start, topic)
                if cursor.words[start] == "it"
                else groups(cursor, start)
            )
            for group, end in found:
                # In `calls A and B with f=V`, the filter may be meant of B alone.
                if (
                    group.joiner
                    and filters(cursor, end, group.tools)
                    and "same" not in cursor.words
                ):
                    continue
                if not needs_call or all(mention.is_call for mention in group.mentions):
                    yield group, mood, Tail(adverbs=frozenset(adverbs)), end
        # With no subject and no mood, a tool's name is only its name.
        if verb > at or cursor.words[verb].endswith("s"):
            for mention, end in actions(cursor, verb):
                yield Group((mention,)), mood, Tail(adverbs=frozenset(adverbs)), end


def _tails(cursor: Cursor, at: int, group: Group, tail: Tail) -> Parses[Tail]:
    yield tail, at
    if at < cursor.end:
        for longer, end in _extended(cursor, at, group, tail):
            yield from _tails(cursor, end, group, longer)


def _extended(cursor: Cursor, at: int, group: Group, tail: Tail) -> Parses[Tail]:
    if (adverb := cursor.pick(at, _ADVERBS)) and (adverb[0] not in tail.adverbs or not adverb[0]):
        yield tail._replace(adverbs=tail.adverbs | {adverb[0]}), adverb[1]
    if start := cursor.take(at, _THEN):
        for calls, end in _sequels(cursor, start, group):
            yield tail._replace(sequel=(*tail.sequel, calls)), end
    if tail.link or tail.sequel:
        return
    start = cursor.skip(at, ",|[,] and")
    is_apart = start > at and bool(tail.times)
    if not tail.times and not tail.shares and start == at:
        for count, end in quantities.frequencies(cursor, at):
            yield tail._replace(times=count), end
    tools = () if group.mentions[0].calls.others else group.tools
    if not tail.filter and tools and (start == at or cursor.words[start - 1] == ","):
        adverbs = tail.adverbs | ({"apart"} if is_apart else set())
        each = cursor.take(start, "(for|with) each of")
        for found, end in _each(cursor, each, tools) if each else filters(cursor, start, tools):
            yield tail._replace(filter=found, adverbs=adverbs), end
    if tail.times and tools:
        for count, middle in quantities.frequencies(cursor, cursor.skip(at, ",|[,] and|:|(")):
            for found, end in filters(cursor, middle, tools):
                yield tail._replace(shares=(*tail.shares, (count, found))), end
    for link, end in order.links(cursor, at) + (
        order.links(cursor, start) if cursor.words[at] == "," and start == at + 1 else []
    ):
        yield (
            tail._replace(link=link, adverbs=tail.adverbs | ({"apart"} if is_apart else set())),
            end,
        )


def _each(cursor: Cursor, at: int, tools: tuple[str, ...]) -> Parses[Filter]:
    for found, joiner, end in series(cursor, at, lambda n: targets(cursor, n, tools, "for")):
        if joiner in ("and", ","):
            yield Filter(tuple(said.predicate for said in found)), end


def _sequels(cursor: Cursor, at: int, group: Group) -> Parses[Calls]:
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
    for one, end in (
        filters(cursor, cursor.skip(at, "again"), group.tools) if len(group.tools) == 1 else ()
    ):
        if len(one.parts) == 1:
            yield Calls(group.tools, one.parts[0]), end


def _assembled(cursor: Cursor, group: Group, mood: Mood, tail: Tail) -> Assertion | None:
    """What the parts mean together; None where they mean nothing clear."""
    members, joiner = group
    adverbs = tail.adverbs
    if joiner == "nor":
        if mood.negated:
            return None
        mood = Mood(mood.roles | {"not"})
    is_plain = not (tail.times or tail.filter or tail.link or tail.sequel or mood.negated)
    is_bare = all(
        one.calls == Calls(one.calls.tools) and one.calls.tools and not one.times for one in members
    )
    if "only these" in adverbs or (is_plain and is_bare and (mood.only or "only" in adverbs)):
        if not is_bare or mood.negated or tail.link:
            return None
        rest = tail._replace(adverbs=adverbs - {"only these", "only"})
        more = (
            [] if is_plain and not rest.adverbs - {""} else [_assembled(cursor, group, PLAIN, rest)]
        )
        return _together([nodes.Only(group.tools), *more])
    if adverbs & {"in order", "parallel"}:
        if len(members) == 1 and "parallel" in adverbs and not mood.negated:
            count = tail.times or members[0].times or Count(2, None)
            calls = members[0].calls
            group_ = (
                tuple(map(calls.having, tail.filter.parts))
                if tail.filter and len(tail.filter.parts) > 1
                else (calls.having(tail.filter and tail.filter.parts[0]),) * min(count.least, 50)
            )
            return (
                together([Called(calls, count), nodes.Parallel(group_)])
                if len(group_) > 1
                else None
            )
        if (
            not is_plain
            or joiner not in ("and", ",")
            or any(one.times or one.quantifier == "no" for one in members)
        ):
            return None
        chain = tuple(one.calls for one in members)
        return nodes.Parallel(chain) if "parallel" in adverbs else nodes.InOrder(chain)
    if "not both" in adverbs or (mood.negated and joiner == "and" and "both" in cursor.words):
        if (
            len(members) != 2
            or tail.times
            or tail.filter
            or tail.link
            or mood.negated == (joiner == "or")
        ):
            return None
        not_both = nodes.AnyOf(tuple(Called(one.calls, NONE) for one in members))
        return (
            not_both
            if mood.negated
            else together(
                [nodes.AnyOf(tuple(Called(one.calls, SOME) for one in members)), not_both]
            )
        )
    if joiner == "," and not (mood.negated or mood.has_be):
        return None
    if joiner == "or" and members[0].quantifier == "no":
        members = tuple(one._replace(quantifier="no") for one in members)
    elif (
        joiner == "and"
        and mood.negated
        and not mood.has_be
        and cursor.words[cursor.end - 1] != "called"
    ):
        return None
    parts = [_of_one(one, mood, tail) for one in members]
    if joiner == "or" and not mood.negated and members[0].quantifier != "no":
        if is_bare and (tail.link or mood.only or tail.times):
            return _of_one(Mention(Calls(group.tools)), mood, tail)
        return (
            None if None in parts else nodes.AnyOf(tuple(one for one in parts if one is not None))
        )
    return _together(parts)


def _together(parts: list[Assertion | None]) -> Assertion | None:
    known = [part for part in parts if part is not None]
    return together(known) if len(known) == len(parts) else None


def _of_one(mention: Mention, mood: Mood, tail: Tail) -> Assertion | None:
    if tail.shares:
        if mood.negated or mood.only or tail.link or tail.sequel or not tail.times:
            return None
        shares = [(tail.times, tail.filter), *tail.shares]
        return _together([_of_one(mention, mood, Tail(count, found)) for count, found in shares])
    if tail.filter and len(tail.filter.parts) > 1:
        if (
            mood.only
            or "only" in tail.adverbs
            or (tail.times and tail.times.least > 1 and mood.negated)
        ):
            return None
        # `twice, for A and B` is twice in all.
        is_total = bool(tail.times and tail.times.least == len(tail.filter.parts)) or mention.times
        each = tail._replace(times=None) if is_total else tail
        one = mention._replace(times=None)
        parts = [
            _of_one(one, mood, each._replace(filter=Filter((part,)))) for part in tail.filter.parts
        ]
        return _together(
            [*parts, *([_of_one(mention, mood, Tail(tail.times))] if is_total else [])]
        )
    where = tail.filter.parts[0] if tail.filter else None
    if "successfully" in tail.adverbs:
        where = all_of([where, SUCCEEDED])
    if (mention.times and tail.times) or (mood.negated and mention.quantifier == "no"):
        return None
    count = mention.times or tail.times
    negated = mood.negated or mention.quantifier == "no"
    every = mention.quantifier in ("every", "all", "both") or mood.always
    if negated and every:
        return None
    if "apart" in tail.adverbs:
        if negated:
            return None
        rest = tail._replace(times=None, adverbs=tail.adverbs - {"apart"})
        return _together([_of_one(mention, mood, Tail(count)), _of_one(mention, mood, rest)])
    only = mood.only or "only" in tail.adverbs
    manner = Manner(negated, only, every, count, "again" in tail.adverbs)
    if tail.link or tail.sequel or tail.adverbs & {"first", "last"}:
        return _ordered(mention.calls.having(where), manner, tail)
    return None if manner.again else _unordered(mention, where, manner)


def _fewer(count: Count | None) -> Count | None:
    """What `never` makes of a count: `never twice` is at most once."""
    if count is None or count == _ONCE:
        return NONE
    return Count(0, count.least - 1) if count.least and count.most in (None, count.least) else None


def _ordered(calls: Calls, manner: Manner, tail: Tail) -> Assertion | None:
    parts: list[Assertion | None] = []
    if edge := tail.adverbs & {"first", "last"}:
        if manner.negated or manner.only or manner.times or len(edge) > 1:
            return None
        if not (tail.link and tail.link.kind == "before"):
            parts.append(nodes.Placed(calls, 1 if "first" in edge else -1))
    if tail.sequel:
        if manner.negated or manner.only or tail.link:
            return None
        parts += [Called(calls, manner.times)] if manner.times else []
        parts.append(nodes.InOrder((calls, *tail.sequel)))
    if tail.link:
        parts += _linked(calls, manner, tail.link)
    return _together(parts)


def _linked(calls: Calls, manner: Manner, link: Link) -> list[Assertion | None]:
    members, joiner = link.others
    if link.kind == "instead":
        if (
            manner.negated
            or manner.only
            or any(one.times or one.quantifier == "no" for one in members)
        ):
            return [None]
        return [
            _unordered(Mention(calls), None, manner),
            *(Called(one.calls, NONE) for one in members),
        ]
    if manner.negated:
        if not (times := _fewer(manner.times)):
            return [None]
        manner = manner._replace(times=times)
    if joiner == "or":
        if any(one.calls != Calls(one.calls.tools) for one in members):
            return [None]
        members = (members[0]._replace(calls=Calls(link.others.tools)),)
    elif joiner in (",", "nor"):
        return [None]
    parts: list[Assertion | None] = []
    for other in members:
        # `A before B with the same f` compares B's with A's.
        same = other.calls.where
        if (
            isinstance(same, Clause)
            and same.condition == CONSTANT
            and same.path
            and len(calls.tools) == 1
        ):
            if manner.negated:
                return [None]
            other = other._replace(calls=other.calls._replace(where=None))
            later, earlier = (
                (other.calls, calls)
                if "before" in link.kind or "followed" in link.kind
                else (calls, other.calls)
            )
            compared = Clause(same.path, Compared(Reference(earlier.tools[0], same.path)))
            parts.append(Fields(later, compared, needs_call=not manner.only))
        parts.append(order.linked(calls, manner, link.kind, other))
    return parts


def _unordered(mention: Mention, where: Predicate | None, manner: Manner) -> Assertion | None:
    calls, count = mention.calls, manner.times
    if manner.every and where and not count:
        return fields_of(mention, where, Mood(frozenset({"always"})))
    if calls.position and where and not count:
        return fields_of(
            mention,
            where,
            Mood(frozenset({"not"} if manner.negated else ())),
            negate=manner.negated,
        )
    calls = calls.having(where)
    times = _fewer(count) if manner.negated else count
    if manner.negated and times is None:
        return None
    if times and (mention.is_of_tools and (manner.every or manner.negated) and count):
        return (
            Called(calls.having(Clause((TOOL_NAME,), REPEATED)), NONE)
            if times == Count(0, 1)
            else None
        )
    if any(one.condition == CONSTANT for one in clauses_of(calls.where)):
        return _alike(calls, times, manner)
    if times:
        if manner.only and times.least == times.most and calls.where:
            return together([Called(calls, times), Called(calls._replace(where=None), times)])
        return Called(calls, times)
    if not calls.tools and manner.every:
        return None
    if manner.only:
        if not calls.where:
            return None
        return Fields(calls._replace(where=None), calls.where, "every", needs_call=False)
    if manner.every and calls.where and not mention.quantifier:
        return Fields(calls._replace(where=None), calls.where, "every")
    if manner.every and mention.quantifier:
        return None
    if calls.where and calls.tools and not calls.position:
        is_some = mention.quantifier in ("some", "any") and not all(
            map(chooses, conjuncts(calls.where))
        )
        return Fields(
            calls._replace(where=None), calls.where, "some" if is_some and mention.is_call else None
        )
    return Called(calls, SOME)


def _alike(calls: Calls, times: Count | None, manner: Manner) -> Assertion | None:
    """`with the same f`, said of one tool's calls."""
    same, plain = calls.where, calls._replace(where=None)
    if not isinstance(same, Clause):
        return None
    if manner.negated:
        return (
            Called(plain.having(Clause(same.path, REPEATED)), NONE)
            if times and times.most in (0, 1)
            else None
        )
    return together([*([Called(plain, times)] if times else []), Fields(plain, same)])


def fields_of(
    mention: Mention, predicate: Predicate, mood: Mood, *, negate: bool = False
) -> Assertion | None:
    """A predicate said of some calls, under their determiner."""
    calls, quantifier = mention.calls, mention.quantifier
    if (
        quantifier == "any"
        and isinstance(predicate, Clause)
        and "*" in predicate.path
        and not mood.negated
    ):
        predicate = predicate._replace(elements=predicate.elements or "any")
    predicate = negation(predicate) if negate else predicate
    if quantifier == "no" or mention.times:
        if mood.negated and quantifier == "no":
            return None
        count = mention.times or NONE
        return Called(calls.having(predicate), count)
    if quantifier in ("some", "any") and not mood.negated and not mood.always:
        is_default = all(map(chooses, conjuncts(predicate)))
        return Fields(calls, predicate, None if is_default else "some")
    every = quantifier in ("every", "all", "both") or mood.always or mood.only or mood.forbids
    found = Fields(calls, predicate, "every" if every else None, not (mood.forbids or mood.only))
    return together([Called(calls, Count(2, 2)), found]) if quantifier == "both" else found


def _fragments(cursor: Cursor, at: int) -> Parses[Assertion]:
    """No verb: `at most 5 tool calls`, `T(f=V)`, `A, then B`."""
    for mention, start in mentions(cursor, at):
        is_counted = (mention.times or mention.quantifier == "no") and (
            mention.is_call or not mention.calls.tools or mention.calls.others
        )
        group = Group((mention,))
        for tail, end in _tails(cursor, start, group, Tail()) if is_counted or at == 0 else ():
            says_something = (
                tail.sequel or tail.times or (mention.calls.where and mention.calls.tools)
            )
            if (
                is_counted or (says_something and end == cursor.end and not mention.quantifier)
            ) and (found := _assembled(cursor, group, PLAIN, tail)) is not None:
                yield found, end


_THING = (
    f"(tool|function|thing|action|step|{CALL}) [[that is|to be] ({CALLED})|({AGENT}) ({CALLS}"
    "|makes|does)]"
)


def _places(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`T is the first tool called`, `the last call is to T`, `the only tool used is T`."""
    for group, middle in groups(cursor, at):
        for mood, start in moods(cursor, middle):
            for place, end in _place(cursor, start) if mood.has_be else ():
                yield from ((one, end) for one in _placed(group, place, mood))
    for place, middle in _place(cursor, at):
        for mood, start in moods(cursor, middle):
            for group, end in groups(cursor, cursor.skip(start, "to")) if mood.has_be else ():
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


_LISTINGS = Phrases(
    {
        "[the] [tool] calls [are|happen|occur] [made] in [this|the [following]] order "
        "[:]|[the] (call order|order of [the] [tool] calls|call sequence|tool sequence"
        f"|sequence of [tool] calls) (is|:)|[{AGENT}] calls [the] [tools] in [this|the "
        "[following]] order [:]|[the] tools are called in [this|the [following]] "
        "order [:]": "order",
        "[the] [tool] calls are exactly [:]": "exactly",
    }
)


def _listings(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`calls in order: A, B`, `calls are exactly: A(f=V), B()`, and the fixed phrases."""
    if picked := cursor.pick(at, _LISTINGS):
        waiting: list[tuple[tuple[Mention, ...], int]] = [
            ((one,), end) for one, end in mentions(cursor, picked[1])
        ]
        for found, end in waiting:
            if all(one.calls.tools and not one.quantifier and not one.times for one in found):
                chain = tuple(one.calls for one in found)
                yield (nodes.InOrder if picked[0] == "order" else nodes.Exactly)(chain), end
                if start := cursor.take(end, f",|[,] and|{_THEN}"):
                    waiting += [((*found, one), after) for one, after in mentions(cursor, start)]
    yield from _repeats(cursor, at)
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
                        times := _fewer(count)
                        if mood.negated and count.most is None
                        else None
                        if mood.negated
                        else count
                    ):
                        yield Called(mention.calls, times), end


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
    is_pair = cursor.take(at, "no two")
    for mention, middle in heads(cursor, is_pair or at):
        calls = mention.calls
        for mood, verb in moods(cursor, middle):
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
