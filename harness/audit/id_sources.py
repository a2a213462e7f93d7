"""Where the model got an id, and so whether a sentence may spell it out."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from harness.assertions.checks.provenance import has_token, result_of
from harness.assertions.checks.trace_view import TraceView
from harness.assertions.syntax.conditions import ComesFrom, Condition, Grounded
from harness.audit.fields import places, starred
from harness.core.files import to_json
from harness.jsondata.values import json_equal, leaves

_RANDOM = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16}", re.I)


class IdSources:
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

    def flows(self, value: Any, index: int) -> Iterator[Condition]:
        """Ways to say that the id was taken from a result, the most exact first."""
        if isinstance(value, str) and has_token(self._told, value):
            return
        is_fixed, returning = self.is_fixed(value, index), self._returning(value, index)
        for earlier in returning:
            source = self._view.calls[earlier]
            for path, found in places(result_of(source)):
                if path and json_equal(found, value):
                    # Where the id is spelled out too, its position in a list adds nothing.
                    yield from () if is_fixed else [ComesFrom(source.tool, path)]
                    yield ComesFrom(source.tool, starred(path))
        if returning:
            yield Grounded()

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
