"""What `try`, `optimize` and `ablate` share: their options, and how they start and stop."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Abort, Exit, Option, confirm

from harness.cli.results import INTERRUPTED, print_resume
from harness.config.settings import DEFAULT_LOOP_COST, Settings
from harness.core.text import printable
from harness.optimize.findings import Goal
from harness.optimize.folder import Kind, Request
from harness.optimize.spec import Study, prepare
from harness.reporting.progress import StagedProgress
from harness.runner.runner import Runner
from harness.suites.finding import find_suite
from harness.suites.loading import load_suite

T = TypeVar("T")

GoalOption = Annotated[
    Goal | None, Option("--goal", help="Pass more cases, or be shorter.  [default: pass]")
]
BaselinePath = Annotated[
    Path | None,
    Option("--baseline", metavar="RUN", help="Default: the newest full run of this prompt."),
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with the last one; what it paid for is not run again.")
]


def study_of(
    kind: Kind, suite: Path | None, settings: Settings, baseline: Path | None, **request: Any
) -> Study:
    given = Request(**{name: value for name, value in request.items() if value is not None})
    return prepare(kind, load_suite(find_suite(suite, settings.project)), settings, given, baseline)


def run_in_stages(
    work: Callable[[Runner], Awaitable[T]],
    settings: Settings,
    default_max_cost: float | None = None,
) -> T:
    async def with_runner(progress: StagedProgress) -> T:
        async with Runner(settings, progress=progress, default_max_cost=default_max_cost) as runner:
            return await work(runner)

    with StagedProgress() as progress:
        return asyncio.run(with_runner(progress))


def carry_out(
    study: Study,
    work: Callable[[Runner], Awaitable[T]],
    *,
    default_max_cost: float | None = None,
    flags: Sequence[str] = (),
) -> T:
    """`flags` are those that the command to resume must repeat."""
    try:
        return run_in_stages(work, study.settings, default_max_cost)
    except KeyboardInterrupt:
        offer_resume(INTERRUPTED, study, flags)
        raise Exit(130) from None


def offer_resume(lead: str, study: Study, flags: Sequence[str] = ()) -> None:
    if study.experiment and study.suite.path:
        print_resume(lead, study.kind, study.suite.path, study.experiment.run.folder, flags)


def offer_retry(study: Study, flags: Sequence[str] = (), *, is_capped: bool = False) -> None:
    """The cap holds for an experiment as a whole, so one that was reached has to be raised."""
    cap = study.settings.max_cost
    if is_capped or (cap is not None and study.brief.spent_usd >= cap):
        higher = f"{2 * (cap or DEFAULT_LOOP_COST):g}"
        offer_resume("To go on with a higher cap", study, [*flags, "--max-cost", higher])
    else:
        offer_resume("To try the errors again", study, flags)


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty())


def agrees(question: str) -> bool:
    """Ctrl-C and the end of input are a no."""
    try:
        return confirm(printable(question), default=False, err=True)
    except Abort:
        return False
