"""A model whose requests go in batches, so that the usual loop can drive a batched run.

Each conversation waits in `reply`. Once all that are open wait, as many of their requests as the
budget allows go out together. A batch is in the run's log, and each request in its ledger, before
anything is sent. So a resumed run collects the batches that were left, and a conversation that
asks for a reply which is in one of them is given that.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import count
from typing import Any, Self, TypeVar
from uuid import uuid4

from harness.core.files import encode
from harness.core.model import BatchApi, BatchChat, Chat, ChatConfig, ModelError
from harness.core.spending import Expense
from harness.core.text import display_path
from harness.core.trace import Message, Reply, Usage
from harness.scheduling.budget import Budget
from harness.scheduling.meter import Claim, Claims, Meter
from harness.scheduling.progress import Progress
from harness.scheduling.rate_limit import now
from harness.scheduling.retry import ATTEMPTS, MAX_RETRY_AFTER, ScheduledModel, backoff_seconds
from harness.storage.batch_log import BatchLog, SentBatch

T = TypeVar("T")

MAX_CONVERSATIONS = 10_000
# The batches that one request may go in: each can take a day.
MAX_BATCHES = 3
# Long enough for a trial that has ended to give its place to the next.
GATHER_SECONDS = 0.05
FIRST_POLL_SECONDS, MAX_POLL_SECONDS = 0.1, 30
# How far our clock may be ahead of the API's.
CLOCK_SKEW = timedelta(minutes=10)

# By a request's id. None: the batch was never made.
Results = dict[str, Any] | None


@dataclass(slots=True)
class _Request:
    key: str
    body: bytes
    depth: int
    reservation: Expense
    # The batch that it went in.
    sent: "asyncio.Future[SentBatch]" = field(default_factory=asyncio.Future)

    @property
    def id(self) -> str:
        return self.reservation.id or ""


class BatchedModel:
    """Stands in for a scheduled model during one run, inside `async with`."""

    def __init__(
        self,
        model: ScheduledModel,
        api: BatchApi,
        log: BatchLog,
        budget: Budget,
        progress: Progress,
        timeout: float,
    ) -> None:
        self.info = model.info
        self._model = model
        self._api = api
        self._log = log
        self._budget = budget
        self._progress = progress
        self._timeout = timeout
        self._meter = Meter(model.name, model.info, api.PRICE_SHARE)
        self._queue: list[_Request] = []
        # The conversations that may yet add a request to the next batch.
        self._busy = 0
        self._changed = asyncio.Event()
        self._dispatcher: asyncio.Task[None] | None = None
        # Of an earlier command: by a request's key, its batch and its id there.
        self._earlier: dict[str, tuple[SentBatch, str]] = {}
        self._results: dict[str, asyncio.Task[Results]] = {}
        self._known_ids: set[str | None] = set()

    async def __aenter__(self) -> Self:
        for batch in self._log.read():
            self._known_ids.add(batch.id)
            if batch.model != self._model.name:
                continue
            for id in batch.requests.keys() - batch.closed:
                self._earlier[batch.requests[id]] = batch, id
            if unpaid := list(filter(None, map(self._budget.reopen, batch.requests))):
                self._start(batch, self._collect(batch), unpaid)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def connect(self) -> None:
        """The model was connected before it was wrapped."""

    async def close(self) -> None:
        """Stop waiting. The batches go on at the API, for a resumed run to collect."""
        tasks = [*self._results.values(), *filter(None, [self._dispatcher])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    @asynccontextmanager
    async def chat(self, config: ChatConfig) -> AsyncIterator[Chat]:
        chat = _BatchedChat(self, self._api.chat(config), config.trial or "", Claims(config))
        with self._counted(+1):
            yield chat
        # It is in the transcript by now. If it was cut off, a resumed run must ask afresh.
        if chat.last:
            self._log.close(*chat.last)

    async def reply(self, chat: "_BatchedChat", history: Sequence[Message]) -> Reply:
        body, tries = chat.wire.request(history), 0
        key = sha256(encode(chat.trial) + body).hexdigest()[:32]
        while True:
            if not (place := self._earlier.pop(key, None)):
                claim = chat.claims.next(history, is_capped=True)
                place, tries = await self._send(key, body, claim, len(history)), tries + 1
            batch, id = place
            if batch.name not in self._results:
                self._start(batch, self._collect(batch), [])
            if (results := await asyncio.shield(self._results[batch.name])) is None:
                continue
            try:
                reply = chat.wire.read(results.pop(id, None))
            except ModelError as error:
                self._log.close(batch, id)
                if error.kind == "fatal":
                    self._model.stop(error)
                if error.kind not in ATTEMPTS:
                    raise
                if tries == MAX_BATCHES:
                    raise ModelError(f"{error} (tried in {tries} batches)") from None
            else:
                chat.last = place
                self._model.check_usage(reply)
                return reply

    @contextmanager
    def _counted(self, change: int) -> Iterator[None]:
        self._busy += change
        self._changed.set()
        try:
            yield
        finally:
            self._busy -= change
            self._changed.set()

    async def _send(self, key: str, body: bytes, claim: Claim, depth: int) -> tuple[SentBatch, str]:
        self._model.raise_if_futile()
        reservation = self._meter.reservation(claim)
        assert reservation
        self._queue.append(request := _Request(key, body, depth, reservation))
        if not self._dispatcher or self._dispatcher.done():
            self._dispatcher = asyncio.create_task(self._dispatch())
        with self._counted(-1):
            return await request.sent, request.id

    async def _dispatch(self) -> None:
        while self._queue:
            await self._until_all_wait()
            # Deeper conversations go first, so that the money buys whole trials.
            self._queue.sort(key=lambda request: -request.depth)
            try:
                self._model.raise_if_stopped()
                await self._budget.reserve(self._queue[0].reservation, self._queue[0].depth)
                taken = 1
                while taken < len(self._queue) and self._budget.try_reserve(
                    self._queue[taken].reservation
                ):
                    taken += 1
                for requests in self._parts(self._queue[:taken]):
                    self._submit(requests)
                del self._queue[:taken]
            except Exception as error:
                for request in self._queue:
                    if not request.sent.done():
                        request.sent.set_exception(error)
                self._queue.clear()

    async def _until_all_wait(self) -> None:
        while True:
            gathered = len(self._queue)
            await asyncio.sleep(GATHER_SECONDS)
            # Conversations start one by one, so the queue must also have stopped growing.
            if not self._busy and len(self._queue) == gathered:
                return
            while self._busy:
                self._changed.clear()
                await self._changed.wait()

    def _parts(self, requests: list[_Request]) -> list[list[_Request]]:
        parts: list[list[_Request]] = []
        size = 0
        for request in requests:
            size += len(request.body)
            if not parts or size > self._api.MAX_BYTES or len(parts[-1]) == self._api.MAX_REQUESTS:
                parts.append([])
                size = len(request.body)
            parts[-1].append(request)
        return parts

    def _submit(self, requests: list[_Request]) -> None:
        keys, sent = {request.id: request.key for request in requests}, datetime.now(UTC)
        batch = SentBatch(name=uuid4().hex[:8], model=self._model.name, sent=sent, requests=keys)
        self._log.add(batch)
        for request in requests:
            self._budget.write(request.reservation)
        bodies = {request.id: request.body for request in requests}
        self._start(batch, self._create(batch, bodies), [one.reservation for one in requests])
        for request in requests:
            if not request.sent.done():
                request.sent.set_result(batch)

    def _start(
        self, batch: SentBatch, work: Coroutine[None, None, Results], reservations: list[Expense]
    ) -> None:
        self._results[batch.name] = asyncio.create_task(self._paid(batch, work, reservations))

    async def _paid(
        self, batch: SentBatch, work: Awaitable[Results], reservations: list[Expense]
    ) -> Results:
        """A batch's results, once they are in the ledger. Without them its reservations stand."""
        try:
            results = await work
            if results is None:
                self._log.close(batch, *batch.requests)
            for held in reservations:
                usage = Usage() if results is None else self._api.usage(results.get(held.id or ""))
                claim = Claim(held.purpose, held.trial, held.most)
                is_final = usage is not None
                self._budget.record(self._meter.outcome(claim, held, usage, is_final=is_final))
            return results
        except ModelError as error:
            self._model.stop(error)
            for held in reservations:
                self._budget.record(held)
            raise
        finally:
            for held in reservations:
                self._budget.release(held)

    async def _create(self, batch: SentBatch, bodies: dict[str, bytes]) -> Results:
        for failures in count(1):
            try:
                id = await self._in_time(self._api.create(bodies))
            except ModelError as error:
                # The answer may have been lost on its way, and not the batch.
                if error.may_be_billed or (error.kind == "transient" and error.status):
                    await self._wait_to_retry(error, failures)
                    if (results := await self._collect(batch)) is not None:
                        return results
                elif failures < ATTEMPTS.get(error.kind, 0):
                    await self._wait_to_retry(error, failures)
                if failures >= ATTEMPTS.get(error.kind, 0):
                    self._model.stop(_refusal(error))
                    return None
            else:
                self._log.set_id(batch, id)
                self._known_ids.add(id)
                break
        return await self._collect(batch)

    async def _collect(self, batch: SentBatch) -> Results:
        self._model.has_batches = True
        if batch.id:
            return await self._results_of(batch.id, len(batch.requests))
        # We never heard its id, so it is known only by the ids of its requests.
        size, since = len(batch.requests), batch.sent - CLOCK_SKEW
        for id in await self._retried(lambda: self._api.find(size, since)):
            if id not in self._known_ids:
                results = await self._results_of(id, size)
                if results.keys() & batch.requests.keys():
                    self._log.set_id(batch, id)
                    self._known_ids.add(id)
                    return results
        return None

    async def _results_of(self, id: str, size: int) -> dict[str, Any]:
        began, waited = now(), 0.0
        try:
            while not await self._retried(lambda: self._api.has_ended(id)):
                self._progress.batch(self._model.name, id, size, waited)
                await asyncio.sleep(min(max(waited / 4, FIRST_POLL_SECONDS), MAX_POLL_SECONDS))
                waited = now() - began
            return await self._retried(lambda: self._api.results(id))
        except ModelError as error:
            mend = "Resume with the key that sent it. "
            mend += f"To pay for its requests again, remove {display_path(self._log.path)}."
            what = f"the batch {id} could not be collected: {error}"
            raise ModelError(what, "fatal", mend=mend) from None

    async def _retried(self, ask: Callable[[], Awaitable[T]]) -> T:
        """For the requests that cost nothing, and so outlast a long outage."""
        failures = 0
        while True:
            try:
                return await self._in_time(ask())
            except ModelError as error:
                failures += 1
                if error.kind not in ATTEMPTS or failures == ATTEMPTS["busy"]:
                    raise
                await self._wait_to_retry(error, failures)

    async def _wait_to_retry(self, error: ModelError, failures: int) -> None:
        delay = min(error.retry_after or backoff_seconds(failures), MAX_RETRY_AFTER)
        self._progress.waiting(self._model.name, str(error), delay)
        await asyncio.sleep(delay)

    async def _in_time(self, request: Awaitable[T]) -> T:
        try:
            return await asyncio.wait_for(request, self._timeout)
        except TimeoutError:
            what = f"no answer within {self._timeout:g} s"
            raise ModelError(what, "transient", may_be_billed=True) from None


@dataclass(slots=True)
class _BatchedChat:
    model: BatchedModel
    wire: BatchChat
    trial: str
    claims: Claims
    # The batch and the id of its latest reply.
    last: tuple[SentBatch, str] | None = None

    async def reply(self, history: Sequence[Message]) -> Reply:
        return await self.model.reply(self, history)


def _refusal(error: ModelError) -> ModelError:
    mend = (
        "This server takes no batches: run without --batch." if error.status in (404, 405) else None
    )
    return ModelError(f"the batch was not made: {error}", "fatal", mend=mend or error.mend)
