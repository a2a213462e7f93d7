"""harness run"""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from harness.cli import options
from harness.cli.results import (
    INTERRUPTED,
    has_unfinished,
    load_printer,
    print_results,
    print_resume,
)
from harness.config.settings import (
    DEFAULT_LOOP_COST,
    RUN_OPTIONS,
    Settings,
    as_flags,
    flag_of,
    settings_from,
)
from harness.core.errors import HarnessError, NothingFailedError
from harness.core.stdout import echo, print_json
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.reporting.progress import LiveProgress
from harness.results.graded_run import GradedRun
from harness.results.summary import summarize, without_controls
from harness.runner.failed import without_passes
from harness.runner.plan import plan_run
from harness.runner.recording import recording, recording_flags, tools_to_forward
from harness.runner.run import run_suite
from harness.runner.runner import Runner
from harness.suites.finding import find_suite
from harness.suites.loading import load_suite


@options.takes(*RUN_OPTIONS)
def command(
    suite: options.SuitePath = None,
    every: Annotated[
        bool, Option("--all", help="Every suite below the folder, on one budget.")
    ] = False,
    expect_fail: Annotated[
        bool, Option("--expect-fail", help="Succeed only if each case fails: for a new case.")
    ] = False,
    against: Annotated[
        Path | None,
        Option(metavar="BASELINE", help="A gate: fail only on a regression that is confirmed."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the trials and estimate the cost; needs no key.")
    ] = False,
    watch: Annotated[
        bool, Option("--watch", help="Grade or run again whenever the suite is saved.")
    ] = False,
    record: Annotated[
        bool, Option("--record", help="Ask the real MCP server, and save its answers as mocks.")
    ] = False,
    forward: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="With --record: also call these tools, which change things."),
    ] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Run a suite on several models, grade it, and compare them.

    \b
    Examples:
      harness run --models haiku,sonnet
      harness run my-skill --models haiku --samples 5 --filter reminders
      harness run --against baseline.json
    """
    settings = settings_from(**given)
    for_a_run = {"--watch": watch, "--dry-run": dry_run, "--expect-fail": expect_fail}
    for_a_run |= {"--record": record}
    if against:
        _refuse("--against", for_a_run)
    if record and watch:
        mend = "Record once, and then watch."
        raise HarnessError("it cannot be used with --watch.", where="--record", mend=mend)
    also = tools_to_forward(record, forward)
    if every:
        from harness.cli.all_suites import estimate_suites, run_suites

        for_one = {"--watch": watch, "--expect-fail": expect_fail}
        for_one |= {"--prompt": bool(settings.prompts), "--shard": bool(settings.shard)}
        for_one |= {"--against": bool(against), "--reuse with a run": bool(settings.reuse_from)}
        for_one |= {"--dry-run with --failed": dry_run and settings.failed}
        for_one |= {"--dry-run with --resume": dry_run and settings.resume, "--record": record}
        for_one |= {"--without-skill with --failed": settings.without_skill and settings.failed}
        _refuse("--all", for_one)
        raise Exit((estimate_suites if dry_run else run_suites)(suite, settings, as_json))
    path = find_suite(suite, settings.project)
    # With one --prompt, the suite's own need not exist.
    prompt = settings.prompts[0] if len(settings.prompts) == 1 else None
    load = partial(load_suite, path, prompt=prompt)
    again = ["harness", "run", *([str(suite)] if suite else [])]
    show = partial(print_results, as_json=as_json, again=again)
    progress = LiveProgress()

    def offer_resume(lead: str) -> None:
        if progress.run:
            flags = as_flags(settings.saved("pace"), "pace")
            flags += ["--expect-fail"] if expect_fail else []
            flags += recording_flags(also)
            flags += ["--against", str(against)] if against else []
            print_resume(lead, "run", path, progress.run.folder, flags)

    try:
        with progress:
            if dry_run:
                _print_estimate(load, settings, as_json)
            elif watch:
                raise Exit(asyncio.run(_watch(load, settings, progress, show)))
            else:
                if against:
                    from harness.cli.gate import gate

                    graded, runner, code = gate(load(), against, settings, progress, as_json)
                else:
                    graded, runner = asyncio.run(_run(load(), settings, progress, also, as_json))
                    code = show(graded, runner.settings)
                settings = runner.settings_to_go_on
                if runner.budget.ran_out:
                    offer_resume("To go on with a higher cap")
                elif has_unfinished(graded.summary):
                    offer_resume("To try the errors again")
                raise Exit(_expected_failure(graded, code) if expect_fail else code)
    except NothingFailedError as news:
        echo(str(news), err=as_json)
        if as_json:
            print_json(summarize([], {}, {}, partial=True, notes=[str(news)]))
        raise Exit(int(expect_fail)) from None
    except KeyboardInterrupt:
        offer_resume(INTERRUPTED)
        raise Exit(130) from None
    except OSError as error:
        if progress.run is None or isinstance(error, BrokenPipeError):
            raise
        offer_resume(f"error: the run could not be saved: {error}.\nTo go on")
        raise Exit(3) from None


def _refuse(option: str, others: dict[str, bool]) -> None:
    """Raise for the first of the `others` that was given."""
    if other := next(filter(others.get, others), None):
        raise HarnessError(f"it cannot take {other}.", where=option)


async def _run(
    suite: Suite, settings: Settings, progress: LiveProgress, also: list[str] | None, as_json: bool
) -> tuple[GradedRun, Runner]:
    async with (
        recording(suite, settings, also, partial(echo, err=True)),
        Runner(settings, progress=progress) as runner,
    ):
        return await run_suite(suite, runner, meanwhile=partial(load_printer, as_json)), runner


async def _watch(
    load: Callable[[], Suite],
    settings: Settings,
    progress: LiveProgress,
    show: Callable[[GradedRun, Settings], int],
) -> int:
    from harness.reporting.wording import spent_so_far
    from harness.runner.run import watch

    async with Runner(settings, progress=progress, default_max_cost=DEFAULT_LOOP_COST) as runner:
        async for outcome in watch(load, runner):
            # Between runs, Ctrl-C interrupts nothing that could be resumed.
            if isinstance(outcome, GradedRun) and not has_unfinished(outcome.summary):
                progress.run = None
            if isinstance(outcome, HarnessError):
                echo(f"error: {outcome}", err=True)
            else:
                show(outcome, runner.settings)
            if cap := runner.budget.reached:
                echo(f"Stopped at the cap of {cap}; {flag_of(cap.option)} raises it.", err=True)
            else:
                echo(f"Watching for changes; {spent_so_far(runner.budget.bill.lines)}.", err=True)
    return 3


def _print_estimate(load: Callable[[], Suite], settings: Settings, as_json: bool) -> None:
    from harness.reporting.estimate import estimate_lines
    from harness.runner.estimate import estimate

    if settings.resume:
        raise HarnessError(
            "it estimates a whole run, not what is left of one.",
            where="--dry-run",
            mend="Leave out --resume; or leave out --dry-run, and set a cap with --max-cost.",
        )
    plan = plan_run(load(), settings)
    if settings.failed:
        # Only a model that is connected can say what its name stands for.
        plan = without_passes(plan, plan.manifest(settings), settings, ("model", "endpoint"))
    found = estimate(plan, settings)
    if as_json:
        print_json(found)
    else:
        echo("\n".join(estimate_lines(found)))


def _expected_failure(graded: GradedRun, code: int) -> int:
    if code > 1:
        return code
    trials = without_controls(graded.summary).trials
    failing = {trial.case for trial in trials if trial.status == "fail"}
    if passing := [name for name in graded.summary.eval_names if name not in failing]:
        echo(f"Expected to fail, but passed on today's prompt: {join_names(passing)}.", err=True)
        return 1
    proven = {t.case for t in trials if t.status == "fail" and not t.made_up}
    if doubtful := [t for t in trials if t.made_up and t.case not in proven]:
        cases = join_names(list(dict.fromkeys(trial.case for trial in doubtful)))
        tools = join_names(list(dict.fromkeys(n for t in doubtful for n in t.made_up or ())))
        echo(f"Not confirmed: {cases} failed only after a made-up answer. Mock {tools}.", err=True)
        return 3
    echo("Every case fails on today's prompt, as expected.", err=True)
    return 0
