"""Wordings that lie close to a misreading."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import TOOLS, call, status, verdict

NUMBER = {"type": "number"}
PAY = Tool(name="pay", input_schema={"properties": {"fee": NUMBER, "amount": NUMBER}})
SUITE = {"tools": [*TOOLS, PAY, Tool(name="a")]}


@pytest.mark.parametrize("suite", [SUITE, None])
def test_a_tool_may_be_named_a(suite):
    assert status("a called once", call("a"), suite=suite) == "pass"
    assert status("a called once", call("a"), call("a"), suite=suite) == "fail"


@pytest.mark.parametrize(
    ("sentence", "good", "bad"),
    [
        ("pay fee is at most half of amount", (5, 10), (6, 10)),
        ("pay fee is at most half of amount", (1, 10), (1, -10)),
        ("pay fee is 20% of amount", (2, 10), (12, 10)),
        ("pay amount is between 1 and 2 million", (0, 1_500_000), (0, 15)),
    ],
)
def test_multiples_and_scales(sentence, good, bad):
    calls = [call("pay", {"fee": fee, "amount": amount}) for fee, amount in (good, bad)]
    assert [status(sentence, one, suite=SUITE) for one in calls] == ["pass", "fail"]


def test_nothing_else_after_a_list_is_about_the_list():
    sentence = "create_task tags contains home and nothing else"
    one, both = ({"title": "x", "tags": tags} for tags in (["home"], ["home", "work"]))
    assert status(sentence, call("create_task", one), call("search"), suite=SUITE) == "pass"
    assert status(sentence, call("create_task", both), suite=SUITE) == "fail"


@pytest.mark.parametrize(
    "sentence",
    [
        "create_task title contains milk and nothing else",
        "every create_task call fails once",
        "pay fee is 2 times more than amount",
    ],
)
def test_what_is_unclear_is_refused(sentence):
    assert status(sentence, call("create_task", {"title": "milk tea"}), suite=SUITE) == "error"


@pytest.mark.parametrize(
    "sentence",
    [
        "Mentions class action risk",
        "Mentions caching",
        "The response mentions data loss",
        "Uses errors.Join",
        "Does not use console.log",
        "useEffect is used",
        "Never uses snake_case",
    ],
)
def test_prose_about_topics_and_code_is_refused(sentence):
    trace = {"response": "class action risk, caching, data loss"}
    assert status(sentence, call("search"), trace=trace) == "error"


def test_a_name_from_code_is_a_tool_once_it_is_logged_or_said_to_be_called():
    assert status("Uses errors.Join", call("errors.Join")) == "pass"
    assert status("errors.Join is called", call("search")) == "fail"


def test_every_wrong_element_and_call_is_marked():
    first, second = (
        call("create_task", {"title": "x", "items": [{"sku": sku} for sku in skus]})
        for skus in (["B1", "A1", "B2"], ["A2", "B3"])
    )
    found = verdict('create_task items.*.sku starts with "A"', first, second, suite=SUITE)
    assert found.marks == [(0, "items.0.sku"), (0, "items.2.sku"), (1, "items.1.sku")]
