"""Joining, negating and taking apart predicates."""

from collections.abc import Callable, Iterable, Iterator

from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    PRESENT,
    And,
    Clause,
    Compared,
    Contains,
    Equals,
    HasKeys,
    Is,
    Matches,
    Meets,
    Near,
    Or,
    Predicate,
    Reference,
    SameItems,
    Size,
    Timed,
)
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath

# Like `one of`, a kind of day is a rule for every call.
_SET_OF_DAYS = lazy_regex("(?i)week(?:day|end)|(?:business|working) day")


def all_of(parts: Iterable[Predicate | None]) -> Predicate:
    """The conjunction, flattened."""
    flat = tuple(one for part in parts if part for one in conjuncts(part))
    return flat[0] if len(flat) == 1 else And(flat)


def any_of(parts: Iterable[Predicate]) -> Predicate:
    """The disjunction, flattened."""
    flat = tuple(one for part in parts for one in (part.parts if isinstance(part, Or) else [part]))
    return flat[0] if len(flat) == 1 else Or(flat)


def conjuncts(predicate: Predicate) -> tuple[Predicate, ...]:
    """The parts that must all hold."""
    return predicate.parts if isinstance(predicate, And) else (predicate,)


def clauses_of(predicate: Predicate | None) -> Iterator[Clause]:
    """Every clause, at any depth."""
    if isinstance(predicate, Clause):
        yield predicate
    elif predicate:
        for part in predicate.parts:
            yield from clauses_of(part)


def mapped(predicate: Predicate, change: Callable[[Clause], Predicate]) -> Predicate:
    """The predicate with each clause changed."""
    if isinstance(predicate, Clause):
        return change(predicate)
    parts = (mapped(part, change) for part in predicate.parts)
    return all_of(parts) if isinstance(predicate, And) else any_of(parts)


def on_some_element(predicate: Predicate) -> Predicate:
    """What is said of `items.*.f` and `items.*.g`, said of one and the same element."""
    paths = [clause.path for clause in clauses_of(predicate)]
    if "*" not in paths[0]:
        return predicate
    outer = paths[0][: paths[0].index("*") + 1]
    if isinstance(predicate, Clause):
        return predicate._replace(elements=predicate.elements or "any")
    if any(path[: len(outer)] != outer for path in paths):
        return predicate
    inner = mapped(predicate, lambda one: Clause(one.path[len(outer) :], *one[1:3]))
    return Clause(outer, Meets(inner), elements="any")


def split_by_answer(predicate: Predicate | None) -> tuple[list[Predicate], list[Predicate]]:
    """Its parts about what a call was given, and those about what it got back."""
    parts = conjuncts(predicate) if predicate else ()
    answers = [part for part in parts if all(one.is_of_answer for one in clauses_of(part))]
    return [part for part in parts if part not in answers], answers


def references_in(predicate: Predicate | None) -> Iterator[Reference]:
    """The values from elsewhere that it speaks of."""
    for clause in clauses_of(predicate):
        match clause.condition:
            case Compared(reference) | Contains(Reference() as reference):
                yield reference


def negation(predicate: Predicate) -> Predicate:
    """What `not` makes of a predicate. Under `*`, it then speaks of every element."""
    if isinstance(predicate, Clause):
        return Clause(predicate.path, predicate.condition, not predicate.negated)
    parts = map(negation, predicate.parts)
    return any_of(parts) if isinstance(predicate, And) else all_of(parts)


def as_rule(predicate: Predicate) -> Predicate:
    """The same, made to hold in every call where it would otherwise choose one."""
    return mapped(
        predicate,
        lambda one: one._replace(elements=one.elements or "every") if chooses(one) else one,
    )


def chooses(predicate: Predicate) -> bool:
    """Whether it picks calls out (`is`, `contains`, `present`), and is no rule for them all."""
    if not isinstance(predicate, Clause):
        is_set = isinstance(predicate, Or) and all(
            isinstance(clause.condition, Equals | Timed) for clause in clauses_of(predicate)
        )
        return not is_set and all(map(chooses, predicate.parts))
    if predicate.negated or predicate.elements == "every":
        return False
    match predicate.condition:
        case Equals(values):
            return len(values) == 1
        case Contains(_, where):
            return where in ("anywhere", "heading")
        case Size(unit, size):
            return size.least == size.most and unit in ("item", "length")
        case Timed(relation, when):
            return relation in ("at", "on", "within") and not _SET_OF_DAYS.search(when)
        case Matches(_, meaning):
            return not meaning
        case Is(what):
            return what == "present"
    return isinstance(predicate.condition, SameItems | Near | HasKeys | Meets)


def do_not_combine(one: Predicate, other: Predicate) -> bool:
    """Whether a second phrase goes back to a field of the first, and so is no further argument."""
    pinned = {
        c.path for c in clauses_of(one) if c.condition == PRESENT or isinstance(c.condition, Equals)
    }
    pinned.discard((ANY_ARGUMENT,))
    again = any(c.path[: len(path)] == path for c in clauses_of(other) for path in pinned)
    # In `has 2 items with quantity 5`, the second phrase says which items are meant.
    wholes = {c.path for c in clauses_of(one)}
    lists = _lists_in(other)
    narrows = bool(lists) and not wholes.isdisjoint({*lists, (ANY_ARGUMENT,)})
    return again or narrows or splits_element(one, other)


def splits_element(one: Predicate | None, other: Predicate | None) -> bool:
    """Whether both speak of one list's elements, and so might be met by different ones."""
    return bool(_lists_in(one) & _lists_in(other))


def _lists_in(predicate: Predicate | None) -> set[FieldPath]:
    """The lists whose elements it speaks of."""
    return {one.path[: one.path.index("*")] for one in clauses_of(predicate) if "*" in one.path}
