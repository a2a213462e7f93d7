import pytest
from jsonschema import Draft202012Validator

from harness.core.suite import MockRule
from harness.jsondata.dialects import standard_schema
from harness.jsondata.schema import schema_error
from harness.mocking.problems import mock_problems

SCHEMA = {
    "type": "object",
    "properties": {
        "title": {"type": "string"},
        "priority": {"enum": ["low", "urgent"]},
        "owner": {"type": "object", "properties": {"name": {}}},
    },
}


@pytest.fixture
def problems_with(suite_of, tmp_path):
    (tmp_path / "handlers.py").write_text("def fine(params): ...\ndef odd(request): ...\n")
    (tmp_path / "broken.py").write_text("import no_such_module\n")

    def find(mock, **keys):
        suite = suite_of({"name": "add", "input_schema": SCHEMA, "mock": mock}, **keys)
        return [str(problem) for problem in mock_problems(suite)]

    return find


@pytest.mark.parametrize(
    ("mock", "message"),
    [
        ({"returns": {"a": ["{{ params.title"]}}, "malformed"),
        ({"returns": "{{ params.title | shout }}"}, "No filter named 'shout'"),
        ({"error": "{{ parms.title }}"}, "Did you mean params?"),
        ({"returns": "{{ params.titel }}"}, "Did you mean title?"),
        ({"returns": "{{ params['titel'] }}"}, "Did you mean title?"),
        ({"returns": "{{ state.tasks }}"}, "there is no collection tasks"),
        ({"returns": "{{ now }}"}, "sets no clock"),
        ({"when": {"priorty": "low"}, "returns": 1}, "Did you mean priority?"),
        ({"when": {"owner.nam": "x"}, "returns": 1}, "Did you mean name?"),
        ({"when": {"priority": "urgnt"}, "returns": 1}, "Did you mean urgent?"),
        ([{"returns": 1}, {"on_call": 1, "error": "x"}], "rule 2: this rule is never reached"),
        ({"get": "tasks"}, "Add `key` with one of: title"),
        ({"get": "tasks", "key": "titel"}, "Did you mean title?"),
        ({"python": "../handlers.py:fien"}, "Did you mean fine?"),
        ({"python": "../handlers.py:odd"}, "the argument request"),
        ({"python": "../broken.py:f"}, "No module named 'no_such_module'"),
    ],
)
def test_a_mistake_is_named_with_its_place(problems_with, mock, message):
    [problem] = problems_with(mock)
    assert "evals.json: tool add, mock" in problem
    assert message in problem


def test_sound_mocks_have_no_problems(problems_with):
    rules = [
        {"when": {"owner.name": "x"}, "python": "../handlers.py:fine"},
        {"on_call": 2, "create": "tasks"},
        {"returns": "{% set n = state.tasks | length %}{{ params.get('x') }} {{ n }} {{ now }}"},
    ]
    assert problems_with(rules, now="2026-03-28T09:00:00Z") == []


def test_a_missing_handler_file(suite_of):
    suite = suite_of({"name": "add"})
    suite.tools[0].mock = [MockRule(action="python", value="gone.py:f")]
    [problem] = mock_problems(suite)
    assert "gone.py: cannot be read" in problem.what


def test_a_cases_mistake_names_the_case(suite_of):
    suite = suite_of({"name": "add_task"})
    suite.cases[0].mocks = {"ad_task": [MockRule(action="error", value="x")]}
    [problem] = mock_problems(suite)
    assert (problem.case, problem.mend) == ("c", "Did you mean add_task?")


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"type": "float"}, "properties.a.type is float"),
        ({"type": "string", "required": True}, "properties.a.required"),
        ({"pattern": "("}, "properties.a.pattern"),
        ({"$ref": "#/$defs/gone"}, "leads to nothing"),
        ({"$ref": "other.json"}, "leads to nothing"),
    ],
)
def test_a_schema_that_is_no_json_schema(suite_of, field, message):
    suite = suite_of({"name": "add"})
    suite.tools[0].input_schema = {"type": "object", "properties": {"a": field}}
    [problem] = mock_problems(suite)
    assert problem.where.endswith("tool add, input_schema")
    assert message in problem.what


def test_a_reference_inside_the_schema_is_sound():
    assert schema_error({"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {}}}) is None


@pytest.mark.parametrize(
    "keyword", ["type", "properties", "items", "anyOf", "required", "enum", "minimum", "minItems"]
)
def test_the_quick_schema_check_agrees_with_the_metaschema(keyword):
    metaschema = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    for value in (None, True, -1, 2, 0.5, "x", "string", [], ["string"], ["a", "a"], [{}], {}):
        schema = {keyword: value}
        is_valid = metaschema.is_valid(standard_schema(schema))
        assert (schema_error(schema) is None) == is_valid, schema


@pytest.mark.parametrize(
    ("name", "more", "severity"),
    [
        ("priority", {}, "note"),
        ("priority", {"additionalProperties": False}, "error"),
        ("titel", {}, "error"),
    ],
)
def test_a_condition_on_an_unlisted_parameter(suite_of, name, more, severity):
    schema = {"type": "object", "properties": {"title": {"type": "string"}}} | more
    mock = {"when": {name: "urgent"}, "returns": 1}
    [problem] = mock_problems(suite_of({"name": "add", "input_schema": schema, "mock": mock}))
    assert problem.severity == severity
