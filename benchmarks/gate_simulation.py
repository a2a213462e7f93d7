"""What `run --against` costs, and how often it is wrong.

Everything here is simulated: no model is called. Each run draws 21 cases with their own true pass
rates, samples a baseline, and hands the product's gate trials that are drawn from those rates.

    python -m benchmarks.gate_simulation [--runs N] [--seed N]
"""

import argparse
import asyncio
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.statistics_simulation import CASES, FIRST, MODELS, POPULATIONS, Population, trial
from harness.config.settings import Settings
from harness.core.results import CaseInfo, Summary
from harness.core.suite import Suite
from harness.results.changes import CaseChange
from harness.results.compare_runs import Side
from harness.results.summary import summarize
from harness.runner.gate import decide
from harness.runner.runner import Runner
from harness.runner.settle import Rerun, Settling

MOST_TRIALS = 40
MOST_FALSE_ALARMS = 0.03
LEAST_CAUGHT = 0.99
MOSTLY_PASSING = POPULATIONS[0]


def sampled(rates: dict[str, float], samples: int, random: Random) -> Summary:
    trials = [
        trial(FIRST, case, sample, random.random() < rate)
        for case, rate in rates.items()
        for sample in range(1, samples + 1)
    ]
    return summarize(trials, {case: CaseInfo(id=case) for case in rates}, {FIRST: MODELS[FIRST]})


class SimulatedSettling(Settling):
    """The product's rounds of sampling, with draws in place of conversations."""

    def __init__(self, baseline: Summary, rates: dict[str, float], random: Random) -> None:
        first = Side(Path("run"), sampled(rates, 1, random))
        super().__init__(Side(Path("baseline"), baseline), first, Runner(Settings()))
        self._rates, self._random = rates, random

    async def _replay(self, side: Side, label: str, cases: list[CaseChange]) -> Rerun:
        chosen = Settings(filter=[case.case for case in cases])
        return Rerun(Suite(name="simulated", cases=[]), chosen, [])

    async def _play(self, replay: Rerun, samples: int, name: str) -> Summary:
        rates = {case: self._rates[case] for case in replay.settings.filter}
        self.played += samples * len(rates)
        return sampled(rates, samples, self._random)


@dataclass(frozen=True)
class Outcome:
    """The mean number of trials, and the share of gates that ended in each exit code."""

    trials: float
    codes: dict[int, float]


async def gates(
    population: Population, samples: int, runs: int, random: Random, *, breaks: bool
) -> Outcome:
    """With `breaks`, one case always fails that passed at least once in the baseline."""
    trials, codes = 0, Counter[int]()
    for _ in range(runs):
        rates = {case: population.draw(random) for case in CASES}
        baseline = sampled(rates, samples, random)
        if breaks:
            passing = [
                name for name, case in baseline.models[FIRST].items() if case.status != "fail"
            ]
            rates[random.choice(passing)] = 0
        settling = SimulatedSettling(baseline, rates, random)
        codes[(await decide(settling)).exit_code] += 1
        trials += len(CASES) + settling.played
    return Outcome(trials / runs, {code: codes[code] / runs for code in (0, 1, 3)})


def simulate(population: Population, samples: int, runs: int, seed: int) -> list[Outcome]:
    """Gates on an unchanged prompt, and on one that breaks a case."""
    return [
        asyncio.run(gates(population, samples, runs, Random(seed), breaks=breaks))
        for breaks in (False, True)
    ]


def meets_targets(unchanged: Outcome, broken: Outcome) -> bool:
    """A gate that is undecided about an unchanged prompt counts as a false alarm."""
    is_cheap, is_quiet = (
        unchanged.trials <= MOST_TRIALS,
        1 - unchanged.codes[0] <= MOST_FALSE_ALARMS,
    )
    return is_cheap and is_quiet and broken.codes[1] >= LEAST_CAUGHT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments, is_met = parser.parse_args(), True
    print("Simulated: no model was called.\n")
    print("| Cases | Baseline samples | Unchanged: trials | exit 1 | exit 3 ", end="")
    print("| One broken: trials | exit 1 | exit 3 |\n|---|" + "--:|" * 7)
    for population in POPULATIONS[:3]:
        for samples in (4, 10):
            outcomes = simulate(population, samples, arguments.runs, arguments.seed)
            cells = (f"{o.trials:.1f} | {o.codes[1]:.1%} | {o.codes[3]:.1%}" for o in outcomes)
            print(f"| {population.name} | {samples} | {' | '.join(cells)} |", flush=True)
            is_met &= population is not MOSTLY_PASSING or meets_targets(*outcomes)
    return int(not is_met)


if __name__ == "__main__":
    raise SystemExit(main())
