"""Model-labelled sentences, written without sight of the grammar, and the verdicts due to them."""

import json
import random
import re
from collections import Counter
from pathlib import Path

import pytest

import harness
from benchmarks.sentences import scores
from harness.assertions.grader import Grader
from harness.core.suite import Tool
from harness.suites.loading import load_suite
from tests.assertions.support import suite_of

SAMPLES = Path(__file__).with_name("samples")
FIRST = SAMPLES / "set-0"
# How many of each set's sentences are refused today. A change may only lower these.
REFUSED = json.loads(SAMPLES.with_name("refused.json").read_text("utf-8"))
TOOLS = json.loads((FIRST / "tools.json").read_text("utf-8"))
VERDICTS = list(map(json.loads, (FIRST / "verdicts.jsonl").read_text("utf-8").splitlines()))


def each_set():
    """The first and the newest eight run in `make test`, and the rest in `make test-full`."""
    first, *others = sorted(SAMPLES.iterdir(), key=lambda folder: int(folder.name[4:]))
    return [
        first,
        *(pytest.param(one, marks=pytest.mark.slow) for one in others[:-8]),
        *others[-8:],
    ]


@pytest.mark.parametrize("folder", each_set(), ids=lambda folder: folder.name)
def test_most_are_understood_and_none_is_misread(folder):
    found = list(scores(folder))
    wrong = [one for one in found if one.outcome not in ("understood", "refused")]
    # Whether a call failed can't be told from a log that keeps no results: that is an error.
    assert [one for one in wrong if "does not keep the result" not in one.detail] == []
    assert len(found) == 150
    assert Counter(one.outcome for one in found)["refused"] <= REFUSED[folder.name]


@pytest.mark.parametrize("line", VERDICTS, ids=lambda line: line["sentence"])
def test_verdict(line):
    [found] = harness.check_calls(
        line["calls"],
        line["sentence"],
        response=line["response"],
        tools=TOOLS if line["tools"] else None,
        now=line["now"],
    ).verdicts
    is_denied, _, status = line["want"].rpartition(" ")
    assert (found.status == status) != bool(is_denied), found.evidence
    assert "could not be graded" not in found.evidence


def test_extra_words_change_the_reading_or_are_refused():
    rng, tools = random.Random(1), [Tool.model_validate(tool) for tool in TOOLS]
    extras = [
        "politely",
        "unless asked",
        "if possible",
        "wrongly",
        "by mistake",
        "or else",
        "(ideally)",
    ]
    for line in (FIRST / "natural.jsonl").read_text("utf-8").splitlines():
        plain = json.loads(line)["sentence"]
        words = plain.split()
        places = [rng.randint(0, len(words)) for _ in extras]
        longer = [
            " ".join([*words[:n], extra, *words[n:]])
            for n, extra in zip(places, extras, strict=True)
        ]
        suite = suite_of(plain, *longer, suite={"tools": tools}, now="2026-03-27T09:00:00Z")
        readings = Grader(suite).explanations(suite.cases[0])
        assert [one for one in longer if one in readings and readings[one] == readings[plain]] == []


@pytest.mark.corpus
def test_public_prose_is_read_only_where_it_plainly_names_a_call_or_a_value(corpus):
    read = set()
    for path in (corpus / "evals-json").glob("*.json"):
        suite = load_suite(path)
        grader = Grader(suite)
        read |= {sentence for case in suite.cases for sentence in grader.assertions(case)}
    read = {sentence for sentence in read if not sentence.startswith("judge:")}
    plain = re.compile(r"Agent (calls|does not call) [a-z]+_\w+\b|The output includes the value \d")
    assert 0 < len(read) <= 4
    assert all(map(plain.match, read))
