"""Time harness and its peers on the same work in one run, and print the ratios.

The model is simulated, on loopback. Everything runs in a network namespace that has only
loopback, because promptfoo tries an outside request even with telemetry off. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.peers import work
from benchmarks.peers.contenders import CONTENDERS, Harness
from benchmarks.peers.install import install
from benchmarks.peers.skills import report_skills
from benchmarks.timing import medians, print_table, timed
from tests.loopback import Loopback

HELP, SMALL, LARGE = "`--help`", "10 trials", "1,000 trials, 64 at once"
SLOW, GRADE = "200 trials, 500 ms a reply, default settings", "Grade 1,000 stored trials"
SLOW_FLOOR, GRADE_FLOOR = "only 10 of those trials", "only the libraries, and reading those files"
FLOORS = {SLOW: SLOW_FLOOR, GRADE: GRADE_FLOOR}
# Trials, how many at once, and the seconds that a reply takes.
RUNS = {
    SMALL: (10, None, 0),
    LARGE: (1000, 64, 0),
    SLOW: (200, None, 0.5),
    SLOW_FLOOR: (10, None, 0.5),
}
TARGETS = {
    HELP: ("promptfoo", 0.05),
    SMALL: ("promptfoo", 0.6),
    LARGE: ("promptfoo", 0.35),
    SLOW: ("pydantic-evals", 0.4),
    GRADE: ("promptfoo", 0.08),
}
MEMORY_TARGET = 140
QUIET = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}


def measure(kind, job):
    """The timings that one run of this job gives, by row."""
    trials, at_once, delay = RUNS[job]
    server = Loopback(work.simulated_model(delay), record=False)
    with tempfile.TemporaryDirectory() as folder, server:
        contender = kind(Path(folder), trials)

        def checked(command):
            timing = timed(command, folder, server.env | QUIET)
            try:
                assert contender.passed(timing.output) == trials * 9 // 10
            except (AssertionError, TypeError, ValueError):
                sys.exit(f"{kind.name} did not do the work of {job}:\n{timing.output[-3000:]}")
            return timing

        timings = {job: checked(contender.run(at_once))}
        if job == SMALL and kind.help:
            timings[HELP] = timed(kind.help, folder, QUIET)
        if job == LARGE and (command := contender.grade()):
            timings[GRADE] = checked(command)
        if job == LARGE and kind is Harness:
            timings[GRADE_FLOOR] = timed([sys.executable, "read_workspace.py"], folder, {})
        return timings


def report(timings, names):
    rows = []
    for job, (peer, target) in TARGETS.items():
        found = {name: medians(runs) for name in names if (runs := timings[job, name])}
        ratio = found["harness"][0] / found[peer][0] if {"harness", peer} <= found.keys() else None
        verdict = f"{ratio:.2g}× {peer}{'' if ratio <= target else ', missed'}" if ratio else ""
        seconds = [f"{found[name][0]:.2f}" if name in found else "" for name in names]
        rows.append([job, *seconds, verdict, f"≤ {target}×"])
        if job == LARGE:
            megabytes = [f"{found[name][1]:.0f}" if name in found else "" for name in names]
            rows.append(["its peak memory, MB", *megabytes, "", f"≤ {MEMORY_TARGET}"])
        if floor := timings[FLOORS.get(job), Harness.name]:
            seconds = [f"{medians(floor)[0]:.2f}" if name == Harness.name else "" for name in names]
            rows.append([FLOORS[job], *seconds, "", ""])
    print_table(["Seconds", *names, "Ratio", "Target"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[kind.name for kind in CONTENDERS])
    parser.add_argument("--skills", action="store_true", help="Only the tables for skills.")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.isolated:
        if not options.skills:
            install()
        again = [sys.executable, "-m", "benchmarks.peers", "--isolated", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *again])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if not options.only:
        report_skills(options.rounds)
    if options.skills:
        return

    kinds = [kind for kind in CONTENDERS if not options.only or kind.name in options.only]
    timings = defaultdict(list)
    # Contenders take turns, so that a slow spell of the machine falls on all alike.
    for _ in range(options.rounds):
        for job in RUNS:
            for kind in (one for one in kinds if one is Harness or job != SLOW_FLOOR):
                for row, timing in measure(kind, job).items():
                    timings[row, kind.name].append(timing)
                    print(f"{kind.name}: {row}: {timing.seconds:.2f} s", file=sys.stderr)
    report(timings, [kind.name for kind in kinds])


main()
