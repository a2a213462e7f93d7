"""Sentences with a condition before or after: `if`, `when`, `unless`."""

from harness.assertions.grammar import cued, order
from harness.assertions.grammar.chains import chained
from harness.assertions.grammar.consequences import conditional, consequences, implied
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.joining import as_condition, joined, statements, topic_of
from harness.assertions.grammar.predicates import predicates
from harness.assertions.grammar.records import is_of_record
from harness.assertions.grammar.selections import FAILED, SUCCEEDED
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    NONE,
    PRESENT,
    SOME,
    Clause,
    Count,
    Equals,
    Or,
    Range,
)
from harness.assertions.syntax.english import DENIALS, word_set
from harness.assertions.syntax.logic import clauses_of, negation
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Document, Fields

_LAST_VERBS = word_set("called used fails failed errors succeeds succeeded error")
_IF = "if|when|whenever|every time|each time|any time|anytime|in the event that|provided that"


def _conditions(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    return [one for one in statements(cursor, at, topic) if not is_of_record(cursor, at, *one)]


def conditionals(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`if A is called, B was called first`, `when T f is V, g is W`."""
    if cursor.words[at] == "unless":
        for assertion, middle in _conditions(cursor, at + 1, None):
            needed = as_condition(assertion)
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
                        yield implied(otherwise, then), end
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
        if link and (condition := as_condition(assertion)) is not None:
            if not {"exactly", "only", "just"} & {*cursor.words[:link]}:
                condition = _or_more(condition)
            # In `if A did not succeed, B is not called`, A may never have been tried.
            halves = cursor.words[:link], cursor.words[link:]
            is_guard = all(DENIALS & {*half} for half in halves)
            if is_guard and topic_of(condition).where == FAILED:
                condition = Called(topic_of(condition)._replace(where=SUCCEEDED), NONE)
            yield from consequences(cursor, link, condition)


def _is_occasion(cursor: Cursor, at: int) -> bool:
    """`when calling T` and `when booking` say which calls are meant, and are no condition."""
    return cursor.words[at] == "calling" or bool(cued.described_gerunds(cursor, at))


def _if_all(cursor: Cursor, at: int, assertion: nodes.AllOf) -> Parses[Assertion]:
    """The rest of `if both A and B are called, A comes first`."""
    conditions = [one for one in map(as_condition, assertion.parts) if isinstance(one, Called)]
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


def with_trailing_condition(
    cursor: Cursor, at: int, then: Assertion, first: int
) -> Parses[Assertion]:
    """`dry_run is true when environment is production`, `T is called only if U succeeded`."""
    if start := cursor.take(at, "[,] if [,] and only if [,]"):
        for assertion, end in statements(cursor, start, Calls()):
            left, right = as_condition(then), as_condition(assertion)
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
        if not is_only and (condition := as_condition(assertion)) is not None:
            yield conditional(cursor, condition, then), end
        elif is_only and isinstance(then, Document):
            yield nodes.If(then, as_condition(assertion) or assertion), end
        elif (
            is_only
            and isinstance(condition := as_condition(then), Called)
            and condition.times == SOME
        ):
            needed = as_condition(assertion)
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
                yield nodes.together([implied(condition, assertion), *early]), end
            elif (
                isinstance(needed, Called)
                and needed.calls.where == FAILED
                and needed.times.least > 1
            ):
                nth = needed.calls._replace(position=needed.times.least)
                yield Called(condition.calls._replace(before=nth), NONE), end
            elif not isinstance(assertion, nodes.Placed):
                yield implied(condition, assertion), end


def _has_alternative(cursor: Cursor, first: int, end: int, then: Assertion) -> bool:
    """In `is at most 400, or 800 if …`, the condition is of the last alternative alone."""
    commas = [at for at in range(first, end) if cursor.words[at] == ","]
    if len(commas) == 1 and cursor.words[commas[0] + 1] == "or":
        return True
    whole = getattr(then, "predicate", None)
    kinds = {type(one.condition) for one in clauses_of(whole)}
    return isinstance(whole, Or) and kinds == {Range, Equals}
