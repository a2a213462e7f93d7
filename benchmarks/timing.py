"""Time a whole process, with nothing of this machine's environment in it."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

HARNESS = Path(sys.executable).with_name("harness")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    exit_code: int
    output: str


def timed(command, folder, environment):
    home = Path(folder, "home")
    home.mkdir(exist_ok=True)
    environment = {"HOME": str(home), "PATH": os.defpath, "LANG": "C.UTF-8"} | environment
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read().decode(errors="replace")
    return Timing(seconds, usage.ru_maxrss / 1024, process.returncode, printed)


def medians(timings):
    return median(t.seconds for t in timings), median(t.megabytes for t in timings)


def print_table(header, rows):
    """As Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
