"""A heading in a text: `a "Notes" heading`, `a section titled "Notes"`."""

import re

from harness.assertions.grammar import literals
from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.syntax.conditions import Contains

_NOUN = "[markdown] heading|section [heading|header|title]"


def headings(cursor: Cursor, at: int) -> Parses[Contains]:
    """What follows `contains` or `has`. To mention a section is not to have one."""
    first = cursor.skip(at, "a|an|the")
    if noun := cursor.take(first, _NOUN):
        title = cursor.skip(noun, "titled|named|called|matching|headed")
        end = title + 1
    else:
        title, end = first, cursor.take(first + 1, _NOUN)
    kind, text = cursor.tokens[title][:2]
    is_literal = kind in ("quoted", "backticks") and not re.search(r"[\\^$|*]", text)
    if end and is_literal and cursor.take(at - 1, "has|have|contain~|include~|lack~"):
        ignore_case, end = case_rule(cursor, end)
        yield Contains(literals.quoted(text), "heading", ignore_case), end
