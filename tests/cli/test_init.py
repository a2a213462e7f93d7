import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.models.scripted import script_problems
from harness.scaffold.project import start_project
from harness.suites.checking import check_suite
from harness.suites.loading import load_suite
from tests.skill_suite import ALL, write_files

BOOK = {
    "type": "object",
    "properties": {
        "guests": {"type": "integer", "minimum": 1},
        "seat": {"enum": ["NO", "1e3"]},
        "at": {"type": "string", "format": "date-time"},
        "who": {"$ref": "#/$defs/person"},
    },
    "required": ["guests", "seat", "at", "who"],
    "$defs": {"person": {"properties": {"name": {"type": "string"}}, "required": ["name"]}},
}
IMPOSSIBLE = {"properties": {"a": {"not": {}}}, "required": ["a"]}


@pytest.fixture
def own():
    schemas = {"book": BOOK, "response": {}, "odd": IMPOSSIBLE, "cancel": {}}
    tools = [{"function": {"name": name, "parameters": schemas[name]}} for name in schemas]
    Path("tools.json").write_text(json.dumps(tools))
    Path("agent.md").write_text("---\ntools: book, response, odd\nmodel: haiku\n---\nBook it.")
    Path("plain.txt").write_text("Be brief.")


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def totals(harness, **options):
    result = harness("run", "--models", "scripted:careful,scripted:hasty", "--json", **options)
    counts = json.loads(result.stdout)["totals"].values()
    return [(count["passed"], count["failed"], count["errors"]) for count in counts]


def test_the_sample_runs_at_once(harness):
    result = harness("init", "my agent")
    assert "cd 'my agent'\n  harness run --models scripted:careful" in result.stdout
    assert totals(harness, cwd="my agent") == [(3, 0, 0), (1, 2, 0)]


def test_own_tools_and_an_agent_file_run_at_once(harness, own):
    result = harness("init", "new", "--tools", "tools.json", "--prompt", "agent.md")
    assert "placeholders" in result.stdout
    suite = load_suite(Path("new"))
    assert [case.name for case in suite.cases] == ["calls-book", "calls-response", "no-tool-needed"]
    assert (suite.prompt, suite.default_model) == ("Book it.", "haiku")
    assert totals(harness, cwd="new") == [(3, 0, 0), (1, 2, 0)]


@pytest.mark.parametrize(
    "options", [{"tools": "tools.json"}, {"prompt": "agent.md"}, {"prompt": "plain.txt"}]
)
def test_either_file_alone_gives_a_sound_suite(own, options):
    start_project(Path("new"), **{name: Path(file) for name, file in options.items()})
    suite = load_suite(Path("new"))
    assert check_suite(suite) + script_problems(suite) == []
    assert suite.prompt
    assert all(case.prompt.startswith("Placeholder") for case in suite.cases)


def test_a_persons_files_are_kept_and_their_skill_is_used():
    for name in ("SKILL.md", "pyproject.toml", ".gitignore"):
        Path(name).write_text("# Mine")
    before = snapshot()
    assert start_project(Path()).kept == ["pyproject.toml", ".gitignore"]
    assert before.items() < snapshot().items()
    assert load_suite(Path()).prompt == "# Mine"


@pytest.mark.parametrize("name", ["evals/evals.yaml", "mocks/tools.yaml"])
def test_nothing_is_written_where_a_file_is_in_the_way(name):
    Path(name).parent.mkdir()
    Path(name).write_text("[]")
    with pytest.raises(HarnessError, match="exists already"):
        start_project(Path())
    assert snapshot() == {Path(name): b"[]"}


@pytest.mark.parametrize("text", ["[", "[]", '[{"name": "a", "parameters": {"required": 1}}]'])
def test_nothing_is_written_from_a_bad_tool_file(text):
    Path("tools.json").write_text(text)
    with pytest.raises(HarnessError, match=r"^tools\.json"):
        start_project(Path("new"), tools=Path("tools.json"))
    assert not Path("new").exists()


def test_the_wrapper_is_added_to_a_suite_and_answers_a_call(harness):
    start_project(Path())
    assert start_project(Path(), call_tool=True).written == ["scripts/call_tool.sh"]
    assert harness("prepare", "--models", "me").returncode == 0
    [outputs] = Path("workspaces").rglob("eval-1-*/outputs")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["scripts/call_tool.sh", "list_members", "{}", outputs]
    answer = subprocess.check_output(command, env=os.environ | {"PATH": path})
    assert json.loads(answer)[0]["name"] == "Alice"
    assert "list_members" in (outputs / "tool_calls.jsonl").read_text()


SKILL = "---\nname: notes\ndescription: Jot things.\n---\nRun `gh pr list --json title`."


@pytest.mark.parametrize(
    ("words", "folder"),
    [(["mine"], "mine"), (["mine/SKILL.md"], "mine"), (["--prompt", "mine/SKILL.md"], ".")],
)
def test_a_skill_gets_the_built_in_tools_and_trigger_queries(harness, words, folder):
    write_files({"mine/SKILL.md": SKILL})
    assert "the skill runs gh," in harness("init", *words).stdout
    written = snapshot().keys() - {Path("mine/SKILL.md")}
    assert all(path.is_relative_to(Path(folder, "evals")) for path in written)
    suite = load_suite(Path(folder))
    assert (suite.name, [tool.name for tool in suite.builtin_tools]) == ("notes", ALL)
    assert load_suite(Path(folder, "evals/trigger-eval.json")).prompt == "Jot things."
    assert totals(harness, cwd=folder) == [(1, 0, 0), (0, 1, 0)]


def test_the_sample_points_to_the_projects_own_skills(harness):
    write_files({".claude/skills/notes/SKILL.md": SKILL})
    assert "harness init .claude/skills/notes" in harness("init").stdout
