import asyncio
import json
from dataclasses import replace

import pytest

from harness.core.trace import Usage
from tests.loopback import Answer, in_turn
from tests.models.talking import SETUP, connected, fault_of, model_for, talk

MARK = {"type": "ephemeral"}


def resolved(*names):
    async def one(name):
        async with connected(model_for(name)) as model:
            return model.info.identity.id

    async def each():
        return [await one(name) for name in names]

    return asyncio.run(each())


def test_one_listing_serves_every_alias(serve):
    listed = {"odd": None, "claude-haiku-7": "haiku", "claude-haiku-6": "haiku", "new": "sonnet"}
    server = serve(models=listed)
    assert resolved("haiku", "sonnet", "opus") == ["claude-haiku-7", "new", "claude-opus-5-6"]
    assert server.listings == 1
    talk(model_for("haiku"))
    assert server.requests[0].model == "claude-haiku-7"


def test_without_a_listing_the_table_serves(serve):
    serve(models=None)
    assert resolved("haiku") == ["claude-haiku-5-5"]


def test_an_id_needs_no_listing(serve):
    server = serve()
    assert resolved("claude-opus-4-5") == ["claude-opus-4-5"]
    assert server.listings == 0


@pytest.mark.parametrize("key", [None, ""])
def test_a_missing_key_says_how_to_go_on(serve, monkeypatch, key):
    server = serve()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    if key is not None:
        monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    error = fault_of(model_for("haiku"))
    assert error.kind == "fatal"
    for way in ("ANTHROPIC_API_KEY", "scripted:careful", "claude-code:haiku"):
        assert way in error.mend
    assert (server.requests, server.listings) == ([], 0)


def test_a_token_is_a_credential(serve, monkeypatch):
    server = serve()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", server.key)
    assert talk(model_for("haiku"))[-1].text == "Done."


def test_a_profile_that_does_not_exist_is_explained(serve, monkeypatch):
    serve()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("ANTHROPIC_PROFILE", "absent")
    error = fault_of(model_for("haiku"))
    assert (error.kind, "absent" in str(error)) == ("fatal", True)


def test_a_key_with_a_line_break_stops_the_model(serve, monkeypatch):
    serve()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "first-half\nsecond-half")
    error = fault_of(model_for("haiku"))
    assert error.kind == "fatal"
    assert "half" not in str(error)


def test_the_shared_opening_and_the_conversation_are_cached(serve):
    server = serve()
    talk(model_for("haiku"))
    talk(model_for("haiku"), config=replace(SETUP, system=" "))
    talk(model_for("haiku", cache=False))
    usual, promptless, uncached = (request.body for request in server.requests)
    assert usual["cache_control"] == usual["system"][-1]["cache_control"] == MARK
    assert promptless["tools"][-1]["cache_control"] == MARK
    assert "cache_control" not in json.dumps(uncached)


@pytest.mark.parametrize("stream", [False, True])
def test_cached_tokens_are_counted_apart(serve, stream):
    usage = {"input_tokens": 1, "output_tokens": 2}
    usage |= {"cache_read_input_tokens": 3, "cache_creation_input_tokens": 4}
    serve(in_turn(Answer("Done.", usage=usage)))
    assert talk(model_for("haiku", stream=stream))[-1].usage == Usage(
        input_tokens=1, output_tokens=2, cache_read_tokens=3, cache_write_tokens=4
    )


@pytest.mark.parametrize(
    ("thinking", "sent"),
    [
        ("disabled", {"type": "disabled"}),
        (2048, {"type": "enabled", "budget_tokens": 2048}),
        ({"type": "adaptive", "display": "omitted"}, {"type": "adaptive", "display": "omitted"}),
    ],
)
def test_effort_and_thinking(serve, thinking, sent):
    server = serve()
    talk(model_for("haiku", effort="low", thinking=thinking))
    body = server.requests[0].body
    assert (body["output_config"], body["thinking"]) == ({"effort": "low"}, sent)


def test_results_of_one_reply_go_in_one_message_with_errors_marked(serve):
    server = serve(in_turn(Answer(calls=[("add_task", {}), ("unknown", {})]), "Done."))
    talk(model_for("haiku"))
    results = server.requests[1].messages[-1]["content"]
    assert [result.get("is_error") for result in results] == [None, True]


def test_a_paused_reply_is_sent_back_as_it_came(serve):
    server = serve(in_turn(Answer("Searching.", stop_reason="pause_turn"), "Found."))
    _, paused, last = talk(model_for("haiku"))
    assert server.requests[1].messages[-1] == {"role": "assistant", "content": paused.raw}
    assert (paused.calls, last.text) == ([], "Found.")


def test_a_long_reply_is_streamed(serve):
    server = serve()
    for max_tokens in (21_333, 21_334):
        talk(model_for("haiku"), config=replace(SETUP, max_tokens=max_tokens))
    assert [request.body.get("stream") for request in server.requests] == [None, True]
