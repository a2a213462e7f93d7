"""How a command ends. Ctrl-C, SIGTERM and SIGHUP all stop it in the same way."""

import atexit
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_received: list[int] = []
_exits: list[SystemExit] = []


def exit_on_stop() -> None:
    """Exit at once on a signal, while there is nothing to save and no handler for an exception."""
    _handle([signal.SIGINT, *_STOPS], _exit)


def interrupt_on_stop() -> None:
    """Have each of them raise KeyboardInterrupt, or cancel the task of `asyncio.run`."""
    _handle([signal.SIGINT], signal.default_int_handler)
    _handle(_STOPS, _interrupt)


def _handle(numbers: list[int], handler: Callable[[int, FrameType | None], object]) -> None:
    for number in numbers:
        # As under nohup.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def _exit(number: int, _frame: FrameType | None) -> None:
    with suppress(OSError):
        os.write(2, b"Interrupted.\n")
    if number != signal.SIGINT:
        _received.append(number)
    _end_by_signal()
    os._exit(130)


def leave_with(end: SystemExit) -> None:
    """Have the process end with this code as soon as the other exit handlers have run."""
    # Its traceback holds the command's results, which would otherwise be freed one by one.
    _exits.append(end)


@atexit.register
def _end() -> None:
    """Last of all. It spares the interpreter taking every module apart."""
    _end_by_signal()
    for code in (end.code for end in _exits if isinstance(end.code, int)):
        # Output that can't be written is left for the interpreter to report.
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)


def _end_by_signal() -> None:
    """So that whoever sent SIGTERM or SIGHUP sees that it ended us."""
    for number in _received:
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)


def _interrupt(number: int, frame: FrameType | None) -> None:
    _received.append(number)
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    (on_ctrl_c if callable(on_ctrl_c) else signal.default_int_handler)(signal.SIGINT, frame)
