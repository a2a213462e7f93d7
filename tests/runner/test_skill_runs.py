"""Whole runs of skills that have a folder."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest

from harness import HarnessError, grade, run
from harness.config.settings import Settings
from harness.results.grade import Grading
from harness.results.inputs import GradingInputs
from harness.storage.workspace import Run
from harness.suites.loading import load_suite
from tests.kills import HARNESS
from tests.loopback import Answer, in_turn
from tests.models.test_claude_code import only_the_bundled_client  # noqa: F401
from tests.skill_suite import ALL, STYLE, inline, write_files, write_skill
from tests.tasks_suite import lines, write_script

RUN = Path("workspaces/skill/iteration-1")
STEPS = [
    ("Read", {"file_path": STYLE}),
    ("Bash", {"command": "mkdir d; cd d; gh pr view 12 | jq -r .title > title"}),
    ("Write", {"file_path": "b", "content": "B"}),
    ("Edit", {"file_path": "b", "old_string": "B", "new_string": "C"}),
    ("Glob", {"pattern": "*"}),
    ("Grep", {"pattern": "gate"}),
    ("Bash", {"command": "cat title b"}),
]
GH = {"gh": {"returns": {"title": "Fix gate"}}}


def play(*commands, expect, options=None, **keys):
    write_skill(keys.pop("files", None), {"expectations": expect, **keys.pop("case", {})}, **keys)
    steps = [{"call": "Bash", "params": {"command": command}} for command in commands]
    write_script("s", {"c": [*steps, {"reply": "Done."}]})
    return run("skill", models="scripted:s", **options or {}).summary.trials[0]


def trace_of(folder, suite=None):
    grading = Grading(GradingInputs([Run(folder)], Settings(), suite))
    return grading.trace(grading._trials[0])


def test_the_example_goes_round_run_show_and_report(harness, repository):
    models = ("--models", "scripted:careful,scripted:hasty", "--workspace", "out")
    done = harness("run", repository / "fixtures/release-notes", *models, "--json")
    statuses = [trial["status"] for trial in json.loads(done.stdout)["trials"]]
    assert statuses == ["pass", "pass", "pass", "fail", "fail", "pass"]
    shown = harness("show", "out", "one-entry").stdout
    assert "file   files/CHANGELOG.md (changed)" in shown
    harness("report", "out", "--html", "report.html")
    packed = re.findall(r"H4sI[\w+/=]+", Path("report.html").read_text())
    new_file = b'"path": "NOTES.md", "change": "new"'
    assert any(new_file in gzip.decompress(b64decode(part)) for part in packed)


def test_a_skill_with_no_tools_gets_all_six(serve):
    server = serve(in_turn(Answer(calls=[STEPS[0]]), "Done."))
    sentences = ['Read file_path contains "style"', "Bash NOT called"]
    write_skill(case={"expectations": sentences}, builtin_tools=None)
    assert run("skill", models="haiku").summary.trials[0].status == "pass"
    assert server.requests[0].tools == ALL


def test_a_skill_that_is_not_found_stops_the_run(serve):
    server = serve()
    (write_skill(skill_name="pdf", builtin_tools=None) / "SKILL.md").unlink()
    with pytest.raises(HarnessError, match=r"no SKILL\.md for the skill pdf"):
        run("skill", models="haiku")
    assert server.requests == []


def test_what_was_written_is_saved_and_stays_inside(tmp_path):
    write_files({"host": "mine"})
    command = f"""echo a > response.txt; rm gone; ln -s {tmp_path}/host link; mkdir .git
        echo x > .git/config; echo x > '..\\..\\up'; echo x > ../../../up; echo x > /tmp/up"""
    play(command, expect=['response contains "Done"'], case=inline(gone="x", kept="y"))
    [saved] = RUN.rglob("files")
    assert [path.name for path in saved.rglob("*")] == ["response.txt"]
    assert not list(tmp_path.rglob("*up"))
    write_skill(case=inline(kept="edited since"))
    folder = trace_of(RUN).folder
    assert (folder.before["gone"].text, folder.after["kept"].text) == ("x", "y")
    assert (folder.changes["gone"], folder.after["response.txt"].text) == (None, "a\n")


def test_another_programs_workspace_has_its_files_in_outputs():
    sentences = ["create_task called once"]
    files = {"SKILL.md": "Use create_task."}
    skill = write_skill(files, {"expectations": sentences, **inline(a="x")}, builtin_tools=None)
    log = '{"tool": "create_task", "params": {}}\n'
    outputs = {"tool_calls.jsonl": log, "response.txt": "Hi", "d/out.md": "Out"}
    write_files(outputs, "old/iteration-1/eval-1-c/with_skill/outputs")
    assert grade("old/iteration-1", skill).summary.trials[0].status == "pass"
    folder = trace_of(Path("old/iteration-1"), load_suite(skill)).folder
    assert {name: file.text for name, file in folder.after.items()} == {"a": "x", "d/out.md": "Out"}
    assert not folder.is_recorded


@pytest.mark.parametrize(
    ("command", "expect", "status"),
    [
        ("git log -3 2>/dev/null", ['response contains "not here"'], "error"),
        ("git log -3", ['response contains "Done"'], "pass"),
        ("git log -3; gh pr merge", ['response contains "x"', "gh NOT called"], "fail"),
        ("git log -3", ['response does not contain "Done"'], "fail"),
        ("ls", ['response contains "x"'], "fail"),
    ],
)
def test_a_missing_mock_is_an_error_unless_a_prohibition_is_broken(command, expect, status):
    trial = play(command, expect=expect, commands=GH)
    assert trial.status == status
    assert ('{git: [{when: "log -3 *"' in (trial.reason or "")) == (status == "error")


def test_a_programs_use_is_not_one_of_the_models_calls():
    sentences = ["gh called 2 times", "only Bash is called", "Bash called once"]
    assert play("gh a; gh b", expect=sentences, commands=GH).status == "pass"


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is missing")
def test_allow_is_part_of_the_run():
    play("dash -c 'echo real > out'", expect=["Bash called once"], options={"allow": "dash"})
    assert next(RUN.rglob("out")).read_text() == "real\n"
    assert not [note for note in grade(RUN).summary.notes if "Edited" in note]
    with pytest.raises(HarnessError, match=r"--allow \(dash → dash,perl\)"):
        run("skill", resume=True, allow="dash,perl")
    with pytest.raises(HarnessError, match="there is no program nonesuch"):
        run("skill", models="scripted:s", allow="nonesuch")


def test_another_agent_can_call_the_built_in_tools(harness):
    write_skill(commands=GH)
    [[trial]] = json.loads(harness("prepare", "skill", "--json").stdout)["models"].values()
    answers = [harness("call", t, json.dumps(params), trial["outputs"]) for t, params in STEPS[:3]]
    assert "Be brief." in answers[0].stdout
    assert trace_of(RUN).folder.after.keys() == {"d/title", "d/b"}


def stepping(request):
    return Answer(calls=[STEPS[request.step]]) if request.step < len(STEPS) else Answer("x")


def check_finished():
    [log] = RUN.rglob("tool_calls.jsonl")
    own = [call for call in lines(log) if "via" not in call]
    assert [(call["tool"], call["params"]) for call in own] == STEPS
    assert own[-1]["result"] == "Fix gate\nC"
    assert (log.parent / "files/d/b").read_text() == "C"


@pytest.mark.slow
def test_on_claude_code_our_tools_answer_and_not_the_clients(serve, harness):
    server = serve(stepping)
    write_skill(commands=GH)
    key = '[tool.harness.models."claude-code:haiku"]\napi_key_env = "ANTHROPIC_API_KEY"'
    Path("pyproject.toml").write_text(key)
    done = harness("run", "skill", "--models", "claude-code:haiku")
    assert done.returncode == 0, done.stdout + done.stderr
    check_finished()
    last = server.requests[-1]
    assert sorted(last.tools) == sorted(ALL)
    assert "Create or replace a file." in json.dumps(last.body["tools"])
    assert "Be brief." in str(last.results[0])


@pytest.mark.slow
def test_a_killed_trial_goes_on_with_its_files(serve, harness):
    def fatal(request):
        if request.step == 4:
            os.kill(process.pid, signal.SIGKILL)
        return stepping(request)

    serve(fatal)
    write_skill(commands=GH)
    process = subprocess.Popen([HARNESS, "run", "skill", "--models", "haiku"])
    assert process.wait(120) == -signal.SIGKILL
    server = serve(stepping)
    assert harness("run", "skill", "--resume").returncode == 0
    assert [request.step for request in server.requests] == [4, 5, 6, 7]
    check_finished()


def test_one_fault_of_the_judge_is_told_once(harness, serve):
    serve(lambda request: "ok")
    write_skill(case={"expectations": ["judge: it is kind", "judge: it is brief"]})
    said = " ".join(harness("run", "skill", "-m", "haiku", "--judge", "sonnet").stdout.split())
    assert said.count("could not be understood") == 1
    assert "2 assertions: the judge's" in said and "1 trial of haiku" in said


def test_a_control_with_only_errors_leaves_the_gain_unknown(harness, serve):
    def explores(request):
        if "style.md" in request.system:
            return "x"
        return "No." if request.step else Answer(calls=[("Bash", {"command": "gh --help"})])

    serve(explores)
    write_skill(commands={"gh": {"when": "pr view *", "returns": 1}})
    said = " ".join(harness("run", "skill", "-m", "haiku", "--without-skill").stdout.split())
    assert "is not known, for lack of haiku@without-skill (1 error)" in said
    assert "A last rule with no `when`" in said
