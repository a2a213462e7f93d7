"""Grades: of a sentence, of a trial, and of a run (grading_summary.json)."""

from functools import partial
from operator import is_, not_
from typing import Literal

from pydantic import ConfigDict, Field

from harness.core.record import Record, Text, empty_list
from harness.core.spending import Spending
from harness.core.trace import Usage

Status = Literal["pass", "fail", "error"]
# "flaky": some samples passed and some failed, and too few passed for the case's threshold.
CaseStatus = Literal["pass", "flaky", "fail", "error"]

# What --without-skill adds to a model's name, to label its control.
WITHOUT_SKILL = "@without-skill"

# The kinds of mistake that `harness show` groups failures by.
FailurePattern = Literal[
    "missing_call",
    "unwanted_call",
    "invalid_call",
    "missing_value",
    "wrong_value",
    "invented_value",
    "order",
    "time",
    "response",
    "state",
    "other",
]

# Neither is a Python function, as they are called for each field of each verdict that is saved.
_is_none = partial(is_, None)
_is_empty = not_


class Verdict(Record):
    """How one sentence fared in one trial, and the evidence for it."""

    # Trials that fared alike share one.
    model_config = ConfigDict(frozen=True)

    text: Text
    status: Status
    evidence: Text
    pattern: FailurePattern | None = Field(default=None, exclude_if=_is_none)
    # The tool and the path into its parameters that the verdict is about.
    tool: Text | None = Field(default=None, exclude_if=_is_none)
    field: Text | None = Field(default=None, exclude_if=_is_none)
    # The index in Trace.calls of the call that passed, or of the closest one.
    call: int | None = Field(default=None, exclude_if=_is_none)
    judged: bool = Field(default=False, exclude_if=_is_empty)
    # The values that decided it: a call's index in Trace.calls, and a path into its parameters.
    # An empty path stands for the call as a whole.
    marks: list[tuple[int, Text]] | None = Field(default=None, exclude_if=_is_none)
    # What a failed sentence was taken to mean, where it could be taken another way.
    reading: Text | None = Field(default=None, exclude_if=_is_none)


class Reuse(Record):
    """The run that played a trial which a later one took over, and what it cost there."""

    run: Text
    cost_usd: float | None = None


class TrialResult(Record):
    """One graded trial: its verdicts, and what it cost."""

    model: Text
    case: Text
    sample: int
    status: Status
    verdicts: list[Verdict] = empty_list()
    # Why the trial failed or is an error, where no verdict says: a refusal, an API error.
    reason: Text | None = None
    notes: list[Text] = empty_list()
    # The look-ups whose made-up answers came before each of its failures.
    made_up: list[Text] | None = Field(default=None, exclude_if=_is_none)
    invalid_calls: int = 0
    usage: Usage | None = None
    # Time spent waiting for the model's replies.
    seconds: float | None = None
    cost_usd: float | None = None
    # The outputs folder, relative to the run; None where the trial never ran.
    folder: Text | None = None
    reused: Reuse | None = Field(default=None, exclude_if=_is_none)

    @property
    def cost_to_play(self) -> float | None:
        """For weighing models: a reused trial cost this run nothing, but was not free."""
        return self.reused.cost_usd if self.reused else self.cost_usd


class AssertionResult(Record):
    """A verdict in the short form that a CaseResult lists."""

    model_config = ConfigDict(frozen=True)

    text: Text
    passed: bool
    evidence: Text


class CaseResult(Record):
    """One model on one case. The counts are assertions, summed over samples."""

    passed: int
    total: int
    pass_rate: float | None
    assertions: list[AssertionResult]
    status: CaseStatus


class Totals(Record):
    """One model on the whole run. The counts are trials; errors are part of no rate."""

    passed: int
    failed: int
    errors: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    pass_at_k: dict[str, float | None]
    pass_hat_k: dict[str, float | None]
    cost_usd: float | None
    invalid_calls: int = 0
    usage: Usage | None = None
    median_seconds: float | None = None


class CaseInfo(Record):
    """A case's id, and the share of its samples that must pass."""

    id: int | str
    threshold: float = 1.0
    # The case gives its own threshold, which a model must meet whatever its pass rate.
    required: bool = Field(default=False, exclude_if=_is_empty)
    should_trigger: bool | None = Field(default=None, exclude_if=_is_none)


# How the id of a column starts, where a user's own agent plays it.
OWN_AGENT = "your agent"


class ModelIdentity(Record):
    """What really answered under a column's label."""

    # The id that the label resolved to.
    id: Text | None = None
    # The host that answered, where it is not the provider's own.
    endpoint: Text | None = None
    # Played from a script or a simulation: no model was called.
    scripted: bool = False
    # The control that --without-skill adds: its failures are expected.
    without_skill: bool = Field(default=False, exclude_if=_is_empty)


class Difference(Record):
    """One model against the dearest, or against itself without the skill, on their shared cases."""

    model: Text
    reference: Text
    cases: int
    # The mean of the model's case rates less the reference's, and its 95% interval.
    delta: float
    interval: tuple[float, float]
    # Whether the model is within the summary's margin. None without a margin.
    can_replace: Literal["yes", "no", "unknown"] | None = None
    # For "unknown": about how many more cases would tell. None where no suite of any use would.
    more_cases: int | None = None


class GradedBy(Record):
    """The suite as it was when the grades were given, to tell when they are out of date."""

    # The cases file, relative to the run's folder.
    source: Text
    digest: str


class Summary(Record):
    """A graded run, as grading_summary.json holds it."""

    format: Literal[1] = 1
    eval_names: list[Text]
    models: dict[str, dict[str, CaseResult]]
    trials: list[TrialResult]
    totals: dict[str, Totals]
    suite: Text = ""
    cases: dict[str, CaseInfo] = Field(default_factory=dict)
    columns: dict[str, ModelIdentity] = Field(default_factory=dict)
    # From the ledger, the judge and simulated users included.
    spending: list[Spending] = empty_list()
    # Only some of the suite's cases were run.
    partial: bool = False
    # Sentences that were not understood, and cases that could not be graded: the exit code is 2.
    problems: list[Text] = empty_list()
    notes: list[Text] = empty_list()
    # --min-pass-rate and --margin, as the run was graded.
    min_pass_rate: float | None = None
    margin: float | None = None
    differences: list[Difference] = empty_list()
    gains: list[Difference] = empty_list(exclude_if=_is_empty)
    graded_by: GradedBy | None = None


def trial_status(verdicts: list[Verdict]) -> Status:
    """A fail outranks an error, and nothing checked is never a pass."""
    statuses = {verdict.status for verdict in verdicts}
    if "fail" in statuses:
        return "fail"
    return "pass" if statuses == {"pass"} else "error"
