import json
import shutil
from pathlib import Path

import pytest

from harness import HarnessError, grade, run
from tests.tasks_suite import DILIGENT_STEPS, case, statuses, write_script, write_suite

RUN = Path("skill-workspace/iteration-1")
CALL = '{"tool": "create_task", "params": {"title": "é"}, "timestamp": "2026-03-28T09:00:00Z"}\n'
CALLED = ["create_task was called"]


def trial(folder, log=CALL, **files):
    outputs = RUN / folder / "outputs"
    outputs.mkdir(parents=True)
    if log is not None:
        (outputs / "tool_calls.jsonl").write_bytes(log if isinstance(log, bytes) else log.encode())
    for name, text in files.items():
        (outputs / name.replace("_", ".")).write_text(text)


def plain_suite(count=1, sentences=CALLED):
    """As people have them: no tools, and no prompt."""
    path = write_suite([case(n + 1, expectations=sentences) for n in range(count)], tools=None)
    Path("skill/SKILL.md").unlink()
    return path


def results(graded):
    return {(t.model, t.case, t.sample): t.status for t in graded.summary.trials}


def test_every_layout_is_read_from_one_folder():
    plain_suite()
    trial("sonnet/eval-1-c1")
    trial("haiku/eval-1/run-1")
    trial("haiku/eval-1/run-2", log="")
    trial("eval-c1/with_skill")
    trial("eval-1-c1/without_skill/run-1", log=None, response_txt="No.")
    trial("eval-1-c1")
    assert results(grade("skill-workspace")) == {
        ("sonnet", "c1", 1): "pass",
        ("haiku", "c1", 1): "pass",
        ("haiku", "c1", 2): "fail",
        ("with_skill", "c1", 1): "pass",
        ("without_skill", "c1", 1): "fail",
        ("inline", "c1", 1): "pass",
    }


def test_a_missing_case_is_an_error_and_a_stray_folder_is_reported():
    plain_suite(2)
    for folder in ("a/eval-1-c1", "a/eval-2-c2", "b/eval-1-c1", "b/eval-12-c2", "b/eval-2-c1"):
        trial(folder)
    graded = grade(RUN)
    assert statuses(graded) == ["pass", "pass", "pass", "error"]
    assert "b/eval-12-c2 and b/eval-2-c1" in graded.summary.notes[0]


def test_two_folders_for_one_trial_are_an_error():
    plain_suite()
    trial("a/eval-1-c1")
    trial("eval-1-c1/a")
    [result] = grade(RUN).summary.trials
    assert result.status == "error"
    assert "two folders" in result.reason


def test_finding_nothing_names_the_layouts():
    RUN.mkdir(parents=True)
    with pytest.raises(HarnessError, match="<model>/eval-<id>-<name>/outputs"):
        grade(RUN, plain_suite())


@pytest.mark.parametrize(
    "log",
    [
        "\ufeff" + CALL,
        "\r\n" + CALL.replace("\n", "\r\n\r\n"),
        CALL.encode("utf-16"),
        CALL.strip(),
        json.dumps(json.loads(CALL), indent=2),
        json.dumps({"tool": "create_task", "params": json.dumps({"title": "é"})}),
    ],
)
def test_a_log_as_people_save_it_reads_the_same(log):
    plain_suite(sentences=["create_task called once", "create_task title is é"])
    trial("a/eval-1-c1", log)
    assert statuses(grade(RUN)) == ["pass"]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"log": None}, "never ran"),
        ({"log": CALL + '{"tool": "x", "par'}, "tool_calls.jsonl:2"),
        ({"log": CALL + '\n{"name": "delete_task"}'}, "tool_calls.jsonl:3"),
        ({"log": CALL + "[" * 100_000}, "tool_calls.jsonl:2"),
        ({"log": CALL.encode("cp1252")}, "not UTF-8"),
        ({"transcript_jsonl": '{"type": "user", "text": "Hi"}\n'}, "did not finish"),
        ({"transcript_jsonl": '{"type": "end", "outcome": "error", "reason": "529"}'}, "529"),
        ({"log": None, "transcript_jsonl": '{"type": "end", "outcome": "completed"}'}, "missing"),
    ],
)
def test_a_folder_that_cannot_be_trusted_gets_no_verdicts(files, reason):
    plain_suite(sentences=["delete_task NOT called"])
    trial("a/eval-1-c1", **files)
    [result] = grade(RUN).summary.trials
    assert (result.status, result.verdicts) == ("error", [])
    assert reason in result.reason


def test_prose_gets_an_error_verdict_beside_the_others(harness):
    plain_suite(sentences=[*CALLED, "the reply is polite"])
    trial("a/eval-1-c1")
    done = harness("grade", RUN, "skill/evals/evals.json", "a", "--json")
    verdicts = json.loads(done.stdout)["trials"][0]["verdicts"]
    assert ([verdict["status"] for verdict in verdicts], done.returncode) == (["pass", "error"], 2)


@pytest.mark.parametrize("keys", [{"expectations": []}, {"files": ["gone.txt"]}])
def test_a_case_with_a_problem_never_passes(keys):
    write_suite([case(1, expectations=CALLED) | keys])
    trial("a/eval-1-c1")
    graded = grade(RUN)
    assert statuses(graded) == ["error"]
    assert graded.summary.problems


def test_grading_keeps_other_models_and_other_programs_results():
    plain_suite()
    trial("a/eval-1-c1")
    trial("b/eval-1-c1", log="")
    (RUN / "grading_summary.json").write_text('{"theirs": true}')
    before = set(RUN.rglob("*"))

    grade(RUN, models="a")
    graded = grade(RUN, models="b")
    assert (statuses(graded), list(graded.chosen.totals)) == (["pass", "fail"], ["b"])
    [kept] = set(RUN.rglob("*")) - before
    assert kept.read_text() == '{"theirs": true}'
    with pytest.raises(HarnessError, match="no trials of a model called c"):
        grade(RUN, models="c")


@pytest.fixture
def scripted_run():
    def make(cases=1, **keys):
        suite = write_suite(cases, **keys)
        write_script("good", {"*": DILIGENT_STEPS})
        return run(suite, models="scripted:good").run.folder

    return make


def answering(value):
    return {"mocks": {"schedule_reminder": {"returns": value}}}


@pytest.mark.parametrize("is_the_suites", [False, True])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"now": "2026-03-27T09:00:00Z"}, {"now": "2026-03-27T11:00:00+02:00"}),
        (answering({"ok": 1}), answering({"ok": True})),
        (answering({"a": 1, "b": 2}), answering({"b": 2, "a": 1})),
        ({"state": {"notes": [{"done": 0}]}}, {"state": {"notes": [{"done": False}]}}),
    ],
)
def test_an_edit_to_an_equal_value_is_noted(scripted_run, before, after, is_the_suites):
    def place(keys, **own):
        return (
            {"cases": [case(1, **own)], **keys}
            if is_the_suites
            else {"cases": [case(1, **keys, **own)]}
        )

    def is_noted(suite):
        write_suite(**suite)
        return any("Edited since" in note for note in grade(folder).summary.notes)

    folder = scripted_run(**place(before))
    assert not is_noted(place(before, expectations=CALLED))
    assert is_noted(place(after))


def test_a_run_is_graded_by_its_suite_as_it_is_now_or_else_by_its_snapshot(scripted_run):
    folder = scripted_run()
    write_suite([case(1, name="renamed", prompt="New words.", expectations=["no tools called"])])
    edited = grade(folder)
    assert results(edited) == {("scripted:good", "renamed", 1): "fail"}
    assert "Edited since the run: the messages" in edited.summary.notes[0]

    shutil.rmtree("skill")
    from_snapshot = grade(folder)
    assert statuses(from_snapshot) == ["pass"]
    assert "snapshot" in from_snapshot.summary.notes[0]


def test_python_that_only_a_workspace_names_is_never_run(scripted_run):
    Path("skill/evals").mkdir(parents=True)
    check = "open('ran', 'w').close()\ndef fine(trace):\n    return True\n"
    Path("skill/evals/checks.py").write_text(check)
    folder = scripted_run([case(1, expectations=["python: fine"])], graders=["checks.py"])
    assert statuses(grade(folder)) == ["pass"]
    Path("ran").unlink()

    shutil.move("skill", folder.parent / "skill")
    manifest = json.loads((folder / "manifest.json").read_text())
    for source in (manifest["source"], "../skill/evals/evals.json"):
        (folder / "manifest.json").write_text(json.dumps(manifest | {"source": source}))
        assert statuses(grade(folder)) == ["error"]
    assert not Path("ran").exists()


def test_a_judges_verdicts_are_stored_by_rubric_trace_and_model(serve):
    server = serve(lambda request: '{"reason": "It is kind.", "verdict": "pass"}')
    plain_suite(sentences=["judge: the reply is kind"])
    trial("a/eval-1-c1", response_txt="Gladly.")
    assert statuses(grade(RUN)) == ["error"]

    for judge in ("haiku", "haiku", None):
        assert statuses(grade(RUN, judge=judge)) == ["pass"]
    assert len(server.requests) == 1
    grade(RUN, judge="sonnet")
    (RUN / "a/eval-1-c1/outputs/response.txt").write_text("If I must.")
    grade(RUN, judge="sonnet")
    assert len(server.requests) == 3


def test_a_partial_run_stays_partial_without_its_suite(scripted_run):
    scripted_run(2)
    folder = run("skill", models="scripted:good", filter="c1").run.folder
    shutil.rmtree("skill")
    assert grade(folder).summary.partial


def test_a_folder_of_workspaces_names_them(scripted_run):
    scripted_run()
    with pytest.raises(HarnessError, match="Name one: workspaces/tasks"):
        grade("workspaces")
