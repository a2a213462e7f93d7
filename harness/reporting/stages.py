"""Progress where trials come in many small batches: what they are for, and how many are done."""

import sys
from typing import TYPE_CHECKING

from harness.core.text import plural
from harness.core.trace import Ending
from harness.reporting.live import LiveProgress
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run

if TYPE_CHECKING:
    from rich.status import Status


class StagedProgress(LiveProgress):
    """A baseline is an ordinary run, and is shown as one."""

    def __init__(self) -> None:
        super().__init__()
        self._is_staged = False
        self._begun = self._finished = 0
        self._spinner: Status | None = None

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._stop_spinner()

    def stage(self, what: str) -> None:
        self._spin()
        self._say(what)

    def started(self, run: Run, manifest: Manifest, trials: dict[str, int]) -> None:
        self._is_staged = manifest.on_demand
        if not self._is_staged:
            self._stop_spinner()
            super().started(run, manifest, trials)
            return
        if not self._begun:
            # Starts the clock, so that a quick experiment prints no counts.
            self._is_due("done", "")
        self._begun += sum(trials.values())
        self._spin()

    def finished(self, label: str, ending: Ending) -> None:
        if not self._is_staged:
            super().finished(label, ending)
            return
        self._finished += 1
        if self._spinner:
            self._spin()
        elif self._is_due("done", ""):
            self._say(f"  {self._count}")

    def judging(self, model: str, questions: int) -> None:
        if not self._is_staged:
            super().judging(model, questions)

    @property
    def _count(self) -> str:
        return f"{self._finished:,} of {plural(self._begun, 'trial')} done"

    def _spin(self) -> None:
        if not self._spinner and sys.stderr.isatty():
            from harness.reporting.terminal.console import make_console

            self._spinner = make_console(stderr=True).status("")
            self._spinner.start()
        if self._spinner:
            self._spinner.update(self._count if self._begun else "")

    def _stop_spinner(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None
