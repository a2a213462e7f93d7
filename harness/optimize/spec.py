"""What `try`, `optimize` or `ablate` was asked to do, checked before anything is spent."""

from dataclasses import dataclass
from pathlib import Path

from harness.config.settings import Settings, defaults_of, flag_of
from harness.config.trust import is_own_run
from harness.core.errors import HarnessError
from harness.core.suite import Suite, ToolFilter
from harness.optimize import baselines
from harness.optimize.folder import (
    ExperimentFolder,
    ExperimentKind,
    ExperimentRequest,
    ExperimentState,
)
from harness.optimize.trial_pool import Cell, Version
from harness.runner.plan import Plan, default_models, plan_cases
from harness.runner.resume import cannot_resume
from harness.scheduling.budget import Cap
from harness.storage.skill_store import SkillStore
from harness.storage.workspace import Run, Workspace
from harness.suites.finding import select_cases

# The options that are saved with an experiment, and that may not change on resuming.
_FIXED = {"models", "filter", *defaults_of("trial", "helper")}


@dataclass
class ExperimentSpec:
    """The checked inputs of one experiment, new or resumed."""

    kind: ExperimentKind
    suite: Suite
    settings: Settings
    state: ExperimentState
    workspace: Workspace
    plan: Plan
    # The cases that --filter names, on each model.
    named_cells: list[Cell]
    # The run that --baseline names.
    baseline: Run | None = None
    # None until it has a folder.
    folder: ExperimentFolder | None = None
    # The cap that stopped it, if one did.
    reached_cap: Cap | None = None

    @property
    def request(self) -> ExperimentRequest:
        return self.state.request

    @property
    def base(self) -> Version:
        state = self.state
        return Version(
            state.base, "baseline", state.base_tools, state.base_skill or self.suite.skill
        )


def plan_experiment(
    kind: ExperimentKind,
    suite: Suite,
    settings: Settings,
    request: ExperimentRequest,
    baseline: Path | None = None,
) -> ExperimentSpec:
    """Check the options, or load those of the experiment to resume. It writes nothing."""
    if kind != "try" and not (suite.prompt or "").strip():
        raise HarnessError(
            f"the suite has no prompt to {kind}.",
            where=suite.path,
            mend='Put one in SKILL.md, or name its file under "system".',
        )
    workspace = Workspace.of(suite, settings)
    folder = run = None
    if settings.resume:
        folder = _resumable(kind, settings, request, workspace)
        state, workspace = folder.state, Workspace(folder.run.folder.resolve().parent)
        settings, suite = settings.over(state.options), suite.as_begun(folder.manifest.suite)
        store = SkillStore(workspace.folder)
        state.base_skill = store.restore(state.base_skill, suite.skill)
        state.request.skill = store.restore(state.request.skill, suite.skill)
    else:
        run = Run.locate(baseline) if baseline else None
        base, models = suite, default_models(suite)
        is_in_place = kind == "try" and _is_the_suites_own(request, suite)
        if source := run or (baselines.last_full_run(workspace) if is_in_place else None):
            base, models = baselines.prompt_and_models(source, suite, may_differ=kind == "try")
        if source and is_in_place:
            settings, models = _as_it_was_run(source, suite, settings, models)
        settings = settings.model_copy(update={"models": settings.models or models})
        prompt, tools = base.prompt or "", base.tool_filter or ToolFilter()
        state = ExperimentState(request=request, options={}, base=prompt, base_tools=tools)
        state.base_skill = base.skill
    fixed = settings.model_dump(include=_FIXED, exclude_defaults=True)
    state.options = fixed | settings.saved("pace")
    settings = settings.model_copy(update={"samples": baselines.SAMPLES})

    plan = plan_cases(suite, suite.cases, settings.models, settings)
    named = select_cases(suite, settings.filter) if settings.filter else []
    cells = [Cell(model, case.name) for case in named for model in settings.models]
    return ExperimentSpec(kind, suite, settings, state, workspace, plan, cells, run, folder)


def _is_the_suites_own(request: ExperimentRequest, suite: Suite) -> bool:
    has_same_tools = request.tools in (None, suite.tool_filter or ToolFilter())
    return request.prompt == (suite.prompt or "") and has_same_tools and not request.skill


def _as_it_was_run(
    run: Run, suite: Suite, settings: Settings, models: list[str]
) -> tuple[Settings, list[str]]:
    """With the run's judge and limits. Another's run names no agent or program to start."""
    manifest = run.read_manifest()
    if not (suite.path and is_own_run(run.folder, suite.path)):
        kept_models = [model for model in models if not settings.project.is_agent(model)]
        return settings, kept_models or default_models(suite)
    options = manifest.options_among(defaults_of("trial", "helper")) if manifest else {}
    return settings.over(options), models


def _resumable(
    kind: ExperimentKind, settings: Settings, request: ExperimentRequest, workspace: Workspace
) -> ExperimentFolder:
    folder = ExperimentFolder.newest(workspace.folder, kind)
    if not folder:
        raise HarnessError(
            f"there is no `harness {kind}` to resume.",
            where=workspace.folder,
            mend="Run without --resume.",
        )
    state = folder.state
    saved = Settings(**state.options).model_dump() | state.request.model_dump()
    given = settings.model_dump(include=_FIXED & settings.model_fields_set)
    given |= request.model_dump(exclude_unset=True)
    if changed := [flag_of(name) for name in given if given[name] != saved[name]]:
        raise cannot_resume(folder.run, changed)
    return folder
