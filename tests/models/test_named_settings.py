"""The settings that gateways and some accounts need."""

from pathlib import Path

import pytest

from harness import run
from harness.config.project import NamedModel
from harness.core.errors import HarnessError
from tests.loopback import Answer, Failure, in_turn
from tests.models.talking import fault_of, model_for, talk
from tests.tasks_suite import diligent, write_suite

MILK = ("add_task", {"title": "Milk"})


def name_haiku(settings):
    Path("pyproject.toml").write_text(f"[tool.harness.models.haiku]\n{settings}")


@pytest.mark.parametrize(
    ("name", "forced"),
    [("haiku", {"type": "any"}), ("openai:gpt-5", "required"), ("openai-responses:o5", "required")],
)
def test_a_call_is_forced_only_at_the_start_of_a_turn(serve, name, forced):
    server = serve(lambda request: "Done." if request.step % 2 else Answer(calls=[MILK]))
    talk(model_for(name, tool_choice="any"), "One.", "Two.")
    assert [r.body.get("tool_choice") for r in server.requests] == [forced, None, forced, None]


def test_single_calls_are_asked_for_at_every_step(serve):
    server = serve(in_turn(Answer(calls=[MILK]), "Done."))
    single = {"disable_parallel_tool_use": True}
    talk(model_for("haiku", tool_choice={"type": "any"} | single))
    assert server.requests[1].body["tool_choice"] == {"type": "auto"} | single


def test_extra_body_is_merged_in(serve):
    server = serve()
    talk(model_for("haiku", effort="low", extra_body={"output_config": {"a": 1}, "user": "ci"}))
    body = server.requests[0].body
    assert (body["output_config"], body["user"]) == ({"effort": "low", "a": 1}, "ci")


def test_a_key_for_several_workspaces_needs_one_named(serve):
    said = "anthropic-workspace-id is required when authenticating with an identity-linked API key"
    serve(lambda r: "Done." if r.headers.get("anthropic-workspace-id") else Failure(400, said))
    assert "Set workspace_id" in fault_of(model_for("haiku")).mend
    assert talk(model_for("haiku", workspace_id="wrkspc_1"))[-1].text == "Done."


def test_a_beta_of_the_users_is_sent_with_ours(serve):
    server = serve()
    talk(model_for("sonnet", headers={"Anthropic-Beta": "mine"}))
    assert server.requests[0].headers["anthropic-beta"].startswith("mine,thinking-display")


def test_no_header_value_reaches_the_disk_or_the_terminal(serve, harness, monkeypatch):
    def echo_headers(request):
        if request.prompt == "Task 1":
            return diligent(request)
        return Failure(400, f"{request.headers['x-team']} {request.headers['x-auth'][6:]}")

    server = serve(echo_headers)
    write_suite(2)
    monkeypatch.setenv("TEAM_TOKEN", "CANARY-token")
    name_haiku('headers = {x-team = "CANARY-team", x-auth = "Basic ${TEAM_TOKEN}"}')

    done = harness("run", "skill", "-m", "haiku")

    assert server.requests[0].headers["x-auth"] == "Basic CANARY-token"
    saved = "".join(path.read_text() for path in Path("workspaces").rglob("*") if path.is_file())
    assert "[key] [key]" in saved
    assert "CANARY" not in saved + done.stdout + done.stderr


@pytest.mark.parametrize("value", ["${UNSET_TOKEN}", "CANARY\nx: y"])
def test_a_header_that_cannot_be_sent_is_refused_unquoted(serve, value):
    server = serve()
    error = fault_of(model_for("haiku", headers={"x-auth": value}))
    assert (error.kind, "CANARY" in str(error), server.requests) == ("fatal", False, [])


@pytest.mark.parametrize(
    "setting", ['tool_choice = "none"', "extra_body = {seed = 1}", 'headers = {x-route = "b"}']
)
def test_a_setting_that_shapes_replies_stops_a_resume(serve, setting):
    serve(diligent)
    write_suite()
    run("skill", models="haiku")
    name_haiku('workspace_id = "wrkspc_1"')
    run("skill", resume=True)
    name_haiku(setting)
    with pytest.raises(HarnessError, match=setting.split()[0]):
        run("skill", resume=True)


def test_a_model_without_them_is_saved_as_before():
    assert NamedModel().shaping() == {"effort": "default", "thinking": "default"}
