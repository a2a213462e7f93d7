import asyncio
import json

import pytest

from harness.mocking.environment import environment_for
from harness.suites.loading import load_suite


@pytest.fixture
def suite_of(tmp_path):
    """A suite of one case, written as a person would and read by the real loader."""

    def load(*tools, case=None, **keys):
        (tmp_path / "evals").mkdir(exist_ok=True)
        (tmp_path / "SKILL.md").write_text("Help.")
        document = {"skill_name": "s", "evals": [{"name": "c", "prompt": "Hi", **(case or {})}]}
        if tools:
            document["tools"] = list(tools)
        (tmp_path / "evals/evals.json").write_text(json.dumps(document | keys))
        return load_suite(tmp_path / "evals/evals.json")

    return load


class Caller:
    def __init__(self, suite):
        self.environment = environment_for(suite, suite.cases[0])

    def __getattr__(self, name):
        return getattr(self.environment, name)

    def __call__(self, tool, /, **params):
        return asyncio.run(self.answer(tool, params))

    async def answer(self, tool, params):
        [call] = await self.environment.call(tool, params)
        return call


@pytest.fixture
def mocks_of(suite_of):
    """That case's mocks, callable as `mocks("tool", title="x")`."""
    made = []

    def build(*tools, **keys):
        suite = suite_of(*tools, **keys)
        made.append(Caller(suite))
        return made[-1]

    yield build
    for mocks in made:
        mocks.close()
