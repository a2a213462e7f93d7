"""What `harness run` pays for input, against a loopback server that bills by the cache rules."""

import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

from benchmarks.timing import HARNESS, print_table, timed
from tests.loopback import Loopback
from tests.loopback.billing import BYTES_PER_TOKEN, Biller
from tests.tasks_suite import case, diligent, write_suite

CASES, SAMPLES, PROMPT_TOKENS = 21, 5, 5000
# With the JSON around them, and a step's call and result, each comes to about 300 new tokens.
STEP_TEXT_TOKENS, MESSAGE_TOKENS = 190, 280
TARGET = 0.2
_serials = count()


def words(tokens):
    return "x" * BYTES_PER_TOKEN * tokens


def wordy(request):
    """No two replies are alike, so samples share no more than they would with a real model."""
    answer = diligent(request)
    if request.step == 0:
        answer.calls = [("create_task", {"title": "Task"})]
    return replace(answer, text=f"{next(_serials)} {words(STEP_TEXT_TOKENS)}")


def measure(latency, project=""):
    biller = Biller(wordy, latency=latency)
    cases = [case(n, prompt=f"{n} {words(MESSAGE_TOKENS)}") for n in range(1, CASES + 1)]
    with tempfile.TemporaryDirectory() as folder, Loopback(biller) as server:
        Path(folder, "pyproject.toml").write_text(project)
        suite = write_suite(cases, folder=Path(folder, "skill"), prompt=words(PROMPT_TOKENS))
        command = [HARNESS, "run", suite, "--models", "haiku", "--samples", SAMPLES]
        timing = timed(command, folder, server.env)
    assert timing.exit_code == 0, timing.output[-2000:]
    tokens = [f"{amount:,}" for amount in (biller.plain, biller.written, biller.read)]
    return len(server.requests), *tokens, f"{biller.share_of_uncached:.3f}"


print_table(
    ["Settings", "Requests", "Uncached", "Written", "Read", f"Share of the price (≤ {TARGET})"],
    [
        ["default, replies at once", *measure(0)],
        ["default, 1 s replies", *measure(1)],
        ["`cache = false`", *measure(0, "[tool.harness.models.haiku]\ncache = false")],
    ],
)
