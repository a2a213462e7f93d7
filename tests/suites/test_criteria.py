"""Skills' suites in other runners' terms: graded whole, or refused."""

import json

import pytest

from harness import run
from harness.suites.checking import check_suite
from harness.suites.loading import load_suite
from tests.skill_suite import write_skill


def loaded(files=None, /, **case):
    return load_suite(write_skill(files, evals=[{"prompt": "Go."} | case], builtin_tools=None))


def errors(suite):
    return [one.what for one in check_suite(suite, judge_prose=True) if one.severity == "error"]


def test_other_names_for_the_cases_and_their_parts():
    case = {"query": "Q", "expected_outcome": "E", "input_files": ["a.txt"], "expected_route": 1}
    files = {"evals/files/a.txt": "A"}
    suite = load_suite(write_skill(files, evals=None, test_cases=[case], skill_number=2))
    [case] = suite.cases
    assert (case.prompt, case.expected_output, list(case.workdir)) == ("Q", "E", ["a.txt"])
    assert errors(suite) == []
    assert "expected_ouptut" in errors(loaded(expected_ouptut="E"))[0]


def test_an_input_is_found_only_inside_the_suite(tmp_path):
    files = {"evals/a.txt": "A", "../secret.txt": "S"}
    for name in (f"{tmp_path.name}/skill/evals/a.txt", "renamed/evals/a.txt"):
        assert errors(loaded(files, files=[name], expected="E")) == []
    for name in ("secret.txt", "x/evals/../../secret.txt"):
        assert "there is no file" in errors(loaded(files, files=[name], expected="E"))[0]


def test_the_judge_is_given_every_criterion_and_can_fail_the_case(serve):
    def respond(request):
        if request.tools:
            return "Done."
        verdicts = ["pass", "pass", "fail"]
        return json.dumps({n: {"reason": "So.", "verdict": v} for n, v in enumerate(verdicts, 1)})

    server = serve(respond)
    loaded(expected_output="A plan", success_criteria={"tone": "kind"}, must_not=["Asks twice"])
    [trial] = run("skill", models="haiku", judge="sonnet").summary.trials
    assert (trial.status, len(server.requests)) == ("fail", 2)
    asked = server.requests[1].prompt
    assert "A plan" in asked and "tone: kind" in asked
    assert "free of the fault that this describes (listed under must_not): Asks twice" in asked


@pytest.mark.parametrize(
    ("item", "status"),
    [
        ({"text": "T", "check": {"contains_any": ["nope", "DON"]}}, "pass"),
        ({"text": "T", "check": {"contains_all": ["done", "nope"]}}, "fail"),
        ({"text": "T", "check": {"contains_all": ["one."], "not_matches": ["(?i)^d"]}}, "fail"),
        ({"type": "matches_any", "patterns": ["^x", "(?i)^done"], "weight": 2}, "pass"),
        ({"type": "not_contains", "values": ["nope", "done"]}, "fail"),
        ({"type": "not_contains", "values": ["nope", "d.ne"]}, "pass"),
    ],
)
def test_lists_of_texts_need_no_judge(serve, item, status):
    serve()
    loaded(assertions=[item])
    assert run("skill", models="haiku").summary.trials[0].status == status


def test_an_unknown_object_goes_to_the_judge_whole_unless_the_suite_has_its_own_tools():
    item = {"type": "mentions", "value": "cats", "negate": True}
    assert loaded(assertions=[item]).cases[0].expectations[0].endswith(json.dumps(item))
    assert "not understood" in errors(loaded_with_tools(item))[0]


def loaded_with_tools(item):
    case = {"expectations": [item]}
    return load_suite(write_skill(case=case, tools=[{"name": "ping"}], builtin_tools=None))


@pytest.mark.parametrize(
    "item",
    [
        {"text": "It builds", "script": "check.py"},
        {"type": "skill_invoked", "skill": "other"},
        {"type": "not_tool_called", "tool": "AskUserQuestion"},
        {"type": "not_thinking_contains", "value": "x"},
        {"type": "latency", "max": "2s"},
        {"type": "max_file_count", "path": "src", "max": 2},
        {"type": "command", "run": "true", "expect_exit": 1},
        {"id": "a", "weight": 2},
    ],
)
@pytest.mark.parametrize("key", ["assertions", "checks", "acceptance"])
def test_what_no_judge_could_tell_is_refused(key, item):
    assert len(errors(loaded(**{key: [item]}))) == 1


def test_an_input_object_a_named_assertion_and_brackets_in_prose():
    named = {"text": "loads-notes", "description": "It loads the notes"}
    case = {"input": {"prompt": "Go.", "site": "a"}, "assertions": [named, "Title has [AB-1]"]}
    suite = load_suite(write_skill(evals=[case], builtin_tools=None))
    assert suite.cases[0].prompt == 'Go.\n\n{\n  "site": "a"\n}'
    assert (suite.cases[0].expectations[0], errors(suite)) == ("It loads the notes", [])
