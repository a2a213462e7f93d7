"""The folders of `try`, `optimize` and `ablate`, which stand beside a workspace's iterations.

workspaces/<skill>/lessons.md
workspaces/<skill>/optimize-1/
  experiment.json                      what was asked, and the money spent
  ledger.jsonl                         each request's tokens and cost
  journal.json                         what was found so far
  prompt.md, prompt.md.files/…         the validated prompt, and the references that it edits
  editor/<digest>/transcript.jsonl     a question to the editor, and its reply
  manifest.json, haiku@edit-2/…        trials as in any run, with a column for each prompt
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from harness.core.files import to_json, write_atomically
from harness.core.folder import Skill
from harness.core.record import Record, empty_list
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
    # Set where the edit is a copy of the skill, whose other files differ from the suite's.
    skill: Skill | None = None
    budget: int | None = None
    editor: str | None = None
    instructions: str | None = None
    by: Grain | None = None


class Baseline(Record):
    """The run and column that hold one model's trials of the unedited prompt."""

    # Relative to the experiment's folder.
    run: str
    label: str
    # It was begun for this experiment, which therefore has to finish it.
    is_own: bool = False


class ExperimentState(Record):
    """experiment.json: all that resuming needs, besides the trials."""

    format: int = FORMAT
    request: ExperimentRequest
    # Fields of Settings.
    options: dict[str, Any]
    # The prompt that edits are measured against.
    base: str
    base_tools: ToolFilter | None = None
    # Its files are in the workspace's SkillStore.
    base_skill: Skill | None = None
    # By model.
    ids: dict[str, ModelIdentity] = Field(default_factory=dict)
    settings: dict[str, dict[str, str]] = Field(default_factory=dict)
    baselines: dict[str, Baseline] = Field(default_factory=dict)
    # lessons.md as it was at the start, so that a resumed loop asks the same questions.
    lessons: list[str] = empty_list()
    # A copy of the ledger's total, as of the last command's end.
    spent_usd: float = 0.0


@dataclass
class ExperimentFolder:
    """A run folder that also holds an experiment's state, journal and editor replies."""

    run: Run
    manifest: Manifest
    state: ExperimentState

    @staticmethod
    def newest(folder: Path, kind: ExperimentKind) -> "ExperimentFolder | None":
        """`folder` is a workspace, or the experiment itself."""
        is_named = folder.resolve().name.startswith(f"{kind}-")
        itself = [Run(folder)] if is_named else []
        for run in reversed(Workspace(folder, kind).runs() + itself):
            state = read_record(run.folder / _STATE, ExperimentState.model_validate, "request")
            if state and (manifest := run.read_manifest()):
                return ExperimentFolder(run, manifest, state)
        return None

    def save_state(self) -> None:
        self.state.format = FORMAT
        text = to_json(self.state.model_dump(), indent=1)
        write_atomically(self.run.folder / _STATE, text + "\n")

    def save_journal(self, findings: Findings) -> None:
        write_atomically(self.run.folder / _JOURNAL, findings.model_dump_json(indent=1) + "\n")

    def read_journal(self) -> Optimization | None:
        return read_record(self.run.folder / _JOURNAL, Optimization.model_validate, "attempts")

    @property
    def prompt_file(self) -> Path:
        return self.run.folder / _PROMPT

    def editor_reply(self, question: str) -> SavedReply:
        return SavedReply(self.run.folder / "editor", question)
