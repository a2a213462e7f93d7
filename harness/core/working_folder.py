"""A trial's working folder, as it began and as it ended."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.core.folder import WORK_DIR, File, Files, below


@dataclass
class WorkingFolder:
    """Its files by their paths from it. The end is worked out only if it is asked for."""

    before: Files
    _read_after: Callable[[], Files]
    # False for another program's outputs folder. That holds what was written, but cannot show
    # that an input was changed or removed where it lay.
    is_recorded: bool = True

    @cached_property
    def after(self) -> Files:
        return self._read_after()

    @cached_property
    def changes(self) -> dict[str, File | None]:
        """Each path that differs at the end. None: it was removed."""
        paths = sorted(self.before | self.after)
        return {p: self.after.get(p) for p in paths if self.before.get(p) != self.after.get(p)}


def with_written(before: Files, written: Mapping[str, Any]) -> Files:
    """A working folder after the changes that a snapshot has under `written`."""
    kept = {path: file for path, file in before.items() if f"{WORK_DIR}/{path}" not in written}
    changed = {path: File(**entry) for path, entry in written.items() if entry is not None}
    return kept | below(changed, WORK_DIR)
