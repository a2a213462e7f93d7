"""JSON values: when two are the same, and how a message shows one."""

import json
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

_SHOWN_CHARACTERS = 120
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=float)
_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f]")
# Shown as escapes, or a message would set two texts that look the same against each other.
_UNSEEN = re.compile(f"{_ODD_SPACE.pattern}|[\u0300-\u036f\u200b\ufeff]")


class Gap(Enum):
    """What stands where a path leads to no value."""

    MISSING = "missing"
    # The path met a list where it needs an object, or the reverse: nothing can be concluded.
    MISSHAPEN = "in a value of another shape"


class Value(NamedTuple):
    """A value in a sentence."""

    source: str
    # The strings that it matches: as typed, and with its curly quotes made straight.
    texts: tuple[str, ...]
    # The number, boolean, null, list or object that it matches.
    data: Any = Gap.MISSING
    is_bare: bool = False

    def __str__(self) -> str:
        # Bare, its own full stop would be read as the sentence's.
        return f"`{self.source}`" if self.source.endswith(".") else self.source

    @property
    def shown(self) -> str:
        return show(self.texts[0]) if self.data is Gap.MISSING else self.source

    def matches(self, found: Any, ignore_case: bool = False) -> bool:
        if not isinstance(found, str):
            return same(self.data, found, ignore_case)
        return fold(found) in map(fold, self.texts) if ignore_case else found in self.texts

    def is_comparable(self, found: Any) -> bool:
        """Whether `found` is of a type that this value could match."""
        if isinstance(found, str):
            return bool(self.texts)
        return kind(found) is not None and kind(found) == kind(self.data)


def straight(text: str) -> str:
    return text if text.isascii() else text.translate(_STRAIGHT)


def fold(text: str) -> str:
    """Text without the differences that a reader ignores along with case."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", straight(text)).casefold())


def number(value: Any) -> Decimal | None:
    """A finite number as it was written, so that 0.1 + 0.2 is 0.3 and long integers stay whole."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    exact = Decimal(repr(value) if isinstance(value, float) else value)
    return exact if exact.is_finite() else None


def kind(value: Any) -> str | None:
    """The JSON type; None for NaN, infinity and gaps."""
    if number(value) is not None:
        return "number"
    kinds = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}
    return kinds.get(type(value))


def same(left: Any, right: Any, ignore_case: bool = False) -> bool:
    """Equality in which 12 is 12.0 and true is not 1."""
    pairs = [(left, right)]
    while pairs:
        left, right = pairs.pop()
        shared = kind(left)
        if shared is None or shared != kind(right):
            return False
        if shared == "array" and len(left) == len(right):
            pairs.extend(zip(left, right, strict=True))
        elif shared == "object" and left.keys() == right.keys():
            pairs.extend((left[key], right[key]) for key in left)
        elif shared in ("array", "object") or _key(left, ignore_case) != _key(right, ignore_case):
            return False
    return True


def _key(scalar: Any, ignore_case: bool) -> Any:
    if isinstance(scalar, str):
        return fold(scalar) if ignore_case else scalar
    return scalar if isinstance(scalar, bool) else number(scalar)


def is_blank(value: Any) -> bool:
    return value is Gap.MISSING or value is None or value == ""


def leaves(value: Any, *, with_keys: bool = False) -> Iterator[Any]:
    """Every scalar inside a value."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting.extend(value.values())
            waiting.extend(value if with_keys else ())
        elif isinstance(value, list):
            waiting.extend(value)
        else:
            yield value


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def show(value: Any) -> str:
    if isinstance(value, Gap):
        return value.value
    try:
        return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", clip(_ENCODER.encode(value)))
    except (ValueError, TypeError, RecursionError):
        return "a value too large to show"


def clip(text: str, limit: int = _SHOWN_CHARACTERS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
