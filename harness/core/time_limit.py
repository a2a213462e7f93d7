"""Call people's own Python so that one call which never returns stalls nothing else."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

DEFAULT_SECONDS = 10.0

T = TypeVar("T")


@contextmanager
def called_aside(call: Callable[[], T]) -> Iterator[Future[T]]:
    """The outcome to wait for. A call that is still running when the block ends is stopped."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            if not outcome.done():
                outcome.set_exception(error)

    # A daemon, unlike a pool's thread, is not waited for when the process ends.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield outcome
    finally:
        if not outcome.done():
            _interrupt(thread)


def _interrupt(thread: threading.Thread) -> None:
    """End a call that spins, which would otherwise take the interpreter from everything else."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
    )
