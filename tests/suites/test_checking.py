import pytest

from harness.suites.checking import check_suite

TOOLS = [{"name": "create_task", "input_schema": {"properties": {"title": {"type": "string"}}}}]


@pytest.fixture(autouse=True)
def skill(isolated, write):
    return write("skill/SKILL.md", "Go.")


def test_a_missing_prompt_is_a_note(load, skill):
    skill.unlink()
    [note] = check_suite(load(tools=TOOLS))
    assert (note.severity, "no system prompt" in note.what) == ("note", True)


def test_a_sentences_problem_has_its_line_even_among_chosen_cases(load):
    suite = load({}, {"assertions": [{"text": "create_task titel present"}]}, tools=TOOLS)
    [problem] = check_suite(suite.model_copy(update={"cases": suite.cases[1:]}))
    assert problem.where.endswith("evals.json:29 (evals[1].assertions[0])")
    assert (problem.case, "title" in problem.mend) == ("eval-2", True)


def test_the_suites_sentence_is_told_once_and_each_cases_own_every_time(load):
    own = {"expectations": ["create_tsk was called"]}
    problems = check_suite(load(own, own, {}, tools=TOOLS, expectations=["is kind"]))
    assert [problem.case for problem in problems] == ["eval-1", None, "eval-2"]


def test_a_judge_takes_prose(load):
    suite = load({"expectations": ["The reply is polite"]}, tools=TOOLS)
    assert len(check_suite(suite)) == 1
    assert check_suite(suite, judge_prose=True) == []


def test_loading_and_mock_problems_are_each_told_once(load):
    suite = load({"expectations": []}, {"mocks": {"create_tsk": {"returns": 1}}}, tools=TOOLS)
    assert [problem.case for problem in check_suite(suite)] == ["eval-1", "eval-2"]


@pytest.mark.parametrize(("system", "message"), [("It is {NOW}.", "Hi"), ("Go.", "It is {NOW}.")])
def test_now_needs_a_clock(load, write, system, message):
    write("skill/SKILL.md", system)
    [problem] = check_suite(load({"prompt": message}, tools=TOOLS))
    assert "no clock" in problem.what
    assert check_suite(load({"prompt": message}, tools=TOOLS, now="2026-03-28")) == []


def test_an_empty_prompt_is_a_note(load, skill):
    skill.write_text("---\nname: skill\n---\n")
    [note] = check_suite(load(tools=TOOLS))
    assert (note.severity, "is empty" in note.what) == ("note", True)
