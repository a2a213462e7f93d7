"""Ends our child processes and removes our scratch folders, even if this process is killed.

The reaper is this file, run as a program. It is told on a pipe what to watch. The system closes
that pipe however we end, and the reaper then clears away whatever is still on its list.
"""

import atexit
import json
import os
import signal
import sys
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from subprocess import Popen

_reapers: "dict[int, Popen[bytes]]" = {}
_starting = Lock()


class Process(Protocol):
    """The leader of a process group."""

    pid: int

    def wait(self) -> object: ...


def start_process(command: list[str], **options: Any) -> "Popen[bytes]":
    """Start a process in a group of its own, which does not outlive us."""
    from subprocess import Popen

    _reaper()
    process = Popen(command, start_new_session=True, **options)
    watch(process.pid)
    return process


def kill_process(process: Process) -> None:
    """Kill a process that is watched, with all that it started."""
    _kill_group(process.pid)
    process.wait()
    forget(process.pid)


def watch(leftover: int | str) -> None:
    """Have a process group, by its id, or a folder cleared away when this process ends."""
    _tell(True, leftover)


def alone(pid: int) -> int:
    """The id by which to `watch` a single process, and not a process group."""
    return -pid


def forget(leftover: int | str) -> None:
    """Take something that is gone off the list."""
    _tell(False, leftover)


def _tell(is_watched: bool, leftover: int | str) -> None:
    pipe = _reaper().stdin
    assert pipe
    # The run can go on without a reaper that someone has killed.
    with suppress(OSError, ValueError):
        pipe.write(json.dumps([is_watched, leftover]).encode() + b"\n")


def _reaper() -> "Popen[bytes]":
    from subprocess import DEVNULL, PIPE, Popen

    with _starting:
        # A fork must not share its parent's list.
        if os.getpid() not in _reapers:
            needed = ("SYSTEMROOT", "LD_LIBRARY_PATH")
            _reapers[os.getpid()] = Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", __file__],
                bufsize=0,
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,
                env={name: os.environ[name] for name in needed if name in os.environ},
                start_new_session=True,
            )
        return _reapers[os.getpid()]


def _let_go() -> None:
    for reaper in _reapers.values():
        assert reaper.stdin
        reaper.stdin.close()


def _finish() -> None:
    _let_go()
    for reaper in _reapers.values():
        reaper.wait()


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(abs(leader), signal.SIGTERM)
        elif leader < 0:
            os.kill(-leader, signal.SIGKILL)
        else:
            os.killpg(leader, signal.SIGKILL)


def _reap() -> None:
    leftovers: set[int | str] = set()
    for is_watched, leftover in map(json.loads, sys.stdin):
        (leftovers.add if is_watched else leftovers.discard)(leftover)
    for group in leftovers:
        if isinstance(group, int):
            _kill_group(group)
    for folder in leftovers:
        if isinstance(folder, str):
            from shutil import rmtree

            rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _reap()
else:
    # Registered on import, so that it runs after the exit hooks of the modules that use it.
    atexit.register(_finish)
    if sys.platform != "win32":
        # Or a fork would hold the pipe open after our death.
        os.register_at_fork(after_in_child=_let_go)
