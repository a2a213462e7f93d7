"""Model-labelled sentences, written without sight of the grammar, and the verdicts due to them."""

import json
from collections import Counter
from pathlib import Path

import pytest

import harness
from benchmarks.sentences import scores

SAMPLES = Path(__file__).with_name("samples")
FIRST = SAMPLES / "set-0"
TOOLS = json.loads((FIRST / "tools.json").read_text("utf-8"))
VERDICTS = list(map(json.loads, (FIRST / "verdicts.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("folder", sorted(SAMPLES.iterdir()), ids=lambda folder: folder.name)
def test_most_are_understood_and_none_is_misread(folder):
    found = list(scores(folder))
    assert [one for one in found if one.outcome not in ("understood", "refused")] == []
    assert Counter(one.outcome for one in found)["understood"] >= 0.9 * len(found) > 0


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
