"""The benchmark, on a few seeds."""

from statistics import fmean

import pytest

from benchmarks import improvement_simulation as simulation
from benchmarks.simulated_planner import RULES, SUITE


def test_the_simulated_rules_are_in_the_prompt_and_cover_every_case():
    assert all(SUITE.prompt.count(rule) == 1 for rule in RULES)
    assert {name for names in RULES.values() for name in names} == {c.name for c in SUITE.cases}


@pytest.mark.slow
def test_only_the_fix_is_kept_and_for_few_trials():
    seeds = list(simulation.over_seeds(simulation.try_each_kind, range(2), 5))
    for decisions in seeds:
        assert [kind for kind, d in decisions.items() if d.outcome == "keep"] == [simulation.FIX]
    assert fmean(d.trials for decisions in seeds for d in decisions.values()) <= 52


@pytest.mark.slow
def test_the_market_planner_shrinks_with_its_rules_intact():
    [found] = simulation.over_seeds(simulation.shorten, [0])
    assert len(found.prompt) <= 0.7 * len(SUITE.prompt)
    assert all(rule in found.prompt for rule in RULES)
