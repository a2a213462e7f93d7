import re

import pytest

from harness.core.results import ModelIdentity
from harness.reporting import conclusion as module
from tests.results.builders import graded

COSTS = {"haiku": 0.01, "sonnet": 0.05}


def conclusion(*arguments):
    return " ".join([*module.answer(*arguments), *module.evidence(*arguments)])


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ("P P F", "haiku passed 2 of 3 cases. The true pass rate of haiku is probably 20–94%"),
        ({"a": "F " * 6, "b": "P " * 6}, "b does better than a (p = 0.0312)"),
        ({"a": "F " * 3, "b": "P " * 3}, "only 3 cases, too few to tell which is better"),
        ({"a": "P " * 7 + "F " * 16, "b": "F " * 7 + "P " * 16}, "be chance (p = 0.0931)"),
        ({"a": "FFFFF P", "b": "PPPPP P"}, "on these cases (p = 0.00794) but may not on others"),
        (
            {"a": "P F", "b": "P F"},
            "each passed 1 of 2 cases. No model passed every case, and none",
        ),
        ({"a": "P F " * 3, "b": "F P " * 3}, "a is level with b"),
        ({"a": "P -", "b": "- P"}, "have no case in common"),
        ("P E", "No conclusion: haiku had 1 error."),
    ],
)
def test_claims_no_more_than_the_samples_show(models, expected):
    sentence = conclusion(graded(models))
    assert expected in sentence
    assert ";" not in sentence
    assert not re.search("p [=<]|interval", " ".join(module.answer(graded(models))))


def test_three_models_need_more_evidence_than_two():
    six, seven = ({"a": "F " * n, "b": "P " * n, "c": "P " * n} for n in (6, 7))
    assert "b probably does better" in conclusion(graded(six))
    assert "b does better than a" in conclusion(graded(seven))
    assert "not proven better than c" in conclusion(graded(seven))


def test_names_the_cheapest_that_clears_the_bar():
    summary = graded({"sonnet": "P " * 10, "haiku": "P " * 9 + "F"}, COSTS)
    assert module.answer(summary, 0.9) == [
        "sonnet (100%) and haiku (90%) clear the 90% bar.",
        "Use haiku: it is the cheapest that clears the bar.",
        "It takes more cases to be sure that haiku stays above the bar.",
    ]
    assert "haiku is probably 57–100%" in conclusion(summary, 0.9)
    assert "more cases" not in conclusion(summary, 0.5)
    assert module.answer(summary) == [
        "haiku passed 9 of 10 cases. sonnet passed all 10 cases.",
        "Use sonnet: it is the only one that passed every case.",
        "haiku costs less, and may be behind only by chance.",
    ]


def test_a_proven_gap_is_not_put_down_to_chance():
    assert "chance" not in conclusion(graded({"sonnet": "P " * 9, "haiku": "F " * 9}, COSTS))
    clear = graded({"a": "P " * 9 + "F", "b": "F " * 10})
    assert module.answer(clear)[1] == "No model passed every case. a came closest."
    assert "closest, but that may be chance" in conclusion(graded({"a": "P F", "b": "F F"}))


def test_a_flaky_case_is_told_apart_from_one_that_fails():
    assert module.answer(graded("PP PF FF")) == [
        "haiku passed 1 of 3 cases (1 more only sometimes)."
    ]


def test_an_unknown_cost_is_not_the_cheapest():
    summary = graded({"sonnet": "P P", "haiku": "P P"}, {"sonnet": 0.05})
    assert module.answer(summary)[1] == "Use sonnet or haiku. Their cost is not known."


def test_a_model_with_errors_is_never_recommended():
    summary = graded({"sonnet": "PP PF", "haiku": "PP PE"}, COSTS)
    assert module.answer(summary, 0.5) == [
        "Leaving out haiku (1 error), sonnet (75%) clears the 50% bar.",
        "It takes more cases to be sure that sonnet stays above the bar.",
    ]


def test_a_script_is_never_recommended():
    columns = {"haiku": ModelIdentity(scripted=True)}
    sentence = conclusion(graded({"sonnet": "P F", "haiku": "P P"}, COSTS, columns=columns))
    assert sentence.startswith("Leaving out haiku (scripted), sonnet passed")
    scripts = graded({"scripted:a": "P", "scripted:b": "P"}, {"scripted:a": 0, "scripted:b": 1})
    assert "Use " not in conclusion(scripts)
    assert conclusion(scripts).endswith("come from scripts: no model was called.")


def test_partial_runs_and_problems_are_owned_up_to():
    assert conclusion(graded("P", partial=True)).startswith("In this partial run")
    assert conclusion(graded("P", problems=["?"])).startswith("No conclusion")


def test_a_slightly_lower_cost_picks_no_winner():
    summary = graded({"a": "P", "b": "P"}, {"a": 0.0100, "b": 0.0102})
    assert "Use a or b. They cost about the same." in module.answer(summary)
