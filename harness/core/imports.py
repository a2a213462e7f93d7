"""Loading heavy and optional libraries, and sparing them the garbage collector."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from harness.core.errors import HarnessError

# Python's defaults have the collector take a quarter of a large run.
_THRESHOLDS = 500_000, 50, 100
_PLUGIN_LOADER = "pydantic.plugin._loader"
_is_command = False


def tune_gc_for_command() -> None:
    """For the `harness` command only: a library leaves its caller's objects to the collector."""
    global _is_command
    _is_command = True
    gc.set_threshold(*_THRESHOLDS)


def skip_pydantic_plugins() -> None:
    """For the `harness` command only. Or pydantic reads every installed package's metadata."""
    if os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__") == "__all__":
        # Its loader would still import importlib.metadata, and with it zipfile and email.
        sys.modules.setdefault(_PLUGIN_LOADER, _NoPlugins(_PLUGIN_LOADER))


class _NoPlugins(ModuleType):
    """Stands in for pydantic's loader, unless some version asks more of it."""

    @staticmethod
    def get_plugins() -> tuple[()]:
        return ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(_PLUGIN_LOADER) is self:
            del sys.modules[_PLUGIN_LOADER]
        return getattr(import_module(_PLUGIN_LOADER), name)


def is_command() -> bool:
    """Whether this process is the `harness` command, and not a program that imports us."""
    return _is_command


@contextmanager
def gc_seldom() -> Iterator[None]:
    """Collect seldom in this block, and then as the caller had it."""
    before = gc.get_threshold()
    # The collector is off, or an overlapping block has done this and will undo it.
    if not 0 < before[0] < _THRESHOLDS[0]:
        yield
        return
    gc.set_threshold(*_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def gc_paused() -> Iterator[None]:
    """Pause the garbage collector, which otherwise takes 40% of an SDK's import."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _is_command:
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
