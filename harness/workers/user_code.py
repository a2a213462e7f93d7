"""Users' own Python, as a worker process loads it. `workers.pool` is the way to run it."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Awaitable
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.core.errors import HarnessError
from harness.core.files import digest, read_text

DEFAULT_SECONDS = 10.0


class UserCodeError(Exception):
    """Users' code gave no answer. The text reads on from its name: "crashed: …"."""


class UserCodeTimeoutError(UserCodeError):
    """It was stopped at its time limit."""


def load_module(path: Path) -> ModuleType:
    """Run a file once for each version of its text, under a name that shadows nothing."""
    source = read_text(path)
    name = "_harness_user_" + digest([str(path), source])
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(path))
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, loader))
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), module.__dict__)
        except BaseException as error:
            del sys.modules[name]
            what = f"the file failed to load: {describe_crash(error)}"
            raise HarnessError(what, where=path) from None
    return sys.modules[name]


def describe_crash(error: BaseException) -> str:
    """An exception from people's own code in one line, with the place that raised it."""
    frames = list(traceback.extract_tb(error.__traceback__))
    # A task group, as in every MCP client, says only how many of its tasks failed.
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
        frames += traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in frames if not _is_library(frame.filename)] or frames
    located = frames and not isinstance(error, SyntaxError)
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if located else ""
    return f"{type(error).__name__}: {error}{place}"


def _is_library(file: str) -> bool:
    folders = (
        sysconfig.get_path("stdlib"),
        sysconfig.get_path("purelib"),
        Path(__file__).parents[1],
    )
    return file.startswith(("<", *(f"{folder}{os.sep}" for folder in folders)))


def awaited(result: Any) -> Any:
    """What a user's function returned or, if it is async, what that comes to."""
    if not isinstance(result, Awaitable):
        return result
    import asyncio

    async def wait() -> Any:
        return await result

    return asyncio.run(wait())
