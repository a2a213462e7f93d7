"""The simulated model behind `project/`, whose workspaces version 0.1.0 (3f742d1) wrote."""

import json

from tests.loopback import Answer

EDIT = {"hypothesis": "A rule is missing.", "pattern": 1, "find": "", "replace": "Help with fees."}


def respond(request):
    if "<transcript>" in request.prompt:
        return json.dumps({"reason": "It says that it is done.", "verdict": "pass"})
    if "<failures>" in request.prompt:
        return json.dumps(EDIT)
    if request.tools == ["call_tool"]:
        ticket = ("call_tool", {"tool_name": "take_ticket", "params": {}})
        return Answer(calls=[ticket]) if request.step < 2 else f"Ticket {request.results[-1]}."
    if request.tools:
        steps = [
            Answer(calls=[("create_task", {"title": request.prompt})]),
            "Added.",
            Answer(calls=[("create_task", {"title": "Rest"}), ("count_tasks", {})]),
            "Done.",
        ]
        return steps[request.step]
    return "solved" if request.prompt.split()[-1] in request.system else "no"
