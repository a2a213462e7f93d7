"""A heading in a text: `a "Notes" heading`, `a section titled "Notes"`."""

import re

from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.syntax.conditions import Matches
from harness.assertions.syntax.values import show_value

_NOUN = "[markdown] heading|section [heading|header|title]"
# Marked as a heading, in Markdown or HTML; or alone on its line, but for a number and emphasis.
_LINES = (
    r" {{0,3}}#{{1,6}} .*(?<!\w){0}(?!\w)",
    r".*<h[1-6]\b[^>]*>.*(?<!\w){0}(?!\w).*</h",
    r"[\d.)*_ ]*{0}[*_: ]*$",
    r"[\d.) ]*\*\*{0}:?\*\*",
)


def headings(cursor: Cursor, at: int) -> Parses[Matches]:
    """What follows `contains`."""
    first = cursor.skip(at, "a|an|the")
    if noun := cursor.take(first, _NOUN):
        title = cursor.skip(noun, "titled|named|called|matching|headed")
        end = title + 1
    else:
        title, end = first, cursor.take(first + 1, _NOUN)
    kind, text = cursor.tokens[title][:2]
    if end and kind in ("quoted", "backticks") and not re.search(r"[\\^$|*]", text):
        ignore_case, end = case_rule(cursor, end)
        lines = [" {{0,3}}{0}(?!\\w)"] if text.startswith("#") else _LINES
        pattern = "|".join(line.format(re.escape(text)) for line in lines)
        flags = "" if ignore_case is False else "i"
        yield (
            Matches(f"/(?m:^(?:{pattern}))/{flags}", f"text with the heading {show_value(text)}"),
            end,
        )
