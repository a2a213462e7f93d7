import json

import pytest

from harness.core.results import ModelIdentity
from harness.core.trace import Usage
from harness.results.summary import exit_code, summarize
from tests.results.builders import OVERLOADED, graded, summary_of, trial, verdict


def test_pass_at_k_and_pass_hat_k():
    totals = graded("PPPF PFFF", report_k=[2, 4, 5]).totals["haiku"]
    assert totals.pass_at_k == {"1": 0.5, "2": 0.75, "4": 1.0, "5": None}
    assert totals.pass_hat_k == {"1": 0.5, "2": 0.25, "4": 0.0, "5": None}


def test_the_interval_counts_cases_not_samples():
    assert graded("F").totals["haiku"].interval == pytest.approx((0, 0.8325), abs=1e-4)
    once, often = graded("P " * 8 + "F " * 2), graded("PPPPP " * 8 + "FFFFF " * 2)
    assert once.totals["haiku"].interval == pytest.approx((0.4794, 0.9541), abs=1e-4)
    assert often.totals["haiku"].interval == once.totals["haiku"].interval


def test_errors_are_part_of_no_rate():
    totals = graded("PEEE EE").totals["haiku"]
    assert (totals.passed, totals.failed, totals.errors, totals.pass_rate) == (1, 0, 5, 1.0)
    nothing = graded("E").totals["haiku"]
    assert (nothing.pass_rate, nothing.interval, nothing.pass_at_k) == (None, None, {"1": None})


def test_pass_at_1_weighs_cases_alike():
    totals = graded("PPP F").totals["haiku"]
    assert (totals.pass_rate, totals.pass_at_k["1"]) == (0.75, 0.5)


@pytest.mark.parametrize(
    ("samples", "threshold", "status"),
    [
        ("PP", 1, "pass"),
        ("PF", 1, "flaky"),
        ("FF", 1, "fail"),
        ("PE", 1, "error"),
        ("FE", 1, "fail"),
        ("PPPFF", 0.6, "pass"),
        ("PPFFF", 0.6, "flaky"),
        ("PPPFE", 0.6, "error"),
        ("E", 0, "error"),
    ],
)
def test_case_status(samples, threshold, status):
    assert graded(samples, threshold=threshold).models["haiku"]["c1"].status == status


def test_assertions_are_summed_over_samples():
    case = graded("PFP").models["haiku"]["c1"]
    assert (case.passed, case.total, case.pass_rate) == (2, 3, 2 / 3)
    assert [(one.passed, "mem-002" in one.evidence) for one in case.assertions] == [(False, True)]


@pytest.mark.parametrize("samples", ["E", "PE"])
def test_an_error_never_reads_as_a_pass_in_the_older_shape(samples):
    case = graded(samples).models["haiku"]["c1"]
    assert case.passed < case.total
    assert case.pass_rate is None
    assert not any(assertion.passed for assertion in case.assertions)
    assert case.assertions[-1].evidence == OVERLOADED


def test_a_refusal_is_not_100_percent_in_the_older_shape():
    refused = trial("F", verdicts=[verdict("pass")], reason="the model refused")
    case = summary_of([refused]).models["haiku"]["c1"]
    assert case.pass_rate == 0.5
    assert [one.passed for one in case.assertions] == [True, False]


def test_a_repeated_sentence_does_not_stand_in_for_a_missing_sample():
    trials = [trial("P", verdicts=[verdict("pass")] * 2), trial("E", sample=2)]
    assert [one.passed for one in summary_of(trials).models["haiku"]["c1"].assertions] == [
        False
    ] * 3


def test_what_is_unknown_is_null():
    known = trial("P", cost_usd=0.5, usage=Usage(input_tokens=7), folder="a")
    totals = summary_of([known, trial("E", sample=2, folder="b")]).totals["haiku"]
    assert (totals.cost_usd, totals.usage, totals.median_seconds) == (None, None, None)
    totals = summary_of([known, known, trial("E", sample=3)]).totals["haiku"]
    assert (totals.cost_usd, totals.usage.input_tokens) == (1.0, 14)


def test_a_shard_may_leave_out_cases_and_models():
    summary = graded({"haiku": "P P", "sonnet": "- P"}, columns={"opus": ModelIdentity()})
    assert [list(cases) for cases in summary.models.values()] == [["c1", "c2"], ["c2"], []]
    assert exit_code(summary) == 0


@pytest.mark.parametrize(
    ("models", "bar", "code"),
    [
        ("P P", None, 0),
        ("P F", None, 1),
        ("P F", 0.5, 0),
        ("P F", 0.51, 1),
        ("F", 0, 0),
        ("P E", 0, 3),
        ("F E", None, 3),
        ({"a": "P P", "b": "P F"}, 0.9, 1),
    ],
)
def test_exit_code(models, bar, code):
    assert exit_code(graded(models), bar) == code


def test_problems_and_nothing_graded_exit_2():
    assert exit_code(graded("P E", problems=["not understood"])) == 2
    assert exit_code(summarize([], {}, {})) == 2


@pytest.mark.corpus
def test_tau_bench_published_row(corpus):
    recorded = json.loads((corpus / "tau-bench/gpt-4o-airline.json").read_text())
    trials = [trial("P" if r["reward"] == 1 else "F", case=str(r["task_id"])) for r in recorded]
    row = summary_of(trials, report_k=[2, 3, 4]).totals["haiku"].pass_hat_k
    assert [round(rate, 3) for rate in row.values()] == [0.420, 0.273, 0.220, 0.200]
