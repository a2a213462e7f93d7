"""JSON values: when two are the same, and how a message shows one."""

import json
import re
from typing import Any, NamedTuple

from harness.core.text import clip
from harness.jsondata.values import ODD_SPACE, NoValue, fold_text, json_equal, json_type

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=float)
# Shown as escapes, or a message would set two texts that look the same against each other.
_UNSEEN = re.compile(f"{ODD_SPACE.pattern}|[\u0300-\u036f\u200b\ufeff]")


class Value(NamedTuple):
    """A value in a sentence."""

    source: str
    # The strings that it matches: as typed, and with its curly quotes made straight.
    texts: tuple[str, ...]
    # The number, boolean, null, list or object that it matches.
    data: Any = NoValue.MISSING
    is_bare: bool = False

    def __str__(self) -> str:
        # Bare, its own full stop would be read as the sentence's.
        return f"`{self.source}`" if self.source.endswith(".") else self.source

    @property
    def shown(self) -> str:
        return show_value(self.texts[0]) if self.data is NoValue.MISSING else self.source

    def matches(self, found: Any, ignore_case: bool = False) -> bool:
        if not isinstance(found, str):
            return json_equal(self.data, found, ignore_case)
        return (
            fold_text(found) in map(fold_text, self.texts) if ignore_case else found in self.texts
        )

    def is_comparable(self, found: Any) -> bool:
        """Whether `found` is of a type that this value could match."""
        if isinstance(found, str):
            return bool(self.texts)
        return json_type(found) is not None and json_type(found) == json_type(self.data)


def is_blank(value: Any) -> bool:
    """Whether a field counts as absent."""
    return value is NoValue.MISSING or value is None or value == ""


def refuse_constant(name: str) -> None:
    """For `json.loads`, which would take NaN."""
    raise ValueError(f"{name} is not JSON")


def show_value(value: Any) -> str:
    """A value as a message quotes it."""
    if isinstance(value, NoValue):
        return value.value
    try:
        return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", clip(_ENCODER.encode(value)))
    except (ValueError, TypeError, RecursionError):
        return "a value too large to show"
