"""The plainest program that does the job: converse, check, and append a line."""

import asyncio
import json
import sys

from anthropic import AsyncAnthropic
from checks import WORK, answer, check


async def trial(client, prompt, slots, log):
    messages, calls = [{"role": "user", "content": prompt}], []
    async with slots:
        while True:
            reply = await client.messages.create(
                model=WORK["model"],
                max_tokens=1024,
                system=WORK["system"],
                tools=WORK["tools"],
                messages=messages,
            )
            if reply.stop_reason != "tool_use":
                break
            results = []
            for use in (block for block in reply.content if block.type == "tool_use"):
                calls.append((use.name, use.input, answer(use.name, use.input)))
                content = json.dumps(calls[-1][2])
                results.append({"type": "tool_result", "tool_use_id": use.id, "content": content})
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})
    verdicts = check(calls)
    print(json.dumps([calls, verdicts]), file=log)
    return all(verdicts.values())


async def main():
    slots = asyncio.Semaphore(int(sys.argv[1]) if sys.argv[1:] else len(WORK["prompts"]))
    with open("log.jsonl", "w") as log:
        async with AsyncAnthropic() as client:
            passes = await asyncio.gather(*(trial(client, p, slots, log) for p in WORK["prompts"]))
    print(f"passed: {sum(passes)}")


asyncio.run(main())
