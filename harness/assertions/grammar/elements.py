"""Some of a list's elements: `the last stop`, `two of the stops`, `the tier named VIP`."""

from collections.abc import Iterator

from harness.assertions.grammar import counting, names
from harness.assertions.grammar.arguments import ELEMENTS, about_element, arguments
from harness.assertions.grammar.clauses import Said, Tools, clause
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import PLAIN
from harness.assertions.grammar.names import ELEMENT
from harness.assertions.grammar.unnamed import value_in_element
from harness.assertions.syntax.conditions import Clause, Is, Items, Meets, Predicate
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.logic import (
    all_of,
    chooses,
    clauses_of,
    mapped,
    negation,
    references_in,
)
from harness.assertions.syntax.vocabulary import Field

_OF_LIST = f"[({ELEMENT}|one) (in|of)|of] [the|its]"


def element_clauses(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """The elements, and a predicate on them."""
    counts = [(count, cursor.skip(end, _OF_LIST)) for count, end in counting.counts(cursor, at)]
    last = cursor.take(at, f"the (last|final) {_OF_LIST}")
    # `one of the stops` is at least one, which is read with `any`.
    counts = [] if cursor.pick(at, ELEMENTS) else counts
    for count, start in [*counts, *([(None, last)] if last else [])]:
        for field, middle in _lists(cursor, start, tools):
            for said, end in about_element(cursor, middle, field.element):
                if inner := _relative(said.predicate, field):
                    yield said._replace(predicate=clause(field, Items(inner, count)), verb=""), end
    quantifier, start = cursor.pick(at, ELEMENTS) or ("", cursor.skip(at, "the"))
    # `any item with sku A has …` is said of each such item, unlike `some item`.
    quantifier = "every" if cursor.words[at] == "any" else quantifier
    for field, which, middle in _described(cursor, start, tools):
        for said, end in about_element(cursor, middle, field.element):
            if found := _of_described(field, which, said, quantifier):
                yield Said(found, PLAIN, field), end


def _of_described(field: Field, which: Predicate, said: Said, quantifier: str) -> Predicate | None:
    """With no quantifier, there is such an element, and none of them is otherwise."""
    example = some_element(all_of([which, said.predicate]), field)
    exception = some_element(all_of([which, negation(said.predicate)]), field)
    if not (example and exception):
        return None
    if quantifier == "no":
        return negation(example)
    if quantifier == "every":
        return negation(exception)
    if quantifier:
        return example
    return (
        all_of([example, negation(exception)]) if chooses(said.predicate) else negation(exception)
    )


def _lists(cursor: Cursor, at: int, tools: Tools) -> Iterator[tuple[Field, int]]:
    return (one for one in names.fields(cursor, at, tools, ()) if one[0].is_list)


def _described(cursor: Cursor, at: int, tools: Tools) -> Iterator[tuple[Field, Predicate, int]]:
    """`tier with name VIP`, `tier named VIP`, `VIP tier`."""
    for field, middle in _lists(cursor, at, tools):
        if not field.element.shape.fields:
            continue
        link = cursor.take(middle, "with|whose|where|that has|for")
        found = list(arguments(cursor, link, tools, field.element.path)) if link else []
        yield from ((field, said.predicate, end) for said, end in found)
        link = cursor.take(middle, "named|called|titled|for")
        for which, end in value_in_element(cursor, link, field) if link and not found else ():
            yield field, which, end
    for start in range(at + 1, at + 3) if at + 3 < cursor.end else ():
        for field, end in _lists(cursor, start, tools):
            for which, after in value_in_element(cursor, at, field):
                yield from [(field, which, end)] if after == start else ()


def with_role(cursor: Cursor, at: int, tools: Tools) -> Parses[Said]:
    """`ann@x.io as an editor`, `ann@x.io the role editor`: two values of one element."""
    for field in cursor.vocabulary.own_fields(tools):
        for first, middle in value_in_element(cursor, at, field) if field.is_list else ():
            link = cursor.take(middle, "(as|with) [a|an|the]|a|an|the")
            named = list(arguments(cursor, link, tools, field.element.path)) if link else []
            seconds = [(said.predicate, end) for said, end in named]
            for second, end in seconds or (value_in_element(cursor, link, field) if link else ()):
                if found := some_element(all_of([first, second]), field):
                    yield Said(found, PLAIN, field), end


def some_element(predicate: Predicate, field: Field) -> Clause | None:
    """That one element of the list meets all of a predicate."""
    inner = _relative(predicate, field)
    return inner and Clause(field.element.path, Meets(inner), elements="any")


def _relative(predicate: Predicate, field: Field) -> Predicate | None:
    """With paths that start at an element. None if it speaks of anything outside the element."""
    outer = field.element.path
    for one in clauses_of(predicate):
        is_of_call = isinstance(one.condition, Is) and one.condition.what not in _OF_VALUES
        if one.path[: len(outer)] != outer or is_of_call or any(references_in(one)):
            return None
    return mapped(predicate, lambda one: Clause(one.path[len(outer) :], *one[1:3]))


_OF_VALUES = {"present", "filled", *KINDS} - {"distinct", "ascending", "descending"}
