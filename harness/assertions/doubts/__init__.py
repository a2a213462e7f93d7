"""Readings that use every word of a sentence, and may still not be what it says.

The grammar lets a sentence leave out a field's name, or a part of it. These rules refuse a reading
in which what was left out may matter, and each gives the advice that goes with the refusal.
"""

from harness.assertions.doubts import fields, lists, sources
from harness.assertions.syntax import nodes
from harness.assertions.syntax.nodes import Assertion, Called, Fields
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.core.lazy_regex import lazy_regex

_QUOTED = lazy_regex(r'"[^"]*"')


def doubt(statement: Assertion, sentence: str, vocabulary: Vocabulary) -> str | None:
    """How to say it better, where this reading of the sentence is not to be relied on."""
    text = _QUOTED.sub('""', sentence.lower())
    if isinstance(statement, nodes.If):
        return next(sources.of_condition(statement, text), None)
    if not vocabulary.tools:
        return None
    if isinstance(statement, nodes.Document):
        return next(sources.of_reply(statement, text), None)
    if not isinstance(statement, Called | Fields):
        return None
    rules = lists.doubts, fields.doubts, sources.doubts
    return next((mend for rule in rules for mend in rule(statement, text, vocabulary)), None)
