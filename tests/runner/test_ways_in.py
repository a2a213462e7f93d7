"""The same conversations give the same log and verdicts, whichever way they come in."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from harness import AgentTrial, grade, load, run
from tests.loopback import Answer
from tests.tasks_suite import case, write_suite

pytestmark = pytest.mark.slow

# It is slow, so that calls which are made together all arrive before the first is answered.
HANDLER = "import time\ndef wait(params):\n    time.sleep(1)\n    return params\n"
MOCKS = {
    "create_task": {"on_call": 2, "error": "Try again."},
    "schedule_reminder": {"when": {"at": "soon"}, "python": "handler.py:wait"},
}
SOON = ("schedule_reminder", {"task_id": "task-001", "at": "soon"})
# By case: for each turn, the calls of each step.
CONVERSATIONS = {
    "Task 1": [[[("create_task", {"title": title})] for title in (7, "Milk", "Jam", "Jam")]],
    "Task 2": [[[("create_task", {"title": "Milk"})]], [[SOON, SOON], [("nonsense", {})]]],
}
CHECKS = [
    "create_task called once",
    "all calls are valid",
    "create_task called before schedule_reminder",
    "schedule_reminder and schedule_reminder called in parallel",
    "schedule_reminder task_id comes from create_task id",
    "in turn 1, state tasks has 1 item",
    "in turn 1, schedule_reminder NOT called",
    "state tasks.0.title is Milk",
    'response contains "done"',
]


def model(request):
    replies = [step for turn in CONVERSATIONS[request.prompt] for step in (*turn, [])]
    return Answer(calls=replies[request.step]) if replies[request.step] else "Done."


async def converse(prompt, call, next_turn=lambda: None):
    made = []
    for number, turn in enumerate(CONVERSATIONS[prompt], 1):
        if number > 1:
            next_turn()
        for step in turn:
            made += await asyncio.gather(*(call(*one, number) for one in step))
    return made


def comparable(calls, verdicts):
    log = [call.model_dump(exclude={"timestamp"}) for call in calls]
    return log, [(verdict.status, verdict.evidence) for verdict in verdicts]


def results(graded, label=None):
    trials = (t for t in graded.summary.trials if label in (None, t.model))
    return [comparable(graded.trace(trial).calls, trial.verdicts) for trial in trials]


async def as_own_agent(suite, number):
    with AgentTrial(suite, number) as trial:
        calls = await converse(
            trial.messages[0],
            lambda tool, params, _: trial.acall(tool, params),
            lambda: trial.next_turn("Done."),
        )
        return comparable(calls, trial.check("Done.").verdicts)


@asynccontextmanager
async def by_command(outputs):
    async def call(tool, params, turn):
        words = ["call", tool, json.dumps(params), outputs, "--turn", str(turn)]
        process = await asyncio.create_subprocess_exec(sys.executable, "-m", "harness", *words)
        assert await process.wait() == 0

    yield call


@asynccontextmanager
async def over_mcp(outputs):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=sys.executable, args=["-m", "harness", "serve", outputs])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield lambda tool, params, turn: session.call_tool(tool, params, meta={"turn": turn})


async def as_other_agent(route, assignment):
    async with route(assignment["outputs"]) as call:
        await converse(assignment["messages"][0], call)
    Path(assignment["outputs"], "response.txt").write_text("Done.")


def imported(api, server, harness, suite):
    """From the last request of each conversation, with the reply that it got."""
    last = {request.prompt: request.body for request in server.requests if request.api == api}
    done = {"role": "assistant", "content": "Done."}
    bodies = (last[key] | {"messages": [*last[key]["messages"], done]} for key in CONVERSATIONS)
    Path(f"{api}.jsonl").write_text("\n".join(map(json.dumps, bodies)))
    assert harness("import", api, f"{api}.jsonl", "--out", api).returncode == 0
    return results(grade(api, suite))


def test_every_way_in_agrees(serve, harness):
    from distributed import LocalCluster

    server = serve(model, models=None)
    cases = [case(1, expectations=CHECKS), case(2, expectations=CHECKS, turns=["Remind me."])]
    suite = write_suite(cases, mocks=MOCKS)
    Path("skill/evals/handler.py").write_text(HANDLER)
    Path("pyproject.toml").write_text(
        '[tool.harness.models.client]\nmodel = "claude-code:haiku"\n'
        'api_key_env = "ANTHROPIC_API_KEY"'
    )
    expected = results(run(suite, models="simulated"))
    assert {status for _, verdicts in expected for status, _ in verdicts} == {"pass", "fail"}
    assert [call["step"] for call in expected[1][0]] == [1, 3, 3, 4]

    # An import has no records to check.
    def without_state(found):
        return [
            (log, [v for v, s in zip(vs, CHECKS, strict=True) if "state" not in s])
            for log, vs in found
        ]

    assert without_state(imported("anthropic", server, harness, suite)) == without_state(expected)
    assert results(run(suite, models="openai:simulated")) == expected
    assert [asyncio.run(as_own_agent(load(suite), number)) for number in (1, 2)] == expected

    prepared = json.loads(harness("prepare", suite, "--models", "call,serve", "--json").stdout)
    for name, route in (("call", by_command), ("serve", over_mcp)):
        for assignment in prepared["models"][name]:
            asyncio.run(as_other_agent(route, assignment))
        assert results(grade(prepared["run"]), name) == expected

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert (
            results(run(suite, models="simulated", cluster=cluster.scheduler_address)) == expected
        )
    # Claude Code answers a call to an unknown tool itself, and logs it all the same.
    assert results(run(suite, models="client")) == expected
