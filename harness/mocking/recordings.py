"""Real answers as rules: how a call is saved, and how a later one finds it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from harness.core.files import to_json
from harness.core.secrets import without_secrets
from harness.core.suite import MockRule, Tool
from harness.core.text import storable
from harness.core.trace import MadeUp, ToolCall
from harness.jsondata.values import json_equal
from harness.mocking.records import words_of

_LOOKING = {
    *("get", "list", "search", "find", "fetch", "read", "lookup", "look", "query", "retrieve"),
    *("show", "view", "describe", "check", "count", "status", "diff", "history", "info"),
}
_ACTING = {
    *("create", "add", "set", "update", "edit", "change", "delete", "remove", "cancel", "send"),
    *("post", "put", "write", "save", "mark", "apply", "replace", "clear", "in", "out"),
}


def only_looks_up(tool: Tool) -> bool:
    """Whether a tool is read-only, by its definition or else its name. Not for safety checks."""
    if tool.read_only is not None:
        return tool.read_only
    words = set(words_of(tool.name.rpartition("__")[2]))
    return bool(words & _LOOKING) and not words & _ACTING


def why_made_up(tool: Tool, rules: Iterable[MockRule]) -> MadeUp:
    """The mark for a call that none of the tool's `rules` answers."""
    if not only_looks_up(tool):
        return "no_mock"
    is_recorded = tool.server or any(rule.recorded for rule in rules)
    return "no_recording" if is_recorded else "no_data"


def recorded_params(params: Mapping[str, Any], tool: Tool) -> dict[str, Any]:
    """The parameters as a recording holds them: without defaults and secrets."""
    declared = tool.input_schema.get("properties", {})
    defaults = {
        n: s["default"] for n, s in declared.items() if isinstance(s, dict) and "default" in s
    }
    given = {n: v for n, v in params.items() if n not in defaults or not json_equal(v, defaults[n])}
    return dict(storable(without_secrets(given)))


def recorded_rule(answer: ToolCall, when: dict[str, Any], after: Iterable[str] = ()) -> MockRule:
    """The rule that gives this answer again."""
    is_error = answer.error is not None
    return MockRule(
        action="error" if is_error else "returns",
        value=(answer.error or "The tool failed.") if is_error else answer.result,
        when=when,
        after=sorted(after),
        recorded=True,
    )


def recordings_of(
    calls: Iterable[ToolCall], tools: Mapping[str, Tool]
) -> dict[str, list[MockRule]]:
    """Rules that replay one conversation's calls, by tool. A changed answer gets an `after`."""
    rules: dict[str, list[MockRule]] = {}
    made = Counter[str]()
    # The calls that had changed things when each distinct call was last made.
    actions_at: dict[str, list[str]] = {}
    for call in calls:
        if call.tool not in tools or call.invalid:
            continue
        if call.is_answered:
            own = rules.setdefault(call.tool, [])
            rule = recorded_rule(call, recorded_params(call.params, tools[call.tool]))
            rule.value = storable(without_secrets(rule.value))
            earlier = next((one for one in own if json_equal(one.when, rule.when)), None)
            key = to_json([call.tool, (earlier or rule).when])
            actions = sorted(name for name in made.elements() if not only_looks_up(tools[name]))
            if earlier is None:
                own.append(rule)
            elif earlier.action != rule.action or not json_equal(earlier.value, rule.value):
                # With no action in between it is polling, where only asking again moves it on.
                has_acted = actions != actions_at[key]
                rule.after = actions if has_acted else [call.tool] * made[call.tool]
                rule.when = earlier.when
                own.insert(own.index(earlier), rule)
            actions_at[key] = actions
        made[call.tool] += 1
    return rules


def as_written(rule: MockRule) -> dict[str, Any]:
    """A recorded rule as a file spells it."""
    after = {"after": rule.after} if rule.after else {}
    return {"when": rule.when, **after, "recorded": True, rule.action: rule.value}


def differing_options(
    params: Mapping[str, Any], tool: Tool, rules: Iterable[MockRule]
) -> list[str]:
    """The optional parameters that set a call apart from its nearest recording, if only such do."""
    asked, required = recorded_params(params, tool), set(tool.input_schema.get("required", ()))
    differences = (
        sorted(n for n in {*asked, *rule.when} if not json_equal(asked.get(n), rule.when.get(n)))
        for rule in rules
        if rule.recorded
    )
    optional = (names for names in differences if names and required.isdisjoint(names))
    return min(optional, key=len, default=[])
