import json
import os
import shutil
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from harness import HarnessError, compare, run
from tests.loopback import KEY
from tests.tasks_suite import TOOLS, case, statuses, write_suite

AGENT = """
def run(trial):
    print("not the reply")
    task = trial.call("create_task", {"title": trial.messages[0]}).result
    trial.call("schedule_reminder", {"task_id": task["id"], "at": "2026-03-28T10:00:00Z"})
    trial.report_usage(input_tokens=100, output_tokens=10)
    return f"{trial.model}: {trial.system}"
"""


def write(name, text):
    Path(name).write_text(dedent(text))


def name_models(**entries):
    tables = (
        f"[tool.harness.models.{name}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items())
        for name, keys in entries.items()
    )
    write("pyproject.toml", "".join(tables))


def test_one_function_stands_as_two_columns_each_with_its_model_and_cost():
    write("agent.py", AGENT)
    entry = {"python": '"agent.py:run"', "price": "{input = 1, output = 10}"}
    name_models(small=entry | {"model": '"haiku"'}, large={"python": '"agent.py:run"'})

    graded = run(write_suite(), models="small,large")

    small, large = graded.summary.trials
    assert statuses(graded) == ["pass", "pass"]
    assert graded.trace(small).response == "claude-haiku-5-5: Keep the list."
    assert [call.step for call in graded.trace(small).calls] == [1, 2]
    assert (small.cost_usd, large.cost_usd) == (pytest.approx(0.0002), None)
    assert large.usage.input_tokens == 100


def test_its_steps_and_tokens_are_held_to_a_limit():
    write("agent.py", AGENT)
    limits = [f"The agent uses at most {most}" for most in ("3 steps", "2 steps", "110 tokens")]
    graded = run(write_suite([case(1, expectations=limits)]), models="python:agent.py:run")
    assert [one.status for one in graded.summary.trials[0].verdicts] == ["pass", "fail", "pass"]


def test_an_async_agent_takes_the_turns_with_its_columns_prompt():
    write(
        "agent.py",
        """
        import asyncio

        async def run(trial):
            await asyncio.gather(*(trial.acall("create_task", {"title": t}) for t in "ab"))
            if trial.system == "Stop.":
                return "Early."
            await trial.acall("create_task", {"title": trial.next_turn("Two.")})
            return "Three."
        """,
    )
    write("on.md", "Go on.")
    write("off.md", "Stop.")
    path = write_suite([case(1, turns=["c"], expectations=["state tasks has 3 items"])])

    graded = run(path, models="python:agent.py:run", prompts=["on.md", "off.md"])

    whole, short = graded.summary.trials
    assert statuses(graded) == ["pass", "error"] and "1 of the case's 2" in short.reason
    assert [(c.turn, c.step) for c in graded.trace(whole).calls] == [(1, 1), (1, 1), (2, 3)]


def test_a_command_is_started_for_each_turn():
    write(
        "agent.sh",
        """
        harness call create_task "{\\"title\\": \\"$(cat)\\"}" "$HARNESS_OUTPUTS" >&2
        echo '{"cost_usd": 0.25}' >> "$HARNESS_USAGE"
        cat "$HARNESS_TRIAL"
        """,
    )
    name_models(mine={"command": '"sh agent.sh"', "max_trial_cost": 0.5})
    sentences = ["in turn 2, create_task title is Second", "state tasks has 2 items"]
    path = write_suite([case(1, turns=["Second"], expectations=sentences)])

    graded = run(path, models="mine", samples=3, max_cost=1.4, concurrency=1)

    assert statuses(graded) == ["pass", "pass", "error"]
    first, _, last = graded.summary.trials
    told = json.loads(graded.trace(first).response)
    assert [message["role"] for message in told["messages"]] == ["user", "assistant", "user"]
    assert (told["system"], told["tools"][0]["name"]) == ("Keep the list.", "create_task")
    assert first.cost_usd == 0.5 and "budget of $1.4 has too little left" in last.reason


@pytest.mark.slow
def test_a_crash_is_an_error_that_holds_no_key_and_is_resumed(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    write(
        "agent.py",
        """
        import os

        def run(trial):
            key = os.environ["ANTHROPIC_API_KEY"]
            trial.call("create_task", {"title": key})
            if os.path.exists("outage") and trial.messages[0] == "Task 2":
                raise RuntimeError(f"{key} was refused")
            return key
        """,
    )
    write("outage", "")
    path = write_suite([case(n, expectations=["create_task called once"]) for n in (1, 2)])

    graded = run(path, models="python:agent.py:run")
    assert statuses(graded) == ["pass", "error"]
    assert "RuntimeError: [key] was refused (agent.py:8)" in graded.summary.trials[1].reason
    files = [path for path in graded.run.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]

    os.remove("outage")
    shutil.copytree("workspaces", "downloaded")
    assert statuses(run(path, resume=True)) == ["pass", "pass"]
    with pytest.raises(HarnessError, match="only a file asks for"):
        run(path, resume=True, workspace="downloaded/tasks")


def test_a_mock_that_crashes_is_an_error_though_the_agent_carries_on():
    write(
        "agent.py",
        """
        import contextlib

        def run(trial):
            with contextlib.suppress(Exception):
                trial.call("create_task", {"title": "a"})
            return "Done."
        """,
    )
    tools = [TOOLS[0] | {"mock": {"returns": "{{ 1 / 0 }}"}}]
    path = write_suite([case(1, expectations=["response contains Done"])], tools=tools)
    assert statuses(run(path, models="python:agent.py:run")) == ["error"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("true", "no call and gave no reply"),
        ("sleep 600", "did not end within 1 s"),
        ("echo Out of luck >&2; exit 4", "status 4: Out of luck"),
        ('echo \'{"tokens": 1}\' > "$HARNESS_USAGE"', "report of its usage: tokens"),
        # What it leaves running is ended, and holds nothing up.
        ("sleep 600 & echo Done", None),
    ],
)
def test_a_command_that_goes_wrong(script, words):
    name_models(mine={"command": json.dumps(["sh", "-c", script])})
    path = write_suite([case(1, expectations=["response contains Done"])])
    [trial] = run(path, models="mine", timeout=1).summary.trials
    assert (trial.status == "error" and words in trial.reason) if words else trial.status == "pass"


@pytest.mark.slow
def test_an_edit_to_any_of_its_code_ends_reuse():
    write("helper.py", "GOOD = True")
    write(
        "agent.py", AGENT.replace("    print(", "    import helper; helper.GOOD or 1 / 0; print(")
    )
    name_models(blind={"command": json.dumps([sys.executable, "-c", "print('Hello')"])})
    options = {"models": "python:agent.py:run,blind", "reuse": True}
    first = run(write_suite(), **options)

    again = run("skill", **options)
    assert [bool(trial.reused) for trial in again.summary.trials] == [True, False]
    assert compare(first, again).exit_code == 0
    write("helper.py", "GOOD = False")
    assert statuses(run("skill", **options))[0] == "error"


@pytest.mark.parametrize(
    ("source", "model", "words"),
    [
        ("import nowhere", "python:agent.py:run", "No module named 'nowhere'"),
        ("def play(trial): ...", "python:agent.py:pley", "Did you mean play"),
        ("def run(): ...", "python:agent.py:run", "must take one argument"),
        ("", "python:other.py:run", "no file other.py"),
        ("", "python:agent.py", "names no file and function"),
        ("", "python:agent:run", "as in agent.py:run"),
        ("", "gone", "no program no-such-program"),
        ("", "tuned", "cannot take effort"),
    ],
)
def test_an_agent_that_cannot_start_changes_no_file(source, model, words):
    write("agent.py", source)
    name_models(gone={"command": '"no-such-program"'}, tuned={"command": '"sh"', "effort": '"low"'})
    with pytest.raises(HarnessError, match=words):
        run(write_suite(), models=model)
    assert not Path("workspaces").exists()


def test_a_dry_run_counts_the_trials_of_an_agent_that_has_no_entry(harness):
    write("agent.py", AGENT)
    done = harness("run", write_suite(2), "-m", "python:agent.py:run", "--dry-run", "--json")
    estimate = json.loads(done.stdout)
    assert (estimate["trials"], estimate["cost_usd"]) == (2, None)


@pytest.mark.slow
def test_an_mcp_client_is_handed_the_mocks_as_a_server():
    write(
        "agent.py",
        """
        from mcp import ClientSession, StdioServerParameters, stdio_client

        async def run(trial):
            server = StdioServerParameters(**trial.mcp_server)
            async with stdio_client(server) as pipes, ClientSession(*pipes) as session:
                await session.initialize()
                await session.call_tool("create_task", {"title": "a"})
                await session.call_tool("create_task", {"title": trial.next_turn("Next?")})
            return "Done."
        """,
    )
    sentences = ["in turn 2, create_task title is Second", "state tasks has 2 items"]
    path = write_suite([case(1, turns=["Second"], expectations=sentences)])
    graded = run(path, models="python:agent.py:run")
    assert statuses(graded) == ["pass"] and not graded.summary.notes


def test_the_server_and_direct_calls_do_not_mix():
    write(
        "agent.py", AGENT.replace("    trial.report_usage(", "    print(trial.mcp_server); dict(")
    )
    [trial] = run(write_suite(), models="python:agent.py:run").summary.trials
    assert trial.status == "error" and "not both" in trial.reason


def test_an_agent_in_a_package_may_import_its_neighbours():
    Path("src/app").mkdir(parents=True)
    write("src/app/__init__.py", "")
    write("src/app/config.py", "NAME = 'app'")
    write("src/app/agent.py", f"from .config import NAME\nimport app.config\n{AGENT}")
    assert statuses(run(write_suite(), models="python:src/app/agent.py:run")) == ["pass"]
    with pytest.raises(HarnessError, match=r"as in src/app/agent\.py:run"):
        run("skill", models="python:src.app.agent:run")


def test_an_agent_that_calls_no_mock_at_all_is_pointed_out():
    name_models(
        apart={"command": '"echo Done"'},
        wired={"command": '"sh agent.sh"'},
    )
    write("agent.sh", """harness call create_task '{"title": "a"}' "$HARNESS_OUTPUTS" """)
    [note] = run(write_suite(), models="apart,wired").summary.notes
    assert note.startswith("apart called no mock in any trial")


CRASH = """
import asyncio, json, sys

async def parse():
    json.loads("")

async def run(trial):
    print("The server is not installed.", file=sys.stderr)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(parse())

if __name__ == "__main__":
    asyncio.run(run(None))
"""


def test_a_crash_is_told_by_its_cause_and_not_by_its_stack():
    write("agent.py", CRASH)
    name_models(program={"command": json.dumps([sys.executable, "agent.py"])})
    function, program = run(write_suite(), models="python:agent.py:run,program").summary.trials
    cause = "JSONDecodeError: Expecting value: line 1 column 1 (char 0)"
    assert function.reason == f"the agent crashed: {cause} (agent.py:5)"
    assert program.reason.startswith("the agent exited with status 1: The server is not installed.")
    assert program.reason.endswith(cause) and "File" not in program.reason
