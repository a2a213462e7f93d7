"""What `init --claude-code` writes, in the client that claude-agent-sdk bundles.

The loopback server plays the model, and its calls are scripted.
"""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.loopback import Answer

pytestmark = pytest.mark.slow

ROLE = "You find out why a model fails"


@pytest.fixture
def claude(harness, serve):
    """Send one message; give the client's first and last events, and the server's requests."""
    client = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
    if not client.is_file():
        pytest.skip("this build of claude-agent-sdk bundles no client")
    assert harness("init", "--claude-code").returncode == 0
    subprocess.run(["git", "init", "--quiet"], check=True)

    def say(message, respond, *flags):
        server = serve(respond, models=None)
        environment = server.env | {
            "HOME": os.environ["HOME"],
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        }
        output = ["--print", "--verbose", "--output-format", "stream-json"]
        done = subprocess.run(
            [client, message, *output, "--model", "sonnet", "--permission-mode", "default", *flags],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
        )
        events = [json.loads(line) for line in done.stdout.splitlines()]
        assert done.returncode == 0, (events[-1:], done.stderr)
        start = next(event for event in events if event.get("subtype") == "init")
        return start, events[-1], server.requests

    return say


def calling(*calls):
    """One call a reply, and then the end."""
    return lambda request: (
        Answer(calls=[calls[request.step]]) if request.step < len(calls) else "Done."
    )


def bash(command):
    return "Bash", {"command": command}


def write(name, content):
    return "Write", {"file_path": os.path.abspath(name), "content": content}


def edit(name, old, new):
    return "Edit", {"file_path": os.path.abspath(name), "old_string": old, "new_string": new}


def read(name):
    return "Read", {"file_path": os.path.abspath(name), "limit": 20}


def denied(end):
    return [(denial["tool_name"], denial["tool_input"]) for denial in end["permission_denials"]]


@pytest.mark.parametrize("skill", ["evaluate-prompt", "optimize-prompt"])
def test_a_skill_runs_our_commands_and_can_neither_commit_nor_change_the_prompt(claude, skill):
    allowed = [
        bash("harness check"),
        bash("harness run --models scripted:hasty"),
        bash("harness show workspaces/team-assistant"),
        read("SKILL.md"),
    ]
    refused = [
        bash("git commit --allow-empty -m Improve"),
        bash("harness check && git commit --allow-empty -m Improve"),
        bash("harness optimize --models scripted:hasty --commit"),
        bash("harness optimize --models scripted:hasty --apply"),
        edit("SKILL.md", "Never guess an id.", "Guess."),
    ]
    start, end, requests = claude(f"/{skill} on haiku", calling(*allowed, *refused))

    assert skill in start["slash_commands"]
    assert "The request: on haiku" in json.dumps(requests[0].messages)
    assert "no problems" in requests[-1].results[0]
    assert "Wrong value: create_task" in requests[-1].results[2]
    assert [call[1].get("command") for call in denied(end)] == [
        call[1].get("command") for call in refused
    ]
    assert "Never guess an id." in Path("SKILL.md").read_text()


def test_an_edit_can_be_written_and_tried_with_no_question(claude):
    tried = bash("harness try --prompt workspaces/candidate.md --models scripted:hasty")
    _, end, requests = claude(
        "/optimize-prompt", calling(write("workspaces/candidate.md", "Be good."), tried)
    )
    assert denied(end) == []
    assert requests[-1].results[1].startswith("Exit code 1")
    assert Path("workspaces/team-assistant/try-1").is_dir()


def test_allowing_optimize_does_not_allow_it_to_apply_or_commit(claude):
    calls = [
        bash(f"harness optimize --help {flag}".strip()) for flag in ("", "--apply", "--commit")
    ]
    _, end, _ = claude("Go on.", calling(*calls), "--allowedTools", "Bash(harness optimize *)")
    assert denied(end) == calls[1:]


@pytest.mark.parametrize("padding", [0, 200_000])
def test_the_hook_tells_the_model_of_a_break_and_of_nothing_else(claude, padding):
    cases = Path("evals/evals.json")
    text = cases.read_text().replace("no tools called", "The reply is warm")
    cases.write_text(text + "\n" * padding)
    harmless = edit(cases, "Bob has to", "Bob must")
    breaking = edit(cases, "create_task called once", "create_tsak called once")
    calls = calling(read(cases), harmless, breaking)

    *_, requests = claude("Edit the cases.", calls, "--allowedTools", "Edit")

    assert "Bob must" in cases.read_text()
    assert "After this edit" not in json.dumps(requests[-2].messages)
    assert "Did you mean create_task?" in json.dumps(requests[-1].messages)


def test_the_diagnoser_is_given_only_tools_that_read(claude):
    task = {"subagent_type": "eval-diagnoser", "description": "Diagnose", "prompt": "Why?"}
    start, _, requests = claude(
        "Diagnose.",
        lambda request: (
            "The rule." if ROLE in request.system else calling(("Agent", task))(request)
        ),
    )
    assert "eval-diagnoser" in start["agents"]
    [own] = [request for request in requests if ROLE in request.system]
    assert set(own.tools) == {"Read", "Grep", "Glob"}


def test_a_subagent_plays_a_model_with_no_question(claude):
    def as_subagent(request, brief):
        outputs = re.search(r"OUTPUTS_DIR: (.+)", brief)[1]
        call = bash(f"harness call list_members '{{}}' {outputs}")
        return calling(call, write(f"{outputs}/response.txt", "Who is Carol?"))(request)

    def respond(request):
        if briefs := [text for text in request.said if "# Brief for" in text]:
            return as_subagent(request, briefs[0])
        brief = request.results[0] if request.results else ""
        task = {"subagent_type": "general-purpose", "model": "haiku", "description": "Play"}
        return calling(
            bash("harness prepare --models subagent-haiku --filter 2"),
            ("Agent", task | {"prompt": brief}),
            bash("harness grade workspaces/team-assistant --json"),
        )(request)

    _, end, requests = claude("/evaluate-prompt with subagents", respond)

    assert denied(end) == []
    assert any("haiku" in request.model for request in requests)
    summary = Path("workspaces/team-assistant/iteration-1/grading_summary.json").read_text()
    assert json.loads(summary)["totals"]["subagent-haiku"]["passed"] == 1
    assert "list_members" in next(Path("workspaces").rglob("tool_calls.jsonl")).read_text()


def test_claude_code_can_be_the_model_from_inside_claude_code(claude):
    with open("pyproject.toml", "a") as file:
        file.write('models.inner = {model = "claude-code:haiku", api_key_env = "OPENAI_API_KEY"}\n')
    outer = calling(bash("harness run --models inner --filter small-talk"))

    _, end, requests = claude(
        "/evaluate-prompt",
        lambda request: "Bye." if "create_task" in request.tools else outer(request),
    )

    assert denied(end) == []
    assert "1/1" in requests[-1].results[0]
