"""Standard output, which holds a command's results and nothing else."""

import os
import shutil
import sys
from typing import TYPE_CHECKING, TextIO

from harness.core.files import encode
from harness.core.text import WIDEST_PROSE, printable, wrap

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


def prose_width() -> int:
    """The terminal's width, up to what is easy to read."""
    return max(min(shutil.get_terminal_size().columns, WIDEST_PROSE), 20)


def echo(text: str, *, err: bool = False, verbatim: bool = False) -> None:
    """Print for people. Text from users and models in it stays text.

    On a terminal it is wrapped between words, unless it is to be copied `verbatim`.
    """
    stream, text = sys.stderr if err else stdout(), printable(text)
    if stream.isatty() and not verbatim:
        text = wrap(text, prose_width())
    print(text, file=stream, flush=True)


def print_data(text: str, end: str = "\n") -> None:
    """Print for programs: in UTF-8, whatever the terminal's encoding."""
    stdout().flush()
    stdout().buffer.write(encode(text + end))
    stdout().buffer.flush()


def print_json(record: "Record") -> None:
    """Print what `--json` asks for."""
    print_data(record.model_dump_json(indent=1))
