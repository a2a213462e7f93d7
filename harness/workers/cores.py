"""Share a long list of our own work among the processor's cores."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, TypeVar

from harness.core.imports import is_command

T = TypeVar("T")
R = TypeVar("R")

# A smaller share takes less time than a fork and the copying of its pages.
LEAST_SHARE = 200
MAX_CORES = 8


def map_on_cores(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` for each item, in order. It must run no users' code, and have no other effect."""
    count = max(min(_usable_cores(), len(items) // LEAST_SHARE), 1)
    shares = [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]
    with ExitStack() as forks:
        pipes = [forks.enter_context(_forked(work, share)) for share in shares[1:]]
        results = list(map(work, shares[0]))
        for share, pipe in zip(shares[1:], pipes, strict=True):
            try:
                results += pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                # The fork failed or was killed. If the work itself raises, it now does so here.
                results += map(work, share)
    return results


def _usable_cores() -> int:
    """One wherever a fork could inherit a held lock: beside threads, or in someone's program."""
    if sys.platform != "linux" or not is_command() or threading.active_count() > 1:
        return 1
    return min(len(os.sched_getaffinity(0)), MAX_CORES)


@contextmanager
def _forked(work: Callable[[T], R], share: Sequence[T]) -> Iterator[BinaryIO]:
    """A pipe that brings the share's results. The fork does not outlive the block."""
    reading, writing = os.pipe()
    with open(reading, "rb") as results, open(writing, "wb") as sink:
        try:
            child = os.fork()
        except OSError:
            child = None
        if child == 0:
            try:
                results.close()
                pickle.dump(list(map(work, share)), sink)
                sink.flush()
            finally:
                os._exit(0)
        sink.close()
        try:
            yield results
        finally:
            if child:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
