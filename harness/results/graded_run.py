"""A run with its grades."""

from dataclasses import dataclass
from functools import cached_property

from harness.core.results import Summary, TrialResult
from harness.core.suite import Case, Suite
from harness.core.trace import Trace
from harness.storage.layouts import counterparts
from harness.storage.manifest import Manifest
from harness.storage.outputs import NEVER_RAN
from harness.storage.trial_files import working_folder
from harness.storage.workspace import Run


@dataclass(frozen=True, repr=False)
class GradedRun:
    """A run's folder and grades. Its traces are read from disk on demand."""

    run: Run
    # As in grading_summary.json.
    summary: Summary
    manifest: Manifest | None
    # The summary of only those models that were asked for.
    chosen: Summary
    # The suite that grades it, as it is today.
    graded_by: Suite | None = None

    def __repr__(self) -> str:
        # Short, as notebooks print it and asyncio.run builds it for a result.
        rates = {label: totals.pass_rate for label, totals in self.summary.totals.items()}
        return f"GradedRun({str(self.run.folder)!r}, pass rates {rates})"

    @property
    def suite(self) -> Suite | None:
        """As run, where that is known."""
        return self.manifest.suite if self.manifest else self.graded_by

    @cached_property
    def _as_run(self) -> dict[str, Case]:
        return {case.name: case for case in self.suite.cases} if self.suite else {}

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Each case as it was graded, by name, with the first message that it was run with."""
        if not self.graded_by:
            return self._as_run
        today = {case.name: case for case in self.graded_by.cases}
        for name, case in counterparts(list(self._as_run.values()), self.graded_by.cases).items():
            today[case.name] = case.model_copy(update={"prompt": self._as_run[name].prompt})
        return self._as_run | today

    def prompt_of(self, label: str) -> str | None:
        if self.manifest:
            return self.manifest.prompt_of(label)
        return self.graded_by.prompt if self.graded_by else None

    def trace(self, trial: TrialResult) -> Trace:
        trace = self.run.outputs(trial.folder).read() if trial.folder else Trace(ending=NEVER_RAN)
        trace.prompt = self.prompt_of(trial.model)
        suite = self.manifest.suite if self.manifest else None
        if trial.folder and (case := self._as_run.get(trial.case)):
            trace.folder = working_folder(trace, suite, case, self.run.outputs(trial.folder).folder)
        return trace
