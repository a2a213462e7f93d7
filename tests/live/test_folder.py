"""A real model calls a built-in tool. Run: make test-live"""

import json
from pathlib import Path

import pytest

from tests.live.test_routes import served  # noqa: F401
from tests.skill_suite import inline, write_skill
from tests.tasks_suite import lines

pytestmark = pytest.mark.live


def test_a_real_model_reads_a_file(harness, served):  # noqa: F811
    url, name = served
    Path("pyproject.toml").write_text(f'[tool.harness.models."{name}"]\nbase_url = "{url}"')
    case = {"prompt": "Read the file /mnt/work/notes.txt", "expectations": ["Read was called"]}
    files = {"SKILL.md": "You are a helpful assistant."}
    write_skill(files, case | inline(**{"notes.txt": "Buy milk."}), builtin_tools=["Read"])

    run = harness("run", "skill", "--models", name, "--max-steps", 2, "--json")

    assert run.stdout, run.stderr
    [trial] = json.loads(run.stdout)["trials"]
    assert trial["verdicts"][0]["status"] == "pass"
    call = lines(next(Path("workspaces").rglob("tool_calls.jsonl")))[0]
    assert call.get("result") == "1\tBuy milk.", call
    assert call["effects"] == {"read": ["/mnt/work/notes.txt"]}
