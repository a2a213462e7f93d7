"""The suite to grade a run by, when none is named."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import shown
from harness.core.settings import Project
from harness.core.suite import Suite
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run
from harness.suites.finding import find_suite, suite_beside
from harness.suites.loading import load_suite


@dataclass(frozen=True)
class Origin:
    suite: Suite
    # A workspace may come from anyone, so Python runs only from the user's own project.
    is_trusted: bool = True
    note: str | None = None


def origin_of(run: Run, manifest: Manifest | None, project: Project) -> Origin:
    folder = run.folder.resolve()
    workspace = folder.parent if folder.name.startswith("iteration-") else folder

    def loaded(path: Path, note: str | None = None) -> Origin:
        path = path.resolve()
        is_own = path.is_relative_to(project.root) and not path.is_relative_to(workspace)
        return Origin(load_suite(path), is_own, note)

    if manifest:
        if manifest.source and (source := folder / manifest.source).is_file():
            return loaded(source)
        note = "The run's suite is gone, so the snapshot in its manifest was used."
        return Origin(manifest.suite, False, note if manifest.source else None)
    if beside := suite_beside(workspace):
        return loaded(beside)
    try:
        path = find_suite(None, project)
    except HarnessError:
        raise HarnessError(
            "nothing says which cases these trials are of.",
            where=shown(run.folder),
            mend=f"Name the cases file: harness grade {shown(run.folder)} path/to/evals.json",
        ) from None
    return loaded(path, f"No cases file was named, so {shown(path)} was used.")


def suite_named_after(run: Run) -> Suite | None:
    """The suite of the skill that a `<skill>-workspace` folder stands beside, if it still loads."""
    with suppress(HarnessError):
        if path := suite_beside(run.folder.resolve().parent):
            return load_suite(path)
    return None
