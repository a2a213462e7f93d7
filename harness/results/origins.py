"""Which suite and which manifest a run is graded by."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.config.project import Project
from harness.config.trust import may_run_code
from harness.core.errors import HarnessError, NotTrustedError
from harness.core.suite import Suite
from harness.core.text import display_path, join_names
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run
from harness.suites.finding import find_suite, suite_beside


class Origin(NamedTuple):
    """The suite to grade by, with a note where it is not the obvious one."""

    suite: Suite
    note: str | None = None


def load_origin(path: Path, note: str | None = None, *, may_run_code: bool = True) -> Origin:
    """The suite in this file or folder."""
    # Where another core loads the suite, this process is spared the import too.
    from harness.suites.loading import load_suite

    return Origin(load_suite(path, may_run_code=may_run_code), note)


def origin_of(run: Run, manifest: Manifest | None, project: Project) -> Origin:
    """Find a run's suite: by its manifest, beside its workspace, or else in the project."""
    folder = run.folder.resolve()
    workspace = folder.parent if folder.name.startswith("iteration-") else folder

    def loaded(path: Path, note: str | None = None) -> Origin:
        path = path.resolve()
        return load_origin(path, note, may_run_code=may_run_code(path, folder, project))

    if manifest:
        if manifest.source and (source := folder / manifest.source).is_file():
            with suppress(NotTrustedError):
                return loaded(source)
            note = "The run's suite has Python tools, so the snapshot in its manifest was used."
            return Origin(manifest.suite, note)
        note = "The run's suite is gone, so the snapshot in its manifest was used."
        return Origin(manifest.suite, note if manifest.source else None)
    if beside := suite_beside(workspace):
        return loaded(beside)
    try:
        path = find_suite(None, project)
    except HarnessError:
        raise HarnessError(
            "nothing says which cases these trials are of.",
            where=display_path(run.folder),
            mend=f"Name the cases file: harness grade {display_path(run.folder)} "
            "path/to/evals.json",
        ) from None
    return loaded(path, f"No cases file was named, so {display_path(path)} was used.")


def suite_named_after(run: Run) -> Suite | None:
    """The suite of the skill that a `<skill>-workspace` folder stands beside, if it still loads."""
    with suppress(HarnessError):
        if path := suite_beside(run.folder.resolve().parent):
            return load_origin(path, may_run_code=False).suite
    return None


def manifest_of(runs: list[Run]) -> Manifest | None:
    """The manifest to grade by. Shards get the whole run's, so that a lost one shows as errors."""
    first = runs[0].read_manifest()
    if len(runs) == 1:
        return first
    for run in runs:
        manifest = run.read_manifest()
        if not first or not manifest or not manifest.shard:
            raise HarnessError(
                "this is not a shard, and only shards are graded together.",
                where=run.folder,
                mend="Grade one run at a time, and set them side by side with `harness compare`.",
            )
        from harness.trial.fingerprint import Fingerprints, are_same_trials

        # The order of the cases decides which shard has which trials.
        is_dealt_alike = list(first.case_folders) == list(manifest.case_folders)
        is_dealt_alike &= first.shard is not None and first.shard[1] == manifest.shard[1]
        if not (is_dealt_alike and are_same_trials(first, manifest)):
            labels = {c.label: c.label for c in first.columns if manifest.column(c.label)}
            changes = Fingerprints(manifest).changes_since(first, labels).values()
            raise HarnessError(
                f"this shard differs from {display_path(runs[0].folder)} in "
                f"{join_names(list(changes)) or 'its models, cases, samples or number of shards'}.",
                where=run.folder,
            )
    return first and first.model_copy(update={"shard": None})
