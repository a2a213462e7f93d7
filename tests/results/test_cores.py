"""A large run is graded on several cores, with the results that one core gives."""

import json
import os
import subprocess
import sys
import tracemalloc

import pytest

import harness as api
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
reading, writing = os.pipe()

def once_a_fork_began(in_fork, in_parent=list):
    def work(chunk):
        if os.getpid() == parent:
            return in_parent(chunk)
        os.write(writing, b".")
        return in_fork(chunk)
    return map_on_cores(work, items, meanwhile=[lambda: os.read(reading, 1)])
"""


def printed(code, is_command=True):
    program = PRELUDE + "tune_gc_for_command()\n" * is_command + code
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    return done.stdout.strip() or done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("is_command", "most_cores", "forks"), [(True, 8, "1"), (True, 1, "0"), (False, 8, "0")]
)
def test_only_the_command_forks(is_command, most_cores, forks):
    code = f"""
forks = []
os.register_at_fork(before=lambda: forks.append(1))
assert map_on_cores(list, items, most_cores={most_cores}) == list(items)
print(len(forks))
"""
    assert printed(code, is_command) == forks


def test_a_forks_results_are_used_and_are_in_order():
    code = """
results = once_a_fork_began(lambda chunk: [-n - 1 for n in chunk])
print(min(results) < 0, [max(n, -n - 1) for n in results] == list(items))
"""
    assert printed(code) == "True True"


def test_the_chunks_of_a_killed_fork_are_not_lost():
    code = "print(once_a_fork_began(lambda _: os.kill(os.getpid(), 9)) == list(items))"
    assert printed(code) == "True"


def test_forks_work_where_the_caller_has_sigchld_ignored():
    code = """
import signal
from harness.workers.forks import forked
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
with forked([os.getpid]) as results:
    [child] = results
    while os.path.exists(f"/proc/{child}"):
        pass
print(child != parent)
"""
    assert printed(code) == "True"


def test_an_error_in_a_fork_is_raised():
    code = "work = lambda chunk: [1 / n for n in chunk]; once_a_fork_began(work, work)"
    assert printed(code).startswith("ZeroDivision")


@pytest.mark.parametrize("count", [0, 1, 33, 256 * 32 + 1, 100_000])
def test_any_number_of_items_is_mapped(count):
    assert printed(f"print(map_on_cores(list, range({count})) == list(range({count})))") == "True"


def test_the_command_gives_the_grades_that_one_core_does(harness, tmp_path):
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


def write_run(folder, expectations, results, **keys):
    """A case for each result, whose one call has that result."""
    cases = [{"id": n, "prompt": "Pay", "expectations": expectations} for n in range(len(results))]
    suite = {"skill_name": "pay", "tools": [{"name": "pay"}], "evals": cases, **keys}
    (folder / "evals.json").write_text(json.dumps(suite))
    for n, result in enumerate(results):
        outputs = folder / f"run/haiku/eval-{n}/outputs"
        outputs.mkdir(parents=True)
        call = {"tool": "pay", "params": {}, "result": result}
        (outputs / "tool_calls.jsonl").write_text(json.dumps(call))
    return folder / "run", folder / "evals.json"


def test_large_trials_are_not_held_together(tmp_path):
    size = 2_000_000
    paths = write_run(tmp_path, ["pay called once"], ["x" * size] * 40)
    api.grade(*paths)

    tracemalloc.start()
    totals = api.grade(*paths).summary.totals["haiku"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert totals.passed == 40
    assert peak < 8 * size


def test_a_trials_python_checks_run_one_after_the_other(tmp_path):
    (tmp_path / "checks.py").write_text("""
seen = []
def first(trace): return seen.append(trace.calls[0].result) is None
def second(trace): return seen[-1] == trace.calls[0].result
""")
    sentences = ["python: first", "python: second"]
    paths = write_run(tmp_path, sentences, [1, 2, 3], graders=["checks.py"])

    assert api.grade(*paths).summary.totals["haiku"].passed == 3


AHEAD = """
from harness.workers.forks import Task, ahead
def where(): return "here" if os.getpid() == parent else "fork"
"""


@pytest.mark.parametrize(("is_command", "place"), [(True, "fork"), (False, "here")])
def test_tasks_are_done_ahead_and_can_be_asked_for_in_any_order(is_command, place):
    code = """
first = Task(where)
second = Task(lambda: [first.result(), where()])
with ahead(first, second):
    print(*second.result(), first.result())
"""
    assert printed(AHEAD + code, is_command).split() == [place] * 3


@pytest.mark.parametrize(
    "mishap", ["1 / 0", "os.kill(os.getpid(), 9)", "lambda: 'no pickle holds this'"]
)
def test_the_tasks_that_a_fork_did_not_bring_are_done_here(mishap):
    code = f"""
tasks = Task(where), Task(lambda: "here" if os.getpid() == parent else ({mishap})), Task(where)
with ahead(*tasks):
    print(*(task.result() for task in tasks))
"""
    assert printed(AHEAD + code) == "fork here here"


def test_a_task_that_is_still_undone_after_the_block_is_done_here():
    code = """
task = Task(lambda: where() if os.getpid() == parent else os.read(reading, 1))
with ahead(task):
    pass
print(task.result())
"""
    assert printed(AHEAD + code) == "here"


def test_grading_runs_a_broken_file_of_python_tools_only_once(harness, tmp_path):
    loads = tmp_path / "loads"
    (tmp_path / "tools.py").write_text(f"with open({str(loads)!r}, 'a') as f: f.write('.')\n1 / 0")
    paths = write_run(tmp_path, ["pay called once"], [1], tools="tools.py")

    done = harness("grade", *map(str, paths))

    assert done.returncode == 2
    assert "ZeroDivisionError" in done.stderr
    assert loads.read_text() == "."


def test_a_wrong_models_name_is_refused_before_the_suites_code_is_loaded(harness, tmp_path):
    (tmp_path / "checks.py").write_text("open('loaded', 'w').close()\ndef paid(trace): return True")
    paths = write_run(tmp_path, ["python: paid"], ["ok"], graders=["checks.py"])

    refused = harness("grade", *map(str, paths), "hiaku")

    assert "no trials of a model called hiaku" in refused.stderr
    assert not list(tmp_path.rglob("loaded"))
    harness("grade", *map(str, paths), "haiku")
    assert list(tmp_path.rglob("loaded"))
