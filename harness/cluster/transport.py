"""What a worker and the client say to each other, and how. None of it holds a key.

Messages go through queues on the scheduler. A process has one, however many trials it holds: a
waiting read takes one of Dask's pooled connections, so one per trial could leave none to write.
"""

import asyncio
import pickle
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from distributed import Client, Queue

from harness.config.settings import Settings
from harness.core.model import ModelError, RateLimits
from harness.core.suite import Case
from harness.core.trace import Ending, Message, Reply, Snapshot
from harness.scheduling.meter import Claim
from harness.storage.manifest import Column


@dataclass
class Hello:
    """From a worker that takes up a task, perhaps in place of one that died."""

    task_id: str
    address: str
    version: str
    # The digests of the bundles that it has already.
    bundles: set[str]


@dataclass(frozen=True)
class ModelName:
    """A model for a worker to connect. Ordered alone, it is answered with a ModelInfo."""

    name: str
    # The digest of the suite that holds its script, if it is scripted.
    bundle: str
    # What the name meant when the run began.
    id: str | None = None


@dataclass
class Order:
    """The client's answer to Hello."""

    settings: Settings
    bundles: dict[str, bytes]
    work: "ModelName | TrialOrder"


@dataclass
class TrialOrder:
    """A trial, and where it stands."""

    bundle: str
    case: Case
    sample: int
    column: Column
    folder: str
    model: ModelName
    user_model: ModelName | None
    saved: list[Message]


@dataclass
class PermitRequest:
    """A worker wants a reply. It gets a SendRequest for each try, then the Reply or the error."""

    is_user: bool
    cache_key: int
    claim: Claim


@dataclass
class SendRequest:
    """The client's go-ahead for one try, which a TryResult answers."""

    number: int


@dataclass
class TryResult:
    """How one try went."""

    number: int
    result: Reply | ModelError
    limits: RateLimits


@dataclass
class Finish:
    """A worker's last message about a trial."""

    ending: Ending
    response: str | None
    snapshot: Snapshot | None


_GOODBYE_SECONDS = 1


class Channel:
    """One attempt at one task, from either end. Messages arrive in the order of sending."""

    def __init__(self, transport: "Transport", peer: str, name: str) -> None:
        self.inbox: asyncio.Queue[Any] = asyncio.Queue()
        self._transport = transport
        self._peer = peer
        self._name = name
        transport.channels[name] = self

    def send(self, message: object) -> None:
        self._transport.post(self._peer, self._name, message)

    def close(self) -> None:
        del self._transport.channels[self._name]


class Transport:
    """Carries all of a process's channels over its one Dask queue, in batches."""

    def __init__(
        self, client: Client, on_hello: Callable[[Channel, Hello], None] | None = None
    ) -> None:
        self.name = f"harness-{uuid4().hex}"
        self.channels: dict[str, Channel] = {}
        self._client = client
        self._on_hello = on_hello
        self._queues: dict[str, Queue] = {}
        self._outbox: defaultdict[str, list[bytes]] = defaultdict(list)
        self._has_outgoing = asyncio.Event()

    def post(self, peer: str, channel: str, message: object) -> None:
        self._outbox[peer].append(pickle.dumps((self.name, channel, message)))
        self._has_outgoing.set()

    async def run(self) -> None:
        """Carry messages until cancelled, or until the scheduler is lost."""
        own = await self._queue(self.name)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._read(own))
                group.create_task(self._write())
        finally:
            # The scheduler would go on waiting, on behalf of our last read.
            with suppress(Exception):
                await asyncio.wait_for(own.put([]), _GOODBYE_SECONDS)

    async def _queue(self, name: str) -> Queue:
        if name not in self._queues:
            self._queues[name] = await Queue(name, self._client)
        return self._queues[name]

    async def _read(self, queue: Queue) -> None:
        while True:
            for batch in [await queue.get(), *await queue.get(batch=True)]:
                for peer, channel, message in map(pickle.loads, batch):
                    if channel in self.channels:
                        self.channels[channel].inbox.put_nowait(message)
                    elif self._on_hello and isinstance(message, Hello):
                        self._on_hello(Channel(self, peer, channel), message)

    async def _write(self) -> None:
        while await self._has_outgoing.wait():
            self._has_outgoing.clear()
            batches, self._outbox = self._outbox, defaultdict(list)
            await asyncio.gather(*(self._put(peer, batch) for peer, batch in batches.items()))

    async def _put(self, peer: str, batch: list[bytes]) -> None:
        await (await self._queue(peer)).put(batch)
