"""Standard output, which holds a command's results and nothing else."""

import os
import sys
from typing import TYPE_CHECKING, TextIO

from harness.core.files import encode
from harness.core.text import printable

if TYPE_CHECKING:
    from harness.core.record import Record

_reserved: TextIO | None = None


def reserve_stdout() -> None:
    """Send all that this process and its children print to standard error, except through here."""
    global _reserved
    real = sys.__stdout__
    if real is None or sys.stderr is None or sys.stdout is not real:
        return
    real.flush()
    _reserved = os.fdopen(os.dup(1), "w", encoding=real.encoding, errors=real.errors)
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def stdout() -> TextIO:
    """Where results go."""
    return _reserved or sys.stdout


def echo(text: str, *, err: bool = False) -> None:
    """Print a line for people. Text from users and models in it stays text."""
    print(printable(text), file=sys.stderr if err else stdout(), flush=True)


def print_data(text: str, end: str = "\n") -> None:
    """Print for programs: in UTF-8, whatever the terminal's encoding."""
    stdout().flush()
    stdout().buffer.write(encode(text + end))
    stdout().buffer.flush()


def print_json(record: "Record") -> None:
    """Print what `--json` asks for."""
    print_data(record.model_dump_json(indent=1))
