import pytest

from harness.assertions.checks.bfcl import check
from harness.core.suite import Tool
from harness.core.trace import ToolCall

FLOATS = {"type": "array", "items": {"type": "number"}}
OBJECTS = {"type": "array", "items": {"type": "object"}}
OBJECT = {"type": "object"}


def tools(schema=None, required=()):
    properties = {"x": schema or {"type": "integer"}, "y": {"type": "integer"}}
    return [Tool(name="f", input_schema={"properties": properties, "required": list(required)})]


def call(tool="f", step=1, **params):
    return ToolCall(tool=tool, params=params, step=step)


@pytest.mark.parametrize(
    ("schema", "allowed", "value", "passes"),
    [
        ({"type": "string"}, ["New York, NY"], "new-york ny", True),
        ({"type": "string"}, ["-1.5"], "15", True),
        ({"type": "string"}, ['say "a"'], "say 'a'", True),
        ({"type": "string"}, ["York"], "New York", False),
        ({"type": "number"}, [2.0], 2, True),
        ({"type": "integer"}, [2], 2.0, False),
        ({"type": "integer"}, [1], True, False),
        ({"type": "boolean"}, ["", True], 1, False),
        (FLOATS, [[1.0, 2.0]], [1.0, 2.0], True),
        (FLOATS, [[1.0, 2.0]], [1, 2], False),
        (FLOATS, [[1.0, 2.0]], [2.0, 1.0], False),
        (FLOATS, ["my_data"], "my_data", True),
        (FLOATS, ["my_data"], "My Data", False),
        ({"type": "array"}, [["A b"]], ["ab"], True),
        ({"type": "array"}, [[["A b"]]], [["ab"]], False),
        (OBJECT, [{"a": ["B", "C"]}], {"a": "c"}, True),
        (OBJECT, [{"a": ["B"]}], {"a": "B", "b": 1}, False),
        (OBJECTS, [[{"a": [1]}, {"a": [2]}]], [{"a": 1}, {"a": 2}], True),
        (OBJECTS, [[{"a": [1]}, {"a": [2]}]], [{"a": 2}, {"a": 1}], False),
    ],
)
@pytest.mark.parametrize("version", ["v1", "v4"])
def test_values(version, schema, allowed, value, passes):
    verdict = check(version, [{"f": {"x": allowed}}], [call(x=value)], tools(schema))
    assert verdict.status == ("pass" if passes else "fail")


@pytest.mark.parametrize(
    ("allowed", "value", "version"),
    [({"a": [1], "b": ["", 2]}, {"a": 1}, "v4"), ({"a": {"b": [1]}}, {"a": {"b": 1}}, "v1")],
)
def test_the_versions_differ_on_objects(allowed, value, version):
    answer, calls = [{"f": {"x": [allowed]}}], [call(x=value)]
    passing = [v for v in ("v1", "v4") if check(v, answer, calls, tools(OBJECT)).status == "pass"]
    assert passing == [version]


@pytest.mark.parametrize(
    ("calls", "required", "pattern"),
    [
        ([call(x=1)], [], None),
        ([call(x=1)], ["y"], "missing_value"),
        ([call(y=2)], [], "missing_value"),
        ([call(x=1, z=1)], [], "invented_value"),
        ([call(x=1), call(x=1)], [], "unwanted_call"),
        ([call("g", x=1)], [], "missing_call"),
        ([], [], "missing_call"),
        ([ToolCall(tool="f", params="{", invalid=True)], [], "invalid_call"),
        ([call(x=1), call(x=5, step=2)], [], None),
        ([call(x=5), call(x=1, step=2)], [], "wrong_value"),
        ([ToolCall(tool="f", params={"x": 1}, invalid=True)], [], None),
    ],
)
def test_calls(calls, required, pattern):
    verdict = check("v4", [{"f": {"x": [1], "y": ["", 2]}}], calls, tools(required=required))
    assert (verdict.status, verdict.pattern) == ("fail" if pattern else "pass", pattern)


def test_pairing_is_not_greedy():
    answer = [{"f": {"x": [1, 2]}}, {"f": {"x": [1]}}]
    assert check("v1", answer, [call(x=1), call(x=2)], tools()).status == "pass"


def test_a_failure_names_the_closest_call():
    answer = [{"f": {"x": [1]}}, {"f": {"x": [2, 3]}}]
    verdict = check("v1", answer, [call(x=1), call(x=4)], tools())
    assert verdict.evidence == "f #2: x was 4, expected 2 or 3"
    assert (verdict.tool, verdict.field, verdict.call) == ("f", "x", 1)


def test_any_call():
    assert check("v4", "any call", [call()], None).status == "pass"
    assert check("v4", "any call", [], None).status == "fail"


@pytest.mark.parametrize("answer", [[], {}, None, [{}], [1], [{"f": 1}], [{"f": {"x": 1}}]])
def test_a_malformed_answer_is_an_error(answer):
    assert check("v1", answer, [], tools()).status == "error"


def test_it_needs_tools():
    assert check("v1", [{"f": {}}], [call()], None).status == "error"
