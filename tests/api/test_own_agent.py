import asyncio
from datetime import datetime

import pytest

from harness import AgentTrial, HarnessError, arun, check_calls, compare, load, run
from tests.tasks_suite import DILIGENT_STEPS, TOOLS, case, statuses, write_script, write_suite


def test_a_list_of_calls_is_checked_with_reasons():
    calls = [{"tool": "schedule_reminder", "params": {"at": "2026-03-28T10:00:00Z"}}]
    now = datetime(2026, 3, 28, 9)
    assert check_calls(calls, "schedule_reminder at is within 1h of now", now=now)
    late = check_calls(calls, ["schedule_reminder at is within 30m of now"], now=now)
    assert not late
    assert "2026-03-28T10:00:00Z" in repr(late)
    assert check_calls(calls, []).status == "error"
    assert (
        check_calls([], "creat_task NOT called", tools=[{"name": "create_task"}]).status == "error"
    )
    with pytest.raises(HarnessError, match="tool, params"):
        check_calls([{"name": "create_task"}], "create_task NOT called")


def test_an_agent_is_handed_the_mocks():
    sentences = [*case(1)["expectations"], "in turn 2, schedule_reminder was called"]
    suite = load(write_suite([case(1, turns=["Remind me."], expectations=sentences)]))
    with AgentTrial(suite, "c1") as trial:
        assert (trial.system, trial.tools[0]["name"]) == ("Keep the list.", TOOLS[0]["name"])
        assert "mock" not in trial.tools[0]
        task = trial.call("create_task", {"title": trial.messages[0]}).result
        assert "did not finish" in repr(trial.check("Added."))
        assert trial.next_turn("Added.") == "Remind me."
        trial.call("schedule_reminder", {"task_id": task["id"], "at": "2026-03-28T10:00:00Z"})
        assert trial.check("Done.")


def test_runs_work_inside_an_event_loop_and_can_be_compared():
    suite = write_suite()
    write_script("a", {"*": DILIGENT_STEPS})

    async def notebook():
        before = await arun(suite, models=["scripted:a"], samples=5)
        write_script("a", {"*": [{"reply": "No."}]})
        return before, run(suite, models=["scripted:a"], samples=5)

    before, after = asyncio.run(notebook())
    assert (statuses(before), statuses(after)) == (["pass"] * 5, ["fail"] * 5)
    assert compare(before, after.run.folder).exit_code == 1
    assert compare(after, before).exit_code == 0


def test_an_unknown_option_names_its_near_miss():
    with pytest.raises(HarnessError, match="Did you mean samples"):
        run(write_suite(), sample=3)


def test_the_clock_may_be_text_and_a_bad_one_is_explained():
    calls = [{"tool": "remind", "params": {"at": "2026-03-28T09:00:00Z"}}]
    sentence = "remind at is within 5m of now"
    assert check_calls(calls, sentence, now="2026-03-28T10:00", timezone="Europe/Paris")
    with pytest.raises(HarnessError, match="not a time zone"):
        check_calls(calls, sentence, timezone="Mars/Olympus")
    with pytest.raises(HarnessError, match="ISO 8601"):
        check_calls(calls, sentence, now="soon")
