"""Places in a suite's files, for messages."""

import os
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.text import clip, display_path
from harness.documents.reading import DocumentPath, lines_of


class SourceFile:
    """A JSON or YAML file. Its lines are worked out only once a message needs one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def name(self) -> str:
        return display_path(self.path)

    @cached_property
    def lines(self) -> dict[DocumentPath, int]:
        return lines_of(self.path)


class Location(NamedTuple):
    """One value in a file, by the keys and indexes that lead to it."""

    source: SourceFile
    place: DocumentPath = ()

    def at(self, *steps: str | int) -> "Location":
        return Location(self.source, self.place + steps)

    def each(self, value: object, *steps: str) -> "list[tuple[object, Location]]":
        """The items of what `steps` lead to, which may be one thing or a list, with locations."""
        return [(item, self.item(value, n, *steps)) for n, item in enumerate(items_of(value))]

    def item(self, value: object, index: int, *steps: str) -> "Location":
        """The location of one of those items."""
        return self.at(*steps, index) if isinstance(value, list) else self.at(*steps)

    def path_to(self, written: str) -> Path:
        """A path that is written here, which is relative to this file."""
        return self.resolved(self.source.path.parent, written)

    def resolved(self, folder: Path, written: str) -> Path:
        try:
            # A path that was typed on Windows means the same everywhere.
            return (folder / written.replace("\\", "/")).resolve()
        except (OSError, ValueError, RuntimeError):
            raise self.error("this is not a usable path.") from None

    def file(self, written: str) -> Path:
        path = self.path_to(written)
        if not os.path.isfile(path):
            raise self.error(
                f"there is no file {quote_value(written)}.",
                f"Give a path that is relative to the folder of {self.source.path.name}.",
            )
        return path

    def error(self, what: str, mend: str | None = None) -> HarnessError:
        return HarnessError(what, where=self, mend=mend)

    def __str__(self) -> str:
        """As in `evals.json:12 (evals[2].prompt)`."""
        if not self.place or self.source.path.suffix == ".py":
            return self.source.name
        place, lines = self.place, self.source.lines
        while place and place not in lines:
            place = place[:-1]
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.place)
        return f"{self.source.name}:{lines.get(place, 1)} ({''.join(steps).removeprefix('.')})"


def items_of(value: object) -> list[object]:
    """What is written as a list, as one thing, or not at all."""
    return value if isinstance(value, list) else [] if value is None else [value]


def quote_value(value: object) -> str:
    """A value as a message quotes it."""
    return clip(to_json(value), 100)
