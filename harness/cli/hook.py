"""`harness hook`, which Claude Code runs after each edit."""

import sys

from typer import Exit

from harness.core.stdout import echo
from harness.scaffold.hook_event import read_event


def command() -> None:
    """Check the suites that an edited file belongs to, given a PostToolUse event on standard input.

    It prints nothing if they are sound. Otherwise it exits with 2, which is how Claude Code is
    told to show standard error to the model. `harness init --claude-code` sets it up.

    \b
    Example:
      harness hook < event.json
    """
    edit = read_event(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
    if edit is None:
        return
    from harness.scaffold.hook_check import complaints

    if found := complaints(edit):
        echo("\n\n".join(found), err=True)
        raise Exit(2)
