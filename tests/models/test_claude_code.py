"""The client that claude-agent-sdk bundles, with an empty home, against the loopback server."""

import asyncio
import json
import sys
import time
from dataclasses import replace
from datetime import date
from importlib.util import find_spec
from pathlib import Path
from random import Random
from signal import SIGKILL

import pytest

from harness import run
from harness.core.asking import ask
from harness.core.errors import HarnessError
from harness.core.model import ChatConfig
from harness.core.suite import Tool
from harness.core.trace import Reply, ToolAnswer, ToolCall, Usage, UserMessage
from tests.loopback import KEY, Answer, Failure, in_turn
from tests.loopback.billing import Till
from tests.models.talking import SETUP, connected, fault_of, model_for, talk
from tests.scheduling.paying import RUN, kill_at, ledger_total
from tests.tasks_suite import case, statuses, write_suite

MILK = ("add_task", {"title": "Milk"})


@pytest.fixture(autouse=True)
def only_the_bundled_client():
    """Without it, the SDK would fall back on a client that is installed on this machine."""
    package = Path(find_spec("claude_agent_sdk").origin).parent
    if not any((package / "_bundled" / name).is_file() for name in ("claude", "claude.exe")):
        pytest.skip("this build of claude-agent-sdk bundles no client")


def claude(**options):
    return model_for("claude-code:haiku", api_key_env="ANTHROPIC_API_KEY", **options)


def test_calls_are_reported_as_the_model_wrote_them(serve):
    calls = [
        ("add_task", {"title": "Milk", "days": "3"}),
        ("remove_task", {}),
        ("add_task", {"days": []}),
        ("add_task", '{"title": '),
    ]
    usage = {"input_tokens": 7, "output_tokens": 9, "cache_read_input_tokens": 100}
    server = serve(in_turn(Answer("On it.", calls, thinking="Hm.", usage=usage), "Done.", "Bye."))
    model = claude()

    history = talk(model, "Add milk.", "Thanks.")

    first, second, third = [message for message in history if isinstance(message, Reply)]
    assert [(call.tool, call.params) for call in first.calls] == calls
    assert first.usage == Usage(input_tokens=7, output_tokens=9, cache_read_tokens=100)
    assert (first.text, second.text, third.text) == ("On it.", "Done.", "Bye.")
    assert len(server.requests) == 3
    assert server.requests[1].results[0] == {"added": "Milk"}
    assert server.requests[2].said == ["Add milk.", "Thanks."]
    info = model.info
    assert (info.identity.id, info.identity.endpoint) == (server.requests[0].model, "127.0.0.1")
    assert (info.resumable, info.concurrency) == (False, 8)


def test_nothing_of_this_machine_reaches_the_model(serve, tmp_path, monkeypatch):
    server = serve(in_turn(Answer(calls=[MILK]), "Done."))
    hook_ran = tmp_path / "hook-ran"
    hook = {"type": "command", "command": f"echo CANARY > {hook_ran}"}
    hooks = {event: [{"hooks": [hook]}] for event in ("SessionStart", "UserPromptSubmit")}
    # The client's own folder is made below this one, and CLAUDE.md is looked for upwards.
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for folder in (Path.home() / ".claude", tmp_path / ".claude"):
        folder.mkdir()
        (folder / "CLAUDE.md").write_text("CANARY of memory")
        (folder / "settings.json").write_text(json.dumps({"hooks": hooks}))
    (tmp_path / "secret.txt").write_text("CANARY in a file")
    monkeypatch.setenv("CLAUDE_CODE_EXTRA_BODY", '{"metadata": {"user_id": "CANARY"}}')
    prompt = f"Look at @{tmp_path / 'secret.txt'}"

    talk(claude(), prompt)

    sent = json.dumps([request.body for request in server.requests])
    assert "CANARY" not in sent
    assert date.today().isoformat() not in sent
    assert not hook_ran.exists()
    request = server.requests[-1]
    assert request.said == [prompt]
    assert request.tools == ["add_task"]
    _billing, identity, ours = request.system.splitlines()
    assert "Claude" in identity
    assert ours == SETUP.system
    assert not list((Path.home() / ".claude").rglob("*.jsonl"))


def test_a_key_in_the_environment_is_withheld(serve):
    server = serve()
    error = fault_of(model_for("claude-code:haiku"))
    assert (error.kind, str(error)) == ("fatal", "Claude Code is not logged in.")
    assert "/login" in error.mend
    assert server.requests == []


@pytest.mark.slow
def test_a_server_of_its_own_gets_no_credentials(serve, monkeypatch):
    server = serve(key=None, models=None)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "CANARY-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: CANARY")
    model = model_for("claude-code:smollm2", base_url=server.url)
    talk(model)
    sent = json.dumps([request.headers for request in server.requests])
    assert KEY not in sent and "CANARY" not in sent
    assert (model.info.identity.id, model.info.concurrency) == ("smollm2", 2)


@pytest.mark.slow
def test_options_reach_the_request(serve):
    server = serve()
    talk(claude(effort="low", cache=False), config=replace(SETUP, max_tokens=777))
    body = server.requests[0].body
    assert (body["output_config"]["effort"], body["max_tokens"]) == ("low", 777)
    assert "cache_control" not in json.dumps(body)


@pytest.mark.slow
def test_long_and_odd_text_arrives_whole(serve):
    server = serve(in_turn(Answer(calls=[("read", {})]), "Done."))
    config = ChatConfig(
        "Rule. " * 30_000 + "End.", [Tool(name="read", description="Word. " * 2_000)]
    )
    result = "Line.\n" * 40_000 + "\ud83d"

    async def play():
        async with connected(claude()) as model, model.chat(config) as chat:
            history = [UserMessage(text="Read \ud83d")]
            reply = await chat.reply(history)
            call = ToolCall(tool="read", params={}, result=result)
            await chat.reply([*history, reply, ToolAnswer(id=reply.calls[0].id, call=call)])

    asyncio.run(play())
    request = server.requests[-1]
    assert request.system.endswith(config.system)
    assert request.body["tools"][0]["description"] == config.tools[0].description
    assert request.results == [result[:-1] + "?"]


@pytest.mark.slow
def test_a_question_needs_no_tools(serve):
    server = serve(in_turn("Yes."))

    async def play():
        async with connected(claude()) as model:
            return await ask(model, ChatConfig("Judge."), "Is it polite?")

    assert asyncio.run(play()) == "Yes."
    assert server.requests[0].tools == []


@pytest.mark.slow
def test_an_empty_reply_that_is_prompted_again_is_one_turn(serve):
    serve(in_turn("", "Done.", "Bye."))
    history = talk(claude(), "Add milk.", "Thanks.")
    assert [message.text for message in history] == ["Add milk.", "", "Done.", "Thanks.", "Bye."]
    assert history[1].stop_reason == "pause_turn"


@pytest.mark.slow
def test_leaving_with_calls_unanswered_sends_nothing_more(serve, caplog):
    server = serve(in_turn(Answer(calls=[MILK, MILK])))

    async def play():
        async with connected(claude()) as model, model.chat(SETUP) as chat:
            return await chat.reply([UserMessage(text="Add milk.")])

    assert len(asyncio.run(play()).calls) == 2
    assert len(server.requests) == 1
    assert not caplog.records


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (Failure(401, f"invalid key {KEY}"), "fatal"),
        (Failure(404, "model: claude-haiku-5-5"), "fatal"),
        (Failure(400, "Your credit balance is too low to access the Anthropic API."), "fatal"),
        (Failure(400, f"tools.0.custom.input_schema: refused for {KEY}"), "fatal"),
        (Failure(400, "prompt is too long: 300000 tokens > 200000 maximum"), "request"),
        (Answer("On it.", [MILK] * 3, cut="error"), "transient"),
        (Answer("On it.", [MILK] * 3, cut="end"), "transient"),
    ],
)
def test_a_fault_of_the_api_is_never_a_reply(serve, answer, fault):
    serve(in_turn(answer))
    error = fault_of(claude())
    assert error.kind == fault
    assert KEY not in str(error)


@pytest.mark.slow
@pytest.mark.parametrize("stop_reason", ["max_tokens", "refusal"])
def test_an_early_stop_is_reported(serve, stop_reason):
    serve(in_turn(Answer("I", stop_reason=stop_reason), "Done."))
    assert talk(claude())[-1].stop_reason == stop_reason


@pytest.mark.slow
def test_mocks_that_did_not_load_are_an_error(serve):
    serve()
    broken = Tool(name="add_task", input_schema={"type": "array"})
    error = fault_of(claude(), config=ChatConfig("Help.", [broken]))
    assert "did not load the mock tools: add_task" in str(error)


@pytest.mark.slow
def test_a_client_that_does_not_start_stops_the_model(serve, monkeypatch):
    from claude_agent_sdk import ClaudeAgentOptions

    def with_a_wrong_flag(self, plain=ClaudeAgentOptions.__init__, **options):
        plain(self, **options)
        self.extra_args["loudly"] = None

    serve()
    monkeypatch.setattr(ClaudeAgentOptions, "__init__", with_a_wrong_flag)
    error = fault_of(claude())
    assert error.kind == "fatal"
    assert "loudly" in str(error)


def test_a_missing_extra_names_its_install_command(serve, monkeypatch):
    serve()
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)
    with pytest.raises(HarnessError, match=r"toolcall-harness\[claude-agent-sdk\]"):
        talk(claude())


@pytest.mark.slow
def test_a_cases_own_refused_tools_do_not_stop_the_model(serve):
    serve(in_turn(Failure(400, "tools.0.custom.input_schema: refused")))
    config = ChatConfig("Help.", [Tool(name="add_task")], has_own_tools=True)
    error = fault_of(claude(), config=config)
    assert (error.kind, "input_schema: refused" in str(error)) == ("request", True)


def name_capped_model():
    Path("pyproject.toml").write_text(
        '[tool.harness.models.cc]\nmodel = "claude-code:haiku"\n'
        f'api_key_env = "ANTHROPIC_API_KEY"\nprice = {Till.PRICE}'
    )


def capped_run(serve, respond, cases, cap):
    name_capped_model()
    till = Till(respond, lambda request: 2000)
    serve(till)
    suite = write_suite([case(n, expectations=["no tools called"]) for n in range(cases)])
    return till, statuses(run(suite, models="cc", max_cost=cap, max_tokens=2000))


def test_requests_that_the_client_sends_by_itself_are_in_the_ledger(serve):
    answers = in_turn(Answer("Half a", cut="end"), Answer(""), Answer("Done."))
    till, found = capped_run(serve, answers, cases=1, cap=5)
    assert (found, len(till.costs)) == (["pass"], 3)
    # The broken stream reported 1 of its 2,000 output tokens.
    assert ledger_total(RUN) == pytest.approx(till.total - 1999 * Till.OUTPUT / 1e6)


# Each makes the client send another request by itself.
FOLLOWED_UP = {
    "unknown tool": Answer(calls=[("no_such_tool", {})]),
    "unparsable call": Answer(calls=[("create_task", '{"title": ')]),
    "empty": Answer(""),
    "cut off": Answer("Half", stop_reason="max_tokens"),
    "no call": Answer("Calling.", stop_reason="tool_use"),
    "refusal": Answer("No.", stop_reason="refusal"),
    "broken": Answer("Half", cut="drop"),
}


@pytest.mark.slow
@pytest.mark.parametrize("cap", [0.05, 0.3, 0.65])
@pytest.mark.parametrize("kind", FOLLOWED_UP)
def test_the_cap_holds_over_requests_that_the_client_sends_by_itself(serve, kind, cap):
    answer = replace(FOLLOWED_UP[kind], delay=0.3)
    till, found = capped_run(serve, lambda request: answer, cases=5, cap=cap)
    assert "error" in found
    # A request costs $0.20, and a cap with no room for one sends none.
    assert bool(till.costs) == (cap > 0.2) and till.total <= till.bound(cap)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_the_cap_holds_over_any_mix_of_them_side_by_side(serve, seed):
    chance, answers = Random(seed), [*FOLLOWED_UP.values(), Answer("Done.")]
    till, _ = capped_run(serve, lambda _: replace(chance.choice(answers), delay=0.3), 20, cap=4)
    assert 2 < till.total <= till.bound(4)


@pytest.mark.slow
def test_a_call_that_the_client_answers_itself_waits_for_us(serve):
    server = serve(in_turn(FOLLOWED_UP["unknown tool"]))

    async def play():
        async with connected(claude()) as model, model.chat(SETUP) as chat:
            await chat.reply([UserMessage(text="Add milk.")])
            await asyncio.sleep(1)

    asyncio.run(play())
    assert len(server.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["unknown tool", "cut off", "broken"])
def test_a_client_sends_nothing_after_we_are_killed(serve, kind):
    name_capped_model()
    till = Till(lambda request: replace(FOLLOWED_UP[kind], delay=0.5), lambda request: 2000)
    serve(till)
    assert kill_at(0.1, till, SIGKILL, "run", write_suite(), "--models", "cc", "--max-cost", 5)
    time.sleep(3)
    assert len(till.costs) == 1


@pytest.mark.slow
@pytest.mark.parametrize("login", ["variable", "settings", "helper"])
def test_a_gateway_login_is_kept(serve, monkeypatch, login):
    server = serve(key="the-gateway-token")
    settings = {"env": {"ANTHROPIC_BASE_URL": server.url}}
    if login == "variable":
        monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", server.key)
    elif login == "settings":
        settings["env"]["ANTHROPIC_AUTH_TOKEN"] = server.key
    else:
        settings["apiKeyHelper"] = f"echo {server.key}"
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(json.dumps(settings))

    assert talk(model_for("claude-code:haiku", headers={"x-team": "evals"}))[-1].text == "Done."
    assert server.requests[0].headers["x-team"] == "evals"


@pytest.mark.slow
def test_notes_that_come_as_thinking_are_text(serve):
    server = serve(in_turn(Answer(calls=[MILK], thinking="Adding milk."), "Done."))
    history = talk(model_for("claude-code:sonnet", api_key_env="ANTHROPIC_API_KEY"))
    assert server.requests[0].body["thinking"]["display"] == "updates"
    assert history[1].text == "Adding milk."
