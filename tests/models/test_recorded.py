"""Bodies that the real API sent, played to the real SDK."""

import asyncio
import csv
import json

import pytest

from harness.core.model import ModelError
from harness.core.trace import UserMessage
from tests.loopback import Raw, in_turn
from tests.models.talking import SETUP, connected, model_for

pytestmark = pytest.mark.corpus

FAULTS = {
    "error_400_effort": "fatal",
    "error_400_orphan_tool_result": "request",
    "error_401": "fatal",
    "error_404_model": "fatal",
    "error_context_length": "request",
}


@pytest.fixture
def recorded(corpus):
    return corpus / "anthropic-api"


@pytest.fixture
def index(recorded):
    with open(recorded / "INDEX.tsv", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture
def replay(serve, recorded):
    def play(name, status=200):
        stream = name.endswith(".sse")
        kind = "text/event-stream" if stream else "application/json"
        # A recording may lack the blank line that ends its last event.
        serve(in_turn(Raw((recorded / name).read_bytes() + b"\n\n", status, kind)))

        async def ask():
            model = model_for("claude-haiku-5-5", stream=stream)
            async with connected(model), model.chat(SETUP) as chat:
                return await chat.reply([UserMessage(text="Hello.")])

        return asyncio.run(ask())

    return play


def test_the_index_lists_every_body(index, recorded):
    assert {row["file"] for row in index} == {path.name for path in recorded.glob("*.response.*")}


def test_replies_match_the_index(index, replay, recorded):
    for row in (row for row in index if row["http_status"] == "200"):
        reply = replay(row["file"])
        expected = (row["stop_reason"], int(row["tool_use_blocks"]))
        assert (reply.stop_reason, len(reply.calls)) == expected, row["file"]
        assert reply.usage.all_input_tokens > 0
        if row["file"].endswith(".json"):
            assert reply.raw == json.loads((recorded / row["file"]).read_bytes())["content"]


def test_errors_are_sorted_and_quoted(index, replay, recorded):
    faults = {}
    for row in (row for row in index if row["http_status"] != "200"):
        with pytest.raises(ModelError) as caught:
            replay(row["file"], int(row["http_status"]))
        words = json.loads((recorded / row["file"]).read_bytes())["error"]["message"]
        assert words in str(caught.value)
        faults[row["file"].split(".")[0]] = caught.value.kind
    assert faults == FAULTS


@pytest.mark.parametrize(
    "name", ["thinking_tool.0.response.json", "stream_thinking_tool.0.response.sse"]
)
def test_thinking_is_kept_as_the_real_api_accepted_it_back(replay, recorded, name):
    following = json.loads((recorded / f"{name.split('.')[0]}.1.request.json").read_bytes())
    assert replay(name).raw[0] == following["messages"][1]["content"][0]


def test_a_call_that_was_cut_off_is_not_completed(replay):
    [call] = replay("stream_max_tokens_mid_tool.response.sse").calls
    assert call.params.endswith('"Filing taxes')


def test_a_refusal_keeps_its_explanation(replay):
    assert "policy" in replay("SYNTHETIC_stream_refusal.response.sse").stop_detail
