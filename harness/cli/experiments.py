"""What `try`, `optimize` and `ablate` share: their options, and how they start and stop."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Abort, Exit, Option, confirm

from harness.cli.results import INTERRUPTED, print_resume
from harness.config.settings import Settings, as_flags, defaults_of, flag_of
from harness.core.errors import HarnessError
from harness.core.stdout import stdout
from harness.core.suite import Suite
from harness.core.text import display_path, printable
from harness.optimize.findings import Goal
from harness.optimize.folder import ExperimentKind, ExperimentRequest
from harness.optimize.spec import ExperimentSpec, plan_experiment
from harness.reporting.progress import StagedProgress
from harness.runner.runner import Runner
from harness.suites.loading import open_suite

T = TypeVar("T")
Work = Callable[[Runner], Awaitable[T]]

GoalOption = Annotated[
    Goal | None, Option("--goal", help="Pass more cases, or be shorter.  [default: pass]")
]
BaselinePath = Annotated[
    Path | None,
    Option(
        "--baseline",
        metavar="RUN",
        help="The run to compare with. Default: this prompt's newest full run.",
    ),
]
# The run options that all three take.
OPTIONS = ["models", "filter", "workspace", "resume", "max_cost", "max_total_tokens"]
OPTIONS += ["concurrency", "timeout"]
OPTIONS += defaults_of("trial", "helper")


def samples_option(help: str) -> Any:
    """`--samples`, which counts the trials of another stage in each of the three."""
    return Option("--samples", "-n", min=1, metavar="N", help=help)


def spec_of(
    kind: ExperimentKind,
    suite: Suite | Path | None,
    settings: Settings,
    baseline: Path | None,
    **own: Any,
) -> ExperimentSpec:
    """Plan an experiment from a command's arguments. `own` are its own options; None is unset."""
    given = {name: value for name, value in own.items() if value is not None}
    asked = ExperimentRequest(**given)
    loaded = suite if isinstance(suite, Suite) else open_suite(suite, settings.project)
    return plan_experiment(kind, loaded, settings, asked, baseline)


def run_in_stages(work: Work[T], settings: Settings, default_max_cost: float | None = None) -> T:
    """Do `work` with a new Runner, showing the progress of each stage."""

    async def with_runner(progress: StagedProgress) -> T:
        async with Runner(settings, progress=progress, default_max_cost=default_max_cost) as runner:
            return await work(runner)

    with StagedProgress() as progress:
        return asyncio.run(with_runner(progress))


def carry_out(
    spec: ExperimentSpec, work: Work[T], flags: Sequence[str], default_max_cost: float | None = None
) -> T:
    """Run an experiment. On Ctrl-C, print the command to resume it, which repeats `flags`."""
    try:
        with resumable_on_disk_errors(spec, flags):
            return run_in_stages(work, spec.settings, default_max_cost)
    except KeyboardInterrupt:
        offer_resume(INTERRUPTED, spec, flags)
        raise Exit(130) from None


@contextmanager
def resumable_on_disk_errors(spec: ExperimentSpec, flags: Sequence[str]) -> Iterator[None]:
    """Turn a failure to write, as on a full disk, into a message and the command to go on."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = error.filename or (spec.folder.run if spec.folder else spec.workspace).folder
        what = f"cannot be written ({error.strerror or error})."
        if not spec.folder:
            raise HarnessError(what, where=Path(place), mend="Nothing was spent.") from None
        offer_resume(f"error: {display_path(place)}: {what}\nOnce it can be, to go on", spec, flags)
        raise Exit(3) from None


def offer_resume(lead: str, spec: ExperimentSpec, flags: Sequence[str]) -> None:
    """Print the command that resumes an experiment, if it has saved anything."""
    if spec.folder and spec.suite.path:
        print_resume(lead, spec.kind, spec.suite.path, spec.folder.run.folder, flags)


def offer_retry(spec: ExperimentSpec, flags: Sequence[str]) -> None:
    """Say how to go on. A cap covers a whole experiment, so one that was reached is doubled."""
    if cap := spec.reached_cap:
        offer_resume("To go on with a higher cap", spec, [*flags, *as_flags(cap.raised, "pace")])
    else:
        offer_resume("To try the errors again", spec, flags)


def has_terminal() -> bool:
    """Whether a person is there to answer a question."""
    return bool(sys.stdin and sys.stdin.isatty() and stdout().isatty() and sys.stderr.isatty())


def agrees(question: str) -> bool:
    """Ask a yes-or-no question. Ctrl-C and the end of input are a no."""
    try:
        return confirm(printable(question), default=False, err=True)
    except Abort:
        return False


def switches(**given: bool) -> list[str]:
    """The command-line flags for those of these options that are on."""
    return [flag_of(name) for name, is_on in given.items() if is_on]
