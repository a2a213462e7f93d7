"""What `try`, `optimize` or `ablate` was asked to do, checked before anything is spent."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.files import shown
from harness.core.suite import Suite
from harness.optimize import baselines
from harness.optimize.folder import Brief, Experiment, Kind, Request
from harness.optimize.trial_pool import Unit, Version
from harness.runner.plan import Plan, default_models, plan_cases
from harness.storage.manifest import Column
from harness.storage.workspace import Run, Workspace
from harness.suites.finding import select_cases
from harness.trial.fingerprint import digests

# Settings that are saved with an experiment. Only the last three may change on resuming.
_FIXED = {"models", "filter", "max_steps", "max_tokens", "judge", "user_model"}
_SAVED = _FIXED | {"max_cost", "concurrency", "timeout"}


@dataclass
class Study:
    kind: Kind
    suite: Suite
    settings: Settings
    brief: Brief
    workspace: Workspace
    plan: Plan
    # The cases that --filter names, on each model.
    named_units: list[Unit]
    # The run that --baseline names.
    baseline: Run | None = None
    # None until it has a folder.
    experiment: Experiment | None = None

    @property
    def request(self) -> Request:
        return self.brief.request

    @property
    def base(self) -> Version:
        return Version(self.brief.base, "baseline")


def prepare(
    kind: Kind, suite: Suite, settings: Settings, request: Request, baseline: Path | None = None
) -> Study:
    if kind != "try" and not (suite.prompt or "").strip():
        raise HarnessError(
            f"the suite has no prompt to {kind}.",
            where=suite.path and shown(suite.path),
            mend='Put one in SKILL.md, or name its file under "system".',
        )
    workspace = Workspace.of(suite, settings)
    experiment = run = None
    if settings.resume:
        experiment = _resumable(kind, suite, settings, request, workspace)
        brief, workspace = experiment.brief, Workspace(experiment.run.folder.resolve().parent)
        given = {name: getattr(settings, name) for name in settings.model_fields_set}
        settings = Settings(**brief.options | given)
    else:
        run = Run.locate(baseline) if baseline else None
        base, models = suite.prompt or "", default_models(suite)
        if run:
            base, models = baselines.prompt_and_models(run, suite, may_differ=kind == "try")
        settings = settings.model_copy(update={"models": settings.models or models})
        brief = Brief(request=request, options={}, base=base)
    brief.options = settings.model_dump(include=_SAVED, exclude_defaults=True)
    settings = settings.model_copy(update={"samples": baselines.SAMPLES})

    columns = [Column(label=model, model=model) for model in settings.models]
    plan = plan_cases(suite, suite.cases, columns, settings)
    named = select_cases(suite, settings.filter) if settings.filter else []
    units = [Unit(model, case.name) for case in named for model in settings.models]
    return Study(kind, suite, settings, brief, workspace, plan, units, run, experiment)


def _resumable(
    kind: Kind, suite: Suite, settings: Settings, request: Request, workspace: Workspace
) -> Experiment:
    experiment = Experiment.newest(workspace.folder, kind)
    if not experiment:
        raise HarnessError(
            f"there is no `harness {kind}` to resume.",
            where=shown(workspace.folder),
            mend="Run without --resume.",
        )
    brief = experiment.brief
    saved: dict[str, Any] = Settings(**brief.options).model_dump() | brief.request.model_dump()
    given = settings.model_dump(include=_FIXED & settings.model_fields_set)
    given |= request.model_dump(exclude_unset=True)
    changed = [f"--{name.replace('_', '-')}" for name in given if given[name] != saved[name]]
    changed += (
        f"the {part}"
        for part, digest in digests(suite).items()
        if experiment.manifest.digests.get(part) != digest
    )
    if changed:
        raise HarnessError(
            f"cannot be resumed: {' and '.join(changed)} changed since it began.",
            where=shown(experiment.run.folder),
            mend="Undo the change, or start again without --resume.",
        )
    return experiment
