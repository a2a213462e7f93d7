"""Stop the installed command at random moments, resume it, and check that nothing was lost."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tests.loopback import Answer, Loopback
from tests.tasks_suite import case, lines, write_suite

HARNESS = Path(sys.executable).with_name("harness")
CASES, TASKS = 8, 3
REQUESTS = CASES * (TASKS + 1)
RUN = "workspaces/tasks/iteration-1"
# It numbers its answers by its own log, so a forgotten or repeated call changes them.
COUNTING_SCRIPT = """\
echo "{\\"tool\\": \\"$1\\", \\"params\\": $2}" >> "$3/tool_calls.jsonl"
echo "{\\"id\\": \\"task-$(grep -c '' "$3/tool_calls.jsonl")\\"}"
"""


def write_counting_suite(folder, is_script):
    """Every second case fails, so that equal verdicts are not just all passes."""
    cases = [
        case(n, expectations=[f"create_task called {2 * TASKS + n % 2} times"])
        for n in range(1, CASES + 1)
    ]
    skill = Path(folder, "skill")
    if not is_script:
        return write_suite(cases, folder=skill)
    (skill / "scripts").mkdir(parents=True)
    (skill / "scripts/call_tool.sh").write_text(COUNTING_SCRIPT)
    return write_suite(cases, folder=skill, tools=None, prompt="Call `create_task` for each.")


def counting(request, delay=0):
    """Two calls a step, each named after the last answer, so that lost state shows in the log."""
    usage = {"input_tokens": 100 + request.step, "output_tokens": 10}
    if request.step == TASKS:
        return Answer(f"Made {request.results[-1]['id']}.", usage=usage, delay=delay)
    params = {"title": f"after {request.results[-1]['id'] if request.results else 'none'}"}
    call = ("create_task", params)
    if request.tools == ["call_tool"]:
        call = ("call_tool", {"tool_name": "create_task", "params": params})
    return Answer(calls=[call, call], usage=usage, delay=delay, thinking="Signed.")


def outcome(folder):
    """All that a finished run holds, less the times and the bill, which a kill can add to."""
    varying = dict.fromkeys(["seconds", "median_seconds", "usage", "cost_usd"])
    run = Path(folder, RUN)
    summary = json.loads((run / "grading_summary.json").read_text())
    assert [path.name for path in run.parent.iterdir()] == [run.name]
    return {
        "trials": [trial | varying for trial in summary["trials"]],
        "totals": summary["totals"]["haiku"] | varying,
        "calls": [
            [call | {"timestamp": None} for call in lines(log)]
            for log in sorted(run.rglob("tool_calls.jsonl"))
        ],
        "rest": [
            path.read_text()
            for name in ("response.txt", "state.json")
            for path in sorted(run.rglob(name))
        ],
    }


def saved_replies(folder):
    """By the case's message."""
    saved = Counter()
    for path in Path(folder, RUN).rglob("transcript.jsonl"):
        records = [json.loads(line) for line in path.read_text().split("\n")[:-1]]
        if records:
            saved[records[0]["text"]] = sum(record["type"] == "assistant" for record in records)
    return saved


@dataclass
class Round:
    """One suite, run until it is finished."""

    folder: Path
    is_script: bool = False
    kills: Counter = field(default_factory=Counter)
    # Kills that left some replies saved and some still to be asked for.
    in_mid_run: int = 0
    sent_again: int = 0

    def play(self, random=None, signals=()):
        """One start for each signal, and then one that is left to finish. Gives the outcome."""
        write_counting_suite(self.folder, self.is_script)
        for how in [*signals, None]:
            before = saved_replies(self.folder)
            requests = self._start(random, how, REQUESTS - before.total())
            self._check(before, requests, saved_replies(self.folder))
        return outcome(self.folder)

    def _check(self, before, requests, after):
        for prompt in {request.prompt for request in requests} | before.keys() | after.keys():
            steps = [request.step for request in requests if request.prompt == prompt]
            # It goes on from the last saved reply, and at most its last request was open.
            assert steps == list(range(before[prompt], before[prompt] + len(steps))), steps
            unsaved = before[prompt] + len(steps) - after[prompt]
            assert unsaved in ((0, 1) if steps else (0,)), (prompt, steps, after[prompt])
            self.sent_again += unsaved
        self.in_mid_run += 0 < after.total() < REQUESTS

    def _start(self, random, how, left):
        # One kill in ten goes by the clock alone: most of those land while a resume is starting.
        fatal_request = random.randint(1, left) if how and left and random.random() > 0.1 else 0
        wait = random.uniform(0, 0.03 if fatal_request else 2) if how else 0
        timer = threading.Timer(wait, lambda: process.send_signal(how))
        delays = iter([random.uniform(0, 0.02) if random else 0 for _ in range(REQUESTS)])

        def policy(request):
            if len(server.requests) == fatal_request:
                timer.start()
            return counting(request, next(delays, 0))

        with Loopback(policy) as server:
            own = {"PATH": os.defpath, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
            process = subprocess.Popen(
                [HARNESS, "run", "skill", "--models", "haiku", "--resume"],
                cwd=self.folder,
                env=own | server.env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            if how and not fatal_request:
                timer.start()
            try:
                printed = process.communicate(timeout=300)[0]
            finally:
                timer.cancel()
                process.kill()
        assert process.returncode in ((1, 130, -how) if how else (1,)), printed
        assert "Traceback" not in printed or not server.requests, printed
        if how and process.returncode != 1:
            self.kills[how.name] += 1
        return server.requests
