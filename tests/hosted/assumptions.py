"""Check what the harness assumes of Anthropic's API, and print what differs: make test-hosted

It spends a few cents of the key in ANTHROPIC_API_KEY. No test runs it against a hosted model.
"""

import asyncio
import sys
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

import anthropic
import genai_prices

from harness.config.project import NamedModel, Project
from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.model import ChatConfig, ModelError
from harness.core.spending import Price
from harness.core.suite import Tool
from harness.core.trace import ToolAnswer, ToolCall, UserMessage
from harness.models.providers import ALIASES
from harness.scheduling.batch import CLOCK_SKEW
from harness.scheduling.meter import Claims
from harness.scheduling.pool import ModelPool

LINES = ("haiku", "sonnet")
MAX_COST = 0.25
BATCH_SECONDS = 180

ADD_TASK = Tool(
    name="add_task",
    description="Add a task to the list.",
    input_schema={"type": "object", "properties": {"title": {"type": "string"}}},
)
SHORT = ChatConfig("You keep a list of tasks.", [ADD_TASK], max_tokens=2000)
# Past the largest minimum of the cache, and new each time so that the first request writes.
LONG = replace(SHORT, system=f"{uuid4()} " + "Keep each task's title short. " * 700)
HARD = "Add one task, whose title is the number of primes between 100 and 150."


def named_models():
    models = {"unknown": NamedModel(model="claude-no-such-model", price=Price(input=0, output=0))}
    for line in LINES:
        models[f"{line}-deep"] = NamedModel(model=line, effort="high", stream=True)
        models[f"{line}-warm"] = NamedModel(model=line, extra_body={"temperature": 0.5})
    return models


async def converse(model, config, text):
    """The replies to a message and to the results of its calls."""
    history = [UserMessage(text=text)]
    async with model.chat(config) as chat:
        history.append(first := await chat.reply(history))
        for call in first.calls:
            answered = ToolCall(tool=call.tool, params=call.params, result="Added.")
            history.append(ToolAnswer(id=call.id, call=answered))
        return first, await chat.reply(history) if first.calls else first


async def refusal(model, config=SHORT):
    try:
        await converse(model, config, "Hello.")
    except ModelError as error:
        return error
    return None


# Each check yields an assumption, whether it holds (None: it could not be seen), and what was seen.


async def alias(model, line):
    async with anthropic.AsyncAnthropic() as client:
        listed = (await client.models.list(limit=1000)).data
    active = [one.id for one in listed if one.line == line and one.lifecycle == "active"]
    yield "the newest listed model is the one in our table", active[:1] == [ALIASES[line]], active


async def calls_and_cache(model, line):
    own = await model(line)
    first, second = await converse(own, LONG, "Add a task: buy milk.")
    stops = first.stop_reason, second.stop_reason
    yield "a call is made and its result taken", stops == ("tool_use", "end_turn"), stops
    yield "the first request writes the cache", first.usage.cache_write_tokens > 0, first.usage
    yield "the next step reads it", second.usage.cache_read_tokens > 0, second.usage
    other, _ = await converse(own, LONG, "Say hello, and call nothing.")
    yield "another case reads the shared prompt", other.usage.cache_read_tokens > 0, other.usage
    limits = set(own.info.limits)
    yield "headers give the limits", limits >= {"requests", "input_tokens", "output_tokens"}, limits
    most = Claims(LONG).next([UserMessage(text="Add a task: buy milk.")], is_capped=True).most
    is_within = first.usage.all_input_tokens <= most.input_tokens
    yield "a request stays within its reservation", is_within, first.usage
    counts = first.usage.model_dump() | {"input_tokens": first.usage.all_input_tokens}
    listed = genai_prices.calc_price(genai_prices.Usage(**counts), own.info.identity.id)
    ours, theirs = own.info.price.cost(first.usage), float(listed.total_price)
    yield "its cost is the price list's", abs(ours - theirs) < 1e-9, (ours, theirs)


async def thinking(model, line):
    first, second = await converse(await model(f"{line}-deep"), SHORT, HARD)
    thoughts = [block for block in first.raw if block["type"] == "thinking"]
    is_signed = all(block.get("signature") for block in thoughts) and second is not first
    claim = "streamed thinking is signed, and taken back"
    yield claim, is_signed if thoughts else None, [block["type"] for block in first.raw]


async def refusals(model, line):
    cut, _ = await converse(await model(line), ChatConfig("", max_tokens=8), "Count to 100.")
    yield "a cut-off reply says so", cut.stop_reason == "max_tokens", cut.stop_reason
    error = await refusal(await model(f"{line}-warm"))
    yield "a temperature is refused", bool(error and error.status == 400), error
    config = replace(SHORT, tools=[Tool(name="add task")], has_own_tools=True)
    error = await refusal(await model(line), config)
    yield "a refused tool is named", "that tool is add task" in str(error), error


async def unknown_model(model, line):
    error = await refusal(await model("unknown"))
    yield "an unknown model stops the run", bool(error and error.kind == "fatal"), error


async def batch(model, line):
    api, since = (await model(line)).unscheduled.batches(), datetime.now(UTC) - CLOCK_SKEW
    chat = api.chat(replace(SHORT, max_tokens=200))
    made = await api.create({"one": chat.request([UserMessage(text="Say hello.")])})
    found = await api.find(1, since)
    yield "a new batch can be found by its size", made in found, found
    for _ in range(BATCH_SECONDS):
        if await api.has_ended(made):
            reply = chat.read((await api.results(made))["one"])
            yield "its result is a reply with token counts", bool(reply.usage), reply.usage
            return
        await asyncio.sleep(1)
    yield "its result is a reply with token counts", None, f"{made} has not ended"


async def main():
    settings = Settings(project=Project(models=named_models()), max_cost=MAX_COST)
    checks = [(c, line) for line in LINES for c in (alias, calls_and_cache, thinking, refusals)]
    differences = 0
    async with ModelPool(settings) as pool:

        async def model(name):
            return (await pool.connect([name], None))[0]

        endpoint = (await model(LINES[0])).info.identity.endpoint or "Anthropic's API"
        print(f"Checking {endpoint}, for at most ${MAX_COST}.")
        for check, line in [*checks, (unknown_model, LINES[0]), (batch, LINES[0])]:
            findings = []
            try:
                async for finding in check(model, line):
                    findings.append(finding)
            except Exception as error:
                findings.append((f"the check of {check.__name__} can finish", False, repr(error)))
            for claim, holds, seen in findings:
                word = {True: "holds", False: "DIFFERS", None: "unseen"}[holds]
                print(f"{word:8}{line}: {claim}" + ("" if holds else f"\n        seen: {seen}"))
                differences += holds is False
        print(f"{differences} differ. Besides the batch, the Console should show ", end="")
        print(f"${pool.budget.spent:.4f}.")
    return int(differences > 0)


if __name__ == "__main__":
    try:
        sys.exit(asyncio.run(main()))
    except HarnessError as error:
        sys.exit(f"error: {error}")
