"""The folders of `try`, `optimize` and `ablate`, which stand beside a workspace's iterations.

workspaces/<skill>/lessons.md
workspaces/<skill>/optimize-1/
  experiment.json                      what was asked, and the money spent
  journal.json                         what was found so far
  prompt.md                            the validated prompt
  editor/<digest>/transcript.jsonl     a question to the editor, and its reply
  manifest.json, haiku@edit-2/…        trials as in any run, with a column for each prompt
"""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from harness.core.files import read_text, to_json, write_whole
from harness.core.record import Record
from harness.core.results import ColumnInfo
from harness.core.suite import Suite
from harness.optimize.findings import Findings, Goal, Optimization
from harness.storage.manifest import Column, Manifest, distinct_folders
from harness.storage.outputs import SavedReply
from harness.storage.workspace import Run, Workspace, read_ours

Kind = Literal["try", "optimize", "ablate"]
Grain = Literal["section", "paragraph", "sentence"]

_BRIEF, _JOURNAL, _PROMPT, _LESSONS = "experiment.json", "journal.json", "prompt.md", "lessons.md"


class Request(Record):
    """The options that shape the decisions, and so cannot change on resuming."""

    goal: Goal = "pass"
    samples: int | None = None
    # The edit that `try` judges, without its front matter.
    prompt: str | None = None
    budget: int | None = None
    editor: str | None = None
    instructions: str | None = None
    by: Grain | None = None


class Baseline(Record):
    # Relative to the experiment's folder.
    run: str
    label: str
    # It was begun for this experiment, which therefore has to finish it.
    is_own: bool = False


class Brief(Record):
    format: Literal[1] = 1
    request: Request
    # Fields of Settings.
    options: dict[str, Any]
    # The prompt that edits are measured against.
    base: str
    # By model.
    ids: dict[str, ColumnInfo] = Field(default_factory=dict)
    baselines: dict[str, Baseline] = Field(default_factory=dict)
    # lessons.md as it was at the start, so that a resumed loop asks the same questions.
    lessons: list[str] = Field(default_factory=list)
    spent_usd: float = 0.0


class Experiment:
    def __init__(self, run: Run, manifest: Manifest, brief: Brief) -> None:
        self.run, self.manifest, self.brief = run, manifest, brief

    @staticmethod
    def begin(
        workspace: Workspace, kind: Kind, suite: Suite, brief: Brief, digests: dict[str, str]
    ) -> "Experiment":
        series = Workspace(workspace.folder, kind)
        run, manifest = series.new_run(suite, [], on_demand=True, partial=True, digests=digests)
        experiment = Experiment(run, manifest, brief)
        experiment.save_brief()
        return experiment

    @staticmethod
    def newest(folder: Path, kind: Kind) -> "Experiment | None":
        """`folder` is a workspace, or the experiment itself."""
        is_named = folder.resolve().name.startswith(f"{kind}-")
        for run in reversed([*Workspace(folder, kind).runs(), *[Run(folder)] * is_named]):
            brief = read_ours(run.folder / _BRIEF, Brief, "request")
            if brief and (manifest := run.read_manifest()):
                return Experiment(run, manifest, brief)
        return None

    def save_brief(self) -> None:
        write_whole(self.run.folder / _BRIEF, to_json(self.brief.model_dump(), indent=1) + "\n")

    def set_columns(self, columns: list[Column]) -> None:
        """New ones go last, so that the earlier ones keep their folders."""
        for column, folder in zip(columns, distinct_folders(c.label for c in columns), strict=True):
            column.folder = folder
        self.manifest.columns = columns
        self.run.write_manifest(self.manifest)

    def save_journal(self, findings: Findings) -> None:
        write_whole(self.run.folder / _JOURNAL, findings.model_dump_json(indent=1) + "\n")

    def read_journal(self) -> Optimization | None:
        return read_ours(self.run.folder / _JOURNAL, Optimization, "attempts")

    def save_prompt(self, content: bytes) -> Path:
        write_whole(self.run.folder / _PROMPT, content)
        return self.run.folder / _PROMPT

    def editor_reply(self, question: str) -> SavedReply:
        return SavedReply(self.run.folder / "editor", question)


def read_lessons(workspace: Workspace) -> list[str]:
    path = workspace.folder / _LESSONS
    return [line for line in read_text(path).split("\n") if line.strip()] if path.exists() else []


def write_lessons(workspace: Workspace, lines: list[str]) -> None:
    write_whole(workspace.folder / _LESSONS, "".join(f"{line}\n" for line in lines))
