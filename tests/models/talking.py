"""The least that drives a model, so that providers are tested apart from the scheduler."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from harness.config.project import NamedModel, Project
from harness.config.settings import Settings
from harness.core.model import ChatConfig, ModelError
from harness.core.suite import Tool
from harness.core.trace import ToolAnswer, ToolCall, UserMessage
from harness.models.providers import create_model

ADD_TASK = Tool(
    name="add_task",
    description="Add a task.",
    input_schema={
        "type": "object",
        "properties": {"title": {"type": "string"}, "days": {"type": "integer"}},
        "required": ["title"],
    },
)
SETUP = ChatConfig("You keep the family's list.", [ADD_TASK])


def model_for(name, **options):
    """With options, the model is a named one, called "mine"."""
    if not options:
        return create_model(name, Settings())
    project = Project(models={"mine": NamedModel(model=name, **options)})
    return create_model("mine", Settings(project=project))


@asynccontextmanager
async def connected(model):
    try:
        await model.connect()
        yield model
    finally:
        await model.close()


def answer_to(request):
    call = ToolCall(tool=request.tool, params=request.params)
    if request.tool == ADD_TASK.name and isinstance(request.params, dict):
        call.result = {"added": request.params.get("title")}
    else:
        call.error = f"Cannot run {request.tool}."
    return ToolAnswer(id=request.id, call=call)


def talk(model, *turns, config=SETUP, history=(), steps=10):
    """The whole history, after each turn has been played until the model stops calling."""
    history = list(history)

    async def play():
        async with asyncio.timeout(60), connected(model), model.chat(config) as chat:
            for turn in turns or ["Add milk."]:
                history.extend([UserMessage(text=turn)] if turn else [])
                for _ in range(steps):
                    reply = await chat.reply(history)
                    history.append(reply)
                    if reply.stop_reason not in ("tool_use", "pause_turn"):
                        break
                    history.extend(map(answer_to, reply.calls))

    asyncio.run(play())
    return history


def fault_of(model, **how):
    with pytest.raises(ModelError) as caught:
        talk(model, **how)
    return caught.value
