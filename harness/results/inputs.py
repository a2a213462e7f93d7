"""What grading reads before the trials themselves: manifest, suite, folders and ledger."""

from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from harness.config.settings import Settings
from harness.core.suite import Case, Suite
from harness.results.origins import Origin, load_origin, manifest_of, origin_of
from harness.results.spending import Charges
from harness.results.staleness import edit_notes, graded_by
from harness.storage.layouts import FoundTrials, counterparts, find_trials
from harness.storage.workspace import Run
from harness.workers.forks import Task, ahead


class GradingInputs:
    """A run, or the shards of one, and the suite to grade by: by default the run's own."""

    def __init__(
        self, runs: list[Run], settings: Settings, suite: Suite | Path | None = None
    ) -> None:
        self.runs, self.settings = runs, settings
        self.manifest = Task(lambda: manifest_of(runs))
        self.origin = Task(lambda: self._origin(suite))
        self.found = Task(self._found)
        self.graded_by = Task(lambda: graded_by(runs[0], self.suite))
        self.edit_notes = Task(lambda: edit_notes(self.manifest.result(), self.suite))
        self.reread_ledger()

    @property
    def suite(self) -> Suite:
        return self.origin.result().suite

    @cached_property
    def counterparts(self) -> dict[str, Case]:
        """Today's case for the name of each that was run. With no manifest, every case."""
        manifest, cases = self.manifest.result(), self.suite.cases
        return counterparts(manifest.suite.cases if manifest else cases, cases)

    def reread_ledger(self) -> None:
        """Call it once requests have been added."""
        self.charges = Task(lambda: Charges(self.runs, self.settings.project))

    def read_ahead(self) -> AbstractContextManager[None]:
        """Read them all on another core during the block, in the order that they are needed."""
        # Each process reads the manifest, which is about as quick as sending it.
        return ahead(self.origin, self.found, self.charges, self.graded_by, self.edit_notes)

    def _origin(self, suite: Suite | Path | None) -> Origin:
        if suite is None:
            return origin_of(self.runs[0], self.manifest.result(), self.settings.project)
        return load_origin(suite) if isinstance(suite, Path) else Origin(suite)

    def _found(self) -> list[FoundTrials]:
        manifest, cases = self.manifest.result(), self.suite.cases
        return [find_trials(run.folder, cases, manifest) for run in self.runs]
