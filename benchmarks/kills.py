"""Kill `harness run` at seeded random moments, resume it, and compare with an undisturbed run.

The model is simulated, on loopback. It stops at the first lost reply or differing result.
"""

import argparse
import signal
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.timing import print_table
from tests.kills import Round

KILLS_A_ROUND = 2


def play(is_script, random=None, signals=()):
    with tempfile.TemporaryDirectory() as folder:
        round_ = Round(Path(folder), is_script)
        return round_, round_.play(random, signals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    expected = {is_script: play(is_script)[1] for is_script in (False, True)}
    totals = Counter()
    for seed in range(options.first_seed, options.first_seed + options.rounds):
        random, is_script = Random(seed), seed % 4 == 3
        kills = random.randint(1, KILLS_A_ROUND)
        signals = random.choices([signal.SIGKILL, signal.SIGINT], [3, 1], k=kills)
        try:
            round_, found = play(is_script, random, signals)
            assert found == expected[is_script], "the result differs from an undisturbed run's"
        except AssertionError as error:
            error.add_note(f"Seed {seed}")
            raise
        totals.update({"Rounds with the same result": 1, **round_.kills})
        totals["Kills in mid-run"] += round_.in_mid_run
        totals["Open requests sent again"] += round_.sent_again
    print_table(list(totals), [totals.values()])


main()
