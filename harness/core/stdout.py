"""Standard output, which holds a command's results and nothing that users' code prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from harness.core.files import encode

_STDOUT, _STDERR = 1, 2


@contextmanager
def prints_aside() -> Iterator[None]:
    """By descriptor, so that it also holds for a library or a process that they use."""
    sys.stdout.flush()
    real = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        finally:
            os.dup2(real, _STDOUT)
            os.close(real)


def print_json(text: str) -> None:
    """JSON is UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(text + "\n"))
    sys.stdout.buffer.flush()
