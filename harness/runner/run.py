"""`run`, from end to end: plan, record, then grade what is on disk."""

from collections.abc import Collection

from harness.core.errors import HarnessError
from harness.core.files import display_path
from harness.core.suite import Suite
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.runner import resume
from harness.runner.judging import judge_trials
from harness.runner.plan import Plan, plan_run
from harness.runner.runner import Job, Runner
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import digests


async def run_suite(suite: Suite, runner: Runner, *, first: Collection[str] = ()) -> GradedRun:
    """Run the suite as the runner's settings say. The cases named in `first` go first."""
    resumed = resume.find_resumable(suite, runner.settings) if runner.settings.resume else None
    if resumed:
        run, manifest = resumed
        plan, runner.settings = resume.plan_resume(run, manifest, suite, runner.settings)
        await _reconnect(run, plan, runner)
    else:
        plan = plan_run(suite, runner.settings)
        run, manifest = await begin_run(plan, runner, Workspace.of(suite, runner.settings))

    with run.claimed():
        jobs = sorted(_jobs(plan, manifest), key=lambda job: job[1].name not in first)
        if resumed:
            jobs = resume.unfinished(run, manifest, jobs)
            run.forget_summary()
        await runner.play(run, manifest, plan.suite, jobs)
    refusals = runner.stopped_for_good()
    if refusals and not resumed and not runner.has_replies:
        run.discard()
        raise HarnessError("\n".join(map(str, refusals)))

    grading = Grading([run], runner.settings.model_copy(update={"models": []}), suite)
    grading.problems += map(str, refusals)
    await judge_trials(grading, runner)
    return grading.finish()


async def begin_run(plan: Plan, runner: Runner, workspace: Workspace) -> tuple[Run, Manifest]:
    """Connect the plan's models, and claim the workspace's next iteration for it."""
    settings = runner.settings
    connected = {
        model.name: model for model in await runner.connect(plan.model_names, plan.whole_suite)
    }
    for column in plan.columns:
        info = connected[column.model].info
        column.info, column.price = info.identity, info.price
    return workspace.new_run(
        plan.suite,
        plan.columns,
        samples=settings.samples,
        partial=plan.left_out > 0,
        shard=settings.shard,
        digests=digests(plan.suite, plan.own_prompts),
        options=resume.options_to_keep(settings, plan.suite),
    )


async def _reconnect(run: Run, plan: Plan, runner: Runner) -> None:
    connected = {
        model.name: model for model in await runner.connect(plan.model_names, plan.whole_suite)
    }
    for column in plan.columns:
        if (today := connected[column.model].info.identity.id) != column.info.id:
            raise HarnessError(
                f"cannot be resumed: {column.model} was {column.info.id}, and is now {today}.",
                where=display_path(run.folder),
                mend="Start a new run without --resume.",
            )


def _jobs(plan: Plan, manifest: Manifest) -> list[Job]:
    today = {case.name: case for case in plan.suite.cases}
    return [
        (column, today[case.name], sample)
        for case, sample in manifest.planned()
        for column in manifest.columns
    ]
