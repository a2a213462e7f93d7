"""Time every command and the Python API as the work grows. The model is simulated, on loopback."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import HARNESS, print_table, timed
from tests.loopback import Answer, Loopback
from tests.tasks_suite import TOOLS, case, diligent

SAMPLES = 2
SENTENCES = Path(__file__).parents[1] / "tests/assertions/samples"
RUN = "workspaces/tasks/iteration-1"
OPTIONS = ["--models", "haiku", "--samples", SAMPLES, "--max-steps", 40]
API = f"import harness; harness.run(models='haiku', samples={SAMPLES}, max_steps=40)"
COMMANDS = {
    "`check`": [HARNESS, "check"],
    "`run --dry-run`": [HARNESS, "run", *OPTIONS, "--dry-run"],
    "`run`": [HARNESS, "run", *OPTIONS],
    "`run --resume`, with nothing left": [HARNESS, "run", "--resume"],
    "`grade`": [HARNESS, "grade", RUN],
    "`harness.run()`": [sys.executable, "-c", API],
    "`harness.grade()`": [sys.executable, "-c", f"import harness; harness.grade({RUN!r})"],
    "`show`": [HARNESS, "show", RUN],
    "`show CASE`": [HARNESS, "show", RUN, "c1"],
    "`compare`": [HARNESS, "compare", RUN, "workspaces/tasks"],
    "`report --html`": [HARNESS, "report", RUN, "--html", "report.html"],
    "`audit`": [HARNESS, "audit", RUN],
    "`draft`": [HARNESS, "draft", RUN, "c1"],
    "`prepare`": [HARNESS, "prepare", "--samples", SAMPLES],
    "`call`": [
        *(HARNESS, "call", "create_task", '{"title": "Milk"}'),
        "workspaces/tasks/iteration-3/inline/eval-1-c1/run-1/outputs",
    ],
}
# Trials, lines of prompt, tools, steps in a conversation, and whether each case is of its own kind.
SIZES = {
    "10 trials": (10, 5, 2, 3, False),
    "1,000": (1000, 5, 2, 3, False),
    "10,000": (10_000, 5, 2, 3, False),
    "100 heavy": (100, 550, 40, 30, False),
    "1,000 unlike": (1000, 5, 2, 3, True),
}


def own_keys(number):
    """A mock, a clock and two sentences that no other case has."""
    minute = f"{number // 60 % 24:02}:{number % 60:02}"
    return {
        "now": f"2026-03-27T{minute}:00Z",
        "mocks": {"schedule_reminder": {"returns": {"id": number}}},
        "expectations": [
            *case(number)["expectations"][:2],
            f'create_task title contains "Task {number}"',
            f"schedule_reminder at is within 24h of 2026-03-28T{minute}:00Z",
        ],
    }


def write_suite(folder, trials, lines, tools, are_unlike):
    rule = "- Rule {}: when the family mentions an errand, confirm who it is for and by when.\n"
    lookups = [TOOLS[1] | {"name": f"look_up_{number}"} for number in range(tools - len(TOOLS))]
    numbers = range(1, trials // SAMPLES + 1)
    cases = [case(number, **own_keys(number) if are_unlike else {}) for number in numbers]
    suite = {"skill_name": "tasks", "tools": TOOLS + lookups, "evals": cases}
    (folder / "evals").mkdir()
    (folder / "evals" / "evals.json").write_text(json.dumps(suite))
    (folder / "SKILL.md").write_text("".join(map(rule.format, range(lines))))


def simulated_model(steps):
    def respond(request):
        # One case in ten fails, so that the reports have failures to explain.
        if request.step == 1 and request.prompt.endswith("5"):
            return "That will do."
        if 2 <= request.step < steps - 1:
            return Answer(calls=[(f"look_up_{request.step}", {"task_id": "task-1"})])
        return diligent(request)

    return respond


def measure(trials, lines, tools, steps, are_unlike):
    server = Loopback(simulated_model(steps), record=False)
    with tempfile.TemporaryDirectory() as folder, server:
        write_suite(Path(folder), trials, lines, tools, are_unlike)
        timings = {}
        for name, command in COMMANDS.items():
            timings[name] = timing = timed(command, folder, server.env)
            if timing.exit_code not in (0, 1) or "Traceback" in timing.output:
                sys.exit(f"{name} went wrong:\n{timing.output[-3000:]}")
        return timings


def check_sentences(count=1000):
    """The seconds that `harness check` takes on different sentences from the newest sample sets."""
    sets = sorted(SENTENCES.glob("set-??"), reverse=True)
    cases = []
    while count > 0:
        folder = sets.pop(0)
        lines = (folder / "sentences.jsonl").read_text().splitlines()[:count]
        sentences = [json.loads(line)["sentence"] for line in lines]
        tools = json.loads((folder / "tools.json").read_text())
        cases.append({"id": folder.name, "prompt": "Hi", "tools": tools, "expectations": sentences})
        count -= len(lines)
    with tempfile.TemporaryDirectory() as folder:
        suite = {"skill_name": "samples", "now": "2026-03-27T09:00:00Z", "evals": cases}
        Path(folder, "evals.json").write_text(json.dumps(suite))
        return timed([HARNESS, "check", "evals.json"], folder, {}).seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SIZES, default=list(SIZES))
    sizes = parser.parse_args().only
    columns = [measure(*SIZES[size]) for size in sizes]
    rows = [[name, *(f"{column[name].seconds:.2f}" for column in columns)] for name in COMMANDS]
    memory = ["`run`'s peak memory, MB", *(f"{c['`run`'].megabytes:.0f}" for c in columns)]
    print_table(["Seconds", *sizes], [*rows, memory])
    print(f"`check` on 1,000 different sentences: {check_sentences():.2f} s")


if __name__ == "__main__":
    main()
