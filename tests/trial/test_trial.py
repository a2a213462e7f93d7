"""The one class that every way of playing a trial goes through."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import AgentTrial, grade, load, run
from harness.mocking import environment
from harness.mocking.rule_environment import RuleEnvironment
from tests.loopback import Answer
from tests.tasks_suite import case, diligent, lines, statuses, write_suite

OUTPUTS = Path("workspaces/tasks/iteration-1/haiku/eval-1-c1/outputs")
CREATE, REMIND = ("create_task", {"title": "a"}), ("schedule_reminder", {})
ORDER = [
    "create_task called before schedule_reminder",
    "create_task and schedule_reminder called in parallel",
]
SLOW_HANDLER = """
import time

def add(state):
    count = len(state["tasks"])
    time.sleep(0.05)
    state["tasks"].append({"n": count})
"""


def trial_of(expectations, suite_keys=None, **keys):
    return AgentTrial(
        load(write_suite([case(1, expectations=expectations, **keys)], **suite_keys or {})), 1
    )


def verdicts(trial):
    return [verdict.status for verdict in trial.check("Done.").verdicts]


def test_calls_that_overlap_share_a_step_and_calls_in_a_row_do_not():
    together, in_a_row = trial_of(ORDER), trial_of(ORDER)

    async def agent():
        await asyncio.gather(together.acall(*CREATE), together.acall(*REMIND))
        await in_a_row.acall(*CREATE)
        await in_a_row.acall(*REMIND)

    asyncio.run(agent())
    assert (verdicts(together), verdicts(in_a_row)) == (["fail", "pass"], ["pass", "fail"])


def test_chains_that_run_side_by_side_each_keep_their_order():
    trial = trial_of(ORDER)

    async def chain():
        return [(await trial.acall(*call)).step for call in (CREATE, REMIND)]

    async def agent():
        return await asyncio.gather(chain(), chain())

    assert asyncio.run(agent()) == [[1, 2], [1, 2]]


def test_a_given_step_never_joins_calls_that_were_given_none():
    trial = trial_of(ORDER)
    steps = [trial.call(*CREATE).step, *(trial.call(*REMIND, step=1).step for _ in range(2))]
    assert steps == [1, 2, 2]


def test_calls_from_several_threads_lose_no_change():
    mocks = {"create_task": {"python": "slow.py:add"}}
    trial = trial_of(["state tasks.3.n is 3"], mocks=mocks)
    Path("skill/evals/slow.py").write_text(SLOW_HANDLER)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: trial.call(*CREATE), range(4)))
    assert trial.check("Done.")


@pytest.mark.parametrize("keys", [{"turns": ["And now?"]}, {"user": "You want a task."}])
def test_a_conversation_that_did_not_finish_is_an_error(keys):
    checked = trial_of(["no tools called"], **keys).check("Hello.")
    assert (checked.status, "did not finish" in repr(checked)) == ("error", True)


def test_an_import_that_lacks_a_turn_is_an_error_too(harness):
    chat = [{"role": "user", "content": "Task 1"}, {"role": "assistant", "content": "Hello."}]
    Path("chat.json").write_text(json.dumps(chat))
    harness("import", "openai", "chat.json", "--out", "out")
    suite = write_suite([case(1, turns=["And now?"], expectations=["no tools called"])])
    [trial] = grade("out", suite).summary.trials
    assert (trial.status, "did not finish" in trial.reason) == ("error", True)


def test_only_what_changed_of_a_large_state_is_saved(serve):
    serve(lambda r: Answer(calls=[CREATE] * 30) if r.step < 2 else "Done.")
    state = {"tasks": [{"id": f"old-{n}", "title": "x" * 1000} for n in range(5000)]}
    suite = write_suite([case(1, expectations=["state tasks has 5060 items"])], state=state)
    assert statuses(run(suite, models="haiku")) == ["pass"]
    assert (OUTPUTS / "transcript.jsonl").stat().st_size < 60_000


def test_a_turns_state_is_that_of_the_run_whatever_the_seed_is_today(serve):
    serve(lambda r: Answer(calls=[CREATE]) if r.step == 0 else "Done.")
    cases = [case(1, turns=["Thanks."], expectations=["in turn 1, state tasks.0.title is old"])]
    run(write_suite(cases, state={"tasks": [{"title": "old"}]}), models="haiku")
    write_suite(cases, state={"tasks": [{"title": "new"}]})
    assert statuses(grade("workspaces/tasks")) == ["pass"]


class Shell(RuleEnvironment):
    """A further kind of environment: each create_task also sets a reminder."""

    async def call(self, tool, params):
        return [*await super().call(tool, params), *await super().call(*REMIND)]


def test_a_new_environment_is_one_row_and_can_log_calls_inside_a_call(serve, monkeypatch, harness):
    monkeypatch.setattr(environment, "ENVIRONMENTS", [Shell])
    server = serve(lambda r: Answer(calls=[CREATE]) if r.step == 0 else "Done.")
    sentences = ["schedule_reminder called once", "only create_task called", "exactly 1 tool call"]
    assert statuses(run(write_suite([case(1, expectations=sentences)]), models="haiku")) == ["pass"]
    log = lines(OUTPUTS / "tool_calls.jsonl")
    assert [(line["step"], line.get("via")) for line in log] == [(1, None), (1, "create_task")]
    assert len(server.requests[-1].results) == 1
    story = harness("show", "workspaces/tasks", "1").stdout
    assert story.rindex("schedule_reminder") < story.index("Done.")


@pytest.mark.slow
def test_a_run_leaves_its_callers_collector_as_it_was(serve):
    serve(diligent)
    write_suite()
    program = (
        "import gc, harness; gc.set_threshold(900, 9, 9); harness.run(models='haiku'); "
        "print(gc.get_freeze_count(), gc.get_threshold())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "0 (900, 9, 9)\n"


def test_a_python_check_sees_the_files_of_an_agents_trial():
    suite = write_suite([case(1, expectations=["python: wrote"])], tools=None, graders="checks.py")
    check = "def wrote(trace):\n    return 'a.md' in trace.folder.after\n"
    Path("skill/evals/checks.py").write_text(check)
    with AgentTrial(load(suite), 1) as trial:
        assert trial.check("Done.").status == "fail"
        trial.call("Write", {"file_path": "a.md", "content": "Hello."})
        assert trial.check("Done.")
