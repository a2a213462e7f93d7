"""Load, run, grade and compare, as the commands of those names do."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

from harness.analysis.comparison import Comparison
from harness.api.waiting import wait_for
from harness.core.errors import HarnessError as HarnessError
from harness.core.files import StrPath
from harness.core.suite import Suite
from harness.running.comparing import compare_runs
from harness.running.configuring import settings_from
from harness.running.execution import run_suite
from harness.running.graded import GradedRun
from harness.running.grading import Grading
from harness.running.judging import judge_trials
from harness.running.runner import Runner
from harness.storage.workspace import Run
from harness.suites.finding import find_suite
from harness.suites.loading import load_suite
from harness.suites.project import find_project


class GradeOptions(TypedDict, total=False):
    models: Sequence[str] | str
    judge: str
    report_k: Sequence[int]
    max_cost: float


class RunOptions(GradeOptions, total=False):
    samples: int
    filter: Sequence[str | int] | str
    failed: bool
    prompts: Sequence[StrPath]
    workspace: StrPath
    user_model: str
    concurrency: int
    max_steps: int
    max_tokens: int
    timeout: float
    resume: bool
    shard: tuple[int, int]
    cluster: str


def load(suite: Suite | StrPath | None = None) -> Suite:
    """A suite from its folder or cases file; with neither, the project's."""
    if isinstance(suite, Suite):
        return suite
    return load_suite(find_suite(None if suite is None else Path(suite), find_project()))


async def arun(suite: Suite | StrPath | None = None, **options: Unpack[RunOptions]) -> GradedRun:
    """Run a suite into the next iteration of its workspace, and grade it."""
    async with Runner(settings_from(**options)) as runner:
        return await run_suite(load(suite), runner)


async def agrade(
    run: StrPath, suite: Suite | StrPath | None = None, **options: Unpack[GradeOptions]
) -> GradedRun:
    """Grade what is on disk, by `suite` or else by the suite that the run came from."""
    settings = settings_from(**options)
    grading = Grading([Run.locate(Path(run))], settings, None if suite is None else load(suite))
    async with Runner(settings) as runner:
        await judge_trials(grading, runner)
    return grading.finish()


def run(suite: Suite | StrPath | None = None, **options: Unpack[RunOptions]) -> GradedRun:
    """`arun`, from plain code."""
    return wait_for(arun(suite, **options))


def grade(
    run: StrPath, suite: Suite | StrPath | None = None, **options: Unpack[GradeOptions]
) -> GradedRun:
    """`agrade`, from plain code."""
    return wait_for(agrade(run, suite, **options))


def compare(before: GradedRun | StrPath, after: GradedRun | StrPath) -> Comparison:
    """What got better and worse, by each run's saved grades."""
    old, new = (s.run.folder if isinstance(s, GradedRun) else Path(s) for s in (before, after))
    return compare_runs(old, new, settings_from())[0]
