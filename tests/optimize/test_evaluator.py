"""The decisions alone, over many seeds, on trials that are coin flips of known rates."""

import asyncio
import random
from collections import Counter

import pytest

from harness.core.results import TrialResult
from harness.core.suite import Case
from harness.optimize.evaluator import Criteria, EditEvaluator
from harness.optimize.regressions import failure_bound
from harness.optimize.sequential_test import e_value
from harness.optimize.trial_pool import Cell, TrialPool, Version
from harness.results.rates import Tally
from harness.scheduling.progress import Progress

BASE, EDIT = Version("old", "baseline"), Version("new", "edit")
CASES = [Case(id=n, name=f"c{n}", prompt="Hello") for n in range(10)]
USUAL = {"c0": 0.2, "c1": 1, "c2": 0.8}


class Coins(TrialPool):
    def __init__(self, before, after, seed):
        super().__init__(CASES, ["m"], Progress())
        self._rates, self._random = {BASE: before, EDIT: after}, random.Random(seed)

    async def run(self, samples):
        return [
            TrialResult(model="m", case=cell.case, sample=n, status=self._flip(version, cell))
            for version, cell, n in samples
        ]

    def _flip(self, version, cell):
        rate = self._rates[version].get(cell.case, 0.98)
        return "pass" if self._random.random() < rate else "fail"


def shares(change, *, before=USUAL, baseline=5, seen=None, seeds=60, goal="pass", **rules):
    """`seen` is the baseline's one sample of c1."""

    async def outcome(seed):
        coins = Coins(before, before | change, seed)
        if seen:
            trial = TrialResult(model="m", case="c1", sample=1, status=seen)
            coins.adopt(BASE, Cell("m", "c1"), trial)
        await coins.fill(BASE, coins.cells, baseline)
        criteria = Criteria(goal == "pass", coins.cells, **rules)
        return (await EditEvaluator(coins, BASE, EDIT, criteria).decide()).outcome

    async def outcomes():
        return Counter([await outcome(seed) for seed in range(seeds)])

    return Counter({name: count / seeds for name, count in asyncio.run(outcomes()).items()})


@pytest.mark.parametrize("baseline", [1, 5])
def test_a_fix_is_kept_and_an_empty_edit_is_not(baseline):
    assert shares({"c0": 1}, baseline=baseline)["keep"] >= 0.85
    assert shares({}, baseline=baseline)["keep"] <= 0.05


def test_a_fix_that_breaks_another_case_is_refused():
    assert shares({"c0": 1, "c1": 0})["regression"] >= 0.95


def test_an_unlucky_baseline_hides_no_regression():
    assert shares({"c0": 1, "c1": 0}, baseline=1, seen="fail")["keep"] == 0


def test_a_lucky_baseline_makes_no_regression():
    found = shares({"c0": 1}, before=USUAL | {"c1": 0.4}, baseline=1, seen="pass", samples=1)
    assert found["regression"] <= 0.05


def test_a_named_case_is_followed_to_a_smaller_gain():
    before = {"c0": 0.7}
    named = shares({"c0": 1}, before=before, targets=[Cell("m", "c0")])
    assert named["keep"] > shares({"c0": 1}, before=before)["keep"] + 0.15


def test_a_cut_is_kept_unless_it_loses_something():
    assert shares({}, goal="shorter")["keep"] >= 0.9
    assert shares({"c1": 0.3}, goal="shorter")["regression"] >= 0.95


def test_a_small_loss_on_every_case_is_a_regression():
    before = {case.name: 1 for case in CASES}
    found = shares(dict.fromkeys(before, 0.8), before=before, goal="shorter")
    assert found["regression"] >= 0.8


def test_seven_straight_wins_are_the_shortest_proof():
    assert e_value(6, 0) < 20 <= e_value(7, 0)


def test_an_edit_that_changes_nothing_expects_no_growth():
    assert (e_value(4, 2) + e_value(3, 3)) / 2 == pytest.approx(e_value(3, 2))


@pytest.mark.parametrize(
    ("passed", "failed", "bound"), [(20, 0, 0.1391), (59, 0, 0.0495), (95, 5, 0.1023), (0, 3, 1)]
)
def test_the_margin_is_the_exact_binomial_bound(passed, failed, bound):
    assert failure_bound(Tally(passed, failed)) == pytest.approx(bound, abs=1e-4)
