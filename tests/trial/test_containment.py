"""What goes wrong in one trial costs that trial alone, and is paid for once."""

import json

import pytest

from harness import HarnessError, run
from harness.mocking import records
from harness.trial.trial import Trial
from harness.wire import anthropic
from tests.loopback import KEY, Failure, Raw
from tests.tasks_suite import TOOLS, case, diligent, statuses, write_suite

ODD_TOOL = {"name": "odd", "description": "Odd.", "input_schema": {"type": "object"}}


def refusing_the_odd_tool(request):
    if request.body["tools"][-1]["name"] == "odd":
        return Failure(400, "tools.2.custom.input_schema: JSON schema is invalid")
    return diligent(request)


def test_a_cases_own_refused_tool_stops_no_other_case(serve):
    server = serve(refusing_the_odd_tool)
    suite = write_suite([case(1, tools=[*TOOLS, ODD_TOOL]), case(2)])
    graded = run(suite, models="haiku", samples=2)

    by_case = sorted((trial.case, trial.status) for trial in graded.summary.trials)
    assert by_case == [("c1", "error")] * 2 + [("c2", "pass")] * 2
    assert "that tool is odd" in graded.summary.trials[0].reason
    assert [request.prompt for request in server.requests].count("Task 1") == 1


def test_a_refused_tool_of_the_suite_is_named_and_stops_the_run(serve):
    server = serve(refusing_the_odd_tool)
    with pytest.raises(HarnessError, match="that tool is odd"):
        run(write_suite(3, tools=[*TOOLS, ODD_TOOL]), models="haiku")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("owner", "name"),
    [(records, "create"), (anthropic, "read_reply"), (Trial, "answer_reply")],
)
def test_an_unexpected_exception_costs_one_trial(serve, monkeypatch, owner, name):
    serve(diligent)
    real = getattr(owner, name)

    def breaking_once(*_):
        monkeypatch.setattr(owner, name, real)
        raise RuntimeError(f"surprise {KEY if owner is anthropic else ''}")

    monkeypatch.setattr(owner, name, breaking_once)
    graded = run(write_suite(2), models="haiku", concurrency=1)
    assert statuses(graded) == ["error", "pass"]
    assert "RuntimeError: surprise" in graded.summary.trials[0].reason
    assert KEY not in graded.summary.trials[0].reason
    assert statuses(run("skill", resume=True)) == ["pass", "pass"]


def test_a_reply_too_deep_to_read_is_not_bought_again(serve):
    server = serve(lambda _: Raw(b'{"content":' + b"[" * 100_000 + b"]" * 100_000 + b"}"))
    [trial] = run(write_suite(), models="haiku").summary.trials
    assert (trial.status, "too deeply" in trial.reason, len(server.requests)) == ("error", True, 1)


def test_a_whole_reply_is_taken_where_a_stream_was_asked_for(serve):
    body = {"content": [{"type": "text", "text": "Hello."}], "stop_reason": "end_turn"}
    server = serve(lambda _: Raw(json.dumps(body).encode(), content_type="application/json"))
    suite = write_suite([case(1, expectations=["response contains Hello"])])
    assert statuses(run(suite, models="haiku", max_tokens=30_000)) == ["pass"]
    assert [request.body["stream"] for request in server.requests] == [True]
