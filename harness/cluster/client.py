"""The caller's side of a trial: it hands out the work, governs each request, and saves."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from harness.cluster.bundle import pack
from harness.cluster.protocol import (
    Ask,
    Assignment,
    Finish,
    Hello,
    ModelName,
    Order,
    Outcome,
    Send,
)
from harness.cluster.tasks import ClusterError, Errands
from harness.cluster.transport import Channel
from harness.config.settings import Settings
from harness.core.errors import HarnessError, TrialError
from harness.core.model import Chat, Model, ModelError, Setup, Traits
from harness.core.suite import Suite
from harness.core.trace import Ending, Message, Reply, ToolAnswer, UserMessage
from harness.scheduling.progress import Progress
from harness.scheduling.retry import SupervisedModel
from harness.storage.outputs import Outputs
from harness.trial.loop import Trial
from harness.trial.trial import filled


class Cluster:
    def __init__(self, address: str, progress: Progress) -> None:
        self._errands = Errands(address, progress)
        self._names: dict[str, ModelName] = {}
        # Suites are kept alive, since their parcels are found by identity.
        self._packed: dict[int, tuple[Suite, str]] = {}
        self._parcels: dict[str, bytes] = {}

    async def open(self) -> None:
        await self._errands.open()

    async def close(self) -> None:
        await self._errands.close()

    async def adopt(self, name: str, model: Model, suite: Suite, settings: Settings) -> Model:
        """The model as a worker finds it, so that the caller needs no key."""
        wanted = ModelName(name, self._parcel(suite))

        async def serve(channel: Channel, hello: Hello) -> Traits:
            channel.send(Order(settings, self._lacking(hello, wanted.parcel), wanted))
            answer = await channel.inbox.get()
            if isinstance(answer, Traits):
                return answer
            what = answer.what if isinstance(answer, HarnessError) else str(answer)
            raise HarnessError(what, where=f"the worker at {hello.address}", mend=answer.mend)

        try:
            traits = await self._errands.attend(serve)
        except ClusterError as error:
            raise HarnessError(str(error), where="--cluster", mend=error.mend) from None
        named = settings.project.models.get(name)
        if traits.concurrency and not (named and named.concurrency):
            # The defaults for Claude Code and local servers are what one machine can bear.
            traits.concurrency *= len({urlsplit(w).hostname for w in self._errands.workers}) or 1
        self._names[name] = ModelName(name, wanted.parcel, traits.info.id)
        return _Adopted(model, traits)

    async def play(
        self,
        trial: Trial,
        model: SupervisedModel,
        user_model: SupervisedModel | None,
        outputs: Outputs,
        saved: Sequence[Message],
    ) -> Ending:
        """As `conversation.play`, which a worker runs."""
        messages = list(saved)
        names = self._names[model.name], self._names[user_model.name] if user_model else None
        parcel, folder = self._parcel(trial.suite), str(Path(outputs.folder).absolute())

        async def serve(channel: Channel, hello: Hello) -> Finish:
            model.raise_if_futile()
            if messages and not model.traits.resumable:
                messages.clear()
                outputs.rewind(messages)
            work = _assignment(trial, parcel, folder, *names, messages)
            needed = [parcel, *(name.parcel for name in names if name)]
            channel.send(Order(trial.settings, self._lacking(hello, *needed), work))
            return await _Relay(channel, outputs, messages).follow(model, user_model, hello.address)

        try:
            model.raise_if_futile()
            finish = await self._errands.attend(serve)
        except TrialError as error:
            finish = Finish(Ending(outcome="error", reason=str(error)), None, None)
        outputs.finish(finish.ending, finish.response, finish.memory)
        return finish.ending

    def _parcel(self, suite: Suite) -> str:
        if id(suite) not in self._packed:
            digest, parcel = pack(suite)
            self._packed[id(suite)], self._parcels[digest] = (suite, digest), parcel
        return self._packed[id(suite)][1]

    def _lacking(self, hello: Hello, *digests: str) -> dict[str, bytes]:
        return {digest: self._parcels[digest] for digest in digests if digest not in hello.parcels}


def _assignment(
    trial: Trial,
    parcel: str,
    folder: str,
    model: ModelName,
    user_model: ModelName | None,
    saved: list[Message],
) -> Assignment:
    """Paths are filled in here, so that the model reads the same words on every worker."""
    texts = (trial.prompt, trial.case.prompt, *trial.case.turns)
    prompt, first, *turns = (filled(text, trial.suite, trial.case, folder) for text in texts)
    case = trial.case.model_copy(update={"prompt": first, "turns": turns})
    return Assignment(parcel, case, trial.sample, prompt, folder, model, user_model, saved)


class _Relay:
    """Follows one worker through one trial."""

    def __init__(self, channel: Channel, outputs: Outputs, messages: list[Message]) -> None:
        self._channel = channel
        self._outputs = outputs
        self._messages = messages
        self._tries = count()

    async def follow(
        self, model: SupervisedModel, user_model: SupervisedModel | None, address: str
    ) -> Finish:
        while True:
            match await self._channel.inbox.get():
                case UserMessage() | ToolAnswer() as message:
                    self._save(message)
                case Ask() as ask:
                    await self._govern(ask, user_model if ask.is_user and user_model else model)
                case Finish() as finish:
                    return finish
                case Exception() as error:
                    raise ClusterError(f"the worker at {address}: {error}")

    async def _govern(self, ask: Ask, model: SupervisedModel) -> None:
        self._traits = model.traits
        try:
            reply = await model.reply(self, ask.cache_key, self._messages)
        except TrialError as error:
            self._channel.send(error)
            return
        # Saved before it goes back: the worker may die, and this reply is paid for.
        if not ask.is_user:
            self._save(reply)
        self._channel.send(reply)

    async def reply(self, history: Sequence[Message]) -> Reply:
        """One try, which the worker makes."""
        number = next(self._tries)
        self._channel.send(Send(number))
        outcome: Outcome = await self._channel.inbox.get()
        # A try that we had given up on may still be reported.
        while outcome.number != number:
            outcome = await self._channel.inbox.get()
        self._traits.limits = outcome.limits or self._traits.limits
        if isinstance(outcome.result, ModelError):
            raise outcome.result
        return outcome.result

    def _save(self, message: Message) -> None:
        self._outputs.record(message)
        self._messages.append(message)


@dataclass
class _Adopted:
    """A worker's model. It is connected here only if the caller asks it something, as a judge."""

    model: Model
    traits: Traits

    def __post_init__(self) -> None:
        self._connected: asyncio.Task[None] | None = None
        self.model.traits = self.traits

    async def connect(self) -> None:
        pass

    async def close(self) -> None:
        await self.model.close()

    @asynccontextmanager
    async def chat(self, setup: Setup) -> AsyncIterator[Chat]:
        self._connected = self._connected or asyncio.create_task(self.model.connect())
        await self._connected
        async with self.model.chat(setup) as chat:
            yield chat
