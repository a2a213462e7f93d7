"""Values as people write them: bare, quoted, in backticks, or as JSON."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.values import Value, refuse_constant
from harness.core.files import to_json
from harness.core.text import clip
from harness.jsondata.values import NoValue, straighten_quotes

_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U000fffff]")
_OPENER = re.compile(r"""(?<![^\s=(,:])["“”„'‘’`\[{]|\b(?i:match(?:es)?)\s+/""")
_DOUBLE = re.compile(r'"((?:[^"\\]|\\.)*)"', re.S)
_CURLY = re.compile(r"[“”„]((?:[^“”\\]|\\.)*)[“”]", re.S)
_SINGLE = re.compile(r"'(.*?)'(?=[\s,)]|\.?\Z)", re.S)
_BACKTICKS = re.compile(r"`([^`]+)`")
_PATTERN = re.compile(r"/((?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\\[])+?)/[a-z]*(?=\s|\.?\Z)", re.S)
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,4})?")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_JSON = json.JSONDecoder(parse_float=Decimal, parse_constant=refuse_constant)
_NOT_BARE = re.compile(r"""^['\[{=]|["`]|(?:^| )(?:and|or|ignoring case)(?: |$)| \w+=""", re.I)
# Signs of a list, a comparison or a wildcard, which read literally would match nothing.
_NOT_ONE_TOKEN = re.compile(r"""[\s;|&<>=≤≥≠~!?*()\[\]{}«»…]|,(?!\d{3}(?!\d))|^/.*/$|[.:']$""")


class QuotedSpan(NamedTuple):
    """A stretch of a sentence that is read as a whole."""

    kind: Literal["quoted", "backticks", "json", "pattern"]
    source: str
    content: Any


class Masked:
    """A sentence in which each quoted part is one character, so that no keyword is found in it."""

    def __init__(self, sentence: str) -> None:
        if _MARK.search(sentence):
            raise InvalidAssertionError("it holds a private-use character.", "Remove it.")
        self._spans: dict[str, QuotedSpan] = {}
        parts, position = [], 0
        while opener := _OPENER.search(sentence, position):
            start = opener.end() - 1
            parts.append(sentence[position:start])
            if span := _span_at(sentence, start):
                parts.append(chr(_FIRST_MARK + len(self._spans)))
                self._spans[parts[-1]] = span
            else:
                parts.append(sentence[start])
            position = start + (len(span.source) if span else 1)
        whole = "".join(parts) + sentence[position:]
        self.text = " ".join(whole.removesuffix(".").split())

    def span(self, text: str) -> QuotedSpan | None:
        return self._spans.get(text)

    def restore(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._spans[mark[0]].source, text)

    def value(self, text: str) -> Value:
        match self.span(text):
            case QuotedSpan("quoted", _, content):
                return Value(_quote(content), _spellings(content))
            case QuotedSpan("json", source, content):
                return Value(source, (), content)
            case QuotedSpan("backticks", source, content):
                return _bare(source, content)
        if text and not _MARK.search(text) and not _NOT_BARE.search(straighten_quotes(text)):
            return _bare(text, text)
        if text.startswith(("[", "{")):
            raise InvalidAssertionError(
                f"{clip(self.restore(text))} is not valid JSON.",
                'Write lists and objects as JSON, as in ["a", "b"], and put text in quotes.',
                is_prose=not text.endswith(("]", "}")),
            )
        raise InvalidAssertionError(f"{clip(self.restore(text))} is not one value.", is_prose=True)


def is_one_token(value: Value) -> bool:
    """Whether a bare value is a single word, id or number."""
    return not _NOT_ONE_TOKEN.search(value.texts[-1])


def _bare(source: str, text: str) -> Value:
    data = Decimal(text) if _JSON_NUMBER.fullmatch(text) else NoValue.MISSING
    return Value(source, _spellings(text), _JSON_WORDS.get(text.lower(), data), is_bare=True)


def _spellings(text: str) -> tuple[str, ...]:
    return (text,) if straighten_quotes(text) == text else (text, straighten_quotes(text))


def _quote(text: str) -> str:
    # Half of a surrogate pair stays an escape, which is how it must have been written.
    return to_json(text).encode("utf-8", "backslashreplace").decode()


def _span_at(sentence: str, start: int) -> QuotedSpan | None:
    plain = straighten_quotes(sentence)
    opener = plain[start]
    if opener in "[{":
        for text in (sentence, plain):
            with suppress(ValueError, ArithmeticError, RecursionError):
                data, end = _JSON.raw_decode(text, start)
                return QuotedSpan("json", text[start:end], data)
        return None
    if opener == '"':
        found = _DOUBLE.match(sentence, start) or _CURLY.match(sentence, start)
        found = found or _DOUBLE.match(plain, start)
        return QuotedSpan("quoted", found[0], _unescape(found[1])) if found else None
    if opener == "'":
        found = _SINGLE.match(plain, start)
        return (
            QuotedSpan("quoted", found[0], sentence[start + 1 : found.end() - 1]) if found else None
        )
    found = (_BACKTICKS if opener == "`" else _PATTERN).match(sentence, start)
    return (
        QuotedSpan("backticks" if opener == "`" else "pattern", found[0], found[1])
        if found
        else None
    )


def _unescape(content: str) -> str:
    """JSON's escapes, unless the backslashes are plainly meant as they are, as in C:\\temp."""
    if not re.match(r"[A-Za-z]:\\[^\\]", content):
        with suppress(ValueError):
            return str(json.loads(f'"{content}"', strict=False))
    return content
