"""The manual's examples are run as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from docs.generate import pages
from harness.cli.app import COMMANDS, build_app
from tests.loopback import Answer

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)


def follow(name):
    """Write each titled block to its file, run the others, and return how each command ended."""
    blocks = BLOCK.findall((ROOT / name).read_text(encoding="utf-8"))
    # The tutorial shows its first commands before the two files that they read.
    for _, title, text in blocks:
        if title in ("prompt.md", "tools.yaml"):
            write(title, text)
    ended = {}
    for language, title, text in blocks:
        if title:
            write(title, text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language in ("console", "sh"):
            steps = re.split(r"(?m)^\$ ", text)[1:] if language == "console" else text.splitlines()
            for command, *shown in map(str.splitlines, steps):
                ended[command] = run_step(command, shown)
    return ended


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("a" if name == "pyproject.toml" else "w", encoding="utf-8") as file:
        file.write(text)


def run_step(command, shown=()):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode in (0, 1), f"{command}\n{done.stdout}{done.stderr}"
    assert "Traceback" not in done.stderr
    printed = iter(done.stdout.splitlines())
    for line in shown:
        is_printed = line == "…" or any(other.startswith(line) for other in printed)
        assert is_printed, f"{command} did not print {line!r}:\n{done.stdout}"
    return done


def failing(ended):
    return [command for command, done in ended.items() if done.returncode]


def test_the_readme_shows_real_output():
    assert failing(follow("README.md")) == ["harness run --models scripted:careful,scripted:hasty"]


def test_the_tutorial_can_be_followed(harness):
    ended = follow("docs/tutorial.md")
    assert [command.split()[1] for command in failing(ended)] == ["run", "grade", "audit"]

    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    (sentences,) = (text for language, _, text in BLOCK.findall(page) if language == "text")
    suite = json.loads((path := Path("evals/evals.json")).read_text())
    path.write_text(json.dumps(suite | {"expectations": sentences.splitlines()}))
    assert harness("check").returncode == 0


@pytest.mark.parametrize("name", ["ci", "reference/python", "reference/agents"])
def test_a_page_passes_as_written(name):
    ended = follow(f"docs/{name}.md")
    assert ended and not failing(ended)


def writes_the_changelog(request):
    if request.step == 0 and request.tools == ["Skill"] and "changelog" in request.prompt:
        return Answer(calls=[("Skill", {"skill": "changelog"})])
    if request.step == 0 and "Never guess it" in request.system:
        entry = 'gh pr view 12 --json title | jq -r \'"- " + .title + " (#12)"\' >> CHANGELOG.md'
        style = {"file_path": "/mnt/skill/references/style.md"}
        return Answer(calls=[("Read", style), ("Bash", {"command": entry})])
    return "Done."


@pytest.mark.slow
def test_the_guide_to_skills_can_be_followed(serve):
    serve(writes_the_changelog)
    shutil.copytree(ROOT / "fixtures/release-notes", "fixtures/release-notes")
    ended = follow("docs/skills.md")
    assert failing(ended) == list(ended)[:1]


def keeps_the_task_list(request):
    """Haiku guesses ids, until the prompt tells it always to look them up."""
    if not request.tools or "Thanks" in request.prompt:
        return "Goodbye."
    if "Carol" in request.prompt:
        return "Who is Carol?"
    task = {"title": "Invoice", "assignee_id": "mem-002", "due": "2026-03-27T17:00:00Z"}
    calls = [("list_members", {}), ("create_task", task)]
    if "haiku" in request.model and "Always call list_members" not in request.system:
        del calls[0]
    return Answer(calls=[calls[request.step]]) if request.step < len(calls) else "Done."


@pytest.mark.slow
def test_the_guide_to_choosing_can_be_followed(serve):
    serve(keeps_the_task_list)
    ended = follow("docs/choosing.md")
    assert "pass^5" in ended["harness grade --report-k 1,5"].stdout
    assert ended["harness run --models sonnet,sonnet-low --samples 5"].returncode == 0


@pytest.mark.slow
def test_the_guide_to_improving_can_be_followed(serve):
    serve(keeps_the_task_list)
    ended = follow("docs/improving.md")
    assert ended["harness try --prompt edited.md --models haiku"].returncode == 0
    assert ended["harness compare before/iteration-1 after/iteration-1"].returncode == 0
    assert Path("short.md").stat().st_size < Path("SKILL.md").stat().st_size


def stages_files(request):
    if request.step == 0:
        return Answer(calls=[("git_status", {"repo_path": "repo"})])
    files = [name for name in ("todo.txt", "a.py") if name in str(request.results[0])]
    if request.step == 1 and files and "Stage what git_status shows." in request.system:
        return Answer(calls=[("git_add", {"repo_path": "repo", "files": files})])
    return "Done."


@pytest.mark.slow
def test_the_guide_to_agents_goes_from_a_real_server_to_a_gate(serve):
    serve(stages_files)
    assert not failing(follow("docs/agents.md"))
    assert "todo.txt" in Path("mocks/git.recorded.yaml").read_text(encoding="utf-8")
    cases = json.loads(Path("baseline.json").read_text(encoding="utf-8"))["cases"]
    assert cases["forgot"] == {"agent-haiku": "4/4", "agent-sonnet": "4/4"}


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text(encoding="utf-8") == text, "Run: python -m docs.generate"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in MANUAL if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_recorded_workspace_still_opens_whole(harness):
    shutil.copytree(ROOT / "workspaces/smollm2-recorded", "recorded")
    summary = Path("recorded/iteration-1/grading_summary.json")
    # Git ignores the grades beside the run, so that grading it leaves a checkout clean.
    shutil.copy(ROOT / "tests/format1/smollm2_grading_summary.json", summary)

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


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
