"""Share a long list of our own work among the processor's cores.

The list is cut into chunks, whose numbers wait in a pipe. This process and its forks each take the
next number when they are free, so all end together, however uneven the items are.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from math import ceil
from typing import BinaryIO, TypeVar

from harness.workers.forks import forked, usable_cores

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
    meanwhile: Iterable[Callable[[], object]] = (),
    most_cores: int = MAX_CORES,
) -> list[R]:
    """The results of `work` on chunks of the items, joined in order.

    On several cores, `work` must run no users' code and have no other effect. This process takes
    the steps of `meanwhile` first, while its forks make a start.
    """
    cores = max(min(usable_cores(), most_cores, len(items) // LEAST_SHARE), 1)
    # What the work loads on first use is then loaded once, and not on each core.
    first = work(items[:1])
    chunks = list(_chunks(items[1:], cores))
    with ExitStack() as stack:
        waiting = stack.enter_context(_queue(len(chunks)))

        def take_chunks() -> dict[int, list[R]]:
            taken = iter(lambda: waiting.read(1), b"")
            return {number: work(chunks[number]) for [number] in taken}

        forks = [stack.enter_context(forked([take_chunks])) for _ in range(cores - 1)]
        for step in meanwhile:
            step()
        done = take_chunks()
        for fork in forks:
            done |= next(fork, {})
    # A fork may have failed or been killed. If the work itself raised there, it now does so here.
    return first + [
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


def _queue(count: int) -> BinaryIO:
    """A pipe with the numbers below `count`. With no buffer, each is read by one process only."""
    reading, writing = os.pipe()
    with open(writing, "wb") as sink:
        sink.write(bytes(range(count)))
    return open(reading, "rb", buffering=0)
