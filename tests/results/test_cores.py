"""A large run is graded on several cores, with the results that one core gives."""

import json
import os
import subprocess
import sys

import pytest

from harness.workers.cores import LEAST_SHARE

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="only one core is used"
)
COUNT = 2 * LEAST_SHARE + 1
PRELUDE = f"""
import os
from harness.core.imports import tune_gc_for_command
from harness.workers.cores import map_on_cores
parent, items = os.getpid(), range({COUNT})
"""


def printed(code, is_command=True):
    program = PRELUDE + "tune_gc_for_command()\n" * is_command + code
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.stdout.strip() or done.stderr.splitlines()[-1]


@pytest.mark.parametrize(("is_command", "processes"), [(True, "2"), (False, "1")])
def test_only_the_command_forks(is_command, processes):
    code = "print(len(set(map_on_cores(lambda n: os.getpid(), items))))"
    assert printed(code, is_command) == processes


def test_the_share_of_a_killed_fork_is_not_lost():
    work = "lambda n: n if os.getpid() == parent else os.kill(os.getpid(), 9)"
    assert printed(f"print(map_on_cores({work}, items) == list(items))") == "True"


def test_an_error_in_a_fork_is_raised():
    assert printed("map_on_cores(lambda n: 1 / (items[-1] - n), items)").startswith("ZeroDivision")


def test_the_command_gives_the_grades_that_one_core_does(harness, tmp_path):
    import harness as api

    cases = [{"id": n, "prompt": "Pay", "expectations": ["pay amount < 50"]} for n in range(COUNT)]
    (tmp_path / "evals.json").write_text(json.dumps({"skill_name": "pay", "evals": cases}))
    for n in range(COUNT):
        outputs = tmp_path / f"run/haiku/eval-{n}/outputs"
        outputs.mkdir(parents=True)
        call = json.dumps({"tool": "pay", "params": {"amount": n % 97}})
        (outputs / "tool_calls.jsonl").write_text(call[: -1 if n % 100 == 99 else None])

    shared = json.loads(harness("grade", "run", "evals.json", "--json").stdout)["trials"]

    assert {trial["status"] for trial in shared} == {"pass", "fail", "error"}
    alone = api.grade("run", "evals.json").summary
    assert shared == alone.model_dump(mode="json")["trials"]
