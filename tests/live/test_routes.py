"""A real model's tool call, through the installed command, on each route. Run: make test-live"""

import json
import os
from pathlib import Path

import pytest

from tests.models.talking import model_for, talk

pytestmark = pytest.mark.live

WEATHER = {
    "name": "get_weather",
    "description": "Get the weather in a city.",
    "input_schema": {
        "type": "object",
        "properties": {"city": {"type": "string"}},
        "required": ["city"],
    },
    "mock": {"returns": {"city": "{{ params.city }}", "sky": "sunny"}},
}
# The last is false on purpose: the grader has to be able to say no.
EXPECTATIONS = ["get_weather was called", "get_weather city is Paris", "get_weather city is Oslo"]


@pytest.fixture
def served():
    if "HARNESS_LIVE_URL" not in os.environ:
        pytest.fail("no local model is being served: run make test-live")
    return os.environ["HARNESS_LIVE_URL"], os.environ["HARNESS_LIVE_MODEL"]


@pytest.mark.parametrize(
    ("route", "path"),
    [("", ""), ("openai:", "/v1"), ("openai-responses:", "/v1"), ("claude-code:", "")],
)
def test_a_real_call_is_logged_and_graded(harness, served, route, path):
    url, name = served
    label = route + name
    Path("pyproject.toml").write_text(f'[tool.harness.models."{label}"]\nbase_url = "{url}{path}"')
    Path("weather/evals").mkdir(parents=True)
    Path("weather/SKILL.md").write_text("You are a helpful assistant.")
    case = {"id": 1, "prompt": "What is the weather in Paris?", "expectations": EXPECTATIONS}
    suite = {"skill_name": "weather", "tools": [WEATHER], "evals": [case]}
    Path("weather/evals/evals.json").write_text(json.dumps(suite))

    run = harness("run", "weather", "--models", label, "--max-steps", 3, "--json")

    assert run.returncode == 1, run.stdout + run.stderr
    assert run.stdout, run.stderr
    summary = json.loads(run.stdout)
    assert summary["columns"][label] == {"id": name, "endpoint": "127.0.0.1", "scripted": False}
    [trial] = summary["trials"]
    statuses = {verdict["text"]: verdict["status"] for verdict in trial["verdicts"]}
    assert [statuses[sentence] for sentence in EXPECTATIONS] == ["pass", "pass", "fail"]
    assert trial["usage"]["output_tokens"] > 0
    assert trial["cost_usd"] is None
    [log] = Path("workspaces").rglob("tool_calls.jsonl")
    call = json.loads(log.read_text(encoding="utf-8").split("\n")[0])
    assert (call["tool"], call["result"]) == ("get_weather", {"city": "Paris", "sky": "sunny"})


@pytest.mark.parametrize(("route", "path"), [("", ""), ("openai:", "/v1")])
def test_a_real_stream_adds_up_to_a_call(served, route, path):
    url, name = served
    model = model_for(route + name, base_url=url + path, stream=True)
    [call] = talk(model, "Add a task to buy milk.", steps=2)[1].calls
    assert (call.tool, "title" in call.params) == ("add_task", True)


def test_an_alias_is_recorded_as_the_model_that_answers_it(served):
    url, name = served
    talk(model := model_for("haiku", base_url=url), "Add a task to buy milk.", steps=1)
    assert (model.info.identity.id, model.info.price) == (name, None)
