"""JSON values: when two are the same, and how a message shows one."""

import json
from typing import Any, NamedTuple

from harness.core.lazy_regex import lazy_regex
from harness.core.text import clip
from harness.jsondata.values import ODD_SPACE, NoValue, fold_text, json_equal, normalize_text

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=float)
# Shown as escapes, or a message would set two texts that look the same against each other.
_UNSEEN = lazy_regex(f"{ODD_SPACE.pattern}|[\u0300-\u036f\u200b\ufeff]")


class Value(NamedTuple):
    """A value in a sentence."""

    source: str
    # The strings that it matches: as typed, and with its curly quotes made straight.
    texts: tuple[str, ...]
    # The number, boolean, null, list or object that it matches.
    data: Any = NoValue.MISSING
    is_bare: bool = False

    def __str__(self) -> str:
        return self.source

    @property
    def shown(self) -> str:
        return show_value(self.texts[0]) if self.data is NoValue.MISSING else self.source

    def matches(self, found: Any, ignore_case: bool = False) -> bool:
        if not isinstance(found, str):
            return json_equal(self.data, found, ignore_case)
        if found in self.texts:
            return True
        alike = fold_text if ignore_case else normalize_text
        if alike(found) in map(alike, self.texts):
            return True
        is_grouped = "," in found or "," in self.source
        return (
            is_grouped
            and self.data is not NoValue.MISSING
            and found.replace(",", "") == self.source.replace(",", "")
        )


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
