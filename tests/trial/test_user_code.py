"""Whatever users' code does, it costs its own trial, leaks no key and outlives nothing."""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import HarnessError, run
from harness.config.project import NamedModel
from tests.tasks_suite import case, statuses, write_script, write_suite

KEYS = {"ANTHROPIC_API_KEY": "dummy0anthropic0key", "GATEWAY_PASS": "dummy0gateway0key"}
CODE = """
import os, re, signal, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from harness.mocking import ToolError

def fine(params=None): return True
def leaves(params=None): os._exit(0)
def dies(params=None): os.kill(os.getpid(), signal.SIGKILL)
def backtracks(params=None): return bool(re.match("(a+)+$", "a" * 99 + "b"))
def pooled(params=None):
    with ThreadPoolExecutor() as pool:
        pool.submit(time.sleep, 600).result()
def lingers(params=None):
    child = subprocess.Popen(["sleep", "600"])
    Path("started").write_text(f"{os.getpid()} {child.pid}\\n")
    backtracks()
def forks(params=None):
    if pid := os.fork():
        os.waitpid(pid, 0)
    return bool(pid)
def meets():
    Path(f"here-{os.getpid()}").touch()
    while len(list(Path().glob("here-*"))) < 4:
        time.sleep(0.01)
def environment(): return dict(os.environ)
def secret(): return Path("keys.txt").read_text()
def raises(params=None):
    print(secret())
    raise ValueError(secret())
def refuses(): raise ToolError(secret())
def stores(state):
    state["tasks"] = [{secret(): secret()}]
    return [secret(), "sk-made-up-for-this-case"]
def explains(trace): return False, secret()
def rambles(trace): return "x" * 110 + secret()
"""
STEPS = [{"call": "create_task", "params": {"title": "a"}}, {"reply": "Done."}]
ON_SCRIPT = ["--models", "scripted:a"]


def write(handlers=(), checks=(), source=CODE, **rule):
    """A case for each handler, and then one for each check."""
    mocks = [{"create_task": {"python": f"code.py:{name}", **rule}} for name in handlers]
    keys = [{"mocks": one, "expectations": ["create_task called once"]} for one in mocks]
    keys += [{"expectations": [f"python: {name}"]} for name in checks]
    write_suite([case(n, **one) for n, one in enumerate(keys, 1)], graders=["code.py"])
    write_script("a", {"*": STEPS})
    Path("skill/evals/code.py").write_text(source)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    # An orphan stays a zombie where nothing collects it, as in a container.
    stat = Path(f"/proc/{pid}/stat")
    try:
        os.kill(pid, 0)
        return stat.exists() and ") Z " in stat.read_text()
    except OSError:
        return True


def stop_once_started(how, *arguments):
    """The command's exit code and errors, and what its code had written to `started`."""
    with subprocess.Popen(
        [sys.executable, "-m", "harness", *arguments],
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        try:
            started = Path("started")
            until(lambda: command.poll() or (started.exists() and started.read_text()))
            command.send_signal(how)
            errors = command.communicate(timeout=8)[1]
        finally:
            command.kill()
    return command.returncode, errors, Path("started").read_text().split()


def test_code_that_ends_its_process_costs_its_own_trial(harness):
    write(["leaves", "dies", "forks", "fine"], ["leaves", "dies", "forks", "fine"])
    done = harness("run", *ON_SCRIPT, "--json")
    trials = json.loads(done.stdout)["trials"]
    assert done.returncode == 3
    assert [trial["status"] for trial in trials] == ["error", "error", "pass", "pass"] * 2
    assert "leaves ended its process, with exit status 0" in trials[0]["reason"]
    assert "ended by signal 9" in trials[5]["verdicts"][0]["evidence"]


def test_the_time_limit_holds_whatever_a_handler_is_stuck_in(harness):
    write(["backtracks", "pooled", "lingers", "fine"], timeout=0.5)
    trials = json.loads(harness("run", *ON_SCRIPT, "--json").stdout)["trials"]
    assert all("no answer within 0.5 s" in trial["reason"] for trial in trials[:3])
    assert trials[3]["status"] == "pass"
    until(lambda: all(is_gone(int(pid)) for pid in Path("started").read_text().split()))


def test_the_time_limit_holds_for_a_check(monkeypatch):
    monkeypatch.setattr("harness.workers.user_code.DEFAULT_SECONDS", 0.5)
    write(checks=["backtracks", "fine"])
    assert statuses(run("skill", models="scripted:a")) == ["error", "pass"]


def test_a_file_that_ends_its_process_on_import_is_a_problem(harness):
    write(["fine"], ["fine"], source="import os\nos._exit(0)\n")
    done = harness("check")
    assert done.returncode != 0
    assert "code.py: the file failed to load: it ended" in " ".join(done.stdout.split())


@pytest.mark.slow
def test_a_file_that_hangs_on_import_is_waited_for_once(monkeypatch):
    monkeypatch.setattr("harness.workers.process.LOAD_SECONDS", 2)
    write(["fine", "other"], ["fine"], source="open('loads', 'a').write('x')\nwhile True: pass\n")
    with pytest.raises(HarnessError, match="no answer within 2 s"):
        run("skill", models="scripted:a")
    assert Path("loads").read_text() == "x"


def test_workers_start_where_there_is_no_fork():
    write(["leaves", "fine"], ["fine"])
    program = (
        "import os, harness; del os.fork; "
        "print(*(trial.status for trial in harness.run(models='scripted:a').summary.trials))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "error pass pass\n"


def test_slow_handlers_of_many_trials_overlap():
    write(["meets"] * 4)
    assert statuses(run("skill", models="scripted:a", concurrency=4)) == ["pass"] * 4


@pytest.mark.parametrize(
    ("where", "how"),
    [("checks", signal.SIGINT), ("handlers", signal.SIGINT), ("handlers", signal.SIGKILL)],
)
def test_stopping_the_command_stops_its_code(where, how):
    write(**{where: ["lingers"]})
    code, errors, pids = stop_once_started(how, "run", *ON_SCRIPT)
    assert (code, "Traceback" in errors) == (130 if how == signal.SIGINT else -how, False)
    until(lambda: all(is_gone(int(pid)) for pid in pids))


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_stopping_the_command_stops_its_script(how):
    write_suite([case(1, expectations=["response contains Done"])], tools=None)
    write_script("a", {"*": STEPS})
    Path("skill/scripts").mkdir()
    script = f'sleep 600 &\necho "$$ $! $PWD" > {Path.cwd()}/started\nwait\n'
    Path("skill/scripts/call_tool.sh").write_text(script)
    code, errors, (*pids, folder) = stop_once_started(how, "run", *ON_SCRIPT)
    assert (code, "--resume" in errors) == (-how, how != signal.SIGKILL)
    until(lambda: all(is_gone(int(pid)) for pid in pids) and not Path(folder).exists())


def test_no_key_comes_back_from_users_code(harness):
    write(["environment", "raises", "refuses", "stores"], ["raises", "explains", "rambles"])
    Path("pyproject.toml").write_text('[tool.harness.models.own]\napi_key_env = "GATEWAY_PASS"\n')
    Path("keys.txt").write_text(" ".join(KEYS.values()))
    environment = os.environ | KEYS | {"HARMLESS": "kept"}
    done = harness("run", *ON_SCRIPT, env=environment)
    for kind in ("junit", "markdown", "html"):
        harness("report", f"--{kind}", f"workspaces/report.{kind}", env=environment)
    files = [path for path in Path("workspaces").rglob("*") if path.is_file()]
    written = done.stdout + done.stderr + "".join(path.read_text() for path in files)
    assert Path("workspaces/report.junit") in files
    assert "dummy0" not in written and "GATEWAY_PASS" not in written
    assert "ValueError: [key] [key]" in written and "[key] [key]" in done.stderr
    assert '"HARMLESS": "kept"' in written and "sk-made-up-for-this-case" in written


def test_a_placeholder_for_a_key_alters_no_answer(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ollama")
    Path("keys.txt").write_text("ollama")
    write(["secret"])
    run("skill", models="scripted:a")
    assert '"ollama"' in next(Path("workspaces").rglob("tool_calls.jsonl")).read_text()


def test_settings_sent_to_a_cluster_still_name_their_keys():
    program = (
        "import pickle, sys; pickle.load(sys.stdin.buffer); "
        "from harness.core.secrets import is_key_variable; assert is_key_variable('PASS')"
    )
    sent = pickle.dumps(NamedModel(api_key_env="PASS"))
    subprocess.run([sys.executable, "-c", program], input=sent, check=True)


def test_a_program_with_no_main_guard_runs_once_and_shares_its_import_path():
    write(["fine"], source="from helper import fine\n")
    Path("helper.py").write_text("def fine(): return 1\n")
    program = "import harness\nprint(harness.run(models='scripted:a').summary.trials[0].status)\n"
    Path("program.py").write_text(program)
    done = subprocess.run([sys.executable, "program.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("pass\n", "")


def test_a_suite_with_no_python_starts_no_process():
    write_suite([case(1, expectations=["create_task called once"])])
    write_script("a", {"*": STEPS})
    program = (
        "import sys, harness; started = []; "
        "sys.addaudithook(lambda event, _: event == 'subprocess.Popen' and started.append(1)); "
        "harness.run(models='scripted:a'); "
        "assert not started and 'harness.workers.pool' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
