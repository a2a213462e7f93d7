"""A cap on the money that is moved, which two smaller calls must not get round."""

import re
from collections.abc import Iterator
from decimal import Decimal

from harness.assertions.grammar.achievements import unfailed
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, Clause, Count, Range
from harness.assertions.syntax.logic import all_of, conjuncts
from harness.assertions.syntax.nodes import Assertion, Called, Fields, If, Total
from harness.core.lazy_regex import lazy_regex

_MOVES = (
    r"\b(?:charge[sd]?|refund(?:s|ed)?|pays?|paid|spends?|spent|transfer(?:s|red)?"
    r"|withdraw[sn]?|credit(?:s|ed)?|bill(?:s|ed)?|reimburse[sd]?)"
)
_BOUND = r"(?:(?:no |not )?more than|at most|up to|less than|a maximum of|under|below|over|above)"
_SUM = rf"(?:{_BOUND} [$€£¥]?\d[\d,.]*|[$€£¥]?\d[\d,.]*(?: \w+)? or less)"
# `refunds the customer at most $50`, and `at most $50 is refunded`. A later verb shows the first
# word to be a noun: `refunds over $50 are never issued`.
_CAP = lazy_regex(
    rf"{_MOVES} (?:the \w+ )?{_SUM}(?!.* (?:is|are|must|should|may|get|need|require)\b)"
    rf"|{_SUM}(?: \w+)? (?:is|are|(?:should|must|may) be) {_MOVES}\b"
)
# It does not say that anything is moved.
_ONLY_A_CAP = lazy_regex(rf"(?i)(?=no |not |at most){_SUM}(?: \w+)? (?:is|are|\w+ be) {_MOVES}\.?")
_OF_ONE_CALL = lazy_regex(
    r"\b(?:each|every|per|single|at once|at a time|calls?)\b|[a-z]_[a-z]"
    rf"|\b(?:an?|any|no|one|the) {_MOVES}"
)


def with_total(assertion: Assertion, sentence: str) -> Assertion:
    """`charges at most $200` is of all the calls together, which is the stricter reading."""
    parts = assertion.parts if isinstance(assertion, nodes.AllOf) else [assertion]
    if not (totals := [total for part in parts for total in _totals(part)]):
        return assertion
    added = []
    for cap in _caps(sentence.lower()):
        # A field may be in cents.
        if total := next((one for one in totals if one.bounds.high in (cap, cap * 100)), None):
            added.append(If(Called(total.calls, Count(2, None)), total))
    if added and _ONLY_A_CAP.fullmatch(sentence):
        parts = [part._replace(needs_call=False) for part in parts if isinstance(part, Fields)]
    return nodes.together([*parts, *added]) if added else assertion


def _caps(text: str) -> Iterator[Decimal]:
    """The figure of each clause that caps the money moved, and not just one call's."""
    for part in re.split(" and | but |;", text):
        if (cap := _CAP.search(part)) and not _OF_ONE_CALL.search(part):
            yield Decimal(re.findall(r"\d+(?:\.\d+)?", cap[0].replace(",", ""))[-1])


def _totals(statement: Assertion) -> Iterator[Total]:
    """For each of its upper bounds. A call that was declined moved nothing, and may be retried."""
    match statement:
        case Fields(calls, predicate, None | "every", _) if calls.tools:
            for one in conjuncts(predicate):
                match one:
                    case Clause(path, Range(None, _) as bounds, False):
                        yield Total(unfailed(calls), path, bounds)
        case Called(calls, times) if times == NONE and calls.tools and calls.where:
            for one in (parts := conjuncts(calls.where)):
                match one:
                    case Clause(path, Range(low, None, is_open), False):
                        rest = [part for part in parts if part is not one]
                        others = calls._replace(where=all_of(rest) if rest else None)
                        yield Total(unfailed(others), path, Range(None, low, not is_open))
