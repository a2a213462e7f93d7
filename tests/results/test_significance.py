from itertools import combinations, product
from math import comb
from random import Random

import pytest

from harness.results.rates import Tally
from harness.results.significance import SMALLEST_P, gain, permutation_test, sign_flip_test


def random_pairs(seed, cases, most):
    random = Random(seed)

    def tally():
        samples = random.randint(1, most)
        passed = random.randint(0, samples)
        return Tally(passed, samples - passed)

    return [(tally(), tally()) for _ in range(cases)]


def tails(outcomes, observed):
    worse, better = sum(o <= observed for o in outcomes), sum(o >= observed for o in outcomes)
    return pytest.approx((worse / len(outcomes), better / len(outcomes)))


@pytest.mark.parametrize("seed", range(15))
def test_the_permutation_test_agrees_with_trying_every_shuffle(seed):
    pairs = random_pairs(seed, cases=4, most=3)
    draws = [
        map(sum, combinations([1] * (a.passed + b.passed) + [0] * (a.failed + b.failed), b.graded))
        for a, b in pairs
    ]
    result = permutation_test(pairs)
    observed = sum(b.passed for _, b in pairs)
    assert (result.worse, result.better) == tails(list(map(sum, product(*draws))), observed)


@pytest.mark.parametrize("seed", range(15))
def test_the_sign_flip_test_agrees_with_trying_every_flip(seed):
    pairs = random_pairs(seed, cases=8, most=7)
    gains = [gain(pair) for pair in pairs]
    result = sign_flip_test(pairs)
    outcomes = list(map(sum, product(*((one, -one) for one in gains))))
    assert (result.worse, result.better) == tails(outcomes, sum(gains))


@pytest.mark.parametrize("test", [sign_flip_test, permutation_test])
@pytest.mark.parametrize(("won", "lost"), [(16, 7), (1050, 950)])
def test_at_one_sample_both_are_mcnemars_test(test, won, lost):
    yes, no = Tally(1, 0), Tally(0, 1)
    result = test([(no, yes)] * won + [(yes, no)] * lost + [(yes, yes)] * 300)
    exact = 2 * sum(comb(won + lost, k) for k in range(lost + 1)) / 2 ** (won + lost)
    assert result.two_sided == pytest.approx(exact)


@pytest.mark.parametrize("test", [sign_flip_test, permutation_test])
def test_the_extremes(test):
    assert test([]).two_sided == 1
    collapse = test([(Tally(10, 0), Tally(0, 10))] * 1000)
    assert (collapse.worse, collapse.better) == (SMALLEST_P, pytest.approx(1))


def test_many_uneven_cases_give_the_mirror_image_when_swapped():
    pairs = random_pairs(1, cases=300, most=10)
    forward, backward = sign_flip_test(pairs), sign_flip_test([(b, a) for a, b in pairs])
    assert 0.001 < forward.worse < 0.999
    assert forward.worse == pytest.approx(backward.better)
