"""harness run"""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, echo

from harness.cli import options
from harness.cli.results import INTERRUPTED, print_results, print_resume
from harness.config.settings import DEFAULT_LOOP_COST, Settings
from harness.core.errors import HarnessError, NothingFailedError
from harness.core.stdout import print_json, prints_aside
from harness.core.suite import Suite
from harness.core.text import join_names, printable
from harness.reporting.progress import LiveProgress
from harness.results.graded_run import GradedRun, change_since_last
from harness.runner.plan import plan_run
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.suites.finding import find_suite
from harness.suites.loading import load_suite


def command(
    suite: options.SuitePath = None,
    models: options.Models = None,
    samples: options.Samples = None,
    filter: options.Filter = None,
    failed: Annotated[
        bool, Option("--failed", help="Only the cases that did not pass in the last run.")
    ] = False,
    prompt: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Use this prompt. Given twice, prompts stand side by side."),
    ] = None,
    workspace: options.WorkspacePath = None,
    report_k: options.ReportK = None,
    min_pass_rate: options.MinPassRate = None,
    expect_fail: Annotated[
        bool, Option("--expect-fail", help="Succeed only if each case fails: for a new case.")
    ] = False,
    judge: options.Judge = None,
    user_model: options.UserModel = None,
    concurrency: options.Concurrency = None,
    max_steps: options.MaxSteps = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    timeout: options.Timeout = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the trials and estimate the cost; needs no key.")
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Go on with the last run, from each trial's last reply.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Grade or run again whenever the suite is saved.")
    ] = False,
    shard: Annotated[
        str | None, Option(metavar="2/8", help="Run one part of the trials, for a CI matrix.")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the trials on a Dask cluster's workers.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Run a suite on several models, grade it, and compare them.

    \b
    Examples:
      harness run --models haiku,sonnet
      harness run my-skill --models haiku --samples 5 --filter reminders
    """
    settings = options.settings_from(
        models=models,
        samples=samples,
        filter=filter,
        failed=failed,
        prompts=prompt,
        workspace=workspace,
        report_k=report_k,
        min_pass_rate=min_pass_rate,
        judge=judge,
        user_model=user_model,
        concurrency=concurrency,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_cost=max_cost,
        timeout=timeout,
        resume=resume,
        shard=shard and _shard(shard),
        cluster=cluster,
    )
    path = find_suite(suite, settings.project)

    def load() -> Suite:
        return load_suite(path, prompt=prompt[0] if prompt and len(prompt) == 1 else None)

    progress = LiveProgress()
    try:
        with progress:
            if dry_run:
                _print_estimate(load, settings, as_json)
            elif watch:
                raise Exit(asyncio.run(_watch(load, settings, progress, as_json)))
            else:
                with prints_aside():
                    graded, settings = asyncio.run(_run(load(), settings, progress))
                code = _print(graded, settings, as_json)
                if _has_unfinished(graded):
                    _offer_resume("To try the errors again", path, settings, progress)
                raise Exit(_expected_failure(graded, code) if expect_fail else code)
    except NothingFailedError as news:
        echo(printable(str(news)), err=as_json)
    except KeyboardInterrupt:
        _offer_resume(INTERRUPTED, path, settings, progress)
        raise Exit(130) from None
    except OSError as error:
        if progress.run is None or isinstance(error, BrokenPipeError):
            raise
        _offer_resume(
            f"error: the run could not be saved: {error}.\nTo go on", path, settings, progress
        )
        raise Exit(3) from None


async def _run(
    suite: Suite, settings: Settings, progress: LiveProgress
) -> tuple[GradedRun, Settings]:
    async with Runner(settings, progress=progress) as runner:
        return await run_suite(suite, runner), runner.settings


async def _watch(
    load: Callable[[], Suite], settings: Settings, progress: LiveProgress, as_json: bool
) -> int:
    from harness.runner.watch import watch

    async with Runner(settings, progress=progress, default_max_cost=DEFAULT_LOOP_COST) as runner:
        outcomes = watch(load, runner)
        while True:
            with prints_aside():
                outcome = await anext(outcomes, None)
            if outcome is None:
                break
            # Between runs, Ctrl-C interrupts nothing that could be resumed.
            if isinstance(outcome, GradedRun) and not _has_unfinished(outcome):
                progress.run = None
            if isinstance(outcome, HarnessError):
                echo(f"error: {printable(str(outcome))}", err=True)
            else:
                _print(outcome, runner.settings, as_json)
            if not runner.budget.ran_out:
                echo(f"Watching for changes; ${runner.budget.spent:.2f} spent so far.", err=True)
        echo(f"Stopped at the cap of ${runner.budget.limit:g}; --max-cost raises it.", err=True)
    return 3


def _has_unfinished(graded: GradedRun) -> bool:
    return any(trial.status == "error" and not trial.verdicts for trial in graded.summary.trials)


def _print(graded: GradedRun, settings: Settings, as_json: bool) -> int:
    code = print_results(graded, settings, as_json)
    if not as_json and (change := change_since_last(graded)):
        from harness.reporting.terminal.console import make_console

        make_console().print(printable(change))
    return code


def _print_estimate(load: Callable[[], Suite], settings: Settings, as_json: bool) -> None:
    from harness.reporting.estimate import estimate_lines
    from harness.runner.estimate import estimate

    if settings.resume:
        raise HarnessError(
            "it estimates a whole run, not what is left of one.",
            where="--dry-run",
            mend="Leave out --resume; or leave out --dry-run, and set a cap with --max-cost.",
        )
    with prints_aside():
        found = estimate(plan_run(load(), settings), settings)
    if as_json:
        print_json(found.model_dump_json(indent=1))
    else:
        echo(printable("\n".join(estimate_lines(found))))


def _expected_failure(graded: GradedRun, code: int) -> int:
    if code > 1:
        return code
    failing = {trial.case for trial in graded.summary.trials if trial.status == "fail"}
    if passing := [name for name in graded.summary.eval_names if name not in failing]:
        echo(
            printable(f"Expected to fail, but passed on today's prompt: {join_names(passing)}."),
            err=True,
        )
        return 1
    echo("Every case fails on today's prompt, as expected.", err=True)
    return 0


def _offer_resume(lead: str, suite: Path, settings: Settings, progress: LiveProgress) -> None:
    if progress.run:
        flags = []
        for name in ("max_cost", "concurrency", "timeout", "cluster"):
            if name in settings.model_fields_set and (value := getattr(settings, name)) is not None:
                flags += ["--" + name.replace("_", "-"), str(value)]
        print_resume(lead, "run", suite, progress.run.folder, flags)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise HarnessError(
            f"{text} is not a shard.", where="--shard", mend="Write 2/8 for part 2 of 8."
        )
    return int(match[1]), int(match[2])
