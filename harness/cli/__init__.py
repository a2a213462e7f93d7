"""The command line."""

import gc
import os


def main() -> None:
    # Start-up makes many objects and no garbage: collecting would take 40% of the SDK's import.
    gc.set_threshold(500_000, 50, 100)
    # Or pydantic reads every installed package's metadata, and loads the plugins that it finds.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from harness.cli.app import run_app

    run_app()
