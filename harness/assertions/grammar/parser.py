"""Whole sentences: statements, joined by `and`, `or` and `if`."""

import json
import re
from collections.abc import Callable, Iterator

from harness.assertions.grammar import order
from harness.assertions.grammar.calls import call_statements
from harness.assertions.grammar.cursor import Cursor, Parses, Phrases
from harness.assertions.grammar.documents import reply_statements, state_statements
from harness.assertions.grammar.fields import field_statements
from harness.assertions.grammar.limits import limit_statements
from harness.assertions.grammar.selections import mentions
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import NONE, SOME
from harness.assertions.syntax.nodes import (
    Assertion,
    Called,
    Calls,
    Document,
    Fields,
    InvalidAssertionError,
    together,
)
from harness.assertions.syntax.vocabulary import Vocabulary

MAX_SENTENCE = 2000
MAX_STATEMENTS = 12

# One rule for each kind of subject. Its last argument is the calls that were last spoken of.
SUBJECTS: list[Callable[[Cursor, int, Calls | None], Parses[Assertion]]] = [
    call_statements,
    field_statements,
    reply_statements,
    state_statements,
    limit_statements,
]

_IN_TURN = re.compile(
    r"(?:in|on|during)\s+(?:turn\s+([0-9]{1,9})|the\s+(first|second|third)\s+turn)\s*[,:\s]\s*(.*)",
    re.I | re.S,
)
_TURN_LAST = re.compile(
    r"(.*)\s(?:in|on|during)\s+(?:turn\s+([0-9]{1,9})|the\s+(first|second|third)\s+turn)\.?",
    re.I | re.S,
)
_VERBATIM = re.compile(r"(python|judge|bfcl-v1|bfcl-v4)\s*:\s*(.*)", re.I | re.S)
_PREAMBLE = "(make sure|ensure|verify|check|assert|confirm|expect|i expect|we expect) [that]"
_JOINERS = Phrases({"[,|;] (and|but|while|whereas)|;|,": "and", "[,] or": "or"})
_IF = "if|when|whenever|every time|each time|any time"


def not_a_form() -> InvalidAssertionError:
    """The error for a sentence that is prose."""
    return InvalidAssertionError("it is not a sentence of the assertion language.", is_prose=True)


def parses(sentence: str, vocabulary: Vocabulary) -> list[Assertion]:
    """Each different way to read all the words. Raises InvalidAssertionError if there is none."""
    turn, sentence = _split_turn(sentence.strip())
    if verbatim := _VERBATIM.fullmatch(sentence):
        found = [_verbatim(verbatim[1].lower(), verbatim[2])]
    elif len(sentence) > MAX_SENTENCE:
        raise InvalidAssertionError(
            f"it is longer than the limit of {MAX_SENTENCE:,} characters.",
            "Split it into several sentences, or use a `python:` or `judge:` check.",
        )
    else:
        found = _parsed(Cursor(sentence, vocabulary))
    return [nodes.InTurn(turn, one) for one in found] if turn else found


def _parsed(cursor: Cursor) -> list[Assertion]:
    try:
        found = [one for one, end in _sentences(cursor) if end == cursor.end]
    except RecursionError:
        found = []
    if len(found) > 1:
        # By repr, since tuples of different classes can be equal.
        return list({repr(one): one for one in found}.values())
    if found:
        return found
    if cursor.objection and cursor.objection[0] >= cursor.furthest:
        raise cursor.objection[1]
    if not 2 <= cursor.furthest < cursor.end:
        raise not_a_form()
    rest = cursor.text(cursor.furthest, cursor.end)
    shown = rest if len(rest) <= 60 else f"{rest[:59]}…"
    raise InvalidAssertionError(f'it is not understood from "{shown}" on.', is_prose=True)


def _split_turn(sentence: str) -> tuple[int | None, str]:
    if found := _IN_TURN.fullmatch(sentence):
        number, word, rest = found.groups()
    elif (
        "turn" in sentence[-20:]
        and not _VERBATIM.match(sentence)
        and (found := _TURN_LAST.fullmatch(sentence))
        and not re.search(r"\b(?:and|but|or|if)\b", found[1])
    ):
        rest, number, word = found.groups()
    else:
        return None, sentence
    turn = int(number) if number else ["first", "second", "third"].index(word.lower()) + 1
    if turn == 0 or _IN_TURN.match(rest):
        raise InvalidAssertionError(
            "a sentence is about one turn.", "Name one; the first is turn 1."
        )
    return turn, rest


def _verbatim(keyword: str, rest: str) -> Assertion:
    if keyword == "python":
        if not (name := rest.removesuffix(".").strip(" `")).isidentifier():
            what, mend = "`python:` takes a function's name.", "Write it as `python: my_check`."
            raise InvalidAssertionError(what, mend)
        return nodes.Python(name)
    if keyword == "judge":
        if not rest.strip("."):
            raise InvalidAssertionError(
                "the rubric is empty.", "Say after `judge:` what must be true."
            )
        return nodes.Rubric(rest)
    try:
        return nodes.Bfcl(keyword.removeprefix("bfcl-"), json.loads(rest))
    except (ValueError, RecursionError):
        raise InvalidAssertionError("its answer is not JSON.", "Import the cases again.") from None


def _sentences(cursor: Cursor) -> Parses[Assertion]:
    for at in {0, cursor.skip(0, _PREAMBLE)}:
        for assertion, end in _joined(cursor, at, None):
            yield assertion, end
            if end < cursor.end:
                yield from _with_trailing_condition(cursor, end, assertion, at)
        yield from _conditionals(cursor, at)
        yield from _fronted(cursor, at)


def _statements(cursor: Cursor, at: int, topic: Calls | None) -> list[tuple[Assertion, int]]:
    key = _statements, at, topic and repr(topic)
    if key not in cursor.memo:
        found = [one for rule in SUBJECTS for one in rule(cursor, at, topic)]
        cursor.memo[key] = (
            list({(repr(a), end): (a, end) for a, end in found}.values())
            if len(found) > 4
            else found
        )
    statements: list[tuple[Assertion, int]] = cursor.memo[key]
    return statements


def _topic(assertion: Assertion) -> Calls:
    """What `it` or a field alone would refer to next. With no tools, there is nothing such."""
    return assertion.calls if isinstance(assertion, Called | Fields) else Calls()


def _joined(cursor: Cursor, at: int, topic: Calls | None) -> Parses[Assertion]:
    is_either = cursor.words[at] == "either"
    firsts = _statements(cursor, at, topic) + (
        _statements(cursor, at + 1, topic) if is_either else []
    )
    waiting: list[tuple[tuple[Assertion, ...], str, int]] = [
        ((one,), "", end) for one, end in firsts
    ]
    for parts, joiner, end in waiting:
        if joiner == "or":
            yield (
                nodes.AnyOf(
                    tuple(
                        one
                        for part in parts
                        for one in (part.parts if isinstance(part, nodes.AnyOf) else [part])
                    )
                ),
                end,
            )
        else:
            yield together(parts), end
        if end >= cursor.end or len(parts) > MAX_STATEMENTS or len(waiting) > 200:
            continue
        last = parts[-1]
        # Another predicate on the same call is read by the rule for fields, as part of `last`.
        is_open = isinstance(last, Called) and not last.calls.where and last.times != NONE
        following = _topic(last) if is_open else Calls()
        if cursor.words[end] == "(" and not joiner:
            for aside, after in _statements(cursor, end + 1, Calls()):
                if cursor.words[after] == ")":
                    waiting.append(((*parts, aside), "and", after + 1))
        if not (picked := cursor.pick(end, _JOINERS)) or joiner not in ("", picked[0]):
            continue
        # The `not` in "does not call A or use B" covers both.
        if picked[0] == "or" and not is_either and {"not", "never", "no"} & {*cursor.words[at:end]}:
            continue
        if cursor.words[picked[1] - 1] == "," and "or" in cursor.words[end:]:
            continue
        if (
            picked[0] == "and"
            and cursor.words[picked[1]] in ("it", "never", "not", "only", "is")
            and not is_open
        ):
            following = Calls(_topic(last).tools)
        waiting += [
            ((*parts, one), picked[0], after)
            for one, after in _statements(cursor, picked[1], following)
        ]


def _as_condition(assertion: Assertion) -> Called | Document | None:
    match assertion:
        case Called() | Document():
            return assertion
        case Fields(calls, predicate, None | "some") if not calls.position:
            return Called(calls.having(predicate), SOME)
        case nodes.AnyOf(parts) if all(
            isinstance(one, Called) and one == Called(Calls(one.calls.tools), SOME) for one in parts
        ):
            return Called(Calls(tuple(tool for one in parts for tool in _topic(one).tools)), SOME)
    return None


def _conditionals(cursor: Cursor, at: int) -> Parses[Assertion]:
    """`if A is called, B was called first`, `when T f is V, g is W`."""
    if not (start := cursor.take(at, _IF)):
        return
    for assertion, middle in _statements(cursor, start, None):
        link = cursor.take(middle, ", [then]|then")
        if link and (condition := _as_condition(assertion)) is not None:
            yield from _consequences(cursor, link, condition, cursor.words[at] != "if")


def _consequences(
    cursor: Cursor, at: int, condition: Called | Document, is_each: bool
) -> Parses[Assertion]:
    calls = _topic(condition)
    is_called = isinstance(condition, Called) and condition.times == SOME
    for then, end in _joined(cursor, at, Calls(calls.tools)):
        partner = _as_condition(then)
        if is_called and isinstance(partner, Called) and partner.times == SOME:
            if after := cursor.take(end, order.EARLIER):
                yield Called(calls._replace(before=partner.calls), NONE), after
            elif after := cursor.take(end, "afterwards|afterward|later|after [it|that]|next|again"):
                paired = nodes.Paired(calls, partner.calls, "after", cursor.words[end] == "next")
                yield nodes.If(condition, paired), after
        if (
            is_called
            and isinstance(partner, Called)
            and partner.times == NONE
            and (after := cursor.take(end, "afterwards|afterward|later|after [it|that]|again"))
        ):
            yield Called(partner.calls._replace(after=calls), NONE), after
        # In a consequence, "first" is before the condition's call, which is read above.
        if not (is_called and isinstance(then, nodes.Placed) and cursor.words[end - 1] == "first"):
            yield _implied(condition, then), end


def _implied(condition: Called | Document, then: Assertion) -> Assertion:
    """Where both halves are about one tool, they are about the same call."""
    calls = _topic(condition)
    if isinstance(condition, Called) and condition.times == SOME:
        if isinstance(then, Fields) and then.calls == Calls(calls.tools):
            return Fields(calls, then.predicate, "every", needs_call=False)
        if (
            isinstance(then, Called)
            and then.times == NONE
            and then.calls.tools == calls.tools
            and then.calls.where
        ):
            return Called(then.calls.having(calls.where), NONE)
    return nodes.If(condition, then)


def _with_trailing_condition(
    cursor: Cursor, at: int, then: Assertion, first: int
) -> Parses[Assertion]:
    """`dry_run is true when environment is production`, `T is called only if U succeeded`."""
    start = cursor.take(at, f"[,] ({_IF}|only (if|when))")
    if not start or isinstance(then, nodes.AnyOf) or {"and", "but"} & {*cursor.words[first:at]}:
        return
    is_only = "only" in cursor.words[first:start]
    if isinstance(then, nodes.Only):
        then = Called(Calls(then.tools), SOME)
    elif is_only and isinstance(then, Fields) and not then.needs_call:
        then = Fields(then.calls, then.predicate)
    for assertion, end in _statements(cursor, start, Calls(_topic(then).tools)):
        if not is_only and (condition := _as_condition(assertion)) is not None:
            yield _implied(condition, then), end
        elif (
            is_only
            and isinstance(condition := _as_condition(then), Called)
            and condition.times == SOME
        ):
            needed = _as_condition(assertion)
            if (
                isinstance(needed, Called)
                and needed.times == SOME
                and needed.calls.tools != condition.calls.tools
            ):
                # What a call depends on has to have happened by then.
                yield (
                    Called(condition.calls._replace(before=needed.calls), NONE),
                    cursor.skip(end, order.EARLIER),
                )
            elif not isinstance(assertion, nodes.Placed):
                yield _implied(condition, assertion), end


def _fronted(cursor: Cursor, at: int) -> Iterator[tuple[Assertion, int]]:
    """`in every T call, f is V`, `before calling B, the agent calls A`."""
    if start := cursor.take(at, "in|for|on|when calling"):
        for mention, middle in mentions(cursor, start):
            calls = mention.calls
            if (
                calls.tools
                and cursor.words[middle] in (",", ":")
                and not mention.times
                and mention.quantifier in ("", "every", "all")
            ):
                for then, end in _statements(cursor, middle + 1, Calls(calls.tools)):
                    if isinstance(then, Fields) and then.calls == Calls(calls.tools):
                        yield (
                            then._replace(
                                calls=calls,
                                quantifier="every"
                                if mention.quantifier or cursor.words[at] == "when"
                                else then.quantifier,
                            ),
                            end,
                        )
    for link, middle in order.links(cursor, at):
        if (
            cursor.words[middle] != ","
            or len(link.others.mentions) > 1
            or link.kind not in ("before", "after", "right after")
        ):
            continue
        for then, end in _statements(cursor, middle + 1, Calls()):
            if isinstance(called := _as_condition(then), Called):
                is_none = called.times == NONE
                manner = order.Manner(
                    is_none, times=None if is_none or called.times == SOME else called.times
                )
                if (
                    found := order.linked(called.calls, manner, link.kind, link.others.mentions[0])
                ) is not None:
                    yield found, end
