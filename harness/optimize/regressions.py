"""Tell a case that an edit broke from one that was merely unlucky."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, fsum, lgamma, log
from typing import Literal

from harness.optimize.findings import Delta
from harness.optimize.trial_pool import Cell, Draw, TrialPool, Version
from harness.results.rates import Tally
from harness.results.significance import permutation_test

Standing = Literal["clear", "suspect", "worse"]

# A case is looked at again after each batch, so the p that confirms a regression is well below 5%.
CONFIRMING_P = 0.01
# A drop in pass rate that is too small to chase.
SMALL_DROP = 0.15
# With fewer samples than this, a baseline's failures may be bad luck, and excuse nothing.
FEWEST_BASE_SAMPLES = 3
_FIRST_SAMPLES, _ENOUGH_SAMPLES, _MOST_SAMPLES = 4, 6, 16


def _standing(before: Tally, after: Tally) -> Standing:
    if after.rate is None or after.rate >= 1 - SMALL_DROP:
        return "clear"
    if before.rate is None or before.graded < FEWEST_BASE_SAMPLES:
        return "suspect"
    if before.rate - after.rate <= SMALL_DROP or before.rate <= 0.25:
        return "clear"
    p = permutation_test([(before, after)]).worse
    if after.graded >= _MOST_SAMPLES and before.graded >= _MOST_SAMPLES:
        return "worse" if p <= 0.05 else "clear"
    if p <= CONFIRMING_P:
        return "worse"
    return "clear" if after.graded >= _ENOUGH_SAMPLES and p > 0.3 else "suspect"


@dataclass(frozen=True)
class EditComparison:
    """An edit and the version that it is measured against, on one pool of trials."""

    pool: TrialPool
    base: Version
    edit: Version

    def tallies(self, cell: Cell) -> tuple[Tally, Tally]:
        return self.pool.tally(self.base, cell), self.pool.tally(self.edit, cell)

    def gain(self, cell: Cell) -> float:
        return self.pool.rate(self.edit, cell) - self.pool.rate(self.base, cell)

    def deltas(self, cells: Sequence[Cell]) -> list[Delta]:
        return [self.pool.delta(self.base, self.edit, cell) for cell in cells]

    def having(self, wanted: Standing, cells: Sequence[Cell]) -> list[Cell]:
        return [cell for cell in cells if _standing(*self.tallies(cell)) == wanted]

    def follow_up(self, cell: Cell) -> list[Draw]:
        """A suspect's next samples. The base gets as many: its earlier ones may have been lucky."""
        (before, after), lacking = self.tallies(cell), self.pool.lacking
        if before.graded < FEWEST_BASE_SAMPLES:
            return lacking(self.base, [cell], FEWEST_BASE_SAMPLES)
        samples = min(max(after.graded + 2, _FIRST_SAMPLES), _MOST_SAMPLES)
        return lacking(self.edit, [cell], samples) + lacking(self.base, [cell], samples)

    async def confirmed_regressions(self, cells: Sequence[Cell]) -> list[Cell]:
        """Sample the suspects until one is shown to be worse, or none is left."""
        while not (worse := self.having("worse", cells)):
            if not (suspects := self.having("suspect", cells)):
                break
            await self.pool.draw([draw for cell in suspects for draw in self.follow_up(cell)])
        return worse


def is_worse_overall(before: Sequence[Tally], after: Sequence[Tally]) -> bool:
    """Test the suite as a whole: many cases may each lose too little to be noticed alone."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.graded]
    return permutation_test(pairs).worse <= CONFIRMING_P


def failure_bound(trials: Tally) -> float:
    """The exact one-sided 95% upper bound on the rate of failure (Clopper and Pearson)."""
    n, low, high = trials.graded, 0.0, 1.0
    ways = [lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) for k in range(trials.failed + 1)]
    for _ in range(30):
        rate = (low + high) / 2
        chances = (exp(w + k * log(rate) + (n - k) * log(1 - rate)) for k, w in enumerate(ways))
        low, high = (rate, high) if fsum(chances) > 0.05 else (low, rate)
    return high
