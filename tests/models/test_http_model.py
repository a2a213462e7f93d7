"""What holds for every API, through the real SDKs."""

import asyncio
import json
import socket
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from pydantic import TypeAdapter

from harness.core.model import ChatConfig, ModelError
from harness.core.spending import Price
from harness.core.suite import Tool
from harness.core.trace import CallRequest, Message, Reply, UserMessage
from tests.loopback import KEY, Answer, Drop, Failure, Loopback, Raw, in_turn
from tests.models.talking import SETUP, answer_to, connected, fault_of, model_for, talk

MILK, EGGS = ("add_task", {"title": "Milk"}), ("add_task", {"title": "Œufs 🥚"})
both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture(params=["claude-haiku-5-5", "openai:gpt-5", "openai-responses:gpt-5"])
def name(request):
    return request.param


def url_for(name, server):
    return server.url + ("/v1" if name.startswith("openai") else "")


@both_ways
def test_parallel_calls_and_several_turns(serve, name, stream):
    server = serve(in_turn(Answer("On it.", [MILK, EGGS], thinking="Hm."), "Added.", "Bye."))

    history = talk(model_for(name, stream=stream), "Add both.", "Thanks.")

    first = history[1]
    assert (first.text, first.stop_reason) == ("On it.", "tool_use")
    assert [(call.tool, call.params) for call in first.calls] == [MILK, EGGS]
    assert first.usage.input_tokens == server.requests[0].size // 4
    assert first.usage.output_tokens == 20
    assert (history[-1].text, history[-1].stop_reason) == ("Bye.", "end_turn")
    last = server.requests[-1]
    assert bool(last.body.get("stream")) == stream
    assert (last.system, last.tools) == (SETUP.system, ["add_task"])
    assert last.said == ["Add both.", "Thanks."]
    assert last.results == [{"added": "Milk"}, {"added": "Œufs 🥚"}]
    assert "Hm." in json.dumps(last.messages)


def test_a_saved_history_makes_the_same_request(serve, name):
    server = serve(in_turn(Answer(calls=[MILK, EGGS], thinking="Hm."), "Added."))
    *unfinished, _ = talk(model_for(name))
    saved = json.dumps([message.model_dump() for message in unfinished])

    talk(model_for(name), None, history=TypeAdapter(list[Message]).validate_json(saved))

    assert server.requests[2].body == server.requests[1].body


def test_a_history_from_elsewhere_is_accepted(serve, name):
    server = serve()
    call = CallRequest(id="call_1", tool="add_task", params={"title": "Milk"})
    history = [UserMessage(text="Add milk."), Reply(calls=[call]), answer_to(call)]
    assert talk(model_for(name), None, history=history)[-1].text == "Done."
    assert server.requests[0].results == [{"added": "Milk"}]


def test_asking_again_sends_the_same_request_once(serve, name):
    server = serve(in_turn(Failure(500), "Done."))

    async def play():
        async with connected(model_for(name)) as model, model.chat(SETUP) as chat:
            history = [UserMessage(text="Add milk.")]
            with pytest.raises(ModelError):
                await chat.reply(history)
            await chat.reply(history)

    asyncio.run(play())
    failed, repeated = server.requests
    assert failed.body == repeated.body


def test_each_setup_has_its_own_prompt_and_tools(serve, name):
    server = serve()
    other_tools = replace(SETUP, tools=[Tool(name="other")])
    setups = [SETUP, replace(SETUP, system="Other."), other_tools, ChatConfig(""), SETUP]

    async def play():
        async with connected(model_for(name)) as model:
            for config in setups:
                async with model.chat(config) as chat:
                    await chat.reply([UserMessage(text="Hello.")])

    asyncio.run(play())
    assert [(request.system, request.tools) for request in server.requests] == [
        (config.system, [tool.name for tool in config.tools]) for config in setups
    ]


def test_no_request_waits_for_a_connection(serve, name):
    everyone = asyncio.Barrier(130)

    async def respond(request):
        await everyone.wait()
        return "Done."

    serve(respond)

    async def one(model):
        async with model.chat(SETUP) as chat:
            return (await chat.reply([UserMessage(text="Hello.")])).text

    async def play():
        async with asyncio.timeout(60), connected(model_for(name)) as model:
            return await asyncio.gather(*(one(model) for _ in range(everyone.parties)))

    assert set(asyncio.run(play())) == {"Done."}


@both_ways
def test_an_empty_reply_does_not_end_the_conversation(serve, name, stream):
    serve(in_turn(Answer("\n", [MILK]), "", "Bye."))
    assert talk(model_for(name, stream=stream), "Add milk.", "Thanks.")[-1].text == "Bye."


def test_half_an_emoji_does_not_break_the_next_request(serve, name):
    server = serve(in_turn(Answer("\ud83d", [("add_task", {"title": "\ud83d"})]), "Done."))
    history = talk(model_for(name))
    assert history[1].calls[0].params == {"title": "\ud83d"}
    assert server.requests[1].results == [{"added": "?"}]


@both_ways
def test_arguments_that_are_not_json_are_kept_as_text(serve, name, stream):
    serve(in_turn(Answer(calls=[("add_task", '{"title": "Mi')]), "Sorry."))
    history = talk(model_for(name, stream=stream))
    assert history[1].calls[0].params == '{"title": "Mi'
    assert history[-1].text == "Sorry."


@both_ways
def test_unknown_usage_is_none(serve, name, stream):
    serve(in_turn(Answer("Done.", usage={})))
    assert talk(model_for(name, stream=stream))[-1].usage is None


@pytest.mark.parametrize(
    ("outcome", "fault"),
    [
        (Failure(429), "busy"),
        (Failure(529), "busy"),
        (Failure(408), "transient"),
        (Failure(409), "transient"),
        (Failure(500), "transient"),
        (Raw(b"<h1>Bad gateway</h1>" * 500, 502, "text/html"), "transient"),
        (Drop(), "transient"),
        (Raw(b"<html>", content_type="text/html"), "transient"),
        (Raw(b""), "transient"),
        (Raw(b"[]"), "transient"),
        (Raw(b'{"content": [], "stop_reason": null, "choices": []}'), "transient"),
        (Failure(401), "fatal"),
        (Failure(403), "fatal"),
        (Failure(404), "fatal"),
        (Failure(400, "Your credit balance is too low to access the Anthropic API."), "fatal"),
        (Failure(429, "You exceeded your current quota.", "insufficient_quota"), "fatal"),
        (Failure(400, "Invalid schema for function 'add_task'"), "fatal"),
        (Failure(400, "max_tokens: 99999 > 64000, which is the maximum allowed"), "fatal"),
        (Failure(400, "input length and `max_tokens` exceed context limit"), "request"),
        (Failure(400, "This model's maximum context length is 8192 tokens."), "request"),
        (Failure(400, "messages.1.content.0: Invalid `signature` in `thinking` block"), "request"),
        (Failure(413), "request"),
    ],
)
def test_faults_are_sorted_and_never_retried(serve, name, outcome, fault):
    server = serve(in_turn(outcome))
    error = fault_of(model_for(name))
    assert error.kind == fault
    assert error.mend or fault != "fatal"
    assert len(str(error)) < 500
    assert len(server.requests) == 1


@pytest.mark.parametrize("cut", ["end", "error", "drop"])
def test_a_broken_stream_is_transient(serve, name, cut):
    serve(in_turn(Answer("On it.", [MILK, EGGS], cut=cut)))
    assert fault_of(model_for(name, stream=True)).kind == "transient"


def test_a_refused_tool_stops_the_model(serve, name):
    serve()
    error = fault_of(model_for(name), config=ChatConfig("Help.", [Tool(name="add task")]))
    assert (error.kind, "tool's definition" in error.mend) == ("fatal", True)


def test_a_server_that_is_not_running_is_named(name):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        error = fault_of(model_for(name, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}"))
    assert error.kind == "transient"
    assert "127.0.0.1" in str(error)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "7", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": format_datetime(datetime(2020, 1, 1, tzinfo=UTC))}, 0),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after(serve, name, headers, seconds):
    serve(in_turn(Failure(429, headers=headers)))
    assert fault_of(model_for(name)).retry_after == seconds


def test_limits_come_from_refusals_too(serve, name):
    in_an_hour = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    headers = {}
    for part, value in {"limit": "50", "remaining": "0"}.items():
        headers[f"anthropic-ratelimit-requests-{part}"] = value
        headers[f"x-ratelimit-{part}-requests"] = value
    headers["anthropic-ratelimit-requests-reset"] = in_an_hour
    headers["x-ratelimit-reset-requests"] = "59m59.5s500ms"
    headers["anthropic-ratelimit-tokens-limit"] = "many"
    serve(in_turn(Failure(429, headers=headers)))
    model = model_for(name)

    fault_of(model)

    [(kind, allowance)] = model.info.limits.items()
    assert (kind, allowance.limit, allowance.remaining) == ("requests", 50, 0)
    assert allowance.reset == pytest.approx(3600, rel=0.1)


@pytest.mark.parametrize(
    "outcome",
    [
        Failure(401, f"Incorrect key: {KEY}, or sk-proj-ab*********cd"),
        Raw(f"Authorization: Bearer {KEY}".encode(), 500, "text/plain"),
        Raw(f"Authorization: Bearer {KEY}".encode(), 200, "text/plain"),
    ],
)
def test_a_key_that_the_server_echoes_is_in_no_message(serve, name, outcome):
    serve(in_turn(outcome))
    message = str(fault_of(model_for(name)))
    assert "[key]" in message
    assert KEY not in message and "sk-proj" not in message


@pytest.mark.parametrize("api_key_env", [None, "GATEWAY_KEY"])
def test_a_server_of_its_own_gets_only_its_own_key(serve, name, monkeypatch, api_key_env):
    default = serve()
    for variable in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "CANARY")
    for variable in ("ANTHROPIC_CUSTOM_HEADERS", "OPENAI_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "X-Gateway: CANARY\nAuthorization: CANARY")
    monkeypatch.setenv("GATEWAY_KEY", "the-gateway-key\n")

    with Loopback(key=api_key_env and "the-gateway-key") as own:
        talk(model_for(name, base_url=url_for(name, own), api_key_env=api_key_env))

    sent = json.dumps(own.requests[0].headers)
    assert KEY not in sent and "CANARY" not in sent
    assert default.requests == []


def test_an_unset_key_variable_is_named(serve, name):
    server = serve()
    error = fault_of(model_for(name, api_key_env="GATEWAY_KEY"))
    assert (error.kind, "GATEWAY_KEY" in str(error)) == ("fatal", True)
    assert server.requests == []


def test_a_redirect_is_not_followed(serve, name):
    with Loopback(key=None) as elsewhere:
        serve(in_turn(Raw(b"", 307, headers={"location": f"{elsewhere.url}/v1/messages"})))
        assert fault_of(model_for(name)).kind == "fatal"
    assert elsewhere.requests == []


def test_a_base_url_without_a_scheme_is_explained(name, monkeypatch):
    for variable in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL"):
        monkeypatch.setenv(variable, "127.0.0.1:1")
    assert "_BASE_URL is not a web address" in str(fault_of(model_for(name)))


def test_a_hosted_model_behind_a_local_proxy_keeps_its_price(serve, name):
    serve()
    talk(model := model_for(name))
    info = model.info
    assert (info.identity.endpoint, info.concurrency) == ("127.0.0.1", None)
    assert info.price.input > 0


@pytest.mark.parametrize("route", ["", "openai:"])
def test_a_local_model_is_paced_and_has_only_the_price_it_is_given(serve, route):
    serve(models=None)
    talk(plain := model_for(f"{route}deepseek-chat"))
    assert (plain.info.concurrency, plain.info.price) == (2, None)

    price = Price(input=0, output=0)
    talk(tuned := model_for(f"{route}deepseek-chat", concurrency=5, price=price))
    assert (tuned.info.concurrency, tuned.info.price) == (5, price)
