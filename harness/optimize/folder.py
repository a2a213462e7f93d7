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

from harness.core.files import to_json, write_atomically
from harness.core.record import Record
from harness.core.results import ModelIdentity
from harness.core.suite import ToolFilter
from harness.optimize.findings import Findings, Goal, Optimization
from harness.storage.manifest import FORMAT, Manifest
from harness.storage.outputs import SavedReply
from harness.storage.workspace import Run, Workspace, read_record

ExperimentKind = Literal["try", "optimize", "ablate"]
Grain = Literal["section", "paragraph", "sentence"]

_STATE, _JOURNAL, _PROMPT = "experiment.json", "journal.json", "prompt.md"


class ExperimentRequest(Record):
    """The options that shape the decisions, and so cannot change on resuming."""

    goal: Goal = "pass"
    samples: int | None = None
    # The edit that `try` judges, without its front matter.
    prompt: str | None = None
    tools: ToolFilter | None = None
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


class ExperimentState(Record):
    format: int = FORMAT
    request: ExperimentRequest
    # Fields of Settings.
    options: dict[str, Any]
    # The prompt that edits are measured against.
    base: str
    base_tools: ToolFilter | None = None
    # By model.
    ids: dict[str, ModelIdentity] = Field(default_factory=dict)
    settings: dict[str, dict[str, str]] = Field(default_factory=dict)
    baselines: dict[str, Baseline] = Field(default_factory=dict)
    # lessons.md as it was at the start, so that a resumed loop asks the same questions.
    lessons: list[str] = Field(default_factory=list)
    spent_usd: float = 0.0


class ExperimentFolder:
    def __init__(self, run: Run, manifest: Manifest, state: ExperimentState) -> None:
        self.run, self.manifest, self.state = run, manifest, state

    @staticmethod
    def begin(
        workspace: Workspace, kind: ExperimentKind, today: Manifest, state: ExperimentState
    ) -> "ExperimentFolder":
        """`today` describes the baseline. Columns are added as edits are tried."""
        manifest = today.model_copy(
            update={"columns": [], "on_demand": True, "partial": True, "samples": 1}
        )
        return ExperimentFolder(
            Workspace(workspace.folder, kind).new_run(manifest), manifest, state
        )

    @staticmethod
    def newest(folder: Path, kind: ExperimentKind) -> "ExperimentFolder | None":
        """`folder` is a workspace, or the experiment itself."""
        is_named = folder.resolve().name.startswith(f"{kind}-")
        for run in reversed(
            [*Workspace(folder, kind).runs(), *([Run(folder)] if is_named else [])]
        ):
            state = read_record(run.folder / _STATE, ExperimentState.model_validate, "request")
            if state and (manifest := run.read_manifest()):
                return ExperimentFolder(run, manifest, state)
        return None

    def save_state(self) -> None:
        self.state.format = FORMAT
        write_atomically(
            self.run.folder / _STATE, to_json(self.state.model_dump(), indent=1) + "\n"
        )

    def save_journal(self, findings: Findings) -> None:
        write_atomically(self.run.folder / _JOURNAL, findings.model_dump_json(indent=1) + "\n")

    def read_journal(self) -> Optimization | None:
        return read_record(self.run.folder / _JOURNAL, Optimization.model_validate, "attempts")

    def save_prompt(self, content: bytes) -> Path:
        write_atomically(self.run.folder / _PROMPT, content)
        return self.run.folder / _PROMPT

    def editor_reply(self, question: str) -> SavedReply:
        return SavedReply(self.run.folder / "editor", question)
