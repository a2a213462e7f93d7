"""Seeded checks of rules that hold for every sentence and every log."""

import itertools
import random
import re

import pytest

from harness.assertions.checks.matching import assign
from harness.assertions.grader import Grader
from harness.assertions.syntax.reference import SECTIONS, forms_help, forms_markdown
from harness.core.suite import Tool
from harness.core.trace import ToolCall, Trace
from tests.assertions.support import suite_of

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
    "too",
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
    for declared in (tools, None) if "valid" not in texts[0].split()[-1:] else (tools,):
        suite = suite_of(*texts, suite={"tools": declared})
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


def test_the_help_and_the_docs_have_every_form(repository):
    assert all(shape in forms_help() for shape in SHAPES)
    page = (repository / "docs/assertions.md").read_text("utf-8")
    assert forms_markdown() in page, (
        "Paste in harness.assertions.syntax.reference.forms_markdown()."
    )


def test_the_examples_in_the_docs_parse(repository):
    page = (repository / "docs/assertions.md").read_text("utf-8")
    examples = re.search(r"```text\n(.*?)```", page, re.S)[1].splitlines()
    suite = suite_of(*examples, f"{examples[0]} politely", now="2026-03-28T09:00:00Z")
    assert list(Grader(suite).assertions(suite.cases[0])) == examples
