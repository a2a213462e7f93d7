import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.scaffold.project import start_project


@pytest.fixture
def edit():
    """A sample project in the current folder, and a way to replace text in it."""
    start_project(Path())

    def edit(old, new, name="evals/evals.json"):
        text = Path(name).read_text(encoding="utf-8")
        assert old in text
        Path(name).write_text(text.replace(old, new), encoding="utf-8")

    return edit


def test_a_sound_suite_exits_0_and_needs_no_sdk(edit):
    command = [sys.executable, "-X", "importtime", "-m", "harness", "check"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0
    assert result.stdout == "team-assistant: 3 cases, 7 assertions, 2 tools, no problems.\n"
    assert "anthropic" not in {line.split()[-1] for line in result.stderr.splitlines()}


def test_every_kind_of_problem_is_told_at_once_within_80_columns(harness, edit):
    edit("create_task assignee_id", "create_task asignee_id")
    edit('"response contains Carol"', json.dumps("is \x1b[2J kind " + "and very kind " * 9))
    edit("create: tasks", "get: tasks\n    key: tittle", "mocks/tools.yaml")
    edit("small-talk:", "small-tlak:", "evals/scripts/hasty.yaml")
    result = harness("check")
    assert result.returncode == 2
    for words in ("evals.json:13", "assignee_id", "tittle", "small-tlak", "4 problems"):
        assert words in result.stdout
    assert "\x1b" not in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80


def test_json_keeps_notes_apart_and_a_judge_accepts_prose(harness, edit):
    edit('"id": 1,', '"id": 1, "owner": "me",')
    edit("response contains Carol", "The reply is polite")
    report = json.loads(harness("check", "--json").stdout)
    assert report["cases"] == 3
    assert [problem["case"] for problem in report["problems"]] == ["unknown-person"]
    assert "owner" in report["notes"][0]["what"]
    judged = harness("check", "--json", "--judge", "haiku")
    assert (judged.returncode, json.loads(judged.stdout)["problems"]) == (0, [])


def test_each_prose_sentence_gets_its_reason_and_the_way_on_is_said_once(harness, edit):
    assert "--judge" not in harness("check").stdout
    edit("response contains Carol", "The reply is polite")
    edit("no tools called", "The reply mentons 'welcome'")
    said = harness("check").stdout
    assert "the bare words polite may describe a value" in said
    assert "Did you mean: The reply mentions 'welcome'\n" in said
    assert (said.count("--judge"), said.count("--rewrite")) == (1, 1)
    assert "--judge MODEL" in harness("run", "--models", "scripted:careful").stderr


def test_json_has_a_suggestion_or_null(harness, edit):
    edit("response contains Carol", "The reply is polite")
    edit("no tools called", "no tools caled")
    problems = json.loads(harness("check", "--json").stdout)["problems"]
    assert {problem["suggestion"] for problem in problems} == {None, "no tools called"}


@pytest.mark.slow
def test_explain_shows_each_reading(harness, edit):
    edit("no tools called", "create_task title is at most 40 characters")
    meaning = "in every call to create_task, title has at most 40 characters; there must be one"
    assert meaning in " ".join(harness("check", "--explain").stdout.split())
    readings = json.loads(harness("check", "--explain", "--json").stdout)["readings"]
    assert meaning in [reading["meaning"] for reading in readings]


def test_a_suite_that_does_not_load_still_gives_json(harness, edit):
    edit('"id": 1,', '"id": 1')
    result = harness("check", "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["cases"]) == (2, 0)
    assert report["problems"][0]["where"].endswith("evals.json:8:7")


def test_forms_and_schemas_need_no_suite(harness):
    assert "was called" in harness("check", "--forms").stdout
    assert json.loads(harness("check", "--schema", "tools").stdout)["title"].endswith("tool file")


@pytest.mark.corpus
def test_public_suites_are_counted_and_their_prose_reported(harness, corpus):
    paths = list((corpus / "evals-json").glob("*.json"))
    assert paths
    for path in paths:
        document = json.loads(path.read_text(encoding="utf-8"))
        result = harness("check", path, "--json")
        report = json.loads(result.stdout)
        assert report["cases"] == len(document if isinstance(document, list) else document["evals"])
        assert result.returncode == 2
        # They were collected without their skills.
        assert all(p["case"] or "no SKILL.md" in p["what"] for p in report["problems"])
