"""Doubts about which call or result a value is from."""

import re
from collections.abc import Iterator

from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import RESULT
from harness.assertions.syntax.english import last_name, name_words, stem
from harness.assertions.syntax.logic import references_in
from harness.assertions.syntax.nodes import Called, Fields
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.core.lazy_regex import lazy_regex

_FOUND = r"(?:that (?:was|were) )?(?:(?:returned|found|listed) by|it (?:just )?\w+ed)\b"
_EACH_FOUND = lazy_regex(
    rf"\b(?:all|every|each)(?: of)?(?: the)? \w+ {_FOUND}"
    rf"|^(?:the agent |it )?(?:should |must )?[a-z]+ the \w+[^s]s {_FOUND}"
)


def doubts(statement: Called | Fields, text: str, _vocabulary: Vocabulary) -> Iterator[str]:
    """Of the values from elsewhere that a statement about calls speaks of."""
    for other in (one for clause in nodes.clauses_in(statement) for one in references_in(clause)):
        if other.is_result and _EACH_FOUND.search(text) and "only" not in text:
            yield "To allow no other values, write `comes from`. To need all, use `python:`."
        is_ordered = other.position or other.source not in ("arguments", "named")
        word = "previous" if other.is_result else "(?:earlier|previous|prior)"
        if other.tool and not is_ordered and re.search(rf"\b{word} {other.tool}\b", text):
            yield "Write `the f passed to T earlier`, or `the latest T result`."


def of_condition(statement: nodes.If, text: str) -> Iterator[str]:
    """`if the account shows a fine, …` does not say which tool's result would show it."""
    condition, opening = statement.condition, text.partition(",")[0]
    if not (isinstance(condition, Called) and opening.startswith(("if ", "when "))):
        return
    said = {*map(stem, re.findall("[a-z]+", opening))}
    # In `if rain_mm is over 10`, a key deep in some other tool's arguments is hardly meant.
    inner = [
        one.path for one in nodes.clauses_in(condition) if one.path[1:] and not one.is_of_answer
    ]
    owners = [*condition.calls.tools, *(path[0] for path in inner)]
    if inner and said.isdisjoint(stem(word) for name in owners for word in name_words(name)):
        yield "Name the tool whose argument or result decides it."
    if not opening.startswith(("if the ", "when the ")):
        return
    is_of_result = any(one.path[:1] == (RESULT,) for one in nodes.clauses_in(condition))
    if is_of_result and any(
        said.isdisjoint(map(stem, name_words(tool))) for tool in condition.calls.tools
    ):
        yield "Name the tool whose result decides it."


def of_reply(statement: nodes.Document, text: str) -> Iterator[str]:
    """A reply gives `the amount` in dollars, although the call has it in cents."""
    if "cent" not in text and any(
        "cents" in last_name(other.path) for other in references_in(statement.predicate)
    ):
        yield "Give the figure as the reply should have it."
