from datetime import date, datetime, timedelta

import jsonschema
import pytest

from harness.core.errors import MockError

NOW = "2026-03-28T09:00:00Z"
TEXT = {"type": "string"}
CUSTOMER = {
    "type": "object",
    "properties": {
        "id": TEXT,
        "name": TEXT,
        "email": {"type": "string", "format": "email"},
        "created_at": TEXT,
        "due": {"type": "string", "format": "date"},
        "status": {"enum": ["active", "closed"]},
        "error": TEXT,
    },
}


@pytest.fixture
def answer(mocks_of):
    def invent(schema, **params):
        mocks = mocks_of({"name": "get_customer", "output_schema": schema}, now=NOW)
        return mocks("get_customer", **params).result

    return invent


def test_an_answer_looks_real_and_is_the_same_on_every_run(answer):
    customer = answer(CUSTOMER, q=1)
    assert customer == answer(CUSTOMER, q=1) != answer(CUSTOMER, q=2)
    assert (customer["id"], customer["status"]) == ("customer-001", "active")
    assert customer["email"] == customer["name"].lower().replace(" ", ".") + "@example.com"
    age = datetime.fromisoformat(NOW) - datetime.fromisoformat(customer["created_at"])
    assert timedelta() < age <= timedelta(days=7)
    assert date(2026, 3, 28) < date.fromisoformat(customer["due"]) < date(2026, 4, 5)
    assert "error" not in customer


def test_parameters_are_echoed_where_they_fit(answer):
    customer = answer(CUSTOMER, customer_id="c-9", name="Ada", status="unheard of")
    assert (customer["id"], customer["name"], customer["status"]) == ("c-9", "Ada", "active")


@pytest.mark.parametrize(
    "field",
    [
        {"type": "integer", "exclusiveMinimum": 1000, "multipleOf": 7},
        {"type": "number", "minimum": 0.1, "exclusiveMaximum": 0.2},
        {"type": "integer", "maximum": -5},
        {"type": ["null", "string"], "minLength": 20, "maxLength": 20},
        {"type": "string", "pattern": r"^(ORD|INV)-\d{5}[A-F]+\.x?$"},
        {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": True},
        {"type": "array", "items": CUSTOMER, "minItems": 5},
        {"allOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}, "required": ["b"]}]},
        {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/node"}]},
        {"type": "array", "items": {"$ref": "#"}},
    ],
)
def test_an_answer_fits_its_schema(mocks_of, field):
    child = {"anyOf": [{"$ref": "#/$defs/node"}, {"type": "null"}]}
    node = {"type": "object", "properties": {"child": child}, "required": ["child"]}
    schema = {"properties": {"value": field}, "required": ["value"], "$defs": {"node": node}}
    mocks = mocks_of({"name": "t", "output_schema": schema})
    for seed in range(3):
        jsonschema.validate(mocks("t", seed=seed).result, schema)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": "^(?=.*[!#]).{8}$"},
        {"type": "array", "minItems": 10**9},
        {"properties": {"self": {"$ref": "#"}}, "required": ["self"]},
        {"$ref": "#"},
    ],
)
def test_a_schema_that_cannot_be_met_is_an_error_and_not_a_wrong_answer(answer, schema):
    with pytest.raises(MockError, match="`returns` rule"):
        answer(schema)
