import os
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.core.model import ModelError
from harness.core.spending import Price
from tests.optimize.desk import (
    CASES,
    WORKSPACE,
    Simulated,
    answer,
    down_on,
    prompt,
    run,
    tried,
    write_suite,
)

FIXED = prompt(1, 2, 3)


@pytest.fixture(autouse=True)
def suite(isolated):
    write_suite(prompt(1, 2))


def test_a_fix_is_kept_and_only_the_baseline_is_an_iteration():
    model = Simulated()
    found = tried(FIXED, {"m": model})
    assert found.decision.outcome == "keep"
    assert [delta.case for delta in found.decision.fixed] == ["topic-3"]
    assert (found.baseline_trials, found.trials, len(model.asked)) == (15, 26, 41)
    assert found.decision.margin_trials == 10, "a small suite gets five samples a case"
    assert sorted(os.listdir(WORKSPACE)) == ["iteration-1", "try-1"]
    assert (WORKSPACE / "iteration-1/grading_summary.json").exists()


@pytest.mark.parametrize(
    ("text", "goal"), [(prompt(1, 2), "pass"), (prompt(1, 2) + "\n", "pass"), (FIXED, "shorter")]
)
def test_a_hopeless_edit_costs_nothing(text, goal):
    model = Simulated()
    assert tried(text, {"m": model}, goal=goal).decision.outcome == "refused"
    assert not model.asked and not WORKSPACE.exists()


def test_a_second_mended_case_is_told_apart_from_the_proven_one():
    write_suite(prompt(1), cases=4)
    decision = tried(FIXED, {"m": Simulated()}).decision
    assert [delta.case for delta in decision.fixed] == ["topic-2"]
    assert [delta.case for delta in decision.also_better] == ["topic-3"]


def test_with_nothing_failing_no_trial_is_spent():
    write_suite(FIXED)
    found = tried(FIXED + "More.", {"m": Simulated()})
    assert (found.decision.outcome, found.trials) == ("unproven", 0)


def test_an_edit_must_regress_no_model():
    def touchy(system, said):
        return "no" if "t3" in system and "number 2" in said else answer(system, said)

    decision = tried(FIXED, {"a": Simulated(), "b": Simulated(touchy)}).decision
    [delta] = decision.regressed
    assert (decision.outcome, delta.model, delta.case) == ("regression", "b", "topic-2")
    assert '"no"' in delta.evidence
    assert Path(delta.folder, "response.txt").read_text() == "no"


def test_a_cut_reports_its_margin_and_a_lost_placeholder():
    found = tried("- Heed t1.\n- Heed t2.\n", {"m": Simulated()}, goal="shorter")
    assert found.decision.outcome == "keep"
    assert found.decision.margin == pytest.approx(1 - 0.05**0.1, abs=1e-4)
    assert "{NOW}" in found.notes[0]


def test_a_filter_names_the_case_to_fix():
    assert tried(FIXED, {"m": Simulated()}, filter=["topic-1"]).decision.outcome == "unproven"


def test_judged_sentences_count():
    write_suite(prompt(1, 2), expect="judge: the matter is dealt with")

    def judging(system, said):
        verdict = "pass" if "solved" in said else "fail"
        return f'{{"reason": "So it says.", "verdict": "{verdict}"}}'

    study_models = {"m": Simulated(), "editor": Simulated(judging)}
    assert tried(FIXED, study_models, judge="editor").decision.outcome == "keep"


@pytest.mark.parametrize("words", [["t3", "number 1"], ["t3", "number 3"], ["number 2"]])
def test_errors_decide_nothing_and_resuming_pays_only_for_them(words):
    broken, mended = Simulated(down_on(words)), Simulated()
    first = tried(FIXED, {"m": broken})
    assert first.decision.outcome == "error" and "fell over" in first.decision.reason
    assert tried(FIXED, {"m": mended}, resume=True).decision.outcome == "keep"
    assert len(broken.asked) + len(mended.asked) == 41


def test_the_cap_holds_across_resuming():
    model = Simulated(price=Price(input=10, output=0))
    assert tried(FIXED, {"m": model}, max_cost=0.195).decision.outcome == "error"
    assert tried(FIXED, {"m": model}, resume=True).decision.outcome == "error"
    assert len(model.asked) == 20
    found = tried(FIXED, {"m": model}, resume=True, max_cost=1)
    assert (found.decision.outcome, found.cost_usd) == ("keep", pytest.approx(0.41))


def test_resuming_refuses_what_has_changed():
    tried(FIXED, {"m": Simulated()})
    with pytest.raises(HarnessError, match="--prompt changed"):
        tried(prompt(3), {"m": Simulated()}, resume=True)
    with pytest.raises(HarnessError, match="sim-1 → sim-2"):
        tried(FIXED, {"m": Simulated(id="sim-2")}, resume=True)
    write_suite(prompt(1, 2), cases=4)
    with pytest.raises(HarnessError, match="the cases changed"):
        tried(FIXED, {"m": Simulated()}, resume=True)


def test_a_refused_key_leaves_no_folder():
    def refuse(system, said):
        raise ModelError("the key was refused", "fatal")

    with pytest.raises(HarnessError, match="key was refused"):
        tried(FIXED, {"m": Simulated(refuse)})
    assert os.listdir(WORKSPACE) == []


def test_the_baseline_is_the_newest_fit_run_of_each_model():
    models = {"a": Simulated(), "b": Simulated(id="other")}
    run(models)
    run({"a": Simulated()})
    run(models, filter=["1"])
    run(models, max_steps=3)
    run({"a": Simulated(id="sim-0")})
    run({"a": Simulated(down_on([]))})
    write_suite(prompt(1))
    run(models)
    write_suite(prompt(1, 2))
    found = tried(FIXED, models)
    assert {model: Path(path).name for model, path in found.baselines.items()} == {
        "a": "iteration-2",
        "b": "iteration-1",
    }
    assert (found.decision.outcome, found.baseline_trials) == ("keep", 0)


def test_a_baseline_is_graded_by_todays_assertions_and_left_as_it_was():
    write_suite(prompt(1, 2), expect="response matches /o/")
    summary = run({"m": Simulated()}, samples=2).run.folder / "grading_summary.json"
    saved = summary.read_bytes()
    write_suite(prompt(1, 2))
    found = tried(FIXED, {"m": Simulated()})
    assert (found.decision.outcome, found.baseline_trials) == ("keep", 0)
    assert summary.read_bytes() == saved


def test_a_named_baseline_brings_its_prompt_after_an_edit_in_place():
    folder = run({"m": Simulated()}).run.folder
    write_suite(FIXED)
    assert tried(FIXED, {"m": Simulated()}, baseline=folder).decision.outcome == "keep"


def test_an_unfit_named_baseline_says_why():
    whole, partial = (run({"m": Simulated()}, filter=f).run.folder for f in ([], ["1"]))
    with pytest.raises(HarnessError, match="only some of the cases"):
        tried(FIXED, {"m": Simulated()}, baseline=partial)
    with pytest.raises(HarnessError, match="sim-1 → sim-2"):
        tried(FIXED, {"m": Simulated(id="sim-2")}, baseline=whole)
    CASES.write_text(CASES.read_text().replace("somebody", "anybody"))
    with pytest.raises(HarnessError, match="messages changed"):
        tried(FIXED, {"m": Simulated()}, baseline=whole)
