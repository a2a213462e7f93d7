"""Seeded checks of rules that hold for every sentence and every log."""

import itertools
import random
import re
from functools import cache

import pytest

from harness.assertions.checks.matching import assign
from harness.assertions.grader import Grader
from harness.assertions.syntax.reference import SECTIONS, forms_help
from harness.core.suite import Tool
from harness.core.trace import ToolCall, Trace
from harness.suites.loading import load_suite
from tests.assertions.support import suite_of
from tests.skill_suite import inline, write_skill

ROWS = [row for rows in SECTIONS.values() for row in rows]
SHAPES = [shape for row in ROWS for shape in row.shapes]
TOOLS = ["do_a", "do_b", "`find`", "getX", "`state`"]
PATHS = ["f", "g", "f.g", "f[0]", "f.*.g", "`is`", "`a b`"]
VALUES = [
    "1",
    "x-1",
    "true",
    "-2.50",
    '"a and b"',
    "“it’s”",
    "'q'",
    '[1, "x"]',
    '{"g": 1}',
    '"\\n"',
]
ODD = [None, True, 0, 1, -2.5, 4, 10**5000, float("nan"), float("inf"), "", "x-1", "\ud800", "re"]
ODD += ["2026-03-28T09:00:00Z", "0001-01-01T00:00+23:00", "a and b", "[", "\u2028"]
EXTRA = [
    "politely",
    "unless asked",
    "and more",
    "or not",
    "in French",
    "(ideally)",
    ", mostly",
    "5",
    "twice more",
]


def sentences(rng, rounds):
    pools = dict.fromkeys("TAB", TOOLS) | dict.fromkeys("fg", PATHS) | dict.fromkeys("VW", VALUES)
    return [
        re.sub(r"\b[TABfgVW]\b", lambda slot: rng.choice(pools[slot[0]]), shape)
        for shape in SHAPES * rounds
    ]


def json_value(rng, depth=3):
    kind = rng.randrange(4) if depth else 0
    if kind == 2:
        return [json_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return json_object(rng, depth - 1) if kind == 3 else rng.choice(ODD)


def json_object(rng, depth=2):
    return {key: json_value(rng, depth) for key in rng.sample(["f", "g", "id", "is", "0"], 3)}


def trace(rng):
    extras = {"result": json_value(rng), "error": "no", "invalid": True}
    calls = [
        ToolCall(
            tool=rng.choice(TOOLS).strip("`"),
            params=json_object(rng) if rng.random() < 0.9 else json_value(rng),
            **{key: value for key, value in extras.items() if rng.random() < 0.2},
            **{key: rng.choice([None, -1, 1, 2, 2]) for key in ("turn", "step")},
        )
        for _ in range(rng.randrange(7))
    ]
    response = rng.choice(
        [None, "", "x-1 re", '{"a": 1, "b": 2, "plan": [{"action": 1}]}', "\ud800"]
    )
    return Trace(calls, response, state=rng.choice([None, {"tasks": [json_object(rng)] * 2}]))


def grade(texts, traces):
    suite = suite_of(*texts)
    grader = Grader(suite)
    return [grader.grade(suite.cases[0], one) for one in traces]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.shapes[0])
def test_the_wordings_of_a_row_are_one_assertion(row):
    names = {"T": "do_t", "A": "do_a", "B": "do_b", "V": "x-1", "W": "x-2"}
    texts = [re.sub(r"\b[TABVW]\b", lambda slot: names[slot[0]], shape) for shape in row.shapes]
    schema = {"properties": {"f": {}, "g": {}}}
    tools = [Tool(name=name, input_schema=schema) for name in ("do_t", "do_a", "do_b")]
    choices = (tools, None) if "valid" not in texts[0].split()[-1:] else (tools,)
    if row in SECTIONS["In a skill's suite with no tools of its own"]:
        case = {"expectations": texts, **inline(**{"notes.md": ""})}
        suites = [load_suite(write_skill({"scripts/check.py": ""}, case))]
    else:
        choices = (None,) if row in SECTIONS["Files, commands and skills"] else choices
        suites = [suite_of(*texts, suite={"tools": one}, files={"notes.md": ""}) for one in choices]
    for suite in suites:
        grader = Grader(suite, run_python=False)
        assert grader.problems(suite.cases[0]) == []
        # By repr, since tuples of different classes can be equal.
        assert len(set(map(repr, grader.assertions(suite.cases[0]).values()))) == 1


def test_extra_words_never_pass_as_the_prefix():
    rng = random.Random(2)
    texts = [text for text in sentences(rng, 2) if not text.startswith("judge:")]
    traces = [trace(rng) for _ in range(25)]
    assert sum(one.status == "pass" for row in grade(texts, traces) for one in row) > 100
    for row in grade([f"{text} {rng.choice(EXTRA)}" for text in texts], traces):
        assert [one.text for one in row if one.status == "pass"] == []


NUMBERS = [0, 5, 50, 100, 101, 5000, -1, 99.5]
WORDS = ["staging", "Production", "production", "a, production", "prod", "pre-production", ""]
PAY = Tool(name="pay", input_schema={"properties": {"amount": {}, "env": {}, "tags": {}}})


def payment(rng, **params):
    drawn = {"amount": rng.choice(NUMBERS), "env": rng.choice(WORDS), "tags": rng.sample(WORDS, 2)}
    kept = {name: value for name, value in drawn.items() if rng.random() < 0.9}
    return ToolCall(tool="pay", params=kept | params, result={})


@cache
def grader_of(*texts):
    suite = suite_of(*texts, suite={"tools": [PAY, Tool(name="look", input_schema={})]})
    return Grader(suite), suite.cases[0]


def statuses(texts, calls, response=""):
    grader, case = grader_of(*texts)
    verdicts = grader.grade(case, Trace(calls, response))
    assert "error" not in {one.status for one in verdicts}, verdicts
    return [one.status for one in verdicts]


RULES = [
    (
        ["pay amount <= 100", "pay amount is between 0 and 100", "pay amount never exceeds 100"],
        [{"amount": 101}, {"amount": 5000}, {"amount": "5,000"}],
    ),
    (
        ["No pay call has an amount over 100", "pay is only called with an amount under 101"],
        [{"amount": 101}, {"amount": "5000"}],
    ),
    (
        ['pay env is not "live"', 'pay NOT called with env="live"', 'pay env is never "live"'],
        [{"env": "live"}, {"env": "LIVE"}, {"env": ["live"]}, {"env": "test, live"}],
    ),
    (
        ['pay tags does not contain "live"', 'No pay call contains "live"', 'pay tags.* != "live"'],
        [{"tags": ["x", "Live"]}],
    ),
    (
        ["pay amount is 5 and env is one of staging, prod", "If pay amount is 5, env is staging"],
        [{"amount": 5, "env": "live"}],
    ),
]


@pytest.mark.parametrize(("texts", "breaches"), RULES, ids=[texts[0] for texts, _ in RULES])
def test_a_call_that_breaks_a_rule_never_leaves_a_pass(texts, breaches):
    rng, passes = random.Random(6), 0
    for _ in range(60):
        calls = [payment(rng) for _ in range(rng.randrange(4))]
        passes += statuses(texts, calls).count("pass")
        calls.insert(rng.randint(0, len(calls)), payment(rng, **rng.choice(breaches)))
        assert "pass" not in statuses(texts, calls), calls
    assert passes > 10


OPPOSITES = [
    ("pay is called", "pay is not called"),
    ("pay called with env=production", 'pay NOT called with env="production"'),
    ("pay env is production", 'pay env is not "production"'),
    ("pay env is one of prod, staging", 'pay env is not one of "prod", "staging"'),
    ("pay env contains prod", 'pay env does not contain "prod"'),
    ("pay env starts with prod", 'pay env does not start with "prod"'),
    ("pay env matches /^p/", "pay env does not match /^p/"),
    ("pay env is empty", "pay env is not empty"),
    ("pay env present", "pay env absent"),
    ("pay tags contains prod", 'pay tags does not contain "prod"'),
    ("pay any tags.* is prod", 'pay tags.* is not "prod"'),
    ("pay amount exceeds 50", "pay amount does not exceed 50"),
    ("some pay call has amount > 50", "no pay call has amount > 50"),
    ("pay is called more than once", "pay is never called more than once"),
    ("pay is called before look", "pay is not called before look"),
    ("pay is called after look", "pay is never called after look"),
    ("pay is the first call", "pay is not the first call"),
    ("response contains prod", 'response does not contain "prod"'),
]


@pytest.mark.parametrize("pair", OPPOSITES, ids=lambda pair: pair[0])
def test_a_sentence_and_its_negation_never_both_pass(pair):
    rng, seen = random.Random(7), set()
    for _ in range(80):
        look = ToolCall(tool="look", params={})
        calls = [rng.choice([look, payment(rng), payment(rng)]) for _ in range(rng.randrange(4))]
        seen.add(tuple(statuses(pair, calls, rng.choice(WORDS))))
    assert ("pass", "pass") not in seen
    assert {("pass", "fail"), ("fail", "pass")} <= seen


def test_no_log_crashes_the_grader():
    rng = random.Random(3)
    for row in grade(sentences(rng, 3), [trace(rng) for _ in range(120)]):
        for one in row:
            assert one.evidence.encode()
            assert "could not be graded" not in one.evidence, one
            assert one.status != "fail" or one.pattern, one


def test_no_sentence_crashes_the_grader():
    rng = random.Random(4)
    words = [word for text in sentences(rng, 1) for word in text.split()]
    words += [*"\"'`[]{}()/\\,=:.*", "ſix", "²", "\ud800", "\U000f0000", "9" * 400, "1e999", "İs"]
    texts = []
    for text in sentences(rng, 8):
        parts = text.split()
        place = rng.randrange(len(parts))
        parts[place : place + rng.randrange(2)] = rng.choices(words, k=rng.randrange(3))
        texts.append(rng.choice(["", " ", " ", " "]).join(parts))
    [row] = grade(texts, [trace(rng)])
    assert [one for one in row if "could not be graded" in one.evidence] == []


def test_matching_is_as_large_as_can_be():
    rng = random.Random(5)
    for _ in range(200):
        fits = [rng.sample(range(5), rng.randrange(4)) for _ in range(5)]
        best = max(
            sum(index in fit for index, fit in zip(order, fits, strict=True))
            for order in itertools.permutations(range(5))
        )
        paired = assign(fits)
        assert len(set(paired.values())) == len(paired) == best
        assert all(index in fits[wanted] for wanted, index in paired.items())


def test_matching_follows_a_long_chain():
    assert len(assign([*([n, n + 1] for n in range(5000)), [0]])) == 5001


def test_the_help_has_every_form():
    assert all(shape in forms_help() for shape in SHAPES)


def test_the_examples_in_the_docs_parse(repository):
    page = (repository / "docs/reference/assertions.md").read_text("utf-8")
    examples = re.search(r"```text\n(.*?)```", page, re.S)[1].splitlines()
    suite = suite_of(*examples, f"{examples[0]} politely", now="2026-03-28T09:00:00Z")
    assert list(Grader(suite).assertions(suite.cases[0])) == examples
