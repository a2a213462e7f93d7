import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import grade
from tests.tasks_suite import SENTENCES, case, lines, statuses, write_suite

OUTPUTS = Path("workspaces/tasks/iteration-1/me/eval-1-c1/outputs")


def test_an_agent_follows_the_brief(harness):
    write_suite([case(1, expected_output="A secret."), case(2)])
    brief = harness("prepare", "--models", "me").stdout
    assert all(part in brief for part in ("Keep the list.", "Task 1", str(OUTPUTS.resolve())))
    visible = brief + "".join(path.read_text() for path in Path("workspaces").rglob("*.json"))
    assert not any(secret in visible for secret in (*SENTENCES, "A secret."))

    task = json.loads(harness("call", "create_task", '{"title": "x"}', OUTPUTS).stdout)
    refused = harness("call", "create_task", "{'title': 'x'}", OUTPUTS)
    assert (refused.returncode, "not valid JSON" in refused.stderr) == (2, True)
    reminder = json.dumps({"task_id": task["id"], "at": "2026-03-28T10:00:00Z"})
    harness("call", "schedule_reminder", "-", OUTPUTS, input=reminder)
    assert statuses(grade("workspaces/tasks")) == ["pass", "error"]


def test_overlapping_calls_lose_nothing(harness):
    write_suite()
    with ThreadPoolExecutor(5) as pool:
        calls = [("call", "create_task", json.dumps({"title": str(n)}), "out") for n in range(5)]
        ids = {json.loads(done.stdout)["id"] for done in pool.map(lambda c: harness(*c), calls)}
    assert len(ids) == len(lines("out/tool_calls.jsonl")) == 5
    assert len(lines("out/state.json")[0]["state"]["tasks"]) == 5


@pytest.mark.slow
def test_a_crashed_mock_makes_the_trial_an_error(harness):
    crash = {"create_task": {"python": "handlers.py:crash"}}
    write_suite([case(1, mocks=crash, expectations=["schedule_reminder NOT called"])])
    Path("skill/evals/handlers.py").write_text("def crash(params):\n    return 1 / 0\n")
    harness("prepare", "--models", "me")
    assert harness("call", "create_task", '{"title": "x"}', OUTPUTS).returncode == 2
    (OUTPUTS / "response.txt").write_text("Sorry.")
    assert statuses(grade("workspaces/tasks")) == ["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "sent"), [("fine", "fine"), ("a\ud83d", "a\\ud83d"), ({"id": 7}, '{"id": 7}')]
)
def test_an_mcp_client_gets_the_answer_and_nothing_that_is_printed(answer, sent):
    write_suite(mocks={"create_task": {"python": "noisy.py:answer"}})
    Path("skill/evals/noisy.py").write_text(f"print('noise')\ndef answer(): return {answer!r}\n")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    call = {"name": "create_task", "arguments": {"title": "a"}}
    command = [sys.executable, "-m", "harness", "serve", "outputs", "--case", "c1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=call)
        result = json.loads(server.stdout.readline())["result"]
        assert result["content"][0]["text"] == sent
        assert result.get("structuredContent") == (answer if isinstance(answer, dict) else None)
        server.stdin.close() if answer == sent else server.terminate()
        assert server.stdout.read() == ""
