"""Sentences with a clause before or after: `if`, `when`, `unless`, `before calling T`."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from harness.assertions.grammar import cued, order
from harness.assertions.grammar.arguments import field_clauses, is_impossible
from harness.assertions.grammar.assembly import fields_of, linked
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.joining import joined, statements, topic_of
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.owners import named_fields
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.records import is_of_record
from harness.assertions.grammar.retries import retries
from harness.assertions.grammar.selections import FAILED, SUCCEEDED, mentions, tool_lists
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    NONE,
    PRESENT,
    SOME,
    Clause,
    Count,
    Equals,
    Or,
    Range,
    all_of,
    clauses_of,
    negation,
)
from harness.assertions.syntax.english import DENIALS, word_set
from harness.assertions.syntax.nodes import (
    Assertion,
    Called,
    Calls,
    Document,
    Fields,
)

_LAST_VERBS = word_set("called used fails failed errors succeeds succeeded error")
_IF = "if|when|whenever|every time|each time|any time|anytime|in the event that|provided that"


def _as_condition(assertion: Assertion) -> Called | Document | None:
    match assertion:
        case Called() | Document():
            return assertion
        case Fields(calls, predicate, None | "some") if not calls.position:
            return Called(calls.having(predicate), SOME)
        case nodes.AnyOf(parts) if all(
            isinstance(one, Called) and one == Called(Calls(one.calls.tools), SOME) for one in parts
        ):
            return Called(Calls(tuple(tool for one in parts for tool in topic_of(one).tools)), SOME)
    return None


def _conditions(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    return [one for one in statements(cursor, at, topic) if not is_of_record(cursor, at, *one)]


def conditionals(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`if A is called, B was called first`, `when T f is V, g is W`."""
    if cursor.words[at] == "unless":
        for assertion, middle in _conditions(cursor, at + 1, None):
            needed = _as_condition(assertion)
            if cursor.words[middle] == "," and isinstance(needed, Called) and needed.times == SOME:
                for then, end in joined(cursor, middle + 1, Calls(needed.calls.tools)):
                    calls, otherwise = needed.calls, needed._replace(times=NONE)
                    # Of one tool, the exception is made call by call.
                    if calls.where and topic_of(then).tools == calls.tools:
                        otherwise = Called(calls._replace(where=negation(calls.where)), SOME)
                    is_ban = isinstance(then, Called) and then.times == NONE
                    if is_ban and order.is_prerequisite(calls) and otherwise.times == NONE:
                        yield order.waiting_for(topic_of(then), calls), end
                    else:
                        yield _implied(otherwise, then), end
    if not (start := cursor.take(at, f"{_IF}|where|wherever")) or _is_occasion(cursor, start):
        return
    for assertion, middle in _conditions(cursor, start, None):
        middle = cursor.skip(middle, "at all")
        link = cursor.take(middle, ", [then] it|then it")
        # `if T has a currency, it is EUR`
        if (
            link
            and isinstance(assertion, Fields)
            and isinstance(one := assertion.predicate, Clause)
            and one.condition == PRESENT
            and not one.negated
        ):
            field = cursor.vocabulary.field(assertion.calls.tools, one.path)
            for said, end in (
                chained(cursor, predicates(cursor, link, field), lambda _: ()) if field else ()
            ):
                yield (
                    Fields(assertion.calls.having(one), said.predicate, "every", needs_call=False),
                    end,
                )
        link = cursor.take(middle, ", [then]|then|->|=>|→")
        # After a verb that ends its clause, the comma is often left out.
        is_ended = cursor.words[middle - 1] in _LAST_VERBS
        is_ended = (
            is_ended
            or cursor.take(middle, f"(it|{order.AGENT}) [also] (must|should|has to|needs)") > 0
        )
        link = link or (middle if is_ended else 0)
        if link and isinstance(assertion, nodes.AllOf):
            yield from _if_all(cursor, link, assertion)
        if link and (condition := _as_condition(assertion)) is not None:
            if not {"exactly", "only", "just"} & {*cursor.words[:link]}:
                condition = _or_more(condition)
            # In `if A did not succeed, B is not called`, A may never have been tried.
            halves = cursor.words[:link], cursor.words[link:]
            is_guard = all(DENIALS & {*half} for half in halves)
            if is_guard and topic_of(condition).where == FAILED:
                condition = Called(topic_of(condition)._replace(where=SUCCEEDED), NONE)
            yield from _consequences(cursor, link, condition)


def _is_occasion(cursor: Cursor, at: int) -> bool:
    """`when calling T` and `when booking` say which calls are meant, and are no condition."""
    return cursor.words[at] == "calling" or bool(cued.described_gerunds(cursor, at))


def _if_all(cursor: Cursor, at: int, assertion: nodes.AllOf) -> Parses[Assertion]:
    """The rest of `if both A and B are called, A comes first`."""
    conditions = [one for one in map(_as_condition, assertion.parts) if isinstance(one, Called)]
    if len(conditions) != len(assertion.parts) or any(one.times != SOME for one in conditions):
        return
    for then, end in statements(cursor, at, Calls()):
        if isinstance(then, nodes.Placed):
            others = [one.calls for one in conditions if one.calls != then.calls]
            if len(others) != 1 or len(conditions) != 2 or then.position not in (1, -1):
                continue
            then = nodes.InOrder((then.calls, others[0])[:: then.position])
        for condition in reversed(conditions):
            then = nodes.If(condition, then)
        yield then, end


def _or_more(condition: Called | Document) -> Called | Document:
    """What fails three times has failed twice."""
    if isinstance(condition, Called) and 0 < condition.times.least == condition.times.most:
        return condition._replace(times=Count(condition.times.least, None))
    return condition


def _consequences(cursor: Cursor, at: int, condition: Called | Document) -> Parses[Assertion]:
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
        partner = _as_condition(then)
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
            # `if A succeeds, B is called` has B follow it, unlike `B was called`.
            is_sequel = (
                is_called and calls.where == SUCCEEDED and topic_of(then).tools != calls.tools
            )
            then = (
                _in_answer(then, calls)
                if is_sequel and not cursor.has("was|been|too|also")
                else then
            )
            yield _each_time(cursor, _implied(condition, then)), end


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
    partner = _as_condition(found.then)
    if isinstance(partner, Called) and partner.times == found.condition.times == SOME:
        return nodes.Balanced(partner.calls, found.condition.calls, Range(Decimal(0)))
    return found


def _implied(condition: Called | Document, then: Assertion) -> Assertion:
    """Where both halves are about one tool, they are about the same call."""
    calls = topic_of(condition)
    if isinstance(condition, Called) and condition.times == SOME:
        is_retry = calls.where == FAILED and not any(
            one.is_of_answer for one in nodes.clauses_in(then)
        )
        if isinstance(then, Fields) and then.calls == Calls(calls.tools):
            # `if it deploys to production, it also deploys to staging`
            is_second = is_impossible(all_of([calls.where, then.predicate]))
            if not (is_second or (is_retry and _as_condition(then))):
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
    answer = _as_condition(then)
    if not isinstance(answer, Called) or answer.calls.after or answer.calls.before:
        return then
    later = Called(answer.calls._replace(after=cause), SOME)
    if answer.times == SOME:
        return later
    return nodes.together([then, later]) if answer.times.least else then


def with_trailing_condition(
    cursor: Cursor, at: int, then: Assertion, first: int
) -> Parses[Assertion]:
    """`dry_run is true when environment is production`, `T is called only if U succeeded`."""
    if start := cursor.take(at, "[,] if [,] and only if [,]"):
        for assertion, end in statements(cursor, start, Calls()):
            left, right = _as_condition(then), _as_condition(assertion)
            if left and right and topic_of(left).tools != topic_of(right).tools:
                needs: Assertion = nodes.If(left, right)
                if left == Called(topic_of(left), SOME) and right == Called(topic_of(right), SOME):
                    is_awaited = order.is_prerequisite(topic_of(right))
                    needs = (
                        order.waiting_for(topic_of(left), topic_of(right)) if is_awaited else needs
                    )
                yield nodes.together([nodes.If(right, left), needs]), end
    start = cursor.take(at, f"[,] ({_IF}|only (if|when))")
    if _is_occasion(cursor, start):
        return
    if not start or isinstance(then, nodes.AnyOf) or {"and", "but"} & {*cursor.words[first:at]}:
        return
    if _has_alternative(cursor, first, at, then):
        return
    is_only = "only" in cursor.words[first:start]
    if isinstance(then, nodes.Only):
        then = Called(Calls(then.tools), SOME)
    elif is_only and isinstance(then, Fields) and not then.needs_call:
        then = Fields(then.calls, then.predicate)
    for assertion, end in _conditions(cursor, start, Calls(topic_of(then).tools)):
        if not is_only and (condition := _as_condition(assertion)) is not None:
            yield _each_time(cursor, _implied(condition, then)), end
        elif is_only and isinstance(then, Document):
            yield nodes.If(then, _as_condition(assertion) or assertion), end
        elif (
            is_only
            and isinstance(condition := _as_condition(then), Called)
            and condition.times == SOME
        ):
            needed = _as_condition(assertion)
            if (
                isinstance(needed, Called)
                and needed.times == SOME
                and needed.calls.tools != condition.calls.tools
            ):
                # What a call depends on has to have happened by then.
                found = order.waiting_for(condition.calls, needed.calls)
                if cursor.has("also|too|as well") and not order.is_prerequisite(needed.calls):
                    found = nodes.If(condition, needed)
                yield found, cursor.skip(end, order.EARLIER)
            elif isinstance(assertion, Fields) and assertion.calls.position:
                # `only if the last A succeeds`
                awaited = Calls(assertion.calls.tools, assertion.predicate)
                early = [order.waiting_for(condition.calls, awaited)]
                early = early if order.is_outcome(awaited) else []
                yield nodes.together([_implied(condition, assertion), *early]), end
            elif (
                isinstance(needed, Called)
                and needed.calls.where == FAILED
                and needed.times.least > 1
            ):
                nth = needed.calls._replace(position=needed.times.least)
                yield Called(condition.calls._replace(before=nth), NONE), end
            elif not isinstance(assertion, nodes.Placed):
                yield _implied(condition, assertion), end


def _has_alternative(cursor: Cursor, first: int, end: int, then: Assertion) -> bool:
    """In `is at most 400, or 800 if …`, the condition is of the last alternative alone."""
    commas = [at for at in range(first, end) if cursor.words[at] == ","]
    if len(commas) == 1 and cursor.words[commas[0] + 1] == "or":
        return True
    whole = getattr(then, "predicate", None)
    kinds = {type(one.condition) for one in clauses_of(whole)}
    return isinstance(whole, Or) and kinds == {Range, Equals}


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
    if not isinstance(called := _as_condition(then), Called):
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
