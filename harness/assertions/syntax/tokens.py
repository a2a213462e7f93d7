"""A sentence as tokens: words, signs, and quoted stretches that are read as a whole."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from harness.assertions.syntax.values import refuse_constant
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import straighten_quotes

_SIGN = r"->|=>|[<>=!]=|[<>=≤≥≠→(),;]|:(?=\s|$|[\"'])"
# A URL keeps its signs, and a number its thousands separators.
_PLAIN = lazy_regex(
    rf"\s*(?:(?P<sign>{_SIGN})|(?P<word>\w+://[^\s,;)]+"
    rf"|(?:(?<=\d),(?=\d{{3}}(?!\d))|(?!{_SIGN})\S)+))"
)
_DOUBLE = lazy_regex(r'"((?:[^"\\]|\\.)*)"', re.S)
_CURLY = lazy_regex(r"[“”„]((?:[^“”\\]|\\.)*)[“”]", re.S)
_SINGLE = lazy_regex(r"'(.*?)'(?=[\s,;)]|\.?\Z)", re.S)
_BACKTICKS = lazy_regex(r"`([^`]+)`")
_PATTERN = lazy_regex(r"/((?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\\[])+?)/[a-z]*(?=[\s,]|\.?\Z)", re.S)
# Without slashes, a pattern shows itself by a sign that no word or id has.
_BARE_PATTERN = lazy_regex(r"(?=\S*(?:\\[dwsb.]|\[\S+-\S+\]|\.[*+]|\{\d)|\^|\S+\$(?:\s|$))\S+")
_BEFORE_PATTERN = frozenset(
    ("match", "matches", "matching", "regex", "regexp", "pattern", "expression")
)
_EMPHATIC = lazy_regex(r"(?i)(?:never|always|do not|don't) (?:call|use) .*!")
_CONTRACTION = lazy_regex(r"(?i)([a-z]+?)n't|(can)not|(do|does|did|is|are|was|should|must|ca|wo)nt")
_STEMS = {"ca": "can", "wo": "will", "sha": "shall"}
_JSON = json.JSONDecoder(parse_float=Decimal, parse_constant=refuse_constant)


class Token(NamedTuple):
    """One token, and where it stands in the sentence."""

    kind: Literal["word", "sign", "quoted", "backticks", "json", "pattern"]
    # Without its quotation marks. For JSON, the data; a pattern has slashes and flags.
    content: Any
    start: int
    end: int


def tokenize(sentence: str) -> list[Token]:
    """The tokens, without the sentence's full stop."""
    plain, position = straighten_quotes(sentence), 0
    tokens: list[Token] = []
    # After any other word, an exclamation mark may be a part of a bare value.
    stop = len(plain) - plain.endswith((".", '"!', " true!", " false!", " called!", " once!"))
    stop -= stop == len(plain) and bool(_EMPHATIC.fullmatch(plain))
    while found := _PLAIN.match(plain, position, stop):
        start, position = found.start(found.lastgroup or 0), found.end()
        is_pattern = bool(tokens) and str(tokens[-1].content).lower() in _BEFORE_PATTERN
        if plain.startswith("'s", start) and tokens and tokens[-1].end == start:
            tokens.append(Token("word", plain[start:position], start, position))
        elif (is_pattern or plain[start] in "\"'`[{") and (
            span := _span(sentence, plain, start, stop, is_pattern)
        ):
            tokens.append(span)
            position = span.end
        elif found["sign"]:
            tokens.append(Token("sign", found["sign"], start, position))
        else:
            tokens += _words(found["word"], start, position)
    return tokens


def _words(text: str, start: int, end: int) -> list[Token]:
    if text.endswith("'s") and len(text) > 2:
        return [Token("word", text[:-2], start, end - 2), Token("word", "'s", end - 2, end)]
    if text.endswith("s'") and len(text) > 3 and text.count("'") == 1:
        return [Token("word", text[:-1], start, end - 1), Token("word", "'s", end - 1, end)]
    if text[-1] in "tT" and (short := _CONTRACTION.fullmatch(text)):
        verb = short[1] or short[2] or short[3]
        verb = _STEMS.get(verb.lower(), verb)
        return [Token("word", verb, start, end - 3), Token("word", "not", end - 3, end)]
    return [Token("word", text, start, end)]


def _span(sentence: str, plain: str, start: int, stop: int, is_pattern: bool) -> Token | None:
    opener = plain[start]
    if opener == '"':
        found = _DOUBLE.match(sentence, start) or _CURLY.match(sentence, start)
        found = found or _DOUBLE.match(plain, start)
        return found and Token("quoted", _unescape(found[1]), start, found.end())
    if opener == "'":
        found = _SINGLE.match(plain, start)
        return found and Token("quoted", sentence[start + 1 : found.end() - 1], start, found.end())
    if opener == "`":
        found = _BACKTICKS.match(sentence, start)
        return found and Token("backticks", found[1], start, found.end())
    if is_pattern and opener == "/":
        found = _PATTERN.match(sentence, start)
        return found and Token("pattern", found[0], start, found.end())
    if is_pattern and (found := _BARE_PATTERN.match(sentence, start, stop)):
        return Token("pattern", f"/{found[0]}/", start, found.end())
    for text in (sentence, plain) if opener in "[{" else ():
        with suppress(ValueError, ArithmeticError, RecursionError):
            data, end = _JSON.raw_decode(text, start)
            return Token("json", data, start, end)
    return None


def _unescape(content: str) -> str:
    """JSON's escapes, unless the backslashes are plainly meant as they are, as in C:\\temp."""
    if "\\" in content and not re.match(r"[A-Za-z]:\\[^\\]", content):
        with suppress(ValueError):
            return str(json.loads(f'"{content}"', strict=False))
    return content
