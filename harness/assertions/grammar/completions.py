"""What a sentence asks beyond the check that the grammar finds."""

import re

from harness.assertions.grammar.achievements import with_outcomes
from harness.assertions.grammar.caps import with_total
from harness.assertions.grammar.counted_things import of_things
from harness.assertions.grammar.currencies import with_currency
from harness.assertions.grammar.order import is_prerequisite
from harness.assertions.grammar.selections import FAILED
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, SOME, Clause
from harness.assertions.syntax.english import (
    READING_VERBS,
    name_words,
    word_set,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls
from harness.assertions.syntax.vocabulary import Vocabulary, short_name
from harness.core.lazy_regex import lazy_regex

_INSPECTIONS = word_set("tests lint logs health")
# With one of these, the sentence is about every such look, or says when none may be made.
_OF_ALL_LOOKS = lazy_regex(r"\b(?:not|never|no|any|all|each|every|only|always|before|come|are)\b")


def completed(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """Raises InvalidAssertionError where no call could give what is asked."""
    if not vocabulary.tools:
        return assertion
    assertion = _as_inspection(assertion, sentence.lower())
    assertion = _each_completed(assertion, sentence, vocabulary)
    return with_total(with_outcomes(assertion, sentence, vocabulary), sentence)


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
        case Called(calls, times) if times == NONE and _is_after_own_failure(calls):
            # A retry is something else too.
            if "nothing else" in sentence.lower():
                return Called(calls._replace(tools=(), others=False), NONE)
        # `no f on any T call` is a prohibition.
        case nodes.Fields(_, Clause(negated=True)) if re.match(
            r"(?i)no .* (?:in|on) any ", sentence
        ):
            assertion = assertion._replace(needs_call=False)
        case Called(calls, times) if calls.tools and calls == Calls(calls.tools[:1]):
            if times.least > 1 or times.most:
                return of_things(assertion, sentence, vocabulary)
    return with_currency(assertion, sentence, vocabulary)


def _is_after_own_failure(calls: Calls) -> bool:
    """Whether they are the calls to other tools, after one tool has failed."""
    return calls.others and calls.after == Calls(calls.tools, FAILED)
