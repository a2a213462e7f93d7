"""How often the intervals hold the true rate, and how often `compare` cries wolf.

Everything here is simulated: no model is called. Each run draws a suite whose cases have their own
true pass rates, samples it twice with nothing changed, and hands both to the product's own
`summarize` and `compare`.

    python benchmarks/statistics_simulation.py [--runs N] [--seed N]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

from harness.core.results import CaseInfo, ModelIdentity, Summary, TrialResult
from harness.results.compare import compare
from harness.results.summary import summarize

CASES = {f"case-{number}": CaseInfo(id=number) for number in range(1, 22)}
MODELS = {f"simulated-{letter}": ModelIdentity(scripted=True) for letter in "abc"}
LEAST_COVERAGE = 0.90
MOST_FALSE_REGRESSIONS = 0.05


@dataclass(frozen=True)
class Population:
    """Where the true pass rates of cases come from."""

    name: str
    mean: float
    draw: Callable[[Random], float]


def beta(name: str, a: float, b: float) -> Population:
    return Population(f"{name}: Beta({a:g}, {b:g})", a / (a + b), lambda r: r.betavariate(a, b))


def all_or_nothing(share: float) -> Population:
    name = f"{share:.1%} always pass, the rest never".replace(".0%", "%")
    return Population(name, share, lambda r: float(r.random() < share))


POPULATIONS = [
    beta("Mostly passing", 4.5, 0.5),
    beta("Mostly settled, some flaky", 0.4, 0.1),
    beta("Any rate", 1, 1),
    beta("Mostly flaky", 7, 3),
    Population("Every case a coin toss", 0.5, lambda r: 0.5),
    all_or_nothing(0.7),
    # Wilson's weak spots: one or two failing cases of 21 put its upper end just under these.
    all_or_nothing(0.992),
    all_or_nothing(0.974),
]


@dataclass(frozen=True)
class Outcome:
    coverage: float
    # For each model alone, and for any of the three in one comparison.
    false_regressions: float
    false_regressions_of_three: float


@cache
def trial(model: str, case: str, sample: int, passed: bool) -> TrialResult:
    return TrialResult(model=model, case=case, sample=sample, status="pass" if passed else "fail")


def sampled(rates: dict[tuple[str, str], float], samples: int, random: Random) -> Summary:
    trials = [
        trial(model, case, sample, random.random() < rate)
        for (model, case), rate in rates.items()
        for sample in range(1, samples + 1)
    ]
    return summarize(trials, CASES, MODELS)


def simulate(population: Population, samples: int, runs: int, seed: int) -> Outcome:
    random = Random(f"{seed} {population.name} {samples}")
    covered = alarms = alarmed_runs = 0
    for _ in range(runs):
        rates = {(model, case): population.draw(random) for model in MODELS for case in CASES}
        before, after = sampled(rates, samples, random), sampled(rates, samples, random)
        intervals = [totals.interval for totals in before.totals.values() if totals.interval]
        covered += sum(low <= population.mean <= high for low, high in intervals)
        comparison = compare(before, after)
        alarms += sum(model.counts["regressed"] > 0 for model in comparison.models)
        alarmed_runs += comparison.regression
    columns = runs * len(MODELS)
    return Outcome(covered / columns, alarms / columns, alarmed_runs / runs)


def figure(rate: float, is_met: bool) -> str:
    return f"{rate:.1%}" if is_met else f"**{rate:.1%} (miss)**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"Simulated: {len(CASES)} cases, {options.runs:,} runs a row, seed {options.seed}.\n")
    print("| True case rates | Samples | Coverage | False regressions: 1 model | 3 models |")
    print("|---|---|---|---|---|")
    for population in POPULATIONS:
        for samples in (1, 5):
            outcome = simulate(population, samples, options.runs, options.seed)
            alarms = outcome.false_regressions, outcome.false_regressions_of_three
            figures = [figure(outcome.coverage, outcome.coverage >= LEAST_COVERAGE)]
            figures += [figure(rate, rate <= MOST_FALSE_REGRESSIONS) for rate in alarms]
            print(f"| {population.name} | {samples} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
