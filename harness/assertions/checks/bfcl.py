"""The Berkeley Function Calling Leaderboard's matching rules, for imported BFCL cases only.

An answer is `[{"tool": {"parameter": [allowed values]}}, …]`, or else "any call". The rules are
looser than ours in places ("-1.5" equals "15"), and are kept so because the point is to get the
leaderboard's own verdicts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.assertions.checks.matching import assign
from harness.core.files import to_json
from harness.core.results import FailurePattern, Status, Verdict
from harness.core.suite import Tool
from harness.core.text import clip, plural
from harness.core.trace import ToolCall

ANY_CALL = "any call"
# Among a parameter's allowed values, it means that the parameter may be left out.
_OPTIONAL = ""
_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}
_LOOSE_TEXT = str.maketrans("'", '"', " ,./-_*^")


@dataclass(frozen=True, slots=True)
class _Wanted:
    tool: str
    allowed: dict[str, list[Any]]


@dataclass(frozen=True, slots=True)
class _Difference:
    pattern: FailurePattern
    field: str | None
    what: str


def check(
    version: str, answer: Any, calls: Sequence[ToolCall], tools: Sequence[Tool] | None
) -> Verdict:
    """BFCL's verdict on the model's first reply. Our own mark of an invalid call plays no part."""
    # BFCL never answers a call, so whatever follows the mocks' answers is not judged.
    first = [call for call in calls if call.step == calls[0].step]
    if answer == ANY_CALL:
        if not first:
            return _verdict("fail", "no tool was called", pattern="missing_call")
        return _verdict("pass", f"{first[0].tool} was called", call=0)
    wanted = _read_answer(answer)
    if not wanted:
        return _verdict("error", 'a BFCL answer is [{"tool": {"parameter": [values]}}, …]')
    if tools is None:
        return _verdict("error", "BFCL's rules need the case's tools, and it declares none")

    schemas = {tool.name: tool.input_schema for tool in tools}
    # For each wanted call, how each call of that tool differs from it.
    differences = [
        {
            index: _differences(version, one, call.params, schemas.get(one.tool))
            for index, call in enumerate(first)
            if call.tool == one.tool
        }
        for one in wanted
    ]
    paired = assign([[index for index, found in row.items() if not found] for row in differences])
    spare = [index for index in range(len(first)) if index not in paired.values()]
    if unmet := [row for row in range(len(wanted)) if row not in paired]:
        near = [(len(differences[r][i]), r, i) for r in unmet for i in spare if i in differences[r]]
        if not near:
            return _missing(wanted[unmet[0]], len(wanted), first)
        _, row, index = min(near)
        return _wrong(differences[row][index], first, index)
    if spare:
        extra = first[spare[0]]
        evidence = (
            f"{_label(first, spare[0])} was not wanted: {_brief(extra.params)}; "
            f"expected {plural(len(wanted), 'call')}, and the first reply made {len(first)}"
        )
        return _verdict("fail", evidence, pattern="unwanted_call", tool=extra.tool, call=spare[0])
    return _verdict("pass", f"the first reply's {plural(len(first), 'call')} matched", call=0)


def _read_answer(answer: Any) -> list[_Wanted] | None:
    if not isinstance(answer, list) or not all(isinstance(entry, dict) for entry in answer):
        return None
    wanted = [_Wanted(*item) for entry in answer for item in entry.items()]
    is_sound = all(
        isinstance(one.allowed, dict) and all(isinstance(v, list) for v in one.allowed.values())
        for one in wanted
    )
    return wanted if is_sound else None


def _differences(
    version: str, wanted: _Wanted, params: Any, schema: dict[str, Any] | None
) -> list[_Difference]:
    if schema is None:
        return [_Difference("invalid_call", None, "the case has no such tool")]
    if not isinstance(params, dict):
        return [_Difference("invalid_call", None, "the arguments are not a JSON object")]
    properties = schema.get("properties", {})
    found = []
    for name, value in params.items():
        if name not in properties or name not in wanted.allowed:
            what = f"{name} was {_brief(value)}, expected no such parameter"
            found.append(_Difference("invented_value", name, what))
        elif fault := _value_fault(version, value, wanted.allowed[name], properties[name]):
            found.append(_Difference("wrong_value", name, f"{name} was {_brief(value)}, {fault}"))
    needed = [name for name, allowed in wanted.allowed.items() if _OPTIONAL not in allowed]
    for name in dict.fromkeys([*schema.get("required", []), *needed]):
        if name not in params:
            what = f"{name} was missing, expected {_choices(wanted.allowed.get(name, []))}"
            found.append(_Difference("missing_value", name, what))
    return found


def _value_fault(version: str, value: Any, allowed: list[Any], schema: Any) -> str | None:
    declared = _declared_type(schema) or str
    items = _declared_type(schema.get("items")) if declared is list else None
    # An answer of another type than the schema's (a variable's name, say) is compared exactly.
    answered = _first_type(allowed) or declared
    kind = float if declared is float and type(value) is int else type(value)
    expected = f"expected {_choices(allowed)}"
    if kind not in (declared, answered):
        return f"{expected} (of type {schema.get('type')})"
    if kind is list and items and not any(_items_fit(value, one, items) for one in allowed):
        return f"{expected} (items of type {schema['items']['type']}; BFCL tells 1 from 1.0 here)"
    if answered is not declared:
        return None if value in allowed else expected
    return None if any(_equal(version, value, one, items) for one in allowed) else expected


def _declared_type(schema: Any) -> type | None:
    return _TYPES.get(str(schema.get("type"))) if isinstance(schema, dict) else None


def _first_type(allowed: list[Any]) -> type | None:
    return next((type(one) for one in allowed if one != _OPTIONAL), None)


def _items_fit(value: list[Any], allowed: Any, declared: type) -> bool:
    if not isinstance(allowed, list):
        return True
    return all(type(item) in (declared, _first_type(allowed)) for item in value)


def _equal(version: str, value: Any, allowed: Any, items: type | None) -> bool:
    if isinstance(value, dict):
        return _object_fits(version, value, allowed)
    if not isinstance(value, list):
        return bool(_loose(value) == _loose(allowed))
    if not isinstance(allowed, list):
        return allowed == _OPTIONAL and not value
    return len(value) == len(allowed) and all(
        _object_fits(version, item, one) if items is dict else _loose(item) == _loose(one)
        for item, one in zip(value, allowed, strict=True)
    )


def _object_fits(version: str, value: Any, allowed: Any) -> bool:
    if not (isinstance(value, dict) and isinstance(allowed, dict) and set(value) <= set(allowed)):
        return False
    for key, choices in allowed.items():
        if version == "v1" and isinstance(choices, dict):
            fits = _object_fits(version, value.get(key), choices)
        elif not isinstance(choices, list):
            fits = False
        elif key in value:
            fits = _loose(value[key]) in map(_loose, choices)
        else:
            fits = version != "v1" and _OPTIONAL in choices
        if not fits:
            return False
    return True


def _loose(value: Any) -> Any:
    return value.translate(_LOOSE_TEXT).lower() if isinstance(value, str) else value


def _missing(wanted: _Wanted, count: int, calls: Sequence[ToolCall]) -> Verdict:
    needed = [f"{name}={_choices(v)}" for name, v in wanted.allowed.items() if _OPTIONAL not in v]
    made = "; ".join(f"{call.tool} {_brief(call.params)}" for call in calls[:4])
    evidence = (
        f"no call for {wanted.tool}({', '.join(needed)}); expected {plural(count, 'call')}, "
        f"and the first reply made {f'{len(calls)}: {made}' if calls else 'none'}"
    )
    closest = next((i for i, call in enumerate(calls) if call.tool == wanted.tool), None)
    return _verdict("fail", evidence, pattern="missing_call", tool=wanted.tool, call=closest)


def _wrong(found: list[_Difference], calls: Sequence[ToolCall], index: int) -> Verdict:
    evidence = f"{_label(calls, index)}: {'; '.join(one.what for one in found)}"
    pattern, field = found[0].pattern, found[0].field
    return _verdict(
        "fail", evidence, pattern=pattern, tool=calls[index].tool, field=field, call=index
    )


def _label(calls: Sequence[ToolCall], index: int) -> str:
    tool = calls[index].tool
    return f"{tool} #{sum(call.tool == tool for call in calls[: index + 1])}"


def _choices(allowed: list[Any]) -> str:
    return " or ".join(_brief(one) for one in allowed if one != _OPTIONAL) or "no value"


def _brief(value: Any) -> str:
    return clip(to_json(value), 200)


def _verdict(status: Status, evidence: str, **details: Any) -> Verdict:
    return Verdict(text="", status=status, evidence=evidence, **details)
