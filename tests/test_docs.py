"""The manual's examples are run as they are written."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from harness.cli.app import COMMANDS, build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)


def follow(page):
    """Write each titled block to its file, and run the Python and the console sessions."""
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "console":
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                run_step(*step.splitlines())


def run_step(command, *shown):
    program, *arguments = shlex.split(command)
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode in (0, 1), f"{command}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr
    printed = iter(done.stdout.splitlines())
    for line in shown:
        is_printed = line == "…" or any(other.startswith(line) for other in printed)
        assert is_printed, f"{command} did not print {line!r}:\n{done.stdout}"


@pytest.mark.parametrize("name", ["tutorial", "inline", "python"])
def test_a_page_can_be_followed(name):
    follow(ROOT / "docs" / f"{name}.md")


def test_the_readme_shows_real_output(harness):
    harness("init")
    follow(ROOT / "README.md")


def test_the_recorded_workspace_still_opens_whole(harness):
    shutil.copytree(ROOT / "workspaces/smollm2-recorded", "recorded")
    summary = Path("recorded/iteration-1/grading_summary.json")

    def verdicts():
        trials = json.loads(summary.read_text(encoding="utf-8"))["trials"]
        return [
            (t["model"], t["case"], t["status"], t["usage"], [v["status"] for v in t["verdicts"]])
            for t in trials
        ]

    as_recorded = verdicts()
    assert {status for _, _, status, _, _ in as_recorded} == {"pass", "fail"}
    assert "Paris" in harness("show", "recorded", "weather").stdout
    assert (harness("grade", "recorded").returncode, verdicts()) == (1, as_recorded)
    shutil.rmtree("recorded/evals")
    assert (harness("grade", "recorded").returncode, verdicts()) == (1, as_recorded)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_flag_exists(page):
    commands = get_command(build_app(COMMANDS)).commands
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(
        r"(?m)(?:`|^\s*(?:\$ |- run: )?)harness ([a-z]+)([^`#&|\n]*)", text
    ):
        assert name in commands
        flags = {flag for option in commands[name].params for flag in option.opts}
        assert set(re.findall(r"(?<!\S)--[a-z-]+", rest)) <= flags | {"--help"}, f"{name}{rest}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
