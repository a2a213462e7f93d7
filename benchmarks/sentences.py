"""How many sentences, written without sight of the grammar, are understood as they were meant.

    python -m benchmarks.sentences FOLDER... [--verbose]

A folder has tools.json and a .jsonl file. Each line of that has a `sentence`, a `good` trial that
meets it and a `bad` one that does not, each with `calls` and a `response`.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.assertions.grader import Grader
from harness.core.suite import Case, Suite, Tool
from harness.core.trace import ToolCall, Trace

NOW = "2026-03-27T09:00:00Z"
RIGHT = ("pass", "fail")


class Score(NamedTuple):
    """How one sentence fared."""

    sentence: str
    # understood, refused, misread, or "bad suggestion" for a refusal that suggests a misreading.
    outcome: str
    detail: str


def score(line: dict[str, Any], tools: list[Tool]) -> Score:
    """Understood means that the good trial passes and the bad one fails."""
    sentence = line["sentence"]
    grader, case = _grader(sentence, tools)
    if not (problems := grader.problems(case)):
        statuses, evidence = _verdicts(grader, case, line)
        reading = grader.explanations(case)[sentence]
        if statuses == RIGHT:
            return Score(sentence, "understood", reading)
        return Score(sentence, "misread", f"{reading} -> {statuses}: {evidence}")
    suggestion = problems[0].suggestion
    if suggestion and _verdicts(*_grader(suggestion, tools), line)[0] != RIGHT:
        return Score(sentence, "bad suggestion", suggestion)
    what = problems[0].what.rpartition('": ')[2]
    return Score(sentence, "refused", f"{what} {problems[0].mend}" if "two ways" in what else what)


def _grader(sentence: str, tools: list[Tool]) -> tuple[Grader, Case]:
    case = Case.model_validate(
        {"id": 1, "name": "one", "prompt": "", "expectations": [sentence], "now": NOW}
    )
    return Grader(Suite(name="sentences", cases=[case], tools=tools)), case


def _verdicts(grader: Grader, case: Case, line: dict[str, Any]) -> tuple[tuple[str, ...], str]:
    verdicts = []
    for trial in (line["good"], line["bad"]):
        calls = [ToolCall.model_validate(call) for call in trial.get("calls", [])]
        verdicts += grader.grade(case, Trace(calls, trial.get("response")))
    return tuple(one.status for one in verdicts), " | ".join(one.evidence for one in verdicts)


def scores(folder: Path) -> Iterator[Score]:
    """Of each sentence in a folder."""
    declared = json.loads((folder / "tools.json").read_text("utf-8"))
    tools = [Tool.model_validate(tool) for tool in declared]
    for file in sorted(folder.glob("*.jsonl")):
        lines = map(json.loads, filter(str.strip, file.read_text("utf-8").split("\n")))
        yield from (score(line, tools) for line in lines if "good" in line)


def main() -> None:
    """Print each folder's score."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="List what was not understood.")
    options = parser.parse_args()
    for folder in options.folders:
        found = list(scores(folder))
        counts = Counter(one.outcome for one in found)
        print(
            f"{folder.name}: {counts['understood']} of {len(found)} understood "
            f"({counts['understood'] / len(found):.1%}), {counts['misread']} misread, "
            f"{counts['bad suggestion']} suggestions that change a verdict"
        )
        for one in found if options.verbose else ():
            if one.outcome != "understood":
                print(f"  {one.outcome}: {one.sentence}\n      {one.detail}")


if __name__ == "__main__":
    main()
