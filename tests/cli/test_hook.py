import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from harness.cli.app import build_app
from harness.scaffold.project import start_project
from tests.tasks_suite import write_suite

CASES, TOOLS, SCRIPT = "evals/evals.json", "mocks/tools.yaml", "evals/scripts/careful.yaml"
PROSE = "The reply is warm and says “thanks”"
SILENT = (0, "")


@pytest.fixture(autouse=True)
def project(isolated):
    start_project(Path())


def event(name, before):
    path = os.path.abspath(name)
    return json.dumps(
        {"tool_input": {"file_path": path}, "tool_response": {"originalFile": before}}
    )


def write(name, text):
    """Change a file, and give the hook's exit code and message."""
    path = Path(name)
    before = path.read_text("utf-8") if path.exists() else None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    result = CliRunner().invoke(
        build_app(["hook"]), ["hook"], input=event(name, before), catch_exceptions=False
    )
    assert result.stdout == ""
    return result.exit_code, result.stderr


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    return write(name, text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (CASES, "create_task called once", "create_tsak called once", "Did you mean create_task?"),
        (CASES, '"id": 1,', '"id": 1', "not valid JSON"),
        (CASES, "tools.yaml", "tool.yaml", "there is no file"),
        (TOOLS, "name: create_task", "name: add_task", "create_task is not a declared tool"),
        (TOOLS, "properties: {}}", "properties: {}", "tools.yaml:"),
        (SCRIPT, "small-talk:", "smal-talk:", "no such case"),
        ("pyproject.toml", "suite =", "suit =", "Did you mean suite?"),
        ("pyproject.toml", "evals", "gone", "does not exist"),
    ],
)
def test_a_break_is_reported_and_its_mending_is_silent(name, old, new, said):
    original = Path(name).read_text("utf-8")
    code, message = edit(name, old, new)
    assert code == 2
    assert said in message
    assert write(name, original) == SILENT


def test_a_prompt_can_break_its_suite():
    assert edit("SKILL.md", " It is now {NOW}.", "") == SILENT
    assert edit(CASES, '"now": "2026-03-27T09:00:00Z",', "") == SILENT
    code, message = edit("SKILL.md", "small team.", "small team. Today is {NOW}.")
    assert (code, "has no clock" in message) == (2, True)


def test_a_handler_can_break_its_suite():
    assert write("mocks/handlers.py", "def create(params, state):\n    return {}\n") == SILENT
    assert edit(TOOLS, "create: tasks", "python: handlers.py:create") == SILENT
    code, message = edit("mocks/handlers.py", "return {}", "return {")
    assert (code, "SyntaxError" in message) == (2, True)


@pytest.mark.parametrize("name", ["README.md", "app/tools.yaml", "evals/notes.json", "main.ts"])
@pytest.mark.parametrize("fault", [("create_task called", "create_tsak called"), ("{", "")])
def test_an_unrelated_edit_is_silent_beside_a_broken_suite(name, fault):
    assert edit(CASES, *fault)[0] == 2
    assert write(name, "{") == SILENT


@pytest.mark.parametrize("place", ["agents/other", ".claude/skills/other"])
def test_every_suite_that_shares_a_file_is_checked_from_any_folder(place, monkeypatch):
    tools = os.path.relpath(TOOLS, f"{place}/evals")
    case = {"prompt": "Hi", "expectations": ["create_task title is Milk"]}
    assert write(f"{place}/{CASES}", json.dumps({"tools": tools, "evals": [case]})) == SILENT
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", os.getcwd())
    monkeypatch.chdir("mocks")
    code, message = edit("tools.yaml", "name: create_task", "name: add_task")
    assert (code, message.count("harness check"), place in message) == (2, 2, True)


def test_a_second_cases_file_is_a_suite():
    code, message = write("evals/more.yaml", "evals:\n  - prompt: Hi\n")
    assert (code, "nothing to check" in message) == (2, True)


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_prose_is_mentioned_only_by_the_edit_that_writes_it(ensure_ascii):
    code, message = edit(CASES, '"no tools called"', json.dumps(PROSE, ensure_ascii=ensure_ascii))
    assert (code, "--judge" in message) == (2, True)
    assert edit(CASES, "Thanks, that", "Thank you, that") == SILENT
    assert edit("SKILL.md", "small team", "tiny team") == SILENT
    code, message = edit(CASES, "create_task called once", "create_tsak called once")
    assert (code, "1 problem:" in message, "warm" in message) == (2, True, False)


def test_a_sentence_whose_tool_is_gone_is_not_taken_for_old_prose():
    search = "- {name: search, input_schema: {properties: {query: {type: string}}}}\n"
    assert edit(TOOLS, "- name: list_members", f"{search}- name: list_members") == SILENT
    assert edit(CASES, "no tools called", "search query is milk") == SILENT
    code, message = edit(TOOLS, search, "")
    assert (code, "search" in message) == (2, True)


@pytest.mark.parametrize("key", ["evals", "cases"])
def test_many_problems_are_cut_short(key):
    cases = [{"prompt": "Hi"}] * 50
    _, message = write("evals/more.json", json.dumps({key: cases}))
    assert ("50 problems" in message, message.count("nothing to check")) == (True, 10)


def test_the_installed_command_is_hidden_and_loads_no_sdk(harness):
    assert "hook" not in harness("--help").stdout
    timed = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    related = harness("hook", input=event(CASES, ""), env=timed)
    assert (related.returncode, "suites.loading" in related.stderr) == (0, True)
    assert " anthropic\n" not in related.stderr
    assert "suites.loading" not in harness("hook", input=event("main.ts", ""), env=timed).stderr
    assert harness("hook", input='{"tool_input": {"command": "ls"}}').returncode == 0
    assert "harness check" in harness("hook", input="").stderr


def test_the_hook_runs_no_code_from_outside_the_project(harness, tmp_path):
    evals = write_suite(folder="theirs", mocks={"create_task": {"python": "code.py:answer"}})
    (evals.parent / "code.py").write_text("open('ran', 'w').close()\ndef answer(): pass\n")
    event = json.dumps({"tool_input": {"file_path": str(evals.resolve())}})
    for project in ("mine", "theirs"):
        environment = os.environ | {"CLAUDE_PROJECT_DIR": str(tmp_path / project)}
        assert harness("hook", input=event, env=environment).returncode == 0
        assert (tmp_path / "ran").exists() == (project == "theirs")
