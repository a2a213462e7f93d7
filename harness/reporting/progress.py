"""A run's progress on standard error: bars on a terminal, and plain lines in a pipe."""

import sys
from collections import Counter
from time import monotonic
from typing import TYPE_CHECKING, Self

from harness.core.stdout import echo
from harness.core.text import display_path, plural, printable
from harness.core.trace import Ending
from harness.results.phrases import missing_prompt_note
from harness.scheduling.progress import Progress
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run

if TYPE_CHECKING:
    import rich.progress
    from rich.status import Status

# In a pipe, a model gets a line at most this often, besides its last.
SECONDS_BETWEEN_LINES = 5
# A rate limit may bind for the whole of a long run.
SECONDS_BETWEEN_LIMIT_LINES = 30
SECONDS_BETWEEN_BATCH_LINES = 300


class LiveProgress(Progress):
    """Shows how many trials each model has done, and why one is waiting."""

    def __init__(self) -> None:
        # The latest run that was started, for the command to resume it.
        self.run: Run | None = None
        self._totals: dict[str, int] = {}
        self._done: Counter[str] = Counter()
        self._errors: Counter[str] = Counter()
        self._last_line: dict[tuple[str, str], float] = {}
        self._bars: rich.progress.Progress | None = None
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_bars()

    def started(self, run: Run, manifest: Manifest, trials: dict[str, int]) -> None:
        self.run, self._totals = run, trials
        self._done.clear()
        self._errors.clear()
        self._last_line = {("done", label): monotonic() for label in trials}
        _announce(run, manifest, trials)
        if sys.stderr.isatty() and trials:
            self._show_bars()

    def finished(self, label: str, ending: Ending) -> None:
        self._done[label] += 1
        self._errors[label] += ending.outcome == "error"
        done, total = self._done[label], self._totals[label]
        errors = f" ({plural(self._errors[label], 'error')})" if self._errors[label] else ""
        if self._bars:
            self._bars.update(self._tasks[label], completed=done, errors=errors)
            if self._done.total() == sum(self._totals.values()):
                self._clear_bars()
        # Where nothing got through, the message that follows says all there is to say.
        elif self._errors[label] < done and (done == total or self._is_due("done", label)):
            _say(f"{label}: {done:,} of {total:,} done{errors}")

    def waiting(self, model: str, reason: str, seconds: float) -> None:
        if self._is_due("waiting", model):
            _say(f"{model}: waiting {seconds:.1f} s to try again: {reason}")

    def throttled(self, model: str, limit: str, requests: int) -> None:
        if self._is_due("throttled", model, SECONDS_BETWEEN_LIMIT_LINES):
            _say(f"{model}: {plural(requests, 'request')} waiting on the limit of {limit}")

    def batch(self, model: str, batch_id: str, requests: int, seconds: float) -> None:
        # The API counts none as done until all are.
        if self._is_due(batch_id, model, SECONDS_BETWEEN_BATCH_LINES):
            so_far = f", {seconds / 60:.0f} min so far" if seconds else ""
            _say(f"{model}: waiting for {plural(requests, 'request')} in {batch_id}{so_far}")

    def judging(self, model: str, questions: int) -> None:
        _say(f"Asking {model} to judge {plural(questions, 'sentence')}")

    def _is_due(self, kind: str, name: str, seconds: float = SECONDS_BETWEEN_LINES) -> bool:
        key, now = (kind, name), monotonic()
        if key in self._last_line and now - self._last_line[key] < seconds:
            return False
        self._last_line[key] = now
        return True

    def _show_bars(self) -> None:
        from rich import progress

        from harness.reporting.terminal.page import make_console

        self._clear_bars()
        self._bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[errors]}", style="yellow", markup=False),
            console=make_console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._tasks = {
            label: self._bars.add_task(printable(label), total=total, errors="")
            for label, total in self._totals.items()
        }
        self._bars.start()

    def _clear_bars(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None


class SuitesProgress(LiveProgress):
    """One count for each model, over suites that run at the same time."""

    def started(self, run: Run, manifest: Manifest, trials: dict[str, int]) -> None:
        _announce(run, manifest, trials)
        for label, count in trials.items():
            self._totals[label] = self._totals.get(label, 0) + count
            self._last_line.setdefault(("done", label), monotonic())
        if sys.stderr.isatty() and (not self._bars or self._tasks.keys() != self._totals.keys()):
            self._show_bars()
        for label, task in self._tasks.items():
            if self._bars:
                self._bars.update(task, total=self._totals[label], completed=self._done[label])


class StagedProgress(LiveProgress):
    """An experiment's stages, with one count of trials. Its baseline shows as an ordinary run."""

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
        _say(what)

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
            _say(f"  {self._count}")

    def judging(self, model: str, questions: int) -> None:
        if not self._is_staged:
            super().judging(model, questions)

    @property
    def _count(self) -> str:
        return f"{self._finished:,} of {plural(self._begun, 'trial')} done"

    def _spin(self) -> None:
        if not self._spinner and sys.stderr.isatty():
            from harness.reporting.terminal.page import make_console

            self._spinner = make_console(stderr=True).status("")
            self._spinner.start()
        if self._spinner:
            self._spinner.update(self._count if self._begun else "")

    def _stop_spinner(self) -> None:
        if self._spinner:
            self._spinner.stop()
            self._spinner = None


def _announce(run: Run, manifest: Manifest, trials: dict[str, int]) -> None:
    if note := missing_prompt_note(manifest):
        _say(f"note: {note}")
    _say(f"Running {plural(sum(trials.values()), 'trial')} into {display_path(run.folder)}")


def _say(line: str) -> None:
    # While bars are up, rich redirects standard error so that lines land above them.
    echo(line, err=True)
