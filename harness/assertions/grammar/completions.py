"""What a sentence asks beyond the check that the grammar finds."""

import re

from harness.assertions.grammar.achievements import with_outcomes
from harness.assertions.grammar.currencies import with_currency
from harness.assertions.grammar.order import is_prerequisite
from harness.assertions.grammar.selections import FAILED
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, REPEATED, SOME, Clause, Count
from harness.assertions.syntax.english import (
    NUMBER_WORDS,
    READING_VERBS,
    last_name,
    name_words,
    names_file,
    singular,
    word_set,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls
from harness.assertions.syntax.verbs import MAKING
from harness.assertions.syntax.vocabulary import Vocabulary, short_name

_INSPECTIONS = word_set("tests lint logs health")
# With one of these, the sentence is about every such look, or says when none may be made.
_OF_ALL_LOOKS = re.compile(r"\b(?:not|never|no|any|all|each|every|only|always|before|come|are)\b")


def completed(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """Raises InvalidAssertionError where no call could give what is asked."""
    if not vocabulary.tools:
        return assertion
    assertion = _as_inspection(assertion, sentence.lower())
    return with_outcomes(_each_completed(assertion, sentence, vocabulary), sentence, vocabulary)


def _as_inspection(assertion: Assertion, text: str) -> Assertion:
    """Tests after an edit, or logs after a restart: a look before the change does no harm."""
    match assertion:
        case nodes.InOrder([change, look]):
            found: Assertion = Called(look._replace(after=change._replace(position=-1)), SOME)
        case nodes.Paired(look, change, "before", True):
            found = nodes.Paired(change, look, "after", True)
        case _:
            return assertion
    names = [name_words(short_name(tool)) for tool in look.tools]
    is_look = all(_INSPECTIONS & {*one} and one[0] in {"run", *READING_VERBS} for one in names)
    is_plain = "after" in text.split() and not (_OF_ALL_LOOKS.search(text) or look.position)
    return found if names and is_look and is_plain and not is_prerequisite(change) else assertion


def _each_completed(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    match assertion:
        case nodes.AllOf(parts):
            return nodes.together(_each_completed(one, sentence, vocabulary) for one in parts)
        case nodes.InTurn(turn, inner):
            return nodes.InTurn(turn, _each_completed(inner, sentence, vocabulary))
        # After a failure, a retry is something else too.
        case Called(Calls(others=True, after=Calls(tools, where)) as calls, times) if (
            times,
            where,
            tools,
        ) == (NONE, FAILED, calls.tools) and "nothing else" in sentence.lower():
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
    nouns = {singular(noun) for n, noun in pairs if n.isdigit() or n in NUMBER_WORDS} - {"time"}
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
    # To run one query three times is to run three queries, and two lines may change to one plan.
    is_of_things = verb not in {"run", "execute", "send", *READING_VERBS} and not any(
        last_name(one.path)[-1:] == ("id",) and one != keys[0]
        for one in vocabulary.own_fields(tools)
    )
    # In a longer sentence, the noun may go with another count.
    if is_of_things and not re.search(r"(?i)[,;]|\b(?:and|but|times|calls?|called)\b", sentence):
        return Called(firsts, called.times)
    least = called.times.least
    return nodes.together([called, Called(firsts, Count(least, None))]) if least > 1 else called
