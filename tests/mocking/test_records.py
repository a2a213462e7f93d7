import pytest

from harness.core.suite import MockRule
from harness.mocking.records import id_parameter, singular

TASKS = [
    {"id": "task-001", "title": "Wash the car", "owner": "Ben", "tags": ["outside"]},
    {"id": "task-003", "title": "Pay the bill", "owner": "Alice", "tags": []},
]


@pytest.fixture
def service(mocks_of):
    def build(tasks=TASKS):
        actions = ("create", "get", "list", "update", "delete")
        tools = [{"name": action, "mock": {action: "tasks"}} for action in actions]
        tools[0]["input_schema"] = {"type": "object", "properties": {"due": {}}}
        return mocks_of(*tools, state={"tasks": tasks})

    return build


def test_a_records_life(service):
    mocks = service()
    made = mocks("create", title="New", id="ignored").result
    assert made == {"id": "task-002", "title": "New"}
    assert mocks("update", task_id="task-002", title="Old").result["title"] == "Old"
    assert mocks("get", id="task-002").result == {"id": "task-002", "title": "Old"}
    assert mocks("delete", task_id="task-002").result == {"id": "task-002", "deleted": True}
    missing = mocks("get", task_id="task-002")
    assert missing.error == 'Not found: there is no task with task_id "task-002".'
    assert not missing.invalid
    assert mocks.snapshot()["state"] == {"tasks": TASKS}


def test_a_logged_call_never_changes(service):
    mocks = service()
    tags = ["a"]
    made, listed = mocks("create", tags=tags), mocks("list")
    tags.append("b")
    mocks.snapshot()["state"]["tasks"][-1]["tags"].append("c")
    assert made.params["tags"] == made.result["tags"] == listed.result[-1]["tags"] == ["a"]


def test_a_seeded_id_is_never_given_out_even_once_deleted(service):
    mocks = service()
    mocks("delete", id="task-003")
    assert [mocks("create").result["id"] for _ in range(2)] == ["task-002", "task-004"]


def test_ids_are_numbers_where_the_seeded_ones_are(service):
    mocks = service([{"id": 7}])
    assert mocks("create").result == {"id": 8}
    mocks("delete", id="8")
    assert mocks("create").result == {"id": 9}


@pytest.mark.parametrize(
    ("params", "owners"),
    [
        ({}, ["Ben", "Alice"]),
        ({"owner": "alice"}, ["Alice"]),
        ({"owner": ["Ben", "Zoe"]}, ["Ben"]),
        ({"owner": None, "sort": "title"}, ["Ben", "Alice"]),
        ({"tags": "outside"}, ["Ben"]),
        ({"query": "BILL pay"}, ["Alice"]),
        ({"limit": 1, "owner": "Alice"}, ["Alice"]),
        ({"limit": 1}, ["Ben"]),
        ({"due": "2026-01-01"}, []),
    ],
)
def test_list_filters(service, params, owners):
    assert [task["owner"] for task in service()("list", **params).result] == owners


def test_a_collection_that_a_rule_names_starts_empty(mocks_of):
    assert mocks_of({"name": "t", "mock": {"list": "notes"}}).snapshot()["state"] == {"notes": []}


def test_records_may_have_their_own_key(mocks_of):
    tool = {"name": "t", "mock": {"get": "products", "key": "sku"}}
    mocks = mocks_of(tool, state={"products": [{"sku": "A"}, {"sku": "B"}]})
    assert mocks("t", sku="B").result == {"sku": "B"}
    assert mocks("t").error == "sku is required."


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["owner_id", "id"], "id"),
        (["owner_id", "category_id"], "category_id"),
        (["ownerId", "categoryId"], "categoryId"),
        (["title", "ref_id"], "ref_id"),
        (["a_id", "b_id"], None),
    ],
)
def test_the_id_parameter(names, chosen):
    assert id_parameter(MockRule(action="get", value="categories"), names) == chosen


def test_singular():
    nouns = ["addresses", "boxes", "cases", "status", "inventory", "people"]
    assert [*map(singular, nouns)] == ["address", "box", "case", "status", "inventory", "person"]


@pytest.mark.parametrize(
    ("rule", "seeded", "params", "made"),
    [
        ({}, {"order_id": "A1"}, {}, {"order_id": "order-001"}),
        ({}, {"orderId": 7}, {}, {"orderId": 8}),
        ({}, {"id": "A1", "order_id": "x"}, {}, {"id": "order-001"}),
        ({}, {"user_id": "u1"}, {}, {"id": "order-001"}),
        ({"key": "ref"}, {"ref": "A1"}, {}, {"ref": "order-001"}),
        ({"key": "ref"}, {"ref": "A1"}, {"ref": "B"}, {"id": "order-001", "ref": "B"}),
    ],
)
def test_a_new_record_holds_its_id_as_the_seeded_ones_do(mocks_of, rule, seeded, params, made):
    mocks = mocks_of({"name": "t", "mock": {"create": "orders"} | rule}, state={"orders": [seeded]})
    assert mocks("t", **params).result == made
