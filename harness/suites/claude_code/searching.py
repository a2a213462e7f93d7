"""Every suite of a Claude Code project."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.core.errors import HarnessError
from harness.suites.finding import cases_files_below, find_suite
from harness.suites.project import find_project


def suites_in(folder: Path) -> Iterator[Path]:
    """Their cases files, some perhaps twice."""
    with suppress(HarnessError):
        project = find_project(folder)
        # Its cases file can have any name.
        if project.suite and project.root == folder.resolve():
            yield find_suite(None, project)
    yield from cases_files_below(folder)
    # The search above passes over hidden folders.
    yield from cases_files_below(folder / ".claude" / "skills")
