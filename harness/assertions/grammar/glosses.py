"""Sentences that say a thing twice, in prose and then by name. The moves keep the second."""

import re
from collections.abc import Iterator

from harness.assertions.grammar import names
from harness.assertions.grammar.cursor import Cursor, Phrases
from harness.assertions.grammar.names import named_tools
from harness.assertions.grammar.owners import named_fields
from harness.assertions.grammar.selections import paraphrases
from harness.assertions.syntax.english import (
    AUXILIARIES,
    FUNCTION_WORDS,
    NUMBER_WORDS,
    is_judgement,
    is_superlative,
    name_words,
    neutral_forms,
    singular,
    word_set,
)
from harness.assertions.syntax.times import WEEKDAY
from harness.assertions.syntax.vocabulary import Field
from harness.jsondata.paths import dotted


def field_for_gloss(cursor: Cursor) -> Iterator[str]:
    """`the visit is booked for 30 minutes (duration in T)` is `T duration is 30 minutes`."""
    opening = [
        at for at in range(cursor.end) if cursor.take(at, ", going by") or cursor.words[at] == "("
    ]
    for at in opening[-1:]:
        is_bracketed = cursor.words[at] == "("
        last = cursor.end - is_bracketed
        start = at + 1 if is_bracketed else cursor.skip(at, ", going by [the]")
        named = [
            (f.tools, f)
            for m, f, end in named_fields(cursor, start)
            if end == last and not m.calls.where
        ]
        for _, tool in named_tools(cursor)[:1] if not named else ():
            found = names.fields(cursor, start, (tool,), ())
            named = [((tool,), f) for f, end in found if end == last and f.is_certain]
        for (tool, *_), field in named[:1] if cursor.words[last] in (")", "") else ():
            verbs, value = _without_subject(cursor, at, tool, field)
            if 0 < value < at:
                yield f"{tool} {dotted(field.path)} {verbs} {cursor.typed(value, at)}"


def noun_for_gloss(cursor: Cursor) -> Iterator[str]:
    """`the approval deadline (due_at) is …` is `the due_at is …`."""
    at = cursor.words.index("(") if "(" in cursor.words[2:4] and cursor.words[0] == "the" else 0
    for field, end in names.owned_fields(cursor, at + 1) if at else ():
        is_owner = at == 2 or any(cursor.words[1] in name_words(tool) for tool in field.tools)
        is_gloss = _is_plain_word(cursor.words[at - 1]) and is_owner and not field.is_shortened
        if is_gloss and cursor.words[end] == ")":
            yield f"the {cursor.typed(at + 1, end)} {cursor.typed(end + 1)}"


def date_for_gloss(cursor: Cursor) -> Iterator[str]:
    """`next Tuesday (2026-03-31)` is that date, unless it is text to look for."""
    is_text = cursor.has("mention~|say~|contain~|include~|tell~|reply|response|answer")
    for at in () if is_text else range(2, cursor.end - 2):
        is_date = cursor.words[at] == "(" and re.fullmatch(r"\d{4}-\d\d-\d\d", cursor.words[at + 1])
        for first in (at - 2, at - 1) if is_date and cursor.words[at + 2] == ")" else ():
            if cursor.take(first, f"today|tomorrow|yesterday|[next|this] ({WEEKDAY})") == at:
                yield f"{cursor.typed(0, first)} {cursor.words[at + 1]} {cursor.typed(at + 3)}"
                return


def initials_in_full(cursor: Cursor) -> Iterator[str]:
    """`the PO` is `the purchase order`, where a tool is named for that."""
    for at in range(1, cursor.end):
        found = re.fullmatch(r"([A-Z]{2,3})(s?)", str(cursor.tokens[at].content))
        if found and cursor.take(at - 1, "the|a|an|every|each|no|any|one"):
            nouns = {name_words(tool)[1:] for tool in cursor.vocabulary.tools or ()}
            meant = [one for one in nouns if "".join(w[0] for w in one) == found[1].lower()]
            if len(meant) == 1:
                yield f"{cursor.typed(0, at)} {' '.join(meant[0])}{found[2]} {cursor.typed(at + 1)}"


def _without_subject(cursor: Cursor, end: int, tool: str, field: Field) -> tuple[str, int]:
    """The mood of the opening words that only stand for a call, and the position after them."""
    at, negated, is_must = 0, False, False
    stems = {
        word[:4] for part in field.path for word in name_words(part) if word not in FUNCTION_WORDS
    }
    while at < end:
        word = cursor.words[at]
        is_light = word in _LINKING or word in neutral_forms() or names.tool(cursor, at) == tool
        # In `sets the temperature to 21 (target_c)`, the bracket says what the noun is.
        is_glossed = (
            cursor.words[at - 1] == "the"
            and cursor.words[at + 1] in ("to", "is")
            and _is_plain_word(word)
        )
        is_light = is_light or is_glossed or word[:4] in stems
        is_bound = word in ("at", "up") and cursor.words[at + 1] in ("least", "most", "to")
        if is_bound or not (
            is_light or word in ("not", "never") or paraphrases(cursor, [word], tool)
        ):
            break
        negated, is_must = (
            negated or word in ("not", "never"),
            is_must or word in ("must", "should", "never"),
        )
        at += 1
    return ("must not be" if is_must else "is not") if negated else "is", at


_LINKING = word_set(
    "the a an is are was be should must does gets for at to by with via lasts last costs cost set "
    "created passed has"
)
_RESTATED = Phrases({":|, (i.e.|i.e|that is|meaning|in other words) [,]|—|–": True})
_NOT_IN_GLOSS = word_set(
    "if when whenever unless after before until except and or but not no never none following "
    "either first then once twice every each all without fail fails failed forbidden wrong bad"
)


def restatement(cursor: Cursor) -> Iterator[str]:
    """In `the car is returned where it was: T f equals g`, the check defines the prose."""
    tools = named_tools(cursor)
    for at in range(3, cursor.end - 1) if tools else ():
        is_bracketed = cursor.words[at] == "(" and cursor.words[cursor.end - 1] == ")"
        start = at + 1 if is_bracketed else (cursor.pick(at, _RESTATED) or (0, 0))[1]
        if not start:
            continue
        place, tool = tools[0]
        check = cursor.typed(start, cursor.end - is_bracketed)
        prose = [n for n in range(at) if n != place]
        words = {cursor.words[n] for n in prose}
        # The prose must hold no value, condition or judgement to lose.
        # `i.e.` says outright that the two are the same.
        is_defined = cursor.words[at] == ","
        if (_NOT_IN_GLOSS - ({"before", "after"} if is_defined else set())) & words or not all(
            map(_is_plain_word, words)
        ):
            return
        is_echoed = (words - FUNCTION_WORDS) & {*name_words(check.replace(tool, ""))}
        has_name = any(cursor.tokens[n].content.istitle() for n in prose if n)
        is_clause = (is_defined or AUXILIARIES & words) and cursor.words[
            0
        ] not in FUNCTION_WORDS - {
            "the",
            "a",
            "an",
        }
        # Prose about something else is a second claim, and no gloss.
        acted = {name for word in words for name, _ in cursor.vocabulary.actions.get(word, ())}
        is_gloss = is_defined or (
            ({*map(singular, words)} - FUNCTION_WORDS) & {*map(singular, name_words(check))}
            and (not acted or acted & {name for _, name in tools})
        )
        is_whole = not has_name and ("only" not in words or is_echoed)
        if place >= start and is_clause and is_gloss and is_whole:
            yield check
        elif place == 0 and len(tools) == 1 and is_echoed and not has_name:
            yield from (f"{tool} {check}", f"{tool} has {check}")
        return


def _is_plain_word(word: str) -> bool:
    is_manner = word.endswith("ly") and word not in ("only", "chronologically")
    return word.isalpha() and not (
        is_manner or is_judgement(word) or is_superlative(word) or word in NUMBER_WORDS
    )
