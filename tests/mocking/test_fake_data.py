import re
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


@pytest.mark.parametrize(
    ("tool", "field", "description", "looks_like"),
    [
        ("git_commit", "repo_path", "", r"/[\w/]+"),
        ("git_commit", "message", "", "Fix .*"),
        ("git_checkout", "branch_name", "", "main"),
        ("git_merge", "base", "The branch to merge into", "main"),
        ("get_order", "status", "", "confirmed"),
        ("get_issue", "state", "", "open"),
        ("get_event", "title", "", ".* meeting"),
        ("get_order", "currency_code", "", "USD"),
        ("get_order", "email_address", "", r"\S+@example.com"),
        ("get_order", "phone_number", "", r"[\d()-]{10,}"),
        ("get_order", "url", "", r"https://example.com/order/\d+"),
        ("get_order", "created_by", "", r"\w+ \w+"),
        ("get_playlist", "known_as", "The name of the playlist", r"Playlist \d+"),
        ("get_playlist", "name", "", r"Playlist \d+"),
        ("get_weather", "scale", "The scale, e.g. 'celsius'.", "celsius"),
        ("get_repo", "status", "One of open, closed or merged", "open"),
        ("get_order", "status", "Order status: pending, shipped, delivered", "pending"),
        ("get_task", "priority", "Either `low` or `high`.", "low"),
        ("get_issue", "state", "State of the issue or request", "open"),
        ("get_address", "state", "State or province", "[A-Z]{2}"),
        ("get_file", "content_type", "MIME type (image/png, text/html)", r"\w+/\w+"),
        ("get_repo", "status", "Status (string or null)", "ok"),
        ("get_account", "iban", "", r"GB\w{20}"),
        ("get_task", "day", "As YYYY-MM-DD", r"2026-03-\d\d"),
        ("get_current_time", "datetime", "", NOW),
    ],
)
def test_a_value_suits_its_name_and_description(mocks_of, tool, field, description, looks_like):
    schema = {"properties": {field: TEXT | {"description": description}}}
    mocks = mocks_of({"name": tool, "output_schema": schema}, now=NOW)
    assert re.fullmatch(looks_like, mocks(tool).result[field])


def test_a_list_agrees_with_its_request_and_with_itself(mocks_of):
    event = {"properties": dict.fromkeys(("title", "status", "start", "end"), TEXT)}
    schema = {"properties": {"total_count": {"type": "integer"}, "items": {"items": event}}}
    mocks = mocks_of({"name": "list_events", "output_schema": schema}, now=NOW)
    found = mocks("list_events", status="cancelled", limit=2).result
    assert found["total_count"] == len({item["title"] for item in found["items"]}) == 2
    for item in found["items"]:
        start, end = (datetime.fromisoformat(item[name]) for name in ("start", "end"))
        assert (item["status"], end - start) == ("cancelled", timedelta(hours=2))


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
