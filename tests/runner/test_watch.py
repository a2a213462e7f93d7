import asyncio
from pathlib import Path

import pytest

from harness import HarnessError, load
from harness.config.settings import settings_from
from harness.runner.run import watch
from harness.runner.runner import Runner
from tests.tasks_suite import case, diligent, statuses, write_suite


@pytest.mark.slow
def test_each_change_costs_only_what_it_must(serve):
    server = serve(diligent)
    path = write_suite(2)
    stricter = [case(1), case(2, expectations=["no tools called"])]

    async def session():
        async with Runner(settings_from(models="haiku", concurrency=1)) as runner:
            results = watch(lambda: load(path), runner)
            assert statuses(await anext(results)) == ["pass", "pass"]
            server.requests.clear()

            path.write_text("{ half saved")
            assert isinstance(await anext(results), HarnessError)
            write_suite(stricter)
            assert statuses(await anext(results)) == ["pass", "fail"]
            assert server.requests == []

            write_suite(stricter, prompt="A new prompt.")
            assert (await anext(results)).run.folder.name == "iteration-2"
            assert (server.requests[0].prompt, len(server.requests)) == ("Task 2", 6)

            write_suite([*stricter, case(3)], prompt="A new prompt.")
            assert statuses(await anext(results)) == ["pass", "fail", "pass"]
            assert {request.prompt for request in server.requests[6:]} == {"Task 3"}

    asyncio.run(asyncio.wait_for(session(), 60))


@pytest.mark.slow
def test_a_prompt_that_goes_and_comes_back_is_noticed(serve):
    server = serve(diligent)
    path = write_suite()
    prompt = Path("skill/SKILL.md")

    async def session():
        async with Runner(settings_from(models="haiku")) as runner:
            results = watch(lambda: load(path), runner)
            await anext(results)
            prompt.unlink()
            await anext(results)
            prompt.write_text("Back again.")
            await anext(results)

    asyncio.run(asyncio.wait_for(session(), 30))
    assert server.requests[-1].body["system"][0]["text"] == "Back again."
