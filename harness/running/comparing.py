"""Compare two runs on disk by their saved grades."""

from dataclasses import dataclass
from pathlib import Path

from harness.analysis.comparison import Comparison, compare, pair_columns
from harness.analysis.older_summary import from_older_summary
from harness.analysis.summary import check_models, only_models
from harness.core.documents import read_document
from harness.core.errors import HarnessError
from harness.core.files import shown
from harness.core.results import Summary
from harness.core.settings import Settings
from harness.running.graded import open_run
from harness.storage.manifest import Manifest
from harness.storage.workspace import SUMMARY, Run, Workspace, read_summary


@dataclass(frozen=True)
class Side:
    # A run's folder, or a summary that stands alone.
    path: Path
    summary: Summary
    manifest: Manifest | None = None

    @property
    def name(self) -> str:
        return shown(self.path)

    @property
    def suite_path(self) -> str | None:
        if not self.manifest or not self.manifest.source:
            return None
        return shown((self.path / self.manifest.source).resolve())

    def prompt_of(self, label: str) -> str | None:
        return self.manifest.prompt_of(label) if self.manifest else None


def compare_runs(before: Path, after: Path, settings: Settings) -> tuple[Comparison, Side, Side]:
    old, new = _open_side(before, settings, is_baseline=True), _open_side(after, settings)
    check_models(settings.models, old.summary.models | new.summary.models)
    summaries = only_models(old.summary, settings.models), only_models(new.summary, settings.models)
    prompts = {(old.prompt_of(a), new.prompt_of(b)) for a, b in pair_columns(*summaries)}
    comparison = compare(
        *summaries, prompts=next(iter(prompts)) if len(prompts) == 1 else (None, None)
    )
    if len(prompts) > 1:
        comparison.notes.append("the models have different prompts: --models shows one's diff.")
    if old.path.resolve() == new.path.resolve():
        comparison.notes.append("both sides are the same run.")
    return comparison, old, new


def _open_side(path: Path, settings: Settings, is_baseline: bool = False) -> Side:
    if not path.exists():
        raise HarnessError(
            "there is no such file or folder.",
            where=shown(path),
            mend=f"Give a workspace, one of its iteration folders, or a {SUMMARY}.",
        )
    if not path.is_dir():
        manifest = Run(path.parent).read_manifest() if path.name == SUMMARY else None
        return Side(path.parent if manifest else path, _read(path), manifest)
    run = (is_baseline and _newest_whole(path)) or Run.locate(path)
    if (run.folder / SUMMARY).is_file():
        return Side(run.folder, _read(run.folder / SUMMARY), run.read_manifest())
    graded = open_run(run.folder, settings)
    return Side(run.folder, graded.summary, graded.manifest)


def _newest_whole(workspace: Path) -> Run | None:
    """A partial run is a baseline only for someone who names it."""
    for run in reversed(Workspace(workspace).runs()):
        manifest = run.read_manifest()
        if not manifest or manifest.is_whole:
            return run
    return None


def _read(path: Path) -> Summary:
    return read_summary(path) or from_older_summary(read_document(path), shown(path))
