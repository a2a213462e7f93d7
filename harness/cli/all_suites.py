"""`run --all`."""

import asyncio
from pathlib import Path

from harness.cli.results import INTERRUPTED, has_unfinished
from harness.config.settings import Settings, as_flags
from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.spending import total_cost
from harness.core.stdout import echo, print_data, print_json
from harness.core.text import command_line, display_path, plural
from harness.reporting.progress import SuitesProgress
from harness.reporting.wording import money
from harness.runner.estimate import estimate
from harness.runner.many import ManySummary, load_all, run_all
from harness.runner.plan import plan_run
from harness.runner.runner import Runner
from harness.storage.suite_log import SuiteLog
from harness.suites.many import all_suites


def run_suites(top: Path | None, settings: Settings, as_json: bool) -> int:
    """Run and print every suite below a folder, and return the exit code."""

    log = SuiteLog(settings.workspace or settings.project.root / "workspaces", top or Path())
    progress = SuitesProgress()
    runner = Runner(settings, progress=progress)

    async def run() -> ManySummary:
        async with runner:
            return await run_all(all_suites(top), runner, log)

    def offer_resume(lead: str) -> None:
        words = ["harness", "run", "--all", *([display_path(top)] if top else []), "--resume"]
        words += ["--workspace", display_path(settings.workspace)] if settings.workspace else []
        # An agent is started only where the command names it.
        if any(map(settings.project.is_agent, settings.models)):
            words += ["--models", ",".join(settings.models)]
        words += as_flags(runner.settings_to_go_on.saved("pace"), "pace")
        if log.options is not None:
            echo(f"{lead}:\n  {command_line(words)}", err=True)

    try:
        with progress:
            many = asyncio.run(run())
    except KeyboardInterrupt:
        offer_resume(INTERRUPTED)
        return 130
    except OSError as error:
        if log.options is None or isinstance(error, BrokenPipeError):
            raise
        offer_resume(f"error: the runs could not be saved: {error}.\nTo go on")
        return 3
    if as_json:
        print_json(many)
    else:
        from harness.reporting.terminal.many import print_many
        from harness.reporting.terminal.page import make_console

        print_many(many, make_console())
    if runner.budget.ran_out:
        offer_resume("To go on with a higher cap")
    elif any(has_unfinished(one.summary) for one in many.suites if one.summary):
        offer_resume("To try the errors again")
    return many.exit_code


def estimate_suites(top: Path | None, settings: Settings, as_json: bool) -> int:
    """Print each suite's trials and likely cost, and their sum. 2 if any could not be run."""
    loaded, broken = load_all(all_suites(top), settings)
    estimates, reasons = {}, {suite.path: suite.reason for suite in broken}
    for path, suite, own in loaded:
        try:
            estimates[display_path(path)] = estimate(plan_run(suite, own), own)
        except HarnessError as error:
            reasons[display_path(path)] = str(error)
    trials = sum(one.trials for one in estimates.values())
    cost = total_cost(one.cost_usd for one in estimates.values())
    if as_json:
        suites = {name: one.model_dump() for name, one in estimates.items()}
        found = {"trials": trials, "cost_usd": cost, "suites": suites, "not_run": reasons}
        print_data(to_json(found, indent=1))
    else:
        for name, one in estimates.items():
            echo(f"{name}: {_size(one.trials, one.cost_usd)}")
        for name, reason in reasons.items():
            echo(f"error: {name}: {reason}", err=True)
        echo(f"In all: {_size(trials, cost)}")
    return 2 if reasons else 0


def _size(trials: int, cost: float | None) -> str:
    return plural(trials, "trial") + (f", about {money(cost)}" if cost else "")
