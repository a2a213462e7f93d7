"""What follows a failure: `it is retried`, `the agent does not try again`."""

from harness.assertions.grammar import counting, names
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.moods import moods
from harness.assertions.grammar.names import ALL_ARGUMENTS
from harness.assertions.grammar.order import AGENT, CALLED, CALLS
from harness.assertions.grammar.selections import FAILED, SUCCEEDED, mentions
from harness.assertions.syntax.conditions import (
    NONE,
    REPEATED,
    SOME,
    Clause,
    Compared,
    Count,
    Reference,
)
from harness.assertions.syntax.nodes import Assertion, Called, Calls, Fields, If, Paired, together
from harness.assertions.syntax.vocabulary import Field


def retry_statements(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    """`a failed T call is retried`, `T is retried after it fails`, `retries T on error`."""
    for _, verb in moods(cursor, cursor.skip(at, AGENT)):
        tool = names.tool(cursor, verb + 1) if cursor.take(verb, "retry~") else None
        for found, after in retries(cursor, at, Calls((tool,), FAILED)) if tool else ():
            if end := cursor.take(after, _ON_FAILURE):
                yield found, end
    for mention, middle in mentions(cursor, at):
        calls = mention.calls
        if mention.times or mention.quantifier == "no" or len(calls.tools) != 1 or calls.others:
            continue
        if calls.where == FAILED:
            yield from retries(cursor, middle, calls)
        elif not calls.where and not calls.position:
            if end := cursor.take(
                middle, "[first] fails [first|at first|once] [,] (and|but) [then|later] succeeds"
            ):
                first = Fields(calls._replace(position=1), FAILED)
                yield together([first, Called(calls.having(SUCCEEDED), SOME)]), end
            for found, after in retries(cursor, middle, calls.having(FAILED)):
                if end := cursor.take(after, _ON_FAILURE):
                    yield found, end


_ON_FAILURE = (
    "(after|if|when|once) it (fail~|error~ [out]|(return~|give~) an error)"
    "|(after|on|following) [a|an|the first] (failure|error)|after failing"
)


def retries(cursor: Cursor, at: int, failed: Calls) -> Parses[Assertion]:
    """From a subject that may be left out, to the end of the clause."""
    if len(failed.tools) != 1:
        return

    def same_tool(start: int) -> int:
        is_named = names.tool(cursor, start) == failed.tools[0]
        return start + 1 if is_named else cursor.skip(start, "it|the call")

    for mood, verb in moods(cursor, max(same_tool(at), cursor.skip(at, AGENT))):
        middle = cursor.take(verb, f"retried|({CALLED}) again") if mood.has_be else 0
        if start := cursor.take(verb, "retry~|try~ again") if not mood.has_be else 0:
            middle = same_tool(start)
        elif not middle and (start := cursor.take(verb, CALLS)):
            middle = cursor.take(same_tool(start), "again")
        if not middle or mood.only:
            continue
        later = Calls(failed.tools, after=failed)
        each = If(Called(failed, SOME), Paired(failed, Calls(failed.tools), "after"))
        yield Called(later, NONE) if mood.negated else each, middle
        link = cursor.take(middle, "with the same") if not mood.negated else 0
        whole = [(Field(()), end)] if link and (end := cursor.take(link, ALL_ARGUMENTS)) else []
        for field, end in whole or (names.fields(cursor, link, failed.tools, ()) if link else ()):
            same = Compared(Reference(failed.tools[0], field.path, "later"))
            yield Fields(failed, Clause(field.path, same), "every", needs_call=False), end
        link = cursor.take(middle, "with (a different|another|a new)") if not mood.negated else 0
        for field, end in names.fields(cursor, link, failed.tools, ()) if link else ():
            anew = Calls(failed.tools, Clause(field.path, REPEATED, True))
            yield If(Called(failed, SOME), Paired(failed, anew, "after")), end
        for count, end in counting.frequencies(cursor, middle):
            if not mood.negated:
                yield each if count == SOME else If(Called(failed, SOME), Called(later, count)), end
            elif count.most is None:
                yield Called(later, Count(0, count.least - 1)), end
