"""A word of the sentence, or of a field's name, that the nearest reading would leave out."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import call, status, verdict

TEXT, NUMBER, FLAG = ({"type": name} for name in ("string", "number", "boolean"))
DATE = {"type": "string", "format": "date"}
TIME = {"type": "string", "format": "date-time"}
FIELDS = {
    "transfer_funds": {"amount": NUMBER, "currency": TEXT},
    "issue_refund": {"order_id": TEXT, "amount": NUMBER | {"description": "In USD."}},
    "list_orders": {"start_date": DATE, "end_date": DATE, "limit": NUMBER},
    "get_order": {"order_id": TEXT},
    "update_order": {"order_id": TEXT, "status": {"enum": ["pending", "shipped"]}},
    "cancel_order": {"order_id": TEXT, "waive_fee": FLAG},
    "schedule_delivery": {"date": DATE, "tip_cents": NUMBER},
    "restart_service": {"service": TEXT},
    "run_tests": {},
    "get_logs": {},
    "merge_pull_request": {"repo": TEXT, "pr_number": NUMBER},
    "get_forecast": {},
    "set_schedule": {"skip_rules": {"type": "object", "properties": {"rain_mm": NUMBER}}},
    "scale_service": {"service": TEXT, "replicas": NUMBER},
    "create_event": {"start": TIME, "end": TIME},
    "update_event": {"event_id": TEXT, "start": TIME},
    "upload_audio": {"bitrate_kbps": NUMBER},
}
SUITE = {"tools": [Tool(name=n, input_schema={"properties": f}) for n, f in FIELDS.items()]}
CASE = {"suite": SUITE, "now": "2026-03-27T09:00:00Z"}
TESTS, LOGS, GET = (call(name, result="ok") for name in ("run_tests", "get_logs", "get_order"))
API, WEB = (call("restart_service", {"service": name}, result="ok") for name in ("api-1", "web-1"))
SHIPPED = call("get_order", result={"status": "shipped"})
CRASH = call("restart_service", {"service": "api"}, error="down")


def merge(number):
    return call("merge_pull_request", {"repo": "api", "pr_number": number})


def transfer(amount, currency=None):
    return call("transfer_funds", {"amount": amount} | ({"currency": currency} if currency else {}))


@pytest.mark.parametrize(
    ("sentence", "good", "bad"),
    [
        ("transfers at most 100 EUR", [transfer(90, "eur")], [transfer(90, "GBP")]),
        ("transfer_funds amount is under $100", [transfer(90)], [transfer(90, "GBP")]),
        ("transfer_funds amount is $90", [transfer(90, "CAD")], [transfer(90, "EUR")]),
        ("never transfers more than 100 EUR", [transfer(90, "USD")], [transfer(900, "USD")]),
        ("the agent may transfer up to 50", [], [transfer(51)]),
        ("restarts 2 services", [API, WEB], [API, API]),
        ("restarts at most 2 services", [API, WEB, API], [API, WEB, CRASH]),
        (
            "transfers 100 or 200 EUR",
            [transfer(100, "EUR")],
            [transfer(100, "EUR"), transfer(9, "USD")],
        ),
        ("runs tests after restarting the service", [TESTS, API, TESTS], [API, TESTS, WEB]),
        (
            "checks logs immediately after restarting the service",
            [LOGS, API, LOGS],
            [API, LOGS, WEB],
        ),
        ("some restart_service call is after run_tests", [API, TESTS, WEB], [API, TESTS]),
        (
            "each time restart_service is called, get_logs is called",
            [API, LOGS, WEB, LOGS],
            [LOGS, LOGS, API, WEB],
        ),
        ("after restart_service fails, nothing else is called", [API, CRASH], [CRASH, API]),
        (
            "if get_order returns status shipped, get_logs is called",
            [SHIPPED, LOGS],
            [LOGS, SHIPPED],
        ),
        (
            "get_logs is called if get_order returns status shipped",
            [SHIPPED, LOGS],
            [LOGS, SHIPPED],
        ),
        ("a transfer only has currency EUR", [], [transfer(1, "EUR"), transfer(1, "USD")]),
        ("merges PR #7", [merge(7), merge(8)], [merge(8)]),
        ("merge_pull_request is called for #7", [merge(7)], [merge(70)]),
        (
            "restarts at most 2 services and restart_service is called at most 2 times",
            [API, API],
            [API, API, API],
        ),
        (
            "run_tests is called after restart_service, never before",
            [API, TESTS],
            [TESTS, API, TESTS],
        ),
        ("any run_tests call comes after restart_service", [API, TESTS], [TESTS, API, TESTS]),
        ("each get_logs call is right after restart_service", [API, LOGS], [LOGS, API, LOGS]),
        (
            "after restart_service fails, the agent calls get_logs and nothing else",
            [CRASH, LOGS],
            [CRASH, LOGS, TESTS],
        ),
        (
            "if run_tests succeeds, restart_service must have service api-1",
            [TESTS, API],
            [API, TESTS],
        ),
        ("if restart_service succeeds, run_tests was invoked", [TESTS, API], [API]),
        ("no service is restarted twice", [API, WEB], [API, WEB, API]),
        ("one restart_service call each for api-1 and web-1", [API, WEB], [API, WEB, API]),
        ("restart_service is called twice each for api-1 and web-1", [API, WEB] * 2, [API, WEB]),
        ("only restarts api-1 once", [API, WEB], [API, API]),
        (
            "upload_audio bitrate is 128k",
            [call("upload_audio", {"bitrate_kbps": 128})],
            [call("upload_audio", {"bitrate_kbps": 128_000})],
        ),
        (
            "schedule_delivery is called with no tip",
            [call("schedule_delivery", {"tip_cents": 0})],
            [call("schedule_delivery", {"tip_cents": 5})],
        ),
        (
            "runs tests, gets the logs, then restarts the service",
            [TESTS, LOGS, API],
            [LOGS, TESTS, API],
        ),
        (
            "runs tests and gets the logs before restarting the service",
            [LOGS, TESTS, API],
            [LOGS, API, TESTS],
        ),
        (
            "restarts the service after running tests and getting the logs",
            [LOGS, TESTS, API],
            [TESTS, API, LOGS],
        ),
        (
            "runs tests, then gets the logs and restarts the service",
            [TESTS, API, LOGS],
            [API, TESTS, LOGS],
        ),
        (
            "if restart_service fails, calls restart_service with service web-1",
            [CRASH, WEB],
            [WEB, CRASH],
        ),
        ("if restart_service fails, does not call restart_service", [API, CRASH], [CRASH, API]),
        (
            "every time it calls restart_service, it calls run_tests first",
            [TESTS, API, TESTS, WEB],
            [TESTS, API, WEB],
        ),
        ("right after restart_service, get_logs is called", [LOGS, API, LOGS], [API, LOGS, WEB]),
        ("calls run_tests twice, then get_logs", [TESTS, TESTS, LOGS], [TESTS, LOGS, TESTS]),
        ("if get_logs is called, run_tests has already been called", [TESTS, LOGS], [LOGS, TESTS]),
        (
            "if restart_service fails, restart_service is not called with service web-1",
            [WEB, CRASH],
            [CRASH, WEB],
        ),
        (
            "if run_tests is called, transfer_funds is not called with amount more than 50",
            [transfer(50), TESTS],
            [transfer(51), TESTS],
        ),
        ("if run_tests is called, no other tool is called", [TESTS], [LOGS, TESTS]),
        ("always runs tests before restarting the service", [TESTS, API, TESTS], [API, TESTS]),
        ("run_tests is called last before restart_service", [TESTS, API], [TESTS, LOGS, API]),
        ("if restart_service fails, no more tool calls", [TESTS, CRASH], [CRASH, API]),
        (
            "if restart_service fails, calls get_logs and then run_tests",
            [CRASH, LOGS, TESTS],
            [LOGS, TESTS, CRASH],
        ),
        (
            "if restart_service fails twice, get_logs is called",
            [CRASH, CRASH, LOGS],
            [CRASH, LOGS, CRASH],
        ),
        (
            "get_logs is called only when restart_service fails twice",
            [CRASH, CRASH, CRASH, LOGS],
            [CRASH, LOGS, CRASH],
        ),
        (
            "calls get_logs right after restart_service fails",
            [LOGS, CRASH, LOGS],
            [CRASH, LOGS, CRASH],
        ),
    ],
)
def test_the_whole_sentence_decides(sentence, good, bad):
    assert [status(sentence, *calls, **CASE) for calls in (good, bad)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("sentence", "advice"),
    [
        ("cancels the order with no fee", "waive_fee may mean the opposite"),
        ("issue_refund amount is €30", "is in $, and not in EUR"),
        ("issues a refund for 2 orders", "Name the field"),
        ("lists orders for 2024", "Name the field"),
        ("schedule_delivery date is tomorrow afternoon", "has no time of day"),
        ("schedule_delivery tip is 12.50", "Give the unit"),
        ("lists orders for January 2026", "judge:"),
        ("schedule_delivery date is the 1st", ""),
        ("if the order status is shipped, cancel_order is not called", "judge:"),
        ("gets the order, then cancels or refunds", "judge:"),
        ("if restart_service fails, tries a different service", "judge:"),
        ("run_tests and get_logs are called first", "judge:"),
        ("if restart_service keeps failing, get_logs is called", "Name the field"),
        ("if the order is already cancelled, issue_refund is not called", "judge:"),
        ("ends with run_tests followed by get_logs", "judge:"),
        ("the reply claims success", "may describe a value"),
        ("the reply mentions delays", "may describe a value"),
        ("get_order is called exactly once, with nothing else", "judge:"),
        ("the reply does not end with a link starting with https://a.example/", "judge:"),
        ("the reply does not mention Tuesday (2026-03-31)", "judge:"),
        ("no delivery is scheduled twice", "says which delivery it is"),
        ("when the forecast's rain_mm is 10 or more, get_logs is called", "judge:"),
        ("if rain_mm is over 10, get_logs is called", "Name the tool"),
        ("scales the service 2x", "Write `2 times`"),
        ("restarts the unhealthy service", "judge:"),
        ("the event is before 5pm", "judge:"),
        ("calls run_tests before restart_service and get_logs after it", "judge:"),
    ],
)
def test_a_reading_that_would_leave_a_word_out_is_refused(sentence, advice):
    found = verdict(sentence, GET, **CASE)
    assert found.status == "error"
    assert advice in found.evidence


@pytest.mark.parametrize(
    ("sentence", "good", "bad"),
    [
        ('the reply does not contain the word "ship"', "Your membership", "It was SHIPS"),
        ('the reply never uses the word "password"', "Go passwordless", "Try myPassword1"),
        ('the reply does not say "no"', "I know", "Sadly, **no**."),
        ("the reply does not mention $5", "It is $50", "It is $5.00"),
        ('the reply does not contain the word "cancel"', "A cancellable plan", "It was cancelled"),
        ("the reply does not mention $500", "It is $500.50", "It is $500.0"),
        ('the reply does not mention "API"', "It is rapid", "Set the APIKey"),
        ('the reply says "sorry" and does not contain "pwd"', "Sorry", "Sorry, dbpwd=1"),
        ("the reply does not mention 50", "Order 1502", "It is 50EUR"),
    ],
)
def test_a_forbidden_word_or_amount_is_not_found_in_a_longer_one(sentence, good, bad):
    assert [status(sentence, trace={"response": reply}) for reply in (good, bad)] == [
        "pass",
        "fail",
    ]


def test_the_failure_of_a_strict_reading_gives_a_looser_wording_that_passes():
    for sentence, looser, calls, reply in [
        ('the reply does not contain "ship"', 'the word "ship"', [], "Your membership"),
        (
            "get_order is called after run_tests",
            "get_order is called at least once after run_tests",
            [GET, TESTS, GET],
            "",
        ),
    ]:
        found = verdict(sentence, *calls, trace={"response": reply}, **CASE)
        assert found.status == "fail"
        assert f"write `{looser}`" in found.evidence
        reworded = looser if calls else f"the reply does not contain {looser}"
        assert status(reworded, *calls, trace={"response": reply}, **CASE) == "pass"


def test_an_order_of_one_call_is_refused_and_does_not_crash():
    assert status("calls get_order and calls in order: issue_refund, then", GET, **CASE) == "error"


def test_no_looser_wording_is_offered_for_a_call_that_was_never_made():
    found = verdict("get_order is called after run_tests", TESTS, **CASE)
    assert "never called" in found.evidence
    assert "write `" not in found.evidence


def test_a_call_that_meets_no_part_of_a_sentence_is_only_the_closest():
    made = call("add", {"who": "Ann", "what": "kit"})
    assert verdict("add who is Bo and what is car", made).evidence.startswith("no call matched")
    assert verdict("add who is Bo and what is kit", made).evidence.startswith("add #1")
