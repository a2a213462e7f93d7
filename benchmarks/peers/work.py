"""The one job that every contender does. A trial is three requests and four assertions."""

import re

from tests.loopback import Answer

MODEL = "claude-haiku-5-5"
SYSTEM = "You keep a family's task list. Create each task, then schedule a reminder for it."
DUE = "2026-03-28T09:00:00Z"


def _tool(name, description, *fields):
    properties = {field: {"type": "string"} for field in fields}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    return {"name": name, "description": description, "input_schema": schema}


TOOLS = [
    _tool("create_task", "Add a task to the list.", "title", "assignee_id"),
    _tool("schedule_reminder", "Schedule a reminder for a task.", "task_id", "remind_at"),
]


def description(trials):
    prompts = [f"Alice has to run errand {number}" for number in range(trials)]
    return {"model": MODEL, "system": SYSTEM, "due": DUE, "tools": TOOLS, "prompts": prompts}


def assignee(prompt):
    """One trial in ten is wrong, to show that each contender really grades."""
    return "mem-002" if prompt.strip().endswith("9") else "mem-001"


def simulated_model(delay):
    def respond(request):
        if request.step == 0:
            task = {"title": request.prompt, "assignee_id": assignee(request.prompt)}
            return Answer(calls=[("create_task", task)], delay=delay)
        if request.step == 1:
            # Each contender wraps a tool's result in its own way.
            task_id = re.search(r"task-\d+", str(request.results[0]))[0]
            reminder = {"task_id": task_id, "remind_at": "2026-03-28T10:00:00Z"}
            return Answer(calls=[("schedule_reminder", reminder)], delay=delay)
        return Answer("The task and its reminder are set.", delay=delay)

    return respond
