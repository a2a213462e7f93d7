"""Runs made of given calls, answered by the real mocks."""

import asyncio
import json
from pathlib import Path

from harness.audit.examples import RunExamples
from harness.config.settings import Settings
from harness.core.trace import Ending, Reply, TrialId, UserMessage
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Workspace
from harness.suites.loading import load_suite
from harness.trial.trial import Trial
from tests.tasks_suite import write_suite

TEXT = {"type": "string"}


def tool(name, mock, **properties):
    return {
        "name": name,
        "mock": mock,
        "input_schema": {"type": "object", "properties": properties},
    }


TOOLS = [
    tool(
        "create_task",
        {"create": "tasks"},
        title=TEXT,
        assignee_id=TEXT,
        priority={"enum": ["low", "urgent"]},
        hours={"type": "integer", "maximum": 8},
        watcher_ids={"type": "array", "items": TEXT},
    ),
    tool("schedule_reminder", {"returns": {"ok": True}}, task_id=TEXT, at=TEXT),
    tool("list_tasks", {"list": "tasks"}),
    tool("delete_task", {"delete": "tasks"}, task_id=TEXT),
]


def create(**changes):
    params = {"title": "Passport", "assignee_id": "mem-001", "priority": "urgent", "hours": 2}
    return "create_task", params | changes


def remind(at="2026-03-28T10:00:00Z", task_id="task-001"):
    return "schedule_reminder", {"task_id": task_id, "at": at}


def record(expectations, *samples, cases=1, tools=TOOLS, models=None, **keys):
    """Each sample is a list of calls. `models` gives samples by model."""
    entries = [
        {
            "id": n,
            "name": f"c{n}",
            "prompt": "Alice needs a passport.",
            "expectations": expectations,
        }
        for n in range(1, cases + 1)
    ]
    prompt = "Alice is mem-001. Ben is mem-002."
    suite = load_suite(write_suite(entries, prompt=prompt, tools=tools, **keys))
    models = models or {"sim": samples}
    columns = [Column(label=name, model=name) for name in models]
    count = max(map(len, models.values()))
    manifest = Manifest.of(suite, columns, samples=count)
    run = Workspace(Path("w")).new_run(manifest)
    for column in manifest.columns:
        for case in suite.cases:
            for number, calls in enumerate(models[column.label], 1):
                outputs = run.outputs(
                    manifest.trial_folder(TrialId(column.label, case.name, number))
                )
                asyncio.run(_play(suite, case, calls, outputs))
    return run.folder


async def _play(suite, case, calls, outputs):
    outputs.create()
    trial = Trial(suite, case, outputs)
    trial.add(UserMessage(text=case.prompt))
    for name, params in calls:
        await trial.call(name, params, 1)
    trial.add(Reply(text="Done."))
    outputs.finish(Ending(), "Done.", trial.snapshot)


def trials_of(run, evals=None, **settings):
    return RunExamples(Path(run), evals, Settings(**settings))


def add_sentences(by_case, path=Path("skill/evals/evals.json")):
    suite = json.loads(path.read_text())
    for case in suite["evals"]:
        case["expectations"] += by_case.get(case["name"], [])
    path.write_text(json.dumps(suite))
