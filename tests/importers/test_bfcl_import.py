import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.importers.formats import ImportRequest, import_files
from tests.loopback import Answer


@pytest.fixture
def bfcl(samples):
    def run(**options):
        files = {name: [samples / f"bfcl-{name}.json"] for name in ("cases", "answers", "results")}
        return import_files(
            ImportRequest("bfcl", Path("out"), **files | {"models": ["a"]} | options)
        )

    return run


def test_results_are_graded_by_bfcls_rules(bfcl, save, harness):
    bfcl()
    failed = {"id": "relevance_0", "result": "Error during inference: 529"}
    bfcl(results=[save("b.json", failed)], models=["b"])
    trials = json.loads(harness("grade", "out", "--json").stdout)["trials"]
    assert {(t["case"], t["status"]) for t in trials if t["model"] == "a"} == {
        ("parallel_0", "pass"),
        ("simple_0", "fail"),
        ("relevance_0", "pass"),
    }
    assert [t["status"] for t in trials if t["model"] == "b"] == ["error"] * 3


def test_cases_alone_make_a_sound_suite_that_later_results_share(bfcl, harness):
    written = bfcl(results=[], models=[]).written
    assert written.run is None
    [tool] = json.loads(written.cases_file.read_text("utf-8"))["evals"][0]["tools"]
    assert tool["name"] == "tasks_create"
    assert tool["input_schema"]["properties"]["at"] == {
        "type": "array",
        "items": {"type": "number"},
    }
    checked = json.loads(harness("check", "out", "--json").stdout)
    assert (checked["cases"], checked["problems"]) == (3, [])
    assert bfcl().written.cases_file == written.cases_file


@pytest.mark.slow
def test_the_suite_runs_and_only_the_first_reply_counts(bfcl, serve, harness):
    def respond(request):
        if "moon" in request.prompt or request.step > 1:
            return "Done."
        if "two hours" in request.prompt:
            return Answer(calls=[("tasks_create", {"owner": "zoë", "hours": 2})])
        return Answer(calls=[("tasks_create", {"owner": ["Zoë", "Bob"][request.step]})])

    serve(respond)
    bfcl(results=[], models=[])
    trials = json.loads(harness("run", "out", "--models", "haiku", "--json").stdout)["trials"]
    statuses = {trial["case"]: trial["status"] for trial in trials}
    assert statuses == {"parallel_0": "fail", "simple_0": "pass", "relevance_0": "pass"}


def test_someone_elses_prompt_is_kept(bfcl):
    Path("out").mkdir()
    Path("out/SKILL.md").write_text("Mine.")
    assert json.loads(bfcl().written.cases_file.read_text("utf-8"))["system"] == "../SKILL-2.md"
    assert Path("out/SKILL.md").read_text() == "Mine."


def test_v4(bfcl, save):
    function = {"name": "a.b", "parameters": {"type": "dict", "properties": {}}}
    question = [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}]]
    names = ("live_simple_0-0-0", "live_relevance_0", "live_irrelevance_0")
    cases = save(
        "c.json", *({"id": n, "question": question, "function": [function]} for n in names)
    )
    answers = save("a.json", {"id": names[0], "ground_truth": [{"a.b": {}}]})
    grid = bfcl(cases=[cases], answers=[answers], results=[], models=[]).grid
    assert grid.cases[0].prompt == "system: Be brief.\n\nGo."
    assert [case.expectations for case in grid.cases] == [
        ['bfcl-v4: [{"a_b": {}}]'],
        ['bfcl-v4: "any call"'],
        ["no tools called"],
    ]


def test_a_forgotten_answers_file_is_not_taken_for_no_call(bfcl, harness):
    def statuses():
        trials = json.loads(harness("grade", "out", "--json").stdout)["trials"]
        return [trial["status"] for trial in trials]

    [note] = bfcl(answers=[]).source.notes
    assert "--answers" in note
    assert statuses() == ["error", "error", "pass"]
    bfcl()
    assert statuses() == ["pass", "fail", "pass"]


def test_the_answers_of_another_category_are_refused(bfcl, save):
    with pytest.raises(HarnessError, match="parallel_0 has no answer"):
        bfcl(answers=[save("a.json", {"id": "other_0", "ground_truth": {}})])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"id": "relevance_0", "result": "[tasks.create(owner='Bob')]"}, "prompting mode"),
        ({"id": "relevance_0", "result": None}, "text or a list"),
        ({"id": "relevance_0", "result": [{"name": "a", "arguments": {}}]}, "a call is"),
        ({"id": "relevance_0"}, "no 'result'"),
        ({"id": "other_0", "result": []}, "none of its ids"),
    ],
)
def test_results_that_are_not_understood(record, message, bfcl, save):
    with pytest.raises(HarnessError, match=message):
        bfcl(results=[save("r.json", record)])
    assert not Path("out").exists()


def test_cases_without_answers_are_not_mistaken_for_others_with_their_question(bfcl, save):
    def cases_file(name):
        cases = save("c.json", {"id": name, "question": "Go.", "function": []})
        return bfcl(cases=[cases], answers=[], results=[result(name)]).written.cases_file.name

    def result(name):
        return save("r.json", {"id": name, "result": "No."})

    assert cases_file("simple_0") == cases_file("simple_0") != cases_file("multiple_0")
