"""`run`, from end to end: plan, record, then grade what is on disk."""

from collections.abc import Collection

from harness.core.errors import HarnessError
from harness.core.suite import Suite
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.runner.plan import plan_run
from harness.runner.resume import continued, find_resumable, plan_resume
from harness.runner.runner import Runner
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace


async def run_suite(suite: Suite, runner: Runner, *, first: Collection[str] = ()) -> GradedRun:
    """Run the suite as the runner's settings say. The cases named in `first` go first."""
    resumed = find_resumable(suite, runner.settings) if runner.settings.resume else None
    if resumed:
        run, saved = resumed
        plan, runner.settings = plan_resume(run, saved, suite, runner.settings)
        manifest = continued(run, saved, await runner.describe(plan))
    else:
        plan = plan_run(suite, runner.settings)
        manifest = await runner.describe(plan)
        run = Workspace.of(suite, runner.settings).new_run(manifest)
    try:
        await complete_run(run, manifest, plan.suite, runner, first, is_new=not resumed)
        if not (resumed or runner.has_replies):
            runner.raise_if_stopped()
    except HarnessError:
        if not (resumed or runner.has_replies):
            run.discard()
        raise
    grading = Grading([run], runner.settings.model_copy(update={"models": []}), suite)
    grading.problems += map(str, runner.stopped_for_good())
    await grading.ask_judge(runner)
    return grading.finish()


async def complete_run(
    run: Run,
    manifest: Manifest,
    suite: Suite,
    runner: Runner,
    first: Collection[str] = (),
    *,
    is_new: bool = False,
) -> None:
    """Claim the run, and play what is left of its trials of the suite's cases."""
    names = {case.name for case in suite.cases}
    trials = [trial for trial in manifest.trials() if trial.case in names]
    with run.claimed():
        if not is_new:
            run.write_manifest(manifest)
            run.forget_summary()
        await runner.play(run, manifest, suite, sorted(trials, key=lambda t: t.case not in first))
