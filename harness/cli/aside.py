"""Keeps standard output for results while people's own handlers and graders run."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
