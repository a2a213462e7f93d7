"""A real Dask cluster on loopback. Its workers have the key, and the caller has none."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness import HarnessError, run
from harness.cluster.bundle import pack, unpack
from harness.suites.loading import load_suite
from tests.loopback import KEY, Answer, Failure, Loopback, in_turn
from tests.loopback.billing import Till
from tests.loopback.limiter import Limiter, Limits
from tests.scheduling.paying import price_models
from tests.tasks_suite import (
    DILIGENT_STEPS,
    TOOLS,
    case,
    diligent,
    lines,
    statuses,
    write_script,
    write_suite,
)

HARNESS = Path(sys.executable).with_name("harness")
RUN = Path("workspaces/tasks/iteration-1")
THREADS = 3
slow = pytest.mark.slow


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class LocalCluster:
    """Everything is given 127.0.0.1, or Dask would look for a route to a public address."""

    def __init__(self, folder, server):
        self.address, self.server, self.folder = free_address(), server, folder
        self._environment = {"PATH": os.defpath, "HOME": str(folder), "TMPDIR": str(folder)}
        self.processes = []
        port = self.address.rpartition(":")[2]
        self.scheduler = self._start("scheduler", "--port", port)

    def _start(self, role, *words, **environment):
        command = [sys.executable, "-m", "dask", role, *words, "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with open(self.folder / "log", "ab") as log:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self._environment | environment, stderr=log
            )
        self.processes.append(process)
        return process

    def add_workers(self, number, has_key=True):
        words = self.address, "--no-nanny", "--nthreads", str(THREADS)
        environment = self.server.env if has_key else {}
        workers = [self._start("worker", *words, **environment) for _ in range(number)]
        with self.client() as client:
            client.wait_for_workers(sum(p.poll() is None for p in self.processes) - 1, timeout=60)
        return workers

    def client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False, timeout=60)

    def is_idle(self):
        with self.client() as client:
            held = client.run(lambda dask_worker: len(dask_worker.state.tasks))
        return not any(held.values())


@contextmanager
def local_cluster(folder):
    with Loopback(diligent) as server:
        cluster = LocalCluster(folder, server)
        try:
            yield cluster
        finally:
            for process in cluster.processes:
                process.kill()
                process.wait()


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add_workers(2)
        yield cluster


@pytest.fixture
def cluster(lasting):
    lasting.server.respond = diligent
    lasting.server.requests.clear()
    return lasting


@pytest.fixture
def mortal(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def test_a_parcel_holds_the_suites_files_and_no_hidden_ones(tmp_path):
    Path("mocks").mkdir()
    Path("mocks/tools.json").write_text(json.dumps(TOOLS))
    evals = write_suite(tools="../../mocks/tools.json")
    write_script("careful", {"*": DILIGENT_STEPS})
    Path("skill/scripts").mkdir()
    for name in ("call_tool.sh", "answers.json", ".env"):
        Path("skill/scripts", name).write_text(f"inside {name}")
    Path("skill/notes.txt").write_text("not part of the suite")

    suite = unpack(pack(load_suite(evals))[1], tmp_path / "there")

    assert suite.locate(suite.script).read_text() == "inside call_tool.sh"
    assert {path.name for path in Path("there").rglob("*") if path.is_file()} == {
        *("SKILL.md", "evals.json", "tools.json", "careful.yaml", "call_tool.sh", "answers.json")
    }
    assert load_suite(suite.path).tools == suite.tools


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(HarnessError, match=r"toolcall-harness\[distributed\]"):
        run(write_suite(), models="haiku", cluster=free_address())


@slow
@pytest.mark.parametrize(
    "address",
    [free_address(), "127.0.0.1", "ftp://127.0.0.1:1", ""],
    ids=["unused port", "no port", "other scheme", "empty"],
)
def test_an_unreachable_scheduler_is_one_message_and_no_run(harness, address):
    write_suite()
    done = harness("run", "--models", "haiku", "--cluster", address)
    assert done.returncode == 2
    assert done.stderr.startswith("error: --cluster: no Dask scheduler answers")
    assert len(done.stderr.splitlines()) == 2
    assert not Path("workspaces").exists()


@slow
def test_workers_run_the_suites_own_code_and_the_caller_saves(cluster, harness):
    Path("handlers.py").write_text(
        # Between the handler's process and Dask's worker is the fork server.
        "import psutil\ndef remind():\n"
        "    return {'pid': psutil.Process().parent().ppid(), 'file': __file__}"
    )
    tools = [TOOLS[0], TOOLS[1] | {"mock": {"python": "../../handlers.py:remind"}}]
    write_suite(12, tools=tools, prompt="Work in {SKILL_DIR}.")
    write_script("careful", {"*": DILIGENT_STEPS})

    done = harness("run", "-m", "haiku,scripted:careful", "--cluster", cluster.address, "--json")

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["totals"]["haiku"]["cost_usd"] > 0
    results = [lines(log)[1]["result"] for log in RUN.rglob("tool_calls.jsonl")]
    assert len(results) == 24
    assert {result["pid"] for result in results} == {p.pid for p in cluster.processes[1:]}
    assert all(Path(result["file"]).is_relative_to(cluster.folder) for result in results)
    assert {r.system for r in cluster.server.requests} == {f"Work in {Path.cwd() / 'skill'}."}
    assert len(cluster.server.requests) == 36


@slow
def test_the_callers_key_stays_with_the_caller_and_its_judge(cluster, serve):
    own = serve(lambda request: "Unclear.", key="the-callers-own-key")
    user = {"brief": "Thank them.", "model": "sonnet"}
    suite = write_suite([case(1, user=user, expectations=["judge: it is polite"])])
    cluster.server.respond = lambda r: "Thanks. [DONE]" if "sonnet" in r.model else diligent(r)

    graded = run(suite, models="haiku", judge="opus", cluster=cluster.address)

    said = [m.text for m in graded.trace(graded.summary.trials[0]).messages if m.type == "user"]
    assert said == ["Task 1", "Thanks."]
    assert {request.model for request in own.requests} == {"claude-opus-5-6"}
    assert all(KEY in str(request.headers) for request in cluster.server.requests)


@slow
def test_the_budget_and_the_rate_limit_hold_over_all_workers(cluster):
    Path("pyproject.toml").write_text("[tool.harness.models.haiku]\nprice = {input=1e4, output=0}")
    usage = {"input_tokens": 100, "output_tokens": 1}
    limits = Limits(requests=600, holds=0.5, latency=0.02)
    limiter = cluster.server.respond = Limiter(lambda r: diligent(r, usage=usage), limits)
    suite = write_suite(20)

    capped = run(suite, models="haiku", max_cost=7.5, cluster=cluster.address)
    assert limiter.received - limiter.refused == 8
    assert "budget" in capped.summary.trials[-1].reason

    resumed = run(suite, resume=True, cluster=cluster.address, max_cost=100)
    assert statuses(resumed) == ["pass"] * 20
    assert limiter.received - limiter.refused == 60
    assert limiter.refused <= 3


@slow
def test_faults_are_retried_and_a_fatal_one_stops_the_model(cluster):
    suite = write_suite([case(1, expectations=["no tools called"])])
    cluster.server.respond = in_turn(Failure(529), Answer("Too late.", delay=30), "Hello.")
    assert statuses(run(suite, models="haiku", timeout=2, cluster=cluster.address)) == ["pass"]
    assert len(cluster.server.requests) == 3

    with pytest.raises(HarnessError, match="claude-nonesuch-9"):
        run(write_suite(20), models="claude-nonesuch-9", cluster=cluster.address)
    assert len(cluster.server.requests) == 4


@slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_caller_leaves_nothing_running(cluster, how):
    hanging = set()

    async def policy(request):
        if request.step == 1:
            hanging.add(request.prompt)
            try:
                await asyncio.sleep(600)
            finally:
                hanging.remove(request.prompt)
        return diligent(request)

    cluster.server.respond = policy
    suite = write_suite(10)
    command = [HARNESS, "run", "-m", "haiku", "--cluster", cluster.address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as caller:
        until(lambda: len(hanging) == 2 * THREADS)
        caller.send_signal(how)
        printed = caller.communicate(timeout=60)[1]
    assert caller.returncode == (130 if how == signal.SIGINT else -how)
    assert "Traceback" not in printed
    until(lambda: not hanging and cluster.is_idle())
    until(lambda: not any("evals.json" in files for *_, files in os.walk(cluster.folder)))
    assert len(cluster.server.requests) == 4 * THREADS

    cluster.server.respond = diligent
    assert statuses(run(suite, resume=True, cluster=cluster.address)) == ["pass"] * 10
    assert len(cluster.server.requests) == 30 + 2 * THREADS


@slow
@pytest.mark.parametrize("fatal_request", [1, 20])
def test_a_killed_worker_loses_only_its_open_requests(mortal, fatal_request):
    [victim] = mortal.add_workers(1)
    joining = threading.Thread(target=mortal.add_workers, args=[1])

    async def policy(request):
        if len(mortal.server.requests) == fatal_request:
            victim.kill()
            victim.wait()
            joining.start()
        return diligent(request, delay=0.02)

    mortal.server.respond = policy
    graded = run(write_suite(15), models="haiku", cluster=mortal.address)
    joining.join()

    assert statuses(graded) == ["pass"] * 15
    assert [len(lines(log)) for log in RUN.rglob("tool_calls.jsonl")] == [2] * 15
    asked = Counter((request.prompt, request.step) for request in mortal.server.requests)
    again = [prompt for (prompt, _), times in asked.items() for _ in range(times - 1)]
    assert 1 <= len(again) == len(set(again)) <= THREADS


@slow
def test_a_worker_with_no_key_is_named(mortal):
    mortal.add_workers(1, has_key=False)
    with pytest.raises(HarnessError, match=r"the worker at tcp://127.0.0.1:\d+: no Anthropic API"):
        run(write_suite(), models="haiku", cluster=mortal.address)


@slow
def test_a_lost_scheduler_leaves_a_run_that_resumes_anywhere(mortal, harness, serve):
    def policy(request):
        if len(mortal.server.requests) == 10:
            mortal.scheduler.kill()
        return diligent(request)

    mortal.add_workers(1)
    mortal.server.respond = policy
    suite = write_suite(10)
    done = harness("run", "-m", "haiku", "--cluster", mortal.address)
    assert done.returncode == 3
    assert "was lost" in done.stdout
    assert "Traceback" not in done.stderr, done.stderr

    server = serve(diligent)
    assert statuses(run(suite, resume=True)) == ["pass"] * 10
    assert len(server.requests) <= 30 - (10 - THREADS)


@slow
def test_claude_code_runs_on_the_workers(cluster):
    if (
        not Path(find_spec("claude_agent_sdk").origin)
        .with_name("_bundled")
        .joinpath("claude")
        .exists()
    ):
        pytest.skip("the SDK would fall back on a client that is installed on this machine")
    Path("pyproject.toml").write_text(
        '[tool.harness.models.code]\nmodel = "claude-code:haiku"\napi_key_env = "ANTHROPIC_API_KEY"'
    )
    graded = run(write_suite(2), models="code", cluster=cluster.address)
    assert statuses(graded) == ["pass"] * 2
    assert len(cluster.server.requests) == 6


@slow
def test_the_cap_holds_over_dear_replies_and_broken_streams(cluster):
    price_models("stream = true")
    till = cluster.server.respond = Till(
        lambda r: diligent(r, delay=0.05, cut="end" if len(till.costs) % 4 == 0 else None),
        lambda request: 2000 if request.step else 1,
    )
    run(write_suite(30), models="haiku", max_cost=2, max_tokens=2000, cluster=cluster.address)
    assert 1 < till.total <= till.bound(2)
    broken = [line for line in lines(RUN / "ledger.jsonl") if "most" in line and line["usage"]]
    assert broken and all(line["trial"].startswith("haiku/eval-") for line in broken)
