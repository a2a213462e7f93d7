"""How a run moved from its baseline, as the HTML and JUnit reports tell it."""

from dataclasses import dataclass, field
from functools import cached_property

from harness.core.results import Summary, TrialResult
from harness.reporting import wording
from harness.results.changes import CaseChange, Comparison
from harness.results.gate_record import GateRecord, saved_gate
from harness.results.graded_run import GradedRun
from harness.results.rates import by_model_and_case
from harness.results.saved_run import compare_with_last
from harness.results.summary import with_trials


@dataclass(frozen=True)
class Movement:
    """A run set against a gate's baseline, or against the run before it."""

    # The run's own grades: for a gate, its first samples.
    summary: Summary
    baseline: str
    comparison: Comparison
    is_gate: bool = False
    # What a gate sampled again.
    fresh: list[TrialResult] = field(default_factory=list)

    @staticmethod
    def of_gate(summary: Summary, gate: GateRecord) -> "Movement":
        """Fresh samples are numbered on from the run's own, so that a number names one trial."""
        last = max((trial.sample for trial in summary.trials), default=0)
        fresh = [one.model_copy(update={"sample": last + one.sample}) for one in gate.fresh]
        return Movement(summary, gate.baseline, gate.comparison, True, fresh)

    @cached_property
    def decided(self) -> Summary:
        """The run with the trials that were compared."""
        return with_trials(self.summary, self.fresh) if self.fresh else self.summary

    def replaced(self, label: str, case: str) -> list[TrialResult]:
        """The first samples of a case that was sampled again, which the gate did not count."""
        return self._replaced[label].get(case, [])

    def change(self, label: str, case: str) -> CaseChange | None:
        return self._changes.get((label, case))

    @cached_property
    def _replaced(self) -> dict[str, dict[str, list[TrialResult]]]:
        again = {(one.model, one.case) for one in self.fresh}
        return by_model_and_case(t for t in self.summary.trials if (t.model, t.case) in again)

    @cached_property
    def _changes(self) -> dict[tuple[str, str], CaseChange]:
        return {(m.after_label, one.case): one for m in self.comparison.models for one in m.cases}


def movement_of(graded: GradedRun) -> Movement | None:
    """What the run's gate found or, without one, its change since the last full run."""
    if gate := saved_gate(graded):
        return Movement.of_gate(graded.summary, gate)
    last = compare_with_last(graded)
    return Movement(graded.summary, *last) if last else None


def told(change: CaseChange) -> str:
    """Such as `regressed: 4/4 → 0/5`."""
    return f"{change.change}: {wording.shift(change.before, change.after)}"
