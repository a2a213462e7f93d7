"""Kill `harness run` at seeded random moments, resume it, and compare with an undisturbed run.

The model is simulated, on loopback. A round fails if a saved reply is asked for again, if more
than a conversation's open request is lost, or if a log, state, verdict or total differs.
"""

import argparse
import signal
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from subprocess import TimeoutExpired

from benchmarks.timing import print_table
from tests.kills import Round

KILLS_A_ROUND = 2


def play(is_script, random=None, signals=()):
    with tempfile.TemporaryDirectory() as folder:
        round_ = Round(Path(folder), is_script)
        return round_, round_.play(random, signals)


def check(seed, expected):
    random, is_script = Random(seed), seed % 4 == 3
    kills = random.randint(1, KILLS_A_ROUND)
    signals = random.choices([signal.SIGKILL, signal.SIGINT], [3, 1], k=kills)
    try:
        round_, found = play(is_script, random, signals)
        assert found == expected[is_script], "the result differs from an undisturbed run's"
    except (AssertionError, TimeoutExpired) as error:
        print(f"Seed {seed}: {error!r}", file=sys.stderr, flush=True)
        return {"Rounds that failed": 1}
    return {
        "Rounds with the same result": 1,
        **round_.kills,
        "Kills in mid-run": round_.in_mid_run,
        "Open requests sent again": round_.sent_again,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=2, help="rounds side by side")
    options = parser.parse_args()
    expected = {is_script: play(is_script)[1] for is_script in (False, True)}
    seeds = range(options.first_seed, options.first_seed + options.rounds)
    totals = Counter({"Rounds that failed": 0})
    with ThreadPoolExecutor(options.at_once) as pool:
        for counts in pool.map(lambda seed: check(seed, expected), seeds):
            totals.update(counts)
    print_table(list(totals), [totals.values()])
    sys.exit(totals["Rounds that failed"] > 0)


main()
