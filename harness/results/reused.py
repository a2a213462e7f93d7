"""Trials that a run took over from an earlier one: their cost, and what they are evidence of."""

from harness.core.results import Reuse, TrialResult
from harness.core.text import join_names, plural


def marked_reused(trial: TrialResult, run: str | None) -> TrialResult:
    """The trial as one that was played in `run`, and paid for there."""
    if run is not None:
        trial.reused = Reuse(run=run, cost_usd=trial.cost_usd)
        trial.cost_usd = None if trial.cost_usd is None else 0.0
        trial.notes.append(f"Reused from {run}.")
    return trial


def reuse_notes(trials: list[TrialResult]) -> list[str]:
    """A note on how many trials were reused, if any were."""
    if not (runs := [trial.reused.run for trial in trials if trial.reused]):
        return []
    sources = join_names(list(dict.fromkeys(runs)), 3)
    return [f"Reused {len(runs):,} of {plural(len(trials), 'trial')} from {sources}, at no cost."]


def unshared(
    before: list[TrialResult], after: list[TrialResult], runs: tuple[str | None, str | None]
) -> list[TrialResult]:
    """One case's later trials, less those that are the very trials of the earlier side.

    A trial set against itself is no evidence that nothing changed. `runs` names the sides.
    """

    def identity(trial: TrialResult, run: str | None) -> tuple[str | None, int, str]:
        return trial.reused.run if trial.reused else run, trial.sample, trial.status

    earlier = {identity(trial, runs[0]) for trial in before}
    return [one for one in after if not (one.reused and identity(one, runs[1]) in earlier)]
