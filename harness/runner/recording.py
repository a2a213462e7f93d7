"""Whether a run records a real server's answers. The recorder is loaded only if it does."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.suite import Suite


def tools_to_forward(record: bool, forward: Sequence[str] | None) -> list[str] | None:
    """The tools to call for real besides the read-only ones. None where nothing is recorded."""
    if forward and not record:
        raise HarnessError("it goes with --record.", where="--forward", mend="Add it.")
    names = (name.strip() for given in forward or () for name in given.split(","))
    return list(filter(None, names)) if record else None


def recording_flags(also: list[str] | None) -> list[str]:
    """The same choice, as words of a command."""
    return [] if also is None else ["--record", *(["--forward", ",".join(also)] if also else [])]


def recording(
    suite: Suite, settings: Settings, also: list[str] | None, say: Callable[[str], None]
) -> AbstractAsyncContextManager[None]:
    """A block in which the suite's runs record, if `tools_to_forward` said so."""
    if also is None:
        return nullcontext()
    from harness.runner.recorder import recorded

    return recorded(suite, settings, also, say)
