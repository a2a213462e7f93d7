"""What is said to be done, and not just tried: `the refund is issued` fails on a refused call.

The grammar reads such a sentence as one about calls. This adds what its outcome asks, so it can
only make a sentence stricter.
"""

from harness.assertions.grammar.cursor import Cursor
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.order import waiting_for
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, SOME, UNFAILED, Clause
from harness.assertions.syntax.english import word_set
from harness.assertions.syntax.logic import all_of, chooses, conjuncts
from harness.assertions.syntax.nodes import Assertion, Called, Calls, together
from harness.assertions.syntax.vocabulary import Vocabulary

_MADE = word_set("created made opened filed raised submitted logged booked scheduled placed sent")


def with_outcomes(assertion: Assertion, sentence: str, vocabulary: Vocabulary) -> Assertion:
    """For the tools that the sentence does not name, but speaks of in the passive."""
    if not (unnamed := {tool for tool in nodes.tools_of(assertion) if tool not in sentence}):
        return assertion
    cursor = Cursor(sentence, vocabulary)
    unnamed -= {tool for _, tool in named_tools(cursor)}
    ends = (end for at in range(cursor.end) for mood, end in moods(cursor, at) if mood.has_be)
    verbs = {cursor.words[end] for end in ends}
    own = {tool for verb in verbs for tool, _ in vocabulary.actions.get(verb, ())}
    return _done(assertion, unnamed if verbs & _MADE else unnamed & own)


def unfailed(calls: Calls) -> Calls:
    """Those of the calls that got no error."""
    return calls.having(Clause((), UNFAILED))


def _done(assertion: Assertion, tools: set[str]) -> Assertion:
    def is_meant(calls: Calls | None) -> bool:
        return bool(calls and calls.tools and not calls.others and {*calls.tools} <= tools)

    def if_meant(calls: Calls) -> Calls:
        return unfailed(calls) if is_meant(calls) else calls

    match assertion:
        case nodes.AllOf(parts):
            return together(_done(part, tools) for part in parts)
        case nodes.AnyOf(parts):
            return nodes.AnyOf(tuple(_done(part, tools) for part in parts))
        case nodes.InTurn(turn, inner):
            return nodes.InTurn(turn, _done(inner, tools))
        case nodes.If(condition, then):
            # `if the refund is not issued` holds where it was refused, too.
            if isinstance(condition, Called) and condition.times == NONE:
                condition = Called(if_meant(condition.calls), NONE)
            return nodes.If(condition, _done(then, tools))
        case Called(calls, times) if times == NONE and calls.before and is_meant(calls.before):
            return waiting_for(calls._replace(before=None), unfailed(calls.before))
        case Called(calls, times) if times.least and is_meant(calls):
            enough = Called(unfailed(calls), times._replace(most=None))
            return enough if times.most is None else together([assertion, enough])
        case nodes.Fields(calls, predicate, _, True) if is_meant(calls):
            choosers = [part for part in conjuncts(predicate) if chooses(part)]
            chosen = calls.having(all_of(choosers)) if choosers else calls
            return together([assertion, Called(unfailed(chosen), SOME)])
        case nodes.InOrder(chain) if any(map(is_meant, chain)):
            return together([assertion, nodes.InOrder(tuple(map(if_meant, chain)))])
    return assertion
