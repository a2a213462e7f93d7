"""What calls, a mood and a tail mean together."""

from typing import NamedTuple

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.exclusions import is_total
from harness.assertions.grammar.filters import Filter
from harness.assertions.grammar.linking import linked
from harness.assertions.grammar.moods import PLAIN, Mood
from harness.assertions.grammar.order import Link, Manner
from harness.assertions.grammar.selections import SUCCEEDED, Group, Mention
from harness.assertions.grammar.unordered import is_varied, unordered
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    CONSTANT,
    NONE,
    ONCE,
    SOME,
    Clause,
    Compared,
    Count,
    Predicate,
    Reference,
)
from harness.assertions.syntax.logic import all_of, any_of, clauses_of
from harness.assertions.syntax.nodes import (
    Assertion,
    Called,
    Calls,
    Fields,
    together,
    together_if_all,
)

_EXACTLY = frozenset(("exactly", "precisely", "just", "only"))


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


def assembled(cursor: Cursor, group: Group, mood: Mood, tail: Tail) -> Assertion | None:
    """What the parts mean together; None where they mean nothing clear."""
    members, joiner = group
    adverbs = tail.adverbs
    shared = tail.filter.parts[0] if tail.filter else members[-1].calls.where
    if joiner and any(one.condition == CONSTANT for one in clauses_of(shared)):
        return _shared(group, mood, tail, shared)
    if joiner and is_varied(shared):
        return None
    if mood.negated and "both" in cursor.words and tail.filter and len(tail.filter.parts) > 1:
        return None
    if joiner == "nor":
        if mood.negated:
            return None
        mood = Mood(mood.roles | {"not"})
    is_plain = not (tail.times or tail.filter or tail.link or tail.sequel or mood.negated)
    is_bare = all(
        one.calls == Calls(one.calls.tools) and one.calls.tools and not one.times for one in members
    )
    if joiner in ("and", ",") and tail.times and is_total(cursor) and "each" not in cursor.words:
        return _of_one(Mention(Calls(group.tools)), mood, tail) if is_bare else None
    # `not exactly twice` allows more calls, and `not just once` asks for them.
    is_exact = tail.times and tail.times.least == tail.times.most
    if mood.negated and is_exact and not _EXACTLY.isdisjoint(cursor.words):
        return None
    if "only these" in adverbs or (is_plain and is_bare and (mood.only or "only" in adverbs)):
        if not is_bare or mood.negated or tail.link:
            return None
        rest = tail._replace(adverbs=adverbs - {"only these", "only"})
        more = (
            []
            if is_plain and not rest.adverbs - {"", "same run"}
            else [assembled(cursor, group, PLAIN, rest)]
        )
        return together_if_all([nodes.Only(group.tools), *more])
    if tail.sequel:
        adverbs -= {"in order"}
        # In `A first, then B`, A comes before B, and need not come before all else.
        if "first" in cursor.words and "very" not in cursor.words:
            adverbs, tail = adverbs - {"first"}, tail._replace(adverbs=tail.adverbs - {"first"})
    # In `only deploys to production once`, it is the count that `only` is about.
    if mood.only and tail.times and cursor.words[cursor.end - 1] in ("once", "twice"):
        mood = Mood(mood.roles - {"only"})
    if _is_sole_call(cursor, group, mood, tail):
        tail = tail._replace(adverbs=tail.adverbs | {"only"})
    if _is_count_of_each(cursor, group, mood, tail):
        return _of_one(members[0]._replace(times=None), mood, _shared_out(tail, members[0].times))
    # Only one call can be the first.
    is_edge = adverbs & {"first", "last"} and joiner == "and" and not (tail.link or tail.sequel)
    if ("in a row" in adverbs and joiner) or is_edge:
        return None
    if adverbs & {"in order", "parallel"}:
        return _arranged(group, mood, tail._replace(adverbs=adverbs))
    is_both = "both" in cursor.words or "same run" in adverbs
    if "not both" in adverbs or (mood.negated and joiner == "and" and is_both):
        return _not_both(group, mood, tail)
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
    return together_if_all(parts)


def _is_sole_call(cursor: Cursor, group: Group, mood: Mood, tail: Tail) -> bool:
    """`exactly once with f=V`, `a single call with f=V`: the stricter reading counts all calls."""
    if mood.negated or group.joiner or tail.link or tail.sequel or tail.shares:
        return False
    [mention] = group.mentions
    if mention.times == ONCE and cursor.words.count("single") == 1:
        return bool(tail.filter or mention.calls.where) and "apart" not in tail.adverbs
    is_once = tail.times == ONCE and cursor.words.count("once") == 1
    has_one_filter = bool(tail.filter and len(tail.filter.parts) == 1)
    return is_once and has_one_filter and cursor.has("(exactly|just) once with")


def _is_count_of_each(cursor: Cursor, group: Group, mood: Mood, tail: Tail) -> bool:
    """`one call each for A and B` is two calls, where `twice, for A and B` is two in all."""
    is_plain = not (group.joiner or mood.negated or tail.shares or "apart" in tail.adverbs)
    is_counted = bool(tail.times) != bool(group.mentions[0].times)
    has_parts = bool(tail.filter and tail.filter.parts[1:])
    return (
        is_plain and is_counted and has_parts and cursor.has("each") and not cursor.has("each time")
    )


def _shared_out(tail: Tail, count: Count | None) -> Tail:
    """The count as that of each of the filter's parts."""
    count = count or tail.times or SOME
    first, *others = (Filter((part,)) for part in (tail.filter.parts if tail.filter else ()))
    return tail._replace(times=count, filter=first, shares=tuple((count, one) for one in others))


def _shared(group: Group, mood: Mood, tail: Tail, same: Predicate | None) -> Assertion | None:
    """`A and B are called with the same f`."""
    is_plain = group.mentions[0].calls == Calls(group.tools[:1]) and group.joiner == "and"
    if not (isinstance(same, Clause) and same.path and is_plain):
        return None
    if mood.negated or tail.link or tail.times or len(group.tools) != len(group.mentions):
        return None
    tools = group.tools
    return together(
        Fields(Calls((one,)), agreeing(tools, n, [same])) for n, one in enumerate(tools)
    )


def agreeing(tools: tuple[str, ...], place: int, clauses: list[Clause]) -> Predicate:
    """That one tool's fields are as in a call to the first tool; the first's, to the second."""
    other = tools[0 if place else 1]
    return all_of(Clause(one.path, Compared(Reference(other, one.path))) for one in clauses)


def _arranged(group: Group, mood: Mood, tail: Tail) -> Assertion | None:
    """`in that order` or `in parallel`, of several tools or of one tool's calls."""
    members, is_parallel = group.mentions, "parallel" in tail.adverbs
    if mood.negated or tail.link or tail.sequel or any(one.quantifier == "no" for one in members):
        return None
    if len(members) > 1:
        is_counted = tail.times or any(one.times for one in members)
        if is_counted or tail.filter or group.joiner not in ("and", ","):
            return None
        chain = tuple(one.calls for one in members)
        return nodes.Parallel(chain) if is_parallel else nodes.InOrder(chain)
    calls, count = members[0].calls, tail.times or members[0].times
    chain = tuple(map(calls.having, tail.filter.parts)) if tail.filter else (calls,)
    if not is_parallel:
        is_clear = len(chain) > 1 and not (mood.only or members[0].quantifier or count)
        return nodes.InOrder(chain) if is_clear else None
    is_all = not count and (members[0].is_plural or members[0].quantifier in ("all", "every"))
    later = [Called(calls._replace(after=calls), NONE)] if is_all and len(chain) == 1 else []
    count = count or Count(2, None)
    chain = chain if len(chain) > 1 else chain * min(count.least, 50)
    parts: list[Assertion] = [Called(calls, count), nodes.Parallel(chain), *later]
    return together(parts) if len(chain) > 1 else None


def _not_both(group: Group, mood: Mood, tail: Tail) -> Assertion | None:
    """`A and B are not both called`, `A or B is called, but not both`."""
    members, joiner = group
    if (
        len(members) != 2
        or tail.times
        or tail.filter
        or tail.link
        or mood.negated == (joiner == "or")
    ):
        return None
    not_both, either = (
        nodes.AnyOf(tuple(Called(one.calls, times) for one in members)) for times in (NONE, SOME)
    )
    return not_both if mood.negated else together([either, not_both])


def _of_one(mention: Mention, mood: Mood, tail: Tail) -> Assertion | None:
    if "and no other" in tail.adverbs:
        if mood.negated or tail.link or tail.shares or not tail.filter:
            return None
        rest = tail._replace(adverbs=tail.adverbs - {"and no other"})
        just_those = Fields(mention.calls, any_of(tail.filter.parts), "every")
        return together_if_all([_of_one(mention, mood, rest), just_those])
    if tail.shares:
        if mood.negated or mood.only or tail.link or tail.sequel:
            return None
        shares = [(tail.times or mention.times, tail.filter), *tail.shares]
        plain = mention._replace(times=None)
        return together_if_all(
            [_of_one(plain, mood, Tail(count, found)) for count, found in shares]
        )
    if tail.filter and len(tail.filter.parts) > 1:
        if (
            mood.only
            or "only" in tail.adverbs
            or (tail.times and tail.times.least > 1 and mood.negated)
        ):
            return None
        # `twice, for A and B` is twice in all.
        in_all = bool(tail.times and tail.times.least == len(tail.filter.parts)) or mention.times
        each = tail._replace(times=None) if in_all else tail
        one = mention._replace(times=None, is_plural=False)
        parts = [
            _of_one(one, mood, each._replace(filter=Filter((part,)))) for part in tail.filter.parts
        ]
        return together_if_all(
            [*parts, *([_of_one(mention, mood, Tail(tail.times))] if in_all else [])]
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
        how = mood.adding("always") if "each time" in tail.adverbs else mood
        plain = mention._replace(times=None)
        return together_if_all([_of_one(plain, mood, Tail(count)), _of_one(plain, how, rest)])
    only = mood.only or "only" in tail.adverbs
    # `may refund up to $50` needs no refund.
    only = only or (
        "may" in mood.roles
        and not (negated or count or tail.link)
        and bool(where or mention.calls.where)
    )
    always = "always" in mood.roles and not mention.quantifier
    # `some T call is after U` allows another before it.
    is_some = mention.quantifier == "some" and not (mention.is_indefinite or negated or only)
    if is_some and tail.link and tail.link.kind == "after" and not (count or every):
        count = SOME
    manner = Manner(
        negated, only, every, count, "again" in tail.adverbs, "in a row" in tail.adverbs, always
    )
    if "eventually" in mood.roles and tail.link and tail.link.kind == "followed":
        tail = tail._replace(link=tail.link._replace(kind="followed sometime"))
    if tail.link or tail.sequel or tail.adverbs & {"first", "last"}:
        return None if manner.in_a_row else _ordered(mention.calls.having(where), manner, tail)
    return None if manner.again else unordered(mention, where, manner)


def _ordered(calls: Calls, manner: Manner, tail: Tail) -> Assertion | None:
    parts: list[Assertion | None] = []
    if edge := tail.adverbs & {"first", "last"}:
        if manner.negated or manner.only or manner.times or (len(edge) > 1 and not tail.sequel):
            return None
        # In `ends with A followed by B`, it is B that comes last.
        if tail.link and "followed" in tail.link.kind and edge == {"last"}:
            return None
        if tail.link and tail.link.kind == "before" and edge == {"last"}:
            tail = tail._replace(link=tail.link._replace(kind="right before"))
        elif not (tail.link and tail.link.kind == "before"):
            last = tail.sequel[-1] if tail.sequel else calls
            places = {"first": nodes.Placed(calls, 1), "last": nodes.Placed(last, -1)}
            parts += [places[name] for name in sorted(edge)]
    if tail.sequel:
        if manner.negated or manner.only or tail.link:
            return None
        if manner.times:
            early = Called(calls._replace(before=tail.sequel[0]), manner.times._replace(most=None))
            is_apart = manner.times.least > 1 and calls.tools != tail.sequel[0].tools
            parts += [Called(calls, manner.times), *([early] if is_apart else [])]
        parts.append(nodes.InOrder((calls, *tail.sequel)))
    if tail.link:
        parts.append(linked(calls, manner, tail.link))
    return together_if_all(parts)
