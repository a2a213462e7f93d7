"""What `try`, `optimize` and `ablate` find. `--json` prints these."""

from typing import Literal

from pydantic import Field

from harness.core.record import Record, Text, empty_list
from harness.core.results import ModelIdentity
from harness.core.spending import Spending

Goal = Literal["pass", "shorter"]
# refused: nothing was run. unproven: no gain was shown. error: a trial had no verdict.
DecisionOutcome = Literal["keep", "regression", "unproven", "refused", "error"]


class Score(Record):
    """Passes among the trials that got a verdict."""

    passed: int
    graded: int

    def __str__(self) -> str:
        return f"{self.passed}/{self.graded}"


class Delta(Record):
    """One model's trials of one case, under the old prompt and under the new."""

    model: Text
    case: Text
    before: Score
    after: Score
    # For a case that got worse: why a trial failed, and the folder that holds it.
    evidence: Text | None = None
    folder: Text | None = None


class Proof(Record):
    """The sequential test on fresh pairs of trials."""

    pairs: int
    wins: int
    losses: int
    e_value: float
    needed: float


class Decision(Record):
    """Whether to keep an edit, and the evidence."""

    outcome: DecisionOutcome
    reason: Text
    trials: int = 0
    proof: Proof | None = None
    fixed: list[Delta] = empty_list()
    # Failing cases that did better too, but were not put to the proof.
    also_better: list[Delta] = empty_list()
    regressed: list[Delta] = empty_list()
    # With 95% confidence, the cases that always passed lose at most this much of their pass rate.
    margin: float | None = None
    # The trials that it rests on.
    margin_trials: int = 0


class Change(Record):
    """How two prompts differ. The sizes are the prompt's own."""

    characters_before: int
    characters_after: int
    diff: list[Text]
    # The diff of each of the skill's other files that differs.
    files: dict[str, list[Text]] = Field(default_factory=dict)


class Findings(Record):
    """What every one of these commands reports."""

    format: Literal[1] = 1
    folder: Text | None = None
    models: dict[str, ModelIdentity] = Field(default_factory=dict)
    # The iteration that each model's baseline came from.
    baselines: dict[str, Text] = Field(default_factory=dict)
    # Those with a verdict. The trials of a baseline that had to be run first are counted apart.
    trials: int = 0
    baseline_trials: int = 0
    # All that was spent, the baseline and the editor included. None where a price is unknown.
    cost_usd: float | None = None
    spending: list[Spending] = empty_list()
    notes: list[Text] = empty_list()


class TriedEdit(Findings):
    """The result of `try`."""

    goal: Goal
    change: Change
    decision: Decision


class Attempt(Record):
    """One edit that `optimize` proposed, and what came of it."""

    # The number of the eval run; None where nothing could be judged.
    run: int | None
    hypothesis: Text
    change: Change | None = None
    decision: Decision


class MeanRate(Record):
    """One model's mean pass rate over some cases."""

    model: Text
    hidden: bool
    cases: int
    before: float
    after: float


class Optimization(Findings):
    """The result of `optimize`, and its journal while it runs."""

    goal: Goal
    budget: int
    editor: Text = "none"
    outcome: Literal["unfinished", "improved", "unimproved", "error"] = "unfinished"
    reason: Text = ""
    # Why no more edits were tried.
    stopped: Text = ""
    # The cap on cost cut the work short.
    is_capped: bool = False
    hidden_cases: list[Text] = empty_list()
    attempts: list[Attempt] = empty_list()
    validation: Decision | None = None
    # Of the kept edits together.
    change: Change | None = None
    totals: list[MeanRate] = empty_list()
    deltas: list[Delta] = empty_list()
    trade_offs: list[Text] = empty_list()
    # The new prompt without its front matter; only where it was validated.
    prompt: Text | None = None
    # The new content of each reference that it edits.
    files: dict[str, Text] = Field(default_factory=dict)
    # Where the new prompt went.
    applied: bool = False
    branch: Text | None = None
    out: Text | None = None


class AblatedPart(Record):
    """One part of the prompt, and the cases that got worse without it."""

    # In the prompt's file.
    line: int
    text: Text
    characters: int
    # unknown: errors kept some of its trials from a verdict.
    outcome: Literal["noticed", "unnoticed", "unknown"]
    noticed_by: list[Delta] = empty_list()


class AblationCost(Record):
    """Worked out before anything is spent. Confirming what was noticed comes on top."""

    format: Literal[1] = 1
    parts: int
    cases: int
    samples: int
    models: int
    # The baseline's are included.
    trials: int
    baseline_trials: int
    # None where a price is unknown, or no model is called.
    cost_usd: float | None
    scripted: bool
    assumes: str


class Ablation(Findings):
    """The result of `ablate`."""

    samples: int
    characters: int
    parts: list[AblatedPart] = empty_list()
    error: Text | None = None
