"""What a run was billed, from its ledger; and its reused trials, which cost it nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import deepcopy

from harness.config.project import Project
from harness.core.files import relative_path
from harness.core.results import Reuse, TrialResult
from harness.core.spending import Bill, Expense, Spending, Subtotal
from harness.core.text import join_names, plural
from harness.storage.ledger import Ledger
from harness.storage.workspace import Run


class Charges:
    """The ledgers of a run's shards, added up. The project's prices win over those of the time."""

    def __init__(self, runs: Sequence[Run], project: Project) -> None:
        self._is_sharded = len(runs) > 1
        self._bill = Bill()
        self._by_folder = defaultdict[str, Subtotal](Subtotal)
        self._batched: set[str] = set()
        prices = {name: model.price for name, model in project.models.items()}
        for run in runs:
            base = "" if run is runs[0] else relative_path(run.folder, runs[0].folder) + "/"
            for expense in Ledger(run.folder).read():
                if (price := prices.get(expense.model)) and expense.usage:
                    expense.usd = price.cost(expense.usage) * (expense.batch_share or 1)
                self._bill.add(expense)
                if expense.purpose == "model" and expense.trial:
                    self._by_folder[base + expense.trial].add(expense)
                    if expense.batch_share:
                        self._batched.add(base + expense.trial)

    def charge(self, trials: Iterable[TrialResult]) -> list[Spending]:
        """Give each trial the tokens and cost of its model's requests, and return the bill."""
        bill = deepcopy(self._bill)
        for trial in trials:
            own = self._by_folder.get(trial.folder or "")
            if not own and self._is_sharded and trial.usage and not trial.reused:
                # Its shard is of format 1, which has no ledger.
                bill.add(Expense(model=trial.model, usage=trial.usage, usd=trial.cost_usd))
            # A user's agent may report a cost that no price gives.
            is_priced = trial.cost_usd is not None and trial.folder not in self._batched
            if own and not (is_priced and own.has_tokens_of(trial.usage)):
                trial.usage, trial.cost_usd = own.usage, own.usd
        return bill.lines


def marked_reused(trial: TrialResult, run: str | None) -> TrialResult:
    """The trial as one that was played in `run`, and paid for there."""
    if run is not None:
        trial.reused = Reuse(run=run, cost_usd=trial.cost_usd)
        trial.cost_usd = None if trial.cost_usd is None else 0.0
        trial.notes.append(reuse_note(trial))
    return trial


def reuse_note(trial: TrialResult) -> str:
    """The note that a reused trial carries. Empty for any other."""
    return f"Reused from {trial.reused.run}." if trial.reused else ""


def reuse_notes(trials: list[TrialResult]) -> list[str]:
    """A note on how many trials were reused, if any were."""
    if not (runs := [trial.reused.run for trial in trials if trial.reused]):
        return []
    sources = join_names(list(dict.fromkeys(runs)), 3)
    return [f"Reused {len(runs):,} of {plural(len(trials), 'trial')} from {sources}, at no cost."]
