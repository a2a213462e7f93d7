"""manifest.json: what a run was asked to do, and where each trial's files are."""

import re
from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime
from itertools import islice, product
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from harness.core.folder import Skill
from harness.core.lazy_regex import lazy_regex
from harness.core.record import Record
from harness.core.results import ModelIdentity
from harness.core.spending import Price
from harness.core.suite import Case, Suite, ToolFilter
from harness.core.trace import TrialId

if TYPE_CHECKING:
    from harness.core.model import ModelInfo

FORMAT = 2
_WINDOWS_DEVICES = lazy_regex(r"(con|prn|aux|nul|com\d|lpt\d)$", re.IGNORECASE)


class Column(Record):
    """One model with one prompt."""

    label: str
    # The model as typed; the label adds "@<prompt file's stem>" where prompts are compared.
    model: str
    folder: str = ""
    info: ModelIdentity = Field(default_factory=ModelIdentity)
    price: Price | None = None
    # Set where this column's prompt, or the tools that its file allows, are not the suite's own.
    prompt: str | None = None
    tool_filter: ToolFilter | None = None
    # The files of an edited copy of the skill; or no skill at all, for --without-skill.
    skill: Skill | None = None
    without_skill: bool = False
    # As in ModelInfo. None where the run did not record them.
    settings: dict[str, str] | None = None
    scripts: dict[str, str] = Field(default_factory=dict)

    def connected(self, info: "ModelInfo") -> "Column":
        """This column, with what its model turned out to be."""
        found = {"info": info.identity, "price": info.price, "settings": info.settings}
        return self.model_copy(update=found | {"scripts": info.scripts})

    def applied_to(self, suite: Suite) -> Suite:
        """The suite with this column's prompt and tools."""
        own = {"prompt": self.prompt, "tool_filter": self.tool_filter}
        given = {key: value for key, value in own.items() if value is not None}
        return suite.model_copy(update=given | {"skill": self.skill_in(suite)})

    def skill_in(self, suite: Suite) -> Skill | None:
        return None if self.without_skill else self.skill or suite.skill


class Manifest(Record):
    """What a run is to do. Its trials' fingerprints follow from this alone."""

    format: Literal[2] = 2
    created: str
    # Only for a run do we know all that shaped the trials.
    origin: Literal["run", "prepare", "import"] = "prepare"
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
    # A digest of each file that the mocks run; and who plays each simulated user, by case.
    code: dict[str, str] = Field(default_factory=dict)
    simulated_users: dict[str, str] = Field(default_factory=dict)
    # The options that `--resume` takes up again.
    options: dict[str, Any] = Field(default_factory=dict)

    @staticmethod
    def of(suite: Suite, columns: list[Column], **details: Any) -> "Manifest":
        """A new one, with a folder for each column and case. `details` are further fields."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        manifest = Manifest(created=created, suite=suite, columns=[], case_folders={}, **details)
        manifest.add_columns(columns)
        manifest.add_case_folders()
        return manifest

    def add_columns(self, columns: list[Column]) -> None:
        folders = _distinct((c.label for c in columns), (c.folder for c in self.columns))
        for column, folder in zip(columns, folders, strict=True):
            column.folder = folder
        self.columns = [*self.columns, *columns]

    def add_case_folders(self) -> None:
        new = [case for case in self.suite.cases if case.name not in self.case_folders]
        folders = _distinct(map(case_folder_name, new), self.case_folders.values())
        self.case_folders |= zip((case.name for case in new), folders, strict=True)

    def column(self, label: str) -> Column | None:
        for column in self.columns:
            if column.label == label:
                return column
        return None

    def trials(self) -> list[TrialId]:
        """Every trial that is planned."""
        return [TrialId(c.label, case.name, n) for case, n in self.planned() for c in self.columns]

    @property
    def models(self) -> list[str]:
        """The columns' models as they were typed, each once."""
        return list(dict.fromkeys(column.model for column in self.columns))

    def options_among(self, names: Container[str]) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in names}

    @property
    def is_whole(self) -> bool:
        """Whether it has every case and is no shard, as a baseline must be."""
        return not self.partial and self.shard is None

    def planned(self) -> Iterator[tuple[Case, int]]:
        """Each case and sample that every column is to run."""
        return in_shard(self.suite.cases, 0 if self.on_demand else self.samples, self.shard)

    def prompt_of(self, label: str) -> str | None:
        column = self.column(label)
        return column.prompt if column and column.prompt is not None else self.suite.prompt

    def trial_folder(self, trial: TrialId) -> str:
        """The outputs folder, relative to the run."""
        column = next(column for column in self.columns if column.label == trial.label)
        run = f"/run-{trial.sample}" if self.samples > 1 or self.on_demand else ""
        return f"{column.folder}/{self.case_folders[trial.case]}{run}/outputs"


def in_shard(
    cases: list[Case], samples: int, shard: tuple[int, int] | None
) -> Iterator[tuple[Case, int]]:
    """The pairs of case and sample number that fall to a shard; with no shard, all of them."""
    part, parts = shard or (1, 1)
    return islice(product(cases, range(1, samples + 1)), part - 1, None, parts)


def safe_name(name: str) -> str:
    """One path component that means the same on every system. No dots, so never `..` or a file."""
    safe = re.sub(r"[^\w@-]+", "-", name).strip("-").encode()[:100].decode(errors="ignore")
    return f"{safe}_" if not safe or _WINDOWS_DEVICES.match(safe) else safe


def _distinct(names: Iterable[str], used: Iterable[str]) -> list[str]:
    """Safe names that differ even on a file system that ignores case."""
    taken = {folder.casefold() for folder in used}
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
    """`eval-<id>-<name>`, before `safe_name` is applied. An unnamed case has only its id."""
    return f"eval-{case.id}-{case.name}" if case.is_named else f"eval-{case.id}"
