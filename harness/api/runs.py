"""Load, run, grade and compare, as the commands of those names do."""

import asyncio
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from harness.config.project import find_project
from harness.config.settings import settings_from
from harness.core.errors import HarnessError as HarnessError
from harness.core.files import StrPath
from harness.core.imports import gc_seldom
from harness.core.suite import Suite
from harness.results.changes import Comparison
from harness.results.compare_runs import compare_runs
from harness.results.grade import Grading
from harness.results.graded_run import GradedRun
from harness.results.inputs import GradingInputs
from harness.runner.recording import recording, tools_to_forward
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.storage.workspace import Run
from harness.suites.loading import open_suite


def load(suite: Suite | StrPath | None = None) -> Suite:
    """A suite from its folder or cases file; with neither, the project's."""
    return suite if isinstance(suite, Suite) else open_suite(suite, find_project())


async def arun(
    suite: Suite | StrPath | None = None,
    *,
    record: bool = False,
    forward: Sequence[str] | str = (),
    **options: Any,
) -> GradedRun:
    """Run a suite into the next iteration of its workspace, and grade it.

    With `record`, its read-only tools and those in `forward` are answered by their real server.
    """
    settings, loaded = settings_from(**options), load(suite)
    also = tools_to_forward(record, [forward] if isinstance(forward, str) else forward)
    notes: list[str] = []
    if record:
        # Recording takes rules out of the suite, which may be the caller's.
        loaded = loaded.model_copy(deep=True)
    with gc_seldom():
        async with recording(loaded, settings, also, notes.append), Runner(settings) as runner:
            graded = await run_suite(loaded, runner)
    graded.summary.notes += notes
    return graded


async def agrade(run: StrPath, suite: Suite | StrPath | None = None, **options: Any) -> GradedRun:
    """Grade what is on disk, by `suite` or else by the suite that the run came from."""
    settings = settings_from(**options)
    grading = Grading(
        GradingInputs([Run.locate(Path(run))], settings, None if suite is None else load(suite))
    )
    async with Runner(settings) as runner:
        await grading.ask_judge(runner)
    with gc_seldom():
        return grading.finish()


def run(suite: Suite | StrPath | None = None, **options: Any) -> GradedRun:
    """The blocking form of `arun`."""
    return run_sync(arun(suite, **options))


def grade(run: StrPath, suite: Suite | StrPath | None = None, **options: Any) -> GradedRun:
    """The blocking form of `agrade`."""
    return run_sync(agrade(run, suite, **options))


def compare(before: GradedRun | StrPath, after: GradedRun | StrPath) -> Comparison:
    """What got better and worse, by each run's saved grades."""
    old, new = (s.run.folder if isinstance(s, GradedRun) else Path(s) for s in (before, after))
    return compare_runs(old, new, settings_from())[0]


T = TypeVar("T")


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, whether or not this thread has an event loop running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        # A notebook's own loop is running, and a thread can hold only one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
