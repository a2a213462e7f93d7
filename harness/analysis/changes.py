"""What `harness compare --json` prints."""

from typing import Literal

from pydantic import Field

from harness.analysis.rates import Tally
from harness.analysis.significance import PValues
from harness.core.record import Record, Text

# "suspected": a drop that may be chance. "unknown": one side has nothing but errors.
# "unpaired": one side is a partial run or a shard that left the case out.
Change = Literal[
    "regressed", "suspected", "improved", "unknown", "added", "removed", "unpaired", "unchanged"
]


class CaseChange(Record):
    case: Text
    id: int | str | None
    change: Change
    before: Tally | None
    after: Tally | None
    # The first failure of a case that dropped, or the first error of one that is unknown.
    evidence: Text | None = None


class ModelChange(Record):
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
    counts: dict[Change, int]
    cases: list[CaseChange]


class AssertionChange(Record):
    case: Text
    added: list[Text]
    removed: list[Text]


class PromptChange(Record):
    characters_before: int
    characters_after: int
    lines_added: int
    lines_removed: int
    # A unified diff without its file names; empty where the prompt is the same.
    diff: list[Text]


class Comparison(Record):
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
    # The commands that would settle the suspected drops, in order.
    settle: list[Text] = Field(default_factory=list)
    problems: list[Text] = Field(default_factory=list)
    notes: list[Text] = Field(default_factory=list)
