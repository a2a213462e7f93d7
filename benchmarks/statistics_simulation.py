"""How often the intervals, `compare` and `--margin` are wrong.

Everything here is simulated: no model is called. Each run draws a suite whose cases have their own
true pass rates, samples it, and hands the trials to the product's own functions.

    python benchmarks/statistics_simulation.py [--runs N] [--seed N]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

from harness.core.results import CaseInfo, ModelIdentity, Summary, TrialResult
from harness.results.compare import compare
from harness.results.replacement import with_differences
from harness.results.summary import only_models, summarize

CASES = [f"case-{number}" for number in range(1, 22)]
MODELS = {f"simulated-{letter}": ModelIdentity(scripted=True) for letter in "abc"}
FIRST, SECOND, _ = MODELS
LEAST_COVERAGE = 0.90
MOST_FALSE_ANSWERS = 0.05
LEAST_CAUGHT = 0.90
MARGIN = 0.05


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
    # Near 100%, one or two failing cases of 21 put a narrower interval just under the truth.
    all_or_nothing(0.992),
    all_or_nothing(0.974),
]


@dataclass(frozen=True)
class Outcome:
    coverage: float
    # In a comparison of one model, and in one of three.
    false_regressions: float
    false_regressions_of_three: float
    # Exit 3, with three models.
    undecided: float


@cache
def trial(model: str, case: str, sample: int, passed: bool) -> TrialResult:
    return TrialResult(model=model, case=case, sample=sample, status="pass" if passed else "fail")


def sampled(rates: dict[tuple[str, str], float], samples: int, random: Random) -> Summary:
    trials = [
        trial(model, case, sample, random.random() < rate)
        for (model, case), rate in rates.items()
        for sample in range(1, samples + 1)
    ]
    cases = {case: CaseInfo(id=case) for _, case in rates}
    return summarize(trials, cases, {model: MODELS[model] for model, _ in rates})


def drawn(population: Population, random: Random) -> dict[tuple[str, str], float]:
    return {(model, case): population.draw(random) for model in MODELS for case in CASES}


def simulate(population: Population, samples: int, runs: int, seed: int) -> Outcome:
    """Sample a suite twice, with nothing changed."""
    random = Random(f"{seed} {population.name} {samples}")
    covered = alarms = alarms_of_three = undecided = 0
    for _ in range(runs):
        rates = drawn(population, random)
        before, after = sampled(rates, samples, random), sampled(rates, samples, random)
        intervals = [totals.interval for totals in before.totals.values() if totals.interval]
        covered += sum(low <= population.mean <= high for low, high in intervals)
        alarms += compare(only_models(before, [FIRST]), only_models(after, [FIRST])).regression
        code = compare(before, after).exit_code
        alarms_of_three += code == 1
        undecided += code == 3
    coverage = covered / (runs * len(MODELS))
    return Outcome(coverage, alarms / runs, alarms_of_three / runs, undecided / runs)


def simulate_break(
    population: Population, samples: int, rate: float, runs: int, seed: int
) -> tuple[float, float]:
    """One case of one model falls from 100% to `rate`: how often it regresses, and exit is 0."""
    random = Random(f"{seed} {population.name} {samples} {rate}")
    caught = missed = 0
    for _ in range(runs):
        rates, broken = drawn(population, random), (FIRST, CASES[0])
        before = sampled(rates | {broken: 1}, samples, random)
        comparison = compare(before, sampled(rates | {broken: rate}, samples, random))
        caught += comparison.models[0].cases[0].change == "regressed"
        missed += comparison.exit_code == 0
    return caught / runs, missed / runs


# The dearer and the cheaper model's true rates on a case. On average they are MARGIN apart, so
# "yes" and "no" are both wrong, and as likely as a wrong answer can be.
Gap = Callable[[Random], tuple[float, float]]
GAPS: dict[str, Gap] = {
    "Fails 5% of cases outright": lambda r: (1, float(r.random() >= MARGIN)),
    "Slips 5% of the time on every case": lambda r: (1, 1 - MARGIN),
    "Loses 15% of cases and wins 10%": lambda r: r.choices([(1, 0), (0, 1), (1, 1)], [3, 2, 15])[0],
    "Both flaky, 5 points apart": lambda r: ((rate := r.uniform(0.5, 1)), rate - MARGIN),
}


def simulate_margin(gap: Gap, cases: int, samples: int, runs: int, seed: int) -> list[float]:
    """How often the interval holds the true gap, and how often the answer is yes, and no."""
    random = Random(f"{seed} {cases} {samples}")
    found = []
    for _ in range(runs):
        rates = {
            (model, f"case-{number}"): rate
            for number in range(cases)
            for model, rate in zip((FIRST, SECOND), gap(random), strict=True)
        }
        found += with_differences(sampled(rates, samples, random), 100 * MARGIN, None).differences
    covered = sum(one.interval[0] <= -MARGIN <= one.interval[1] for one in found)
    answers = [one.can_replace for one in found]
    return [count / runs for count in (covered, answers.count("yes"), answers.count("no"))]


def at_least(aim: float, rate: float) -> str:
    return f"{rate:.1%}" if rate >= aim else f"**{rate:.1%} (miss)**"


def at_most(aim: float, rate: float) -> str:
    return f"{rate:.1%}" if rate <= aim else f"**{rate:.1%} (miss)**"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def print_unchanged(runs: int, seed: int) -> None:
    head("True case rates", "Samples", "Coverage", "Exit 1: one model", "Three", "Exit 3: three")
    flaky = POPULATIONS[3:5]
    for population in POPULATIONS:
        for samples in (1, 4, 20) if population in flaky else (1, 4):
            outcome = simulate(population, samples, runs, seed)
            row(
                population.name,
                samples,
                at_least(LEAST_COVERAGE, outcome.coverage),
                at_most(MOST_FALSE_ANSWERS, outcome.false_regressions),
                at_most(MOST_FALSE_ANSWERS, outcome.false_regressions_of_three),
                f"{outcome.undecided:.1%}",
            )


def print_breaks(runs: int, seed: int) -> None:
    head("The other cases", "Samples", "Falls to", "Called regressed", "Exit 0")
    for population in (POPULATIONS[1], POPULATIONS[4]):
        for samples, rate in ((1, 0), (4, 0), (20, 0.4)):
            caught, missed = simulate_break(population, samples, rate, runs, seed)
            # A collapse must never pass. Only at 20 samples must a drop be proven.
            least, most = (LEAST_CAUGHT, 1 - LEAST_CAUGHT) if rate else (0, 0)
            figures = at_least(least, caught), at_most(most, missed)
            row(population.name, samples, f"{rate:.0%}", *figures)


def print_margins(runs: int, seed: int) -> None:
    head("The cheaper model", "Cases", "Samples", "Coverage", "Yes", "No")
    for name, gap in GAPS.items():
        for cases, samples in ((21, 1), (75, 1), (75, 4)):
            covered, *wrong = simulate_margin(gap, cases, samples, runs, seed)
            answers = (at_most(MOST_FALSE_ANSWERS, rate) for rate in wrong)
            row(name, cases, samples, at_least(LEAST_COVERAGE, covered), *answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(f"Simulated: {options.runs:,} runs a row, seed {options.seed}.")
    for table in (print_unchanged, print_breaks, print_margins):
        table(options.runs, options.seed)


if __name__ == "__main__":
    main()
