import re

import pytest

from harness.core.errors import HarnessError
from harness.core.spending import Price
from harness.core.trace import Reply
from harness.optimize.holdout import hidden_cases
from harness.optimize.lessons import curated
from tests.optimize.desk import (
    FRONT_MATTER,
    SKILL,
    WORKSPACE,
    Simulated,
    adding,
    answer,
    down_on,
    editor,
    message,
    optimized,
    prompt,
    write_suite,
)

FIX = adding("Heed t3.")


@pytest.fixture(autouse=True)
def suite(isolated):
    write_suite(prompt(1, 2))


def outcomes(found):
    return [attempt.decision.outcome for attempt in found.attempts]


def test_the_loop_reverts_keeps_and_validates_on_a_copy():
    harmful = adding("Heed t3. Skip t1. " + "Be thorough. " * 5, "Trade one for another.")
    wordy = adding("Heed t3. " + "Be very thorough. " * 5)
    writer = editor(adding("Be kind.", "It is rude."), harmful, wordy, FIX)
    found = optimized({"m": Simulated(), "editor": writer}, budget=6, instructions="Stay brief.")
    assert outcomes(found) == ["unproven", "regression", "refused", "keep"]
    assert "smaller" in found.attempts[2].decision.reason
    assert found.attempts[3].decision.proof.needed == 20 * 5
    assert (found.outcome, found.prompt) == ("improved", prompt(1, 2) + "\nHeed t3.\n")
    assert found.validation.trials == 15
    assert "longer" in found.trade_offs[0]
    assert SKILL.read_text() == FRONT_MATTER + prompt(1, 2)
    question = writer.asked[-1][1]
    for told in ("Wrong reply", message(3), "It breaks topic-1", "Stay brief."):
        assert told in question


def test_the_last_run_of_the_budget_validates():
    write_suite(prompt(), cases=4)
    writer = editor(*(adding(f"Heed t{n}.") for n in range(1, 5)))
    found = optimized({"m": Simulated(), "editor": writer}, budget=3)
    assert (outcomes(found), found.outcome) == (["keep", "keep"], "improved")
    assert [(total.before, total.after) for total in found.totals] == [(0, 0.5)]


def test_a_later_fix_may_not_undo_an_earlier_one():
    write_suite(prompt(1))
    writer = editor(FIX, {**adding("Heed t2."), "find": "Heed t3."})
    found = optimized({"m": Simulated(), "editor": writer}, budget=3)
    assert outcomes(found) == ["keep", "regression"]


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("Sure! I would improve it.", "no JSON"),
        ('{"a": ' * 5000, "no JSON"),
        ({"hypothesis": "h", "find": 3, "replace": None}, "right shape"),
        (adding("x", " "), "no hypothesis"),
        ({**FIX, "find": "not there"}, "0 times"),
        ({**FIX, "find": "Heed"}, "2 times"),
        ({**FIX, "find": " It is {NOW}."}, "{NOW}"),
        ({**FIX, "find": "You", "replace": "---\ntools: x\n---\nYou"}, "front matter"),
        ({**FIX, "find": "t1", "replace": "t1"}, "same as the prompt"),
        (adding("x" * 900), "more than 800"),
        (adding("Heed t3.\x1b[2K"), "could not see"),
        (adding(f"On '{message(3).upper()}' say solved."), "case's own text"),
        (adding("When asked to look into matter number 3 for anyone, go on."), "case's own text"),
        (Reply(text="{", stop_reason="max_tokens"), "stopped early"),
    ],
    ids=range(14),
)
def test_bad_proposals_cost_five_replies_and_no_trial(reply, why):
    writer = editor(reply)
    found = optimized({"m": Simulated(), "editor": writer})
    assert why in found.attempts[0].decision.reason
    assert (found.outcome, found.trials, len(writer.asked)) == ("unimproved", 0, 5)
    assert len(list(WORKSPACE.glob("optimize-1/editor/*/transcript.jsonl"))) == 5


def test_json_is_found_in_prose_and_an_edit_is_not_judged_twice():
    reply = 'Here {is} it:\n```json\n{"hypothesis": "h", "find": "", "replace": "a\nb"}\n```'
    found = optimized({"m": Simulated(), "editor": editor(reply, reply, {"stop": "No idea."})})
    assert outcomes(found) == ["unproven", "refused"]
    assert found.stopped == "The editor stopped: No idea."


def test_hidden_cases_are_unseen_until_they_are_scored_once():
    write_suite(prompt(*range(2, 16)), cases=15)
    names = [f"topic-{n}" for n in range(1, 16)]
    hidden = hidden_cases(names, {"topic-1"}, ())
    number = int(hidden[0].partition("-")[2])
    WORKSPACE.mkdir(parents=True)
    lessons = f"- Mind {hidden[0]}.\n- People say: {message(number)}\n- Short rules work.\n"
    (WORKSPACE / "lessons.md").write_text(lessons)
    model, writer = Simulated(), editor(adding("Be kind."), adding(f"Heed t1. Skip t{number}."))

    found = optimized({"m": model, "editor": writer})

    assert (found.hidden_cases, len(hidden)) == (hidden, 3)
    assert (outcomes(found), found.outcome, found.prompt) == (
        ["unproven", "keep"],
        "unimproved",
        None,
    )
    assert [delta.case for delta in found.validation.regressed] == [hidden[0]]
    told = " ".join(question for _, question in writer.asked)
    assert "Short rules work." in told
    assert not re.search(rf"(topic-|number )({'|'.join(n[6:] for n in hidden)})\b", told)
    assert sum(said == message(number) for _, said in model.asked) == 5 + 5
    assert "- Not validated:" in (WORKSPACE / "lessons.md").read_text()


def test_few_failing_cases_and_no_named_ones_are_hidden():
    names = [f"case-{n}" for n in range(20)]
    usual = hidden_cases(names, (), ())
    assert len(usual) == 4 and not hidden_cases(names[:14], (), ())
    assert not set(usual[:2]) & set(hidden_cases(names, usual[:2], ()))
    assert not set(usual) & set(hidden_cases(names, (), usual))


def test_lessons_are_read_on_the_next_run():
    optimized({"m": Simulated(), "editor": editor(adding("Be kind.", "It is rude."))}, budget=2)
    writer = editor(FIX)
    optimized({"m": Simulated(), "editor": writer})
    assert "- No gain: It is rude." in writer.asked[0][1]


def test_lessons_stay_within_thirty_lines_and_keep_what_matters():
    idle = [f"- No gain: idea {n} => none" for n in range(40)]
    lines = curated(["My own note.", "- Broke cases: a => b", *idle, "- Worked: idea 39 => yes"])
    assert lines == ["My own note.", "- Broke cases: a => b", *idle[12:39], lines[-1]]
    assert (len(lines), lines[-1]) == (30, "- Worked: idea 39 => yes")


def test_errors_keep_nothing_and_resuming_asks_nothing_twice():
    writer = editor(FIX, adding("Heed t3. Really."))
    found = optimized({"m": Simulated(down_on(["t3"])), "editor": writer})
    assert (outcomes(found), found.outcome) == (["error", "error"], "error")
    found = optimized({"m": Simulated(), "editor": writer}, resume=True)
    assert (outcomes(found), found.outcome, len(writer.asked)) == (["keep"], "improved", 2)


def test_an_editor_that_is_down_is_an_error():
    found = optimized({"m": Simulated(), "editor": Simulated(down_on([]))})
    assert found.outcome == "error" and "fell over" in found.stopped


def test_a_gain_that_fades_is_not_validated():
    def fading(system, said):
        return "no" if len(model.asked) > 32 and "number 3" in said else answer(system, said)

    model = Simulated(fading)
    found = optimized({"m": model, "editor": editor(FIX)}, budget=2)
    assert outcomes(found) == ["keep"]
    assert (found.outcome, found.validation.outcome) == ("unimproved", "unproven")


def test_money_is_held_back_for_the_validation():
    write_suite(prompt(1))
    price = Price(input=10, output=0)
    writer = editor(FIX, adding("Heed t2."))
    writer.info.price = price
    found = optimized({"m": Simulated(price=price), "editor": writer}, max_cost=0.8)
    assert (outcomes(found), found.outcome, found.is_capped) == (["keep"], "improved", True)
    assert found.cost_usd <= 0.8


def test_no_edit_is_begun_whose_proof_would_eat_the_validation():
    write_suite(prompt(1))
    price = Price(input=10, output=0)
    writer = editor(FIX)
    found = optimized({"m": Simulated(price=price), "editor": writer}, max_cost=0.6)
    assert (found.outcome, found.is_capped, writer.asked) == ("unimproved", True, [])


def test_a_cap_within_the_baseline_is_told_as_it_was():
    model = Simulated(price=Price(input=10, output=0))
    found = optimized({"m": model, "editor": editor(FIX)}, max_cost=0.045)
    assert found.stopped == "The loop stopped early: the cap of $0.045 was reached."
    assert (found.editor, found.baseline_trials) == ("editor", len(model.asked))


def test_a_case_that_still_fails_is_named():
    write_suite(prompt(1))
    found = optimized({"m": Simulated(), "editor": editor(FIX)}, budget=2)
    assert found.outcome == "improved"
    assert "Mostly failing, before and after: topic-2." in found.notes


def test_with_no_editor_the_unneeded_parts_are_cut():
    history = "## History\n\nThe desk was founded long ago, by people who loved to help.\n\n"
    rules = "## Rules\n\n- Heed t1.\n- Always be polite. Heed t2.\n- Smile.\n- Heed t3.\n"
    write_suite(f"You run a desk. It is {{NOW}}.\n\n{history}{rules}")
    found = optimized({"m": Simulated()}, goal="shorter", editor="none", budget=30)
    assert found.prompt == "It is {NOW}.\n\n## Rules\n\n- Heed t1.\n- Heed t2.\n- Heed t3.\n"
    assert found.stopped == "Every part of the prompt has been tried."


def test_with_no_editor_nothing_can_be_fixed():
    with pytest.raises(HarnessError, match="--goal shorter"):
        optimized({"m": Simulated()}, editor="none")
