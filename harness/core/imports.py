"""Loading heavy libraries quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from harness.core.errors import missing_extra


@contextmanager
def gc_paused() -> Iterator[None]:
    """An SDK makes a great many objects and no garbage: collecting is 40% of its import."""
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            # Or the next collections would walk them all the same.
            gc.freeze()
        if was_enabled:
            gc.enable()


def require_extra(extra: str, feature: str) -> None:
    if find_spec(extra.replace("-", "_")) is None:
        raise missing_extra(extra, feature)
