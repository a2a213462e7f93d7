"""`run --watch`: stay warm, and do the least that each saved change calls for."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.suite import Suite
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.runner.plan import plan_run
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.trial.fingerprint import are_same_trials

POLL_SECONDS = 0.2

Stamps = dict[Path, tuple[int, int] | None]


async def watch(
    load: Callable[[], Suite], runner: Runner
) -> AsyncIterator[GradedRun | HarnessError]:
    """Results after each change, or what is wrong with it. Ends when the budget is spent."""
    suite = load()
    stamps = _stamps(suite, runner, {})
    latest = await run_suite(suite, runner)
    yield latest
    # From here on the cases and the models stay those of the first run.
    same = {"resume": False, "failed": False, "models": _models(latest)}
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
                grading = Grading([latest.run], runner.settings, suite)
                await grading.ask_judge(runner)
                latest = grading.finish()
            else:
                failing = {trial.case for trial in latest.summary.trials if trial.status != "pass"}
                latest = await run_suite(suite, runner, first=failing)
            yield latest
        except HarnessError as error:
            yield error


def _models(graded: GradedRun) -> list[str]:
    columns = graded.manifest.columns if graded.manifest else []
    return list(dict.fromkeys(column.model for column in columns))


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
    scripts = suite.locate("scripts").glob("*.y*ml")
    stamps: Stamps = dict.fromkeys((*earlier, *suite.sources, *runner.settings.prompts, *scripts))
    for path in stamps:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamps[path] = (status.st_mtime_ns, status.st_size)
    return stamps
