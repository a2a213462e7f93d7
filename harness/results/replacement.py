"""Can a cheaper model replace the dearest? The paired difference, held against a margin."""

from bisect import bisect_left
from collections.abc import Sequence
from math import fsum, sqrt
from statistics import fmean
from typing import NamedTuple

from harness.core.results import WITHOUT_SKILL, Difference, Summary
from harness.results.rates import Z_95, tallies
from harness.results.significance import Pair, gain, paired
from harness.results.summary import (
    clears,
    column_info,
    missed_thresholds,
    tried_models,
)

_MOST_MORE_CASES = 10_000
# The interval's ends are found to a hundredth of a point.
_STEPS = 10_000


class PairedGap(NamedTuple):
    """How far the second side's pass rate lies above the first's, over cases."""

    cases: int
    mean: float
    # At one sample, the share of cases on which the sides disagree.
    discordance: float

    @staticmethod
    def of(pairs: Sequence[Pair]) -> "PairedGap":
        gains = [float(gain(pair)) for pair in pairs]
        mean = round(fmean(gains), 12)
        # A small gap in every case may hide a large one in a case that was not drawn.
        return PairedGap(len(gains), mean, max(fmean(g * g for g in gains), abs(mean)))

    def interval(self) -> tuple[float, float]:
        """Tango's 95% score interval, which stays wide where a few cases all agree."""
        steps = range(-_STEPS + 1, _STEPS)
        low = bisect_left(steps, True, key=lambda step: self._score(step / _STEPS) <= Z_95)
        high = bisect_left(steps, True, key=lambda step: self._score(step / _STEPS) < -Z_95)
        return (low - _STEPS) / _STEPS, (high + 1 - _STEPS) / _STEPS

    def decides(self, margin: float) -> bool:
        """Whether the interval lies wholly on one side of a loss of `margin`."""
        return abs(self._score(-margin)) > Z_95

    def _score(self, gap: float) -> float:
        """How many standard errors the mean lies above this true gap."""
        losses = (self.discordance - self.mean) / 2
        b = (2 - self.mean) * gap - self.discordance
        likeliest_losses = (sqrt(max(0, b * b + 8 * losses * gap * (1 - gap))) - b) / 4
        variance = 2 * likeliest_losses + gap * (1 - gap)
        return (self.mean - gap) * sqrt(self.cases / variance) if variance > 0 else 0


def contenders(summary: Summary) -> list[str]:
    """The models that were run, leaving out scripted ones where there is a real one."""
    tried = tried_models(summary)
    return [label for label in tried if not column_info(summary, label).scripted] or tried


def trial_costs(summary: Summary, labels: list[str]) -> dict[str, float]:
    """Each model's cost of a trial. Empty unless all are real, priced, and ran the same cases."""
    costs = {}
    for label in labels:
        totals = summary.totals[label]
        is_alike = summary.models[label].keys() == summary.models[labels[0]].keys()
        if totals.cost_usd is None or column_info(summary, label).scripted or not is_alike:
            return {}
        played = fsum(t.cost_to_play or 0 for t in summary.trials if t.model == label)
        costs[label] = played / (totals.passed + totals.failed + totals.errors)
    return costs


def with_differences(summary: Summary, margin: float | None, bar: float | None) -> Summary:
    """The summary with each model set against the dearest or, with no prices, the first."""
    labels = [label for label in contenders(summary) if not summary.totals[label].errors]
    differences = []
    if len(labels) > 1 and not summary.problems:
        costs, counted = trial_costs(summary, labels), tallies(summary.trials)
        dearest = _without_prompt(summary, max(labels, key=lambda label: costs.get(label, 0)))
        # Of several prompts, the first is the one to replace, although a longer one costs more.
        reference = next(label for label in labels if _without_prompt(summary, label) == dearest)
        for label in labels:
            if label != reference and (pairs := paired(counted[reference], counted[label])):
                is_barred = bool(missed_thresholds(summary, label)) or (
                    bar is not None and not clears(summary, label, bar)
                )
                gap = PairedGap.of(pairs)
                differences.append(_difference(label, reference, gap, margin, is_barred))
    asked = {"min_pass_rate": bar, "margin": margin, "differences": differences}
    return summary.model_copy(update=asked)


def _without_prompt(summary: Summary, label: str) -> tuple[str, str | None]:
    """What a model's columns share. The id tells apart models with an @ in their own name."""
    return label.rpartition("@")[0] or label, column_info(summary, label).id


def skill_gains(summary: Summary) -> list[Difference]:
    """Each column against the same model without the skill."""
    controls = [label for label, info in summary.columns.items() if info.without_skill]
    counted, gains = tallies(summary.trials) if controls else {}, []
    for control in controls:
        model = control.removesuffix(WITHOUT_SKILL)
        own = [label for label in summary.models if label.rpartition("@")[0] == model]
        for label in [model] if model in summary.models else own:
            if label != control and (pairs := paired(counted[control], counted[label])):
                gains.append(_difference(label, control, PairedGap.of(pairs), None, False))
    return gains


def _difference(
    label: str, reference: str, gap: PairedGap, margin: float | None, is_barred: bool
) -> Difference:
    found = Difference(
        model=label, reference=reference, cases=gap.cases, delta=gap.mean, interval=gap.interval()
    )
    if margin is None:
        return found
    loss = margin / 100
    if is_barred:
        found.can_replace = "no"
    elif gap.decides(loss):
        found.can_replace = "yes" if gap.mean > -loss else "no"
    else:
        found.can_replace = "unknown"
        sizes = range(gap.cases, gap.cases + _MOST_MORE_CASES)
        more = bisect_left(sizes, True, key=lambda size: gap._replace(cases=size).decides(loss))
        found.more_cases = more if more < len(sizes) else None
    return found
