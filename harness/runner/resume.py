"""Take up a run that was interrupted, or that has errors."""

from pathlib import Path

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.files import display_path, relative_path
from harness.core.suite import Case, Suite
from harness.runner.plan import Plan, plan_cases
from harness.runner.runner import Job
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace
from harness.suites.finding import select_cases
from harness.suites.loading import load_suite
from harness.suites.prompts import read_prompt
from harness.trial.fingerprint import digests

_KEPT_OPTIONS = {"max_steps", "max_tokens", "judge", "user_model", "report_k", "min_pass_rate"}


def options_to_keep(settings: Settings, suite: Suite) -> dict[str, object]:
    kept = settings.model_dump(include=_KEPT_OPTIONS, exclude_defaults=True)
    return kept | {"prompts": [relative_path(path, suite.locate(".")) for path in settings.prompts]}


def find_resumable(suite: Suite, settings: Settings) -> tuple[Run, Manifest] | None:
    """The iteration that --workspace names, or else the newest one of these models."""
    workspace = Workspace.of(suite, settings)
    for run in reversed(workspace.runs() or [Run(workspace.folder)]):
        manifest = run.read_manifest()
        if not manifest or not manifest.digests:
            continue
        models = {column.model for column in manifest.columns}
        if set(settings.models or models) == models and settings.shard in (None, manifest.shard):
            return run, manifest
    # A run that was killed before it wrote anything is resumed by starting it.
    if settings.models and not Run(workspace.folder).read_manifest():
        return None
    raise HarnessError(
        "there is no run of these models to resume.",
        where=display_path(workspace.folder),
        mend="Run without --resume.",
    )


def plan_resume(
    run: Run, manifest: Manifest, suite: Suite, settings: Settings
) -> tuple[Plan, Settings]:
    """The run's own plan and options, provided that what shapes its conversations is unchanged."""
    if "samples" in settings.model_fields_set and settings.samples != manifest.samples:
        raise _changed(run, "number of samples has")
    saved = {name: value for name, value in manifest.options.items() if name in _KEPT_OPTIONS}
    settings = Settings(
        **saved | {name: getattr(settings, name) for name in settings.model_fields_set}
    )
    prompts: list[Path] = settings.prompts or [
        suite.locate(path) for path in manifest.options.get("prompts", ())
    ]
    if len(prompts) == 1 and suite.path and not settings.prompts:
        suite = load_suite(suite.path, prompt=prompts[0])
    today = {case.name: case for case in suite.cases}
    cases = [today[case.name] for case in manifest.suite.cases if case.name in today]
    if settings.filter and not _is_within(cases, select_cases(suite, settings.filter)):
        raise HarnessError(
            "a resumed run goes on with all of its cases.",
            where="--filter",
            mend="Leave out --filter, or start a new run without --resume.",
        )
    plan = plan_cases(suite, cases, manifest.columns, settings)
    current = digests(plan.suite, [read_prompt(path).text for path in prompts])
    if changed := [
        part for part, digest in current.items() if manifest.digests.get(part) != digest
    ]:
        raise _changed(run, f"{' and '.join(changed)} {'has' if changed == ['prompt'] else 'have'}")
    return plan, settings


def unfinished(run: Run, manifest: Manifest, jobs: list[Job]) -> list[Job]:
    def is_over(job: Job) -> bool:
        ending = run.outputs(manifest.trial_folder(*job)).saved()[1]
        return ending is not None and ending.outcome != "error"

    return [job for job in jobs if not is_over(job)]


def _is_within(cases: list[Case], chosen: list[Case]) -> bool:
    return {case.name for case in cases} <= {case.name for case in chosen}


def _changed(run: Run, what: str) -> HarnessError:
    return HarnessError(
        f"cannot be resumed: the {what} changed since it began.",
        where=display_path(run.folder),
        mend="Undo the change, or start a new run without --resume.",
    )
