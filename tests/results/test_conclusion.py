import pytest

from harness.core.results import ModelIdentity
from harness.results.conclusion import conclusion
from tests.results.builders import graded

COSTS = {"haiku": 0.01, "sonnet": 0.05}


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("P P F", "haiku passed 2 of 3 trials (95% interval 21–94%)."),
        ({"a": "F " * 6, "b": "P " * 6}, "b really does better than a (p = 0.0312)"),
        ({"a": "F " * 5, "b": "P " * 5}, "only 5 cases, too few to tell which is better"),
        ({"a": "P " * 7 + "F " * 16, "b": "F " * 7 + "P " * 16}, "be chance (p = 0.0931)"),
        ({"a": "FFFFF P", "b": "PPPPP P"}, "on these cases (p = 0.00794) but may not on others"),
        ({"a": "P F", "b": "P F"}, "scored the same on every case, and neither passes"),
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
    assert "really" not in conclusion(graded(six))
    assert "really does better than a" in conclusion(graded(seven))
    assert "not proven better than c" in conclusion(graded(seven))


def test_names_the_cheapest_that_clears_the_bar():
    summary = graded({"sonnet": "P " * 10, "haiku": "P " * 9 + "F"}, COSTS)
    assert "haiku is the cheapest that clears the 90% bar (the true" in conclusion(summary, 0.9)
    assert "may be as low as 59.6%" in conclusion(summary, 0.9)
    assert conclusion(summary, 0.5).endswith("haiku is the cheapest that clears the 50% bar.")
    assert "only sonnet passes every case" in conclusion(summary)


def test_an_unknown_cost_is_not_the_cheapest():
    summary = graded({"sonnet": "P P", "haiku": "P P"}, {"sonnet": 0.05})
    assert conclusion(summary).endswith("both pass every case.")


def test_a_model_with_errors_is_never_recommended():
    sentence = conclusion(graded({"sonnet": "PP PF", "haiku": "PP PE"}, COSTS), 0.5)
    assert sentence == (
        "Leaving out haiku (1 error), sonnet passed 3 of 4 trials (95% interval 20–97%), "
        "which clears the 50% bar, though its true rate may not."
    )


def test_a_script_is_never_recommended():
    columns = {"haiku": ModelIdentity(scripted=True)}
    sentence = conclusion(graded({"sonnet": "P F", "haiku": "P P"}, COSTS, columns=columns))
    assert sentence.startswith("Leaving out haiku (scripted), sonnet passed")
    scripts = graded({"scripted:a": "P", "scripted:b": "P"}, {"scripted:a": 0, "scripted:b": 1})
    assert "cheapest" not in conclusion(scripts)
    assert conclusion(scripts).startswith("Going by scripts and no real model, ")


def test_partial_runs_and_problems_are_owned_up_to():
    assert conclusion(graded("P", partial=True)).startswith("In this partial run")
    assert conclusion(graded("P", problems=["?"])).startswith("No conclusion")
