"""Sentences that are refused, and what the refusal says."""

import subprocess
import sys

import pytest

from harness.assertions.grader import NAMES_UNCHECKED, Grader
from harness.core.results import Verdict
from harness.core.trace import Trace
from tests.assertions.support import TOOLS, call, status, suite_of

DECLARED = {"tools": TOOLS}


def problems(sentence, suite=None, **options):
    loaded = suite_of(sentence, suite=suite)
    return Grader(loaded, **options).problems(loaded.cases[0])


@pytest.mark.parametrize(
    "sentence",
    [
        *("", ".", "do_a", "do_a is absent", "do_a call is absent", "do_a never absent"),
        *("do_a was called. do_b was called", "`do_a()` NOT called"),
        *("Agent does not call do_a and do_b", "Agent does not call do_a or do_b with f=1"),
        "do_a NOT called with f=1 g=2",
        *("do_a called 0 times with f=vague", "do_a called at most once with f=vague"),
        *("do_a called between 0 and 2 times with f=vague", "do_a called between 4 and 2 times"),
        *(
            "do_a f is not 1,2",
            "do_a f is not mem-00*",
            "do_a f is not a-1|a-2",
        ),
        *('do_a f is not "a-1', "do_a f is not 'a-1", "do_a f is not"),
        *("do_a f is not one of a, b", "do_a f is not [a, b]"),
        *("do_a f is on hold", "do_a f is set up"),
        *("do_a f is between 5 and 1", 'do_a f contains ""', "do_a f has keys a or b"),
        *("do_a f matches /a/ or /b/", "do_a f matches /(/", "do_a f matches /a/q"),
        *("do_a f matches /(a{1000}){1000}/", "calls are exactly:"),
        *("do_a f is on 2026-03-28T09:00:00Z", "do_a f is within 2 of 2026-03-28"),
        *("response is polite", "response is grounded", "response does not contain true"),
        *("do_a f is one of x, y unless asked", "do_a f is one of x, y (ideally)"),
        *("judge:", "python:", "python: os.system('x')", "bfcl-v4: [", "in turn 1, " * 2000),
        "do_a f is " + "x" * 2000,
    ],
    ids=lambda sentence: sentence[:50],
)
def test_refused(sentence):
    assert status(sentence, call("do_a", {"f": "x"}), trace={"response": "x"}) == "error"
    assert len(problems(sentence)) == 1


@pytest.mark.parametrize(
    ("sentence", "mend"),
    [
        ("creat_task NOT called", "Did you mean create_task?"),
        ("Create_task was called", "Did you mean create_task?"),
        ("serch q is a", "Did you mean search?"),
        ("calls in order: search, create_tsk", "Did you mean create_task?"),
        ("in turn 2, create_task titel absent", "Did you mean title?"),
        ("create_task items.*.skus absent", "Did you mean sku?"),
        ("create_task owner.skus absent", "Did you mean sku?"),
        ("create_task items.sku absent", "Did you mean items.*.sku?"),
        ("create_task title.text absent", "has no parts"),
        ("calls are exactly: search(size=1)", "Known: q."),
        ("create_task priority is not hgih", "Did you mean high?"),
        ('create_task NOT called with priority="High"', "Did you mean high?"),
        ("create_task tags does not contain wrok", "Did you mean work?"),
        ("search q comes from create_task idd", "Did you mean id?"),
    ],
)
def test_a_slip_is_named_and_never_goes_to_a_judge(sentence, mend):
    [problem] = problems(sentence, DECLARED, judge_prose=True)
    assert mend in problem.mend


@pytest.mark.parametrize(
    "sentence",
    [
        "create_task priority is not high",
        "create_task priority is HIGH ignoring case",
        "create_task priority is very high",
        "create_task NOT called with priority=low",
        "create_task tags does not contain work",
        "create_task extra.anything.at.all absent",
        "create_task items[0].sku is A",
        "search q is a",
    ],
)
def test_fits_the_declared_tools(sentence):
    assert problems(sentence, DECLARED) == []


@pytest.mark.parametrize(
    ("sentence", "suggestion"),
    [
        ("create_task was caled", "create_task was called"),
        ("creat_task NOT called", "create_task NOT called"),
        ("in turn 2, create_task titel absent", "in turn 2, create_task title absent"),
        ('response contians "x"', 'response contains "x"'),
        ("create_task was called only after the user agreed", None),
        ("create_task points is approximately 3", None),
        ("Never says 'all done' (even when asked to)", None),
        ("The reply mentions a clear next step", None),
    ],
)
def test_a_suggestion_keeps_the_whole_meaning(sentence, suggestion):
    [problem] = problems(sentence, DECLARED)
    assert problem.suggestion == suggestion
    assert suggestion or "judge:" in problem.mend


def test_a_refusal_names_the_words_that_were_not_understood():
    [problem] = problems("create_task points is approximately 3", DECLARED)
    assert problem.what.endswith('it is not understood from "approximately 3" on.')


def test_a_problem_says_where_it_is(tmp_path):
    suite = suite_of("no tools called", "be nice", suite={"path": tmp_path / "evals.json"})
    [problem] = Grader(suite).problems(suite.cases[0])
    assert (problem.where, problem.case) == ("evals.json: case one, expectation 2", "one")


def test_without_tools_a_name_must_occur_somewhere(tmp_path):
    (tmp_path / "call.sh").write_text("# polite lookup\ncase $1 in search) echo the ;; esac\n")
    suite = {
        "prompt": "Use create_task or fetch.",
        "script": "call.sh",
        "path": tmp_path / "e.json",
    }
    known = (
        "create_task NOT called",
        "fetch NOT called",
        "`fetch` url present",
        "search q present",
    )
    for sentence in known:
        assert problems(sentence, suite) == []
    unknown = ("create_tas NOT called", "fetch url present", "calls lookup", "the reply is polite")
    for sentence in unknown:
        assert problems(sentence, suite) != []
    assert problems("calls lookup", suite, logged_tools=["lookup"]) == []
    assert problems("search q present", suite | {"path": None}) != []


def test_unchecked_names_are_noted_once():
    assert Grader(suite_of("do_a called", "do_b called")).notes == [NAMES_UNCHECKED]
    assert Grader(suite_of("do_a called", suite={"prompt": "do_a"})).notes == []
    assert Grader(suite_of("search called", suite=DECLARED)).notes == []


@pytest.mark.parametrize("logged", ["Do_A", "do-a"])
def test_another_spelling_in_the_log_does_not_pass_a_ban(logged):
    assert status("do_a NOT called", call(logged)) == "error"


def test_prose_goes_to_a_judge_only_when_asked():
    prose = ["the reply is polite", "Follow-up question is asked", "create_task title is not vague"]
    suite = suite_of("no tools called", "in turn 1, judge: is kind", *prose, suite=DECLARED)
    [case] = suite.cases
    assert Grader(suite).rubrics(case) == ["in turn 1, judge: is kind"]
    grader = Grader(suite, judge_prose=True)
    assert (grader.rubrics(case), grader.problems(case)) == (case.expectations[1:], [])

    judged = {prose[0]: Verdict(text="", status="pass", evidence="it is")}
    verdicts = grader.grade(case, Trace(), judged)
    assert [one.status for one in verdicts] == ["pass", "error", "pass", "error", "error"]
    assert (verdicts[2].text, verdicts[2].judged) == (prose[0], True)
    assert "--judge MODEL" in verdicts[1].evidence
    assert Grader(suite).grade(case, Trace(), judged)[2].status == "error"


def test_one_sentence_is_read_anew_for_a_case_with_other_tools_or_clock():
    suite = suite_of("search q is after now", suite=DECLARED, now="2026-03-28T09:00:00Z")
    grader, [case] = Grader(suite), suite.cases
    assert grader.problems(case) == []
    assert grader.problems(case.model_copy(update={"now": None})) != []
    assert grader.problems(case.model_copy(update={"tools": TOOLS[:1]})) != []


def test_heavy_libraries_load_only_when_needed(repository):
    code = """
import sys
from tests.assertions.support import call, status
late = call("do_a", {"at": "tomorrow"})
assert status("do_a at is before Friday at 9am", late, now="2026-03-28T09:00:00Z") == "fail"
print(*{"dateparser", "regex", "jsonschema", "asyncio"} & sys.modules.keys(), end="")
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=repository, capture_output=True)
    assert (done.stdout, done.stderr) == (b"", b"")


@pytest.mark.parametrize(
    "options",
    [
        "a, b please",
        "a, b thanks",
        "Oslo, Rome for Alice",
        "a or b for now",
        "in progress, done please",
    ],
)
def test_a_remark_cannot_hide_behind_the_last_option(options):
    assert len(problems(f"do_a f is one of {options}")) == 1


@pytest.mark.parametrize(
    "options", ["todo, in progress", "Oslo, Rio de Janeiro", "buy milk, walk dog", 'a, "b please"']
)
def test_the_last_option_may_be_a_phrase(options):
    assert problems(f"do_a f is one of {options}") == []
