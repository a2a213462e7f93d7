"""What real servers and networks do, beyond the plain statuses."""

import asyncio
import json
import socket
import ssl
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness import run
from harness.core.errors import HarnessError
from harness.core.trace import UserMessage
from tests.loopback import Answer, Failure, Raw, bodies, in_turn
from tests.models.talking import SETUP, connected, fault_of, model_for, talk
from tests.tasks_suite import diligent, write_suite

MILK = ("add_task", {"title": "Milk"})
VLLM = (
    "This model's maximum context length is 8192 tokens. However, you requested 16500 tokens "
    "(500 in the messages, 16000 in the completion)."
)
NEWER_VLLM = "max_tokens=16000 cannot be greater than max_model_len=max_total_tokens=8192."


def as_json(body, status=200):
    return Raw(json.dumps(body).encode(), status)


@pytest.mark.parametrize(
    "failure",
    [
        Failure(400, "Reworded.", code="organization_on_hold"),
        Failure(429, "Reworded.", code="contract_spend_limit_reached"),
        Failure(429, "Reworded.", headers={"x-should-retry": "false"}),
    ],
)
def test_a_stopped_account_costs_one_request(serve, failure):
    server = serve(in_turn(failure))
    write_suite(40)
    with pytest.raises(HarnessError, match="Reworded"):
        run("skill", models="haiku")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (Failure(429, code="a_code_of_the_future"), "busy"),
        (Failure(400, "schema", code="context_length_exceeded"), "request"),
        (Failure(500, headers={"x-should-retry": "false"}), "request"),
        (Failure(400, headers={"x-should-retry": "true"}), "transient"),
    ],
)
def test_codes_and_headers_win_over_wording(serve, failure, kind):
    serve(in_turn(failure))
    assert fault_of(model_for("haiku")).kind == kind


@pytest.mark.parametrize("name", ["haiku", "openai-responses:gpt-5"])
def test_a_reply_that_is_only_thinking_is_not_sent_back(serve, name):
    serve(in_turn(Answer(thinking="Nothing to say."), "Bye."))
    assert talk(model_for(name), "Hello.", "Well?")[-1].text == "Bye."


@pytest.mark.parametrize(
    ("name", "thinking", "text"),
    [
        ("sonnet", None, "Adding it.\n\nThere."),
        ("opus", "adaptive", "Adding it.\n\nThere."),
        ("sonnet", {"type": "adaptive", "display": "summarized"}, "There."),
        ("haiku", None, "There."),
    ],
)
def test_progress_updates_are_text_and_reasoning_is_not(serve, name, thinking, text):
    serve(in_turn(Answer("There.", [MILK], thinking="Adding it."), "Done."))
    assert talk(model_for(name, thinking=thinking))[1].text == text


@pytest.mark.parametrize("said", [VLLM, NEWER_VLLM])
def test_a_context_with_no_room_for_the_reply_stops_the_model(serve, said):
    serve(in_turn(Failure(400, said)))
    error = fault_of(model_for("openai:qwen"))
    assert (error.kind, "--max-tokens 2048" in error.mend) == ("fatal", True)
    assert fault_of(model_for("openai:qwen"), config=replace(SETUP, max_tokens=9)).kind == "request"


def test_a_streamed_call_keeps_geminis_signature(serve):
    signed = {"google": {"thought_signature": "abc"}}
    call = {"id": "c1", "function": {"name": "add_task", "arguments": "{}"}}
    delta = {"tool_calls": [call | {"extra_content": signed}]}
    frame = bodies.frame({"choices": [{"delta": delta, "finish_reason": "stop"}]})
    server = serve(in_turn(Raw(frame, content_type="text/event-stream"), "Done."))
    talk(model_for("openai:gemini", stream=True))
    assert server.requests[1].messages[2]["tool_calls"][0]["extra_content"] == signed


def test_openrouters_reason_is_shown(serve):
    error = {"message": "Provider returned error", "code": 400, "metadata": {"raw": "Bad image"}}
    serve(in_turn(as_json({"error": error}, 400)))
    assert "Bad image" in str(fault_of(model_for("openai:any")))


def test_a_model_that_needs_the_responses_api_says_so(serve):
    said = "Function tools with reasoning_effort are not supported. Please use /v1/responses."
    serve(in_turn(Failure(400, said)))
    assert "openai-responses:gpt-6" in fault_of(model_for("openai:gpt-6")).mend


@pytest.mark.parametrize(("code", "kind"), [("server_error", "transient"), ("bad", "request")])
def test_a_response_that_failed_is_no_reply(serve, code, kind):
    error = {"code": code, "message": "It broke."}
    serve(in_turn(as_json({"status": "failed", "output": [], "error": error})))
    fault = fault_of(model_for("openai-responses:gpt-5"))
    assert (fault.kind, "It broke." in str(fault)) == (kind, True)


def test_responses_leaves_the_models_mistakes_in_and_stores_nothing(serve):
    server = serve()
    talk(model_for("openai-responses:gpt-5", effort="low"))
    body = server.requests[0].body
    assert (body["tools"][0]["strict"], body["store"]) == (False, False)
    assert body["reasoning"] == {"effort": "low"}


@pytest.fixture
def no_proxy(monkeypatch):
    for name in ("all", "http", "https", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)


async def say_hello(model):
    async with connected(model), model.chat(SETUP) as chat:
        return await chat.reply([UserMessage(text="Hello.")])


def test_requests_go_through_a_socks_proxy(serve, monkeypatch, no_proxy):
    port, asked = int(serve().url.rpartition(":")[2]), []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def proxy(reader, writer):
        await reader.readexactly(3)
        writer.write(b"\5\0")
        asked.append(int.from_bytes((await reader.readexactly(10))[-2:]))
        writer.write(b"\5\0\0\1" + bytes(6))
        back, onward = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pipe(reader, onward), pipe(back, writer))

    async def play():
        async with await asyncio.start_server(proxy, "127.0.0.1", 0) as server:
            address = f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            monkeypatch.setenv("ALL_PROXY", address)
            return await say_hello(model_for("claude-haiku-5-5"))

    assert (asyncio.run(play()).text, asked) == ("Done.", [port])


@pytest.mark.parametrize(
    ("variable", "value"),
    [("ALL_PROXY", "socks://me:CANARY@127.0.0.1:1"), ("SSL_CERT_FILE", "missing.pem")],
)
def test_an_unusable_variable_is_named(serve, monkeypatch, no_proxy, variable, value):
    serve()
    monkeypatch.setenv(variable, value)
    error = fault_of(model_for("haiku"))
    assert (error.kind, variable in str(error), "CANARY" in str(error)) == ("fatal", True, False)


@pytest.fixture
def self_signed(serve, no_proxy):
    """A server whose certificate is the file `cert`."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert"
    name = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *name], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert", "key")
    return serve(diligent, tls=tls)


def test_the_command_trusts_a_certificate_only_if_it_is_named(self_signed, harness, monkeypatch):
    words = "run", write_suite(), "--models", "claude-haiku-5-5"
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    assert ("SSL_CERT_FILE" in harness(*words).stderr, self_signed.requests) == (True, [])
    monkeypatch.setenv("SSL_CERT_FILE", "cert")
    assert harness(*words).returncode == 0


def test_an_untrusted_certificate_is_not_tried_again(self_signed):
    error = fault_of(model_for("claude-haiku-5-5"))
    assert (error.kind, "SSL_CERT_FILE" in error.mend) == ("fatal", True)


@pytest.mark.parametrize("name", ["claude-haiku-5-5", "openai:gpt-5"])
def test_connections_are_kept_alive(serve, monkeypatch, name):
    serve()
    connect, kept_alive = socket.socket.connect, []

    def watched(opened, address):
        kept_alive.append(bool(opened.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))
        return connect(opened, address)

    monkeypatch.setattr(socket.socket, "connect", watched)
    talk(model_for(name))
    assert kept_alive == [True]


@pytest.mark.parametrize(
    ("name", "words", "read", "is_cut"),
    [
        ("openai:llama3.2", 6000, 2050, True),
        ("openai-responses:llama3.2", 6000, 3000, True),
        ("openai:llama3.2", 3800, 4096, True),
        ("openai:llama3.2", 3800, 4097, False),
        ("openai:llama3.2", 500, 5, False),
        ("openai:gpt-5", 6000, 2050, False),
    ],
)
def test_a_prompt_that_the_server_cut_is_an_error(serve, name, words, read, is_cut):
    usage = {"prompt_tokens": read, "completion_tokens": 9}
    usage |= {"input_tokens": read, "output_tokens": 9}
    serve(lambda request: Answer("No.", usage=usage))
    write_suite(1)
    Path("skill/SKILL.md").write_text("Always answer kindly. " * (words // 3))
    [trial] = run("skill", models=name).summary.trials
    assert trial.status == ("error" if is_cut else "fail")
    assert ("OLLAMA_CONTEXT_LENGTH" in trial.model_dump_json()) == is_cut
