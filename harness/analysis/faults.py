"""Each thing that went wrong in a trial, whether a verdict or the trial's ending tells it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from harness.analysis.summary import unexplained
from harness.core.results import Status, TrialResult, Verdict


@dataclass(frozen=True, slots=True)
class Fault:
    trial: TrialResult
    evidence: str
    # None where the trial itself went wrong: a refusal, the step limit, an API fault.
    verdict: Verdict | None = None

    @property
    def assertion(self) -> str | None:
        return self.verdict.text if self.verdict else None

    @property
    def message(self) -> str:
        return f"{self.verdict.text}: {self.evidence}" if self.verdict else self.evidence


def failures_of(trials: Iterable[TrialResult]) -> Iterator[Fault]:
    return _faults((trial for trial in trials if trial.status == "fail"), "fail")


def errors_of(trials: Iterable[TrialResult]) -> Iterator[Fault]:
    """A failed trial may hold errors too: assertions that could not be checked."""
    return _faults((trial for trial in trials if trial.status != "pass"), "error")


def _faults(trials: Iterable[TrialResult], status: Status) -> Iterator[Fault]:
    for trial in trials:
        if trial.status == status and (reason := unexplained(trial)):
            yield Fault(trial, reason)
        for verdict in trial.verdicts:
            if verdict.status == status:
                yield Fault(trial, verdict.evidence, verdict)
