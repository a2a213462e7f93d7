"""Which readings of a sentence that describes its calls can be trusted."""

import re

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.names import named_tools
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import (
    ANY_ARGUMENT,
    NONE,
    PRESENT,
    Clause,
    Meets,
    clauses_of,
)
from harness.assertions.syntax.english import last_name, name_words, stem, word_set
from harness.assertions.syntax.glossary import ToolWords, stems_of
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.verbs import CHANGING

# Too many fields have one of these in their name for it to point to any.
_COMMON = frozenset(map(stem, word_set("id at on in to from by of is date time type name value")))
# Words for a field that are not its own.
_OTHER_WORDS = {"effective": "effect", "cc": "cc'd", "attendees": "invited", "weight": "weighs"}


def trusted(readings: list[Assertion], cursor: Cursor) -> list[Assertion]:
    """Those with a sure sign of each tool; as one, where they differ only in the tool."""
    found = [one for one in readings if _is_placed(one) and _is_shown(one, cursor)]
    # `the new employee` is create_employee's, although other tools have employees too.
    found = [one for one in found if _is_shown(one, cursor, by_field=False)] or found
    return [merged] if len(found) > 1 and (merged := _merged(found)) else found


def _is_placed(assertion: Assertion) -> bool:
    """Whether each value has a field, or is an id: `for Ann` may be about a customer_id."""
    for one in (one for part in nodes.statements_of(assertion) for one in nodes.clauses_in(part)):
        values = getattr(one.condition, "values", ())
        is_id = all(re.search(r"[\d_@]|^[A-Z-]+$", value.source) for value in values)
        if one.path == (ANY_ARGUMENT,) and not (values and is_id):
            return False
    return True


def _is_shown(assertion: Assertion, cursor: Cursor, *, by_field: bool = True) -> bool:
    """Whether the sentence has each tool's name, a sign of it, or a word for a field of it."""
    named = {tool for _, tool in named_tools(cursor)}
    known = {words.tool: words for words in cursor.glossary}
    for statement in nodes.statements_of(assertion):
        has_field = by_field and any(
            is_field_said(cursor, one) for one in nodes.clauses_in(statement)
        )
        has_argument = any(one.path for one in nodes.clauses_in(statement))
        for tool in {*nodes.tools_of(statement)} & known.keys() - named:
            if not (has_field or _has_sign(cursor, known[tool], has_argument)):
                return False
    return True


def _has_sign(cursor: Cursor, words: ToolWords, has_argument: bool) -> bool:
    """Its verb or its act; or what it makes; or, with an argument, what it only changes."""
    said = stems_of(cursor.distinct_words)
    verbs = {one.partition("-")[0] for one in words.own_verbs | words.synonyms}
    things = words.products | (
        words.objects if has_argument and words.verb in CHANGING else frozenset()
    )
    has_call = not said.isdisjoint(("request", "call", "run", "lookup")) and not said.isdisjoint(
        words.signs
    )
    return has_call or not said.isdisjoint(map(stem, verbs | words.acts | things))


def is_field_said(cursor: Cursor, one: Clause) -> bool:
    """Whether the sentence has a word of the field's name, or a value that its enum lists."""
    if isinstance(one.condition, Meets):
        return any(is_field_said(cursor, part) for part in clauses_of(one.condition.predicate))
    words = {word for part in one.path if part[0] != "<" for word in name_words(part)}
    words |= {_OTHER_WORDS.get(word, word) for word in last_name(one.path)}
    values = [*getattr(one.condition, "values", ()), getattr(one.condition, "value", None)]
    options = (value for value in values if isinstance(value, Value) and not value.is_bare)
    listed = (value.source for value in options if not value.source.startswith('"'))
    words |= {word for option in listed for word in name_words(option)}
    return not stems_of(cursor.distinct_words).isdisjoint({*map(stem, words)} - _COMMON)


def _merged(readings: list[Assertion]) -> Assertion | None:
    """`the task is due on Friday` holds in each call that gives a due date, to either tool."""
    first = readings[0]
    if not isinstance(first, Called | Fields):
        return None
    like = [
        one for one in readings if isinstance(one, type(first)) and isinstance(one, Called | Fields)
    ]
    shapes = {repr(one._replace(calls=one.calls._replace(tools=()))) for one in like}
    if (
        len(like) < len(readings)
        or len(shapes) > 1
        or first.calls != Calls(first.calls.tools, first.calls.where)
    ):
        return None
    calls = first.calls._replace(
        tools=tuple(dict.fromkeys(tool for one in like for tool in one.calls.tools))
    )
    if isinstance(first, Called):
        return Called(calls, NONE) if first.times == NONE else None
    if first.calls.where:
        return first._replace(calls=calls)
    paths = {one.path for one in clauses_of(first.predicate)}
    is_absence = any(one.condition == PRESENT for one in clauses_of(first.predicate))
    if len(paths) > 1 or is_absence or {"*", ANY_ARGUMENT} & {*next(iter(paths))}:
        return None
    return first._replace(calls=calls.having(Clause(paths.pop(), PRESENT)), quantifier="every")
