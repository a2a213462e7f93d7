"""Show that an edit helps: a sequential test on fresh pairs of trials, one case at a time."""

from collections.abc import Sequence
from itertools import count
from statistics import fmean

from harness.optimize.findings import Proof
from harness.optimize.trial_pool import Cell, TrialPool, Version

# An edit that helps no case reaches this E-value in at most 1 try of 20, wherever the test stops.
E_VALUE_TO_KEEP = 20
_BETS = (0.2, 0.4, 0.6, 0.8)
SCREEN_SAMPLES = 2
FIRST_PAIRS = 3
MOST_PAIRS_A_CASE = 40
MOST_PAIRS = 80
# A case is left once the edit's pass rate leads by less than this. One that was named gets longer.
LEAST_GAIN, LEAST_NAMED_GAIN = 0.3, 0.15


def e_value(wins: int, losses: int) -> float:
    """Evidence for the edit: the mean wealth from betting a fixed share on it in each pair."""
    return fmean((1 + bet) ** wins * (1 - bet) ** losses for bet in _BETS)


def _wins_lacking(needed: float, wins: int = 0, losses: int = 0) -> int:
    return next(more for more in count(1) if e_value(wins + more, losses) >= needed)


def fewest_trials(candidates: int) -> int:
    """How many trials a proof takes if the edit wins every pair."""
    return SCREEN_SAMPLES + 2 * _wins_lacking(E_VALUE_TO_KEEP * candidates)


class SequentialTest:
    """Tests one case at a time: pooled, those that the edit leaves alone would hide a gain."""

    def __init__(self, pool: TrialPool, base: Version, edit: Version, candidates: int) -> None:
        """With several `candidates`, the bar rises so that 1 in 20 holds for them all together."""
        self._pool, self._base, self._edit = pool, base, edit
        self._needed = E_VALUE_TO_KEEP * candidates
        # For each pair: 1 where only the edit passed, -1 where only the base did, else 0.
        self._pairs: dict[Cell, list[int]] = {}

    @property
    def proof(self) -> Proof:
        pairs = [pair for of_cell in self._pairs.values() for pair in of_cell]
        wins, losses = pairs.count(1), pairs.count(-1)
        value = e_value(wins, losses)
        return Proof(pairs=len(pairs), wins=wins, losses=losses, e_value=value, needed=self._needed)

    @property
    def is_proven(self) -> bool:
        return self.proof.e_value >= self._needed

    @property
    def tried(self) -> list[Cell]:
        return list(self._pairs)

    @property
    def fixed(self) -> list[Cell]:
        """The case that the proof ended on, and any other that carried much of it."""
        *earlier, last = self._pairs
        return [*(cell for cell in earlier if sum(self._pairs[cell]) >= FIRST_PAIRS), last]

    async def work_through(self, targets: Sequence[Cell], *, are_named: bool = False) -> None:
        for cell in targets:
            if self.is_proven or self.proof.pairs >= MOST_PAIRS:
                return
            if cell not in self._pairs:
                self._pool.progress.stage(f"Looking for a gain on {self._pool.title(cell)}")
                self._pairs[cell] = []
                if await self._passes_screen(cell):
                    await self._play_pairs(cell, LEAST_NAMED_GAIN if are_named else LEAST_GAIN)

    async def _passes_screen(self, cell: Cell) -> bool:
        """These trials choose the case, so they are no part of the test."""
        screen = [(self._edit, cell)] * SCREEN_SAMPLES
        passed = await self._pool.draw(screen)
        return all(passed) or (any(passed) and all(await self._pool.draw(screen)))

    async def _play_pairs(self, cell: Cell, least_gain: float) -> None:
        pairs = self._pairs[cell]
        while not self.is_proven and self._is_promising(cell, least_gain):
            # The test cannot end in fewer pairs than are lacking, so those may be played at once.
            lacking = _wins_lacking(self._needed, self.proof.wins, self.proof.losses)
            size = min(lacking, max(FIRST_PAIRS, len(pairs)))
            passed = await self._pool.draw([(self._edit, cell), (self._base, cell)] * size)
            pairs += (new - old for new, old in zip(passed[::2], passed[1::2], strict=True))

    def _is_promising(self, cell: Cell, least_gain: float) -> bool:
        """When to give up may rest on any trial. Only the proof itself needs fresh ones."""
        played = len(self._pairs[cell])
        gain = self._pool.rate(self._edit, cell) - self._pool.rate(self._base, cell)
        return not played or (gain >= least_gain and played < MOST_PAIRS_A_CASE)
