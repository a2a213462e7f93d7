"""`run`, from end to end: plan, record, then grade what is on disk; once, or at each change."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from pathlib import Path

from harness.config.trust import is_own_run
from harness.core.errors import HarnessError
from harness.core.suite import Suite
from harness.models.script_files import script_files
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.results.inputs import GradingInputs
from harness.runner.failed import without_passes
from harness.runner.plan import plan_run
from harness.runner.resume import continued, find_resumable, plan_resume
from harness.runner.reuse import find_reusable, take_over
from harness.runner.runner import Runner
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import are_same_trials

# By then the first request is out, and no model has answered it.
_IDLE_AFTER_SECONDS = 0.25


async def run_suite(
    suite: Suite,
    runner: Runner,
    *,
    first: Collection[str] = (),
    meanwhile: Callable[[], object] = lambda: None,
) -> GradedRun:
    """Run the suite as the runner's settings say. The cases named in `first` go first.

    `meanwhile` is called during the wait for the models, if there is one.
    """
    resumed = find_resumable(suite, runner.settings) if runner.settings.resume else None
    if resumed:
        run, saved = resumed
        if suite.path and is_own_run(run.folder, suite.path):
            runner.agents.allow(saved.models)
        plan, runner.settings = plan_resume(run, saved, suite, runner.settings)
        manifest = continued(run, saved, await runner.describe(plan))
    else:
        plan = plan_run(suite, runner.settings)
        if runner.settings.failed:
            plan = without_passes(plan, await runner.describe(plan), runner.settings)
        manifest = await runner.describe(plan)
        reusable = find_reusable(plan, manifest, runner.settings)
        run = Workspace.of(suite, runner.settings).new_run(manifest)
        take_over(reusable, run, manifest)
    asyncio.get_running_loop().call_later(_IDLE_AFTER_SECONDS, meanwhile)
    try:
        await complete_run(run, manifest, plan.suite, runner, first, is_new=not resumed)
        if not (resumed or runner.has_replies):
            runner.raise_if_stopped()
    except HarnessError:
        if not (resumed or runner.has_replies):
            run.discard()
        raise
    grading = Grading(
        GradingInputs([run], runner.settings.model_copy(update={"models": []}), suite)
    )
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


POLL_SECONDS = 0.2

Stamps = dict[Path, tuple[int, int] | None]


async def watch(
    load: Callable[[], Suite], runner: Runner
) -> AsyncIterator[GradedRun | HarnessError]:
    """Results after each change, or what is wrong with it. Ends when the budget is spent."""
    suite = load()
    stamps = _stamps(suite, runner, {})
    latest = await run_suite(suite, runner)
    # An agent's files are known only once it has been started.
    stamps = _stamps(suite, runner, stamps) | stamps
    yield latest
    # From here on the cases and the models stay those of the first run.
    models = latest.manifest.models if latest.manifest else []
    same = {"resume": False, "failed": False, "models": models}
    if runner.settings.failed:
        same["filter"] = latest.summary.eval_names
    runner.settings = runner.settings.model_copy(update=same)

    while not runner.budget.ran_out:
        await _saved_change(suite, runner, stamps)
        stamps = _stamps(suite, runner, stamps)
        try:
            suite = load()
            stamps = _stamps(suite, runner, stamps)
            today = await runner.describe(plan_run(suite, runner.settings))
            if latest.manifest and are_same_trials(latest.manifest, today):
                grading = Grading(GradingInputs([latest.run], runner.settings, suite))
                await grading.ask_judge(runner)
                latest = grading.finish()
            else:
                failing = {trial.case for trial in latest.summary.trials if trial.status != "pass"}
                runner.settings = runner.settings.model_copy(
                    update={"reuse_from": latest.run.folder}
                )
                latest = await run_suite(suite, runner, first=failing)
            yield latest
        except HarnessError as error:
            yield error


async def _saved_change(suite: Suite, runner: Runner, before: Stamps) -> None:
    """Wait until the files differ and have stopped changing: editors save in several steps."""
    previous = before
    while True:
        await asyncio.sleep(POLL_SECONDS)
        current = _stamps(suite, runner, before)
        if current == previous != before:
            return
        previous = current


def _stamps(suite: Suite, runner: Runner, earlier: Stamps) -> Stamps:
    """A file stays watched when it is gone: a change of branch may bring it back."""
    scripts = script_files(suite).values()
    stamps: Stamps = dict.fromkeys((*earlier, *suite.sources, *runner.settings.prompts, *scripts))
    stamps |= dict.fromkeys(runner.agents.files)
    for path in stamps:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamps[path] = (status.st_mtime_ns, status.st_size)
    return stamps
