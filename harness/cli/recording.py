"""The options of `harness run` that record a real server's answers."""

from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Annotated

from typer import Option

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.stdout import echo
from harness.core.suite import Suite

Record = Annotated[
    bool, Option("--record", help="Ask the real MCP server, and save its answers as mocks.")
]
Forward = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="With --record: also call these tools, which change things."),
]


def tools_to_forward(record: bool, forward: list[str] | None, *, watch: bool) -> list[str] | None:
    """The tools to call for real besides the read-only ones. None where nothing is recorded."""
    if forward and not record:
        raise HarnessError("it goes with --record.", where="--forward", mend="Add it.")
    if record and watch:
        mend = "Record once, and then watch."
        raise HarnessError("it cannot be used with --watch.", where="--record", mend=mend)
    names = (name.strip() for given in forward or () for name in given.split(","))
    return list(filter(None, names)) if record else None


def recording_flags(also: list[str] | None) -> list[str]:
    """The same choice, as words of a command."""
    return [] if also is None else ["--record", *(["--forward", ",".join(also)] if also else [])]


def recording(
    suite: Suite, settings: Settings, also: list[str] | None
) -> AbstractAsyncContextManager[None]:
    """A block in which the suite's runs record, if `tools_to_forward` said so."""
    if also is None:
        return nullcontext()
    from harness.runner.recorder import recorded

    return recorded(suite, settings, also, partial(echo, err=True))
