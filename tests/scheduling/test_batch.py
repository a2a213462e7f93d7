"""`run --batch`, through the real SDK. The loopback server bills a batch when it is made."""

import json
import signal
import subprocess
import time

import pytest

from harness import run
from harness.core.errors import HarnessError
from harness.models.anthropic_batches import AnthropicBatches
from harness.storage.ledger import Ledger
from tests.kills import HARNESS
from tests.loopback import Answer, Drop, Failure, Unprocessed
from tests.loopback.billing import Till
from tests.scheduling.paying import RUN, ledger_total, price_models
from tests.tasks_suite import case, diligent, statuses, write_suite


def run_batched(**options):
    return run("skill", **{"models": "haiku", "batch": True} | options)


def with_faults(*faults):
    """The first case meets these in turn, and is then answered."""
    left = list(faults)
    return lambda r: left.pop(0) if left and r.prompt == "Task 1" else diligent(r)


@pytest.fixture
def till():
    price_models()
    return Till(diligent, lambda request: 100)


def test_each_step_is_one_batch_at_half_the_price(serve, till):
    server = serve(till)
    write_suite(5)

    graded = run_batched(samples=2, max_tokens=30_000)

    assert statuses(graded) == ["pass"] * 10
    assert server.batches.sizes == [10, 10, 10]
    assert ledger_total(RUN) == pytest.approx(till.total / 2)
    for trial in graded.summary.trials:
        log = (RUN / trial.folder / "tool_calls.jsonl").read_text()
        assert f"Task {trial.case[1:]}" in log


@pytest.mark.parametrize("has_own_price", [False, True])
@pytest.mark.slow
def test_the_batch_price_is_estimated_and_reported(serve, harness, has_own_price):
    serve(lambda request: diligent(request, usage={"input_tokens": 100, "output_tokens": 10}))
    write_suite(2)
    if has_own_price:
        price_models()

    def costs(*flags):
        command = "run", "skill", "-m", "haiku", "--json", *flags
        estimate, done = json.loads(harness(*command, "--dry-run").stdout), harness(*command)
        assert ("waiting for 2 requests in msgbatch_3" in done.stderr) == bool(flags)
        summary = json.loads(done.stdout)
        parts = estimate, summary["totals"]["haiku"], *summary["trials"]
        return [part["cost_usd"] for part in parts]

    assert [2 * cost for cost in costs("--batch")] == pytest.approx(costs())


def test_a_batch_too_large_for_the_api_is_split(serve, monkeypatch):
    server = serve(diligent)
    monkeypatch.setattr(AnthropicBatches, "MAX_REQUESTS", 2)
    write_suite(3)
    assert statuses(run_batched()) == ["pass"] * 3
    assert sorted(server.batches.sizes) == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("faults", "status", "requests"),
    [
        ([Unprocessed("expired"), Failure(529)], "pass", 8),
        ([Unprocessed("expired")] * 3, "error", 6),
        ([Unprocessed("canceled")], "error", 4),
        ([Failure(400, "prompt is too long")], "error", 4),
        ([Answer("It was", stop_reason="max_tokens")], "error", 4),
    ],
)
@pytest.mark.slow
def test_a_failed_item_is_sent_again_or_is_an_error(serve, faults, status, requests):
    server = serve(with_faults(*faults))
    write_suite(2)
    assert statuses(run_batched()) == [status, "pass"]
    assert len(server.requests) == requests
    assert statuses(run("skill", resume=True)) == ["pass", "pass"]
    assert {request.route for request in server.requests} == {"batch"}


@pytest.mark.parametrize("fault", [Drop(), Failure(500), Failure(429)])
@pytest.mark.slow
def test_a_fault_in_making_a_batch_never_makes_two(serve, till, fault):
    server = serve(till)
    write_suite(2)
    run_batched()
    server.batches.faults, server.batches.poll_faults = [fault], [Failure(503)]

    graded = run_batched()

    assert statuses(graded) == ["pass"] * 2
    assert server.batches.sizes == [2] * 6
    assert ledger_total(graded.run.folder) == pytest.approx(sum(till.costs[6:]) / 2)


def test_a_batch_that_cannot_be_collected_is_kept_for_a_resume(serve, till):
    server = serve(till)
    write_suite(2)
    server.batches.poll_faults = [Failure(401)]

    assert "msgbatch_1 could not be collected" in run_batched().summary.trials[0].reason
    assert statuses(run("skill", resume=True)) == ["pass"] * 2
    assert server.batches.sizes == [2, 2, 2]
    assert ledger_total(RUN) == pytest.approx(till.total / 2)


@pytest.mark.parametrize(
    ("how", "has_id"), [(signal.SIGINT, True), (signal.SIGKILL, True), (signal.SIGKILL, False)]
)
@pytest.mark.slow
def test_a_stopped_run_never_pays_twice(serve, till, how, has_id):
    def hold_second_step(request):
        server.batches.is_held = request.step == 1
        return till(request)

    server = serve(hold_second_step)
    write_suite(4)
    command = [HARNESS, "run", "skill", "-m", "haiku", "--batch", "--max-cost", "20"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(b.polls for b in server.batches.made[1:]):
            time.sleep(0.01)
        process.send_signal(how)
        said = process.stderr.read()
    assert how == signal.SIGKILL or " --batch" in said.replace("--batch True", "")
    if not has_id:
        # As if the kill had come before the API's answer.
        log = RUN / "batches.jsonl"
        log.write_text(log.read_text().removesuffix('2"}\n'))
    server.batches.is_held = False

    graded = run("skill", resume=True)

    assert statuses(graded) == ["pass"] * 4
    assert server.batches.sizes == [4, 4, 4]
    expenses = list(Ledger(RUN).read())
    assert [expense.most for expense in expenses] == [None] * 12
    assert sum(expense.usd for expense in expenses) == pytest.approx(till.total / 2)


@pytest.mark.slow
def test_the_cap_holds_and_buys_whole_trials(serve):
    price_models()
    server = serve(till := Till(diligent, lambda request: 1000))
    write_suite(20)

    graded = run_batched(max_cost=1, max_tokens=1000)

    assert 0.9 < till.total / 2 <= 1 + max(till.costs) / 2
    assert max(server.batches.sizes) > 4
    assert statuses(graded).count("pass") >= 4
    assert statuses(run("skill", resume=True, max_cost=10)) == ["pass"] * 20
    assert len(server.requests) == 60


def test_a_simulated_user_is_asked_directly(serve):
    def respond(request):
        if "You play a person" in request.system:
            return "[DONE]" if request.step else "And eggs."
        return "Done."

    server = serve(respond)
    user = {"brief": "Want eggs.", "model": "haiku"}
    write_suite([case(n, user=user, expectations=["create_task not called"]) for n in (1, 2)])
    assert statuses(run_batched()) == ["pass"] * 2
    assert (server.batches.sizes, len(server.requests)) == ([2, 2], 8)


@pytest.mark.parametrize(
    ("options", "fault", "said"),
    [
        ({"models": "haiku,bedrock:haiku"}, None, "bedrock:haiku cannot run in batches"),
        ({"cluster": "127.0.0.1:1"}, None, "no work for a cluster"),
        ({}, Failure(404), "takes no batches"),
        ({}, Failure(401), "ANTHROPIC_API_KEY"),
    ],
)
def test_what_cannot_be_batched_is_refused_and_leaves_no_run(serve, options, fault, said):
    server = serve()
    server.batches.faults = [fault]
    write_suite()
    with pytest.raises(HarnessError, match=said):
        run_batched(**options)
    assert (server.requests, RUN.exists()) == ([], False)


def test_a_run_whose_only_batch_was_refused_resumes_without_batches(serve):
    server = serve(with_faults(Failure(400)))
    server.batches.faults = [Failure(404)]
    write_suite(2)
    run("skill", models="haiku")
    assert statuses(run_batched(resume=True)) == ["error", "pass"]
    assert statuses(run("skill", resume=True)) == ["pass", "pass"]
    assert server.batches.made == []


@pytest.mark.parametrize("refused", ["the batch", "each request"])
def test_a_batch_goes_again_without_a_default_beta_that_is_refused(serve, refused):
    refusal = Failure(400, "invalid beta flag")
    server = serve(lambda request: refusal if "thinking" in request.body else diligent(request))
    server.batches.faults = [refusal] if refused == "the batch" else []
    write_suite(2)
    assert statuses(run_batched(models="sonnet")) == ["pass"] * 2
