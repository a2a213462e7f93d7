"""What `not` and `only` rule out beyond the call or the element that they are said of."""

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.syntax.conditions import (
    NONE,
    Clause,
    Contains,
    Equals,
    all_of,
    chooses,
    clauses_of,
    conjuncts,
    negation,
)
from harness.assertions.syntax.nodes import Assertion, Called, Fields, together
from harness.assertions.syntax.values import Value
from harness.jsondata.paths import FieldPath


def with_exclusions(assertion: Assertion) -> Assertion:
    """In `f is V, not W`, the denial covers the other calls too: of that one it says nothing."""
    if not isinstance(assertion, Fields) or assertion.quantifier or assertion.calls.position:
        return assertion
    parts = conjuncts(assertion.predicate)
    values = [p for p in parts if isinstance(p, Clause) and isinstance(p.condition, Equals)]
    pinned = {one.path for one in values if not one.negated}
    if not (denials := [one for one in values if one.negated and one.path in pinned]):
        return assertion
    rest = [part for part in parts if part not in denials]
    others = [p for p in rest if chooses(p) and getattr(p, "path", None) not in pinned]
    scope = assertion.calls.having(all_of(others) if others else None)
    bans = (Called(scope.having(negation(one)), NONE) for one in denials)
    return together([assertion._replace(predicate=all_of(rest)), *bans])


def with_only(cursor: Cursor, assertion: Assertion) -> Assertion:
    """`only goes to A and B`, where `to` is a list, leaves no room for another element."""
    if not isinstance(assertion, Fields) or assertion.needs_call or "only" not in cursor.words:
        return assertion
    if {"if", "when"} & {*cursor.words}:
        return assertion
    allowed: dict[FieldPath, list[Value]] = {}
    rest = []
    for part in conjuncts(assertion.predicate):
        members = list(clauses_of(part))
        field = members[0].path and cursor.vocabulary.field(assertion.calls.tools, members[0].path)
        sought = [
            one.condition.value
            for one in members
            if isinstance(one.condition, Contains)
            and not one.negated
            and one.path == members[0].path
        ]
        values = [one for one in sought if isinstance(one, Value)]
        if field and field.is_list and len(values) == len(members):
            allowed.setdefault(field.element.path, []).extend(values)
        else:
            rest.append(part)
    lists = (
        Clause(path, Equals(tuple(values)), elements="every") for path, values in allowed.items()
    )
    return assertion._replace(predicate=all_of([*rest, *lists]))
