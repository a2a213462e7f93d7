import os
import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from harness.cli.app import COMMANDS, build_app
from harness.core.errors import HarnessError
from tests.tasks_suite import DILIGENT_STEPS, write_script, write_suite


def invoke(*words):
    return CliRunner().invoke(build_app(words[:1]), words, prog_name="harness")


def refusal(*words):
    error = invoke(*words).exception
    assert isinstance(error, HarnessError)
    return str(error)


def test_run_defaults_to_the_projects_newest():
    assert "name a run" in refusal("show")
    write_suite()
    assert "no run here yet" in refusal("show")
    write_script("a", {"*": DILIGENT_STEPS})
    for _ in range(2):
        invoke("run", "--models", "scripted:a")
    for name in ("show", "report", "audit"):
        assert "iteration-2" in invoke(name).stdout
    assert invoke("grade").exit_code == 0
    for name in ("show", "draft"):
        assert "This project's is workspaces/tasks" in refusal(name, "c1", "2")


@pytest.mark.parametrize(
    ("words", "mend"),
    [
        ("run --models haiku sonnet", "--models A,sonnet"),
        ("ablate scripted:a", "--models A,scripted:a"),
        ("try edited.md", "--prompt edited.md"),
        ("check edited.md", "Name the suite's folder"),
    ],
)
def test_a_word_in_the_suites_place_is_told_its_flag(words, mend):
    Path("edited.md").write_text("# Rules")
    assert mend in refusal(*words.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_none_of_typers_notation(name):
    printed = invoke(name, "--help").stdout
    assert re.search(rf"Examples?:\n +harness {name}", printed)
    assert not re.search(r"\[\[|\{[A-Z_]+\}|<(path|str|list)|x>=", printed)


def test_usage_says_which_arguments_may_be_left_out():
    assert "[OPTIONS] [RUN] [CASE]\n" in invoke("show", "--help").stdout
    assert "[OPTIONS] [RUN] [CASE] [EVALS]\n" in invoke("draft", "--help").stdout


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("harness run --models haiku,so", ["haiku,sonnet"]),
        ("harness run --filter c", ["c1", "c2"]),
        ("harness show --models op", ["opus"]),
    ],
)
def test_models_and_cases_are_completed(harness, line, offered):
    write_suite(2)
    asking = {"_HARNESS_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": "3"}
    assert harness(env=os.environ | asking).stdout.split() == offered


def test_a_skills_trigger_queries_are_the_newest_run_if_they_came_last(repository, monkeypatch):
    monkeypatch.chdir(shutil.copytree(repository / "fixtures/release-notes", "release-notes"))
    for suite, workspace in [("evals/triggers/trigger-eval.json", "-triggers"), (".", "")] * 2:
        invoke("run", suite, "--models", "scripted:hasty")
        assert f"release-notes{workspace}/iteration" in invoke("show").stdout
