"""The main program of a worker process, which runs users' code one call at a time.

A request is a pickle on standard input. A reply is a line of JSON on standard output, so that
nothing that users' code makes is ever unpickled in the harness.
"""

import json
import os
import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from harness.core.errors import HarnessError
from harness.workers.user_code import describe_crash, load_module


class Context(NamedTuple):
    """What a worker takes over from the harness, which may change it between calls."""

    folder: str
    import_path: list[str]
    environment: dict[str, str]


def main() -> None:
    """Answer requests until standard input ends."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Users' code reads nothing, and all that it prints goes to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for name, number in (("stdout", 1), ("stderr", 2)):
        stream = os.fdopen(number, "w", 1, "utf-8", "backslashreplace", closefd=False)
        vars(sys).update({name: stream, f"__{name}__": stream})
    own_id = os.getpid()
    while requests.peek(1):
        reply = _answer(*pickle.load(requests))
        if os.getpid() != own_id:
            # A fork of users' code: its reply would be taken for the next call's.
            os._exit(0)
        replies.write(reply.encode() + b"\n")
        replies.flush()


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    started = monotonic()
    try:
        return json.dumps({"value": function(*arguments), "seconds": monotonic() - started})
    except HarnessError as error:
        return json.dumps({"error": {"what": error.what, "where": error.where, "mend": error.mend}})
    except BaseException as error:  # sys.exit and pytest.fail are not Exceptions.
        return json.dumps({"crash": describe_crash(error)})


def enter(context: Context) -> None:
    """Take over the harness's working folder, import path and environment."""
    os.chdir(context.folder)
    sys.path[:] = context.import_path
    os.environ.clear()
    os.environ.update(context.environment)


def load(module: str, file: Path) -> None:
    """Do a call's imports ahead of it, so that they do not count against its time limit."""
    import_module(module)
    load_module(file)
