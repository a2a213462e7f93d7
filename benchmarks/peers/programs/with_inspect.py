import json

from checks import WORK, answer, check
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import tool


@tool
def create_task():
    async def execute(title: str, assignee_id: str):
        """Add a task to the list.

        Args:
            title: The task.
            assignee_id: Whose it is.
        """
        return json.dumps(answer("create_task", {"title": title, "assignee_id": assignee_id}))

    return execute


@tool
def schedule_reminder():
    async def execute(task_id: str, remind_at: str):
        """Schedule a reminder for a task.

        Args:
            task_id: The task.
            remind_at: When.
        """
        return json.dumps(answer("schedule_reminder", {"task_id": task_id, "remind_at": remind_at}))

    return execute


@scorer(metrics=[accuracy()])
def four_checks():
    async def score(state, target):
        results = {m.tool_call_id: json.loads(m.text) for m in state.messages if m.role == "tool"}
        made = [c for m in state.messages if m.role == "assistant" for c in m.tool_calls or ()]
        verdicts = check([(call.function, call.arguments, results[call.id]) for call in made])
        return Score(value=float(all(verdicts.values())))

    return score


@task
def errands():
    return Task(
        dataset=[Sample(input=prompt) for prompt in WORK["prompts"]],
        solver=[
            system_message(WORK["system"]),
            use_tools(create_task(), schedule_reminder()),
            generate(),
        ],
        scorer=four_checks(),
        config=GenerateConfig(max_tokens=1024),
    )
