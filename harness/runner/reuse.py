"""`--reuse`: take over the finished trials of earlier runs that have today's fingerprints."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.trace import TrialId
from harness.models.providers import create_model
from harness.runner.failed import ColumnCase, alike_cells
from harness.runner.plan import Plan
from harness.storage.judgements import JUDGEMENTS
from harness.storage.manifest import Manifest
from harness.storage.outputs import Outputs
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import Fingerprints


@dataclass(frozen=True)
class Reusable:
    """A finished trial of an earlier run."""

    run: Run
    outputs: Outputs


def find_reusable(
    plan: Plan, today: Manifest, settings: Settings, unknown: Collection[str] = ()
) -> dict[TrialId, Reusable]:
    """Today's trials that need not be played. `unknown` is as in `without_passes`.

    A case takes all its trials from one run, the newest that has it, whether or not they passed.
    """
    fingerprints, found = Fingerprints(today), {}
    fingerprint_of = cache(fingerprints.of)
    wanted: dict[ColumnCase, list[TrialId]] = {}
    for trial in today.trials():
        if fingerprint_of(trial.label, trial.case).is_complete:
            wanted.setdefault((trial.label, trial.case), []).append(trial)
    for run, manifest in _sources(plan, settings):
        for cell, there in list(alike_cells(manifest, fingerprints, set(wanted), plan, unknown)):
            expected = _without(fingerprint_of(*cell), unknown)
            has_ended = False
            for trial in (one for one in wanted.get(cell, ()) if one.sample <= manifest.samples):
                outputs = run.outputs(manifest.trial_folder(TrialId(*there, trial.sample)))
                saved = _without(outputs.read_fingerprint(), unknown)
                # Unlike a resume, this takes no part that is missing on trust.
                if saved == expected and outputs.read().ending.outcome != "error":
                    found[trial], has_ended = Reusable(run, outputs), True
            if has_ended:
                del wanted[cell]
        if not wanted:
            break
    return found


def likely_reusable(plan: Plan, settings: Settings) -> Collection[TrialId]:
    """As `find_reusable`, for a dry run: its models are not connected, so ids are not compared."""
    if not settings.reuses:
        return ()
    today = plan.manifest(settings)
    models = {name: create_model(name, settings, plan.whole_suite) for name in plan.model_names}
    today.columns = [column.connected(models[column.model].info) for column in today.columns]
    return find_reusable(plan, today, settings, ("model", "endpoint", "simulated user"))


def _without(fingerprint: dict[str, str], parts: Collection[str]) -> dict[str, str]:
    return {part: value for part, value in fingerprint.items() if part not in parts}


def _sources(plan: Plan, settings: Settings) -> Iterator[tuple[Run, Manifest]]:
    """The run that was named, or else the full runs, newest first.

    A partial run is left out: it often repeats a case until it passes, and that pass was picked.
    """
    if settings.failed and settings.reuses:
        what = "it would take over the very failures that --failed is to run again."
        raise HarnessError(what, where="--reuse", mend="Use one or the other.")
    if named := settings.reuse_from:
        runs = Workspace(named).runs()
        if not runs:
            run = Run.locate(named)
            if not (manifest := run.played_manifest()):
                raise HarnessError(
                    "only the trials of `harness run` can be reused: no others have fingerprints.",
                    where=named,
                    mend="Name an iteration folder that it made, or its workspace.",
                )
            yield run, manifest
    else:
        runs = Workspace.of(plan.suite, settings).runs() if settings.reuse else []
    for run in reversed(runs):
        manifest = None
        with suppress(HarnessError):
            manifest = run.played_manifest()
        if manifest and manifest.is_whole and not manifest.options.get("failed"):
            yield run, manifest


def take_over(found: dict[TrialId, Reusable], run: Run, manifest: Manifest) -> None:
    """Copy the trials into a new run and mark them, so that it stands without the earlier ones."""
    # A trial is moved into place whole: half a copy could read as a trial with no calls.
    staging = run.folder / ".reusing"
    for trial, source in found.items():
        shutil.copytree(
            source.outputs.folder, staging, symlinks=True, copy_function=shutil.copyfile
        )
        Outputs(staging).mark_reused(source.outputs.reused_from() or source.run.name)
        target = Path(run.outputs(manifest.trial_folder(trial)).folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        staging.rename(target)
    folders = dict.fromkeys(source.run.folder for source in found.values())
    if judged := [path for folder in folders if (path := folder / JUDGEMENTS).is_file()]:
        verdicts = (path.read_bytes().rstrip(b"\n") + b"\n" for path in reversed(judged))
        (run.folder / JUDGEMENTS).write_bytes(b"".join(verdicts))
