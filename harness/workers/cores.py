"""Share a long list of our own work among the processor's cores.

The list is cut into chunks, whose numbers wait in a pipe. This process and its forks each take the
next number when they are free, so all end together, however uneven the items are.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from math import ceil
from typing import BinaryIO, TypeVar

from harness.core.imports import is_command

T = TypeVar("T")
R = TypeVar("R")

# A smaller share takes less time than a fork and the copying of its pages.
LEAST_SHARE = 200
MAX_CORES = 8
# Larger chunks are quicker, and smaller ones at the end let the cores finish together.
_CHUNK_SIZES = 8, 96
# A chunk's number is one byte, so a very long list has larger chunks than those.
_MAX_CHUNKS = 256


def map_on_cores(
    work: Callable[[Sequence[T]], list[R]],
    items: Sequence[T],
    meanwhile: Callable[[], object] = lambda: None,
    most_cores: int = MAX_CORES,
) -> list[R]:
    """The results of `work` on chunks of the items, joined in order.

    On several cores, `work` must run no users' code and have no other effect. This process calls
    `meanwhile` first, while its forks make a start.
    """
    cores = max(min(_usable_cores(), most_cores, len(items) // LEAST_SHARE), 1)
    chunks = list(_chunks(items, cores))
    with ExitStack() as stack:
        waiting = stack.enter_context(_queue(len(chunks)))

        def take_chunks() -> dict[int, list[R]]:
            taken = iter(lambda: waiting.read(1), b"")
            return {number: work(chunks[number]) for [number] in taken}

        forks = [stack.enter_context(_forked(take_chunks)) for _ in range(cores - 1)]
        meanwhile()
        done = take_chunks()
        for fork in forks:
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.load(fork)
    # A fork may have failed or been killed. If the work itself raised there, it now does so here.
    return [
        one for n, chunk in enumerate(chunks) for one in (done[n] if n in done else work(chunk))
    ]


def _chunks(items: Sequence[T], cores: int) -> Iterator[Sequence[T]]:
    """Guided self-scheduling: each is a share of what is left."""
    least, most = _CHUNK_SIZES
    least, start = max(least, ceil(len(items) / _MAX_CHUNKS)), 0
    while start < len(items):
        size = max(min((len(items) - start) // (2 * cores), most), least)
        yield items[start : start + size]
        start += size


def _usable_cores() -> int:
    """One wherever a fork could inherit a held lock: beside threads, or in someone's program."""
    if sys.platform != "linux" or not is_command() or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0))


def _queue(count: int) -> BinaryIO:
    """A pipe with the numbers below `count`. With no buffer, each is read by one process only."""
    reading, writing = os.pipe()
    with open(writing, "wb") as sink:
        sink.write(bytes(range(count)))
    return open(reading, "rb", buffering=0)


@contextmanager
def _forked(job: Callable[[], object]) -> Iterator[BinaryIO]:
    """A pipe that brings what the job returns. The fork does not outlive the block."""
    reading, writing = os.pipe()
    with open(reading, "rb") as results, open(writing, "wb") as sink:
        try:
            child = os.fork()
        except OSError:
            child = None
        if child == 0:
            try:
                results.close()
                pickle.dump(job(), sink)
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
