"""A small suite, and a loopback policy that passes it, for tests of whole runs."""

import json
from pathlib import Path

from tests.loopback import Answer

TOOLS = [
    {
        "name": "create_task",
        "description": "Add a task.",
        "input_schema": {
            "type": "object",
            "properties": {"title": {"type": "string"}},
            "required": ["title"],
        },
        "mock": {"create": "tasks"},
    },
    {
        "name": "schedule_reminder",
        "description": "Remind someone of a task.",
        "input_schema": {
            "type": "object",
            "properties": {"task_id": {"type": "string"}, "at": {"type": "string"}},
        },
    },
]
SENTENCES = [
    "create_task called once",
    "schedule_reminder task_id comes from create_task id",
    "schedule_reminder at is within 2h of 2026-03-28T09:00:00Z",
    "state tasks has 1 items",
]


def case(number, **keys):
    return {"id": number, "name": f"c{number}", "prompt": f"Task {number}"} | {
        "expectations": SENTENCES,
        **keys,
    }


def write_suite(cases=1, *, folder="skill", prompt="Keep the list.", **keys):
    """In the current folder. `cases` is a number of them, or a list."""
    cases = [case(number + 1) for number in range(cases)] if isinstance(cases, int) else cases
    evals = Path(folder, "evals", "evals.json")
    evals.parent.mkdir(parents=True, exist_ok=True)
    Path(folder, "SKILL.md").write_text(prompt)
    suite = {"skill_name": "tasks", "tools": TOOLS, "evals": cases} | keys
    evals.write_text(json.dumps({key: value for key, value in suite.items() if value is not None}))
    return evals


def write_script(name, entries, folder="skill"):
    path = Path(folder, "evals", "scripts", f"{name}.yaml")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(entries))


DILIGENT_STEPS = [
    {"call": "create_task", "params": {"title": "Task"}},
    {
        "call": "schedule_reminder",
        "params": {"task_id": "{{ results.create_task.id }}", "at": "2026-03-28T10:00:00Z"},
    },
    {"reply": "Done."},
]


def diligent(request, **how):
    if request.step == 0:
        return Answer(calls=[("create_task", {"title": request.prompt})], **how)
    if request.step == 1:
        reminder = {"task_id": request.results[0]["id"], "at": "2026-03-28T10:00:00Z"}
        return Answer(calls=[("schedule_reminder", reminder)], **how)
    return Answer("Done.", **how)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().split("\n") if line]


def statuses(graded):
    return [trial.status for trial in graded.summary.trials]
