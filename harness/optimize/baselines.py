"""Which earlier run shows how the prompt does today."""

from contextlib import suppress
from itertools import product

from harness.config.project import Project
from harness.core.errors import HarnessError
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.optimize.trial_pool import Version
from harness.storage.layouts import counterparts
from harness.storage.manifest import Column, Manifest
from harness.storage.skill_store import SkillStore
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import Fingerprints

# For a baseline that has to be run first.
SAMPLES = 5


def prompt_and_models(run: Run, suite: Suite, *, may_differ: bool) -> tuple[Suite, list[str]]:
    """Read them from the --baseline run. Its prompt `may_differ`, after an edit in place."""
    if not (manifest := run.played_manifest()):
        raise _unfit(run, "nothing says which prompt and models made it")
    versions = [c.applied_to(manifest.suite) for c in manifest.columns if not c.without_skill]
    prompts = {(one.prompt or "", one.skill and one.skill.digest) for one in versions}
    if may_differ and len(prompts) == 1:
        base, store = versions[0], SkillStore(run.folder.resolve().parent)
        base.skill = suite.skill and store.restore(base.skill, suite.skill)
        return base, manifest.models
    if any(text == (suite.prompt or "") for text, _ in prompts):
        return suite, manifest.models
    raise _unfit(run, "the prompt has changed since")


def last_full_run(workspace: Workspace) -> Run | None:
    """The newest run of every case on the suite's own prompt: what an edit in place has changed."""
    for run in reversed(workspace.runs()):
        with suppress(HarnessError):
            manifest = run.played_manifest()
            if manifest and manifest.is_whole and not manifest.options.get("prompts"):
                return run
    return None


class BaselineFinder:
    """Finds, for each model, a column of an earlier run with the fingerprints that are wanted."""

    def __init__(self, wanted: Manifest, base: Version, project: Project) -> None:
        own = {"prompt": base.text, "tool_filter": base.tools, "skill": base.skill}
        self._columns = [column.model_copy(update=own) for column in wanted.columns]
        self._wanted = Fingerprints(wanted.model_copy(update={"columns": self._columns}))
        self._named = project.models.keys()

    def newest(self, workspace: Workspace) -> dict[str, tuple[Run, str]]:
        """By model: the run, and the label in it. Each may find another run, or none."""
        found: dict[str, tuple[Run, str]] = {}
        for run, column in product(reversed(workspace.runs()), self._columns):
            # An old run that cannot be read is just no baseline.
            with suppress(HarnessError):
                found[column.model] = found.get(column.model) or (run, self._label_in(run, column))
        return found

    def named(self, run: Run) -> dict[str, tuple[Run, str]]:
        return {column.model: (run, self._label_in(run, column)) for column in self._columns}

    def _label_in(self, run: Run, wanted: Column) -> str:
        manifest, cases = run.played_manifest(), self._wanted.manifest.case_folders
        if not manifest or not manifest.is_whole:
            raise _unfit(run, "it ran only some of the cases")
        if len(counterparts(manifest.suite.cases, self._wanted.manifest.suite.cases)) < len(cases):
            raise _unfit(run, "cases have been added since")
        why = f"it has no finished trials of {wanted.model}"
        for column in manifest.columns:
            # An alias and its id are one model, but the project's own names may hide other servers.
            is_named = bool({wanted.model, column.model} & self._named)
            is_alias = wanted.info.id and wanted.info.id == column.info.id and not is_named
            if column.model != wanted.model and not (is_alias and column.settings is not None):
                continue
            changes = self._wanted.changes_since(manifest, {column.label: wanted.label}, run)
            if wanted.settings is None:
                # It is not connected yet, as in an estimate, so this is a guess.
                changes = {part: changes[part] for part in changes.keys() - {"model", "endpoint"}}
            if changes:
                why = f"{join_names(list(changes.values()))} changed since"
            elif column.settings is None and (is_named or self._wanted.manifest.simulated_users):
                why = "it does not record the settings of its models"
            elif _is_mostly_finished(run, manifest, column):
                return column.label
        raise _unfit(run, why)


def _is_mostly_finished(run: Run, manifest: Manifest, column: Column) -> bool:
    """A few errors leave holes that fresh trials fill. A run that an outage spoiled is no use."""
    folders = (manifest.trial_folder(t) for t in manifest.trials() if t.label == column.label)
    outcomes = [run.outputs(folder).read().ending.outcome for folder in folders]
    return outcomes.count("error") * 2 < len(outcomes)


def _unfit(run: Run, why: str) -> HarnessError:
    return HarnessError(
        f"this run cannot be the baseline: {why}.",
        where=run.folder,
        mend="Omit --baseline, and one is found or run.",
    )
