"""Forks of this process that do some of our own work on another core, and send back the results.

A fork only saves time. Whatever it fails to bring is done here, so errors are raised here too.
"""

import atexit
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, Generic, TypeVar

from harness.core.imports import is_command

R = TypeVar("R")

# The most that Linux allows by default. With less, a fork waits for its results to be read.
_PIPE_BYTES = 2**20
_is_fork = False
_killed: list[int] = []


def usable_cores() -> int:
    """One wherever a fork could inherit a held lock: beside threads, or in someone's program."""
    if sys.platform != "linux" or not is_command() or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0))


def leave_to_parent() -> None:
    """In a fork, give the work up. For a step that has effects, and so must be taken only once."""
    if _is_fork:
        os._exit(0)


class Task(Generic[R]):
    """Work with no effect but its result. It is done when that is first wanted, or `ahead`."""

    def __init__(self, work: Callable[[], R]) -> None:
        self._work = work
        self._results: list[R] = []
        self._arrivals: Iterator[tuple[Task[Any], Any]] = iter(())

    def result(self) -> R:
        while not self._results:
            task, result = next(self._arrivals, None) or (self, self._work())
            task._results.append(result)
        return self._results[0]


@contextmanager
def ahead(*tasks: Task[Any]) -> Iterator[None]:
    """Have another core do these tasks in turn during the block, if there is one."""
    if usable_cores() == 1:
        yield
        return
    with forked(task.result for task in tasks) as results:
        arrivals = zip(tasks, results, strict=False)
        for task in tasks:
            task._arrivals = arrivals
        yield


@contextmanager
def forked(jobs: Iterable[Callable[[], R]]) -> Iterator[Iterator[R]]:
    """What each job returns in a fork, up to the first that fails. The fork ends with the block."""
    from fcntl import F_SETPIPE_SZ, fcntl

    _reap()
    reading, writing = os.pipe()
    with open(reading, "rb") as source, open(writing, "wb") as sink:
        with suppress(OSError):
            fcntl(writing, F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            child = os.fork()
        except OSError:
            child = None
        if child == 0:
            source.close()
            _send(jobs, sink)
        sink.close()
        try:
            yield _received(source)
        finally:
            if child:
                # It is gone already where the caller has SIGCHLD ignored.
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                _killed.append(child)


@atexit.register
def _reap() -> None:
    """Put off until the next fork or the exit, as freeing a process's memory takes a while."""
    while _killed:
        with suppress(ChildProcessError):
            os.waitpid(_killed.pop(), 0)


def _send(jobs: Iterable[Callable[[], object]], sink: BinaryIO) -> None:
    global _is_fork
    try:
        _is_fork = True
        for job in jobs:
            pickle.dump(job(), sink)
            sink.flush()
    finally:
        os._exit(0)


def _received(source: BinaryIO) -> Iterator[Any]:
    with suppress(EOFError, pickle.UnpicklingError):
        while not source.closed:
            yield pickle.load(source)
