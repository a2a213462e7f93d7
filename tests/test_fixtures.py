"""The example suites, played by their scripts through the installed command."""

import asyncio
import json

import pytest

from harness.mocking.environment import environment_for
from harness.suites.loading import load_suite

SUITES = ("family-assistant", "market-planner", "refund-desk")
# For each suite: its size, the cases that hasty always fails, and the one that it fails by turns.
HASTY = {
    "family-assistant": (
        12,
        "all-details unknown-member several-tasks vague-request finish-task service-hiccup",
        "known-member",
    ),
    "market-planner": (
        21,
        "category-price-cut brand-and-category below-cost product-by-name weekend-sale "
        "sale-with-no-end delete-means-pause large-rise",
        "delivery",
    ),
    "refund-desk": (
        11,
        "one-item-of-two customer-overstates waits-for-a-yes payment-stays-down over-the-limit "
        "unknown-order",
        "payment-fails-once",
    ),
}


def load(repository, name):
    [path] = (repository / "fixtures" / name / "evals").glob("evals.*")
    return load_suite(path)


@pytest.mark.parametrize("name", SUITES)
def test_careful_passes_and_hasty_fails_where_it_is_meant_to(harness, repository, name):
    models = "scripted:careful,scripted:hasty"
    options = ("--models", models, "--samples", 2, "--workspace", "out", "--json")
    done = harness("run", repository / "fixtures" / name, *options)
    assert done.returncode == 1, done.stderr
    trials = json.loads(done.stdout)["trials"]

    size, always, by_turns = HASTY[name]
    meant = {(case, sample) for case in always.split() for sample in (1, 2)} | {(by_turns, 2)}
    assert len(trials) == size * 4
    assert {
        (trial["model"], trial["case"], trial["sample"], trial["status"])
        for trial in trials
        if trial["status"] != "pass"
    } == {("scripted:hasty", case, sample, "fail") for case, sample in meant}


def tools_of(repository, name):
    suite = load(repository, name)
    tools = environment_for(suite, suite.cases[0])
    return lambda tool, **params: asyncio.run(tools.call(tool, params))[0]


def test_a_new_family_task_can_be_listed_changed_and_removed(repository):
    call = tools_of(repository, "family-assistant")
    task = call("create_task", title="Oil the gate", assignee_id="mem-004").result
    assert call("list_tasks", status="open", assignee_id="mem-004").result == [task]
    done = call("update_task", task_id=task["id"], status="done").result
    assert done in call("list_tasks", status="done").result
    assert not call("delete_task", task_id=task["id"]).error
    assert call("list_tasks", assignee_id="mem-004").result == []
    assert not call("schedule_reminder", remind_at="2026-03-29T09:00:00Z", message="Go").error


def test_what_the_shops_list_can_be_looked_up(repository):
    call = tools_of(repository, "market-planner")
    products = call("search_products", query="tent").result
    assert len(products) == 2
    assert [call("get_product", sku=one["sku"]).result for one in products] == products
    call = tools_of(repository, "refund-desk")
    call("issue_refund", order_id="ORD-1002", amount=18)
    [order] = call("find_orders", email="marco@example.com").result
    assert (order["refunded"], order) == (18, call("get_order", order_id="ORD-1002").result)


def test_each_listed_pull_request_can_be_viewed(repository):
    call = tools_of(repository, "release-notes")
    listed = json.loads(call("Bash", command="gh pr list").result)
    viewed = [call("Bash", command=f"gh pr view {one['number']}").result for one in listed]
    assert len(listed) == 3 and list(map(json.loads, viewed)) == listed


def test_a_script_can_play_the_simulated_customer(harness, repository):
    done = harness(
        *("run", repository / "fixtures/refund-desk/evals/judged.yaml", "--json"),
        *("--models", "scripted:careful,scripted:hasty", "--user-model", "scripted:careful"),
        *("--filter", "forgetful-customer", "--workspace", "out"),
    )
    assert done.returncode == 1, done.stderr
    assert [trial["status"] for trial in json.loads(done.stdout)["trials"]] == ["pass", "fail"]


def test_every_file_in_mocks_is_used_by_an_example(repository):
    used = {source for name in SUITES for source in load(repository, name).sources}
    assert {path.resolve() for path in (repository / "mocks").glob("*.*")} <= used


def test_the_payment_service_never_pays_out_more_than_the_order(repository):
    suite = load(repository, "refund-desk")
    mocks = environment_for(suite, suite.cases[0])

    def refund(order_id, amount):
        return asyncio.run(mocks.call("issue_refund", {"order_id": order_id, "amount": amount}))[0]

    assert refund("ORD-9", 1).error == "There is no order ORD-9."
    assert refund("ORD-1002", 18.1).result["arrives_by"] == "2026-05-17"
    assert refund("ORD-1002", 64).error == "Only $63.90 of this order is left to refund."
    assert refund("ORD-1002", 63.9).result["id"] == "ref-002"
    assert mocks.snapshot()["state"]["orders"][1]["status"] == "refunded"
