"""Take up a run that was interrupted, or that has errors."""

from collections.abc import Sequence

from harness.config.settings import CAP_OPTIONS, Settings, defaults_of
from harness.core.errors import HarnessError
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.runner.plan import SAVED_ROLES, Plan, plan_cases
from harness.storage.layouts import counterparts
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace
from harness.suites.finding import is_selected, select_cases
from harness.trial.fingerprint import Fingerprints


def find_resumable(suite: Suite, settings: Settings) -> tuple[Run, Manifest] | None:
    """The iteration that --workspace names, or else the newest one of these models."""
    workspace = Workspace.of(suite, settings)
    for run in reversed(workspace.runs() or [Run(workspace.folder)]):
        if not (manifest := run.played_manifest()):
            continue
        has_models = not settings.models or set(settings.models) == set(manifest.models)
        if has_models and settings.shard in (None, manifest.shard):
            return run, manifest
    # A run that was killed before it wrote anything is resumed by starting it.
    if settings.models and not Run(workspace.folder).read_manifest():
        return None
    raise HarnessError(
        "there is no run of these models to resume.",
        where=workspace.folder,
        mend="Run without --resume.",
    )


def plan_resume(
    run: Run, manifest: Manifest, suite: Suite, settings: Settings
) -> tuple[Plan, Settings]:
    """The run's own plan and options, on today's suite and with the cases that were added since."""
    if "samples" in settings.model_fields_set and settings.samples != manifest.samples:
        raise cannot_resume(run, [f"--samples ({manifest.samples} → {settings.samples})"])
    options = manifest.options_among({*defaults_of(*SAVED_ROLES), *CAP_OPTIONS})
    options["prompts"] = [suite.locate(path) for path in manifest.options.get("prompts", ())]
    settings = settings.over(options)
    settings.without_skill |= any(column.without_skill for column in manifest.columns)
    ran = {case.name for case in counterparts(manifest.suite.cases, suite.cases).values()}
    if settings.filter and not ran <= {case.name for case in select_cases(suite, settings.filter)}:
        raise HarnessError(
            "a resumed run goes on with all of its cases.",
            where="--filter",
            mend="Leave out --filter, or start a new run without --resume.",
        )
    filters = manifest.options.get("filter", [] if manifest.partial else ["*"])
    cases = [c for c in suite.cases if c.name in ran or any(is_selected(c, f) for f in filters)]
    return plan_cases(suite.as_begun(manifest.suite), cases, manifest.models, settings), settings


def continued(run: Run, saved: Manifest, today: Manifest) -> Manifest:
    """The manifest to go on with, provided that all which shapes its trials is unchanged."""
    if [column.label for column in saved.columns] != [column.label for column in today.columns]:
        raise cannot_resume(run, ["the prompts"])
    if changes := Fingerprints(today).changes_since(saved, run=run):
        raise cannot_resume(run, list(changes.values()))
    # The order stays, and a case that is gone keeps its place: shards are dealt out by it.
    same = counterparts(saved.suite.cases, today.suite.cases)
    kept = [same.get(case.name, case) for case in saved.suite.cases]
    folders = {
        now.name: saved.case_folders[was.name]
        for was, now in zip(saved.suite.cases, kept, strict=True)
    }
    added = [case for case in today.suite.cases if case.name not in folders]
    for column, earlier in zip(today.columns, saved.columns, strict=True):
        column.folder = earlier.folder
    plan = saved.model_dump(include={"created", "source", "samples", "shard"})
    manifest = today.model_copy(update=plan | {"case_folders": folders})
    manifest.suite = today.suite.model_copy(update={"cases": kept + added})
    manifest.options = today.options | saved.options_among({"filter"})
    manifest.add_case_folders()
    return manifest


def cannot_resume(run: Run, changes: Sequence[str]) -> HarnessError:
    """The error for a run or an experiment whose trials would no longer be alike."""
    return HarnessError(
        f"cannot be resumed: {join_names(changes)} changed since it began.",
        where=run.folder,
        mend="Undo the change, or start again without --resume.",
    )
