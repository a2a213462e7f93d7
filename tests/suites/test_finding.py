from pathlib import Path

import pytest

from harness.config.project import Project
from harness.core.errors import HarnessError
from harness.suites.finding import find_suite, select_cases, suite_beside
from harness.suites.many import all_suites


def test_the_given_suite_comes_before_the_projects(write):
    first, second = write("a/evals/evals.json", []), write("b/evals/evals.yaml", [])
    project = Project(suite="b")
    assert find_suite(Path("a"), project) == first
    assert find_suite(None, project) == second.absolute()


def test_the_only_suite_below_is_found_and_other_peoples_are_not(write):
    own = write("skills/a/evals/evals.json", [])
    write("env/pyvenv.cfg", "")
    for folder in (".venv", "env", "node_modules", "workspaces", "skills/a-workspace"):
        write(f"{folder}/x/evals/evals.json", [])
    assert find_suite(None, Project()) == own


@pytest.mark.parametrize("other", ["b/evals/evals.json", "a/evals/evals.yaml"])
def test_several_suites_are_listed_to_choose_from(write, other):
    paths = [write("a/evals/evals.json", []), write(other, [])]
    with pytest.raises(HarnessError) as caught:
        find_suite(None, Project())
    assert caught.value.mend.split() == list(map(str, paths))


@pytest.mark.parametrize(
    ("given", "named", "words"),
    [(None, None, "harness init"), (Path("famly"), None, "mean family"), (None, "x", "names x")],
)
def test_finding_nothing_says_what_to_do(write, given, named, words):
    write("family/SKILL.md", "")
    with pytest.raises(HarnessError, match=words):
        find_suite(given, Project(suite=named))


def test_a_workspace_finds_the_skill_beside_it(write):
    cases = write("family/evals/evals.json", [])
    assert suite_beside(Path("family-workspace")) == cases.absolute()
    assert suite_beside(Path("family")) is None
    assert suite_beside(Path("other-workspace")) is None


@pytest.mark.parametrize(
    ("filters", "ids"),
    [([], [1, 2, 3]), (["3", "smoke"], [1, 3]), (["add-*"], [1, 2]), (["?[x]"], [3])],
)
def test_filters_select_in_the_suites_order(load, filters, ids):
    suite = load({"name": "add-one", "tags": "smoke"}, {"name": "add-two"}, {"name": "a[x]"})
    assert [case.id for case in select_cases(suite, filters)] == ids


def test_each_filter_must_match_something(load):
    with pytest.raises(HarnessError, match="Did you mean smoke"):
        select_cases(load({"tags": ["smoke"]}), ["1", "smok"])


def test_a_projects_skill_is_found_where_there_is_no_other_suite(write):
    installed = write(".claude/skills/a/evals/evals.json", [])
    assert find_suite(None, Project()) == installed
    own = write("evals/evals.json", [])
    assert find_suite(None, Project()) == own


@pytest.mark.parametrize(
    ("given", "words"),
    [(None, "init"), (Path(".claude/skills/a/SKILL.md"), "init"), (Path("a"), "mean")],
)
def test_a_skill_with_no_cases_is_named(write, given, words):
    write(".claude/skills/a/SKILL.md", "")
    with pytest.raises(HarnessError, match=f"{words} .claude/skills/a"):
        find_suite(given, Project())


def test_all_takes_the_skills_that_a_repository_keeps_in_hidden_folders(write):
    places = [".agent-skills/a", "skills/.curated/b", "skills/c"]
    found = [write(f"{place}/evals/evals.json", []) for place in places]
    write(".cache/d/evals/evals.json", [])
    assert [path.resolve() for path in all_suites(None)] == [path.resolve() for path in found]
