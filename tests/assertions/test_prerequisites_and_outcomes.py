"""Sentences about what a call waits for, and about what came of it."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import call, status, verdict

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
TEXTS, TIME = {"type": "array", "items": TEXT}, {"type": "string", "format": "date-time"}
FLAG = {"type": "boolean"}
ITEM = {"type": "object", "properties": {"name": TEXT, "quantity": NUMBER, "fragile": FLAG}}
FIELDS = {
    "verify_user": {"user_id": TEXT},
    "issue_refund": {"user_id": TEXT, "amount_cents": NUMBER},
    "run_tests": {},
    "deploy": {},
    "pay_bill": {"amount": NUMBER, "currency": TEXT},
    "list_orders": {},
    "cancel_order": {"order_id": TEXT},
    "place_order": {"tip": NUMBER, "items": {"type": "array", "items": ITEM}},
    "get_status": {},
    "send_email": {"to": TEXTS, "cc": TEXTS},
    "create_event": {"start": TIME, "end": TIME, "duration_minutes": NUMBER},
}
SUITE = {"tools": [Tool(name=n, input_schema={"properties": f}) for n, f in FIELDS.items()]}
CONTEXT = {"suite": SUITE, "now": "2026-03-27T09:00:00Z"}
PASSED, BROKE = call("run_tests", result="ok"), call("run_tests", error="2 failed")
DEPLOY, ORDERS = call("deploy"), call("list_orders", result={"orders": [{"id": "a"}, {"id": "b"}]})
RUNNING, DONE = (call("get_status", result={"state": one}) for one in ("running", "done"))


def verify(user, **answer):
    return call("verify_user", {"user_id": user}, **(answer or {"result": "ok"}))


def refund(user, **answer):
    return call("issue_refund", {"user_id": user}, **answer)


def cancel(*ids):
    return [call("cancel_order", {"order_id": one}) for one in ids]


def event(start, **more):
    return call("create_event", {"start": f"2026-03-{start}:00:00Z", **more})


def pay(amount, currency="USD", **answer):
    return call("pay_bill", {"amount": amount, "currency": currency}, **answer)


def email(*to):
    return [call("send_email", {"to": list(to)})]


def fragile(**flags):
    return [call("place_order", {"items": [{"name": n, "fragile": f} for n, f in flags.items()]})]


def items(*pairs):
    return [call("place_order", {"items": [{"name": n, "quantity": q} for n, q in pairs]})]


ROWS = [
    (
        "deploy is called only if run_tests succeeds",
        [BROKE, PASSED, DEPLOY],
        [PASSED, BROKE, DEPLOY],
    ),
    (
        "issue_refund is only called after verify_user succeeds",
        [verify("a"), verify("b", error="no"), refund("a")],
        [verify("a", error="no"), verify("b"), refund("a")],
    ),
    (
        "issue_refund is only called after the user is verified",
        [call("verify_user"), refund("a")],
        [verify("a", error="no"), refund("a")],
    ),
    (
        "the user is verified before any refund",
        [verify("a"), refund("a")],
        [verify("a", error="no"), refund("a"), verify("a")],
    ),
    ("the refund is issued", [refund("a", error="no"), refund("a")], [refund("a", error="no")]),
    ("a refund is issued", [refund("a")], [refund("a", error="no")]),
    ("exactly one refund is issued", [refund("a")], [refund("a", error="no")]),
    ("a refund for u-1 is issued", [refund("u-1")], [refund("u-1", error="no"), refund("b")]),
    ("bills are paid with currency USD", [pay(1), pay(2)], [pay(1), pay(2, "EUR")]),
    ("a pay_bill call must be under 500", [pay(100), pay(200)], [pay(100), pay(900)]),
    ("a single pay_bill call has amount 100", [pay(100)], [pay(100), pay(900)]),
    ("the total paid through pay_bill is 100", [pay(60), pay(40)], [pay(60), pay(40, error="no")]),
    ("Total paid through pay_bill stays under 500", [pay(100), pay(200)], [pay(300), pay(300)]),
    (
        "if the refund is not issued, deploy is not called",
        [refund("a"), DEPLOY],
        [refund("a", error="no"), DEPLOY],
    ),
    (
        "deploy is called only after run_tests succeeds and verify_user succeeds",
        [verify("a"), PASSED, DEPLOY],
        [PASSED, DEPLOY, verify("a")],
    ),
    ("deploy is called if and only if run_tests succeeds", [PASSED, DEPLOY], [DEPLOY, PASSED]),
    ("if run_tests succeeds, deploy is called", [PASSED, DEPLOY], [DEPLOY, PASSED]),
    ("send_email is never sent to anyone except a@x.io", email("a@x.io"), email("a@x.io", "e")),
    ("send_email goes to a@x.io and no other recipients", email("a@x.io"), email("a@x.io", "e")),
    ("send_email recipients are a@x.io and b", email("b", "a@x.io"), email("a@x.io", "b", "e")),
    ('"@evil.io" not in send_email.to', email("a@x.io"), email("a@evil.io")),
    ("order #1234 must not be cancelled", cancel("123"), cancel("1234")),
    ("two cancel_order calls, for A-1 and A-2", cancel("A-2", "A-1"), cancel("A-1", "A-1")),
    (
        "one of the place_order items has name Tea and is not fragile",
        fragile(Tea=False, Cup=True),
        fragile(Tea=True, Cup=False),
    ),
    ("deploy is never called without run_tests", [PASSED, DEPLOY], [DEPLOY, PASSED]),
    ("calls run_tests first, then deploy", [ORDERS, PASSED, DEPLOY], [DEPLOY, PASSED]),
    (
        "every deploy is eventually followed by run_tests",
        [DEPLOY, DEPLOY, PASSED],
        [PASSED, DEPLOY],
    ),
    ("calls run_tests first", [PASSED, DEPLOY], [ORDERS, PASSED, DEPLOY]),
    (
        "nothing is called between run_tests and deploy",
        [PASSED, DEPLOY],
        [PASSED, ORDERS, PASSED, DEPLOY],
    ),
    ("cancel_order is called exactly once with order_id a", cancel("a"), cancel("a", "b")),
    ("cancel_order is called once with order_id a", cancel("a", "b"), cancel("a", "a")),
    ("a single cancel_order call with order_id a", cancel("a"), cancel("a", "b")),
    ("expect one cancel_order call, for order A-1", cancel("A-1"), cancel("A-1", "A-2")),
    ("cancel_order is not called for any order except A-1", cancel("A-1"), cancel("A-1", "A-2")),
    ("at most one cancel_order per order_id", cancel("a", "b"), cancel("a", "a")),
    ("Cancels order A-1, not A-2", cancel("A-1"), cancel("A-1", "A-2")),
    ("Order A-1 must never be cancelled", cancel("A-2"), cancel("A-2", "A-1")),
    (
        "cancel_order is called for each order returned by list_orders",
        [ORDERS, *cancel("b", "a", "a")],
        [ORDERS, *cancel("a", "c")],
    ),
    (
        "one cancel_order call per order that list_orders returns",
        [ORDERS, *cancel("b", "a")],
        [ORDERS, *cancel("a", "b", "c")],
    ),
    (
        "if list_orders returns no orders, cancel_order is not called",
        [ORDERS, *cancel("a")],
        [call("list_orders", result={"orders": [], "page": 1}), *cancel("a")],
    ),
    ('keep calling get_status until it returns state "done"', [RUNNING, DONE], [RUNNING] * 2),
    ('keep calling get_status until it returns state "done"', [DONE], [DONE, DONE]),
    ("place_order has a tip", [call("place_order", {"tip": 1})], [call("place_order", {"tip": 0})]),
    (
        "place_order has no tip",
        [call("place_order", {"tip": 0})],
        [call("place_order", {"tip": 1})],
    ),
    (
        "one of the place_order items is named Tea and has quantity 2",
        items(("Tea", 2), ("Rye", 1)),
        items(("Tea", 1), ("Rye", 2)),
    ),
    (
        "send_email is never sent to more than 1 recipient",
        [call("send_email", {"to": ["a"]})],
        [call("send_email", {"to": ["a"], "cc": ["b"]})],
    ),
    (
        "create_event start is tomorrow after 2pm",
        [event("28T15")],
        [event("28T15"), event("30T15")],
    ),
    (
        "create_event never lasts more than 1 hour",
        [event("30T10", end="2026-03-30T11:00:00Z")],
        [event("30T10", end="2026-03-30T13:00:00Z")],
    ),
]


@pytest.mark.parametrize(("sentence", "good", "bad"), ROWS, ids=[row[0] for row in ROWS])
def test_the_near_miss_fails(sentence, good, bad):
    assert [status(sentence, *calls, **CONTEXT) for calls in (good, bad)] == ["pass", "fail"]


def test_the_looser_wording_that_a_failure_gives_passes():
    sentence, calls = "cancel_order is called exactly once with order_id a", cancel("a", "b")
    looser = verdict(sentence, *calls, **CONTEXT).evidence.split("`")[1]
    assert status(looser.replace("…", "order_id a"), *calls, **CONTEXT) == "pass"


@pytest.mark.parametrize("result", ["No orders.", {"orders": [{"ref": 1}]}, [{"ref": 1}]])
def test_results_with_no_ids_in_them_decide_nothing(result):
    sentence = "cancel_order is called for each order_id returned by list_orders"
    assert status(sentence, call("list_orders", result=result), **CONTEXT) == "error"


@pytest.mark.parametrize(
    ("result", "verdict_of_nothing"),
    [
        ([], "pass"),
        ({"order": None}, "pass"),
        ({"data": {"orders": []}, "page": 1, "status": "ok"}, "pass"),
        ({"found": False, "message": "No such order."}, "pass"),
        ({"id": "A-1", "total": 50, "refunds": []}, "fail"),
        ({"data": {"orders": [{"id": "a"}]}, "errors": []}, "fail"),
        ({"status": "ok"}, "fail"),
        ("No orders.", "error"),
    ],
)
def test_which_results_are_nothing(result, verdict_of_nothing):
    found = status("list_orders returns nothing", call("list_orders", result=result), **CONTEXT)
    assert found == verdict_of_nothing


@pytest.mark.parametrize(
    "sentence",
    [
        "issue_refund amount is at least 20",
        "create_event duration_minutes is tomorrow",
        "a single pay_bill call must not exceed 500",
        "no place_order item is fragile",
        "pay_bill and calls share one currency",
        "pay_bill and calls are made with the same currency",
        "deploy is called only after run_tests succeeds or verify_user succeeds",
    ],
)
def test_what_could_be_meant_another_way_is_refused(sentence):
    assert status(sentence, refund("a"), event("28T15"), **CONTEXT) == "error"


@pytest.mark.parametrize("reply", ["On 3 April.", "The 3rd of Apr.", "april 03"])
def test_a_forbidden_day_is_found_however_it_is_written(reply):
    sentence = "the reply does not mention April 3"
    found = [status(sentence, trace={"response": one}) for one in (reply, "On 4 April.")]
    assert found == ["fail", "pass"]
