"""The lines of tool_calls.jsonl, as other programs write them too."""

import json
from typing import Any

from harness.core.files import to_json
from harness.core.trace import ToolCall

_OTHER_NAMES = {
    "tool": ("tool_name", "toolName", "name"),
    "params": ("args", "arguments", "parameters", "input", "tool_input", "tool_args"),
    "result": ("output", "response", "tool_response", "tool_result"),
}


def tool_call(line: Any) -> ToolCall:
    """Raises ValidationError where the tool or its parameters can't be told."""
    if isinstance(line, dict):
        _mend_key_names(line)
        _mend_optional_keys(line)
        if not line.get("invalid"):
            _mend_shell_text(line)
    return ToolCall.model_validate(line)


def count_turns_from_one(calls: list[ToolCall]) -> None:
    """In a log that has a turn 0, `in turn 1` would otherwise miss the first turn's calls."""
    if any(call.turn == 0 for call in calls):
        for call in calls:
            call.turn = None if call.turn is None else call.turn + 1


def _mend_key_names(line: dict[str, Any]) -> None:
    """Only where one key can be meant: with two, either could be something else."""
    for key, others in _OTHER_NAMES.items():
        if key not in line and len(found := [name for name in others if name in line]) == 1:
            line[key] = line.pop(found[0])


def _mend_optional_keys(line: dict[str, Any]) -> None:
    """Another program may mean something else by these keys, which must not cost the call."""
    if "error" in line and not (line["error"] and isinstance(line["error"], str)):
        line["error"] = to_json(line["error"]) if line["error"] else None
    if line.get("invalid", False) is None:
        del line["invalid"]
    if isinstance(line.get("timestamp"), dict | list):
        del line["timestamp"]
    for key in ("turn", "step"):
        if key in line and not _is_position(line[key]):
            del line[key]


def _is_position(value: Any) -> bool:
    return value >= 0 if type(value) is int else str(value).removesuffix(".0").isdecimal()


def _mend_shell_text(line: dict[str, Any]) -> None:
    """Shell scripts log their arguments as the text that they were given, or none."""
    if isinstance(line.get("tool"), str):
        line["tool"] = line["tool"].strip()
    if isinstance(line.get("params"), str):
        try:
            line["params"] = json.loads(line["params"].strip() or "{}")
        except (ValueError, RecursionError):
            line["invalid"] = True
