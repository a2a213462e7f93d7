"""Loading heavy and optional libraries."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from harness.core.errors import HarnessError

_may_freeze = False


def tune_gc_for_command() -> None:
    """For the `harness` command only: a library leaves its caller's objects to the collector."""
    global _may_freeze
    _may_freeze = True
    gc.set_threshold(500_000, 50, 100)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the garbage collector, which otherwise takes 40% of an SDK's import."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _may_freeze:
            # Or the next collections would walk them all the same.
            gc.freeze()
        if was_enabled:
            gc.enable()


# The package that shows an extra to be installed, where it has another name.
_EXTRA_PACKAGES = {"bedrock": "boto3", "vertex": "google.auth"}


def require_extra(extra: str | None, feature: str) -> None:
    """Raise unless the package of this extra is installed."""
    if extra and not _is_installed(_EXTRA_PACKAGES.get(extra, extra.replace("-", "_"))):
        package = _EXTRA_PACKAGES.get(extra, extra)
        raise HarnessError(
            f"{feature} needs the {package} package, which is not installed.",
            mend=f"Install it: pip install 'toolcall-harness[{extra}]'\n"
            f"  With pipx or uv tool, install again from your clone, as '.[{extra}]'.",
        )


def _is_installed(package: str) -> bool:
    parent = package.rpartition(".")[0]
    return (not parent or _is_installed(parent)) and find_spec(package) is not None
