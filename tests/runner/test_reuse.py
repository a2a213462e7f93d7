import json
import shutil
from pathlib import Path

import pytest

from harness import HarnessError, compare, grade, run
from harness.results.replacement import trial_costs
from tests.loopback import Failure
from tests.tasks_suite import case, diligent, statuses, write_suite


def asked(server):
    """The cases whose conversations were begun since the last look."""
    prompts = sorted(request.prompt for request in server.requests if request.step == 0)
    server.requests.clear()
    return prompts


def test_adding_one_case_to_twenty_pays_for_that_case_alone(serve):
    server = serve(diligent)
    first = run(write_suite(20), models="haiku", samples=2)
    asked(server)

    second = run(write_suite(21), models="haiku", samples=2, reuse=True)

    assert asked(server) == ["Task 21"] * 2
    summary = second.summary
    assert statuses(second) == ["pass"] * 42 and not summary.partial
    assert [t.case for t in summary.trials if not t.reused] == ["c21"] * 2
    paid = pytest.approx(first.summary.totals["haiku"].cost_usd / 20, rel=0.01)
    assert summary.totals["haiku"].cost_usd == paid and summary.spending[0].cost_usd == paid
    assert summary.notes == ["Reused 40 of 42 trials from iteration-1, at no cost."]
    # Or a model would look cheap for having been reused.
    assert trial_costs(summary, ["haiku"]) == pytest.approx(
        trial_costs(first.summary, ["haiku"]), rel=0.01
    )
    shutil.rmtree(first.run.folder)
    assert grade(second.run.folder).summary.trials == summary.trials


def test_only_what_shapes_a_trial_makes_it_run_again(serve):
    server = serve(diligent)
    run(write_suite(3), models="haiku")
    asked(server)
    edited = [case(1), case(2, prompt="Other"), case(3, expectations=["no tools called"])]

    graded = run(write_suite(edited), models="haiku", reuse=True)
    assert (asked(server), statuses(graded)) == (["Other"], ["pass", "pass", "fail"])

    graded = run("skill", models="haiku", samples=2, reuse=True)
    assert len(asked(server)) == 3
    origins = [trial.reused.run for trial in graded.summary.trials if trial.reused]
    assert origins == ["iteration-1", "iteration-2", "iteration-1"]

    for change in ({"models": "sonnet"}, {"models": "haiku", "max_steps": 9}):
        run("skill", reuse=True, **change)
        assert len(asked(server)) == 3
    run(write_suite(edited, prompt="New."), models="haiku", reuse=True)
    assert len(asked(server)) == 3


def test_failures_are_kept_errors_are_run_again_and_a_picked_pass_is_not_taken(serve):
    answers = {"Task 1": "No.", "Task 2": Failure(400, "Bad")}
    server = serve(lambda request: answers.get(request.prompt) or diligent(request))
    assert statuses(run(write_suite(3), models="haiku")) == ["fail", "error", "pass"]
    answers.clear()
    assert statuses(run("skill", models="haiku", filter="c1")) == ["pass"]
    asked(server)

    assert statuses(run("skill", models="haiku", reuse=True)) == ["fail", "pass", "pass"]
    assert asked(server) == ["Task 2"]
    with pytest.raises(HarnessError, match="very failures"):
        run("skill", reuse=True, failed=True)


def test_a_trial_is_no_evidence_against_itself(serve):
    broken = set()
    serve(lambda request: "No." if request.prompt in broken else diligent(request))
    first = run(write_suite(2), models="haiku", samples=3)
    second = run("skill", models="haiku", samples=3, reuse=True)
    assert "6 reused trials left out" in compare(first, second).headline

    broken.add("Task 1")
    worse = run("skill", models="haiku", samples=3)
    copy = run("skill", models="haiku", samples=3, reuse=True)
    # Against another run they count once, as they did where they were played.
    assert compare(first, copy).models == compare(first, worse).models


def test_a_judge_is_not_asked_again(serve):
    verdict = '{"1": {"reason": "Fine.", "verdict": "pass"}}'
    server = serve(lambda request: verdict if "sonnet" in request.body["model"] else "Done.")
    path = write_suite([case(1, expectations=["judge: it is polite"])])
    first = run(path, models="haiku", judge="sonnet")
    assert (statuses(first), len(server.requests)) == (["pass"], 2)
    assert statuses(run(path, models="haiku", judge="sonnet", reuse=True)) == ["pass"]
    assert len(server.requests) == 2


@pytest.mark.slow
def test_the_command_takes_a_run_or_a_suite_after_the_flag(serve, harness):
    server = serve(diligent)
    run(write_suite(2), models="haiku", workspace="old")
    write_suite(3)
    asked(server)

    dry = harness("run", "skill", "-m", "haiku", "--reuse", "old", "--dry-run", "--json")
    assert [json.loads(dry.stdout)[key] for key in ("trials", "reused")] == [1, 2]
    done = harness("run", "skill", "-m", "haiku", "--reuse", "old/iteration-1")
    assert "Reused 2 of 3 trials from iteration-1" in done.stdout
    assert asked(server) == ["Task 3"]
    assert harness("run", "-m", "haiku", "--reuse", "skill").returncode == 0
    assert asked(server) == []

    missing = harness("run", "skill", "-m", "haiku", "--reuse", "old/iteration-9")
    assert missing.returncode == 2 and "no such folder" in missing.stderr
    assert not Path("workspaces/tasks/iteration-3").exists()
