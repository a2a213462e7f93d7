"""Conversations with a policy on a simulated clock, so that minutes of pacing take no time."""

import asyncio
import random
import selectors
from contextlib import nullcontext, suppress
from types import SimpleNamespace

from harness.config.settings import Settings
from harness.core.model import ChatConfig, ModelError, ModelInfo
from harness.core.trace import Reply, Usage
from harness.models.api_errors import api_error, read_limits
from harness.models.providers import parse_model
from harness.scheduling.budget import Budget
from harness.scheduling.pool import run_concurrently
from harness.scheduling.progress import Progress
from harness.scheduling.retry import ScheduledModel
from harness.wire.anthropic import LIMIT_HEADER
from tests.loopback import Failure

STEPS = 3
ROUND_TRIP = 0.02


class _Clock(selectors.SelectSelector):
    time = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing will ever happen"
        self.time += timeout
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__(_Clock())

    def time(self):
        return self._selector.time


class _Model:
    def __init__(self, policy):
        self.info = ModelInfo()
        self._policy = policy
        self._spec = parse_model("haiku", Settings().project)
        self._header = LIMIT_HEADER

    def chat(self, config):
        return nullcontext(self)

    async def reply(self, history):
        await asyncio.sleep(ROUND_TRIP * random.random())
        outcome = await self._policy(SimpleNamespace(size=2400 + 800 * len(history)))
        await asyncio.sleep(ROUND_TRIP * random.random())
        self.info.limits = read_limits(outcome.headers, self._header) or self.info.limits
        if isinstance(outcome, Failure):
            raise api_error(outcome.status, outcome.message, self._spec, (), outcome.headers)
        return Reply(usage=Usage(**outcome.usage))


def simulate(policy, trials, *, clients=1, progress=None):
    """The number of conversations that reached their end, and the seconds that it all took."""
    finished = []

    async def client():
        model = ScheduledModel("m", _Model(policy), Settings(), Budget(), progress or Progress())

        async def converse(trial):
            history = []
            with suppress(ModelError):
                async with model.chat(ChatConfig("")) as chat:
                    for _ in range(STEPS):
                        history.append(await chat.reply(history))
                finished.append(trial)

        await run_concurrently(converse, [(list(range(trials)), model.concurrency)])

    async def run():
        await asyncio.gather(*(client() for _ in range(clients)))
        return len(finished), asyncio.get_running_loop().time()

    random.seed(0)
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(run())
