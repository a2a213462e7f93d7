"""What the terminal says: one cause once, formats by name, and nothing broken inside a word."""

import io
import json
import re
from pathlib import Path

import pytest

from harness.cli.app import COMMANDS
from harness.core.stdout import echo
from harness.reporting.terminal.page import Page, make_console

PATH = "workspaces/" + "a-long-name/" * 8 + "iteration-1"
COMMAND = f"harness show {PATH} --models haiku"
MESSAGE = (
    f"error: {PATH}: no trial passes, so that there is nothing to draft from at all. See why "
    f"with `harness show --json`, and run the case on a model that gets it right.\n  {COMMAND}"
)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_lines_that_break_between_words(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    echo(MESSAGE, err=True)
    page = Page(make_console())
    page.console.file = io.StringIO()
    page.say(MESSAGE)
    page.print()
    for text in (terminal.getvalue(), page.console.file.getvalue()):
        assert text.split() == MESSAGE.split()
        assert "`harness show --json`" in text
        too_long = [line.strip() for line in text.splitlines() if len(line) > 80]
        assert too_long == [f"{PATH}:", COMMAND]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.slow
def test_help_fits_and_breaks_no_flag(harness, name):
    text = harness(name, "--help").stdout
    assert text.isascii() and max(map(len, text.splitlines())) <= 80
    assert not re.search(r"(?m)\w-$", text)


def test_a_suite_in_prose_is_one_problem_with_the_remedy_first(harness):
    prose = [f"The chart for region {number} looks tidy to a reader" for number in range(44)]
    Path("evals.json").write_text(json.dumps({"evals": [{"prompt": "Go", "expectations": prose}]}))
    Path("w/iteration-1/haiku/eval-1/outputs").mkdir(parents=True)
    Path("w/iteration-1/haiku/eval-1/outputs/tool_calls.jsonl").touch()
    for command in (["check"], ["run", "--dry-run"], ["grade", "w", "evals.json"]):
        done = harness(*command)
        text = done.stdout + done.stderr
        assert (done.returncode, text.count("44 assertions are prose")) == (2, 1)
        assert text.count("looks tidy") == 3 and text.index("--judge") < text.index("region 0")
    assert len(json.loads(harness("check", "--json").stdout)["problems"]) == 44
    assert "region 43" in harness("check", "--explain").stdout


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("api.yaml", "openapi: 3.1.0", "an OpenAPI document"),
        ("tools.py", "def f(): ...", "Python"),
        ("tools.json", '[{"name": "f", "input_schema": {}}]', "a list of tools"),
        ("servers.json", '{"mcpServers": {}}', "a list of MCP servers"),
    ],
)
def test_a_file_of_another_kind_is_named(harness, name, text, kind):
    Path(name).write_text(text)
    error = harness("check", name).stderr
    assert f"this is {kind}, not a cases file" in error and "harness init --" in error


def test_run_all_gives_each_model_its_due(harness):
    harness("init")
    text = harness("run", "--all", "--models", "scripted:careful,scripted:hasty").stdout
    assert "scripted:careful passed 1 of 1 suite.\n  scripted:hasty passed 0 of 1 suite." in text
    assert "come from scripts" in text
