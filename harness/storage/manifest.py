"""manifest.json: what a run was asked to do, and where each trial's files are."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any, Literal

from pydantic import Field

from harness.core.model import Price
from harness.core.record import Record
from harness.core.results import ModelIdentity
from harness.core.suite import Case, Suite

FORMAT = 1
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)


class Column(Record):
    """One model with one prompt."""

    label: str
    # The model as typed; the label adds "@<prompt file's stem>" where prompts are compared.
    model: str
    folder: str = ""
    info: ModelIdentity = Field(default_factory=ModelIdentity)
    price: Price | None = None
    # Set where this column's prompt is not the suite's own.
    prompt: str | None = None


class Manifest(Record):
    format: Literal[1] = 1
    created: str
    # The cases file, relative to the run's folder.
    source: str | None = None
    # The prompt, tools and cases as run.
    suite: Suite
    columns: list[Column]
    # Folder names by case name.
    case_folders: dict[str, str]
    samples: int = 1
    # Only some of the suite's cases were chosen.
    partial: bool = False
    shard: tuple[int, int] | None = None
    # Samples are drawn as a decision needs them, so none is planned.
    on_demand: bool = False
    # A digest of each thing that shapes a conversation, by its name: "prompt", "tools", and so on.
    digests: dict[str, str] = Field(default_factory=dict)
    # The options that `--resume` takes up again.
    options: dict[str, Any] = Field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Only a whole run is ever taken as a baseline."""
        return not self.partial and self.shard is None

    def planned(self) -> Iterator[tuple[Case, int]]:
        """Each case and sample that every column is to run."""
        return in_shard(self.suite.cases, 0 if self.on_demand else self.samples, self.shard)

    def prompt_of(self, label: str) -> str | None:
        own = next((column.prompt for column in self.columns if column.label == label), None)
        return self.suite.prompt if own is None else own

    def trial_folder(self, column: Column, case: Case, sample: int) -> str:
        """The outputs folder, relative to the run."""
        run = f"/run-{sample}" if self.samples > 1 or self.on_demand else ""
        return f"{column.folder}/{self.case_folders[case.name]}{run}/outputs"


def in_shard(
    cases: list[Case], samples: int, shard: tuple[int, int] | None
) -> Iterator[tuple[Case, int]]:
    part, parts = shard or (1, 1)
    return islice(product(cases, range(1, samples + 1)), part - 1, None, parts)


def safe_name(name: str) -> str:
    """One path component that means the same on every system. No dots, so never `..` or a file."""
    safe = re.sub(r"[^\w@-]+", "-", name).strip("-").encode()[:100].decode(errors="ignore")
    return f"{safe}_" if not safe or _WINDOWS_DEVICES.match(safe) else safe


def distinct_folders(names: Iterable[str]) -> list[str]:
    """Safe names that differ even on a file system that ignores case."""
    taken: set[str] = set()
    folders = []
    for name in names:
        folder = base = safe_name(name)
        copy = 1
        while folder.casefold() in taken:
            copy += 1
            folder = f"{base}~{copy}"
        taken.add(folder.casefold())
        folders.append(folder)
    return folders


def case_folder_name(case: Case) -> str:
    return f"eval-{case.id}-{case.name}" if case.is_named else f"eval-{case.id}"
