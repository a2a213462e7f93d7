import subprocess
import sys
from pathlib import Path

import pytest

from tests.tasks_suite import DILIGENT_STEPS, write_script, write_suite


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_each_case_and_model_is_a_test_and_only_the_selected_are_run():
    write_suite(4)
    write_script("a", {"c1": DILIGENT_STEPS, "c2": [{"reply": "No."}], "c4": DILIGENT_STEPS})
    printed = run_pytest("--harness", "skill", "--harness-models", "scripted:a", "-k", "not c4")
    assert "1 failed, 1 passed, 1 deselected, 1 error" in printed
    assert "FAILED skill/evals/evals.json::c2[scripted:a]" in printed
    assert "create_task called once" in printed
    assert len(list(Path("workspaces").rglob("transcript.jsonl"))) == 3


def test_unasked_it_loads_nothing():
    write_suite()
    Path("test_modules.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    assert 'harness.pytest_plugin' in sys.modules\n"
        "    assert not {'pydantic', 'harness.core'} & sys.modules.keys()\n"
    )
    assert "1 passed in" in run_pytest()
