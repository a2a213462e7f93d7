import json
import re
import shlex
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import typer.main
import yaml

from harness.cli.app import build_app
from harness.core.errors import HarnessError
from harness.scaffold.claude_code import SETTINGS, TEMPLATES, plan_installation
from harness.scaffold.project import start_project
from tests.results.saved_runs import invoke

THEIRS = {
    "env": {"GREETING": "héllo"},
    "permissions": {"allow": ["Bash(make *)"], "ask": ["Bash(rm *)"]},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}],
        "PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}],
    },
}


def put(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding)


def files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def init(*arguments):
    return invoke("init", "--claude-code", *arguments).stdout


def test_a_new_project_gets_the_sample_too_and_a_second_time_changes_nothing():
    init("new")
    first = files()
    assert {f"new/{name}" for name in (*TEMPLATES, SETTINGS, "evals/evals.json")} < first.keys()
    assert "nothing was changed" in init("new")
    assert files() == first


@pytest.mark.parametrize("place", [".", "agents/support", ".claude/skills/support"])
def test_a_project_with_a_suite_gets_no_sample(place):
    start_project(Path(place))
    before = files()
    init()
    assert before.items() < files().items()
    assert files().keys() - before.keys() == {*TEMPLATES, SETTINGS}


def test_a_suite_that_only_pyproject_names_counts():
    put("pyproject.toml", '[tool.harness]\nsuite = "cases.yaml"')
    put("cases.yaml", "evals: []")
    init()
    assert files().keys() == {*TEMPLATES, SETTINGS, "pyproject.toml", "cases.yaml"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_their_settings_are_added_to(encoding):
    put(SETTINGS, json.dumps(THEIRS, ensure_ascii=False), encoding)
    init()
    merged = json.loads(Path(SETTINGS).read_text("utf-8"))
    assert merged["hooks"]["PostToolUse"].pop()["hooks"][0]["command"] == "harness hook"
    assert len(merged["permissions"]["ask"]) == 3
    del merged["permissions"]["ask"][1:]
    assert json.dumps(merged) == json.dumps(THEIRS)


def test_their_changes_to_what_we_wrote_are_kept():
    init()
    skill = next(iter(TEMPLATES))
    put(skill, "Mine")
    put(SETTINGS, Path(SETTINGS).read_text().replace("harness hook", "uv run harness hook"))
    before = files()
    assert f"Kept your {Path(skill)}" in init()
    assert files() == before


def test_linked_and_private_settings_stay_so():
    put("dotfiles/claude.json", "{}")
    target = Path("dotfiles/claude.json").resolve()
    target.chmod(0o600)
    Path(".claude").mkdir()
    Path(SETTINGS).symlink_to(target)
    init()
    assert "harness hook" in target.read_text()
    assert Path(SETTINGS).is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (SETTINGS, '{"model": "opus",}', "settings.json:1:.*not valid JSON"),
        (SETTINGS, '{"env": {}, "env": {}}', "given twice"),
        (SETTINGS, "[]", "expected an object"),
        (SETTINGS, '{"hooks": {"PostToolUse": {}}}', r"\(hooks.PostToolUse\): expected a list"),
        (SETTINGS, '{"permissions": null}', "expected an object, not null"),
        (".claude/agents", "", "agents: this is not a folder"),
    ],
)
def test_nothing_is_written_beside_what_is_broken(name, text, message):
    put(name, text)
    with pytest.raises(HarnessError, match=message):
        init()
    assert files() == {name: text.encode()}


@pytest.fixture
def templates():
    return plan_installation(Path()).files


def test_every_command_and_flag_that_is_named_exists(templates, repository):
    texts = [*templates.values(), (repository / "docs/reference/claude-code.md").read_text("utf-8")]
    for text in texts:
        lines = re.findall(r"(?:`|Bash\(|^)harness ([a-z][^`)#\n]*)", text, re.MULTILINE)
        names = {line.split()[0] for line in lines}
        commands = typer.main.get_command(build_app(names)).commands
        assert names
        assert names <= commands.keys()
        flags = {name: {f for one in commands[name].params for f in one.opts} for name in names}
        for name, *words in map(shlex.split, lines):
            assert {word for word in words if word.startswith("-")} <= flags[name], name
        assert set(re.findall(r"(?<=`)--[a-z-]+", text)) <= set().union(*flags.values())


@pytest.mark.parametrize(
    "command",
    ["git commit -m x", "harness optimize --commit", "harness optimize -m haiku --apply"],
)
def test_no_skill_allows_a_commit_or_a_change_of_the_prompt(templates, command):
    for name, text in templates.items():
        if name.endswith("SKILL.md"):
            rules = yaml.safe_load(text.split("---\n")[1])["allowed-tools"]
            assert any(fnmatchcase("Bash(harness show run)", rule) for rule in rules)
            assert not {"Bash", "Edit", "Write"} & set(rules)
            assert not any(fnmatchcase(f"Bash({command})", rule) for rule in rules)
