import runpy

import pytest

from harness.core.errors import HarnessError
from harness.core.results import ModelIdentity
from harness.results.baseline import from_older_summary
from harness.results.changes import Comparison
from harness.results.compare import compare
from tests.results.builders import ASSERTION, graded, summary_of, trial, verdict


def changes(comparison):
    return {case.case: case.change for case in comparison.models[0].cases}


@pytest.mark.parametrize(
    ("before", "after", "change", "code"),
    [
        ("P " * 7, "F " * 7, "undecided", 1),
        ("PPPP " + "FFFF " * 5, "FFFF " + "PPPP " * 5, "undecided", 3),
        ("PPP", "FFF", "undecided", 3),
        ("PPPF", "F", "undecided", 3),
        ("PPPP", "FFFF", "regressed", 1),
        ("PPPP " * 100, "FFFF " + "PPPP " * 99, "regressed", 1),
        ("PPPPP", "FFFFP", "regressed", 1),
        ("PPPPP", "FFFPP", "suspected", 0),
        ("PPPP", "PPPF", "dipped", 0),
        ("PPPP " * 10, "PPPF " * 10, "dipped", 1),
        ("PPP", "FFE", "undecided", 3),
        ("PPPP P", "FFFF E", "regressed", 3),
        ("PF", "PPFF", "unchanged", 0),
        ("F", "P", "improved", 0),
        ("P P", "E P", "unknown", 3),
        ("E P", "F P", "unknown", 3),
    ],
)
def test_what_counts_as_a_regression(before, after, change, code):
    comparison = compare(graded(before), graded(after))
    assert (changes(comparison)["c1"], comparison.exit_code) == (change, code)
    assert comparison.regression == (change == "regressed" or code == 1)
    assert comparison.headline.startswith("Regression") == comparison.regression


def test_between_two_models_no_case_is_said_to_have_stopped_passing():
    headline = compare(graded({"sonnet": "P"}), graded({"haiku": "F"})).headline
    assert "c1 passed on sonnet and failed on haiku" in headline
    assert "c1 stopped passing" in compare(graded("P"), graded("F")).headline


def test_many_models_share_the_chance_of_a_false_alarm():
    def is_regression(models):
        same = {f"m{number}": "P " * 7 for number in range(models)}
        return compare(graded(same), graded(same | {"m0": "F " * 7})).regression

    assert is_regression(2)
    assert not is_regression(3)


def test_a_case_needs_more_evidence_among_others_that_could_have_dropped_as_far():
    def first_case(others):
        before, after = graded("PPPPP " + "PPFFF " * others), graded("FFFFF " + "PPPFF " * others)
        return compare(before, after).models[0].cases[0]

    # Each case has 1 such split in C(10, 5) = 252.
    assert (first_case(1).change, first_case(1).p) == ("regressed", pytest.approx(2 / 252))
    assert (first_case(11).change, first_case(11).p) == ("undecided", pytest.approx(12 / 252))


def test_nothing_but_errors_is_not_good_news():
    assert (
        compare(graded("P"), graded("E")).headline
        == "Nothing could be compared (1 error left out)."
    )


def test_added_and_removed_cases():
    comparison = compare(graded("P P -"), graded("P - F"))
    assert changes(comparison) == {"c1": "unchanged", "c2": "removed", "c3": "added"}
    assert comparison.headline == "No case dropped, with 1 case added and 1 case removed."


def test_a_partial_run_removes_nothing():
    comparison = compare(graded("P P"), graded("P", partial=True))
    assert changes(comparison) == {"c1": "unchanged", "c2": "unpaired"}
    assert "1 case not run again" in comparison.headline
    assert compare(graded("P", partial=True), graded("P P")).exit_code == 0


def test_columns_pair_by_label():
    comparison = compare(graded({"a": "P", "b": "F"}), graded({"c": "F", "b": "F"}))
    assert [model.after_label for model in comparison.models] == ["b"]
    assert (comparison.models_removed, comparison.models_added) == (["a"], ["c"])


def test_lone_columns_pair_whatever_their_names():
    comparison = compare(graded({"a": "PPPP"}), graded({"b": "FFFF"}))
    assert comparison.regression
    assert "a is compared with b" in comparison.notes[0]


def test_runs_with_nothing_in_common_are_refused():
    with pytest.raises(HarnessError, match="no model in common"):
        compare(graded({"a": "P", "b": "P"}), graded({"c": "P"}))
    with pytest.raises(HarnessError, match="no case in common"):
        compare(graded("P -"), graded("- P"))


def test_says_what_else_changed():
    before = graded("P", columns={"haiku": ModelIdentity(id="old")})
    edited = trial("F", verdicts=[verdict(text="notify was called")])
    after = summary_of([edited], columns={"haiku": ModelIdentity(id="new")})
    comparison = compare(before, after, prompts=("a\n-- b\n", "a\nc\nd\n"))
    (edit,) = comparison.assertions
    assert (edit.removed, edit.added) == ([ASSERTION], ["notify was called"])
    assert "assertions differ in 1 case" in comparison.headline
    assert (comparison.prompt.lines_removed, comparison.prompt.lines_added) == (1, 2)
    assert comparison.notes == ["haiku was old, and is now new."]
    assert Comparison.model_validate_json(comparison.model_dump_json()) == comparison


def test_problems_exit_2():
    assert compare(graded("P"), graded("P", problems=["not understood"])).exit_code == 2


def test_the_older_shape_passes_only_what_fully_passed():
    failing = [{"text": "x was called", "passed": False}]
    cases = {
        "whole": {"passed": 2, "total": 2},
        "half": {"passed": 1, "total": 2},
        "empty": {"passed": 0, "total": 0},
        "contradictory": {"passed": 1, "total": 1, "assertions": failing},
    }
    summary = from_older_summary({"eval_names": [], "models": {"m": cases}}, "file")
    assert [one.status for one in summary.trials] == ["pass", "fail", "error", "fail"]


@pytest.mark.parametrize("samples", [1, 5])
def test_the_simulation_meets_its_bounds_on_a_typical_suite(repository, samples):
    script = runpy.run_path(str(repository / "benchmarks/statistics_simulation.py"))
    outcome = script["simulate"](script["POPULATIONS"][1], samples, runs=60, seed=1)
    assert outcome.coverage >= 0.9
    assert outcome.false_regressions <= 0.05


def test_the_simulation_catches_a_fall_to_40_percent(repository):
    script = runpy.run_path(str(repository / "benchmarks/statistics_simulation.py"))
    caught, _ = script["simulate_break"](script["POPULATIONS"][1], 20, 0.4, runs=30, seed=1)
    assert caught >= 0.9


def test_a_drop_under_an_edited_assertion_is_not_put_down_to_few_samples():
    after = summary_of([trial("F", verdicts=[verdict(text="create_task called twice")])])
    assert "c1 stopped passing, with edited assertions" in compare(graded("P"), after).headline
    both = summary_of([trial("F", verdicts=[verdict(), verdict("pass", text="a called")])])
    assert "c1 stopped passing, in too few samples" in compare(graded("P"), both).headline
