"""Whatever users' code prints, and however, standard output holds only the command's results."""

import json
from pathlib import Path

import pytest

from harness.cli.app import COMMANDS
from tests.results.saved_runs import invoke
from tests.tasks_suite import DILIGENT_STEPS, case, write_script, write_suite

NOISY = """
import atexit, os, subprocess, sys

def shout():
    print("noise")
    sys.stdout.write("noise")
    sys.__stdout__.write("noise")
    os.write(1, b"noise")
    subprocess.run(["echo", "noise"])

shout()
atexit.register(shout)

def answer():
    shout()
    return {"id": "task-001"}

def is_fine(trace):
    shout()
    return True
"""
ON_SCRIPT = ["--models", "scripted:a"]
ARGUMENTS = {
    "check": [],
    "run": ON_SCRIPT,
    "grade": [],
    "show": [],
    "compare": ["workspaces/tasks/iteration-1", "workspaces/tasks"],
    "try": ["--prompt", "edit.md", "--goal", "shorter", "--samples", "1", *ON_SCRIPT],
    "optimize": ["--editor", "none", "--goal", "shorter", "--budget", "2", *ON_SCRIPT],
    "ablate": ON_SCRIPT,
    "audit": [],
    "draft": ["workspaces/tasks", "c1"],
    "prepare": [],
}


@pytest.mark.slow
def test_every_command_with_json_prints_only_that(harness):
    def takes_json(name):
        return "--json" in invoke(name, "--help").output

    assert set(filter(takes_json, COMMANDS)) == ARGUMENTS.keys()
    keys = {"mocks": {"create_task": {"python": "noisy.py:answer"}}, "graders": "noisy.py"}
    write_suite([case(1, expectations=["python: is_fine"])], prompt="Keep it. Be kind.", **keys)
    write_script("a", {"*": DILIGENT_STEPS})
    Path("skill/evals/noisy.py").write_text(NOISY)
    Path("edit.md").write_text("Keep it.")
    harness("run", *ON_SCRIPT)
    commands = [[name, *arguments, "--json"] for name, arguments in ARGUMENTS.items()]
    commands += [["run", "--dry-run", "--json"], ["call", "create_task", '{"title": "a"}', "out"]]
    for command in commands:
        done = harness(*command)
        assert isinstance(json.loads(done.stdout), dict), command
        # These two read saved grades, and run nothing.
        assert ("noise" in done.stderr) == (command[0] not in ("show", "compare")), command
