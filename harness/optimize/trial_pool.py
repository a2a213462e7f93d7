"""The trials of each version of a prompt, and the one way to get more."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.core.folder import Skill
from harness.core.results import TrialResult
from harness.core.suite import Case, Suite, ToolFilter
from harness.core.text import plural
from harness.optimize.findings import Delta, Score
from harness.results.rates import Tally
from harness.scheduling.progress import Progress


class Cell(NamedTuple):
    """One model on one case: what an edit can fix or break."""

    model: str
    case: str


@dataclass(frozen=True)
class Version:
    """A prompt. Under another name, the same text starts with no trials."""

    text: str
    name: str
    # None: the suite's own.
    tools: ToolFilter | None = None
    skill: Skill | None = field(default=None, compare=False)

    def applied_to(self, suite: Suite) -> Suite:
        """The suite as this version has it."""
        own: dict[str, object] = {"skill": self.skill or suite.skill}
        if self.text != (suite.prompt or ""):
            own["prompt"] = self.text
        if self.tools not in (None, suite.tool_filter or ToolFilter()):
            own["tool_filter"] = self.tools
        return suite.model_copy(update=own)


Draw = tuple[Version, Cell]


class NoVerdictError(Exception):
    """A trial ended in an error. That is no evidence either way, so the decision stays open."""


class TrialPool(ABC):
    """Holds the trials by version and cell. A subclass says how they are played."""

    def __init__(self, cases: Sequence[Case], models: Sequence[str], progress: Progress) -> None:
        self.cases = {case.name: case for case in cases}
        self.models = list(models)
        self.cells = [Cell(model, case.name) for case in cases for model in models]
        self.progress = progress
        # Fresh trials that got a verdict.
        self.drawn = 0
        self._trials: dict[Draw, list[TrialResult]] = defaultdict(list)

    @abstractmethod
    async def run(self, samples: Sequence[tuple[Version, Cell, int]]) -> list[TrialResult]:
        """Play and grade these samples, each given with its number."""

    def adopt(self, version: Version, cell: Cell, trial: TrialResult) -> None:
        self._trials[version, cell].append(trial)

    def trials(self, version: Version, cell: Cell) -> list[TrialResult]:
        """Those that have a verdict, oldest first."""
        return [trial for trial in self._trials[version, cell] if trial.status != "error"]

    def tally(self, version: Version, cell: Cell, first: int | None = None) -> Tally:
        return Tally.of(self.trials(version, cell)[:first])

    def rate(self, version: Version, cell: Cell) -> float:
        """The pass rate, which is 0 where no trial has a verdict."""
        return self.tally(version, cell).rate or 0

    def has_errors(self, version: Version, cell: Cell) -> bool:
        return any(trial.status == "error" for trial in self._trials[version, cell])

    def is_failing(self, version: Version, cell: Cell) -> bool:
        rate = self.tally(version, cell).rate
        return rate is not None and rate < self.cases[cell.case].threshold

    async def draw(self, draws: Sequence[Draw]) -> list[bool]:
        """One fresh trial for each entry, run concurrently, and whether it passed."""
        last = {draw: max((t.sample for t in self._trials[draw]), default=0) for draw in draws}
        samples = []
        for draw in draws:
            last[draw] += 1
            samples.append((*draw, last[draw]))
        trials = await self.run(samples) if samples else []
        self.drawn += sum(trial.status != "error" for trial in trials)
        for draw, trial in zip(draws, trials, strict=True):
            self.adopt(*draw, trial)
        self.raise_on_errors(trials)
        return [trial.status == "pass" for trial in trials]

    def raise_on_errors(self, trials: Sequence[TrialResult]) -> None:
        if errors := [trial for trial in trials if trial.status == "error"]:
            first = errors[0]
            raise NoVerdictError(
                f"{plural(len(errors), 'trial')} ended in an error "
                f"({first.model}, {first.case}: {_explained(first)})"
            )

    def lacking(self, version: Version, cells: Iterable[Cell], samples: int) -> list[Draw]:
        """The draws that would bring each cell up to so many samples."""
        draws = ((version, cell) for cell in cells)
        return [draw for draw in draws for _ in range(samples - len(self.trials(*draw)))]

    async def fill(self, version: Version, cells: Iterable[Cell], samples: int) -> None:
        await self.draw(self.lacking(version, cells, samples))

    def delta(self, before: Version, after: Version, cell: Cell) -> Delta:
        old, new = self.tally(before, cell), self.tally(after, cell)
        delta = Delta(
            model=cell.model,
            case=cell.case,
            before=Score(passed=old.passed, graded=old.graded),
            after=Score(passed=new.passed, graded=new.graded),
        )
        if (new.rate or 0) < (old.rate or 0) and new.failed:
            failed = next(t for t in self.trials(after, cell) if t.status == "fail")
            delta.evidence, delta.folder = _explained(failed), failed.folder
        return delta

    def title(self, cell: Cell | Delta) -> str:
        return cell.case if len(self.models) == 1 else f"{cell.case} on {cell.model}"


def _explained(trial: TrialResult) -> str:
    reasons = (f"{v.text}: {v.evidence}" for v in trial.verdicts if v.status == trial.status)
    return trial.reason or next(reasons, "no reason was recorded")
