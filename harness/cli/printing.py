"""Output that programs read."""

import sys

from harness.core.files import encode


def print_json(text: str) -> None:
    """JSON is UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(text + "\n"))
    sys.stdout.buffer.flush()
