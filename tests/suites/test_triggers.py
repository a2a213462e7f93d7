"""Trigger queries: from the file, through the real SDK, to `try` and `optimize`."""

import json
import re
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.suites.loading import load_suite
from harness.suites.many import all_suites
from harness.suites.prompts import description_in, read_prompt, with_description
from tests.loopback import Answer
from tests.skill_suite import write_files

FILE = Path("skills/notes/evals/trigger-eval.json")
QUERIES = [
    {"query": "Jot this down", "should_trigger": True},
    {"prompt": "Draft a memo", "should_trigger": True},
    {"query": "Plot the sales", "should_trigger": False},
]


def skill(description, name="notes"):
    return f"---\nname: {name}\ndescription: {description}\nlicense: MIT\n---\nThe body.\n"


def write(document=QUERIES, description="Jot things."):
    hidden = "Hidden.\ndisable-model-invocation: true"
    files = {
        "skills/notes/SKILL.md": skill(description),
        "skills/charts/SKILL.md": skill("Plot data: any kind.", "charts"),
        "skills/secret/SKILL.md": skill(hidden, "secret"),
    }
    write_files(files | {FILE: json.dumps(document)})


def by_first_word(request):
    """Loads the skill whose description has the query's first word."""
    if not request.tools:
        return json.dumps({"hypothesis": "Memos.", "find": "things", "replace": "or Draft: things"})
    listed = re.findall(r"(?m)^- (\w+): (.*)", request.body["tools"][0]["description"])
    fitting = [name for name, text in reversed(listed) if request.prompt.split()[0] in text]
    is_loading = fitting and not request.step
    return Answer(calls=[("Skill", {"skill": fitting[0]})]) if is_loading else "I will."


@pytest.mark.parametrize("document", [QUERIES, {"triggers": QUERIES}, {"evals": QUERIES}])
def test_each_shape_of_file_is_read(document):
    write(document)
    suite = load_suite(FILE)
    assert [(case.name, case.should_trigger) for case in suite.cases] == [
        ("jot-this-down", True),
        ("draft-a-memo", True),
        ("plot-the-sales", False),
    ]
    assert (suite.prompt, suite.problems) == ("Jot things.", [])


@pytest.mark.parametrize(
    "bad",
    [
        {"query": "x", "should_trigger": "no"},
        {"query": "x"},
        {"query": " ", "should_trigger": True},
    ],
)
def test_a_bad_query_is_a_problem_of_its_own(bad):
    write([*QUERIES, bad])
    suite = load_suite(FILE)
    assert [problem.case for problem in suite.problems] == [suite.cases[3].name]


def test_queries_need_a_skill_with_a_description():
    write(description="")
    with pytest.raises(HarnessError, match="no description"):
        load_suite(FILE)
    Path("skills/notes/SKILL.md").unlink()
    with pytest.raises(HarnessError, match=r"which SKILL\.md"):
        load_suite(FILE)


@pytest.mark.parametrize("old", ["One: line", ">-\n  Two\n  lines", '"Quoted"\n# A remark'])
def test_a_description_is_replaced_and_nothing_else(old):
    write(description=old)
    path, new = Path("skills/notes/SKILL.md"), 'Use "it": now # or\nlater'
    path.write_text(with_description(read_prompt(path), new))
    assert description_in(path) == new
    assert path.read_text().endswith("license: MIT\n---\nThe body.\n")
    assert ("A remark" in path.read_text()) == ("A remark" in old)


def test_missed_and_wrong_triggers_are_told_apart(harness, serve):
    server = serve(by_first_word)
    write(description="Jot or Plot things.")
    done = harness("run", FILE, "-m", "haiku")
    assert done.returncode == 1, done.stderr
    assert re.search(r"Missed triggers +1 of 2\nWrong triggers +1 of 1", done.stdout)
    assert re.search(r"(?s)\nMissed triggers\n\n2 draft.*\nWrong triggers\n\n3 plot", done.stdout)
    assert len(server.requests) == len(QUERIES)
    sent = json.dumps(server.requests[0].body)
    assert "- charts: Plot data: any kind." in sent
    assert "Hidden" not in sent and "The body" not in sent
    shown = json.loads(harness("show", "workspaces/notes-triggers", "--json").stdout)
    assert {group["pattern"] for group in shown["groups"]} == {"missed_trigger", "wrong_trigger"}


@pytest.mark.slow
def test_try_judges_an_edited_description(harness, serve):
    serve(by_first_word)
    write()
    write_files({"good.md": skill("Jot or Draft things."), "wide.txt": "Jot, Draft or Plot."})
    for edit, outcome in (("good.md", "keep"), ("wide.txt", "regression")):
        done = harness("try", FILE, "-m", "haiku", "--prompt", edit, "--json")
        assert json.loads(done.stdout)["decision"]["outcome"] == outcome


def test_optimize_writes_only_the_description(harness, serve):
    serve(by_first_word)
    write()
    done = harness("optimize", FILE, "-m", "haiku", "--editor", "sonnet", "--apply")
    assert done.returncode == 0, done.stdout + done.stderr
    assert Path("skills/notes/SKILL.md").read_text() == skill('"Jot or Draft: things."')


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (("Skill", {"skill": "/notes"}), "fail"),
        (("Skill", {"skill": "office:Notes the sales"}), "fail"),
        (("Skill", {"command": "/notes"}), "fail"),
        (("notes", {}), "fail"),
        (("Skill", {"skill": "charts", "args": "notes"}), "pass"),
        (("Skill", {"skill": "/notes-archive"}), "pass"),
    ],
)
@pytest.mark.slow
def test_any_spelling_of_the_skill_is_a_wrong_trigger(harness, serve, call, status):
    serve(lambda request: Answer(calls=[call]))
    write(QUERIES[2:])
    [trial] = json.loads(harness("run", FILE, "-m", "haiku", "--json").stdout)["trials"]
    assert trial["status"] == status
    assert status == "fail" or json.dumps(call[1]) in trial["verdicts"][0]["evidence"]


@pytest.mark.slow
def test_try_does_not_say_to_copy_a_description_over_the_skill(harness, serve):
    serve(by_first_word)
    write()
    write_files({"good.txt": "Jot or Draft things."})
    said = " ".join(harness("try", FILE, "-m", "haiku", "--prompt", "good.txt").stdout.split())
    assert "Make that the `description` in skills/notes/SKILL.md" in said


def test_all_takes_queries_under_skill_creators_name():
    write()
    renamed = FILE.rename(FILE.with_name("eval_set.json"))
    assert all_suites(None) == [renamed]


def test_queries_that_pass_have_no_assertions_to_audit(harness, serve):
    serve(by_first_word)
    write(description="Jot or Draft things.")
    done = harness("run", FILE, "-m", "haiku")
    assert (done.returncode, "harness audit" in done.stdout) == (0, False)
