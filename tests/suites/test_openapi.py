import asyncio
import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.jsondata.schema import api_refusals, call_error, schema_error
from harness.mocking.environment import environment_for
from harness.suites.loading import load_suite

PETS = """
openapi: 3.0.3
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: pets/get
      summary: Get a pet.
      parameters:
        - {name: "filter[kind]", in: query, schema: {type: string}}
        - {name: Authorization, in: header, required: true}
      responses:
        200:
          content:
            application/xml: {example: <pet/>}
            application/json: {examples: {rex: {value: {id: 1, name: "{{ Rex }}", owner: null}}}}
    put:
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {type: string}}}}
  /pets:
    post:
      operationId: addPet
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
      responses:
        400: {content: {application/json: {example: {error: bad}}}}
        201: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
components:
  parameters:
    id: {name: id, in: path, description: Its number., schema: {type: integer}}
  schemas:
    Pet:
      allOf:
        - $ref: "parts/named.yaml"
        - required: [id]
          properties:
            id: {type: integer, readOnly: true}
            age: {type: integer, nullable: true, minimum: 0, exclusiveMinimum: true}
            mother: {$ref: "#/components/schemas/Pet"}
"""
NAMED = 'required: [name]\nproperties: {$ref: "#/x-fields"}\nx-fields: {name: {type: string}}'


def suite_with(document, tools="api.yaml"):
    Path("parts").mkdir(exist_ok=True)
    Path("parts/named.yaml").write_text(NAMED)
    Path("api.yaml").write_text(document if isinstance(document, str) else json.dumps(document))
    Path("evals.json").write_text(json.dumps({"tools": tools, "evals": [{"prompt": "Hi"}]}))
    return load_suite(Path("evals.json"))


def answer(suite, tool, **params):
    [call] = asyncio.run(environment_for(suite, suite.cases[0]).call(tool, params))
    return call


def test_each_operation_is_a_tool_that_the_apis_take():
    tools = suite_with(PETS).tools
    assert [(tool.name, tool.description, tool.read_only) for tool in tools] == [
        ("pets_get", "Get a pet.", True),
        ("put_pets_id", "PUT /pets/{id}", False),
        ("addPet", "POST /pets", False),
    ]
    assert tools[0].input_schema == {
        "type": "object",
        "properties": {
            "id": {"type": "integer", "description": "Its number."},
            "filter_kind": {"type": "string"},
        },
        "required": ["id"],
    }
    assert tools[1].input_schema["required"] == ["id", "body"]
    assert not any(schema_error(tool.input_schema) or [*api_refusals(tool)] for tool in tools)


@pytest.mark.parametrize(
    ("params", "is_valid"),
    [
        ({"name": "Rex", "age": None}, True),
        ({"name": "Rex", "mother": {"name": "Ada", "mother": {"name": "Eve"}}}, True),
        ({"name": "Rex", "mother": {"name": "Ada", "mother": {"name": 3}}}, False),
        ({"name": "Rex", "age": 0}, False),
        ({"age": 2}, False),
    ],
)
def test_a_bodys_fields_are_parameters(params, is_valid):
    assert (call_error(suite_with(PETS).tools, "addPet", params) is None) == is_valid


def test_answers_come_from_examples_and_then_from_schemas():
    suite = suite_with(PETS)
    got, added = answer(suite, "pets_get", id=7), answer(suite, "addPet", name="Tom")
    assert (got.result, got.made_up) == ({"id": 7, "name": "{{ Rex }}", "owner": None}, "no_data")
    assert (added.result["name"], type(added.result["id"])) == ("Tom", int)


def test_a_made_up_answer_goes_by_a_fields_description():
    status = {"type": "string", "description": "One of open, closed or merged"}
    content = {"application/json": {"schema": {"properties": {"status": status}}}}
    operation = {"operationId": "get_pull", "responses": {"200": {"content": content}}}
    suite = suite_with({"openapi": "3.0.0", "paths": {"/pull": {"get": operation}}})
    assert answer(suite, "get_pull").result == {"status": "open"}


def test_swagger_2():
    operation = {
        "parameters": [
            {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}},
            {"name": "pet", "in": "body", "required": True, "schema": {"$ref": "#/definitions/P"}},
        ],
        "responses": {"200": {"examples": {"application/json": [1, 2]}}},
    }
    pet = {"properties": {"name": {"type": "string", "required": True}}, "required": ["name"]}
    paths = {"/pets": {"post": operation}}
    suite = suite_with({"swagger": "2.0", "paths": paths, "definitions": {"P": pet}})
    assert answer(suite, "post_pets", name="Rex", tags=["a"]).result == [1, 2]
    assert answer(suite, "post_pets", name="Rex", tags="a").invalid
    assert answer(suite, "post_pets").invalid


def test_a_fault_in_an_operation_that_is_not_taken_does_no_harm():
    broken = PETS.replace("parameters/id", "parameters/no")
    assert [tool.name for tool in suite_with(broken, "api.yaml#addPet").tools] == ["addPet"]


def test_a_suite_can_take_some_of_the_tools():
    tools = suite_with(PETS, "api.yaml#pets_*, addPet").tools
    assert [tool.name for tool in tools] == ["pets_get", "addPet"]
    with pytest.raises(HarnessError, match="Did you mean addPet"):
        suite_with(PETS, "api.yaml#addPets")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (PETS.replace("3.0.3", "1.2"), "not an OpenAPI 3 or Swagger 2"),
        ("openapi: 3.1.0", "has no operations"),
        ("openapi: 3.1.0\npaths: [a]", r"api.yaml:2 \(paths\): expected an object"),
        (PETS.replace("parameters/id", "parameters/no"), r"api.yaml:5 .*leads to nothing"),
        (PETS.replace("parts/named", "https://example.invalid/a"), "Nothing is fetched"),
        (PETS.replace("name: id, in: path", '$ref: "#/components/parameters/id"'), "itself"),
        ({"mcpServers": {}}, "harness init --mcp api.yaml"),
    ],
)
def test_a_bad_document_is_named_with_its_cause(document, message):
    with pytest.raises(HarnessError, match=message):
        suite_with(document)


def test_init_starts_from_a_document(harness):
    suite_with(PETS)
    assert harness("init", "new", "--tools", "api.yaml#add*").returncode == 0
    assert harness("run", "new", "--models", "scripted:careful").returncode == 0
    assert [tool.name for tool in load_suite(Path("new")).tools] == ["addPet"]
