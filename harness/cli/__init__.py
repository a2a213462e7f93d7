"""The command line."""

import gc


def main() -> None:
    # Start-up makes many objects and no garbage: collecting would take 40% of the SDK's import.
    gc.set_threshold(50_000, 50, 100)
    from harness.cli.app import run_app

    run_app()
