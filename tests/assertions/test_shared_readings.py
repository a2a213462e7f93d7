"""Cases share what a sentence means only where nothing that they differ in could change it."""

from datetime import datetime

import pytest

from harness.assertions.grader import Grader
from harness.core.suite import Case, MockRule, Suite, Tool
from tests.assertions.support import TOOLS


def keeping(collection):
    return {"mocks": {"create_task": [MockRule(action="create", value=collection)]}}


def at(now):
    return {"now": datetime.fromisoformat(now)}


def grader_of(sentence, *variations):
    cases = [
        Case(id=n, name=str(n), prompt="Hello", expectations=[sentence], **own)
        for n, own in enumerate(variations)
    ]
    return Grader(Suite(name="suite", cases=cases, tools=TOOLS)), cases


@pytest.mark.parametrize(
    ("sentence", "fitting", "unfit"),
    [
        ("state tasks has 1 items", keeping("tasks"), keeping("notes")),
        ("state tasks has 1 items", {"state": {"tasks": []}}, {"state": {"notes": []}}),
        ("book was called", {"tools": [Tool(name="book")]}, {"tools": [Tool(name="pay")]}),
        ("create_task title is on tomorrow", at("2026-03-27T09:00Z"), {}),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_sentence_is_checked_against_each_cases_own(sentence, fitting, unfit, order):
    grader, cases = grader_of(sentence, *[fitting, unfit][::order])
    assert [bool(grader.problems(case)) for case in cases][::order] == [False, True]


def test_cases_that_differ_only_in_their_answers_read_a_sentence_once():
    answers = ({"mocks": {"search": [MockRule(action="returns", value=[n])]}} for n in range(2))
    grader, cases = grader_of("search q is milk", *answers)
    first, second = (grader.assertions(case)["search q is milk"] for case in cases)
    assert first is second
