"""The pacer against a limiting server, on a simulated clock."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from harness import run
from harness.scheduling.progress import Progress
from harness.scheduling.retry import MAX_CONCURRENCY
from tests.loopback import Answer, Failure
from tests.loopback.billing import Biller
from tests.loopback.limiter import Limiter, Limits
from tests.scheduling.simulation import STEPS, simulate
from tests.tasks_suite import diligent, statuses, write_suite

USAGE = {"input_tokens": 100, "output_tokens": 10}
LIMITS = {
    "requests": Limits(requests=300),
    "input": Limits(input_tokens=240_000, headers="reply"),
    "output": Limits(output_tokens=60_000),
    "small account": Limits(50, 50_000, 10_000, latency=3),
    "bucket of seconds": Limits(requests=600, holds=2),
    "bucket of one": Limits(requests=60, holds=1),
    "short window": Limits(input_tokens=40_000, window=5),
    "fixed window": Limits(requests=100, window=10, fixed=True),
    "slow, told at admission": Limits(requests=150, latency=8),
    "slow, told at reply": Limits(requests=150, latency=8, headers="reply"),
    "cap": Limits(at_once=8, headers=None, latency=1),
    "cap below the headers": Limits(requests=10_000, at_once=8, retry_after=False, latency=1),
    "random 529s": Limits(requests=300, overloads=0.1),
    "random 529s and a cap": Limits(at_once=8, overloads=0.1, latency=2),
}


def hello(request):
    return Answer("Hello.")


def slowly(refuse):
    async def policy(request):
        if failure := refuse(asyncio.get_running_loop().time()):
            return failure
        await asyncio.sleep(2)
        return Answer("Hello.", usage=USAGE)

    return policy


@pytest.mark.parametrize("name", LIMITS)
def test_most_of_the_allowed_rate_is_used_and_little_is_refused(name):
    limiter = Limiter(hello, LIMITS[name])
    assert simulate(limiter, 200)[0] == 200
    assert limiter.used_share >= 0.85
    assert limiter.refused_share < 0.05


def test_shards_that_share_a_key_settle_on_a_part_each():
    limiter = Limiter(hello, Limits(requests=300, latency=2))
    assert simulate(limiter, 150, clients=4)[0] == 600
    assert limiter.used_share >= 0.85
    # Each begins by taking the whole bucket for its own.
    assert limiter.refused_share < 0.2


def test_with_no_limit_everything_is_soon_open():
    _, seconds = simulate(slowly(lambda time: None), MAX_CONCURRENCY)
    # The first request goes alone, and then each step takes one reply's time.
    assert seconds < 2 * (1 + STEPS) + 1


def test_a_spell_of_overload_is_waited_out_and_the_pace_comes_back():
    refused = []

    def refuse(time):
        if 3 < time < 18:
            refused.append(time)
            return Failure(529)
        return None

    finished, seconds = simulate(slowly(refuse), 200)
    assert finished == 200
    assert seconds < 45
    assert sum(time > 6 for time in refused) < 10


def test_a_long_wait_for_a_limit_is_shown_and_a_short_one_is_not():
    class Watching(Progress):
        def throttled(self, model, limit, requests):
            shown.add(limit)

    shown = set()
    simulate(Limiter(hello, Limits(requests=600, holds=1)), 5, progress=Watching())
    assert shown == set()
    simulate(Limiter(hello, Limits(1000, 20_000)), 20, progress=Watching())
    assert shown == {"20,000 input tokens a minute"}


def test_the_prompt_is_written_to_the_cache_once(serve):
    biller = Biller(diligent, latency=0.02)
    serve(biller)
    run(write_suite(21, prompt="word" * 5000), models="haiku", samples=2)
    assert biller.plain == 0
    assert biller.written < 5000 + 21 * 2 * 300
    assert biller.share_of_uncached <= 0.2


@pytest.mark.parametrize("cap", [0, 0.5, 25, 70])
def test_no_request_is_sent_once_the_cap_is_spent(serve, cap):
    Path("pyproject.toml").write_text(
        "[tool.harness.models]\nhaiku.price = {input=1e3, output=0}\n"
        "sonnet.price = {input=1e4, output=0}"
    )
    open_costs, paid, most_open = [], [], []

    async def policy(request):
        # Later steps cost more, so that the mean so far is too low.
        tokens = 100 * 2**request.step
        cost = tokens / (1000 if "haiku" in request.model else 100)
        open_costs.append(cost)
        await asyncio.sleep(0.01)
        most_open.append(sum(open_costs))
        open_costs.remove(cost)
        paid.append(cost)
        return replace(diligent(request), usage={"input_tokens": tokens, "output_tokens": 1})

    serve(policy)
    graded = run(write_suite(20), models="haiku,sonnet", max_cost=cap)
    assert "error" in statuses(graded) and "fail" not in statuses(graded)
    assert cap <= sum(paid) <= cap + max(most_open, default=0)


def test_a_cap_stops_a_model_that_reports_no_token_counts(serve):
    server = serve(lambda request: diligent(request, usage={}))
    summary = run(write_suite(5), models="haiku", max_cost=1).summary
    assert len(server.requests) == 1
    assert "no token counts" in summary.problems[0]
