"""One worker process, from the harness's side. Keys are redacted from all that it sends back."""

import atexit
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from threading import Lock, Thread
from time import monotonic
from typing import IO, Any, cast

from harness.core.errors import HarnessError
from harness.core.secrets import (
    keyless_environment,
    model_keys,
    redact,
    redact_data,
)
from harness.core.text import map_strings, printable
from harness.workers import worker
from harness.workers.fork_server import Fork, ForkServer
from harness.workers.reaper import kill_process, start_process
from harness.workers.user_code import UserCodeError, UserCodeTimeoutError

LOAD_SECONDS = 30.0
_LONGEST_LINE = 2**20
# Unlike multiprocessing's start-up, this never imports the caller's main module.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from harness.workers.{} import main; main()"
)

# By the id of the process that started it, since a fork of ours needs its own.
_servers: dict[int, ForkServer] = {}
_starting = Lock()


def current_context() -> worker.Context:
    """This process's folder, import path and environment, less the model keys."""
    return worker.Context(os.getcwd(), list(map(str, sys.path)), keyless_environment())


def _start(context: worker.Context, module: str) -> tuple["Fork | Popen[bytes]", worker.Context]:
    """A new worker, and the context that it has."""

    def command(main: str) -> list[str]:
        return [sys.executable, "-P", "-c", _START.format(main), *context.import_path]

    if not hasattr(os, "fork"):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), PIPE)
        return start_process(command("worker"), env=context.environment, **pipes), context
    with _starting:
        server = _servers.get(os.getpid())
        if server is None or server.process.poll() is not None:
            server = _servers[os.getpid()] = ForkServer(command("fork_server"), context)
    return Fork(server, module), server.context


@atexit.register
def _stop_server() -> None:
    if server := _servers.get(os.getpid()):
        server.close()
        kill_process(server.process)


class WorkerProcess:
    """One thread makes the calls. Any other may kill it, or stop a call that is overdue."""

    def __init__(self, context: worker.Context, module: str) -> None:
        self._process, self._context = _start(context, module)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._loaded: set[object] = set()
        self._keys = model_keys()
        self._killing = Lock()
        self._is_killed = False
        # When the request in progress is due, and its time limit.
        self._due: tuple[float, float] | None = None
        # The file that it is loading, if that is what it is doing.
        self.loading: Path | None = None
        # How long the last call took there, without the time on the way.
        self.last_seconds = 0.0
        self._relay = Thread(target=self._relay_output, daemon=True)
        self._relay.start()

    @property
    def is_alive(self) -> bool:
        return not self._is_killed and self._process.poll() is None

    def prepare(self, context: worker.Context, keys: list[str], module: str, file: Path) -> None:
        """Make it ready for a call to a function of `module`, which uses the user's `file`."""
        self._keys = keys
        imports = module, file_version(file)
        self.loading = file
        try:
            if context != self._context:
                self.exchange(encode_call(worker.enter, context), LOAD_SECONDS)
                self._context = context
            if imports not in self._loaded:
                self.exchange(encode_call(worker.load, module, file), LOAD_SECONDS)
                self._loaded.add(imports)
                self.last_seconds = 0.0
        except UserCodeError as error:
            raise load_error(file, error) from None
        finally:
            self.loading = None

    def exchange(self, request: bytes, seconds: float) -> Any:
        """Send a request, and wait for its value."""
        self._due = monotonic() + seconds, seconds
        try:
            self._requests.write(request)
            self._requests.flush()
            line = self._replies.readline().decode()
            reply = json.loads(line)
        except (OSError, ValueError, RecursionError):
            raise UserCodeError(self._cause_of_death()) from None
        finally:
            self._due = None
        if "value" not in reply:
            reply = map_strings(reply, lambda text: redact(text, self._keys))
            if "crash" in reply:
                raise UserCodeError(f"crashed: {reply['crash']}")
            raise HarnessError(**reply["error"])
        self.last_seconds = reply["seconds"]
        if any(json.dumps(key)[1:-1] in line for key in self._keys if key):
            return map_strings(reply["value"], lambda text: redact_data(text, self._keys))
        return reply["value"]

    def overdue(self) -> Exception | None:
        """The error for the request in progress, if it is past its time limit."""
        if (due := self._due) and monotonic() > due[0]:
            return UserCodeTimeoutError(f"gave no answer within {due[1]:g} s")
        return None

    def kill(self) -> None:
        """End it and its children at once."""
        with self._killing:
            if not self._is_killed:
                self._is_killed = True
                kill_process(self._process)

    def close(self) -> None:
        """End it, with a moment to flush its files and run its exit hooks."""
        with suppress(OSError):
            self._requests.close()
        # Its output ends when it does, unless it has left a child behind.
        self._relay.join(1)
        self.kill()
        self._relay.join(1)
        self._replies.close()

    def _cause_of_death(self) -> str:
        with suppress(TimeoutExpired):
            self._process.wait(1)
        self.kill()
        if (status := self._process.returncode or 0) >= 0:
            return f"ended its process, with exit status {status}"
        return f"crashed: its process was ended by signal {-status}"

    def _relay_output(self) -> None:
        with cast(IO[bytes], self._process.stderr) as output:
            while line := output.readline(_LONGEST_LINE):
                text = redact(line.decode("utf-8", "replace"), self._keys).rstrip("\r\n")
                # The pipe must be drained even where there is nowhere to print.
                with suppress(OSError, ValueError, AttributeError):
                    sys.stderr.write(printable(text) + "\n")


def encode_call(function: Callable[..., Any], *arguments: Any) -> bytes:
    """A request for a worker to call one of our own top-level functions."""
    return pickle.dumps((function, arguments))


def file_version(file: Path) -> object:
    """A value that changes when the file is edited."""
    try:
        return file, file.stat().st_mtime_ns
    except OSError:
        return file


def load_error(file: Path, cause: Exception) -> HarnessError:
    """For a file whose top-level code hung or ended its process."""
    mend = "Its top-level code runs on import: move that work into a function."
    return HarnessError(f"the file failed to load: it {cause}.", where=file, mend=mend)
