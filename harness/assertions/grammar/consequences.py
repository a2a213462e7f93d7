"""The second half of `if A, B`: which calls it is about, and whether they must follow A."""

from decimal import Decimal

from harness.assertions.grammar import order
from harness.assertions.grammar.arguments import is_impossible
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.joining import as_condition, joined, topic_of
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.retries import retries
from harness.assertions.grammar.selections import FAILED, SUCCEEDED, mentions
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import ANY_ARGUMENT, NONE, PRESENT, SOME, Range
from harness.assertions.syntax.logic import all_of, clauses_of
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Document, Fields


def consequences(cursor: Cursor, at: int, condition: Called | Document) -> Parses[Assertion]:
    """Each whole conditional that the words from `at` make of the condition."""
    calls = topic_of(condition)
    is_called = isinstance(condition, Called) and condition.times == SOME
    if is_called and (retried := list(retries(cursor, at, calls))):
        yield from retried
        return
    following = cursor.take(at, "the [very] next (call|tool|tool call) (is|must be|should be) [to]")
    for other, end in mentions(cursor, following) if following and is_called else ():
        if other.calls.tools and not other.times and other.quantifier in ("", "some"):
            yield nodes.If(condition, nodes.Paired(calls, other.calls, "after", True)), end
    for then, end in joined(cursor, at, Calls(calls.tools)):
        if _is_of_another_call(cursor, at, calls, then):
            continue
        partner = as_condition(then)
        # `then T must have succeeded` is met by a retry.
        if (
            getattr(then, "predicate", None) == SUCCEEDED
            and partner
            and cursor.words[end - 1] == "succeeded"
            and topic_of(then).tools != calls.tools
        ):
            then = partner
        if is_called and isinstance(partner, Called) and partner.times == SOME:
            if "already" in cursor.words[at:end]:
                yield order.waiting_for(calls, partner.calls), end
                continue
            if after := cursor.take(end, order.EARLIER):
                each = nodes.If(condition, nodes.Paired(calls, partner.calls, "before"))
                is_each = cursor.has("(every|each) time")
                yield each if is_each else order.waiting_for(calls, partner.calls), after
            elif after := cursor.take(end, "afterwards|afterward|later|after [it|that]|next|again"):
                # `searches flights again` is no second booking that has a flight.
                if any(one.condition == PRESENT for one in clauses_of(partner.calls.where)):
                    continue
                paired = nodes.Paired(calls, partner.calls, "after", cursor.words[end] == "next")
                yield nodes.If(condition, paired), after
        if (
            is_called
            and isinstance(partner, Called)
            and partner.times == NONE
            and (after := cursor.take(end, "afterwards|afterward|later|after [it|that]|again"))
        ):
            yield Called(partner.calls._replace(after=calls), NONE), after
        is_ban = isinstance(then, Called) and then.times == NONE
        if is_called and is_ban and _is_of_later_calls(cursor, at, end, calls, topic_of(then)):
            yield Called(topic_of(then)._replace(after=calls), NONE), end
            continue
        # In a consequence, "first" is before the condition's call, which is read above.
        if not (is_called and isinstance(then, nodes.Placed) and cursor.words[end - 1] == "first"):
            yield conditional(cursor, condition, then), end


def conditional(cursor: Cursor, condition: Called | Document, then: Assertion) -> Assertion:
    """`if A succeeds, B is called` has B follow the answer, unlike `B was called`."""
    calls = topic_of(condition)
    is_answer = order.is_outcome(calls) and calls.where != FAILED
    is_sequel = (
        is_answer and condition == Called(calls, SOME) and topic_of(then).tools != calls.tools
    )
    if is_sequel and not (cursor.has("was|were|been|too|also") or _is_perfect(cursor)):
        then = _in_answer(then, calls)
    return _each_time(cursor, implied(condition, then))


def _is_perfect(cursor: Cursor) -> bool:
    """`must have verified`, but not `must have amount 50`."""
    ends = (cursor.take(at, "(must|should) have") for at in range(cursor.end))
    return any(end and cursor.words[end].endswith("ed") for end in ends)


def _is_of_later_calls(cursor: Cursor, at: int, end: int, cause: Calls, banned: Calls) -> bool:
    """`no more calls`, but not `no more than 50`. After a failure, `nothing else` too."""
    is_failure = cause.where == FAILED
    cues = ("more", "further", "else", "other") if is_failure else ("more", "further")
    is_said = any(cursor.words[n] in cues and cursor.words[n + 1] != "than" for n in range(at, end))
    # Or the call that failed would itself break the rule.
    return is_said or (is_failure and banned == Calls(cause.tools))


def _is_of_another_call(cursor: Cursor, at: int, calls: Calls, then: Assertion) -> bool:
    """`if T fails, tries another f` and `…, posts to #ops` are not about the condition's call."""
    if not (isinstance(then, Fields) and then.calls == Calls(calls.tools)):
        return False
    given = [one for one in clauses_of(then.predicate) if not one.is_of_answer]
    if calls.where != FAILED and order.is_outcome(calls):
        return bool(cursor.take(at, f"[{order.AGENT}|it] [should|must] ({order.CALLS})"))
    if any(tool in calls.tools for n, tool in named_tools(cursor) if n >= at):
        return False
    return bool(given) and (calls.where == FAILED or given[0].path == (ANY_ARGUMENT,))


def _each_time(cursor: Cursor, found: Assertion) -> Assertion:
    """In `every time A is called, B is called`, one call to B does not do for all."""
    is_each = cursor.has("(every|each) time")
    if not (is_each and isinstance(found, nodes.If) and isinstance(found.condition, Called)):
        return found
    partner = as_condition(found.then)
    if isinstance(partner, Called) and partner.times == found.condition.times == SOME:
        each, other = found.condition.calls, partner.calls
        near = (
            nodes.Paired(each, other, "after"),
            nodes.Paired(each, other, "before"),
            nodes.Parallel((each, other)),
        )
        enough = nodes.Balanced(other, each, Range(Decimal(0)))
        return nodes.together([enough, found._replace(then=nodes.AnyOf(near))])
    return found


def implied(condition: Called | Document, then: Assertion) -> Assertion:
    """Where both halves are about one tool, they are about the same call."""
    calls = topic_of(condition)
    if isinstance(condition, Called) and condition.times == SOME:
        is_retry = calls.where == FAILED and not any(
            one.is_of_answer for one in nodes.clauses_in(then)
        )
        if isinstance(then, Fields) and then.calls == Calls(calls.tools):
            # `if it deploys to production, it also deploys to staging`
            is_second = is_impossible(all_of([calls.where, then.predicate]))
            if not (is_second or (is_retry and as_condition(then))):
                return Fields(calls, then.predicate, "every", needs_call=False)
        if (
            isinstance(then, Called)
            and then.times == NONE
            and then.calls.tools == calls.tools
            and then.calls.where
        ):
            if calls.where == FAILED:
                return Called(then.calls._replace(after=calls), NONE)
            return Called(then.calls.having(calls.where), NONE)
        if calls.where == FAILED:
            then = _in_answer(then, calls)
    elif isinstance(condition, Called) and calls.where == FAILED and condition.times.most is None:
        then = _in_answer(then, calls._replace(position=condition.times.least))
    return nodes.If(condition, then)


def _in_answer(then: Assertion, cause: Calls) -> Assertion:
    """The calls that answer a failure, or a success, come after it."""
    if isinstance(then, nodes.AllOf):
        return nodes.together(_in_answer(part, cause) for part in then.parts)
    if isinstance(then, nodes.InOrder):
        return nodes.InOrder(tuple(one._replace(after=cause) for one in then.chain))
    answer = as_condition(then)
    if not isinstance(answer, Called) or answer.calls.after or answer.calls.before:
        return then
    later = Called(answer.calls._replace(after=cause), SOME)
    if answer.times == SOME:
        return later
    return nodes.together([then, later]) if answer.times.least else then
