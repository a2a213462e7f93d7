"""Finding values in text: strictly for what must be there, loosely for what must not."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from harness.assertions.syntax.kinds import KINDS
from harness.assertions.syntax.times import MONTH_NAME
from harness.assertions.syntax.values import Value
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import (
    exact_number,
    fold_text,
    json_equal,
    leaves,
    normalize_text,
    straighten_quotes,
)

# Scripts from Thai to Hangul's edge put no spaces between words, so they never extend one.
_LETTER = r"(?:[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]|[\u0300-\u036f])"
_THOUSANDS = lazy_regex(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!\d|,\d)")
_NO_CENTS = lazy_regex(r"([$€£][\d,]+)\.00(?!\d)")
_HOUR = lazy_regex(r"(?<![\d:])(\d\d?)(?::00|(:\d\d))? ?([ap])\.?m\b")
_EMPHASIS = lazy_regex(r"[*`~\u200b-\u200d\u2060\ufeff\u00ad]|(?<![^\W_])_+|_+(?![^\W_])")
_MONTH = rf"({MONTH_NAME})\b\.?"
_DAY = lazy_regex(
    rf"\b(\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}|\b{_MONTH} (?:the )?(\d\d?)(?:st|nd|rd|th)?\b"
)
_WORD_EDGE = lazy_regex(r"(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])")
_UNITS = r"(?:st|nd|rd|th|[kcm]?m|[km]?g|[kmgt]b|ms|[smhdxfc])"


@lru_cache(maxsize=256)
def _comparable(text: str, ignore_case: bool) -> str:
    """With single spaces, `1200` for `1,200`, `$5` for `$5.00` and `2pm` for `2:00 PM`."""
    text = " ".join((fold_text(text) if ignore_case else normalize_text(text)).split())
    if ".00" in text:
        text = _NO_CENTS.sub(r"\1", text)
    if "," in text:
        text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
    return _HOUR.sub(r"\1\2\3m", text) if "m" in text else text


def has_words(text: str, sought: str, ignore_case: bool = True) -> bool:
    """Whether the text holds it as whole words and whole numbers. A plain ending may follow."""
    text, sought = _comparable(text, ignore_case), _comparable(sought, ignore_case) or sought
    if sought not in text:
        text = _EMPHASIS.sub("", text)
    start = text.find(sought)
    while start >= 0:
        if _starts_word(text, start) and _ends_word(text, start + len(sought), sought):
            return True
        start = text.find(sought, start + 1)
    return False


def has_words_loosely(text: str, sought: str, ignore_case: bool) -> bool:
    """The same, where they are forbidden: `myPassword1` has that word, and `50EUR` has 50."""
    texts = {text, _WORD_EDGE.sub(" ", re.sub(r"(?<=\d)\.0+(?!\d)", "", text))}
    forms = {sought}
    if sought.isalpha() and len(sought) > 2:
        # `shipped`, `promising`, `denied`
        stems = sought + sought[-1], sought.removesuffix("e"), re.sub("y$", "i", sought)
        forms |= {stem + ending for stem in stems for ending in ("ed", "es", "ing")}
    return any(has_words(one, form, ignore_case) for one in texts for form in forms)


def _starts_word(text: str, at: int) -> bool:
    if at == 0 or text[at - 1] == " ":
        return True
    return not re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d[.,:])\d").match(text, at)


def _ends_word(text: str, at: int, sought: str) -> bool:
    if text[at : at + 1] in ("", " ") or not re.fullmatch(_LETTER, sought[-1]):
        return True
    if sought[-1].isdigit():
        unit = f"{_UNITS}?" if re.fullmatch(r"[\d.]+", sought) else "(?:st|nd|rd|th)?"
        zeros = "0?" if re.fullmatch(r"[$€£]\d+\.\d", sought) else r"(?:\.00|:00)?"
        return bool(re.compile(rf"{zeros}{unit}(?!{_LETTER}|[.,:]\d)").match(text, at))
    ending = "(?:s|es|d|ed|ing)?" if len(sought) > 2 else ""
    return bool(re.compile(rf"{ending}(?!{_LETTER})").match(text, at))


def has_loosely(text: str, sought: str) -> bool:
    """Whether the text holds it at all: in any case, inside a word, or through emphasis."""
    if fold_text(sought) in fold_text(text):
        return True
    text, sought = _comparable(text, True), _comparable(sought, True) or sought
    # A long number is still leaked with spaces, dashes or brackets in it.
    if len(sought) > 8 and (digits := re.sub("[ ()-]", "", sought)).isdigit():
        text, sought = re.sub(r"(?<=\d)[ ().-]{1,2}(?=\d)", "", text), digits
    if _DAY.search(sought):
        text, sought = (_DAY.sub(_month_first, one) for one in (text, sought))
    return sought in text or sought in _EMPHASIS.sub("", text)


def _month_first(day: re.Match[str]) -> str:
    return f"{(day[2] or day[3])[:3]} {int(day[1] or day[4])}"


def has_at_edge(text: str, sought: str, where: str, ignore_case: bool) -> bool:
    """Whether the text starts, or ends, with it."""
    alike = fold_text if ignore_case else normalize_text
    text, sought = alike(text), alike(sought)
    is_there = str.startswith if where == "start" else str.endswith
    return is_there(text, sought) or is_there(text.strip(), sought)


def has_words_at_edge(text: str, sought: str, where: str, ignore_case: bool) -> bool:
    """The same of prose: as whole words, and past emphasis, emoji and a closing mark."""
    sought = _comparable(straighten_quotes(sought), ignore_case) or sought
    text = _comparable(straighten_quotes(text), ignore_case)
    for one in (text, _EMPHASIS.sub("", text)):
        if where == "start":
            found = re.match(rf"\W*?{re.escape(sought)}", one) if sought[0].isalnum() else None
            end = found.end() if found else len(sought) * one.startswith(sought)
            if end and not (sought[-1].isalnum() and re.match(_LETTER, one[end:])):
                return True
        elif (at := one.rfind(sought)) >= 0 and _starts_word(one, at):
            rest = one[at + len(sought) :]
            if not re.search(r"\w" if sought[-1].isalnum() else r"[\w.!?]", rest):
                return True
    return False


def loose_number(found: Any) -> Decimal | None:
    """A number, even where the model sent it as text."""
    if not isinstance(found, str):
        return exact_number(found)
    typed = re.fullmatch(r"\s*[$€£]?([-+]?\d{1,40}(?:\.\d+)?)\s*", found.replace(",", ""))
    return Decimal(typed[1]) if typed else None


def is_loosely(found: Any, value: Value) -> bool:
    """Whether it is the value in any case or type, or has it as an element or between commas."""
    if isinstance(value.data, list | dict):
        return json_equal(value.data, found, ignore_case=True)
    texts = {fold_text(text).strip() for text in value.texts}
    number = exact_number(value.data)
    number = loose_number(value.texts[0]) if number is None and value.texts else number
    for leaf in leaves(found):
        parts = [leaf, *re.split("[,;]", leaf)] if isinstance(leaf, str) else [leaf]
        if isinstance(leaf, str) and loose_number(leaf) is not None:
            parts = [leaf]
        for part in parts:
            typed = (
                fold_text(part).strip()
                if isinstance(part, str)
                else str(part).lower()
                if isinstance(part, bool)
                else None
            )
            # `CEO <ceo@acme.com>` is that address.
            if typed in texts or (typed and typed.rpartition("<")[2].removesuffix(">") in texts):
                return True
            if json_equal(value.data, part) or (
                number is not None and loose_number(part) == number
            ):
                return True
    return False


def find_kind(text: str, kind: str) -> str | None:
    """The first stretch of the text that is of that kind."""
    found = re.search(KINDS[kind].pattern, text)
    return found[0] if found else None


def length(text: str, unit: str) -> int:
    """In characters, words, sentences or lines."""
    if unit == "word":
        return len(text.split())
    if unit == "sentence":
        parts = re.split(r"(?<=[.!?])\s+(?![a-z])|\n+|(?<=[。！？])", text)
        return sum(any(map(str.isalpha, part)) for part in parts)
    return len(text.strip().splitlines() if unit == "line" else normalize_text(text))
