"""Which earlier run shows how the prompt does today."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.files import display_path
from harness.core.results import ModelIdentity
from harness.core.suite import Suite
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import digests

# For a baseline that has to be run first.
SAMPLES = 5
_SHAPING_OPTIONS = ("max_steps", "max_tokens", "user_model")

# A run, and the label of the column in it.
_RunColumn = tuple[Run, str]
# What each name stands for; None for whatever answered to it.
_Models = Mapping[str, ModelIdentity | None]


def prompt_and_models(run: Run, suite: Suite, *, may_differ: bool) -> tuple[str, list[str]]:
    """Of the run that --baseline names. Its prompt `may_differ`, after an edit in place."""
    manifest = run.read_manifest()
    if not manifest or not manifest.digests:
        raise _unfit(run, "nothing says which prompt and models made it")
    if fault := _fault(manifest, digests(suite)):
        raise _unfit(run, fault)
    prompts = {manifest.prompt_of(column.label) or "" for column in manifest.columns}
    models = list(dict.fromkeys(column.model for column in manifest.columns))
    if (suite.prompt or "") in prompts:
        return suite.prompt or "", models
    if may_differ and len(prompts) == 1:
        return prompts.pop(), models
    raise _unfit(run, "the prompt has changed since")


class BaselineFinder:
    def __init__(self, suite: Suite, prompt: str, settings: Settings) -> None:
        self._digests = digests(suite)
        self._prompt = prompt
        self._settings = settings

    def newest(self, workspace: Workspace, models: _Models) -> dict[str, _RunColumn]:
        """Each model may find its baseline in another run, or none."""
        found: dict[str, _RunColumn] = {}
        for run in reversed(workspace.runs()):
            if missing := {name: info for name, info in models.items() if name not in found}:
                # An old run that cannot be read is just no baseline.
                with suppress(HarnessError):
                    found |= self._sources(run, missing)
        return found

    def expects(self, workspace: Workspace, name: str) -> bool:
        """A guess, made before the model is connected and so before its id and host are known."""
        return bool(self.newest(workspace, {name: None}))

    def named(self, run: Run, models: Mapping[str, ModelIdentity]) -> dict[str, _RunColumn]:
        found = dict(self._sources(run, models))
        for name, info in models.items():
            if name not in found:
                model = f"{name} ({info.id})" if info.id and info.id != name else name
                raise _unfit(run, f"it has no finished trials of {model} with these options")
        return found

    def _sources(self, run: Run, models: _Models) -> Iterator[tuple[str, _RunColumn]]:
        manifest = run.read_manifest()
        if not manifest or _fault(manifest, self._digests) or not self._has_same_options(manifest):
            return
        for name, info in models.items():
            for column in manifest.columns:
                if (
                    self._is_same_model(column, name, info)
                    and (manifest.prompt_of(column.label) or "") == self._prompt
                    and _is_mostly_finished(run, manifest, column)
                ):
                    yield name, (run, column.label)

    def _has_same_options(self, manifest: Manifest) -> bool:
        return all(
            manifest.options.get(name, Settings.model_fields[name].default)
            == getattr(self._settings, name)
            for name in _SHAPING_OPTIONS
        )

    def _is_same_model(self, column: Column, name: str, info: ModelIdentity | None) -> bool:
        """An alias and its id are one model, but the project's own names carry settings too."""
        if info is None:
            return column.model == name
        is_plain = info.id and not {name, column.model} & self._settings.project.models.keys()
        return column.info == info and (column.model == name or bool(is_plain))


def _fault(manifest: Manifest, today: dict[str, str]) -> str | None:
    if not manifest.is_whole:
        return "it ran only some of the cases"
    changed = [p for p in today if p != "prompt" and manifest.digests.get(p) != today[p]]
    return f"the suite's {' and '.join(changed)} have changed since" if changed else None


def _is_mostly_finished(run: Run, manifest: Manifest, column: Column) -> bool:
    """A few errors leave holes that fresh trials fill. A run that an outage spoiled is no use."""
    folders = (manifest.trial_folder(column, *trial) for trial in manifest.planned())
    outcomes = [run.outputs(folder).read().ending.outcome for folder in folders]
    return outcomes.count("error") * 2 < len(outcomes)


def _unfit(run: Run, why: str) -> HarnessError:
    return HarnessError(
        f"this run cannot be the baseline: {why}.",
        where=display_path(run.folder),
        mend="Omit --baseline, and one is found or run.",
    )
