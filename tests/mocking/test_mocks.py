import asyncio
import json
import subprocess
import sys

import pytest

from harness.core.errors import MockError
from harness.mocking.environment import environment_for

SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}, "required": ["title"]}


def tool(mock=None, name="create_task"):
    return {"name": name, "input_schema": SCHEMA} | ({"mock": mock} if mock else {})


def test_the_default_answer_is_the_parameters_with_an_id(mocks_of):
    mocks = mocks_of(tool())
    assert mocks("create_task", title="a").result == {"title": "a", "id": "task-001"}
    assert mocks("create_task", title="b").result["id"] == "task-002"
    assert mocks("create_task", title="c", id="mine").result["id"] == "mine"


@pytest.mark.parametrize(
    ("when", "params", "matches"),
    [
        ({"n": 1}, {"n": 1.0}, True),
        ({"n": 1}, {"n": True}, False),
        ({"n": 2134}, {"n": "2134"}, True),
        ({"n": None}, {}, True),
        ({"a.0.b": "x"}, {"a": [{"b": "x"}]}, True),
        ({"a.1.b": "x"}, {"a": [{"b": "x"}]}, False),
        ({"a": "x", "b": "y"}, {"a": "x"}, False),
    ],
)
def test_when(mocks_of, when, params, matches):
    mocks = mocks_of({"name": "t", "mock": [{"when": when, "returns": True}, {"returns": False}]})
    assert mocks("t", **params).result is matches


def test_a_cases_rules_come_before_the_tools(mocks_of):
    override = {"create_task": {"when": {"title": "x"}, "returns": "case"}}
    mocks = mocks_of(tool({"returns": "tool"}), case={"mocks": override})
    assert [mocks("create_task", title=title).result for title in "xy"] == ["case", "tool"]


def test_an_invalid_call_changes_nothing_and_keeps_the_fault_for_later(mocks_of):
    mocks = mocks_of(tool([{"on_call": 1, "error": "Timed out."}, {"create": "tasks"}]))
    before = mocks.snapshot()
    assert before["unfired"] == ['create_task fails on call 1: "Timed out."']
    for name, params in [("create_task", {}), ("create_task", "text"), ("creat_task", {})]:
        call = asyncio.run(mocks.answer(name, params))
        assert (call.invalid, call.params) == (True, params)
    assert "Did you mean create_task?" in call.error
    assert mocks.snapshot() == before

    failed = mocks("create_task", title="a")
    assert (failed.error, failed.invalid, mocks.snapshot()["unfired"]) == ("Timed out.", False, [])
    assert mocks("create_task", title="a").result["id"] == "task-001"


def test_a_tools_standing_error_is_no_planted_fault_but_a_cases_is(mocks_of):
    standing = tool({"when": {"title": "x"}, "error": {"code": 403}})
    planted = {"create_task": {"when": {"title": "y"}, "error": "No {{ params.title }}."}}
    mocks = mocks_of(standing, case={"mocks": planted})
    assert mocks("create_task", title="x").error == '{"code": 403}'
    assert len(mocks.snapshot()["unfired"]) == 1
    assert [mocks("create_task", title="y").error for _ in range(2)] == ["No y.", "No y."]
    assert mocks.snapshot()["unfired"] == []


def test_another_process_carries_on_from_a_snapshot(mocks_of):
    definition = tool([{"on_call": 2, "error": "Busy."}, {"create": "tasks"}])
    first = mocks_of(definition)
    first("create_task", title="a")
    saved = json.loads(json.dumps(first.snapshot()))
    second = mocks_of(definition)
    second.restore(saved)
    assert second("create_task", title="b").error == "Busy."
    assert second("create_task", title="b").result["id"] == "task-002"
    assert len(second.snapshot()["state"]["tasks"]) == 2
    assert saved == first.snapshot()


def test_trials_share_the_tools_and_nothing_else(suite_of):
    suite = suite_of(tool({"create": "tasks"}), state={"tasks": [{"id": "task-001"}]})
    first, second = (environment_for(suite, suite.cases[0]) for _ in range(2))
    asyncio.run(first.call("create_task", {"title": "a"}))
    assert second.snapshot()["state"] == suite.state == {"tasks": [{"id": "task-001"}]}


def test_a_suite_with_no_tools_offers_none(mocks_of):
    mocks = mocks_of(builtin_tools=[])
    assert (mocks.tools, mocks.instructions) == ([], "")
    assert mocks("anything").invalid


def test_a_template_that_fails_is_an_error_of_the_trial(mocks_of):
    with pytest.raises(MockError, match=r"mock for create_task.*division by zero"):
        mocks_of(tool({"returns": "{{ 1 / 0 }}"}))("create_task", title="a")


def test_importing_loads_no_heavy_library():
    modules = "harness.mocking.rule_environment, harness.mocking.problems, harness.models.scripted"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"jinja2", "faker", "jsonschema", "asyncio"} & set(loaded)
