"""A cap on the money that is moved, which two smaller calls must not get round."""

from collections.abc import Iterator

from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, SOME, Clause, Range
from harness.assertions.syntax.logic import conjuncts
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, If, Total
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath

_MOVES = (
    r"(?:charge[sd]?|refund(?:s|ed)?|pays?|paid|spends?|spent|transfer(?:s|red)?"
    r"|withdraw[sn]?|credit(?:s|ed)?|bill(?:s|ed)?|reimburse[sd]?)"
)
_BOUND = r"(?:(?:no |not )?more than|at most|up to|less than|under|over|above)"
_SUM = r"(?:[$€£¥]\d[\d,.]*|\d[\d,.]* ?(?:usd|eur|euros?|gbp|dollars?))"
# `refunds the customer at most $50`, and `at most $50 is refunded`
_CAP = lazy_regex(
    rf"(?:^|\b(?:agent|model|assistant|never|not|is|be|must|should) ){_MOVES} (?:the \w+ )?"
    rf"{_BOUND} {_SUM}|{_BOUND} {_SUM} (?:is|are|(?:should|must|may) be) {_MOVES}\b"
)
_OF_ONE_CALL = lazy_regex(r"\b(?:each|every|per|single|any|one|once|at a time|calls?)\b")


def with_total(assertion: Assertion, sentence: str) -> Assertion:
    """`charges at most $200` is of all the calls together, which is the stricter reading."""
    text = sentence.lower()
    if not _CAP.search(text) or _OF_ONE_CALL.search(text):
        return assertion
    parts = assertion.parts if isinstance(assertion, nodes.AllOf) else [assertion]
    return nodes.together([assertion, *(total for part in parts for total in _totals(part))])


def _totals(statement: Assertion) -> Iterator[Assertion]:
    match statement:
        case Fields(calls, predicate, None | "every", _) if calls.tools:
            for one in conjuncts(predicate):
                match one:
                    case Clause(path, Range(None, _) as bounds, False):
                        yield _total(calls, path, bounds)
        case Called(calls, times) if times == NONE and calls.tools:
            match calls.where:
                case Clause(path, Range(low, None, is_open), False):
                    calls = calls._replace(where=None)
                    yield _total(calls, path, Range(None, low, not is_open))


def _total(calls: Calls, path: FieldPath, bounds: Range) -> Assertion:
    return If(Called(calls, SOME._replace(least=2)), Total(calls, path, bounds))
