"""Exact tests of whether one side passes the same cases more often than the other."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from math import comb, fsum, lcm

from harness.results.rates import Tally

# One case on the first side and on the second. Both have graded samples.
Pair = tuple[Tally, Tally]

# With fewer cases that differ, the two-sided sign-flip test cannot reach 5%.
FEWEST_DIFFERING = 6
# No p is reported below this: tails far smaller are dropped, which keeps long sums quick.
SMALLEST_P = 1e-12
_NEGLIGIBLE = 1e-18
# Sums that are equal in theory may differ in their last digits.
_ROUNDING = 1 + 1e-9
# Uneven sample counts can make the exact differences too fine to add up in good time.
_MOST_WORK = 2_000_000
_COARSE_STEPS = 20


@dataclass(frozen=True, slots=True)
class PValues:
    """The chance of a second side this bad, and this good, if the sides were alike."""

    worse: float
    better: float
    two_sided: float


def paired(first: dict[str, Tally], second: dict[str, Tally]) -> list[Pair]:
    """The cases that both sides have graded samples of."""
    both = [(tally, second[case]) for case, tally in first.items() if case in second]
    return [(one, other) for one, other in both if one.graded and other.graded]


def gain(pair: Pair) -> Fraction:
    """The second side's pass rate less the first's, exactly."""
    first, second = pair
    return Fraction(
        second.passed * first.graded - first.passed * second.graded, first.graded * second.graded
    )


def permutation_test(pairs: Sequence[Pair]) -> PValues:
    """The permutation test that shuffles each case's samples between the sides."""
    shapes = Counter(map(_shape, pairs))
    parts = (_hypergeometric(*shape).times(count) for shape, count in shapes.items())
    return _sum(parts).p_values(sum(second.passed for _, second in pairs))


def drop_tests(pairs: Sequence[Pair]) -> list[float]:
    """For each case, the p of its own drop, adjusted for how many cases are tested.

    Each gets Fisher's exact test. The adjustment is Benjamini and Hochberg's, in Heyse's form for
    discrete tests: a case counts only by its chance of giving so small a p. So cases that always
    pass, which could show no drop, do not make a broken one harder to prove.
    """
    shapes = Counter(map(_shape, pairs))
    nulls = {shape: _hypergeometric(*shape) for shape in shapes}
    # The p values that a case of each shape can give, rising.
    possible = {shape: list(accumulate(null.chances)) for shape, null in nulls.items()}
    own = [possible[_shape(pair)][pair[1].passed - nulls[_shape(pair)].lowest] for pair in pairs]

    def expected_by_chance(p: float) -> float:
        ranks = {shape: bisect_right(ps, p * _ROUNDING) for shape, ps in possible.items()}
        return fsum(shapes[s] * possible[s][rank - 1] for s, rank in ranks.items() if rank)

    ranked, adjusted, lowest = sorted(own), {}, 1.0
    for p in sorted(set(own), reverse=True):
        lowest = min(lowest, expected_by_chance(p) / bisect_right(ranked, p * _ROUNDING))
        adjusted[p] = max(lowest, p, SMALLEST_P)
    return [min(1.0, adjusted[p]) for p in own]


def _shape(pair: Pair) -> tuple[int, int, int]:
    """All that a shuffle of a case's samples keeps: its passes, its fails and the second's size."""
    first, second = pair
    return first.passed + second.passed, first.failed + second.failed, second.graded


def sign_flip_test(pairs: Sequence[Pair]) -> PValues:
    """The test that flips the sign of each case's difference: McNemar's, at one sample."""
    steps = _whole_steps([change for pair in pairs if (change := gain(pair))])
    coin = _Distribution(0, [0.5, 0.5])
    sizes = sorted(Counter(map(abs, steps)).items())
    parts = (coin.times(count).stretched(size) for size, count in sizes)
    return _sum(parts).p_values(sum(step for step in steps if step > 0))


def _whole_steps(changes: list[Fraction]) -> list[int]:
    """Rounding treats both signs alike, so the test stays exact for the rounded differences."""
    scale = lcm(*(change.denominator for change in changes))
    steps = [change.numerator * (scale // change.denominator) for change in changes]
    if scale <= _COARSE_STEPS or len(steps) * sum(map(abs, steps)) <= _MOST_WORK:
        return steps
    return [step for change in changes if (step := round(change * _COARSE_STEPS))]


@dataclass(frozen=True, slots=True)
class _Distribution:
    """The chances of the whole numbers from `lowest` up."""

    lowest: int
    chances: list[float]

    def plus(self, other: "_Distribution") -> "_Distribution":
        width = len(self.chances)
        sums = [0.0] * (width + len(other.chances) - 1)
        for shift, weight in enumerate(other.chances):
            if weight:
                overlap = zip(sums[shift : shift + width], self.chances, strict=True)
                sums[shift : shift + width] = [old + weight * new for old, new in overlap]
        kept = [index for index, chance in enumerate(sums) if chance > _NEGLIGIBLE]
        return _Distribution(self.lowest + other.lowest + kept[0], sums[kept[0] : kept[-1] + 1])

    def times(self, count: int) -> "_Distribution":
        """The sum of `count` independent draws."""
        if count == 1:
            return self
        half = self.times(count // 2)
        return half.plus(half).plus(self) if count % 2 else half.plus(half)

    def stretched(self, factor: int) -> "_Distribution":
        chances = [0.0] * ((len(self.chances) - 1) * factor + 1)
        chances[::factor] = self.chances
        return _Distribution(self.lowest * factor, chances)

    def p_values(self, observed: int) -> PValues:
        index = observed - self.lowest
        tails = self.chances[: max(0, index + 1)], self.chances[max(0, index) :]
        worse, better = (min(1.0, max(SMALLEST_P, round(fsum(tail), 14))) for tail in tails)
        return PValues(worse, better, min(1.0, 2 * min(worse, better)))


def _hypergeometric(passes: int, fails: int, drawn: int) -> _Distribution:
    possible = range(max(0, drawn - fails), min(passes, drawn) + 1)
    ways = comb(passes + fails, drawn)
    chances = [comb(passes, hits) * comb(fails, drawn - hits) / ways for hits in possible]
    return _Distribution(possible.start, chances)


def _sum(parts: Iterable[_Distribution]) -> _Distribution:
    return reduce(_Distribution.plus, parts, _Distribution(0, [1.0]))
