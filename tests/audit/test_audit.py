import json
import shutil
from pathlib import Path

import pytest

from harness.audit.audit import audit
from harness.config.settings import Settings
from harness.results.grade import grade_runs
from harness.results.inputs import GradingInputs
from harness.storage.workspace import Run
from tests.audit.recording import (
    TOOLS,
    add_sentences,
    create,
    record,
    remind,
    tool,
    trials_of,
)


def audited(*arguments, **keys):
    return audit(trials_of(record(*arguments, **keys)))


def sentences(found):
    return {fix.sentence: fix.kinds for gap in found.gaps for fix in gap.fixes}


def test_each_kind_of_damage_gets_its_sentence_and_adding_them_closes_every_gap():
    run = record(["create_task was called", "all calls are valid"], [create(), remind()])
    found = audit(trials_of(run))
    assert sentences(found) == {
        "create_task called once": ["repeat"],
        "create_task assignee_id is mem-001": ["id"],
        "create_task priority is urgent": ["enum"],
        "create_task hours is 2": ["number"],
        "schedule_reminder called once": ["drop", "repeat"],
        "schedule_reminder task_id comes from create_task id": ["id", "reorder"],
        "schedule_reminder at is within 15m of 2026-03-28T10:00:00Z": ["time"],
    }
    assert found.exit_code == 1
    add_sentences({"c1": list(sentences(found))})
    again = audit(trials_of(run))
    assert (again.exit_code, again.trials, again.gaps) == (0, 1, [])
    assert again.caught == found.caught + found.missed


def test_a_gap_of_many_cases_is_one_gap():
    found = audited(["list_tasks was called"], [("list_tasks", {})], cases=3)
    [gap] = found.gaps
    assert [fix.case for fix in gap.fixes] == ["c1", "c2", "c3"]


def test_what_passing_trials_differ_in_is_no_gap_even_past_those_that_are_damaged():
    samples = [[create(hours=hours)] for hours in range(1, 8)] + [[create(priority="low")]]
    found = audited(["create_task called once"], *samples)
    assert list(sentences(found)) == ["create_task assignee_id is mem-001"]
    assert found.allowed and found.trials == 8


def test_failing_trials_are_not_examples():
    found = audited(["create_task hours is 2"], [create()], [create(hours=3, priority="low")])
    assert "create_task priority is urgent" in sentences(found)


def test_independent_calls_can_change_places():
    found = audited(["create_task was called"], [("list_tasks", {}), create()])
    assert sentences(found)["list_tasks called before create_task"] == ["reorder"]


@pytest.mark.parametrize("turn", ["", "in turn 1, "])
def test_a_state_sentence_gets_the_state_that_the_damage_would_leave(turn):
    checks = [f"{turn}state tasks has 1 item", "state tasks.0.priority is urgent"]
    assert set(sentences(audited(checks, [create()]))) == {
        "create_task assignee_id is mem-001",
        "create_task hours is 2",
    }


@pytest.mark.parametrize("turn", ["", "in turn 1, "])
def test_look_ups_and_writes_are_told_apart_by_a_state_sentence(turn):
    calls = [("list_tasks", {}), create(), ("list_tasks", {})]
    found = audited([f"{turn}state tasks has 1 item"], calls)
    assert sentences(found)["list_tasks called twice"] == ["drop", "repeat"]
    assert "create_task called once" not in sentences(found)


def test_state_that_the_mocks_no_longer_reproduce_is_not_asked():
    run = record(["state tasks has 1 item", "create_task was called"], [create()])
    evals = Path("skill/evals/evals.json")
    evals.write_text(evals.read_text().replace('{"create": "tasks"}', '{"returns": 1}'))
    assert [one.reason for one in audit(trials_of(run)).unasked] == ["state"]


@pytest.mark.parametrize(
    ("checks", "samples", "is_right", "sentence"),
    [
        (["no tools called"], [[]], True, None),
        (["delete_task NOT called"], [[]], True, None),
        (["delete_task NOT called"], [[create()]], False, "create_task called once"),
        (["delete_task NOT called"], [[create()], []], False, None),
        (["at most 25 tool calls"], [[]], False, None),
        (["state tasks has 0 items"], [[("list_tasks", {})]], False, "list_tasks called once"),
    ],
)
def test_doing_nothing_is_told_from_restraint(checks, samples, is_right, sentence):
    found = audited(checks, *samples)
    [idle] = found.do_nothing
    assert (idle.is_right, idle.sentence) == (is_right, sentence)
    assert found.exit_code == (0 if is_right else 1)


def test_a_judge_is_not_asked_and_may_be_what_stops_an_idle_model():
    found = audited(["all calls are valid", "judge: it made a task", "It is kind"], [create()])
    assert [one.reason for one in found.unasked] == ["judge", "judge"]
    assert found.gaps and not found.do_nothing


def test_a_trial_that_a_judge_failed_is_no_example():
    run = record(["create_task was called", "judge: it is urgent"], [create()], [create(hours=3)])
    summary = grade_runs(GradingInputs([Run(run)], Settings())).summary
    verdicts = summary.trials[1].verdicts
    verdicts[1] = verdicts[1].model_copy(update={"status": "fail"})
    Run(run).write_summary(summary)
    assert "create_task hours is 2" in sentences(audit(trials_of(run)))


@pytest.mark.parametrize("checks", [["create_task NOT called"], ["create_task hors is 2"], []])
def test_nothing_to_audit_is_never_a_clean_audit(checks):
    found = audited(checks, [create()])
    assert (found.exit_code, found.skipped) == (2, ["c1"])


def test_python_runs_only_from_the_users_own_suite():
    Path("skill/evals").mkdir(parents=True)
    Path("skill/evals/own.py").write_text(
        "import pathlib\npathlib.Path('ran').touch()\n"
        "def one_call(trace): return len(trace.calls) == 1\n"
        "def add(params, state): state['tasks'].append(params); return {}\n"
    )
    tools = [tool("create_task", {"python": "own.py:add"}), *TOOLS[1:]]
    checks = ["python: one_call", "state tasks has 1 item", "create_task was called"]
    run = record(checks, [("create_task", {})], tools=tools, graders=["own.py"])
    assert audit(trials_of(run)).exit_code == 0

    shutil.move("skill", "w/skill")
    manifest = json.loads((run / "manifest.json").read_text())
    manifest["source"] = "../skill/evals/evals.json"
    (run / "manifest.json").write_text(json.dumps(manifest))
    Path("ran").unlink()
    found = audit(trials_of(run))
    assert [one.reason for one in found.unasked] == ["python", "state"]
    assert not Path("ran").exists()
    assert not audit(trials_of(run, Path("w/skill"))).unasked


def test_the_command_prints_the_gaps_and_writes_nothing(harness):
    record(["create_task was called", "judge: kind"], [create(assignee_id="a\x1b[2J1")], cases=2)
    before = sorted(Path().rglob("*"))
    result = harness("audit", "w")
    assert result.returncode == 1
    assert "+ create_task called once  in c1 and c2" in result.stdout
    assert "Judge sentences were not asked again" in result.stdout
    assert "\x1b" not in result.stdout
    assert json.loads(harness("audit", "w", "--json").stdout)["format"] == 1
    assert sorted(Path().rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["family-assistant", "market-planner", "refund-desk"])
def test_what_is_proposed_for_the_example_suites_changes_no_pass(harness, repository, name):
    for folder in ("fixtures", "mocks", "graders"):
        shutil.copytree(repository / folder, folder)
    harness("run", f"fixtures/{name}", "-m", "scripted:careful,scripted:hasty", "--workspace", "w")
    trials = trials_of("w")
    found = audit(trials)
    assert found.gaps and not found.unasked
    for case in trials.cases:
        case.expectations += [
            f.sentence for g in found.gaps for f in g.fixes if f.case == case.name
        ]
    again = audit(trials)
    assert (again.trials, again.gaps) == (found.trials, [])
