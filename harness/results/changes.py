"""What differs between two runs, as `harness compare --json` prints it."""

from typing import Literal

from harness.core.record import Record, Text, empty_list
from harness.core.results import Summary
from harness.results.rates import Tally
from harness.results.significance import PValues

ChangeKind = Literal[
    # A drop that the case's own samples prove.
    "regressed",
    # It passed and now never does, in too few samples to prove that.
    "undecided",
    # A drop that is unusual, but not proven.
    "suspected",
    # A drop that chance explains easily.
    "dipped",
    "improved",
    # One side has nothing but errors.
    "unknown",
    "added",
    "removed",
    # One side is a partial run or a shard that left the case out.
    "unpaired",
    "unchanged",
]
# The drops that more samples would confirm or clear.
UNSETTLED: tuple[ChangeKind, ...] = ("undecided", "suspected")
# The changes that a report lists case by case, worst first.
LISTED: tuple[ChangeKind, ...] = ("regressed", *UNSETTLED, "unknown", "dipped", "improved")
LISTED += ("added", "removed")


class CaseChange(Record):
    """How one case moved on one model."""

    case: Text
    id: int | str | None
    change: ChangeKind
    before: Tally | None
    after: Tally | None
    # Of a drop: its one-sided p, adjusted for the number of cases and models.
    p: float | None = None
    # The first failure of a case that dropped, or the first error of one that is unknown.
    evidence: Text | None = None


class ModelChange(Record):
    """How one model moved over the suite, with the tests of whether that is chance."""

    before_label: Text
    after_label: Text
    scripted: bool
    # Trials of the cases that both sides ran.
    before: Tally
    after: Tally
    # The mean change in the pass rate of the cases that both sides graded; None without any.
    delta: float | None
    on_these_cases: PValues
    in_general: PValues
    # The drop over the whole suite is a regression.
    dropped: bool
    counts: dict[ChangeKind, int]
    cases: list[CaseChange]


class AssertionChange(Record):
    """The sentences that one case gained and lost between the runs."""

    case: Text
    added: list[Text]
    removed: list[Text]


class PromptChange(Record):
    """How the system prompt's size and lines differ."""

    characters_before: int
    characters_after: int
    lines_added: int
    lines_removed: int
    # A unified diff without its file names; empty where the prompt is the same.
    diff: list[Text]


class Comparison(Record):
    """Everything that differs between two runs, and whether it is a regression."""

    format: Literal[1] = 1
    headline: Text
    exit_code: int
    regression: bool
    # The one-sided p at or under which a model's drop over the suite is a regression.
    level: float
    models: list[ModelChange]
    models_added: list[Text]
    models_removed: list[Text]
    assertions: list[AssertionChange]
    # None where either prompt is unknown.
    prompt: PromptChange | None
    # The command that would confirm or clear the unsettled drops, where there is one.
    settle: list[Text] = empty_list()
    problems: list[Text] = empty_list()
    notes: list[Text] = empty_list()

    def moved(self) -> list[tuple[ModelChange, CaseChange]]:
        """Each case that changed, with its model, worst first."""
        pairs = [(m, case) for m in self.models for case in m.cases if case.change in LISTED]
        return sorted(pairs, key=lambda pair: LISTED.index(pair[1].change))


def prompt_change(before: str | None, after: str | None) -> PromptChange | None:
    """Diff two prompts by line. None where either is unknown."""
    if before is None or after is None:
        return None
    from difflib import unified_diff

    diff = list(unified_diff(before.split("\n"), after.split("\n"), n=1, lineterm=""))[2:]
    return PromptChange(
        characters_before=len(before),
        characters_after=len(after),
        lines_added=sum(line.startswith("+") for line in diff),
        lines_removed=sum(line.startswith("-") for line in diff),
        diff=diff,
    )


def assertion_changes(before: Summary, after: Summary) -> list[AssertionChange]:
    """The cases whose assertions differ, of those that have verdicts in both runs."""
    old, new = _assertions(before), _assertions(after)
    return [
        AssertionChange(
            case=case,
            added=[text for text in texts if text not in old[case]],
            removed=[text for text in old[case] if text not in texts],
        )
        for case, texts in new.items()
        if case in old and old[case] != texts
    ]


def _assertions(summary: Summary) -> dict[str, dict[str, None]]:
    texts: dict[str, dict[str, None]] = {}
    for trial in summary.trials:
        for verdict in trial.verdicts:
            texts.setdefault(trial.case, {})[verdict.text] = None
    return texts
