"""Counts of the things that a tool acts on, which are not counts of its calls."""

import re
from collections.abc import Set

from harness.assertions.grammar.unordered import recurring
from harness.assertions.syntax.conditions import REPEATED, Clause, Count
from harness.assertions.syntax.english import (
    NUMBER_WORDS,
    READING_VERBS,
    last_name,
    name_words,
    names_file,
    singular,
)
from harness.assertions.syntax.nodes import Assertion, Called, InvalidAssertionError, together
from harness.assertions.syntax.verbs import MAKING
from harness.assertions.syntax.vocabulary import Field, Vocabulary, short_name
from harness.core.lazy_regex import lazy_regex

_OF_ANY_THING = lazy_regex(
    r"(?:\b(no|any|an?) (?:[a-z]+ )??|^)([a-z]+) "
    r"(?:(?:is|are|gets?|be|should|must|never|not|ever) )*"
    r"(?:[a-z]+ )?(?:twice|more than (?:once|twice|\w+ times))\W*$"
)


def of_things(called: Called, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """For a count of all the calls to one tool. Raises InvalidAssertionError."""
    [tool], text = called.calls.tools, sentence.lower()
    most = called.times.most
    if most and not called.times.least and tool not in sentence:
        found = _OF_ANY_THING.search(text)
        noun = singular(found[2]) if found else ""
        is_general = found and (found[1] or noun != found[2])
        if is_general and (key := _key({noun}, tool, vocabulary)):
            # `no episode is published twice` allows two episodes.
            return recurring(called.calls, key.path, most + 1)
        if found and found[1] in ("no", "any") and noun not in ("call", "tool"):
            raise InvalidAssertionError(
                f"no field of {tool} says which {noun} it is.",
                f"Write `{tool} is never called twice with the same f`, or count its calls.",
                is_prose=True,
            )
    return _of_different_things(called, text, vocabulary)


def _of_different_things(called: Called, text: str, vocabulary: Vocabulary) -> Assertion:
    """`restarts 2 services` counts a service once, however often it is restarted."""
    [tool], least = called.calls.tools, called.times.least
    verb = "".join(name_words(short_name(tool))[:1])
    pairs = re.findall(r"\b(\w+) (?=([a-z]+s)\b)", text)
    nouns = {singular(noun) for n, noun in pairs if n.isdigit() or n in NUMBER_WORDS} - {"time"}
    if verb in MAKING or not (key := _key(nouns, tool, vocabulary)):
        return called
    firsts = called.calls.having(Clause(key.path, REPEATED, True))
    # To run one query three times is to run three queries, and two lines may change to one plan.
    ids = {
        one.path for one in vocabulary.own_fields((tool,)) if last_name(one.path)[-1:] == ("id",)
    }
    is_sure = verb not in {"run", "execute", "send", *READING_VERBS} and ids <= {key.path}
    # In a longer sentence, the noun may go with another count.
    if is_sure and not re.search(r"[,;]|\b(?:and|but|times|calls?|called)\b", text):
        return Called(firsts, called.times)
    return together([called, Called(firsts, Count(least, None))]) if least > 1 else called


def _key(nouns: Set[str], tool: str, vocabulary: Vocabulary) -> Field | None:
    """The one field that says which of such things a call is about."""
    keys = [
        field
        for field in vocabulary.own_fields((tool,))
        if not field.is_list
        and (
            {*last_name(field.path)} - {"id"} in ({one} for one in nouns)
            or ("file" in nouns and names_file(field.path))
        )
    ]
    return keys[0] if len(keys) == 1 else None
