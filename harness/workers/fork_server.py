"""Start workers as forks of one small process, which takes a twentieth of a new interpreter.

The harness itself has threads and keys, so it is not forked for users' code. The server runs none.
It is asked on a socket to fork, with the worker's three pipes, or for a worker's exit status.
"""

import gc
import json
import os
import socket
from contextlib import suppress
from importlib import import_module
from threading import Lock
from time import monotonic, sleep
from typing import Any

from harness.workers import worker

_LONGEST_MESSAGE = 1024


def main() -> None:
    """Serve until the socket on standard input closes. In each fork, be a worker."""
    with socket.socket(fileno=os.dup(0)) as harness:
        pipes = _serve(harness)
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    if pipes:
        worker.main()


def _serve(harness: socket.socket) -> list[int]:
    """Returns in each fork, with its pipes."""
    while True:
        message, pipes, _, _ = socket.recv_fds(harness, _LONGEST_MESSAGE, 3)
        if not message:
            return []
        if pipes:
            import_module(json.loads(message))
            # Or a fork's first collection would copy every page.
            gc.freeze()
            if not (child := os.fork()):
                return pipes
            os.setpgid(child, child)
            for pipe in pipes:
                os.close(pipe)
            reply: int | None = child
        else:
            ended, status = os.waitpid(json.loads(message), os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if ended else None
        harness.sendall(json.dumps(reply).encode())


class ForkServer:
    """Starts the server process, and sends it requests."""

    def __init__(self, command: list[str], context: worker.Context) -> None:
        from subprocess import DEVNULL

        from harness.workers.reaper import start_process

        self.context = context
        self._socket, theirs = socket.socketpair()
        self._asking = Lock()
        with theirs:
            self.process = start_process(
                command, stdin=theirs, stdout=DEVNULL, env=context.environment
            )

    def ask(self, message: int | str, pipes: list[int]) -> Any:
        """Raises OSError or ValueError where the server is gone."""
        with self._asking:
            socket.send_fds(self._socket, [json.dumps(message).encode()], pipes)
            return json.loads(self._socket.recv(_LONGEST_MESSAGE))

    def close(self) -> None:
        self._socket.close()


class Fork:
    """A worker that has imported `module`, with as much of Popen as we use."""

    def __init__(self, server: ForkServer, module: str) -> None:
        from harness.workers.reaper import watch

        self._server = server
        self._polling = Lock()
        self.returncode: int | None = None
        (their_in, our_in), (our_out, their_out), (our_err, their_err) = (os.pipe() for _ in "012")
        self.stdin = os.fdopen(our_in, "wb")
        self.stdout, self.stderr = os.fdopen(our_out, "rb"), os.fdopen(our_err, "rb")
        try:
            self.pid: int = server.ask(module, [their_in, their_out, their_err])
        finally:
            for pipe in (their_in, their_out, their_err):
                os.close(pipe)
        watch(self.pid)

    def poll(self) -> int | None:
        with self._polling:
            if self.returncode is None:
                # Without the server there is no telling, so it is taken for killed.
                self.returncode = -9
                with suppress(OSError, ValueError):
                    self.returncode = self._server.ask(self.pid, [])
            return self.returncode

    def wait(self, timeout: float = 5) -> int | None:
        deadline = monotonic() + timeout
        while self.poll() is None and monotonic() < deadline:
            sleep(0.001)
        return self.returncode
