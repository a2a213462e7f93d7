import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.suites.cases import AS_EXPECTED
from harness.suites.loading import load_suite


def only_problem(suite):
    [problem] = suite.problems
    return problem


def test_the_format_that_people_have_needs_nothing_else(load):
    suite = load({"expected_output": "A task.", "files": []}, skill_name="family")
    assert (suite.name, suite.prompt, suite.tools, suite.problems) == ("family", None, None, [])
    assert suite.cases[0].name == "eval-1"


def test_the_skill_its_evals_and_the_file_are_one_suite(load, write):
    write("skill/SKILL.md", "---\nname: x\n---\nBe brief.\n")
    write("skill/scripts/call_tool.sh", "echo {}")
    suite = load()
    assert (suite.name, suite.prompt) == ("skill", "Be brief.\n")
    assert (suite.prompt_file, suite.script) == ("../SKILL.md", "../scripts/call_tool.sh")
    for path in ("skill/evals", "skill/evals/evals.json", "skill/SKILL.md"):
        assert load_suite(Path(path)) == suite


def test_a_bare_list_with_text_ids_and_no_ids(write):
    case = {"prompt": "Hi", "assertions": "no tools called"}
    suite = load_suite(write("cases.json", [case | {"id": "greet"}, case | {"id": 0}, case]))
    names = [(case.id, case.name) for case in suite.cases]
    assert names == [("greet", "greet"), (0, "eval-0"), (3, "eval-3")]


def test_duplicate_ids_name_both_places(refused):
    message = refused({"id": 7}, {"id": "7"})
    assert "evals.json:11 (evals[1].id): duplicate id" in message
    assert "evals.json:3 (evals[0])" in message


def test_duplicate_names_are_made_distinct_without_taking_a_given_one(load):
    suite = load({"name": "a"}, {"eval_name": "a"}, {"name": "a-2"})
    assert [case.name for case in suite.cases] == ["a", "a-2-2", "a-2"]


def test_the_suites_sentences_and_clock_reach_each_case(load):
    own = {"now": "2026-07-01 09:00", "timezone": "Asia/Tokyo", "expectations": []}
    suite = load(
        {}, own, now="2026-03-28T09:00", timezone="Europe/Paris", expectations=["a NOT called"]
    )
    first, second = suite.cases
    assert first.expectations == ["create_task was called", "a NOT called"]
    assert (first.now, first.timezone) == (datetime(2026, 3, 28, 8, tzinfo=UTC), "Europe/Paris")
    assert (second.now, second.timezone) == (datetime(2026, 7, 1, tzinfo=UTC), "Asia/Tokyo")
    assert suite.problems == []


def test_users_and_state_in_each_spelling(load, write):
    write("skill/evals/seed.yaml", "tasks: [{id: t1, due: 2026-03-28}]")
    full = {"user": {"brief": "Be curt.", "model": "haiku", "max_turns": 2}, "state": {"a": []}}
    suite = load({"user": "Be vague."}, full, state="seed.yaml")
    assert [tuple(vars(case.user).values()) for case in suite.cases] == [
        ("Be vague.", None, 6),
        ("Be curt.", "haiku", 2),
    ]
    assert suite.state_for(suite.cases[1]) == {
        "tasks": [{"id": "t1", "due": "2026-03-28"}],
        "a": [],
    }


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"expectatons": []}, "Did you mean expectations?"),
        ({"nwo": "2026-01-01"}, "Did you mean now?"),
        ({"turns": []}, "Move it into a case"),
        ({"now": "tomorrow"}, "not an ISO 8601 time"),
        ({"timezone": "Europe/Pariss"}, "Did you mean Europe/Paris?"),
        ({"system": "gone.md"}, 'no file "gone.md"'),
        ({"tools": "a\0b"}, "not a usable path"),
        ({"state": {"tasks": {"id": 1}}}, "expected a list of objects"),
        ({"expectations": [{"type": "script"}]}, "not understood"),
    ],
)
def test_what_spoils_the_whole_suite(refused, keys, words):
    message = refused(**keys)
    assert message.startswith(str(Path("skill/evals/evals.json:")))
    assert words in message


@pytest.mark.parametrize("document", [{}, [], {"evals": []}, {"evals": {}}, ["Hi"], "3", "null"])
def test_a_file_with_no_cases_is_refused(write, document):
    with pytest.raises(HarnessError, match=r"^cases\.json"):
        load_suite(write("cases.json", document))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"expectatons": ["a NOT called"]}, "Did you mean expectations?"),
        ({"system": "a.md"}, "top of the suite"),
        ({"prompt": ["Hi"]}, "expected text"),
        ({"prompt": " "}, "empty"),
        ({"turns": ["Yes", ""]}, "turns[1]"),
        ({"threshold": 80}, "less than or equal to 1"),
        ({"threshold": 0}, "greater than 0"),
        ({"user": {"brief": "x", "turns": 2}}, "Did you mean max_turns?"),
        ({"expectations": []}, "nothing to check"),
    ],
)
def test_a_broken_case_is_counted_and_cannot_pass(load, change, words):
    suite = load(change, {})
    assert words in str(only_problem(suite))
    assert only_problem(suite).case == "eval-1"
    assert [len(case.expectations) for case in suite.cases] == [0, 1]


def test_peoples_own_keys_get_one_note(load):
    suite = load({"setup": {}, "dimensions": []}, {"setup": {}}, description="x")
    assert only_problem(suite).severity == "note"
    assert only_problem(suite).what.endswith("description, setup, dimensions.")


def test_assertion_objects_give_their_sentence(load):
    objects = [{"id": 1, "text": "a called", "description": "why"}, {"description": "b called"}]
    suite = load({"assertions": [*objects, {"judge": "is kind"}]}, **{"$schema": "suite.json"})
    assert suite.cases[0].expectations[1:] == ["a called", "b called", "judge: is kind"]
    assert suite.problems == []


@pytest.mark.parametrize(
    "assertion",
    [
        {"text": "a called", "negate": True},
        {"text": "a called", "type": "not"},
        {"type": "script", "command": "true"},
        {"a title is Re": "hello"},
        {"text": " "},
        3,
        None,
    ],
)
def test_other_assertion_objects_are_problems_and_never_sentences(load, assertion):
    suite = load({"expectations": [assertion]})
    assert suite.cases[0].expectations == []
    assert "expectations[0]" in only_problem(suite).where


def test_hints_stay_with_their_prose(load):
    suite = load({"expectations": [{"text": "a called", "check": "never", "signals": ["a"]}]})
    assert suite.cases[0].expectations == ['a called (check: never; signals: ["a"])']


def test_files_are_found_from_the_cases_the_skill_or_its_parent(load, write):
    write("skill/evals/files/a.csv", "é,1")
    names = ["files/a.csv", "evals/files/a.csv", "skill/evals/files/a.csv", "files\\a.csv"]
    assert load({"files": names}).cases[0].files == dict.fromkeys(names, "é,1")


@pytest.mark.parametrize("name", ["gone.txt", "../../out.txt", "out.txt", "link", "binary", "."])
def test_files_must_be_text_inside_the_suite(load, write, name):
    outside = write("out.txt", "private")
    write("skill/binary", "abcd\0")
    Path("skill/link").symlink_to(outside.resolve())
    suite = load({"files": [name]})
    assert (suite.cases[0].files, only_problem(suite).case) == ({}, "eval-1")


def test_sources_hold_every_file_used(load, write):
    write("skill/SKILL.md", "Hi")
    write("skill/a.txt", "a")
    write("mocks/t.yaml", "- {name: t, mock: {python: t.py:run}}")
    suite = load({"files": ["a.txt"]}, tools="../../mocks/t.yaml", graders="./../g.py")
    assert suite.graders == ["../g.py"]
    names = {path.name for path in suite.sources}
    assert names == {"evals.json", "SKILL.md", "a.txt", "t.yaml", "t.py", "g.py"}


@pytest.mark.corpus
def test_every_public_suite_loads_whole(corpus):
    paths = sorted((corpus / "evals-json").glob("*.json"))
    assert len(paths) >= 18
    for path in paths:
        document = json.loads(path.read_text(encoding="utf-8"))
        written = document if isinstance(document, list) else document["evals"]
        suite = load_suite(path)
        keys = ("assertions", "expectations", "expected_behavior")
        counts = [len(next((case[key] for key in keys if key in case), [])) for case in written]
        own = [[s for s in c.expectations if not s.startswith(AS_EXPECTED)] for c in suite.cases]
        assert list(map(len, own)) == counts
        notes = [problem.what for problem in suite.problems if problem.severity == "note"]
        assert len({note.split()[0] for note in notes}) == len(notes)
        for problem in suite.problems:
            if problem.severity == "error":
                assert problem.what.startswith(("there is no file", "the case has nothing"))
