"""Names and values as a proposed sentence writes them."""

import re
from typing import Any

from harness.assertions.grammar.names import NOT_FIELDS
from harness.assertions.syntax.english import is_plain
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath, dotted

_BARE_VALUE = lazy_regex(r"(?!(?i:true|false|null)$)[A-Za-z](?:[\w@.+-]*\w)?")
_BARE_PATH = lazy_regex(r"(?:[\w$@][\w$@-]*|\*)(?:\.(?:[\w$@][\w$@-]*|\*))*")


def tool(name: str) -> str:
    """A plain word needs backticks to be taken for a tool."""
    return name if re.fullmatch(r"\w[\w.-]*\w", name) and not is_plain(name) else f"`{name}`"


def path(parts: FieldPath) -> str:
    """In backticks where it would not be read as a field without them."""
    text = dotted(parts)
    is_keyword = text.lower() in NOT_FIELDS
    return text if _BARE_PATH.fullmatch(text) and not is_keyword else f"`{text}`"


def values(data: Any) -> list[str]:
    """Ways to write a value, the plainest first. A bare word may be refused as English."""
    is_bare = isinstance(data, str) and _BARE_VALUE.fullmatch(data)
    return [data, to_json(data)] if is_bare else [to_json(data)]


def called(name: str, least: int, most: int | None) -> str:
    """A count that is exact, or else open above."""
    if (least, most) == (1, None):
        return f"{tool(name)} was called"
    if most is None:
        return f"{tool(name)} called at least {least} times"
    return f"{tool(name)} called {({1: 'once', 2: 'twice'}).get(least, f'{least} times')}"


def comes_from(name: str, parts: FieldPath) -> str:
    """The condition that a value is taken from a tool's result."""
    return f"comes from {tool(name)} {path(parts)}"
