"""What a run was billed, from its ledger; and its reused trials, which cost it nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from harness.config.project import Project
from harness.core.files import relative_path
from harness.core.results import Reuse, TrialResult
from harness.core.spending import Bill, Expense, Spending, Subtotal
from harness.core.text import join_names, plural
from harness.storage.ledger import Ledger
from harness.storage.workspace import Run


def charge_trials(
    trials: Iterable[TrialResult], runs: Sequence[Run], project: Project
) -> list[Spending]:
    """Give each trial the tokens and cost of all its model's requests, and return the whole bill.

    `runs` are a run's shards. The project's own prices win over those known at the time.
    """
    bill, by_folder = Bill(), defaultdict[str, Subtotal](Subtotal)
    batched: set[str] = set()
    for run in runs:
        base = "" if run is runs[0] else relative_path(run.folder, runs[0].folder) + "/"
        for expense in Ledger(run.folder).read():
            if (named := project.models.get(expense.model)) and named.price and expense.usage:
                expense.usd = named.price.cost(expense.usage) * (expense.batch_share or 1)
            bill.add(expense)
            if expense.purpose == "model" and expense.trial:
                by_folder[base + expense.trial].add(expense)
                if expense.batch_share:
                    batched.add(base + expense.trial)
    for trial in trials:
        own = by_folder.get(trial.folder or "")
        if not own and len(runs) > 1 and trial.usage and not trial.reused:
            # Its shard is of format 1, which has no ledger.
            bill.add(Expense(model=trial.model, usage=trial.usage, usd=trial.cost_usd))
        # A user's agent may report a cost that no price gives.
        if own and (own.usage != trial.usage or trial.folder in batched or trial.cost_usd is None):
            trial.usage, trial.cost_usd = own.usage, own.usd
    return bill.lines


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
