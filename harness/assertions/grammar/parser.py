"""Whole sentences: the turn, and the readings that use every word."""

import json
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from harness.assertions.grammar import cued, names
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.grammar.frames import IN_TOTAL, before_reason, denials, starts
from harness.assertions.grammar.joining import joined
from harness.assertions.syntax import nodes
from harness.assertions.syntax.conditions import CONSTANT, REPEATED
from harness.assertions.syntax.nodes import (
    Assertion,
    InvalidAssertionError,
)
from harness.assertions.syntax.vocabulary import Vocabulary
from harness.core.lazy_regex import lazy_regex

if TYPE_CHECKING:
    from harness.assertions.syntax.glossary import ToolWords

MAX_SENTENCE = 2000
_MAX_MOVES = 2
_MAX_REWRITES = 6

_IN_TURN = lazy_regex(
    r"(?:in|on|during)\s+(?:turn\s+([0-9]{1,9})|the\s+(first|second|third)\s+turn)\s*[,:\s]\s*(.*)",
    re.I | re.S,
)
_TURN_LAST = lazy_regex(
    r"(.*)\s(?:in|on|during)\s+(?:turn\s+([0-9]{1,9})|the\s+(first|second|third)\s+turn)\.?",
    re.I | re.S,
)
_LOOKS_BACK = lazy_regex(r"\b(?:an? (?:different|new|fresh)|the same|again)\b", re.I)
_VERBATIM = lazy_regex(r"(python|judge|bfcl-v1|bfcl-v4)\s*:\s*(.*)", re.I | re.S)


def not_a_form() -> InvalidAssertionError:
    """The error for a sentence that is prose."""
    return InvalidAssertionError("it is not a sentence of the assertion language.", is_prose=True)


class Parser:
    """Parses each sentence once, for all the cases that have this vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.parses = cache(partial(parses, vocabulary=vocabulary))


def parses(
    sentence: str, vocabulary: Vocabulary, glossary: Sequence["ToolWords"] = ()
) -> list[Assertion]:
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
        found = _parsed(Cursor(sentence, vocabulary, glossary))
    if turn and turn > 1 and _LOOKS_BACK.search(sentence) and any(map(_compares_calls, found)):
        raise InvalidAssertionError(
            "it may compare this turn's calls with each other, or with an earlier turn's.",
            "Leave the turn out, to compare all of the tool's calls.",
        )
    return [nodes.InTurn(turn, one) for one in found] if turn else found


def _compares_calls(assertion: Assertion) -> bool:
    clauses = (one for part in nodes.statements_of(assertion) for one in nodes.clauses_in(part))
    return any(one.condition in (REPEATED, CONSTANT) for one in clauses)


def _parsed(cursor: Cursor) -> list[Assertion]:
    if found := _readings(cursor) or _readings_after_moves(cursor):
        return found
    if cursor.objection and cursor.objection[0] >= cursor.furthest:
        raise cursor.objection[1]
    if not 2 <= cursor.furthest < cursor.end:
        raise not_a_form()
    rest = cursor.text(cursor.furthest, cursor.end)
    shown = rest if len(rest) <= 60 else f"{rest[:59]}…"
    raise InvalidAssertionError(f'it is not understood from "{shown}" on.', is_prose=True)


def _readings(cursor: Cursor) -> list[Assertion]:
    last = _last(cursor)
    try:
        return _distinct([one for one, end in _sentences(cursor) if end == last])
    except RecursionError:
        return []


def _last(cursor: Cursor) -> int:
    """Where the assertion ends, before any reason for it or any `please`."""
    if end := before_reason(cursor):
        return end
    if cursor.words[cursor.end - 1] != "please":
        return cursor.end
    # After a list of bare values, it might belong to the last.
    is_set_off = cursor.words[cursor.end - 2] == ","
    return cursor.end - 1 - is_set_off if is_set_off or "," not in cursor.words else cursor.end


def _distinct(found: list[Assertion]) -> list[Assertion]:
    # By repr, since tuples of different classes can be equal.
    return list({repr(one): one for one in found}.values()) if len(found) > 1 else found


def _readings_after_moves(cursor: Cursor) -> list[Assertion]:
    """Those that take the fewest moves."""
    from harness.assertions.grammar.rewrites import rewritten

    anew = partial(Cursor, vocabulary=cursor.vocabulary, glossary=cursor.glossary)
    seen = {cursor.sentence}
    # A new cursor leaves this one's account of where the reading stopped as it is.
    whole = anew(cursor.sentence)
    start, end = max(starts(whole)), _last(whole)
    if whole.take(0, f"{IN_TOTAL}|keep|limit|cap"):
        start = 0
    plain = anew(whole.typed(start, end)) if end - start < whole.end else whole
    cursors = [plain] if plain is whole else [whole, plain]
    for _ in range(_MAX_MOVES):
        sentences = dict.fromkeys(one for each in cursors for one in rewritten(each))
        cursors = [anew(one) for one in sentences if one not in seen][:_MAX_REWRITES]
        seen.update(sentences)
        if found := [one for each in cursors for one in _readings(each)]:
            return _distinct(found)
    return []


def _split_turn(sentence: str) -> tuple[int | None, str]:
    if found := _IN_TURN.fullmatch(sentence):
        number, word, rest = found.groups()
    elif (
        "turn" in sentence[-20:]
        and not _VERBATIM.match(sentence)
        and (found := _TURN_LAST.fullmatch(sentence))
        and not re.search(r"\b(?:and|but|or|if)\b", found[1])
        # `T is only called in turn 2` is about the other turns.
        and not re.search(r"\bonly\b(?: be| ever)?(?: \w+(?:ed|s)| run| sent)?$", found[1])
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
    for at in starts(cursor):
        for assertion, end in joined(cursor, at, None):
            yield assertion, end
            if end < cursor.end:
                yield from cued.trailing_conditions(cursor, end, assertion, at)
        yield from cued.conditionals(cursor, at)
        is_tool = cursor.vocabulary.tools and names.tool(cursor, at)
        if not cursor.take(at, "the|a|an|every|each|no") and not is_tool:
            yield from cued.fronted(cursor, at)
        yield from denials(cursor, at)
