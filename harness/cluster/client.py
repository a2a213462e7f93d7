"""The client's side of a trial: it hands out the work, permits each request, and saves."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from harness.cluster.bundle import pack
from harness.cluster.tasks import ClusterError, TaskPool
from harness.cluster.transport import (
    Channel,
    Finish,
    Hello,
    ModelName,
    Order,
    PermitRequest,
    SendRequest,
    TrialOrder,
    TryResult,
)
from harness.config.settings import Settings
from harness.core.errors import HarnessError, TrialError
from harness.core.model import Chat, ChatConfig, Model, ModelError, ModelInfo
from harness.core.suite import Suite, ToolFilter
from harness.core.trace import Ending, Message, Reply, ToolAnswer, UserMessage
from harness.scheduling.progress import Progress
from harness.scheduling.retry import Admission, ScheduledModel
from harness.storage.manifest import Column
from harness.storage.outputs import Outputs
from harness.trial.loop import Agent, TrialSpec
from harness.trial.trial import expand_placeholders


class Cluster:
    """Plays trials on Dask workers, while rate limits, retries and saving stay here."""

    def __init__(self, address: str, progress: Progress) -> None:
        self.tasks = TaskPool(address, progress)
        self.names: dict[str, ModelName] = {}
        self._bundles: dict[str, bytes] = {}

    async def open(self) -> None:
        await self.tasks.open()

    async def close(self) -> None:
        await self.tasks.close()

    async def adopt(self, name: str, model: Model, suite: Suite, settings: Settings) -> Model:
        """The model as a worker finds it, so that the client needs no key."""
        wanted = ModelName(name, self._bundle(suite))

        async def serve(channel: Channel, hello: Hello) -> ModelInfo:
            channel.send(Order(settings, self.lacking(hello, wanted.bundle), wanted))
            answer = await channel.inbox.get()
            if isinstance(answer, ModelInfo):
                return answer
            what = answer.what if isinstance(answer, HarnessError) else str(answer)
            raise HarnessError(what, where=f"the worker at {hello.address}", mend=answer.mend)

        try:
            info = await self.tasks.run_task(serve)
        except ClusterError as error:
            raise HarnessError(str(error), where="--cluster", mend=error.mend) from None
        named = settings.project.models.get(name)
        if info.concurrency and not (named and named.concurrency):
            # The defaults for Claude Code and local servers are what one machine can bear.
            info.concurrency *= len({urlsplit(w).hostname for w in self.tasks.workers}) or 1
        self.names[name] = ModelName(name, wanted.bundle, info.identity.id)
        return _Adopted(model, info)

    def agents_for(self, suite: Suite) -> Callable[[ScheduledModel, ScheduledModel | None], Agent]:
        """Makes the agent for a model and a simulated user, which must have been adopted."""
        return partial(_ClusterAgent, self, self._bundle(suite))

    def lacking(self, hello: Hello, *digests: str) -> dict[str, bytes]:
        return {digest: self._bundles[digest] for digest in digests if digest not in hello.bundles}

    def _bundle(self, suite: Suite) -> str:
        digest, bundle = pack(suite)
        self._bundles[digest] = bundle
        return digest


@dataclass(frozen=True)
class _ClusterAgent:
    """Has a worker run our loop, and relays what it does."""

    cluster: Cluster
    bundle: str
    model: ScheduledModel
    user_model: ScheduledModel | None

    async def play(self, spec: TrialSpec, outputs: Outputs, saved: Sequence[Message]) -> Ending:
        model, user, messages = self.model, self.user_model, list(saved)
        names = self.cluster.names[model.name], self.cluster.names[user.name] if user else None
        # Paths are filled in here, so that the model reads the same words on every worker.
        folder, case = str(Path(outputs.folder).absolute()), spec.case
        texts = (case.fill_prompt(spec.suite.prompt or ""), case.prompt, *case.turns)
        prompt, first, *turns = (expand_placeholders(t, spec.suite, case, folder) for t in texts)
        case = case.model_copy(update={"prompt": first, "turns": turns, "vars": {}})
        tools = spec.suite.tool_filter or ToolFilter()
        column = Column(label="", model="", prompt=prompt, tool_filter=tools)

        async def serve(channel: Channel, hello: Hello) -> Finish:
            model.raise_if_futile()
            if messages and not model.info.resumable:
                messages.clear()
                outputs.rewind(messages)
            work = TrialOrder(self.bundle, case, spec.sample, column, folder, *names, messages)
            needed = [self.bundle, *(name.bundle for name in names if name)]
            channel.send(Order(spec.settings, self.cluster.lacking(hello, *needed), work))
            relay = _Relay(channel, outputs, messages, spec.folder)
            try:
                return await relay.follow(model, user, hello.address)
            finally:
                model.abandon(relay.admissions[False])
                (user or model).abandon(relay.admissions[True])

        try:
            model.raise_if_futile()
            finish = await self.cluster.tasks.run_task(serve)
        except TrialError as error:
            finish = Finish(Ending(outcome="error", reason=str(error)), None, None)
        outputs.finish(finish.ending, finish.response, finish.snapshot)
        return finish.ending


@dataclass
class _Relay:
    """Follows one worker through one trial, and is the chat through which it is retried."""

    channel: Channel
    outputs: Outputs
    messages: list[Message]
    trial: str | None
    tries: int = 0

    def __post_init__(self) -> None:
        # By whether they are the simulated user's.
        self.admissions = {is_user: Admission(self) for is_user in (False, True)}

    async def follow(
        self, model: ScheduledModel, user: ScheduledModel | None, address: str
    ) -> Finish:
        while True:
            match await self.channel.inbox.get():
                case UserMessage() | ToolAnswer() as message:
                    self._save(message)
                case PermitRequest() as request:
                    await self._permit(request, user if request.is_user and user else model)
                case Finish() as finish:
                    return finish
                case Exception() as error:
                    raise ClusterError(f"the worker at {address}: {error}")

    async def _permit(self, request: PermitRequest, model: ScheduledModel) -> None:
        self._info = model.info
        most = request.claim.most if model.is_capped else None
        claim = replace(request.claim, trial=self.trial, most=most)
        try:
            admission = self.admissions[request.is_user]
            reply = await model.reply(admission, request.cache_key, self.messages, claim)
        except TrialError as error:
            self.channel.send(error)
            return
        # Saved before it goes back: the worker may die, and this reply is paid for.
        if not request.is_user:
            self._save(reply)
        self.channel.send(reply)

    async def reply(self, history: Sequence[Message]) -> Reply:
        """One try, which the worker makes."""
        self.tries += 1
        self.channel.send(SendRequest(self.tries))
        outcome: TryResult = await self.channel.inbox.get()
        # A try that we had given up on may still be reported.
        while outcome.number != self.tries:
            outcome = await self.channel.inbox.get()
        self._info.limits = outcome.limits or self._info.limits
        if isinstance(outcome.result, ModelError):
            raise outcome.result
        return outcome.result

    def _save(self, message: Message) -> None:
        self.outputs.record(message)
        self.messages.append(message)


@dataclass
class _Adopted:
    """A worker's model. It is connected here only if the client asks it something, as a judge."""

    model: Model
    info: ModelInfo

    def __post_init__(self) -> None:
        self._connected: asyncio.Task[None] | None = None
        self.model.info = self.info

    async def connect(self) -> None:
        pass

    async def close(self) -> None:
        await self.model.close()

    @asynccontextmanager
    async def chat(self, config: ChatConfig) -> AsyncIterator[Chat]:
        self._connected = self._connected or asyncio.create_task(self.model.connect())
        await self._connected
        async with self.model.chat(config) as chat:
            yield chat
