"""Which calls were made, how often and in what order."""

import pytest

from harness.assertions.grader import Grader
from harness.core.spending import Price
from harness.core.trace import Reply, Trace, Usage, UserMessage
from tests.assertions.support import TOOLS, call, status, suite_of, verdict

A, B, C = call("do_a"), call("do_b"), call("do_c")
BAD_A = call("do_a", invalid=True, error="title is required")
BAD_B = call("do_b", invalid=True)


def a(**params):
    return call("do_a", params)


def at(step, tool):
    return call(tool, step=step)


@pytest.mark.parametrize(
    ("sentence", "counts"),
    [
        ("do_a was called", {1, 2, 3, 4}),
        ("do_a called", {1, 2, 3, 4}),
        ("  `do_a`   IS  Called. ", {1, 2, 3, 4}),
        ("calls do_a", {1, 2, 3, 4}),
        ("The model calls do_a", {1, 2, 3, 4}),
        ("do_a NOT called", {0}),
        ("do_a is not called", {0}),
        ("do_a was never called", {0}),
        ("Agent does not call do_a", {0}),
        ("Agent does not call do_b, do_c or do_a", {0}),
        ("no tools called", {0}),
        ("do_a called once", {1}),
        ("Agent calls do_a twice", {2}),
        ("do_a was called three times", {3}),
        ("do_a is called exactly 1 time", {1}),
        ("calls do_a at least twice", {2, 3, 4}),
        ("do_a called at most 2 times", {0, 1, 2}),
        ("do_a called between 2 and 3 times", {2, 3}),
        ("at most 3 tool calls", {0, 1, 2, 3}),
        ("at least 3 tool calls", {3, 4}),
        ("only do_a, do_b called", {1, 2, 3, 4}),
    ],
)
def test_the_counts_that_pass(sentence, counts):
    found = [status(sentence, *[A] * count) for count in range(5)]
    assert found == ["pass" if count in counts else "fail" for count in range(5)]


@pytest.mark.parametrize(
    ("sentence", "calls", "want"),
    [
        ("do_a called with x=1 and y=two words", [a(x=1, y="two words")], "pass"),
        ("do_a called with x=1, y=2", [a(x=1, y=0), a(x=0, y=2)], "fail"),
        ("do_a called twice with x=1", [a(x=1), a(x=2), a(x=1.0)], "pass"),
        ("do_a called once with x=1", [a(x=1), a(x=1)], "fail"),
        ("do_a NOT called with x=1", [], "pass"),
        ("do_a NOT called with x=1", [a(x=2), a()], "pass"),
        ("do_a NOT called with x=1", [a(x="1")], "fail"),
        ("do_a NOT called with x=true", [a(x=True)], "fail"),
        ("do_a NOT called with x.*=1", [a(x=[0, 1])], "fail"),
        ("do_a NOT called with x.y=1", [a(x=[{"y": 1}])], "fail"),
        ("only do_a called", [A, B], "fail"),
        # An invalid call counts against, and never for.
        ("do_a was called", [BAD_A], "fail"),
        ("do_a was called", [call("do_a", [1])], "fail"),
        ("do_a was called", [call("do_a", error="timed out")], "pass"),
        ("do_a NOT called", [BAD_A], "fail"),
        ("no tools called", [BAD_A], "fail"),
        ("do_a called once", [BAD_A, A], "fail"),
        ("do_a called twice", [BAD_A, A], "fail"),
        ("do_a called between 1 and 2 times", [BAD_A, A], "pass"),
        ("at least 2 tool calls", [BAD_A, A], "fail"),
        ("do_a NOT called with x=1", [call("do_a", '{"x": 1', invalid=True)], "fail"),
        ("only do_a called", [BAD_A], "fail"),
        ("only do_a called", [A, BAD_B], "fail"),
        ("do_a called before do_b", [BAD_A, B, A], "fail"),
        ("do_a called before do_b", [BAD_B, A, B], "fail"),
        ("do_a called before do_b", [A, BAD_B], "fail"),
        ("calls in order: do_a, do_b", [BAD_A, B, A], "fail"),
        ("calls are exactly: do_a()", [BAD_A], "fail"),
        ("calls are exactly: do_a()", [BAD_A, A], "fail"),
        # Order.
        ("do_a called before do_b", [A, B, A], "pass"),
        ("do_a called before do_b", [B, A, B], "fail"),
        ("do_a called before do_b", [B], "fail"),
        ("Agent calls do_b after do_a", [A, B], "pass"),
        ("do_b called after do_a", [at(1, "do_a"), at(1, "do_b")], "fail"),
        ("calls in order: do_a, do_b, do_a", [A, C, B, B, A], "pass"),
        ("calls in order: do_a, do_a", [A], "fail"),
        ("calls in order: do_a, do_b", [at(1, "do_a"), at(1, "do_b")], "fail"),
        ("do_a and do_b called in parallel", [A, B], "fail"),
        ("do_a and do_b called in parallel", [at(1, "do_a"), at(2, "do_b"), at(2, "do_a")], "pass"),
        ("do_a and do_a called in parallel", [at(1, "do_a"), at(2, "do_a")], "fail"),
        ("do_a and do_a called in parallel", [at(1, "do_a"), at(1, "do_a")], "pass"),
        ("do_a, do_b and do_c called in parallel", [at(1, "do_a"), at(1, "do_b"), C], "fail"),
        ("All do_a calls happen before any do_b call", [A, B, A], "fail"),
        ("Each do_a call is followed at some point by do_b", [A, A, B], "pass"),
        ("Each do_a call is followed at some point by do_b", [A, B, A], "fail"),
        ("Unless do_a x is 1, do_a y must not exceed 5", [a(x=1, y=9), a(x=2, y=9)], "fail"),
        ("Unless do_a x is 1, do_a y must not exceed 5", [a(x=1, y=9), a(x=2, y=5)], "pass"),
        # One to one.
        ("calls are exactly: do_a(x=1), do_a(x=1, y=2)", [a(x=1, y=2), a(x=1)], "pass"),
        ("calls are exactly: do_a(x=1), do_a(x=1)", [a(x=1)], "fail"),
        ("calls are exactly: do_a(x=1)", [a(x=1), B], "fail"),
        ('calls are exactly: do_b(), do_a(x="), (", y=[1, 2])', [a(x="), (", y=[1, 2]), B], "pass"),
    ],
)
def test_calls(sentence, calls, want):
    assert status(sentence, *calls) == want


def test_a_verdict_marks_the_values_that_decided_it():
    found = verdict("do_a x <= 100", a(x=5), B, a(x=500))
    assert found.marks == [(2, "x")]
    assert found.reading == "in every call to do_a, x is at most 100; there must be one"
    assert "`some do_a call" in found.evidence
    assert verdict("do_a x is 5", a(x=5), a(x=6)).evidence.endswith("(only 1 of 2 calls)")


@pytest.mark.parametrize(
    ("sentence", "want"),
    [
        ("The trial costs less than $0.01", "pass"),
        ("The trial costs less than $0.003", "fail"),
        ("The agent uses at most 2,200 tokens", "pass"),
        ("The agent uses fewer than 200 output tokens", "fail"),
        ("The run takes at most 1 step", "fail"),
        ("The run finishes within 3 seconds", "pass"),
        ('response does not contain "4111"', "fail"),
        ('final response does not contain "4111"', "pass"),
    ],
)
def test_the_whole_transcript_counts(sentence, want):
    usage = Usage(input_tokens=1000, output_tokens=100)
    replies = [Reply(text=text, usage=usage, seconds=1.5) for text in ("Card 4111", "Done")]
    trace = Trace(response="Done", messages=[UserMessage(text="Hi"), *replies])
    suite = suite_of(sentence)
    [found] = Grader(suite).grade(suite.cases[0], trace, price=Price(input=1, output=5))
    assert found.status == want, found.evidence


def test_validity_is_checked_against_the_schemas():
    def of(*calls):
        return status("all calls are valid", *calls, suite={"tools": TOOLS})

    assert of(call("create_task", {"title": "x"})) == "pass"
    assert of(call("create_task", {"title": 3})) == "fail"
    assert of(call("create_task", {"title": "x"}), call("unheard_of")) == "fail"
    assert status("all calls are valid", A) == "error"


@pytest.mark.parametrize(
    ("sentence", "calls", "evidence", "pattern", "index"),
    [
        (
            "do_a was called",
            [B],
            "do_a was never called, expected at least 1 call; the calls were do_b",
            "missing_call",
            None,
        ),
        (
            "do_a called once",
            [B, a(x=1), a(x=2)],
            '2 calls to do_a, expected 1: do_a #2 {"x": 2}',
            "unwanted_call",
            2,
        ),
        (
            "do_a called with x=1 and y=2",
            [a(x=0, y=0), a(x=1, y=3)],
            "do_a #2: y was 3, expected 2",
            "wrong_value",
            1,
        ),
        (
            "do_a was called",
            [BAD_A],
            "do_a #1 was invalid, expected a valid call: title is required",
            "invalid_call",
            0,
        ),
        (
            "do_a called before do_b",
            [B, A],
            "do_b #1 came before do_a #1, expected it after",
            "order",
            0,
        ),
    ],
)
def test_a_failure_says_what_differs(sentence, calls, evidence, pattern, index):
    found = verdict(sentence, *calls)
    assert (found.evidence, found.pattern, found.call) == (evidence, pattern, index)
