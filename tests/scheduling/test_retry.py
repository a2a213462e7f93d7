import asyncio
from collections import Counter
from pathlib import Path

import pytest

from harness import HarnessError, run
from harness.scheduling import retry
from tests.loopback import Answer, Drop, Failure, in_turn
from tests.tasks_suite import case, diligent, statuses, write_suite

QUIET = ["no tools called"]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "backoff_seconds", lambda failures: 0.001)


def test_a_refused_key_costs_one_request_a_model_and_leaves_no_run(serve, monkeypatch):
    server = serve(diligent)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-wrong")
    with pytest.raises(HarnessError) as refusal:
        run(write_suite(30), models="haiku,sonnet")

    assert len(server.requests) == 2
    assert str(refusal.value).count("scripted:") == 1
    assert list(Path("workspaces/tasks").iterdir()) == []


def test_one_request_succeeds_before_the_rest_fan_out(serve):
    open_requests, seen = Counter(), []

    async def policy(request):
        open_requests["now"] += 1
        await asyncio.sleep(0.05)
        seen.append(open_requests["now"])
        open_requests["now"] -= 1
        return "Hello."

    serve(policy)
    run(write_suite(12), models="haiku", concurrency=4)
    assert seen[0] == 1
    assert 1 < max(seen) <= 4


@pytest.mark.parametrize(
    "fault",
    [
        Failure(429, headers={"retry-after": "0.01"}),
        Failure(529),
        Failure(500),
        Drop(),
        Answer("Half a", cut="end"),
        Answer("Half a", cut="error"),
        Answer("Too late.", delay=30),
    ],
)
def test_a_passing_fault_is_retried(serve, fault):
    server = serve(in_turn(fault, "Hello."))
    suite = write_suite([case(1, expectations=QUIET)])
    timeout = 2 if fault.delay else 60
    assert statuses(run(suite, models="haiku", max_tokens=30_000, timeout=timeout)) == ["pass"]
    assert len(server.requests) == 2


def test_an_endless_overload_is_bounded_and_holds_up_no_other_model(serve):
    server = serve(lambda request: Failure(529) if "haiku" in request.model else diligent(request))
    totals = run(write_suite(20), models="haiku,sonnet").summary.totals

    assert (totals["haiku"].errors, totals["haiku"].pass_rate) == (20, None)
    assert totals["sonnet"].passed == 20
    assert sum("haiku" in request.model for request in server.requests) == retry.MAX_WAITS + 1


def test_one_case_that_always_faults_spoils_no_other(serve):
    serve(lambda request: Failure(500) if request.prompt == "Task 1" else diligent(request))
    assert statuses(run(write_suite(3), models="haiku", concurrency=1)) == ["error", "pass", "pass"]


def test_an_unknown_model_stops_alone(serve):
    server = serve(diligent)
    summary = run(write_suite(5), models="haiku,claude-nonesuch-9").summary
    assert summary.totals["haiku"].passed == summary.totals["claude-nonesuch-9"].errors == 5
    assert "claude-nonesuch-9" in summary.problems[0]
    assert sum("nonesuch" in request.model for request in server.requests) == 1


def test_a_cap_is_kept_and_the_run_can_resume(serve):
    Path("pyproject.toml").write_text("[tool.harness.models.haiku]\nprice = {input=1e4, output=0}")
    usage = {"input_tokens": 100, "output_tokens": 1}
    server = serve(lambda request: diligent(request, usage=usage))
    suite = write_suite(10)

    capped = run(suite, models="haiku", max_cost=7.5)
    assert len(server.requests) == 8
    assert "fail" not in statuses(capped)
    assert "budget" in capped.summary.trials[-1].reason

    resumed = run(suite, resume=True, max_cost=100)
    assert (statuses(resumed), len(server.requests)) == (["pass"] * 10, 30)
    assert resumed.summary.totals["haiku"].cost_usd == 30


def test_a_cap_refuses_a_model_with_no_price(serve):
    server = serve(diligent, models=None)
    with pytest.raises(HarnessError, match=r"price of .* is not known"):
        run(write_suite(), models="openai:homemade", max_cost=1)
    assert server.requests == []
