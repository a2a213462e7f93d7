"""What a sentence asks beyond the check that the grammar finds."""

import re

from harness.assertions.grammar.achievements import with_outcomes
from harness.assertions.grammar.currencies import with_currency
from harness.assertions.grammar.selections import FAILED
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, REPEATED, Clause, Count
from harness.assertions.syntax.english import (
    NUMBER_WORDS,
    READING_VERBS,
    last_name,
    name_words,
    names_file,
    singular,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls
from harness.assertions.syntax.verbs import MAKING
from harness.assertions.syntax.vocabulary import Vocabulary, short_name


def completed(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """Raises InvalidAssertionError where no call could give what is asked."""
    if not vocabulary.tools:
        return assertion
    return with_outcomes(_each_completed(assertion, sentence, vocabulary), sentence, vocabulary)


def _each_completed(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    match assertion:
        case nodes.AllOf(parts):
            return nodes.together(_each_completed(one, sentence, vocabulary) for one in parts)
        case nodes.InTurn(turn, inner):
            return nodes.InTurn(turn, _each_completed(inner, sentence, vocabulary))
        # After a failure, a retry is something else too.
        case Called(Calls(others=True, after=Calls(where=where)) as calls, times) if (
            times == NONE and where == FAILED and "nothing else" in sentence.lower()
        ):
            return Called(calls._replace(tools=(), others=False), NONE)
        case Called(calls, times) if (times.least > 1 or times.most) and calls == Calls(
            calls.tools[:1]
        ):
            return _with_distinct_things(assertion, sentence, vocabulary)
    return with_currency(assertion, sentence, vocabulary)


def _with_distinct_things(called: Called, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """`restarts 2 services` counts a service once, however often it is restarted."""
    tools = called.calls.tools
    verb = name_words(short_name(tools[0]))[0] if tools else ""
    if not verb or verb in MAKING:
        return called
    pairs = re.findall(r"\b(\w+) (?=([a-z]+s)\b)", sentence.lower())
    nouns = {singular(noun) for n, noun in pairs if n.isdigit() or n in NUMBER_WORDS}
    keys = [
        field
        for field in vocabulary.own_fields(tools)
        if not field.is_list
        and (
            {*last_name(field.path)} - {"id"} in ({one} for one in nouns)
            or ("file" in nouns and names_file(field.path))
        )
    ]
    if len(keys) != 1:
        return called
    firsts = called.calls.having(Clause(keys[0].path, REPEATED, True))
    # To run one query three times is to run three queries.
    if verb in ("run", "execute", "send") or verb in READING_VERBS:
        least = called.times.least
        return nodes.together([called, Called(firsts, Count(least, None))]) if least else called
    return Called(firsts, called.times)
