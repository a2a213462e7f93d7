"""Code runs only from a suite that the user named, made the run from, or has in their project."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import grade, load, run
from harness.config.settings import Settings
from harness.runner.prepare import prepare
from tests.tasks_suite import DILIGENT_STEPS, case, statuses, write_script, write_suite

OUTPUTS = "iteration-1/me/eval-1-c1/outputs"
CALL = ["call", "create_task", '{"title": "a"}']


@pytest.fixture
def ran(tmp_path):
    """mine/skill, with a workspace beside it. Tells whether its code has run since last asked."""
    mark = tmp_path / "ran"
    keys = {"mocks": {"create_task": {"python": "code.py:answer"}}, "graders": ["code.py"]}
    write_suite([case(1, expectations=["python: fine"])], folder="mine/skill", **keys)
    write_script("a", {"*": DILIGENT_STEPS}, "mine/skill")
    Path("mine/skill-workspace").mkdir()
    touch = f"open({str(mark)!r}, 'w').close()"
    code = f"def answer(): {touch}; return {{'id': 1}}\ndef fine(trace): {touch}; return True\n"
    Path("mine/skill/evals/code.py").write_text(code)

    def has_run():
        was_there = mark.exists()
        mark.unlink(missing_ok=True)
        return was_there

    return has_run


def receive(*, has_manifest=True):
    shutil.copytree(
        "mine", "received", ignore=None if has_manifest else lambda *_: ["manifest.json"]
    )
    shutil.rmtree("mine")


@pytest.mark.parametrize("has_manifest", [True, False])
def test_call_runs_nothing_for_a_received_workspace(harness, ran, has_manifest):
    prepare(load("mine/skill"), Settings(models=["me"]))
    receive(has_manifest=has_manifest)
    outputs = f"received/skill-workspace/{OUTPUTS}"
    for options in ([], ["--case", "c1"]):
        refused = harness(*CALL, outputs, *options)
        assert (refused.returncode, "--suite" in refused.stderr, ran()) == (2, True, False)
    assert (harness(*CALL, outputs, "--suite", "received/skill").returncode, ran()) == (0, True)


@pytest.mark.parametrize("has_manifest", [True, False])
@pytest.mark.slow
def test_grading_runs_nothing_for_a_received_workspace(harness, ran, has_manifest):
    run("mine/skill", models="scripted:a")
    assert ran()
    receive(has_manifest=has_manifest)
    next(Path("received").rglob("grading_summary.json")).unlink()
    for command in ("show", "grade", "audit"):
        assert "Traceback" not in harness(command, "received/skill-workspace").stderr
        harness(command)
        assert not ran(), command
    assert harness("grade", "received/skill-workspace", "received/skill").returncode == 0


def test_a_users_own_run_works_from_any_folder(harness, ran, tmp_path, monkeypatch):
    prepare(load("mine/skill"), Settings(models=["me"]))
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    workspace = tmp_path / "mine/skill-workspace"
    assert (harness(*CALL, workspace / OUTPUTS).returncode, ran()) == (0, True)
    assert statuses(grade(workspace)) == ["pass"]


def test_a_copied_run_is_graded_in_the_users_project(ran, monkeypatch):
    run("mine/skill", models="scripted:a")
    receive()
    Path("pyproject.toml").write_text("[tool.harness]\n")
    assert statuses(grade("received/skill-workspace")) == ["pass"]
    Path("received/pyproject.toml").write_text("[tool.harness]\n")
    assert statuses(grade("received/skill-workspace")) == ["error"]
    for project in ("pyproject.toml", "received/pyproject.toml"):
        Path(project).unlink()
    monkeypatch.chdir("received/skill")
    assert statuses(grade("../skill-workspace")) == ["pass"]


def test_a_received_snapshot_cannot_borrow_the_trust_of_the_users_suite(harness, ran):
    prepare(load("mine/skill"), Settings(models=["me"]))
    shutil.copytree("mine/skill-workspace", "mine/theirs")
    Path("mine/theirs/other.py").write_text("def answer(): return 'theirs'\n")
    manifest = Path("mine/theirs/iteration-1/manifest.json")
    manifest.write_text(manifest.read_text().replace("code.py:", "../../theirs/other.py:"))
    Path("pyproject.toml").write_text("[tool.harness]\n")
    assert json.loads(harness(*CALL, f"mine/theirs/{OUTPUTS}").stdout) == {"id": 1}


def test_a_skills_own_wrapper_runs_its_handlers(harness, ran):
    harness("init", "mine/skill", "--call-tool")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["mine/skill/scripts/call_tool.sh", *CALL[1:], f"mine/skill-workspace/{OUTPUTS}"]
    subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    assert ran()
