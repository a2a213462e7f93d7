"""The command line."""

import os
import time

from harness.cli.signals import exit_on_stop, leave_with


def main() -> None:
    """The `harness` command."""
    started = time.time()
    exit_on_stop()
    from harness.core.imports import tune_gc_for_command

    tune_gc_for_command()
    # Or pydantic reads every installed package's metadata, and loads the plugins that it finds.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from harness.cli.app import run_app

    try:
        run_app(started)
    except SystemExit as end:
        if isinstance(end.code, int):
            leave_with(end.code)
        raise
