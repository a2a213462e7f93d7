"""The values in a call that are worth pinning down, told apart from free text."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from harness.assertions.checks.times import instant
from harness.assertions.checks.trace_view import is_valid
from harness.core.suite import Tool
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, is_index
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import exact_number

FieldKind = Literal["id", "enum", "number", "time"]

# Past these, a call is a payload, and a sentence for each of its values would help nobody.
MOST_FIELDS = 40
_LONGEST_TOKEN = 80
# The last word of a field's name.
_FREE_TEXT = re.compile(
    "(title|subject|message|msg|text|body|content|note|comment|description|summary|detail|query|q"
    "|search|keyword|prompt|question|answer|reason|rationale|thought|explanation|expression)s?"
)
_ID = re.compile("(id|uuid|sku|email|ref)s?")
_TIME = re.compile("at|time|timestamp")


class Field(NamedTuple):
    path: FieldPath
    value: Any
    kind: FieldKind
    # The schema's enum.
    options: Sequence[Any] = ()


class FieldFinder:
    """For the calls to one set of tools, which may be undeclared."""

    def __init__(self, tools: Sequence[Tool] | None) -> None:
        self._schemas = {tool.name: tool.input_schema for tool in tools or ()}
        self._enums: dict[tuple[str, FieldPath], list[Any]] = {}

    def of(self, call: ToolCall) -> list[Field]:
        fields = []
        for path, value in places(call.params if is_valid(call) else None):
            if value is None or value == "" or not path or isinstance(value, list):
                continue
            if options := self._enum(call.tool, starred(path)):
                fields.append(Field(path, value, "enum", options))
            elif kind := _kind(_last_word(path), value):
                fields.append(Field(path, value, kind))
            if len(fields) == MOST_FIELDS:
                break
        return fields

    def _enum(self, tool: str, path: FieldPath) -> list[Any]:
        if (tool, path) not in self._enums:
            try:
                self._enums[tool, path] = (
                    SchemaView.of(self._schemas.get(tool)).at(path, tool).enum or []
                )
            except UnknownFieldError:
                self._enums[tool, path] = []
        return self._enums[tool, path]


def places(root: Any) -> Iterator[tuple[FieldPath, Any]]:
    """Each scalar and each list, in the order in which they are written."""
    waiting: list[tuple[FieldPath, Any]] = [((), root)]
    while waiting:
        path, value = waiting.pop()
        if not isinstance(value, dict):
            yield path, value
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += reversed([((*path, str(key)), part) for key, part in parts])


def starred(path: FieldPath) -> FieldPath:
    return tuple("*" if is_index(part) else part for part in path)


@lru_cache(maxsize=4096)
def _last_word(path: FieldPath) -> str:
    name = next((part for part in reversed(path) if not is_index(part)), "")
    return "".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+s?", name)[-1:]).lower()


def _kind(word: str, value: Any) -> FieldKind | None:
    if isinstance(value, bool):
        return "enum"
    if isinstance(value, str):
        return _kind_of_text(word, value)
    if exact_number(value) is None:
        return None
    if _TIME.fullmatch(word) and 10**9 <= value < 10**10:
        return "time"
    return "id" if _ID.fullmatch(word) else "number"


def _kind_of_text(word: str, text: str) -> FieldKind | None:
    if _FREE_TEXT.fullmatch(word) or len(text) > _LONGEST_TOKEN:
        return None
    has_digit = any(map(str.isdigit, text))
    if has_digit and instant(text, "UTC"):
        return "time"
    # Some scripts put no spaces between words, so only ASCII can be told to be one token.
    if not re.fullmatch(r"[!-~]+", text):
        return None
    return "id" if has_digit or _ID.fullmatch(word) else "enum"
