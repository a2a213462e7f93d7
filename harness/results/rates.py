"""Counts of trials, and the rates and intervals that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from math import comb, sqrt
from statistics import fmean
from typing import TypeVar

from harness.core.results import CaseStatus, TrialResult

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")

Z_95 = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Tally:
    """Trials counted by outcome. Errors are part of no rate."""

    passed: int = 0
    failed: int = 0
    errors: int = 0

    @staticmethod
    def of(trials: Iterable[TrialResult]) -> "Tally":
        statuses = [trial.status for trial in trials]
        return _shared_tally(
            statuses.count("pass"), statuses.count("fail"), statuses.count("error")
        )

    @staticmethod
    def total(tallies: "list[Tally]") -> "Tally":
        return Tally(
            sum(tally.passed for tally in tallies),
            sum(tally.failed for tally in tallies),
            sum(tally.errors for tally in tallies),
        )

    @property
    def graded(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float | None:
        return self.passed / self.graded if self.graded else None

    def status(self, threshold: float = 1.0) -> CaseStatus:
        """A fail outranks an error, and a case with an error never passes."""
        if self.graded and self.passed / self.graded < threshold:
            return "flaky" if self.passed else "fail"
        return "pass" if self.graded and not self.errors else "error"


# Most cases of a large run fare alike.
_shared_tally = lru_cache(maxsize=1024)(Tally)


def group_by(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """The items under each key, in the order that they came. They need not be sorted."""
    groups: dict[_Key, list[_Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def by_model_and_case(trials: Iterable[TrialResult]) -> dict[str, dict[str, list[TrialResult]]]:
    """Trials by model, then by case. Looking up a model with no trials gives no cases."""
    grouped: dict[str, dict[str, list[TrialResult]]] = defaultdict(dict)
    for trial in trials:
        grouped[trial.model].setdefault(trial.case, []).append(trial)
    return grouped


def tallies(trials: Iterable[TrialResult]) -> dict[str, dict[str, Tally]]:
    """The trials counted by model, then by case."""
    counted: dict[str, dict[str, Tally]] = defaultdict(dict)
    for model, cases in by_model_and_case(trials).items():
        counted[model] = {case: Tally.of(samples) for case, samples in cases.items()}
    return counted


def pass_at_k(cases: Iterable[Tally], k: int) -> float | None:
    """The chance that some of k samples passes, averaged over cases."""
    none_passes = _all_of_k([(case.failed, case.graded) for case in cases if case.graded], k)
    return None if none_passes is None else round(1 - none_passes, 12)


def pass_hat_k(cases: Iterable[Tally], k: int) -> float | None:
    """The chance that all of k samples pass, averaged over cases."""
    all_pass = _all_of_k([(case.passed, case.graded) for case in cases if case.graded], k)
    return None if all_pass is None else round(all_pass, 12)


def _all_of_k(counts: list[tuple[int, int]], k: int) -> float | None:
    if not counts or any(samples < k for _, samples in counts):
        return None
    return fmean(comb(hits, k) / comb(samples, k) for hits, samples in counts)


def suite_interval(cases: Iterable[Tally]) -> tuple[float, float] | None:
    """The Agresti-Coull 95% interval on the mean of case rates.

    n is the number of cases, since the samples of one case tend to agree.
    """
    rates = [case.passed / case.graded for case in cases if case.graded]
    if not rates:
        return None
    n = len(rates) + Z_95**2
    centre = (sum(rates) + Z_95**2 / 2) / n
    reach = Z_95 * sqrt(centre * (1 - centre) / n)
    return max(0.0, round(centre - reach, 6)), min(1.0, round(centre + reach, 6))
