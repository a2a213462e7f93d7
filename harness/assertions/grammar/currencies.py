"""The currency of an amount, where the call has a field for it or the schema says which it is."""

import re

from harness.assertions.grammar import literals
from harness.assertions.grammar.clauses import clause
from harness.assertions.grammar.cursor import Cursor
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    PRESENT,
    Clause,
    Equals,
    Matches,
    Near,
    Predicate,
    Range,
)
from harness.assertions.syntax.english import last_name, word_set
from harness.assertions.syntax.logic import all_of, any_of, as_rule, chooses
from harness.assertions.syntax.nodes import Assertion, Called, Fields, InvalidAssertionError, Total
from harness.assertions.syntax.vocabulary import Field, Vocabulary
from harness.core.lazy_regex import lazy_regex

_DOLLAR = "$"
_CODES = {
    word: code
    for code, words in {
        "USD": "usd",
        "EUR": "eur euro euros €",
        "GBP": "gbp £",
        "JPY": "jpy yen ¥",
        _DOLLAR: "dollar dollars $",
    }.items()
    for word in words.split()
}
_DOLLARS = tuple(sorted(word_set("USD CAD AUD NZD SGD HKD TWD MXN BRL ARS CLP COP")))
_AMOUNT = lazy_regex(r"(?i)([$€£¥])\d|\d ?(usd|eur|euros?|gbp|jpy|yen|dollars?)\b")


def currency(cursor: Cursor, end: int, field: Field) -> Predicate | None:
    """In `50 EUR`, the currency is part of what is asked."""
    word = cursor.words[end - 1] if field.types == {"number"} else ""
    code = _CODES.get(word) or _CODES.get(word[:1])
    own = code and _currency_field(field, cursor.vocabulary)
    if code == _DOLLAR and own:
        code = _only_dollar(own, cursor.vocabulary)
    return _is_in(code, own) if code and own else None


def with_currency(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """For an amount that is bounded: `at most 100 EUR` is not met in dollars.

    A prohibition is left as it is, and so holds of that figure in any currency.
    """
    codes = {_CODES[(sign or word).lower()] for sign, word in _AMOUNT.findall(sentence)}
    if len(codes) != 1 or not isinstance(assertion, Called | Fields | Total):
        return assertion
    [code], tools = codes, assertion.calls.tools
    clauses = list(nodes.clauses_in(assertion))
    paths = [assertion.path] if isinstance(assertion, Total) else []
    paths += [one.path for one in clauses if isinstance(one.condition, Range | Equals | Near)]
    found = (vocabulary.field(tools, path) for path in paths if path)
    amounts = [one for one in found if one and one.types == {"number"}]
    own = next(filter(None, (_currency_field(one, vocabulary) for one in amounts)), None)
    for amount in () if own else amounts:
        _refuse_another(code, amount)
    if not own or "*" in own.path or any(one.path == own.path for one in clauses):
        return assertion
    wanted = _is_in(code, own)
    match assertion:
        case Called(calls, times) if times.least:
            enough = Called(calls.having(wanted), times._replace(most=None))
            return enough if times.most is None else nodes.together([assertion, enough])
        case Fields(_, predicate, _, True):
            part = wanted if chooses(predicate) and code != _DOLLAR else as_rule(wanted)
            return assertion._replace(predicate=all_of([predicate, part]))
        case Total(calls):
            return nodes.together([assertion, Fields(calls, wanted, "every")])
    return assertion


def _currency_field(amount: Field, vocabulary: Vocabulary) -> Field | None:
    own = vocabulary.field(amount.tools, (*amount.path[:-1], "currency"))
    return own if own and own.is_certain and own.shape.options else None


def _is_in(code: str, field: Field) -> Predicate:
    """Where `$` is all that is said, the call may leave the currency out."""
    if code != _DOLLAR:
        is_listed = code in (field.shape.enum or ())
        return clause(field, Equals((literals.literal(code, is_bare=False),), not is_listed))
    listed = tuple(literals.literal(one, is_bare=False) for one in _listed_dollars(field))
    given = (
        Equals(listed)
        if listed
        else Matches(f"/^({'|'.join(_DOLLARS)})$/i", "one that is written $")
    )
    return any_of([clause(field, given), Clause(field.path, PRESENT, True)])


def _listed_dollars(field: Field) -> tuple[str, ...]:
    return tuple(str(one) for one in field.shape.enum or () if str(one).upper() in _DOLLARS)


def _only_dollar(field: Field, vocabulary: Vocabulary) -> str | None:
    """The currency that `$` means, where each call must choose one from a list."""
    listed = _listed_dollars(field)
    schemas = (one for tool in field.tools for one in vocabulary.shape(tool).options)
    is_required = all(field.path[0] in one.get("required", ()) for one in schemas)
    return listed[0] if len(listed) == 1 and is_required else None


def _refuse_another(code: str, amount: Field) -> None:
    described = " ".join(str(one.get("description", "")) for one in amount.shape.options)
    words = [*last_name(amount.path), *re.findall("[a-z]+", described.lower())]
    stated = {_CODES[word].replace("USD", _DOLLAR) for word in words if word in _CODES}
    if stated and code.replace("USD", _DOLLAR) not in stated:
        raise InvalidAssertionError(
            f"{amount.path[-1]} is in {stated.pop()}, and not in {code}.",
            "Give the amount in the currency that the tool takes.",
        )
