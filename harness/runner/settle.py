"""`compare --settle`: sample the drops that are in doubt again, until they are decided."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import comb
from pathlib import Path

from harness.config.settings import MAX_SAMPLES, Settings, defaults_of
from harness.core.errors import HarnessError
from harness.core.files import relative_path
from harness.core.results import Summary
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.results.changes import UNSETTLED, CaseChange, Comparison, ModelChange
from harness.results.compare import CASE_LEVEL
from harness.results.compare_runs import Side, compare_sides
from harness.results.origins import origin_of
from harness.results.summary import with_trials
from harness.runner.plan import plan_run
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import Fingerprints

# At five samples a side, a case that really broke is a regression by itself.
_FEWEST_SAMPLES = 5
_SAMPLES_FACTOR = 4
_MOST_ROUNDS = 3
# What would make a replay more, or less, than fresh trials of one column.
_AFRESH = {
    "prompts": [],
    "without_skill": False,
    "resume": False,
    "reuse": False,
    "reuse_from": None,
}

Choice = Callable[[CaseChange], bool]


async def settle(comparison: Comparison, old: Side, new: Side, runner: Runner) -> Comparison:
    """The comparison again, with fresh trials in place of those of each case in doubt.

    The old trials are dropped, not added to: they were picked for looking bad.
    """
    return await Settling(old, new, runner).settle(
        comparison, lambda case: case.change in UNSETTLED, lambda case: case.change == "undecided"
    )


@dataclass(frozen=True)
class Rerun:
    """What plays one side's column again, and how that differs from the trials it had."""

    suite: Suite
    settings: Settings
    changes: list[str]


class Settling:
    """Two sides, whose cases in doubt get fresh trials."""

    def __init__(self, old: Side, new: Side, runner: Runner) -> None:
        self.old, self.new = old, new
        self.notes: dict[str, None] = {}
        self._runner, self._settings = runner, runner.settings
        self.played = 0

    async def settle(self, comparison: Comparison, at_first: Choice, later: Choice) -> Comparison:
        """Sample the cases chosen `at_first`, and then more of those that are chosen `later`."""
        for is_chosen in [at_first, *[later] * (_MOST_ROUNDS - 1)]:
            for model in comparison.models:
                if cases := list(filter(is_chosen, model.cases)):
                    await self.resample(model, cases)
            comparison = self.compare()
            if self.has_errors:
                break
        return comparison

    def compare(self) -> Comparison:
        comparison = compare_sides(self.old, self.new)
        comparison.notes += self.notes
        return comparison

    @property
    def has_errors(self) -> bool:
        return any(trial.status == "error" for trial in self.new.summary.trials)

    async def resample(
        self, model: ModelChange, cases: list[CaseChange], samples: int | None = None
    ) -> None:
        """With `samples`, only the second side gets fresh trials."""
        after = await self._replay(self.new, model.after_label, cases)
        if after.changes:
            raise HarnessError(
                f"its trials cannot be repeated: {join_names(after.changes)} changed since.",
                where=self.new.path,
                mend="Run the suite again, and compare with that run.",
            )
        samples = samples or await self._next_round(model, cases)
        fresh = await self._play(after, samples, "after")
        self.new = _with_trials(self.new, model.after_label, {case.case for case in cases}, fresh)

    async def _next_round(self, model: ModelChange, cases: list[CaseChange]) -> int:
        """Renew the first side if it can be, and say how many samples the second then needs."""
        most = max(case.after.graded for case in cases if case.after)
        samples = max(_FEWEST_SAMPLES, _SAMPLES_FACTOR * most)
        if why := await self._renew_first(model, cases, samples):
            # Nobody expects a baseline file to be played again.
            if self.old.manifest:
                self.notes[f"the first run's saved trials stand: {why}."] = None
            saved = min(case.before.graded for case in cases if case.before)
            # The saved passes must be too many to have fallen on the first side by chance.
            while comb(samples + saved, saved) * CASE_LEVEL < 1:
                samples += 1
        return samples

    async def _renew_first(
        self, model: ModelChange, cases: list[CaseChange], samples: int
    ) -> str | None:
        """Give the first side fresh trials, or say why its saved ones must stand.

        If the model itself has changed, fresh trials fail on both sides, which would hide a drop.
        """
        old, new, label = self.old.manifest, self.new.manifest, model.before_label
        if not (old and new and self.old.is_repeatable):
            return "it holds only results"
        if not Fingerprints(new).changes_since(old, {label: model.after_label}):
            return "both runs have the same prompt and settings"
        before = await self._replay(self.old, label, cases)
        if before.changes:
            return f"{join_names(before.changes)} changed"
        fresh = await self._play(before, samples, "before")
        steady = {case.case for case in cases if case.before and not case.before.failed}
        lost = steady - {trial.case for trial in fresh.trials if trial.status != "fail"}
        self.old = _with_trials(self.old, label, {case.case for case in cases} - lost, fresh)
        return f"today it fails {join_names(sorted(lost))} too" if lost else None

    async def _replay(self, side: Side, label: str, cases: list[CaseChange]) -> Rerun:
        """Today's suite, with the prompt, tools, model and limits that this side had."""
        manifest, project = side.manifest, self._settings.project
        column = manifest.column(label) if manifest and side.is_repeatable else None
        today = origin_of(Run(self.new.path), self.new.manifest, project).suite
        if not manifest or not column or not today.may_run_code:
            raise HarnessError(
                "only a run that `harness run` made, of a suite in this project, can be repeated.",
                where=side.path,
                mend=f"Record {_FEWEST_SAMPLES} or more samples a side, and compare again.",
            )
        as_run = column.applied_to(manifest.suite)
        own = {"prompt": as_run.prompt, "tool_filter": as_run.tool_filter}
        suite = today.model_copy(update=own | {"skill": column.skill_in(today)})
        options = manifest.options_among(defaults_of("trial", "helper"))
        settings = self._settings.over(options).model_copy(
            update={"models": [column.model], "filter": [str(case.id) for case in cases]} | _AFRESH
        )
        self._runner.settings = settings
        now = Fingerprints(await self._runner.describe(plan_run(suite, settings)))
        changes = now.changes_since(manifest, {label: column.model})
        return Rerun(suite, settings, list(changes.values()))

    async def _play(self, replay: Rerun, samples: int, name: str) -> Summary:
        where = {"samples": min(samples, MAX_SAMPLES), "workspace": self._folder / name}
        self._runner.settings = replay.settings.model_copy(update=where)
        graded = await run_suite(replay.suite, self._runner)
        self.played += len(graded.summary.trials)
        # The later run's reports open these conversations from its own folder.
        way = relative_path(graded.run.folder, self.new.path)
        for trial in graded.summary.trials:
            trial.folder = trial.folder and f"{way}/{trial.folder}"
        return graded.summary

    @property
    def _folder(self) -> Path:
        parent = self.new.path.resolve().parent
        return (parent if Workspace(parent).runs() else self.new.path) / "settling"


def _with_trials(side: Side, label: str, names: set[str], fresh: Summary) -> Side:
    trials = [t.model_copy(update={"model": label}) for t in fresh.trials if t.case in names]
    return replace(side, summary=with_trials(side.summary, trials, fresh.problems))
