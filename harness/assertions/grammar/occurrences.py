"""How often, and in what order, a text has some words: `"x" exactly once`, `"x" before "y"`."""

import re

from harness.assertions.grammar import counting, literals
from harness.assertions.grammar.cursor import Cursor, Parses, series
from harness.assertions.grammar.formats import repetition
from harness.assertions.syntax.conditions import Count, Matches
from harness.assertions.syntax.english import is_identifier
from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field


def occurrences(cursor: Cursor, at: int, field: Field, negated: bool) -> Parses[Matches]:
    """What follows `contains`."""
    for count, middle in counting.counts(cursor, at):
        if mark := cursor.pick(middle, literals.COUNTED_MARKS):
            yield _counted(literals.quoted(mark[0]), count), mark[1]
        elif end := cursor.take(middle, "bullet (point~|item~)|bullet~"):
            yield (
                _repeated(
                    KINDS["bullets"].pattern.replace(r"\s*", "[ \\t]*"),
                    count,
                    count.of("bullet point"),
                ),
                end,
            )

    def item(start: int) -> Parses[Value]:
        found = literals.sought(cursor, start, field)
        # `says "booked" after book_flight` is about when it is said.
        is_tool = cursor.tokens[start].kind != "quoted" and is_identifier(cursor.words[start])
        return [] if is_tool else [one for one in found if _is_text(one[0])]

    if _CUES.isdisjoint(cursor.words):
        return
    for values, joiner, middle in series(cursor, cursor.skip(at, "both"), item):
        end = cursor.take(middle, "[,] in (that|this) order")
        if end and joiner == "and" and not negated:
            yield _in_order(values), end
        for count, end in counting.frequencies(cursor, middle) if not joiner else ():
            if not negated or count.most is None:
                yield _counted(values[0], count), end
        side = cursor.words[middle] if not (joiner or negated) else ""
        for other, end in item(middle + 1) if side in ("before", "after") else ():
            yield _in_order((values[0], other)[:: 1 if side == "before" else -1]), end


_CUES = frozenset(("once", "twice", "time", "times", "order", "before", "after"))


def _is_text(value: Value) -> bool:
    """Not the words of `contains valid JSON after Phase 1`."""
    is_phrase = value.is_bare and value.source[0].islower() and " " in value.source
    return literals.is_distinctive(value) and not is_phrase


def _counted(value: Value, count: Count) -> Matches:
    return _repeated(_as_words(value), count, f"{value.shown} {count.of('time')}")


def _repeated(one: str, count: Count, shown: str) -> Matches:
    gap = f"(?:(?!{one}).)*"
    pattern = rf"/\A{gap}(?:{one}{gap}){repetition(count)}\Z/is"
    return Matches(pattern, f"text with {shown}")


def _in_order(values: tuple[Value, ...]) -> Matches:
    """By where each is first found."""
    words = [_as_words(value) for value in values]
    steps = (f"(?:(?!{'|'.join(words[n:])}).)*{one}" for n, one in enumerate(words))
    shown = ", then ".join(value.shown for value in values)
    return Matches(rf"/\A{''.join(steps)}/is", f"text with {shown}")


def _as_words(value: Value) -> str:
    text = value.texts[0] if value.texts else value.source
    before, after = (
        edge if end.isalnum() else ""
        for edge, end in zip(_EDGES, (text[:1], text[-1:]), strict=True)
    )
    return before + re.escape(text) + after


_EDGES = r"(?<!\w)", r"(?!\w)"
