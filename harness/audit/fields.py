"""The values in a call that are worth pinning down, and where the model got its ids."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC
from functools import cached_property
from typing import Any, Literal, NamedTuple

from harness.assertions.checks.provenance import has_token, result_of
from harness.assertions.checks.trace_view import TraceView, is_valid
from harness.assertions.syntax.english import holds_prose, last_name
from harness.assertions.syntax.times import instant
from harness.audit import wording
from harness.audit.folder import is_program
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Tool
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, is_index, places
from harness.jsondata.schema_view import SchemaView, UnknownFieldError
from harness.jsondata.values import exact_number, json_equal, leaves

FieldKind = Literal["id", "enum", "number", "time"]

# Past these, a call is a payload, and a sentence for each of its values would help nobody.
MOST_FIELDS = 40
_LONGEST_TOKEN = 80
# The last word of a field's name.
_ID = lazy_regex("(id|uuid|sku|email|ref)s?")
_TIME = lazy_regex("at|time|timestamp")
_RANDOM = lazy_regex(r"[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16}", re.I)


class CallValue(NamedTuple):
    """One value in a call's parameters that an assertion could check."""

    path: FieldPath
    value: Any
    kind: FieldKind
    # The schema's enum.
    options: Sequence[Any] = ()


class FieldFinder:
    """Picks out the ids, enums, numbers and times in calls. The tools may be undeclared."""

    def __init__(self, tools: Sequence[Tool] | None) -> None:
        self._schemas = {tool.name: tool.input_schema for tool in tools or ()}
        self._enums: dict[tuple[str, FieldPath], list[Any]] = {}

    def of(self, call: ToolCall) -> list[CallValue]:
        fields = []
        for path, value in places(call.params if is_valid(call) else None):
            if value is None or value == "" or not path or isinstance(value, list):
                continue
            # It repeats argv.
            if path == ("args",) and is_program(call):
                continue
            if options := self._enum(call.tool, starred(path)):
                fields.append(CallValue(path, value, "enum", options))
            elif kind := _kind(path, value):
                fields.append(CallValue(path, value, kind))
            if len(fields) == MOST_FIELDS:
                break
        return fields

    def _enum(self, tool: str, path: FieldPath) -> list[Any]:
        if (tool, path) not in self._enums:
            try:
                options = SchemaView.of(self._schemas.get(tool)).at(path, tool).enum
            except UnknownFieldError:
                options = None
            self._enums[tool, path] = options or []
        return self._enums[tool, path]


def starred(path: FieldPath) -> FieldPath:
    """The path with * in place of each list index."""
    return tuple("*" if is_index(part) else part for part in path)


def _kind(path: FieldPath, value: Any) -> FieldKind | None:
    word = "".join(last_name(path)[-1:])
    if isinstance(value, bool):
        return "enum"
    if isinstance(value, str):
        return None if holds_prose(path) else _kind_of_text(word, value)
    if exact_number(value) is None:
        return None
    if _TIME.fullmatch(word) and 10**9 <= value < 10**10:
        return "time"
    return "id" if _ID.fullmatch(word) else "number"


def _kind_of_text(word: str, text: str) -> FieldKind | None:
    if len(text) > _LONGEST_TOKEN:
        return None
    has_digit = any(map(str.isdigit, text))
    if has_digit and instant(text, UTC):
        return "time"
    # Some scripts put no spaces between words, so only ASCII can be told to be one token.
    if not re.fullmatch(r"[!-~]+", text):
        return None
    return "id" if has_digit or _ID.fullmatch(word) else "enum"


class IdSources:
    """Traces an id in a call back to the prompt, the suite or an earlier result."""

    def __init__(self, view: TraceView) -> None:
        self._view = view
        self._by_form: dict[str, list[str]] = {}

    @cached_property
    def _results(self) -> list[str]:
        return [_as_text(call.result) for call in self._view.calls]

    @cached_property
    def _told(self) -> str:
        view = self._view
        return "\n".join([view.trace.prompt or "", *view.user_messages(view.turn_count)])

    @cached_property
    def _written(self) -> str:
        """The seeded records and the mocks' rules: what the suite itself spells out."""
        suite, case = self._view.suite, self._view.case
        rules = [rule for tool in suite.tools_for(case) or () for rule in tool.mock]
        rules += [rule for own in case.mocks.values() for rule in own]
        return _as_text([suite.state_for(case), [rule.value for rule in rules]])

    def is_fixed(self, value: Any, index: int) -> bool:
        """Whether the call at `index` would carry this same id in any good run."""
        # A small number stands in nearly any text, so there only a result can tell.
        is_distinct = isinstance(value, str) or not self._returning(value, index)
        if is_distinct and has_token(f"{self._told}\n{self._written}", str(value)):
            return True
        is_unrecorded = any(not call.is_answered for call in self._view.calls[:index])
        return not (is_unrecorded or self._returning(value, index) or _RANDOM.search(str(value)))

    def flows(self, value: Any, index: int) -> Iterator[str]:
        """Ways to say that the id was taken from a result, the most exact first."""
        if isinstance(value, str) and has_token(self._told, value):
            return
        is_fixed, returning = self.is_fixed(value, index), self._returning(value, index)
        for earlier in returning:
            source = self._view.calls[earlier]
            for path, found in places(result_of(source)):
                if path and json_equal(found, value):
                    # Where the id is spelled out too, its position in a list adds nothing.
                    yield from () if is_fixed else [wording.comes_from(source.tool, path)]
                    yield wording.comes_from(source.tool, starred(path))
        if returning:
            yield "is grounded"

    def look_alike(self, value: str) -> str | None:
        """Another id of the same form that the model had seen or could have found."""
        runs = re.findall(r"[0-9]+|[^0-9]+", value)
        form = "".join(f"[0-9]{{{len(run)}}}" if run.isdigit() else re.escape(run) for run in runs)
        if form not in self._by_form:
            seen = "\n".join([*self._results, self._told])
            self._by_form[form] = re.findall(rf"(?<![\w-]){form}(?![\w-])", seen)
        return next((other for other in self._by_form[form] if other != value), None)

    def _returning(self, value: Any, index: int) -> list[int]:
        """The earlier calls whose results hold the value, other than as an echo."""
        view, token = self._view, str(value)
        return [
            earlier
            for earlier, call in enumerate(view.calls)
            if view.steps[earlier] < view.steps[index]
            and call.error is None
            and has_token(self._results[earlier], token)
            and not any(json_equal(value, given) for given in leaves(call.params))
        ]


def _as_text(value: Any) -> str:
    return "\n".join(leaf if isinstance(leaf, str) else to_json(leaf) for leaf in leaves(value))
