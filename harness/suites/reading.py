"""What the readers of one suite share."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.core.documents import read_document
from harness.core.suite import State
from harness.suites.entries import E, read_entry
from harness.suites.spots import Source, Spot, brief


@dataclass
class Reading:
    # The cases file's folder, which the suite's stored paths are relative to.
    folder: Path
    # Ordered sets: the files that the suite uses, and the keys that were passed over.
    sources: dict[Path, None] = field(default_factory=dict)
    ignored: dict[str, None] = field(default_factory=dict)
    _documents: dict[Path, tuple[Any, Spot]] = field(default_factory=dict)
    _states: dict[tuple[Path, str], State] = field(default_factory=dict)

    def document(self, path: Path) -> tuple[Any, Spot]:
        if path not in self._documents:
            raw, spot = read_document(path), Spot(Source(path))
            if raw is None:
                raise spot.error("the file is empty.")
            self._documents[path] = raw, spot
            self.sources[path] = None
        return self._documents[path]

    def entry(self, kind: type[E], raw: object, spot: Spot) -> E:
        return read_entry(kind, raw, spot, self.ignored)

    def use(self, path: Path) -> str:
        """Count a file among the sources, and give its path as the suite stores it."""
        self.sources[path] = None
        return relative_path(path, self.folder)

    def state(self, raw: object, spot: Spot) -> State:
        """Records by collection, written in place or in the file that `raw` names."""
        if not isinstance(raw, str):
            return _collections(raw, spot)
        key = spot.source.path, raw
        if key not in self._states:
            self._states[key] = _collections(*self.document(spot.file(raw)))
        return self._states[key]


def relative_path(path: Path, folder: Path) -> str:
    """With forward slashes. Between two Windows drives there is only the whole path."""
    same_drive = path.drive == folder.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def _collections(raw: object, spot: Spot) -> State:
    mend = 'Write it as {"tasks": [{"id": "task-001", "title": "…"}]}.'
    if not isinstance(raw, dict):
        raise spot.error(f"expected records by collection, not {brief(raw)}.", mend)
    for name, records in raw.items():
        if not isinstance(records, list) or not all(isinstance(one, dict) for one in records):
            raise spot.at(name).error(f"expected a list of objects, not {brief(records)}.", mend)
    return raw
