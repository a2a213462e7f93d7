"""harness run --against"""

import asyncio
from pathlib import Path

from harness.config.settings import Settings
from harness.core.stdout import print_json
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.reporting.progress import LiveProgress
from harness.reporting.terminal.comparison import print_comparison
from harness.reporting.terminal.page import make_console
from harness.reporting.wording import spent_so_far
from harness.results.changes import Comparison
from harness.results.graded_run import GradedRun
from harness.runner.gate import run_gate
from harness.runner.runner import Runner


def gate(
    suite: Suite, baseline: Path, settings: Settings, progress: LiveProgress, as_json: bool
) -> tuple[GradedRun, Runner, int]:
    """Run the gate and print what it found. The last of the three is the exit code."""

    async def work() -> tuple[GradedRun, Comparison, Runner]:
        async with Runner(settings, progress=progress) as runner:
            return *await run_gate(suite, baseline, runner), runner

    graded, comparison, runner = asyncio.run(work())
    # It is this run that --resume takes up, and not one that sampled its drops again.
    progress.run = graded.run
    comparison.notes += graded.summary.notes
    bill = runner.budget.bill.lines
    # An agent may report neither.
    if any(line.usage is not None or line.cost_usd is not None for line in bill):
        comparison.notes.append(spent_so_far(bill).replace("so far", "in all") + ".")
    if as_json:
        print_json(comparison)
    else:
        names = display_path(baseline), display_path(graded.run.folder)
        print_comparison(comparison, make_console(), *names)
    return graded, runner, comparison.exit_code
