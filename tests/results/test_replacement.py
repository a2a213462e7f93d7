from itertools import product

import pytest

from harness.reporting import conclusion
from harness.reporting.conclusion import evidence
from harness.results.replacement import PairedGap, with_differences
from tests.results.builders import graded

COSTS = {"haiku": 0.01, "sonnet": 0.05}


def answer(haiku, sonnet, margin=5, bar=None, required=()):
    summary = graded({"haiku": haiku, "sonnet": sonnet}, COSTS)
    for name in required:
        summary.cases[name].required = True
    summary = with_differences(summary, margin, bar)
    return " ".join([*conclusion.answer(summary, bar), *evidence(summary, bar)])


def test_the_interval_has_its_closed_form_where_no_case_differs():
    reach = 1.96**2 / (20 + 1.96**2)
    assert PairedGap(20, 0, 0).interval() == pytest.approx((-reach, reach), abs=2e-4)


def test_the_interval_leaves_out_zero_just_where_mcnemars_test_does():
    for wins, losses in product(range(12), repeat=2):
        low, high = PairedGap(30, (wins - losses) / 30, (wins + losses) / 30).interval()
        assert (low > 0 or high < 0) == ((wins - losses) ** 2 > 1.96**2 * (wins + losses))


def test_the_cases_that_it_asks_for_do_tell():
    assert "Not known yet; about 52 more cases" in answer("P " * 21, "P " * 21)
    assert "Not known yet; about 1 more case " in answer("P " * 72, "P " * 72)
    assert "Can haiku replace sonnet? Yes" in answer("P " * 73, "P " * 73)


def test_a_clear_loss_is_no_and_one_at_the_margin_cannot_be_told():
    text = answer("F " * 8 + "P " * 12, "P " * 20)
    assert "No: it is more than 5 points worse" in text
    assert "haiku is 40 points below sonnet (95% interval -61.4 to -17.4)" in text
    assert "too close to the margin" in answer("F " + "P " * 19, "P " * 20)


def test_a_model_that_misses_a_threshold_or_the_bar_is_never_recommended():
    sides = "F " + "P " * 49, "P " * 50
    assert "? Yes" in answer(*sides, margin=20)
    assert "No: it is under the 99% bar" in answer(*sides, margin=20, bar=0.99)
    text = answer(*sides, margin=20, bar=0.9, required=["c1"])
    assert "No: it misses the threshold of c1" in text
    assert "cheapest" not in text


def test_errors_get_no_answer():
    assert "replace" not in answer("P " * 99 + "E", "P " * 100)


def test_intervals_that_do_not_overlap_are_never_too_few_to_tell():
    for cases in range(1, 13):
        for low, high in product(range(cases + 1), repeat=2):
            passes = {
                "a": "P " * low + "F " * (cases - low),
                "b": "F " * (cases - high) + "P " * high,
            }
            summary = graded(passes)
            if summary.totals["a"].interval[1] < summary.totals["b"].interval[0]:
                assert "does better" in evidence(summary)[0]
