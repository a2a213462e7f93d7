"""A heading in a text: `a "Notes" heading`, `a section titled "Notes"`."""

import re

from harness.assertions.grammar.clauses import case_rule
from harness.assertions.grammar.cursor import Cursor, Parses
from harness.assertions.syntax.conditions import Matches
from harness.assertions.syntax.values import show_value

_NOUN = "[markdown] heading|section [heading|header|title]"
# The lines before it. In a block of code, `#` starts a comment.
_CODE = r" *```(?!markdown|md|text)\w"
_BEFORE = rf"\A(?:{_CODE}.*(?:\n(?! *```).*)*\n *```.*\n|(?!{_CODE}).*\n)*?"
_MARKS = r"(?:[^\w\n]|[\d_])*"
_ALIKE = {"'": "['’]", "’": "['’]", "-": "[-–—]", "–": "[-–—]", "—": "[-–—]"}


def headings(cursor: Cursor, at: int, negated: bool) -> Parses[Matches]:
    """What follows `contains` or `has`. To mention a section is not to have one."""
    first = cursor.skip(at, "a|an|the")
    if noun := cursor.take(first, _NOUN):
        title = cursor.skip(noun, "titled|named|called|matching|headed")
        end = title + 1
    else:
        title, end = first, cursor.take(first + 1, _NOUN)
    kind, text = cursor.tokens[title][:2]
    is_literal = kind in ("quoted", "backticks") and not re.search(r"[\\^$|*]", text)
    if end and is_literal and cursor.take(at - 1, "has|have|contain~|include~"):
        ignore_case, end = case_rule(cursor, end)
        flags = "" if ignore_case is False else "i"
        pattern = f"/{_BEFORE}(?:{'|'.join(_lines(text, negated))})/{flags}"
        yield Matches(pattern, f"text with the heading {show_value(text)}"), end


def _lines(title: str, negated: bool) -> list[str]:
    """The ways in which a line can start with that heading."""
    words = "".join(_ALIKE.get(sign) or re.escape(sign) for sign in title) + r"(?![^\W_])"
    if title.startswith("#"):
        return [rf" *{words}"]
    return [
        rf" *#{{1,6}} .*(?<![^\W_]){words}",
        rf".*<h[1-6]\b[^>]*>.*(?<![^\W_]){words}.*</h",
        rf"{_MARKS}\*\*{words}:?\*\*",
        # Alone on its line, though not as a bullet. A ban also takes it as a label.
        rf"(?! *[-*+] ){_MARKS}{words}[*_ ]*"
        + (r"(?::|\r?\n|\Z)" if negated else r"[*_:\r ]*(?:\n|\Z)"),
    ]
