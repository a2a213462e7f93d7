"""`--max-cost` against what the loopback server bills."""

import asyncio
import json
import random
import resource
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import grade, run
from harness.scheduling import retry
from tests.kills import HARNESS
from tests.loopback import Answer, Drop, Failure, in_turn
from tests.loopback.billing import Till
from tests.scheduling.paying import RUN, kill_at, ledger_total, price_models
from tests.tasks_suite import case, diligent, lines, statuses, write_suite

QUIET = ["no tools called"]
PASS = '{"reason": "It is kind.", "verdict": "pass"}'
PROMPT = "".join(f"Keep list number {number}.\n\n" for number in range(8))


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "backoff_seconds", lambda failures: 0.001)


def slowly(request):
    return diligent(request, delay=0.02)


def erratic(seed):
    """Replies of 20 to 2,000 tokens that grow as the run goes on; one stream in ten breaks."""
    chance = random.Random(seed)

    def respond(request):
        cut = chance.choice(["end", "error", "drop"]) if chance.random() < 0.1 else None
        return diligent(request, cut=cut, delay=chance.uniform(0, 0.04))

    def output(request):
        return int(20 * 100 ** min(chance.random() * len(till.costs) / 15, 1))

    till = Till(respond, output)
    return till


def test_a_cheap_first_step_and_a_dear_second_stay_under_the_cap(serve):
    price_models()
    till = Till(slowly, lambda request: 2000 if request.step else 1)
    serve(till)
    graded = run(write_suite(100), models="haiku", max_cost=1, max_tokens=2000)
    assert 1 <= till.total <= till.bound(1)
    assert "error" in statuses(graded) and "fail" not in statuses(graded)


@pytest.mark.parametrize("seed", range(6))
def test_erratic_replies_and_broken_streams_never_pass_the_bound(serve, seed):
    price_models("stream = true")
    till, cap = erratic(seed), [0.05, 0.5, 2, 4, 6, 8][seed]
    serve(till)
    graded = run(write_suite(80), models="haiku,sonnet", max_cost=cap, max_tokens=2000)
    assert "error" in statuses(graded)
    assert 0 < till.total <= till.bound(cap)


SPENDERS = {
    "run": ["--samples", 20],
    "try": ["--prompt", "edit.md", "--goal", "shorter", "--samples", 30],
    "ablate": ["--yes", "--samples", 5],
    "optimize": ["--goal", "shorter", "--editor", "none", "--samples", 2],
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("command", SPENDERS)
def test_the_bound_holds_across_kills_and_resumes(serve, harness, command, seed):
    price_models("stream = true")
    write_suite(5, prompt=PROMPT)
    Path("edit.md").write_text("Keep the list.")
    till, chance, cap = erratic(seed), random.Random(seed), 12
    serve(till)
    start = [command, "skill", "--models", "haiku", "--max-tokens", 2000, "--max-cost", cap]
    start += SPENDERS[command]

    assert kill_at(chance.uniform(1, 4), till, signal.SIGTERM, *start)
    for how in (signal.SIGKILL, signal.SIGTERM):
        kill_at(till.total + chance.uniform(0.5, 2), till, how, *start, "--resume")
    done = harness(*start, "--resume")

    assert done.returncode in (1, 3), done.stderr
    assert cap / 4 < till.total <= till.bound(cap)


@pytest.mark.slow
def test_what_optimize_spent_before_sigterm_counts_on_resuming(serve, harness):
    price_models()
    write_suite(40, prompt=PROMPT)
    till = Till(slowly, lambda request: 200)
    serve(till)
    start = ["optimize", "skill", "--models", "haiku", "--max-tokens", 200, "--max-cost", 2]
    assert kill_at(1.5, till, signal.SIGTERM, *start)

    done = harness("optimize", "skill", "--resume", "--json")

    found = json.loads(done.stdout)
    [spending] = found["spending"]
    assert till.total <= till.bound(2)
    assert 0 <= round(till.total - found["cost_usd"], 6) <= round(spending["unconfirmed_usd"], 6)
    assert "To go on with a higher cap" in done.stderr and "--max-cost 4" in done.stderr


def test_a_cap_below_one_reservation_still_buys_whole_trials(serve):
    price_models()
    till = Till(diligent, lambda request: 20)
    serve(till)
    # A request may cost $1.60, and does cost under a cent.
    graded = run(write_suite(50), models="haiku", max_cost=0.15)
    assert till.total <= till.bound(0.15)
    assert statuses(graded).count("pass") >= len(till.costs) // 3 - 2 > 5


def test_a_cap_with_room_lets_requests_overlap(serve):
    price_models()
    now, seen = Counter(), []

    async def policy(request):
        now["open"] += 1
        seen.append(now["open"])
        await asyncio.sleep(0.05)
        now["open"] -= 1
        return diligent(request)

    serve(policy)
    assert statuses(run(write_suite(12), models="haiku", max_cost=20)) == ["pass"] * 12
    assert 1 < max(seen) <= 6


def test_a_server_that_ignores_max_tokens_is_reserved_for_by_what_it_did(serve):
    price_models()
    usage = {"input_tokens": 1, "output_tokens": 1000}
    server = serve(lambda request: diligent(request, usage=usage, delay=0.02))
    run(write_suite(50), models="haiku", max_cost=0.55, max_tokens=10)
    assert len(server.requests) == 6


def test_the_cap_counts_what_the_run_spent_before(serve):
    price_models()
    till = Till(diligent, lambda request: 1000)
    serve(till)
    suite = write_suite(10)
    run(suite, models="haiku", max_cost=1, max_tokens=1000)
    spent = till.total

    run(suite, resume=True, max_cost=1)
    assert till.total == spent
    run(suite, resume=True, max_cost=2)
    assert 2 <= till.total <= till.bound(2)
    assert ledger_total(RUN) == pytest.approx(till.total)


@pytest.mark.parametrize("damage", [Path.unlink, lambda p: p.write_bytes(p.read_bytes()[:-9])])
def test_a_run_with_no_ledger_or_a_torn_one_resumes_under_its_cap(serve, damage):
    price_models()
    till = Till(diligent, lambda request: 1000)
    serve(till)
    suite = write_suite(10)
    run(suite, models="haiku", max_cost=1, max_tokens=1000)
    damage(RUN / "ledger.jsonl")

    run(suite, resume=True, max_cost=1.5)
    run(suite, resume=True, max_cost=2)
    assert 1.9 <= till.total <= till.bound(2)


@pytest.mark.parametrize(
    ("fault", "may_be_billed"),
    [
        (Failure(429, headers={"retry-after": "0.01"}), False),
        (Failure(500), False),
        (Drop(), True),
        (Answer("Half a", cut="end"), True),
        (Answer("Too late.", delay=30), True),
    ],
)
def test_only_a_request_that_may_have_been_billed_keeps_its_reservation(
    serve, fault, may_be_billed
):
    price_models("stream = true")
    serve(in_turn(fault, "Hello."))
    suite = write_suite([case(1, expectations=QUIET)])
    graded = run(suite, models="haiku", max_cost=1, timeout=1 if fault.delay else 60)
    assert statuses(graded) == ["error" if may_be_billed else "pass"]
    assert not may_be_billed or "no final token counts" in graded.summary.trials[0].reason


@pytest.mark.parametrize("model", ["haiku", "openai:gpt-5"])
def test_a_server_that_is_down_takes_nothing_from_the_cap(model):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        table = f'[tool.harness.models.m]\nmodel = "{model}"\nbase_url = "{url}"'
        Path("pyproject.toml").write_text(table)
        [trial] = run(write_suite(), models="m", max_cost=0.01).summary.trials
    assert "connection" in trial.reason


def test_the_judge_and_the_simulated_user_are_under_the_cap(serve):
    price_models()
    till = Till(
        lambda request: Answer(PASS if "You grade" in request.system else "Well.", delay=0.02),
        lambda request: 16_000 if len(till.costs) % 20 > 3 else 1,
    )
    serve(till)
    user = {"brief": "Chat.", "max_turns": 3}
    suite = write_suite([case(n, expectations=QUIET, user=user) for n in range(30)])
    run(suite, models="haiku", user_model="sonnet", max_cost=10)
    assert 10 <= till.total <= till.bound(10)
    assert "user" in {line.get("purpose") for line in lines(RUN / "ledger.jsonl")}

    till.costs.clear()
    serve()
    run(write_suite(30), models="haiku")
    write_suite([case(n + 1, expectations=["judge: It is kind."]) for n in range(30)])
    serve(till)
    grade("workspaces/tasks", judge="sonnet", max_cost=10)
    assert 10 <= till.total <= till.bound(10)


def test_rewriting_prose_is_under_the_cap(serve, harness):
    price_models()
    till = Till(lambda r: Answer("{}", delay=0.1), lambda r: 16_000 if till.costs else 1)
    serve(till)
    write_suite([case(n, expectations=[f"It is kind about {n} things"]) for n in range(30)])
    harness("check", "skill", "--rewrite", "--model", "haiku", "--max-cost", 4)
    assert 4 <= till.total <= till.bound(4)


@pytest.mark.slow
def test_a_full_disk_in_optimize_gives_the_command_to_resume(serve, harness):
    price_models()
    write_suite(8, prompt=PROMPT)
    till = Till(diligent, lambda request: 1)
    serve(till)
    start = ["optimize", "skill", "--models", "haiku", "--goal", "shorter", "--editor", "none"]

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run(
        [HARNESS, *start, "--budget", "2"], capture_output=True, text=True, preexec_fn=limit_files
    )

    *_, error, _, command = full.stderr.splitlines()
    assert full.returncode == 3
    assert error.startswith("error: workspaces/tasks/") and "cannot be written (File too" in error
    assert harness(*command.split()[1:]).returncode == 0


@pytest.mark.slow
def test_a_resume_keeps_the_cap_and_the_printed_command_raises_it(serve, harness):
    price_models()
    till = Till(diligent, lambda request: 1000)
    serve(till)
    suite = write_suite(10)
    run(suite, models="haiku", max_cost=1, max_tokens=1000)

    again = harness("run", "skill", "--resume")
    assert again.returncode == 3 and till.total <= till.bound(1)
    harness(*again.stderr.splitlines()[-1].split()[1:])
    assert 2 <= till.total <= till.bound(2.2)
    assert harness("run", "skill", "--resume", "--max-cost", "inf").returncode == 0


def test_a_cap_in_tokens_holds_for_a_model_with_no_price(serve):
    till = Till(slowly, lambda request: 2000 if request.step else 1)
    serve(till)
    options = {"max_total_tokens": 20_000, "max_tokens": 2000, "concurrency": 50}
    graded = run(write_suite(50), models="openai:homemade", **options)
    assert 20_000 <= till.tokens <= 22_500
    assert "the budget of 20,000 tokens" in graded.summary.trials[-1].reason


@pytest.mark.slow
def test_watch_and_optimize_stop_a_model_with_no_price_by_its_tokens(serve, harness):
    till = Till(diligent, lambda request: 100_000)
    serve(till)
    write_suite(3, prompt=PROMPT)
    options = ["skill", "--models", "openai:homemade", "--max-tokens", "100000"]
    command = [HARNESS, "run", *options, "--watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watching:
        said = []
        for line in watching.stderr:
            said.append(line)
            if line.startswith("Watching"):
                Path("skill/SKILL.md").write_text(f"{PROMPT}Edit {len(said)}.")
            if len(said) > 20:
                watching.kill()
    assert "900.0k out so far, at an unknown cost" in "".join(said)
    assert said[-1] == "Stopped at the cap of 2,000,000 tokens; --max-total-tokens raises it.\n"
    assert till.tokens <= 2_200_000

    till.tokens = 0
    done = harness("optimize", *options, "--goal", "shorter", "--editor", "none")
    assert till.tokens <= 2_200_000
    assert "--max-total-tokens 4000000" in done.stderr
