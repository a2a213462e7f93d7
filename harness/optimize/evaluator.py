"""Decide whether to keep one edit, for both `try` and `optimize`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.core.text import join_names
from harness.optimize import regressions
from harness.optimize.edits import change_between
from harness.optimize.findings import Decision, Delta, Goal
from harness.optimize.sequential_test import SequentialTest
from harness.optimize.trial_pool import Cell, NoVerdictError, TrialPool, Version
from harness.results.rates import Tally

_SMOKE_CASES = 3
# Trials of each case in the search for regressions. A cut has no gain to pay for a missed one.
_MOST_SWEEP_SAMPLES = 5
# A small suite gets more samples, up to about so many trials. Two or three would prove nothing.
_SWEEP_TRIALS = 20


@dataclass(frozen=True)
class Criteria:
    """What an edit must show to be kept, and on which cells."""

    # If not, as for a cut or where the gain was shown already, only regressions count.
    needs_gain: bool
    # All that the edit is judged on.
    cells: Sequence[Cell]
    # The cases that the edit is meant for. Empty: those that fail.
    targets: Sequence[Cell] = ()
    samples: int | None = None
    # How many edits may be judged in all.
    candidates: int = 1


def sweep_samples(needs_gain: bool, cases: int) -> int:
    """How many trials each case gets in the search for regressions."""
    least = 1 if needs_gain else _MOST_SWEEP_SAMPLES
    return max(least, min(_SWEEP_TRIALS // cases, _MOST_SWEEP_SAMPLES))


def precheck(base: str, edit: str, goal: Goal) -> Decision | None:
    """What can be decided without a trial."""
    if edit.strip() == base.strip():
        return Decision(outcome="refused", reason="The edit is the same as the prompt.")
    if goal == "shorter" and len(edit) >= len(base):
        reason = f"The edit is no shorter: {len(edit):,} characters against {len(base):,}."
        return Decision(outcome="refused", reason=reason)
    return None


def undecided(error: NoVerdictError) -> Decision:
    """The decision for an edit whose trials ended in errors."""
    return Decision(outcome="error", reason=f"Nothing was decided: {error}.")


class EditEvaluator:
    """Smoke-tests an edit, proves its gain, then sweeps every case for regressions."""

    def __init__(self, pool: TrialPool, base: Version, edit: Version, criteria: Criteria) -> None:
        self._pool, self._base, self._edit, self._criteria = pool, base, edit, criteria
        self._versions = regressions.EditComparison(pool, base, edit)
        self._samples = criteria.samples or sweep_samples(criteria.needs_gain, len(pool.cases))
        self._test = SequentialTest(pool, base, edit, criteria.candidates)
        # Taken now: later samples of the base are chosen by their results, which would bias them.
        self._before = {cell: pool.tally(base, cell) for cell in criteria.cells}
        self._closeness = self._measure_closeness()

    async def decide(self) -> Decision:
        drawn = self._pool.drawn
        try:
            decision = await self._smoke_test() or await self._prove() or await self._sweep()
        except NoVerdictError as error:
            decision = undecided(error)
        decision.trials = self._pool.drawn - drawn
        decision.proof = self._test.proof if self._test.tried else None
        return decision

    def _measure_closeness(self) -> dict[str, float]:
        """How much of the edit's wording each case shares, rare words counting for more."""
        change = change_between(self._base, self._edit)
        changed = set(self._base.text.split("\n")) ^ set(self._edit.text.split("\n"))
        changed.update(line for diff in change.files.values() for line in diff if line[0] in "+-")
        edited = _words(*changed)
        shared = {
            name: edited & _words(name, case.prompt, *case.expectations)
            for name, case in self._pool.cases.items()
        }
        uses = {word: sum(word in words for words in shared.values()) for word in edited}
        return {name: sum(1 / uses[w] for w in sorted(words)) for name, words in shared.items()}

    async def _smoke_test(self) -> Decision | None:
        """A few passing cases, those nearest to the edit, catch a bad one for next to nothing."""
        passing = [cell for cell, tally in self._before.items() if tally.rate == 1]
        if self._criteria.needs_gain:
            passing = [cell for cell in passing if cell not in self._criteria.targets]
        passing.sort(key=lambda c: (c not in self._criteria.targets, -self._closeness[c.case]))
        cells = passing[: _SMOKE_CASES * len(self._pool.models)]
        if not cells or (self._criteria.needs_gain and self._has_nothing_to_fix()):
            return None
        cases = list(dict.fromkeys(cell.case for cell in cells))
        self._announce(f"Spot check on {join_names(cases)}", cells, 1)
        return await self._check(cells, 1)

    def _has_nothing_to_fix(self) -> bool:
        return not self._targets() and all(tally.graded > 1 for tally in self._before.values())

    def _targets(self) -> list[Cell]:
        """The worst first."""
        pool, base = self._pool, self._base
        failing = [cell for cell in self._criteria.cells if pool.is_failing(base, cell)]
        targets = self._criteria.targets or failing
        return sorted(targets, key=lambda c: (pool.rate(base, c), -self._closeness[c.case]))

    async def _prove(self) -> Decision | None:
        if not self._criteria.needs_gain:
            return None
        pool, test = self._pool, self._test
        await test.work_through(self._targets(), are_named=bool(self._criteria.targets))
        thin = pool.lacking(self._base, self._criteria.cells, 2)
        if thin and not test.is_proven and not self._criteria.targets:
            pool.progress.stage("Sampling the baseline again: one sample can hide a failure")
            await pool.draw(thin)
            await test.work_through(self._targets())
        if test.is_proven:
            return None
        reason = f"No gain was shown on {join_names([pool.title(cell) for cell in test.tried])}."
        if not test.tried:
            reason = (
                "No case fails in the baseline, so there is no gain to show. "
                "Add a case that fails without the edit, or judge a cut with --goal shorter."
            )
        return Decision(outcome="unproven", reason=reason)

    async def _sweep(self) -> Decision:
        pool, cells = self._pool, self._criteria.cells
        self._announce("Checking every case for regressions", cells, self._samples)
        # One sample of each comes first, as most regressions show in it.
        for samples in sorted({1, self._samples}):
            if regression := await self._check(cells, samples):
                return regression
        after = {cell: pool.tally(self._edit, cell, self._samples) for cell in cells}
        if regressions.is_worse_overall(list(self._before.values()), list(after.values())):
            lower = [c for c in cells if (after[c].rate or 0) < (self._before[c].rate or 0)]
            reason = f"The suite as a whole got worse, by a little on {len(lower)} cases."
            deltas = self._versions.deltas(lower)
            return Decision(outcome="regression", reason=reason, regressed=deltas)
        return self._keep(Tally.total([after[c] for c in cells if self._before[c].rate == 1]))

    def _announce(self, what: str, cells: Sequence[Cell], samples: int) -> None:
        if self._pool.lacking(self._edit, cells, samples):
            self._pool.progress.stage(what)

    async def _check(self, cells: Sequence[Cell], samples: int) -> Decision | None:
        await self._pool.fill(self._edit, cells, samples)
        deltas = self._versions.deltas(await self._versions.confirmed_regressions(cells))
        if not deltas:
            return None
        reason = f"It breaks {self._described(deltas)}."
        return Decision(outcome="regression", reason=reason, regressed=deltas)

    def _keep(self, on_passing_cases: Tally) -> Decision:
        fixed = self._versions.deltas(self._test.fixed) if self._test.is_proven else []
        gain = f"It fixes {self._described(fixed)}, and no" if fixed else "No"
        kept = Decision(outcome="keep", reason=f"{gain} case was shown to be worse.", fixed=fixed)
        if fixed:
            # The proof ends at the first gain, though the edit may fix other cases too.
            rate, base, edit = self._pool.rate, self._base, self._edit
            others = [cell for cell in self._criteria.cells if cell not in self._test.fixed]
            better = [cell for cell in others if rate(base, cell) <= 0.5 and rate(edit, cell) == 1]
            kept.also_better = self._versions.deltas(better)
        if on_passing_cases.graded:
            kept.margin = round(regressions.failure_bound(on_passing_cases), 4)
            kept.margin_trials = on_passing_cases.graded
        return kept

    def _described(self, deltas: list[Delta]) -> str:
        return join_names([f"{self._pool.title(d)} ({d.before} → {d.after})" for d in deltas], 3)


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", " ".join(texts).casefold()))
