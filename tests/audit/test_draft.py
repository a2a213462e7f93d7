import json
from pathlib import Path

import pytest

from harness.audit.draft import draft
from harness.core.errors import HarnessError
from harness.documents.reading import parse_yaml
from harness.reporting.terminal.sentences import pasteable
from tests.audit.recording import add_sentences, create, record, remind, trials_of


def drafted(*arguments, **keys):
    return draft(trials_of(record(*arguments, **keys)), "1", has_named_models=False)


def test_what_stays_the_same_is_proposed_and_once_pasted_is_left_out():
    run = record(
        ["all calls are valid"],
        [create(hours=1, watcher_ids=["mem-002", "mem-001"]), remind("2026-03-28T09:00:00Z")],
        [create(hours=2, watcher_ids=["mem-001", "mem-002"]), remind("2026-03-28T11:30:00+01:00")],
    )
    found = draft(trials_of(run), "c1", has_named_models=False)
    assert found.sentences == [
        "create_task called once",
        "create_task watcher_ids has 2 items",
        "create_task assignee_id is mem-001",
        "create_task priority is urgent",
        "create_task watcher_ids contains mem-002",
        "create_task watcher_ids contains mem-001",
        "schedule_reminder called once",
        "schedule_reminder task_id comes from create_task id",
        "schedule_reminder at is within 1h of 2026-03-28T09:45:00Z",
        "only create_task, schedule_reminder called",
    ]
    assert "only 2 runs" in found.notes[0] and "too little" in found.notes[1]
    add_sentences({"c1": found.sentences})
    again = draft(trials_of(run), "c1", has_named_models=False)
    assert (again.sentences, again.good_trials) == ([], 2)


def test_another_wording_counts_as_had():
    checks = [
        'calls are exactly: create_task(priority="urgent", hours=2.0), schedule_reminder()',
        "every create_task assignee_id equals mem-001",
        "schedule_reminder at is on 2026-03-28",
    ]
    assert drafted(checks, [create(), remind()]).sentences == [
        "schedule_reminder task_id comes from create_task id",
        "all calls are valid",
    ]


def test_a_seeded_id_is_spelled_out_as_well_as_traced():
    state = {"tasks": [{"id": "task-7"}, {"id": "task-8"}]}
    found = drafted([], [("list_tasks", {}), ("delete_task", {"task_id": "task-8"})], state=state)
    assert [one for one in found.sentences if "task_id" in one] == [
        "delete_task task_id is task-8",
        "delete_task task_id comes from list_tasks *.id",
    ]


def test_values_of_one_call_stay_together_in_any_order():
    ben = create(assignee_id="mem-002", priority="low")
    found = drafted([], [create(), ben, ben], [ben, ben, create()], *[[ben, create(), ben]] * 3)
    assert found.sentences[:4] == [
        "create_task called 3 times",
        "every create_task hours is 2",
        "create_task assignee_id is mem-001 and priority is urgent",
        "create_task called twice with assignee_id=mem-002 and priority=low",
    ]
    assert not any("rests on" in note for note in found.notes)


def test_what_varies_is_loosened_or_left():
    found = drafted([], [create(), remind()], [create(), create(), remind("2026-04-09T10:00:00Z")])
    assert "create_task was called" in found.sentences
    assert not any(" at is " in sentence for sentence in found.sentences)


def test_models_say_whose_runs_are_good():
    run = record([], models={"good": [[create()]], "bad": [[create(priority="low")]]})
    wanted = "create_task priority is urgent"
    assert wanted not in draft(trials_of(run), "1", has_named_models=False).sentences
    assert wanted in draft(trials_of(run, models=["good"]), "1", has_named_models=True).sentences


@pytest.mark.parametrize(("word", "message"), [("c1", "no trial of c1 passes"), ("c11", "mean c1")])
def test_no_good_run_or_no_such_case_is_an_error(word, message):
    with pytest.raises(HarnessError, match=message):
        draft(trials_of(record(["no tools called"], [create()])), word, has_named_models=False)


def test_awkward_values_can_be_pasted_into_json_and_yaml():
    params = {"code": 'a"b\\#:', "mode": "null", "zip": "02134", "at": "9999-12-31T23:59:59Z"}
    found = drafted([], [("create_task", params)], tools=[{"name": "create_task"}])
    assert len([one for one in found.sentences if ' is "' in one]) == 3
    assert json.loads(f"[{pasteable(found)}]") == found.sentences
    found.file = "evals.yaml"
    assert parse_yaml(pasteable(found), "") == found.sentences


def test_a_log_without_results_gives_no_id_that_a_mock_may_have_made():
    run = record([], [create(), remind()])
    outputs = next(run.rglob("outputs"))
    (outputs / "transcript.jsonl").unlink()
    lines = (json.dumps({"tool": name, "params": params}) for name, params in (create(), remind()))
    (outputs / "tool_calls.jsonl").write_text("\n".join(lines))
    sentences = draft(trials_of(run), "1", has_named_models=False).sentences
    assert "create_task assignee_id is mem-001" in sentences
    assert not any("task_id" in sentence for sentence in sentences)


def test_an_imported_trace_is_drafted_pasted_and_graded(harness):
    def step(number, name, params, result):
        call = {"id": str(number), "function": {"name": name, "arguments": json.dumps(params)}}
        answer = {"role": "tool", "tool_call_id": str(number), "content": result}
        return [{"role": "assistant", "tool_calls": [call | {"type": "function"}]}, answer]

    messages = [
        {"role": "user", "content": "Book a table."},
        *step(1, "search", {"query": "table"}, "Found venue-83."),
        *step(2, "book", {"venue_id": "venue-83"}, "Booked."),
        {"role": "assistant", "content": "Done."},
    ]
    Path("chat.json").write_text(json.dumps(messages))
    harness("import", "openai", "chat.json", "--out", "i")
    result = harness("draft", "i", "1")
    assert "only 1 run" in result.stderr
    sentences = json.loads(f"[{result.stdout}]")
    assert "`book` venue_id is grounded" in sentences and "83" not in result.stdout
    evals = Path("i/evals/evals.json")
    evals.write_text(evals.read_text().replace("[]", f"[{result.stdout}]"))
    assert harness("grade", "i").returncode == 0
