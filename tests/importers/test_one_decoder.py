"""An import and a live run read the same response alike."""

import json
from pathlib import Path

import pytest

from harness import grade, run
from tests.loopback import Raw

ASKED = {"model": "simulated", "messages": [{"role": "user", "content": "Go."}]}
LOOK = {"name": "look", "arguments": "{}"}


def completion(finish, **message):
    return {
        "choices": [
            {"message": {"role": "assistant", "content": "Hm.", **message}, "finish_reason": finish}
        ]
    }


def message(stop, *blocks):
    return {
        "role": "assistant",
        "content": [{"type": "text", "text": "Hm."}, *blocks],
        "stop_reason": stop,
    }


@pytest.mark.parametrize(
    ("api", "body", "status"),
    [
        ("openai", completion("eos"), "pass"),
        ("openai", completion("function_call", function_call=LOOK), "fail"),
        ("openai", completion("tool_calls"), "error"),
        ("openai", completion("stop", toolCalls=[LOOK]), "error"),
        ("openai", completion("stop", refusal="No."), "fail"),
        ("anthropic", message("end_turn", {"type": "redacted_thinking", "data": ""}), "pass"),
        ("anthropic", message("tool_use"), "error"),
        ("anthropic", message("max_tokens"), "error"),
        ("anthropic", message("end_turn", {"type": "tool_call", "name": "look"}), "error"),
    ],
)
def test_a_response_gets_the_same_verdict_both_ways(api, body, status, serve, harness):
    serve(lambda r: "Done." if r.step else Raw(json.dumps(body).encode()), models=None)
    cases = [{"prompt": "Go.", "expectations": ["no tools called"]}]
    Path("evals.json").write_text(json.dumps({"tools": [{"name": "look"}], "evals": cases}))
    assert run(models=f"{api}:simulated").summary.trials[0].status == status

    Path("chat.json").write_text(json.dumps({"request": ASKED, "response": body}))
    is_refused = harness("import", api, "chat.json", "--out", "out").returncode == 2
    assert (
        "error" if is_refused else grade("out", "evals.json").summary.trials[0].status
    ) == status
