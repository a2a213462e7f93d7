"""`harness run` with default settings against simulated rate limits on loopback.

Used: the share of the tightest limit, its first filling included, from the first request to the
last reply. Refused: the share of requests that got a 429.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import HARNESS, print_table, timed
from tests.loopback import Loopback
from tests.loopback.limiter import Limiter, Limits
from tests.tasks_suite import diligent, write_suite

LEAST_USED, MOST_REFUSED = 0.85, 0.05
CASES = 20
# About 700 tokens, none of them cached.
PROMPT = "Keep the list. " * 150
# The limits, and samples of each case. A trial is three requests.
VARIANTS = {
    "Requests, a minute's bucket": (Limits(requests=500), 12),
    "Input tokens, a minute's bucket": (Limits(4000, 400_000, 400_000), 12),
    "Output tokens, a minute's bucket": (Limits(4000, 4_000_000, 90_000, headers="reply"), 11),
    "All three close together": (Limits(450, 360_000, 90_000, latency=1), 11),
    "Requests, a 2 s bucket": (Limits(requests=900, holds=2), 7),
    "Requests, a bucket of one": (Limits(requests=240, holds=0.25), 2),
    "Input tokens, a 4 s bucket": (Limits(input_tokens=700_000, holds=4, headers="reply"), 7),
    "Output tokens, a 4 s bucket": (Limits(output_tokens=180_000, holds=4), 7),
    "Requests, a 3 s window": (Limits(requests=45, window=3), 7),
    "Input tokens, a 6 s window": (Limits(input_tokens=70_000, window=6, headers="reply"), 7),
    "Requests, a fixed 8 s window": (Limits(requests=120, window=8, fixed=True), 10),
    "5 s replies, headers at admission": (Limits(requests=400, latency=5), 16),
    "5 s replies, headers at reply": (Limits(input_tokens=330_000, latency=5, headers="reply"), 16),
    "No headers, 6 at once": (Limits(at_once=6, headers=None), 8),
    "No headers or retry-after, 24 at once": (
        Limits(at_once=24, headers=None, retry_after=False, latency=0.8),
        14,
    ),
    "Requests, and 10% random 529s": (Limits(requests=500, overloads=0.1), 12),
    "No headers, a hidden rate": (Limits(requests=500, headers=None), 12),
}


def measure(name):
    limits, samples = VARIANTS[name]
    limiter = Limiter(diligent, limits)
    with tempfile.TemporaryDirectory() as folder, Loopback(limiter, record=False) as server:
        suite = write_suite(CASES, folder=Path(folder, "skill"), prompt=PROMPT)
        command = [HARNESS, "run", suite, "--models", "haiku", "--samples", samples]
        timing = timed(command, folder, server.env)
    assert timing.exit_code == 0, f"{name}:\n{timing.output[-2000:]}"
    used, refused = limiter.used_share, limiter.refused_share
    verdict = "met" if used >= LEAST_USED and refused < MOST_REFUSED else "missed"
    return (
        name,
        limiter.received,
        f"{limiter.seconds:.0f}",
        f"{used:.0%}",
        f"{refused:.1%}",
        verdict,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the variants whose names hold one")
    parser.add_argument("--at-once", type=int, default=2, help="runs side by side")
    options = parser.parse_args()
    names = [name for name in VARIANTS if any(word in name for word in options.words or [""])]
    with ThreadPoolExecutor(options.at_once) as pool:
        rows = list(pool.map(measure, names))
    print_table(["Limit", "Requests", "Seconds", "Used", "Refused", "≥ 85%, < 5%"], rows)


main()
