import json
import sys

import pytest

from harness.core.errors import HarnessError
from harness.core.model import ModelError
from harness.core.trace import Usage
from harness.wire import openai
from tests.loopback import Answer, Raw, in_turn
from tests.models.talking import fault_of, model_for, talk


def completion(message, finish_reason="stop"):
    choice = {"message": message, "finish_reason": finish_reason}
    return Raw(json.dumps({"choices": [choice]}).encode())


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("stop", "end_turn"), ("length", "max_tokens"), ("content_filter", "refusal"), ("odd", "odd")],
)
def test_finish_reasons_are_translated(serve, theirs, ours):
    serve(in_turn(Answer("I", stop_reason=theirs)))
    assert talk(model_for("openai:gpt-5"))[-1].stop_reason == ours


def test_a_refusal_keeps_its_words(serve):
    serve(in_turn(completion({"content": None, "refusal": "I can't."})))
    reply = talk(model_for("openai:gpt-5"))[-1]
    assert (reply.stop_reason, reply.stop_detail) == ("refusal", "I can't.")


def test_calls_as_local_servers_write_them(serve):
    calls = [
        {"function": {"name": "add_task", "arguments": {"title": "Milk"}}},
        {"id": "", "function": {"name": "add_task", "arguments": ""}},
    ]
    server = serve(in_turn(completion({"tool_calls": calls}), "Done."))
    first, second = talk(model_for("openai:llama3"))[1].calls
    assert (first.params, second.params) == ({"title": "Milk"}, {})
    assert first.id != second.id
    assert len(server.requests[1].results) == 2


def test_cached_tokens_are_not_counted_twice(serve):
    usage = {"prompt_tokens": 100, "completion_tokens": 5}
    serve(in_turn(Answer("Hi.", usage=usage | {"prompt_tokens_details": {"cached_tokens": 80}})))
    expected = Usage(input_tokens=20, output_tokens=5, cache_read_tokens=80)
    assert talk(model_for("openai:gpt-5"))[-1].usage == expected


def test_each_server_gets_the_token_limit_that_it_knows(serve):
    server = serve()
    talk(model_for("openai:gpt-5", effort="low"))
    talk(model_for("openai:gpt-oss:20b"))
    hosted, local = (request.body for request in server.requests)
    assert (hosted["max_completion_tokens"], hosted["reasoning_effort"]) == (16_000, "low")
    assert local["max_tokens"] == 16_000


def test_a_local_server_needs_no_key(serve, monkeypatch):
    serve(key=None)
    monkeypatch.delenv("OPENAI_API_KEY")
    assert talk(model_for("openai:llama3"))[-1].text == "Done."


def test_a_server_that_wants_a_key_says_which(serve, monkeypatch):
    serve()
    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY" in fault_of(model_for("openai:llama3")).mend


def test_openai_itself_needs_a_key():
    # Only the client is made, so nothing could be sent even if the check were gone.
    with pytest.raises(ModelError, match="no OpenAI API key"):
        model_for("openai:gpt-5").make_client(api_key=None)


def test_a_missing_extra_names_its_install_command(serve, monkeypatch):
    serve()
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(HarnessError, match=r"toolcall-harness\[openai\]"):
        talk(model_for("openai:gpt-5"))


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_streamed_calls_with_no_index_of_their_own_stay_apart(index):
    pieces = [
        {"id": "a", "function": {"name": "add", "arguments": '{"n":'}},
        {"function": {"arguments": "1}"}},
        {"id": "b", "function": {"name": "add", "arguments": '{"n":2}'}},
    ]
    events = [{"choices": [{"delta": {"tool_calls": [piece | index]}}]} for piece in pieces]
    body = openai.assemble([*events, {"choices": [{"finish_reason": "tool_calls"}]}])
    calls = [(call.id, call.tool, call.params) for call in openai.read_reply(body).calls]
    assert calls == [("a", "add", {"n": 1}), ("b", "add", {"n": 2})]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("reported", "counted"),
    [
        # Gemini's thinking.
        ({"total_tokens": 5110}, Usage(input_tokens=100, output_tokens=5010)),
        ({"total_tokens": 110}, Usage(input_tokens=100, output_tokens=10)),
        (
            {"prompt_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 60}},
            Usage(input_tokens=10, output_tokens=10, cache_read_tokens=30, cache_write_tokens=60),
        ),
    ],
)
def test_every_reported_token_is_counted(serve, stream, reported, counted):
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | reported
    serve(lambda request: Answer("Hello.", usage=usage))
    assert talk(model_for("openai:gpt-5", stream=stream), "Hi.")[-1].usage == counted
