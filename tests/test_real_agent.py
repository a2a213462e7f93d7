"""The whole path from a real server and a real agent to a gate, by commands alone."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.git_trace import write_bad_trace
from tests.test_docs import BLOCK, stages_files

RULE = "Stage what git_status shows."


@pytest.mark.slow
def test_from_nothing_to_a_gate_on_a_pydantic_ai_agent(harness, serve, repository):
    server = serve(stages_files)
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    Path("repo/todo.txt").write_text("milk")
    Path("prompt.md").write_text(RULE)
    git_server = shlex.join([sys.executable, "-m", "mcp_server_git", "-r", "repo"])

    def succeeds(*words):
        done = harness(*words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    succeeds("init", "--prompt", "prompt.md", "--mcp", git_server)
    suite = json.loads((path := Path("evals/evals.json")).read_text())
    case = {"name": "stage", "prompt": "Stage it.", "expectations": ["git_add was called"]}
    path.write_text(json.dumps(suite | {"evals": [case]}))
    assert "1 stage       ✓ pass" in succeeds("run", "-m", "haiku", "--record")
    Path("repo").rename("gone")

    # The agent is the manual's, as it is written there.
    blocks = BLOCK.findall((repository / "docs/agents.md").read_text(encoding="utf-8"))
    files = {title: text for _, title, text in blocks}
    Path("agent.py").write_text(files["agent.py"])
    with Path("pyproject.toml").open("a") as project:
        project.write("\n" + files["pyproject.toml"])
    succeeds("run", "-m", "agent-haiku", "--samples", 4)

    write_bad_trace()
    succeeds(
        "import", "openai", "bad.json", "--into", ".", "--expect", "git_add files contains a.py"
    )
    server.requests.clear()
    table = json.loads(succeeds("run", "-m", "agent-haiku", "--samples", 4, "--reuse", "--json"))
    assert table["totals"]["agent-haiku"]["passed"] == 8
    assert table["totals"]["agent-haiku"]["usage"]["output_tokens"] > 0
    assert {request.prompt for request in server.requests} == {"Stage my work."}

    succeeds("report", "--baseline", "baseline.json")
    assert "No case dropped" in succeeds("run", "--against", "baseline.json")
    Path("prompt.md").write_text("Be helpful.")
    broken = harness("run", "--against", "baseline.json")
    assert broken.returncode == 1 and "Regression in stage and stage-my-work" in broken.stdout
    assert succeeds("report", "--markdown", "-").startswith("### ❌ Regression")
