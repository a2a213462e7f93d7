import pytest

from harness.core.results import ModelIdentity
from harness.results import conclusion as module
from tests.results.builders import graded

COSTS = {"haiku": 0.01, "sonnet": 0.05}


def conclusion(*arguments):
    return " ".join(module.conclusion(*arguments))


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("P P F", "haiku passed 2 of 3 trials (95% interval 20–94%)."),
        ({"a": "F " * 6, "b": "P " * 6}, "b does better than a (p = 0.0312)"),
        ({"a": "F " * 3, "b": "P " * 3}, "only 3 cases, too few to tell which is better"),
        ({"a": "P " * 7 + "F " * 16, "b": "F " * 7 + "P " * 16}, "be chance (p = 0.0931)"),
        ({"a": "FFFFF P", "b": "PPPPP P"}, "on these cases (p = 0.00794) but may not on others"),
        ({"a": "P F", "b": "P F"}, "b fails 1 of 2 cases. a and b scored the same"),
        ({"a": "P F " * 3, "b": "F P " * 3}, "a is level with b"),
        ({"a": "P -", "b": "- P"}, "have no case in common"),
        ("P E", "No conclusion: haiku had 1 error."),
    ],
)
def test_claims_no_more_than_the_samples_show(models, expected):
    sentence = conclusion(graded(models))
    assert expected in sentence
    assert ";" not in sentence


def test_three_models_need_more_evidence_than_two():
    six, seven = ({"a": "F " * n, "b": "P " * n, "c": "P " * n} for n in (6, 7))
    assert "b probably does better" in conclusion(graded(six))
    assert "b does better than a" in conclusion(graded(seven))
    assert "not proven better than c" in conclusion(graded(seven))


def test_names_the_cheapest_that_clears_the_bar():
    summary = graded({"sonnet": "P " * 10, "haiku": "P " * 9 + "F"}, COSTS)
    assert "haiku is the cheapest that clears the 90% bar (the true" in conclusion(summary, 0.9)
    assert "may be as low as 57.4%" in conclusion(summary, 0.9)
    assert conclusion(summary, 0.5).startswith("haiku is the cheapest that clears the 50% bar.")
    assert "haiku fails 1 of 10 cases, and sonnet passes every case" in conclusion(summary)


def test_an_unknown_cost_is_not_the_cheapest():
    summary = graded({"sonnet": "P P", "haiku": "P P"}, {"sonnet": 0.05})
    assert conclusion(summary).startswith("sonnet and haiku pass every case.")


def test_a_model_with_errors_is_never_recommended():
    sentence = conclusion(graded({"sonnet": "PP PF", "haiku": "PP PE"}, COSTS), 0.5)
    assert sentence == (
        "Leaving out haiku (1 error), sonnet passed 3 of 4 trials (95% interval 19–99%), "
        "which clears the 50% bar, though its true rate may not."
    )


def test_a_script_is_never_recommended():
    columns = {"haiku": ModelIdentity(scripted=True)}
    sentence = conclusion(graded({"sonnet": "P F", "haiku": "P P"}, COSTS, columns=columns))
    assert sentence.startswith("Leaving out haiku (scripted), sonnet passed")
    scripts = graded({"scripted:a": "P", "scripted:b": "P"}, {"scripted:a": 0, "scripted:b": 1})
    assert "cheapest" not in conclusion(scripts)
    assert conclusion(scripts).endswith("come from scripts: no model was called.")


def test_partial_runs_and_problems_are_owned_up_to():
    assert conclusion(graded("P", partial=True)).startswith("In this partial run")
    assert conclusion(graded("P", problems=["?"])).startswith("No conclusion")
