"""A schema means what the tool that wrote it meant."""

import pytest
from jsonschema import Draft202012Validator

from harness.core.suite import Tool
from harness.jsondata.dialects import standard_schema
from harness.jsondata.schema import api_refusals, call_error, schema_error
from harness.mocking.fake_data import fake_answer

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
FIRST_ITEM = {"$ref": "#/properties/x/items/0"}
CASES = [
    ({"type": "array", "items": [TEXT, NUMBER]}, ["a", 1], [1, "a"]),
    ({"type": "array", "items": [TEXT], "additionalItems": False}, ["a"], ["a", "b"]),
    ({"type": "array", "items": [NUMBER, FIRST_ITEM]}, [1, 2], [1, "b"]),
    (TEXT | {"nullable": True}, None, 1),
    (TEXT | {"nullable": True, "enum": ["a"]}, None, "b"),
    ({"nullable": True, "allOf": [TEXT]}, None, 1),
    (TEXT | {"nullable": False}, "a", None),
    (NUMBER | {"multipleOf": 0.01}, 19.99, 19.995),
    (NUMBER | {"multipleOf": 0.1}, 0.3, 0.30001),
    (NUMBER | {"minimum": 0, "exclusiveMinimum": True}, 0.5, 0),
    (TEXT | {"pattern": r"^\p{Lu}\p{Ll}+$"}, "Zoë", "zoë"),
    (TEXT | {"pattern": r"^(?<year>\d{4})$"}, "2026", "2026\n"),
    (TEXT | {"pattern": r"^\d+$"}, "12", "\ud83d"),
    (TEXT | {"pattern": r"\A(?P<id>[a-z\_]+)\Z"}, "a_b", "A1Z"),
    (
        {"patternProperties": {r"^\p{L}$": NUMBER}, "additionalProperties": False},
        {"é": 1},
        {"1": 1},
    ),
    ({"patternProperties": {r"^\p{L}$": NUMBER}}, {"é": 1}, {"é": "1"}),
    ({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
    ({"type": "ARRAY", "items": {"type": "STRING"}, "min_items": "1"}, ["a"], []),
    ({"type": "INTEGER", "format": "enum", "enum": ["101"]}, 101, 102),
    ({"type": "STRING", "enum": None, "property_ordering": None}, "a", 1),
    ({"properties": {"nullable": TEXT, "ref": TEXT}}, {"ref": "a"}, {"nullable": None}),
]


def holding(field):
    dialect = "http://json-schema.org/draft-07/schema#"
    return {"$schema": dialect, "type": "object", "properties": {"x": field}, "required": ["x"]}


@pytest.mark.parametrize(("field", "valid", "invalid"), CASES)
def test_what_a_schema_allows(field, valid, invalid):
    assert schema_error(holding(field)) is None
    standard = standard_schema(holding(field))
    assert Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(standard)
    for schema in (holding(field), standard):
        tools = [Tool(name="t", input_schema=schema)]
        assert call_error(tools, "t", {"x": valid}) is None
        assert call_error(tools, "t", {"x": invalid})


def test_a_standard_schema_is_left_as_written():
    schema = holding(TEXT | {"default": {"type": "OBJECT", "$ref": "x"}})
    assert standard_schema(schema) is schema
    assert schema_error(schema) is None


def test_a_pattern_of_no_dialect_is_an_error():
    assert "pattern" in schema_error(holding(TEXT | {"pattern": "(a"}))


@pytest.mark.parametrize(
    ("name", "schema", "word"),
    [
        ("t", {"anyOf": [{"required": ["a"]}]}, "anyOf"),
        ("t", {"properties": {"filter[city]": TEXT, "a.b": TEXT}}, "filter[city]."),
        ("t", {"properties": {"$top": TEXT, "inner": {"anyOf": [TEXT]}}}, "$top"),
        ("maps.search", {}, "name"),
    ],
)
def test_what_the_api_refuses(name, schema, word):
    [(what, _)] = api_refusals(Tool(name=name, input_schema=schema))
    assert word in what


def test_answers_are_made_up_from_these_schemas_too():
    fields = {
        "city": TEXT | {"example": "Oslo"},
        "count": {"type": "integer", "example": "many"},
        "point": {"type": "array", "items": [NUMBER, TEXT]},
        "label": TEXT | {"pattern": r"^\p{Lu}{3}$"},
        "repo_path": TEXT,
    }
    answer = fake_answer({"properties": fields}, "get_place", {}, None, str)
    assert (answer["city"], type(answer["count"])) == ("Oslo", int)
    assert [type(value) for value in answer["point"]] == [float, str]
    assert answer["label"].isupper()
    assert answer["repo_path"].startswith("/")
