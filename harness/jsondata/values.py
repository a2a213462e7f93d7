"""JSON values: their types, equality and copies."""

import json
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex

_STRAIGHT = str.maketrans("“”„‘’", '"""\'\'')
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")
ODD_SPACE = lazy_regex("[\u00a0\u2000-\u200a\u202f]")

MAX_DEPTH = 100


class NoValue(Enum):
    """What stands where a path leads to no value."""

    MISSING = "missing"
    # The path met a list where it needs an object, or the reverse: nothing can be concluded.
    MISSHAPEN = "in a value of another shape"


def straighten_quotes(text: str) -> str:
    """The text with curly quotation marks as their ASCII forms."""
    return text if text.isascii() else text.translate(_STRAIGHT)


def normalize_text(text: str) -> str:
    """Text without the differences that nobody can see: composed accents, and one kind of dash."""
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_DASHES))


def fold_text(text: str) -> str:
    """Text without the differences that a reader ignores along with case."""
    if text.isascii():
        return text.lower()
    return normalize_text(ODD_SPACE.sub(" ", straighten_quotes(text)).casefold())


def exact_number(value: Any) -> Decimal | None:
    """A finite number as it was written, so that 0.1 + 0.2 is 0.3 and long integers stay whole."""
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return None
    exact = Decimal(repr(value) if isinstance(value, float) else value)
    return exact if exact.is_finite() else None


_TYPES = {str: "string", bool: "boolean", list: "array", dict: "object", type(None): "null"}


def json_type(value: Any) -> str | None:
    """The JSON type; None for NaN, infinity and NoValue."""
    return _TYPES.get(type(value)) or (None if exact_number(value) is None else "number")


def json_equal(left: Any, right: Any, ignore_case: bool = False) -> bool:
    """Equality in which 12 is 12.0 and true is not 1."""
    pairs = [(left, right)]
    while pairs:
        left, right = pairs.pop()
        shared = json_type(left)
        if shared is None or shared != json_type(right):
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
        return fold_text(scalar) if ignore_case else normalize_text(scalar)
    return scalar if isinstance(scalar, bool) else exact_number(scalar)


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


def copy_json(value: Any) -> Any:
    """Plain JSON that shares nothing with `value`. Raises TypeError where there is no such form."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    return json.loads(_encoder.encode(value))


def _json_form(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if hasattr(type(value), "json_form"):
        return value.json_form()
    if isinstance(value, Iterable) and not isinstance(value, bytes | set):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_encoder = json.JSONEncoder(default=_json_form)


def check_depth(document: Any, where: str) -> None:
    """Raise HarnessError for nesting deep enough to overflow recursive code."""
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise too_deep(where)


def too_deep(where: str) -> HarnessError:
    """The error for data that is nested past MAX_DEPTH."""
    what = f"the nesting is deeper than the limit of {MAX_DEPTH} levels."
    return HarnessError(what, where=where, mend="Flatten the data.")
