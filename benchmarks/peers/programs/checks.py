"""The work, and its four assertions, for the contenders that are written in Python."""

import json
from datetime import datetime, timedelta
from pathlib import Path

WORK = json.loads(Path("work.json").read_text())


def answer(tool, params):
    return params | {"id": "task-1" if tool == "create_task" else "reminder-1"}


def check(calls):
    """`calls` are triples of tool, parameters and result."""
    tasks = [call for call in calls if call[0] == "create_task"]
    reminders = [call[1] for call in calls if call[0] == "schedule_reminder"]
    due = datetime.fromisoformat(WORK["due"])
    gaps = [abs(datetime.fromisoformat(reminder["remind_at"]) - due) for reminder in reminders]
    return {
        "called once": len(tasks) == 1,
        "assignee": any(task[1]["assignee_id"] == "mem-001" for task in tasks),
        "id passed on": any(r["task_id"] == task[2]["id"] for r in reminders for task in tasks),
        "in time": any(gap <= timedelta(hours=2) for gap in gaps),
    }
