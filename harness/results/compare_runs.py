"""Compare two runs on disk."""

from dataclasses import dataclass, replace
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.results import Summary
from harness.core.text import display_path
from harness.documents.reading import read_document
from harness.results import baseline
from harness.results.changes import Comparison
from harness.results.compare import compare, pair_columns
from harness.results.saved_run import refreshed
from harness.results.staleness import suite_changes
from harness.results.summary import check_models, only_models
from harness.storage.manifest import Manifest
from harness.storage.workspace import SUMMARY, Run, Workspace, read_summary


@dataclass(frozen=True)
class Side:
    """One of the two runs in a comparison."""

    # A run's folder, or a summary that stands alone.
    path: Path
    summary: Summary
    manifest: Manifest | None = None
    # Given as a workspace, whose newest run stands for the suite as it is today.
    stands_for_today: bool = False

    @property
    def name(self) -> str:
        return display_path(self.path)

    @property
    def is_repeatable(self) -> bool:
        """Whether we played its trials, and so know how to play more."""
        return self.manifest is not None and self.manifest.origin == "run"

    def prompt_of(self, label: str) -> str | None:
        return self.manifest.prompt_of(label) if self.manifest else None


def compare_runs(before: Path, after: Path, settings: Settings) -> tuple[Comparison, Side, Side]:
    """Each path may be a workspace, a run's folder or a summary file."""
    old, new = open_side(before, settings, is_baseline=True), open_side(after, settings)
    check_models(settings.models, old.summary.models | new.summary.models)
    labels = settings.models, settings.models
    if old.path.resolve() == new.path.resolve():
        if len(settings.models) != 2:
            raise HarnessError(
                "both sides are this run, so nothing could differ.",
                where=new.path,
                mend="Name an earlier iteration as BEFORE, or two of its models: --models OLD,NEW.",
            )
        old, labels = new, (settings.models[:1], settings.models[1:])
    old = replace(old, summary=only_models(old.summary, labels[0]))
    new = replace(new, summary=only_models(new.summary, labels[1]))
    return compare_sides(old, new), old, new


def compare_sides(old: Side, new: Side) -> Comparison:
    """Compare the sides' summaries, and diff their prompts."""
    summaries = old.summary, new.summary
    prompts = {(old.prompt_of(a), new.prompt_of(b)) for a, b in pair_columns(*summaries)}
    shared = next(iter(prompts)) if len(prompts) == 1 else (None, None)
    comparison = compare(*summaries, prompts=shared, runs=(Run(old.path).name, Run(new.path).name))
    if len(prompts) > 1:
        comparison.notes.append("the models have different prompts: --models shows one's diff.")
    if new.stands_for_today and (changes := suite_changes(new.summary, new.manifest)):
        comparison.notes += changes
        comparison.headline += " The suite has changed since: run it again."
        comparison.exit_code = comparison.exit_code or 3
    return comparison


def open_side(path: Path, settings: Settings, is_baseline: bool = False) -> Side:
    """One side: a workspace, a run's folder, a summary or a baseline."""
    if not path.exists() or (path.suffix.lower() in (".md", ".txt", ".py") and path.is_file()):
        raise HarnessError(
            "this is not a run." if path.exists() else "there is no such file or folder.",
            where=path,
            mend=f"Give a workspace, one of its iteration folders, a baseline or a {SUMMARY}.",
        )
    if not path.is_dir():
        manifest = Run(path.parent).read_manifest() if path.name == SUMMARY else None
        return Side(path.parent if manifest else path, _read(path), manifest)
    run = (is_baseline and _newest_whole(path)) or Run.locate(path)
    newest = Workspace(run.folder.resolve().parent).runs()[-1:]
    is_latest = not is_baseline and all(run.folder.samefile(one.folder) for one in newest)
    saved = run.read_summary() if is_latest else None
    if not saved and (run.folder / SUMMARY).is_file():
        return Side(run.folder, _read(run.folder / SUMMARY), run.read_manifest())
    graded = refreshed(run, saved, settings)
    return Side(run.folder, graded.summary, graded.manifest, is_latest and run.folder != path)


def _newest_whole(workspace: Path) -> Run | None:
    """A partial run is a baseline only for someone who names it."""
    for run in reversed(Workspace(workspace).runs()):
        manifest = run.read_manifest()
        if not manifest or manifest.is_whole:
            return run
    return None


def _read(path: Path) -> Summary:
    if summary := read_summary(path):
        return summary
    if baseline.is_baseline(document := read_document(path)):
        return baseline.from_baseline(document, path)
    return baseline.from_older_summary(document, display_path(path))
