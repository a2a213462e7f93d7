"""Files that the real clients and instrumentations write, with a loopback server as the model."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.core.trace import Usage, UserMessage
from tests.loopback import Answer, in_turn, rules

pytestmark = pytest.mark.slow

CONTENT = {"ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content"}
USAGE = {
    "anthropic": {"input_tokens": 5, "output_tokens": 2, "cache_creation_input_tokens": 3},
    "openai": {"prompt_tokens": 8, "completion_tokens": 2, "total_tokens": 10},
    "responses": {"input_tokens": 8, "output_tokens": 2, "total_tokens": 10},
}


def said(trace):
    return [message.text for message in trace.messages if isinstance(message, UserMessage)]


@pytest.fixture
def traced(serve, monkeypatch):
    """Run the traced agent through four replies, and give the file of its spans."""

    def play(arguments, environment=CONTENT, last_stop=None):
        answers = in_turn(
            Answer("Looking.", calls=[("find_guest", {"name": "Mia"})]),
            Answer(calls=[("book_table", {"guest": "g-4"})]),
            Answer("Booked."),
            Answer("You are welcome.", stop_reason=last_stop),
        )

        def respond(request):
            answer = answers(request)
            answer.usage = USAGE[request.api]
            return answer

        producer, *flags = arguments.split()
        if producer == "sdk:runner":
            # It has the server keep the history, so a result comes without its call.
            monkeypatch.setattr(rules, "complaint", lambda request: None)
        server = serve(respond, models=None)
        done = subprocess.run(
            [
                sys.executable,
                Path(__file__).with_name("traced_agent.py"),
                producer,
                "s.json",
                *flags,
            ],
            env=server.env | environment | {"HOME": os.environ["HOME"]},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return Path("s.json")

    return play


@pytest.mark.parametrize(
    ("arguments", "environment", "has_tools"),
    [
        ("sdk:anthropic --image", CONTENT, False),
        ("sdk:anthropic --stream --one-trace", CONTENT, False),
        ("sdk:runner --one-trace", CONTENT, False),
        ("openllmetry:anthropic --image", {}, True),
        ("openllmetry:anthropic --stream --one-trace", CONTENT, True),
        ("openllmetry:openai", {}, True),
        ("openinference:anthropic --stream", {}, True),
        ("openinference:anthropic --one-trace", CONTENT, True),
        ("openinference:openai", {}, True),
        ("pydantic-ai:agent", {}, True),
        ("langfuse:openai", {}, True),
        ("langfuse:openai --stream", {}, True),
        ("langfuse:responses", {}, True),
        ("langfuse:responses --stream", {}, True),
        ("openinference:responses", {}, True),
        ("openllmetry:responses", {}, True),
    ],
)
def test_each_instrumentation_gives_the_same_conversation(
    arguments, environment, has_tools, traced, traces
):
    [trace] = traces("otel", traced(arguments, environment))
    assert [(call.tool, call.params, call.result, call.step) for call in trace.calls] == [
        ("find_guest", {"name": "Mia"}, {"id": "g-4", "name": "Mia"}, 1),
        ("book_table", {"guest": "g-4"}, "Table 7 is held for g-4.", 2),
    ]
    assert said(trace) == ["Book a table for Mia.", "Thanks."]
    assert (trace.response, trace.ending.outcome) == ("You are welcome.", "completed")
    total = Usage.total([reply.usage for reply in trace.replies])
    assert (total.all_input_tokens, total.output_tokens) == (32, 8)
    assert total.cache_write_tokens == (12 if "anthropic" in arguments or "sdk" in arguments else 0)
    [case] = json.loads(Path("out/evals/evals.json").read_text())["evals"]
    required = [tool["input_schema"]["required"] for tool in case.get("tools", ())]
    assert required == ([["name"], ["guest"]] if has_tools else [])


@pytest.mark.parametrize("client", ["anthropic", "openai"])
def test_openinferences_flattened_messages_agree_with_its_bodies(client, traced, traces):
    def story(trace):
        calls = [(call.tool, call.params, call.result, call.step) for call in trace.calls]
        return said(trace), calls, trace.response, trace.ending

    file = traced(f"openinference:{client}")
    [whole] = traces("otel", file)
    file.write_text(file.read_text().replace("put.value", "put.unknown"))
    [flattened] = traces("otel", file)
    assert story(flattened) == story(whole)


@pytest.mark.parametrize(
    ("producer", "stop", "outcome"),
    [
        ("sdk:anthropic", "max_tokens", "error"),
        ("sdk:anthropic", "refusal", "failed"),
        ("openinference:openai", "length", "error"),
        ("langfuse:openai --tight", "length", "error"),
        ("langfuse:openai --stream", "length", "error"),
        ("langfuse:responses --tight", "max_output_tokens", "error"),
        ("langfuse:responses --stream", "max_output_tokens", "error"),
        ("openinference:responses", "max_output_tokens", "error"),
    ],
)
def test_a_reply_that_did_not_finish(producer, stop, outcome, traced, traces):
    [trace] = traces("otel", traced(producer, last_stop=stop))
    assert trace.ending.outcome == outcome


@pytest.mark.parametrize(
    ("producer", "environment", "setting"),
    [
        ("sdk:anthropic", {}, "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE"),
        (
            "sdk:anthropic",
            CONTENT | {"ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES": "90"},
            "MAX",
        ),
        ("openllmetry:openai", {"TRACELOOP_TRACE_CONTENT": "false"}, "TRACELOOP_TRACE_CONTENT"),
        ("openinference:openai", {"OPENINFERENCE_HIDE_INPUTS": "true"}, "OPENINFERENCE_HIDE"),
    ],
)
def test_missing_content_names_that_producers_setting(
    producer, environment, setting, traced, traces
):
    with pytest.raises(HarnessError, match=setting):
        traces("otel", traced(producer, environment))


def test_claude_codes_transcript_and_stream(serve, traces):
    client = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
    if not client.is_file():
        pytest.skip("this build of claude-agent-sdk bundles no client")
    Path("a.txt").write_text("hello")
    brief = {"description": "Read", "prompt": "The brief.", "subagent_type": "general-purpose"}
    calls = {
        "First.": [
            ("Bash", {"command": "echo 1"}),
            ("Bash", {"command": "echo 2"}),
            ("Agent", brief),
        ],
        "The brief.": [("Read", {"file_path": os.path.abspath("a.txt")})],
        "Regretted.": [("Bash", {"command": "echo regretted"})],
    }

    def respond(request):
        asked = next((text for text in calls if request.said[-1].endswith(text)), None)
        return Answer(calls=calls.pop(asked)) if asked else "Done."

    environment = serve(respond, models=None).env | {
        "HOME": os.environ["HOME"],
        "PATH": os.defpath,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }

    def say(*words):
        flags = ["--print", "--verbose", "--output-format", "stream-json", "--model", "sonnet"]
        return subprocess.run(
            [client, *words, *flags, "--permission-mode", "default"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
            check=True,
        ).stdout

    Path("stream.jsonl").write_bytes(stream := say("First."))
    last = [line for line in map(json.loads, stream.splitlines()) if line["type"] == "assistant"][
        -1
    ]
    say("Regretted.", "--continue")
    say("Second.", "--resume", last["session_id"], "--resume-session-at", last["uuid"])
    say("/compact", "--continue")
    say("Third.", "--continue")
    [folder] = Path.home().glob(".claude/projects/*")
    assert not calls

    streamed, saved = traces("claude-code", Path("stream.jsonl"), folder)
    # The stream does not repeat the prompt.
    assert (said(streamed), said(saved)) == ([], ["First.", "Second.", "Third."])
    for trace in (streamed, saved):
        assert [call.tool for call in trace.calls] == ["Bash", "Bash", "Agent", "Read"]
        assert [call.result for call in trace.calls[:2]] == ["1", "2"]
        assert (trace.response, trace.ending.outcome) == ("Done.", "completed")
