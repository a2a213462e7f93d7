"""The task that Dask runs: say hello to the client, and do what it orders."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from distributed import Client, Worker, get_worker

from harness.cluster.bundle import unpack
from harness.cluster.transport import (
    Channel,
    Finish,
    Hello,
    ModelName,
    Order,
    PermitRequest,
    SendRequest,
    Transport,
    TryResult,
)
from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.model import Chat, ChatConfig, Model, ModelError
from harness.core.suite import Suite
from harness.core.trace import Ending, Message, Reply, Snapshot
from harness.models.providers import create_model
from harness.scheduling.meter import Claims
from harness.scheduling.retry import cache_key, reply_in_time
from harness.trial.loop import ModelAgent, TrialSpec
from harness.version import __version__

POLL_SECONDS = 0.2
# A client's files and models are kept this long after its last task.
IDLE_SECONDS = 5

# By the client's queue name and the worker's address.
_sessions: dict[tuple[str, str], "_ClientSession"] = {}


def task_key(task_id: str) -> str:
    """Dask's key for a task, by which the worker looks up its state."""
    return f"harness-{task_id}"


async def run_task(client: str, task_id: str) -> None:
    """Runs on a worker, until the client's order is carried out or the task is cancelled."""
    worker = get_worker()
    key = client, worker.address
    session = _sessions[key] = _sessions.get(key) or _ClientSession(client, worker)
    work = asyncio.create_task(session.run_task(task_id))
    task = worker.state.tasks[task_key(task_id)]
    try:
        # Dask only marks a running task that nobody wants any more, as when its client is killed.
        while not work.done() and task.state != "cancelled":
            await asyncio.wait([work], timeout=POLL_SECONDS)
            if session.running.done():
                session.running.result()
        if work.done():
            work.result()
    finally:
        work.cancel()


class _ClientSession:
    """What one client's tasks share on this worker."""

    def __init__(self, client: str, worker: Worker) -> None:
        self._peer = client
        self._worker = worker
        self._suites: dict[str, Suite] = {}
        self._models: dict[tuple[str, str], Model] = {}
        self._connecting = asyncio.Lock()
        self._tasks = 0
        self._was_busy = True
        self._to_close = AsyncExitStack()
        self._folder = TemporaryDirectory(prefix="harness-", dir=worker.local_directory)
        self._client = Client(
            worker.scheduler.address,
            asynchronous=True,
            set_as_default=False,
            security=worker.security,
        )
        self._transport = Transport(self._client)
        self.running = asyncio.create_task(self._run())

    async def _run(self) -> None:
        async with self._to_close as to_close:
            to_close.enter_context(self._folder)
            try:
                await to_close.enter_async_context(self._client)
                async with asyncio.TaskGroup() as group:
                    carrying = group.create_task(self._transport.run())
                    await self._until_idle()
                    self._retire()
                    carrying.cancel()
            finally:
                self._retire()

    def _retire(self) -> None:
        if _sessions.get(key := (self._peer, self._worker.address)) is self:
            del _sessions[key]

    async def _until_idle(self) -> None:
        while self._tasks or self._was_busy:
            self._was_busy = False
            await asyncio.sleep(IDLE_SECONDS)

    async def run_task(self, task_id: str) -> None:
        channel = Channel(self._transport, self._peer, uuid4().hex)
        self._tasks += 1
        try:
            channel.send(Hello(task_id, self._worker.address, __version__, set(self._suites)))
            await self._carry_out(await channel.inbox.get(), channel)
        except (ModelError, HarnessError) as error:
            channel.send(error)
        finally:
            self._tasks -= 1
            self._was_busy = True
            channel.close()

    async def _carry_out(self, order: Order, channel: Channel) -> None:
        for digest in order.bundles.keys() - self._suites.keys():
            self._suites[digest] = unpack(order.bundles[digest], Path(self._folder.name, digest))
        work, settings = order.work, order.settings
        if isinstance(work, ModelName):
            channel.send((await self._model(work, settings)).info)
            return
        model = _PermittedModel(await self._model(work.model, settings), channel, settings.timeout)
        user = None
        if work.user_model:
            user = replace(model, model=await self._model(work.user_model, settings), is_user=True)
        suite = work.column.applied_to(self._suites[work.bundle])
        spec = TrialSpec(suite, work.case, work.sample, settings)
        await ModelAgent(model, user).play(spec, _RemoteWriter(work.folder, channel), work.saved)

    async def _model(self, wanted: ModelName, settings: Settings) -> Model:
        key = wanted.name, wanted.bundle
        async with self._connecting:
            if key not in self._models:
                model = create_model(wanted.name, settings, self._suites[wanted.bundle])
                self._to_close.push_async_callback(model.close)
                await model.connect()
                self._models[key] = model
        found = self._models[key].info.identity.id
        if wanted.id not in (None, found):
            raise ModelError(f"{wanted.name} is {found} here, and {wanted.id} in this run.")
        return self._models[key]


@dataclass
class _RemoteWriter:
    folder: str
    channel: Channel

    def record(self, *records: Message) -> None:
        for record in records:
            # The client saved each reply before it handed it back.
            if not isinstance(record, Reply):
                self.channel.send(record)

    def finish(self, ending: Ending, response: str | None, snapshot: Snapshot | None) -> None:
        self.channel.send(Finish(ending, response, snapshot))


@dataclass
class _PermittedModel:
    """A model, and its one chat, that sends a request only when the client says so."""

    model: Model
    channel: Channel
    timeout: float
    is_user: bool = False

    def __post_init__(self) -> None:
        self.info = self.model.info

    async def connect(self) -> None:
        """The session connects its models, and closes them."""

    close = connect

    @asynccontextmanager
    async def chat(self, config: ChatConfig) -> AsyncIterator[Chat]:
        self._cache_key, self._claims = cache_key(config), Claims(config)
        async with self.model.chat(config) as self._chat:
            yield self

    async def reply(self, history: Sequence[Message]) -> Reply:
        # Only the client knows whether there is a cap.
        claim = self._claims.next(history, is_capped=True)
        self.channel.send(PermitRequest(self.is_user, self._cache_key, claim))
        while isinstance(answer := await self.channel.inbox.get(), SendRequest):
            before = self.info.limits
            result: Reply | ModelError
            try:
                result = await reply_in_time(self._chat, history, self.timeout)
            except ModelError as error:
                result = error
            limits = {} if self.info.limits is before else self.info.limits
            self.channel.send(TryResult(answer.number, result, limits))
        if isinstance(answer, Reply):
            return answer
        raise answer
