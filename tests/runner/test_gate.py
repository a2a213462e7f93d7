import json
from collections import Counter
from itertools import count
from pathlib import Path

import pytest

from benchmarks.gate_simulation import MOSTLY_PASSING, meets_targets, simulate
from harness import HarnessError, run
from harness.config.settings import Settings
from harness.results.baseline import render_baseline
from harness.results.compare_runs import open_side
from tests.loopback import Answer, Failure
from tests.loopback.billing import Till
from tests.scheduling.paying import price_models
from tests.tasks_suite import case, diligent, write_suite


def write_baseline(scores, model="haiku"):
    cases = {f"c{n}": {model: score} for n, score in enumerate(scores, 1)}
    saved = {"baseline": 1, "suite": "tasks", "models": {model: {}}, "cases": cases}
    Path("baseline.json").write_text(json.dumps(saved))


@pytest.fixture
def gate(serve, harness):
    """Run the gate, with these answers in place of the diligent ones. Counts trials by case."""

    def start(answers, *flags):
        def policy(request):
            answer = answers.get(request.prompt) if request.step == 0 else None
            return (answer() if callable(answer) else answer) or diligent(request)

        server = serve(policy)
        done = harness("run", "skill", "--against", "baseline.json", *flags)
        return done, Counter(request.prompt for request in server.requests if request.step == 0)

    return start


@pytest.mark.slow
def test_a_broken_case_is_confirmed_alone_and_leads_the_comment(serve, gate, harness):
    serve(diligent)
    accepted = run(write_suite(3), models="haiku", samples=4)
    harness("report", accepted.run.folder, "--baseline", "baseline.json")
    assert '    "c2": {"haiku": "4/4"},' in Path("baseline.json").read_text().splitlines()

    done, trials = gate({"Task 2": "No."})

    assert (done.returncode, trials) == (1, {"Task 1": 1, "Task 2": 6, "Task 3": 1})
    assert "Regression in c2" in done.stdout
    assert "(-33.3 points, with each case counted once)" in done.stdout
    assert "not proven" not in done.stdout and "saved trials stand" not in done.stdout
    comment = harness("report", "workspaces/tasks", "--markdown", "-").stdout
    assert comment.startswith("### ❌ Regression\n\nRegression in c2")
    assert "| regressed | `c2` | `haiku` | 4/4 | 0/5 | `create_task called once" in comment
    unsettled = harness("compare", "baseline.json", "workspaces/tasks", "--markdown")
    assert unsettled.returncode == 3 and unsettled.stdout.startswith("### ⚠️ Undecided")


def test_bad_luck_is_cleared(gate):
    write_suite(2)
    write_baseline(["4/4", "0/4"])
    tries = count()
    done, trials = gate({"Task 1": lambda: None if next(tries) else "No.", "Task 2": "No."})
    assert (done.returncode, trials) == (0, {"Task 1": 6, "Task 2": 1})


@pytest.mark.parametrize(
    ("scores", "answer", "words"),
    [
        (["4/4", "1/10"], "No.", "too few passes of c2"),
        (["4/4"], "No.", "c2 failed with no baseline"),
        (["4/4", "4/4"], Failure(400, "Bad"), "1 error left out"),
    ],
)
@pytest.mark.slow
def test_a_lack_of_evidence_is_never_a_pass(gate, scores, answer, words):
    write_suite(2)
    write_baseline(scores)
    done, _ = gate({"Task 2": answer}, "--json")
    assert done.returncode == 3 and words in json.loads(done.stdout)["headline"]


@pytest.mark.slow
def test_a_case_that_seldom_passed_is_sampled_until_its_break_is_proven(gate):
    write_suite(2)
    write_baseline(["4/4", "1/4"])
    done, trials = gate({"Task 2": "No."})
    # With 130 failures, the one pass falls among the baseline's 4 by a chance of 4/134.
    assert (done.returncode, trials) == (1, {"Task 1": 1, "Task 2": 1 + 5 + 20 + 130})


def test_a_cap_that_stops_the_sampling_is_no_pass(gate):
    write_suite(1)
    write_baseline(["4/4"])
    done, _ = gate({"Task 1": "No."}, "--max-total-tokens", "1")
    assert done.returncode == 3
    assert "iteration-1 --resume" in done.stderr and "--against baseline.json" in done.stderr


@pytest.mark.slow
def test_what_the_sampling_spent_counts_on_resuming(serve, harness):
    price_models()
    write_suite(1)
    write_baseline(["1/4"])
    serve(till := Till(lambda request: Answer("No."), lambda request: 1000))
    gate = ["run", "skill", "--against", "baseline.json", "--max-cost", 1, "--max-tokens", 1000]
    codes = [harness(*gate, *more).returncode for more in ([], ["--resume"], ["--resume"])]
    assert codes == [3] * 3 and 1 <= till.total <= till.bound(1)


@pytest.mark.slow
def test_a_reused_failure_is_confirmed_by_fresh_trials(gate, harness):
    write_suite(2)
    write_baseline(["4/4", "4/4"])
    answers = {"Task 2": "No."}
    assert gate(answers, "--samples", "5")[0].returncode == 1
    # The endpoint is part of a fingerprint, so the same server must answer.
    answers.clear()
    done = harness("run", "skill", "--against", "baseline.json", "--samples", "5", "--reuse")
    assert done.returncode == 0 and "20 more trials" in done.stdout


def test_a_gate_that_could_not_compare_spends_nothing(gate):
    write_suite([case(7)])
    write_baseline(["4/4"])
    for flags, words in [
        ((), "none of these cases"),
        (("-m", "haiku,opus"), "no results for opus"),
    ]:
        done, trials = gate({}, *flags)
        assert (done.returncode, trials) == (2, {}) and words in done.stderr
    assert not Path("workspaces").exists()


def test_a_baseline_starts_no_code_and_is_no_workspace(gate, harness):
    write_suite(1)
    Path("agent.py").write_text("open('ran', 'w')")
    write_baseline(["4/4"], model="python:agent.py:run")
    done, _ = gate({})
    assert done.returncode == 2 and "name it with --models" in done.stderr
    assert not Path("ran").exists()
    run("skill", models="haiku")
    assert "is no baseline" in harness("run", "skill", "--against", "workspaces/tasks").stderr


@pytest.mark.parametrize("score", ["5/4", "0/0", "four", 4, "1/99999"])
def test_a_bad_count_is_refused(score):
    write_baseline([score])
    with pytest.raises(HarnessError, match="c1"):
        open_side(Path("baseline.json"), Settings())


def test_a_partial_run_is_no_baseline(serve):
    serve(diligent)
    with pytest.raises(HarnessError, match="only some of the cases"):
        render_baseline(run(write_suite(2), models="haiku", filter="c1").summary)


@pytest.mark.slow
def test_the_simulated_gate_meets_its_targets():
    assert meets_targets(*simulate(MOSTLY_PASSING, samples=4, runs=400, seed=1))


def test_an_agent_that_reports_no_usage_gets_no_bill(gate):
    write_suite([case(1, expectations=["response contains Done"])])
    Path("pyproject.toml").write_text('[tool.harness.models.mine]\ncommand = "echo Done"')
    write_baseline(["4/4"], "mine")
    done, _ = gate({})
    assert done.returncode == 0 and "in all" not in done.stdout
