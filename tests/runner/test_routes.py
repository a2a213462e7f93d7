"""The same calls get the same verdicts, whichever way the model is supplied."""

import asyncio
import json
import sys
from pathlib import Path

import pytest

from harness import grade, run
from tests.loopback import Answer
from tests.tasks_suite import SENTENCES, case, write_suite

CALLS = [
    ("create_task", {"title": 7}),
    ("create_task", {"title": "Milk"}),
    ("create_task", {"title": "Milk"}),
    ("schedule_reminder", {"task_id": "task-1", "at": "2026-03-29T10:00:00Z"}),
]
CHECKS = [
    *SENTENCES,
    "all calls are valid",
    "create_task called before schedule_reminder",
    "state tasks.0.title is Milk",
    'response contains "done"',
]


def verdicts(graded):
    return {t.model: [(v.status, v.evidence) for v in t.verdicts] for t in graded.summary.trials}


async def call_over_mcp(outputs):
    from mcp import ClientSession, StdioServerParameters, stdio_client

    server = StdioServerParameters(command=sys.executable, args=["-m", "harness", "serve", outputs])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        offered = await session.list_tools()
        assert [tool.name for tool in offered.tools] == ["create_task", "schedule_reminder"]
        return [(await session.call_tool(*call)).is_error for call in CALLS]


@pytest.mark.slow
def test_five_routes_agree(serve, harness):
    serve(lambda r: Answer(calls=[CALLS[r.step]]) if r.step < len(CALLS) else "Done.", models=None)
    fault = {"create_task": {"on_call": 1, "error": "Try again."}}
    suite = write_suite([case(1, expectations=CHECKS, mocks=fault)])
    Path("pyproject.toml").write_text(
        '[tool.harness.models.client]\nmodel = "claude-code:haiku"\n'
        'api_key_env = "ANTHROPIC_API_KEY"'
    )
    by_route = verdicts(run(suite, models="haiku,client,openai:any"))

    prepared = json.loads(harness("prepare", "--models", "inline,mcp", "--json").stdout)
    inline, over_mcp = (prepared["models"][name][0]["outputs"] for name in ("inline", "mcp"))
    for tool, params in CALLS:
        harness("call", tool, json.dumps(params), inline)
    assert asyncio.run(call_over_mcp(over_mcp)) == [True, True, False, False]
    for outputs in (inline, over_mcp):
        Path(outputs, "response.txt").write_text("Done.")
    by_route |= verdicts(grade(prepared["run"]))

    assert list(by_route) == ["haiku", "client", "openai:any", "inline", "mcp"]
    assert {status for status, _ in by_route["haiku"]} == {"pass", "fail"}
    assert all(found == by_route["haiku"] for found in by_route.values())
