"""The client's Dask tasks: each is served, and served again if its worker dies."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError

from harness.cluster.transport import Channel, Hello, Transport
from harness.cluster.worker import run_task, task_key
from harness.core.errors import HarnessError, TrialError
from harness.scheduling.progress import Progress
from harness.version import __version__

CONNECT_SECONDS = 10
POLL_SECONDS = 0.3
# A cluster that scales from nothing, or replaces its workers, gets this long to find one.
NO_WORKER_SECONDS = 60
SAME_INSTALL = f"Install toolcall-harness {__version__} on the scheduler and on every worker."
_SCHEDULER_LOST = "the cluster's scheduler was lost."

T = TypeVar("T")
Serve = Callable[[Channel, Hello], Coroutine[Any, Any, T]]


class ClusterError(TrialError):
    """The cluster could not run a trial, which is then neither a pass nor a fail."""

    def __init__(self, what: str, mend: str | None = None) -> None:
        super().__init__(what)
        self.mend = mend


@dataclass
class _Task:
    serve: Serve[Any]
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    # The worker that holds it, and our side of the talk with that worker.
    address: str | None = None
    serving: asyncio.Task[None] | None = None

    def fail(self, error: Exception) -> None:
        if not self.result.done():
            self.result.set_exception(error)

    def drop_worker(self) -> None:
        if self.serving:
            self.serving.cancel()

    async def talk(self, channel: Channel, hello: Hello) -> None:
        try:
            if hello.version != __version__:
                raise ClusterError(f"{hello.address} has version {hello.version}.", SAME_INSTALL)
            self.result.set_result(await self.serve(channel, hello))
        except Exception as error:
            self.fail(error)
        finally:
            channel.close()


class TaskPool:
    """The connection to the scheduler. It submits tasks and watches for lost workers."""

    def __init__(self, address: str, progress: Progress) -> None:
        self.workers: list[str] = []
        self._address = address
        self._progress = progress
        self._tasks: dict[str, _Task] = {}
        # Why no task can run any more, and how to fix that.
        self._lost: tuple[str, str | None] | None = None

    async def open(self) -> None:
        # It would print tracebacks for what we report in a line, such as a lost scheduler.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            # With no address, Dask would start a cluster of its own.
            if not self._address.strip():
                raise ValueError("the address is empty")
            self._client = await Client(
                self._address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS
            )
        except (OSError, ValueError, TypeError) as error:
            raise HarnessError(
                f"no Dask scheduler answers at {self._address} ({error.__cause__ or error}).",
                where="--cluster",
                mend="Give the address that `dask scheduler` prints, such as tcp://10.0.0.5:8786",
            ) from None
        self._transport = Transport(self._client, self._greet)
        self._running = asyncio.create_task(self._run())

    async def close(self) -> None:
        """The scheduler then lets go of our tasks, and the workers see that and stop."""
        self._running.cancel()
        await asyncio.wait([self._running])
        await self._client.close()

    async def run_task(self, serve: Serve[T]) -> T:
        """Start a task, and `serve` its worker, and any worker that replaces that one.

        Raises ClusterError where the cluster cannot run it.
        """
        if self._lost:
            raise ClusterError(*self._lost)
        name = uuid4().hex
        task = self._tasks[name] = _Task(serve)
        future = self._client.submit(run_task, self._transport.name, name, key=task_key(name))
        watching = asyncio.create_task(_watch_task(future, task))
        try:
            result: T = await task.result
            return result
        finally:
            del self._tasks[name]
            task.drop_worker()
            watching.cancel()
            future.release()

    def _greet(self, channel: Channel, hello: Hello) -> None:
        if (task := self._tasks.get(hello.task_id)) and not task.result.done():
            task.drop_worker()
            task.address = hello.address
            task.serving = asyncio.create_task(task.talk(channel, hello))

    async def _run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                carrying = group.create_task(self._transport.run())
                await self._watch_workers()
                carrying.cancel()
            what = f"the cluster has had no workers for {NO_WORKER_SECONDS} s."
            self._lost = what, "Start one with `dask worker`."
        except ExceptionGroup:
            self._lost = _SCHEDULER_LOST, None
        for task in self._tasks.values():
            task.fail(ClusterError(*self._lost))

    async def _watch_workers(self) -> None:
        """Returns once there have long been no workers. A dead worker's permit is released at
        once, since every live one may be waiting for it."""
        waited = 0.0
        while waited < NO_WORKER_SECONDS:
            held = [(task.address, task.serving) for task in self._tasks.values()]
            workers = await self._client.nthreads()
            self.workers = list(workers)
            for address, serving in held:
                if serving and address not in workers:
                    serving.cancel()
            waited = waited + POLL_SECONDS if held and not workers else 0
            if waited:
                self._progress.waiting("cluster", "it has no workers", NO_WORKER_SECONDS - waited)
            await asyncio.sleep(POLL_SECONDS)


async def _watch_task(future: Future[None], task: _Task) -> None:
    try:
        await future
    except KilledWorker:
        task.fail(ClusterError("one worker after another died while it held this trial."))
    except FutureCancelledError:
        task.fail(ClusterError(_SCHEDULER_LOST))
    except Exception as error:
        task.fail(ClusterError(f"the cluster could not run a task: {error!r}", SAME_INSTALL))
