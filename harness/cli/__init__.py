"""The command line."""

import time

from harness.cli.signals import exit_on_stop, leave_with


def main() -> None:
    """The `harness` command."""
    started = time.time()
    exit_on_stop()
    from harness.core.imports import skip_pydantic_plugins, tune_gc_for_command

    tune_gc_for_command()
    skip_pydantic_plugins()
    from harness.cli.app import run_app

    try:
        run_app(started)
    except SystemExit as end:
        leave_with(end)
        raise
