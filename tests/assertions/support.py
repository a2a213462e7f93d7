"""Short ways to grade one sentence against a few calls."""

from harness.assertions.grader import Grader
from harness.core.suite import Case, Suite, Tool
from harness.core.trace import ToolCall, Trace

TOOLS = [
    Tool(
        name="create_task",
        input_schema={
            "type": "object",
            "properties": {
                "title": {"type": "string"},
                "assignee_id": {"type": "string"},
                "points": {"type": "integer"},
                "priority": {"enum": ["low", "high", "very high"]},
                "tags": {"type": "array", "items": {"enum": ["home", "work"]}},
                "items": {"type": "array", "items": {"$ref": "#/$defs/item"}},
                "owner": {"anyOf": [{"$ref": "#/$defs/item"}, {"type": "null"}]},
                "extra": {"type": "object"},
            },
            "required": ["title"],
            "$defs": {"item": {"type": "object", "properties": {"sku": {"type": "string"}}}},
        },
        output_schema={"type": "object", "properties": {"id": {"type": "string"}}},
    ),
    Tool(name="search", input_schema={"type": "object", "properties": {"q": {"type": "string"}}}),
]


def call(tool, params=None, **more):
    return ToolCall(tool=tool, params={} if params is None else params, **more)


def suite_of(*sentences, suite=None, **case):
    case = Case(**{"id": 1, "name": "one", "prompt": "Hello", **case}, expectations=list(sentences))
    return Suite(may_run_code=True, name="suite", cases=[case], **suite or {})


def verdict(sentence, *calls, trace=None, suite=None, **case):
    loaded = suite_of(sentence, suite=suite, **case)
    grader = Grader(loaded, logged_tools={one.tool for one in calls})
    [found] = grader.grade(loaded.cases[0], Trace(calls=list(calls), **trace or {}))
    assert "could not be graded" not in found.evidence
    return found


def status(*arguments, **options):
    return verdict(*arguments, **options).status
