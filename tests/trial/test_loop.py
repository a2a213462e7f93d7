from pathlib import Path

import pytest

from harness import HarnessError, run
from tests.loopback import KEY, Answer, in_turn
from tests.tasks_suite import SENTENCES, case, diligent, lines, statuses, write_suite

OUTPUTS = Path("workspaces/tasks/iteration-1/haiku/eval-1-c1/outputs")


def test_a_trial_is_logged_and_graded(serve):
    server = serve(lambda request: diligent(request, thinking="Hm."))
    graded = run(write_suite(), models="haiku")

    assert statuses(graded) == ["pass"]
    assert graded.summary.columns["haiku"].id == "claude-haiku-5-5"
    assert graded.summary.totals["haiku"].cost_usd > 0
    created, reminded = lines(OUTPUTS / "tool_calls.jsonl")
    assert created.keys() == {"tool", "params", "timestamp", "result", "turn", "step"}
    assert (reminded["params"]["task_id"], reminded["step"]) == (created["result"]["id"], 2)
    assert (OUTPUTS / "response.txt").read_text() == "Done."
    kinds = [record["type"] for record in lines(OUTPUTS / "transcript.jsonl")]
    assert kinds == ["user", "assistant", "tool", "assistant", "tool", "assistant", "end"]
    sent = str([request.body for request in server.requests])
    assert not any(sentence in sent for sentence in SENTENCES)
    assert not any(KEY in path.read_text() for path in Path("workspaces").rglob("*.*"))


def test_a_call_is_on_disk_before_the_next_request(serve):
    seen = []

    def policy(request):
        if request.step:
            seen.append(len(lines(OUTPUTS / "tool_calls.jsonl")))
        return diligent(request)

    serve(policy)
    run(write_suite(), models="haiku")
    assert seen == [1, 2]


def test_parallel_calls_share_a_step_and_invalid_ones_do_not_end_the_trial(serve):
    calls = [("create_task", {"title": "a"}), ("create_task", {}), ("teleport", {})]
    serve(in_turn(Answer(calls=calls), "Done."))
    graded = run(write_suite([case(1, expectations=["all calls are valid"])]), models="haiku")

    logged = lines(OUTPUTS / "tool_calls.jsonl")
    assert [(call["step"], "invalid" in call) for call in logged] == [(1, False), *[(1, True)] * 2]
    assert (statuses(graded), graded.summary.trials[0].invalid_calls) == (["fail"], 2)


@pytest.mark.parametrize(
    ("stop", "status", "reason"),
    [
        ("refusal", "fail", "refused"),
        ("max_tokens", "error", "--max-tokens"),
        ("model_context_window_exceeded", "error", "context window"),
        ("schema_enforcement_failed", "error", "schemas"),
        ("something_new", "error", "something_new"),
    ],
)
def test_an_unusual_stop_never_passes_and_its_calls_are_not_run(serve, stop, status, reason):
    serve(in_turn(Answer(calls=[("create_task", {"title": "a"})], stop_reason=stop)))
    suite = write_suite([case(1, expectations=["no tools called"])])
    [trial] = run(suite, models="haiku").summary.trials

    assert trial.status == status
    assert reason in trial.reason
    assert bool(trial.verdicts) == (status == "fail")
    assert lines(OUTPUTS / "tool_calls.jsonl") == []


def test_a_paused_reply_is_continued(serve):
    serve(in_turn(Answer("One, ", stop_reason="pause_turn"), "two."))
    run(write_suite(), models="haiku")
    assert (OUTPUTS / "response.txt").read_text() == "One, two."


def test_a_model_that_loops_fails(serve):
    server = serve(in_turn(Answer(calls=[("create_task", {"title": "again"})])))
    suite = write_suite([case(1, expectations=["create_task was called"])])
    [trial] = run(suite, models="haiku", max_steps=3).summary.trials
    assert (trial.status, len(server.requests)) == ("fail", 3)
    assert "in a loop: it made one call 3 times, up to the limit of 3 steps" in trial.reason
    assert "again" in trial.reason


def test_turns_files_and_placeholders_reach_the_model(serve):
    server = serve(in_turn("Which one?", Answer(calls=[("create_task", {"title": "a"})]), "Done."))
    sentences = ["in turn 1, no tools called", "in turn 2, create_task was called"]
    suite = write_suite(
        [case(1, turns=["The first."], files=["list.txt"], expectations=sentences)],
        prompt="It is {NOW}. See {SKILL_DIR}.",
        now="2026-03-28T09:00:00Z",
        timezone="Asia/Tokyo",
    )
    Path("skill/evals/list.txt").write_text("milk, {NOW}")

    assert statuses(run(suite, models="haiku")) == ["pass"]
    last = server.requests[-1]
    assert last.system == f"It is 2026-03-28T18:00:00+09:00. See {Path('skill').resolve()}."
    assert last.said == ['<file name="list.txt">\nmilk, {NOW}\n</file>\n\nTask 1', "The first."]


def test_a_simulated_user_speaks_until_done_or_out_of_turns(serve):
    def policy(request):
        if request.tools:
            return "Anything else?"
        is_done = "brisk" in request.system and request.step == 1
        return "[DONE]" if is_done else "Yes, more."

    server = serve(policy)
    cases = [
        case(1, user="A brisk person."),
        case(2, user={"brief": "A chatty person.", "max_turns": 3}),
    ]
    run(write_suite(cases), models="haiku", user_model="sonnet")

    turns = {request.prompt: len(request.said) for request in server.requests if request.tools}
    assert turns == {"Task 1": 2, "Task 2": 3}
    assert not any("person" in str(request.body) for request in server.requests if request.tools)


def test_a_simulated_user_needs_a_model():
    with pytest.raises(HarnessError, match="--user-model"):
        run(write_suite([case(1, user="Someone.")]), models="haiku")


def test_a_crashed_mock_is_an_error_and_an_unfired_fault_is_reported(serve):
    serve(diligent)
    crash = case(1, mocks={"create_task": {"python": "handlers.py:crash"}})
    unfired = case(2, mocks={"create_task": {"on_call": 2, "error": "Down."}})
    suite = write_suite([crash, unfired])
    Path("skill/evals/handlers.py").write_text("def crash(params):\n    return 1 / 0\n")

    crashed, passed = run(suite, models="haiku").summary.trials
    assert (crashed.status, crashed.verdicts) == ("error", [])
    assert "ZeroDivisionError" in crashed.reason
    assert passed.status == "pass"
    assert "never fired" in passed.notes[0]


def test_half_an_emoji_and_a_huge_number_survive(serve):
    params = {"title": "a\ud83d\u2028b", "n": 10**30}
    serve(in_turn(Answer(calls=[("create_task", params)]), "\ud83d"))
    graded = run(write_suite([case(1, expectations=["create_task title is x"])]), models="haiku")
    assert statuses(graded) == ["fail"]
    assert lines(OUTPUTS / "tool_calls.jsonl")[0]["params"] == params
