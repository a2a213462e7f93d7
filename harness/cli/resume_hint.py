"""The command that takes up what was interrupted."""

from collections.abc import Sequence
from pathlib import Path

from typer import echo

from harness.core.files import shown
from harness.core.text import command_line, printable

INTERRUPTED = "\nInterrupted; every reply so far is saved. To go on"


def print_resume(lead: str, command: str, suite: Path, folder: Path, flags: Sequence[str]) -> None:
    words = ["harness", command, shown(suite), "--workspace", shown(folder), "--resume", *flags]
    echo(printable(f"{lead}:\n  {command_line(words)}"), err=True)
