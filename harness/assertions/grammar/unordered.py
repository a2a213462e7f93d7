"""What is said of some calls with no word of order: how many there are, and what they hold."""

from harness.assertions.grammar.moods import PLAIN, Mood
from harness.assertions.grammar.order import Manner
from harness.assertions.grammar.selections import Mention
from harness.assertions.syntax.conditions import (
    CONSTANT,
    NONE,
    ONCE,
    PRESENT,
    REPEATED,
    SOME,
    TOOL_NAME,
    Clause,
    Count,
    Predicate,
    Recurs,
)
from harness.assertions.syntax.logic import chooses, clauses_of, conjuncts, negation
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, together
from harness.jsondata.paths import FieldPath


def is_varied(predicate: Predicate | None) -> bool:
    """Whether it asks for a value that differs from call to call."""
    return any(one.condition == REPEATED and one.negated for one in clauses_of(predicate))


def fewer(count: Count | None) -> Count | None:
    """What `never` makes of a count: `never twice` is at most once."""
    if count is None or count == ONCE:
        return NONE
    return Count(0, count.least - 1) if count.least and count.most in (None, count.least) else None


def unordered(mention: Mention, where: Predicate | None, manner: Manner) -> Assertion | None:
    """That the calls which meet `where` are made, or are not, or are made so often."""
    calls, count = mention.calls, manner.times
    if (
        (manner.every or (mention.quantifier == "any" and not manner.negated and calls.where))
        and where
        and not count
    ):
        return fields_of(mention, where, Mood(frozenset({"always"})))
    if calls.position and where and not count:
        return fields_of(
            mention,
            where,
            Mood(frozenset({"not"} if manner.negated else ())),
            negate=manner.negated,
        )
    calls = calls.having(where)
    times = fewer(count) if manner.negated else count
    if manner.negated and times is None:
        return None
    is_each_tool = mention.is_of_tools and (manner.every or manner.negated) and count
    if is_each_tool or manner.in_a_row:
        calls = calls.having(Clause((TOOL_NAME,), CONSTANT))
    if any(one.condition == CONSTANT for one in clauses_of(calls.where)):
        return _alike(calls, times, manner)
    if times:
        # `twice with different f` leaves no room for a third call.
        if (manner.only or is_varied(where)) and times.least == times.most and calls.where:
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
    if mention.is_plural and where and not mention.quantifier:
        return fields_of(mention, where, PLAIN)
    if calls.where and calls.tools and not calls.position:
        is_some = mention.quantifier in ("some", "any") and not all(
            map(chooses, conjuncts(calls.where))
        )
        return Fields(
            calls._replace(where=None), calls.where, "some" if is_some and mention.is_call else None
        )
    return Called(calls, SOME)


def _alike(calls: Calls, times: Count | None, manner: Manner) -> Assertion | None:
    """Calls to the same tool, or `with the same f`: how often, and whether in a row."""
    same, plain = list(clauses_of(calls.where)), calls._replace(where=None)
    paths = {one.path for one in same if one.path != (TOOL_NAME,)}
    if len(paths) > 1 or any(one.condition != CONSTANT or one.negated for one in same):
        return None
    path = paths.pop() if paths else (TOOL_NAME,)
    if times and times.most is not None and not times.least:
        return recurring(plain, path, max(times.most, 1) + 1, NONE, in_a_row=manner.in_a_row)
    if manner.in_a_row and times and times.least > 1:
        too_many = times.most and recurring(plain, path, times.most + 1, NONE, in_a_row=True)
        enough = recurring(plain, path, times.least, SOME, in_a_row=True)
        return together([enough, too_many]) if too_many else enough
    if manner.negated or manner.in_a_row or path == (TOOL_NAME,) or not calls.tools:
        return None
    return together(
        [*([Called(plain, times)] if times else []), Fields(plain, Clause(path, CONSTANT))]
    )


def recurring(
    calls: Calls, path: FieldPath, nth: int = 2, times: Count = NONE, *, in_a_row: bool = False
) -> Called:
    """How many calls have a value for the nth time. By default: no value comes twice."""
    condition = REPEATED if nth == 2 and not in_a_row else Recurs(nth, in_a_row)
    return Called(calls.having(Clause(path, condition)), times)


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
        found = Called(calls.having(predicate), count)
        if not (mention.is_indefinite and count == ONCE):
            return found
        # `a single refund is at most 500` may bound each of many.
        return together([found, Called(calls, count)]) if chooses(predicate) else None
    is_needed = any(one.condition == PRESENT for one in clauses_of(predicate))
    if mention.is_indefinite and "must" in mood.roles and (is_needed or not chooses(predicate)):
        return Fields(calls, predicate, "every", needs_call=not (calls.where or mood.forbids))
    if (
        quantifier in ("some", "any")
        and calls.where
        and (quantifier == "any" or "must" in mood.roles)
    ):
        # `any T over 25 must …` is a rule for each such call.
        return Fields(calls, predicate, "every", needs_call=False)
    if quantifier == "any" and "must" in mood.roles:
        return Fields(calls, predicate, "every", needs_call=False)
    quantifier = quantifier or ("some" if "eventually" in mood.roles else "")
    # `a charge only has currency USD` is about charges in general.
    is_general = mood.negated or mood.always or (mood.only and mention.is_indefinite)
    if quantifier in ("some", "any") and not is_general:
        is_default = all(map(chooses, conjuncts(predicate)))
        return Fields(calls, predicate, None if is_default else "some")
    every = quantifier in ("every", "all", "both") or mood.always or mood.only or mood.forbids
    # `T calls with f V have a g` is a rule for each such call.
    every = every or (not calls.position and (mention.is_plural or bool(calls.where)))
    whole = Fields(calls, predicate, "every" if every else None, not (mood.forbids or mood.only))
    return together([Called(calls, Count(2, 2)), whole]) if quantifier == "both" else whole
