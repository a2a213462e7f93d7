"""Words that reach beyond the call or the element that they stand by: `not`, `only`, `in total`."""

from decimal import Decimal

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    NONE,
    PRESENT,
    Clause,
    Contains,
    Equals,
    Range,
    all_of,
    chooses,
    clauses_of,
    conjuncts,
    negation,
)
from harness.assertions.syntax.nodes import Assertion, Called, Fields, Total, together
from harness.assertions.syntax.values import Value
from harness.jsondata.paths import FieldPath

_IN_TOTAL = "in (total|sum|aggregate)|overall|altogether|combined|all told|between them"


def widened(cursor: Cursor, assertion: Assertion) -> Assertion | None:
    """A statement with what such words add. None where that is not clear."""
    if not isinstance(assertion, Fields):
        return assertion
    if any(cursor.take(at, _IN_TOTAL) for at in range(cursor.end)) and any(
        map(_is_amount, clauses_of(assertion.predicate))
    ):
        return _as_total(assertion)
    is_only = "only" in cursor.words and not {"if", "when"} & {*cursor.words}
    return (
        _with_only(cursor, assertion)
        if is_only and not assertion.needs_call
        else _with_exclusions(assertion)
    )


def _is_amount(one: Clause) -> bool:
    values = getattr(one.condition, "values", ())
    return isinstance(one.condition, Range) or any(isinstance(v.data, Decimal) for v in values)


def _as_total(assertion: Fields) -> Total | None:
    """`in total, T pays no more than 300`."""
    one = assertion.predicate
    if not isinstance(one, Clause) or assertion.calls.position:
        return None
    match one.condition:
        case Range(low, high, is_open) if one.negated and None in (low, high):
            return Total(assertion.calls, one.path, Range(high, low, not is_open))
        case Range() as bounds if not one.negated:
            return Total(assertion.calls, one.path, bounds)
        case Equals([value]) if not one.negated and one.path[0] != ANY_ARGUMENT:
            return Total(assertion.calls, one.path, Range(value.data, value.data))
    return None


def _with_exclusions(assertion: Fields) -> Assertion:
    """In `f is V, not W`, the denial covers the other calls too: of that one it says nothing."""
    if assertion.quantifier or assertion.calls.position:
        return assertion
    parts = conjuncts(assertion.predicate)
    values = [
        p for p in parts if isinstance(p, Clause) and isinstance(p.condition, Equals | Contains)
    ]
    pinned = {one.path for one in values if chooses(one)}
    if not (denials := [one for one in values if one.negated and one.path in pinned]):
        return assertion
    rest = [part for part in parts if part not in denials]
    others = [p for p in rest if chooses(p) and getattr(p, "path", None) not in pinned]
    scope = assertion.calls.having(all_of(others) if others else None)
    bans = (Called(scope.having(negation(one)), NONE) for one in denials)
    return together([assertion._replace(predicate=all_of(rest)), *bans])


def _with_only(cursor: Cursor, assertion: Fields) -> Assertion | None:
    """`only goes to A and B`, where `to` is a list, leaves no room for another element."""
    allowed: dict[FieldPath, list[Value]] = {}
    rest = []
    for part in conjuncts(assertion.predicate):
        members = list(clauses_of(part))
        path = members[0].path
        field = cursor.vocabulary.field(assertion.calls.tools, path) if path else None
        values = [
            one.condition.value
            for one in members
            if isinstance(one.condition, Contains) and isinstance(one.condition.value, Value)
            if one.path == path and not one.negated
        ]
        if field and field.is_list and len(values) == len(members):
            allowed.setdefault(field.element.path, []).extend(values)
        else:
            rest.append(part)
    # `only sets f` denies other fields, and `is only called with an f` does not.
    if (
        any(getattr(part, "condition", None) == PRESENT for part in rest)
        and "with" not in cursor.words
    ):
        return None
    lists = (Clause(at, Equals(tuple(values)), elements="every") for at, values in allowed.items())
    return assertion._replace(predicate=all_of([*rest, *lists]))
