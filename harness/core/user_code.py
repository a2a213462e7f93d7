"""Users' own Python, mock handlers and checks: loaded by path, and called under a time limit."""

import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from harness.core.errors import HarnessError
from harness.core.files import digest, read_text
from harness.core.stdout import print_to_stderr

DEFAULT_SECONDS = 10.0

T = TypeVar("T")


def load_module(path: Path) -> ModuleType:
    """Run a file once for each version of its text, under a name that shadows nothing."""
    source = read_text(path)
    name = "_harness_user_" + digest([str(path), source])
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(path))
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, loader))
        vars(module).update(__file__=str(path), print=print_to_stderr)
        try:
            exec(compile(source, path, "exec"), module.__dict__)
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            what = f"the file failed to load: {describe_crash(error)}"
            raise HarnessError(what, where=path) from None
    return sys.modules[name]


def describe_crash(error: BaseException) -> str:
    """An exception from people's own code in one line, with the place that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    located = frames and not isinstance(error, SyntaxError)
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if located else ""
    return f"{type(error).__name__}: {error}{place}"


@contextmanager
def call_in_thread(call: Callable[[], T]) -> Iterator[Future[T]]:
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
