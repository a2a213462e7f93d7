"""The whole loop on a real model, which is too small to be a good editor. Run: make test-live"""

import json
from pathlib import Path

import pytest

from tests.live.test_routes import WEATHER, served  # noqa: F401

pytestmark = pytest.mark.live

PROMPT = "You are a helpful assistant.\n"


def test_the_loop_survives_a_real_models_proposals(harness, served):  # noqa: F811
    url, name = served
    Path("pyproject.toml").write_text(f'[tool.harness.models."{name}"]\nbase_url = "{url}"')
    Path("weather/evals").mkdir(parents=True)
    Path("weather/SKILL.md").write_text(PROMPT)
    case = {
        "id": 1,
        "prompt": "What is the weather in Paris?",
        "expectations": ["get_weather city is Paris", "response contains umbrella"],
    }
    Path("weather/evals/evals.json").write_text(json.dumps({"tools": [WEATHER], "evals": [case]}))
    options = ["--models", name, "--max-tokens", 120, "--max-steps", 2]
    assert harness("run", *options).returncode == 1

    done = harness("optimize", *options, "--budget", 2, "--json")

    found = json.loads(done.stdout)
    assert done.returncode == {"improved": 0, "unimproved": 1}[found["outcome"]], done.stderr
    assert found["baseline_trials"] == 0
    assert all(attempt["decision"]["reason"] for attempt in found["attempts"])
    assert list(Path(found["folder"]).glob("editor/*/transcript.jsonl"))
    assert Path("weather/SKILL.md").read_text() == PROMPT
