"""Workspaces that version 0.1.0 wrote still open, grade and resume."""

import json
import shutil
from pathlib import Path

import pytest

from harness import grade, run
from tests.format1.simulated import respond
from tests.tasks_suite import lines, statuses


@pytest.fixture(autouse=True)
def server(serve):
    shutil.copytree(Path(__file__).with_name("project"), ".", dirs_exist_ok=True)
    return serve(respond, models=None)


def test_a_killed_run_goes_on_from_its_last_reply_with_its_records(server):
    assert statuses(grade("killed")) == ["pass", "error", "error"]
    assert statuses(run("tasks", workspace="killed", resume=True)) == ["pass"] * 3
    # Two replies of the second case, four of the third, and the judge's.
    assert len(server.requests) == 7
    log = lines("killed/iteration-1/simulated/eval-2-eggs/outputs/tool_calls.jsonl")
    assert log[-1]["result"] == {"count": 3}


def test_a_killed_script_gets_its_files_back(server):
    assert statuses(run("tickets", workspace="killed-script", resume=True)) == ["pass"]
    assert len(server.requests) == 2


def test_a_changed_handler_is_still_refused(harness):
    Path("tasks/evals/handlers.py").write_text("def count():\n    return 0\n")
    refused = harness("run", "tasks", "--workspace", "killed", "--resume")
    assert (refused.returncode, "mocks" in refused.stderr) == (2, True)


def test_a_judged_run_is_graded_as_it_was_and_asks_nothing(server, harness):
    saved = json.loads(Path("judged/iteration-1/grading_summary.json").read_text())
    assert harness("show", "judged", "jam").returncode == 0
    assert harness("report", "judged").returncode == 0
    trials = json.loads(harness("grade", "judged", "--json").stdout)["trials"]
    for verdict in (verdict for trial in trials for verdict in trial["verdicts"]):
        verdict.pop("marks", None)
    # From Python 3.12 on, `sum` rounds less.
    assert trials == [one | {"cost_usd": pytest.approx(one["cost_usd"])} for one in saved["trials"]]
    assert server.requests == []


def test_a_shard_merges_with_one_of_today(harness):
    options = {"models": "simulated", "judge": "simulated", "shard": "2/2"}
    assert statuses(run("tasks", workspace="today", **options)) == ["pass"]
    assert harness("grade", "shard").returncode == 3
    for order in (("shard", "today"), ("today", "shard")):
        done = harness("grade", *order, "--json")
        assert done.returncode == 0, done.stderr
        summary = json.loads(done.stdout)
        assert [trial["case"] for trial in summary["trials"]] == ["milk", "eggs", "jam"]
        total = summary["totals"]["simulated"]
        assert (total["passed"], summary["partial"]) == (3, False)
        [bill] = [line for line in summary["spending"] if line["purpose"] == "model"]
        assert bill["cost_usd"] == pytest.approx(total["cost_usd"])

    run("tasks", workspace="other", max_steps=9, **options)
    refused = harness("grade", "shard", "other")
    assert (refused.returncode, "max-steps" in refused.stderr) == (2, True)


def test_a_killed_optimize_pays_for_nothing_twice(server, harness):
    done = harness("optimize", "desk", "--workspace", "optimized", "--resume", "--json")
    found = json.loads(done.stdout)
    assert (found["outcome"], done.returncode) == ("improved", 0)
    assert not any("<failures>" in request.prompt for request in server.requests)
    # Eight of its trials had their reply.
    assert len(server.requests) == found["trials"] - 8


def test_a_prepared_folder_takes_further_calls(harness):
    outputs = "prepared/iteration-1/inline/eval-1-milk/outputs"
    answer = harness("call", "create_task", '{"title": "Rest"}', outputs, "--turn", "2")
    assert json.loads(answer.stdout)["id"] == "task-003"
    assert grade("prepared").summary.trials[0].verdicts[1].status == "pass"
