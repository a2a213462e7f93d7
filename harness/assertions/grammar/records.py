"""Conditions that say how a record stands, which no call's arguments show."""

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.names import named_tools
from harness.assertions.syntax.english import name_words, stem
from harness.assertions.syntax.glossary import stems_of
from harness.assertions.syntax.logic import clauses_of
from harness.assertions.syntax.nodes import Assertion, Fields
from harness.assertions.syntax.verbs import CHANGING, LIGHT
from harness.assertions.syntax.vocabulary import short_name

_SETTING = frozenset(map(stem, CHANGING | LIGHT | {"move"}))


def is_of_record(cursor: Cursor, at: int, condition: Assertion, end: int) -> bool:
    """`if the order is shipped` is not about update_order, nor `the balance` about a transfer."""
    if cursor.words[at] != "the":
        return False
    if not isinstance(condition, Fields):
        return any(cursor.take(n, "(is|was|are|were) already") for n in range(at, end))
    tools = condition.calls.tools
    if not tools or any(tool in tools for _, tool in named_tools(cursor)):
        return False
    verb, *nouns = name_words(short_name(tools[0]))
    said = stems_of(cursor.words[at:end])
    if verb in CHANGING:
        return said.isdisjoint(_SETTING) and not said.isdisjoint(map(stem, nouns))
    of_fields = (
        word
        for one in clauses_of(condition.predicate)
        for part in one.path
        for word in name_words(part)
    )
    is_own = any(not one.is_of_answer for one in clauses_of(condition.predicate))
    known = next((one.signs for one in cursor.glossary if one.tool == tools[0]), frozenset())
    return is_own and bool(known) and said.isdisjoint({*known, *map(stem, of_fields)})
