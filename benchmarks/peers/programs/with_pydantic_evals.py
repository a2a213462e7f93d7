import sys
from dataclasses import dataclass

from checks import WORK, answer, check
from pydantic_ai import Agent, RunContext
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator

agent = Agent(
    f"anthropic:{WORK['model']}",
    instructions=WORK["system"],
    deps_type=list,
    model_settings={"max_tokens": 1024},
)


def logged(context, tool, **params):
    context.deps.append((tool, params, answer(tool, params)))
    return context.deps[-1][2]


@agent.tool
async def create_task(context: RunContext[list], title: str, assignee_id: str) -> dict:
    """Add a task to the list."""
    return logged(context, "create_task", title=title, assignee_id=assignee_id)


@agent.tool
async def schedule_reminder(context: RunContext[list], task_id: str, remind_at: str) -> dict:
    """Schedule a reminder for a task."""
    return logged(context, "schedule_reminder", task_id=task_id, remind_at=remind_at)


@dataclass
class FourChecks(Evaluator):
    def evaluate(self, ctx):
        return check(ctx.output)


async def converse(prompt):
    calls = []
    await agent.run(prompt, deps=calls)
    return calls


cases = [Case(name=prompt, inputs=prompt) for prompt in WORK["prompts"]]
dataset = Dataset(name="errands", cases=cases, evaluators=[FourChecks()])
report = dataset.evaluate_sync(converse, max_concurrency=int(sys.argv[1]) if sys.argv[1:] else None)
report.print()
print(f"passed: {sum(all(a.value for a in case.assertions.values()) for case in report.cases)}")
