"""Run users' Python in reusable worker processes, where it can't take the run down.

Calls wait in one queue. Each slot is a thread that takes them in turn to its own process, so a
call that hangs or dies costs only itself. A monitor thread stops the calls that are overdue, and
adds slots while the queue is slow to drain: quick calls all share one process.
"""

import atexit
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import Condition, Event, Thread
from time import monotonic, sleep
from typing import Any

from harness.core.secrets import model_keys
from harness.workers.forks import leave_to_parent
from harness.workers.process import (
    WorkerProcess,
    current_context,
    encode_call,
    file_version,
    load_error,
)
from harness.workers.worker import Context

MAX_WORKERS = 64
_IDLE_SECONDS = 60.0
_TICK_SECONDS = 0.005
# A shorter wait is not worth the memory and the imports of another process.
_BEARABLE_WAIT = 0.05


def call(function: Callable[..., Any], file: Path, *arguments: Any, seconds: float) -> Any:
    """The JSON value of `function(file, *arguments)`, run in a worker that has loaded `file`.

    `function` is a top-level function of ours. `seconds` leaves out waiting and loading.
    Raises HarnessError where the file does not load or `function` raises one, and else
    UserCodeError.
    """
    pool = _pool(os.getpid())
    job = pool.submit(function, file, arguments, seconds)
    try:
        while True:
            _raise_if_cancelled()
            with suppress(TimeoutError):
                return job.outcome.result(_BEARABLE_WAIT)
    finally:
        pool.cancel(job)


async def acall(function: Callable[..., Any], file: Path, *arguments: Any, seconds: float) -> Any:
    """As `call`, while other tasks go on."""
    import asyncio

    pool = _pool(os.getpid())
    job = pool.submit(function, file, arguments, seconds)
    try:
        return await asyncio.wrap_future(job.outcome)
    finally:
        pool.cancel(job)


def _raise_if_cancelled() -> None:
    """Under asyncio.run, Ctrl-C only cancels the task, which a blocking wait would not notice."""
    if asyncio := sys.modules.get("asyncio"):
        with suppress(RuntimeError):
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError


@dataclass(eq=False)
class _Job:
    request: bytes
    module: str
    file: Path
    seconds: float
    context: Context = field(default_factory=current_context)
    keys: list[str] = field(default_factory=model_keys)
    outcome: Future[Any] = field(default_factory=Future)

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.outcome.set_exception(error)


@dataclass(eq=False)
class _Slot:
    thread: Thread = field(init=False)
    process: WorkerProcess | None = None
    job: _Job | None = None
    # When its call began. None until the process has started and loaded the file.
    began: float | None = None


class _Pool:
    def __init__(self) -> None:
        self._changed = Condition()
        self._queue: deque[_Job] = deque()
        self._slots: list[_Slot] = []
        self._has_work = Event()
        self._is_closed = False
        self._last_outcome = 0.0
        # By a file and its version: until when it is not loaded again, and why.
        self._hung: dict[object, tuple[float, Exception]] = {}
        Thread(target=self._monitor, daemon=True).start()
        atexit.register(self._close)

    def submit(
        self, function: Callable[..., Any], file: Path, arguments: tuple[Any, ...], seconds: float
    ) -> _Job:
        job = _Job(encode_call(function, file, *arguments), function.__module__, file, seconds)
        with self._changed:
            # Or each rule that names the file would wait for it in turn.
            until, error = self._hung.get(file_version(file), (0, None))
            if error and monotonic() < until:
                raise error
            self._queue.append(job)
            if not self._slots:
                self._add_slot()
            self._changed.notify()
            self._has_work.set()
        return job

    def cancel(self, job: _Job) -> None:
        """Stop a job, unless it has its outcome."""
        if job.outcome.cancel():
            with self._changed:
                if job in self._queue:
                    self._queue.remove(job)
                for slot in [slot for slot in self._slots if slot.job is job]:
                    self._drop(slot)

    def _add_slot(self) -> None:
        slot = _Slot(job=self._queue.popleft())
        slot.thread = Thread(target=self._serve, args=[slot], daemon=True)
        self._slots.append(slot)
        slot.thread.start()

    def _drop(self, slot: _Slot) -> None:
        self._slots.remove(slot)
        if slot.process:
            slot.process.kill()

    def _serve(self, slot: _Slot) -> None:
        while job := slot.job:
            try:
                value, error = self._run(slot, job), None
            except Exception as raised:
                value, error = None, raised
            with self._changed:
                slot.job = slot.began = None
                self._last_outcome = monotonic()
                if error:
                    job.fail(error)
                else:
                    with suppress(InvalidStateError):
                        job.outcome.set_result(value)
                self._take_next(slot)
        if slot.process:
            slot.process.close()

    def _run(self, slot: _Slot, job: _Job) -> Any:
        if slot.process and not slot.process.is_alive:
            slot.process.close()
            slot.process = None
        process = slot.process = slot.process or WorkerProcess(job.context, job.module)
        if job.outcome.done():
            return None
        process.prepare(job.context, job.keys, job.module, job.file)
        slot.began = monotonic()
        return process.exchange(job.request, job.seconds)

    def _take_next(self, slot: _Slot) -> None:
        if slot in self._slots:
            self._changed.wait_for(lambda: self._queue or self._is_closed, _IDLE_SECONDS)
        if slot in self._slots:
            if self._queue:
                slot.job = self._queue.popleft()
            else:
                self._slots.remove(slot)

    def _monitor(self) -> None:
        while self._has_work.wait():
            sleep(_TICK_SECONDS)
            with self._changed:
                for slot in list(self._slots):
                    self._stop_if_overdue(slot)
                while self._queue and self._needs_another_slot():
                    self._add_slot()
                if not self._queue and not any(slot.job for slot in self._slots):
                    self._has_work.clear()

    def _stop_if_overdue(self, slot: _Slot) -> None:
        if slot.job and slot.process and (error := slot.process.overdue()):
            if file := slot.process.loading:
                error = load_error(file, error)
                self._hung[file_version(file)] = monotonic() + _IDLE_SECONDS, error
            self._drop(slot)
            slot.job.fail(error)

    def _needs_another_slot(self) -> bool:
        slots = self._slots
        if not slots:
            return True
        starting = sum(slot.began is None for slot in slots)
        if len(slots) >= MAX_WORKERS or starting >= (os.cpu_count() or 1):
            return False
        if not all(slot.job for slot in slots):
            return False
        # Every call in progress is a slow one, or may be.
        oldest = min((slot.began for slot in slots if slot.began), default=monotonic())
        if monotonic() - max(oldest, self._last_outcome) > _BEARABLE_WAIT:
            return True
        call_seconds = max(slot.process.last_seconds if slot.process else 0 for slot in slots)
        return call_seconds * len(self._queue) / len(slots) > _BEARABLE_WAIT

    def _close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._queue.clear()
            slots = list(self._slots)
            for slot in slots:
                if slot.job:
                    self._drop(slot)
            self._changed.notify_all()
        for slot in slots:
            slot.thread.join(3)


@cache
def _pool(owner: int) -> _Pool:
    """One for each `owner`, since a fork has none of its parent's threads."""
    leave_to_parent()
    return _Pool()
