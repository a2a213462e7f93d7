"""The tokens and dollars that are shown, against what the loopback server reported."""

import json
from pathlib import Path

import pytest

from harness import grade, run
from harness.scheduling import retry
from tests.loopback import Answer, Raw, in_turn
from tests.loopback.billing import Till
from tests.scheduling.paying import RUN, price_models
from tests.tasks_suite import case, diligent, statuses, write_suite

QUIET = ["no tools called"]
USAGE = {"input_tokens": 100_000, "output_tokens": 1}
# Of one request with USAGE.
COST = 1.0001


@pytest.fixture(autouse=True)
def priced(monkeypatch, isolated):
    monkeypatch.setattr(retry, "backoff_seconds", lambda failures: 0.001)
    price_models("stream = true")


@pytest.mark.parametrize(
    "fault",
    [
        Answer("Half a", usage=USAGE, cut="end"),
        Answer("Half a", usage=USAGE, cut="error"),
        Raw(json.dumps({"content": None, "usage": USAGE}).encode()),
    ],
)
def test_a_request_that_reports_usage_and_then_fails_is_counted(serve, fault):
    serve(in_turn(fault, fault, Answer("Hello.", usage=USAGE)))
    summary = run(write_suite([case(1, expectations=QUIET)]), models="haiku").summary
    totals = summary.totals["haiku"]
    assert (totals.passed, totals.usage.input_tokens) == (1, 300_000)
    assert totals.cost_usd == summary.trials[0].cost_usd == pytest.approx(3 * COST)


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_cut_off_reply_that_is_asked_for_again_is_counted(serve, has_ledger):
    cut = Answer("Half a", usage=USAGE, stop_reason="max_tokens")
    serve(in_turn(cut, cut, Answer("Hello.", usage=USAGE)))
    suite = write_suite([case(1, expectations=QUIET)])
    run(suite, models="haiku")
    if not has_ledger:
        (RUN / "ledger.jsonl").unlink()
    run(suite, resume=True)
    resumed = run(suite, resume=True)
    assert statuses(resumed) == ["pass"]
    assert resumed.summary.totals["haiku"].cost_usd == pytest.approx(3 * COST)


def test_shards_are_billed_together_at_the_projects_price_today(serve, harness):
    serve(in_turn(*[Answer("Half a", usage=USAGE, cut="end"), Answer("Hi.", usage=USAGE)] * 2))
    suite = write_suite([case(n, expectations=QUIET) for n in (1, 2)])
    for part in (1, 2):
        run(suite, models="haiku", shard=f"{part}/2", workspace=f"part-{part}")
    Path("pyproject.toml").write_text("[tool.harness.models.haiku]\nprice = {input=20, output=0}")
    summary = json.loads(harness("grade", "part-1", "part-2", "--json").stdout)
    assert [trial["cost_usd"] for trial in summary["trials"]] == [4, 4]
    assert summary["spending"][0]["cost_usd"] == 8


@pytest.mark.slow
def test_the_judge_and_the_simulated_user_have_lines_of_their_own(serve, harness):
    def respond(request):
        is_judge = "You grade" in request.system
        text = '{"reason": "It is.", "verdict": "pass"}' if is_judge else "Well."
        return Answer(
            text, usage={"input_tokens": 600_000 if is_judge else 100_000, "output_tokens": 0}
        )

    serve(respond)
    user = {"brief": "Chat.", "max_turns": 2}
    write_suite([case(1, expectations=["judge: It is kind."], user=user)])
    command = ["run", "skill", "--models", "haiku", "--judge", "haiku", "--user-model", "sonnet"]

    planned = harness(*command, "--dry-run").stdout
    assert "Judge (haiku): 1 request, about $" in planned
    assert "Simulated user (sonnet): 1 request, about $" in planned

    outputs = [harness(*command).stdout, harness("report", RUN, "--markdown", "-").stdout]
    harness("report", RUN, "--html", "page.html")
    for shown in [*outputs, Path("page.html").read_text()]:
        assert "Judge (haiku): 600.0k tokens in, 0 out, $6.00" in shown
        assert "Simulated user (sonnet): 100.0k tokens in, 0 out, $1.00" in shown
        assert "In all: $9.00" in shown
    assert grade(RUN).summary.totals["haiku"].cost_usd == 2


def test_a_judge_that_grade_asks_goes_on_the_runs_bill(serve):
    till = Till(diligent, lambda request: 10)
    serve(till)
    run(write_suite(2), models="haiku")
    write_suite([case(n, expectations=["judge: It is kind."]) for n in (1, 2)])
    bill = grade(RUN, judge="sonnet").summary.spending
    assert [(line.purpose, line.model) for line in bill] == [
        ("model", "haiku"),
        ("judge", "sonnet"),
    ]
    assert sum(line.cost_usd for line in bill) == pytest.approx(till.total)
