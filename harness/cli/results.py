"""How `run` and `grade` print a graded run."""

import sys

from harness.analysis.summary import exit_code
from harness.cli.printing import print_json
from harness.core.files import shown
from harness.core.settings import Settings
from harness.core.text import printable
from harness.running.graded import GradedRun
from harness.storage.workspace import summary_json


def print_results(graded: GradedRun, settings: Settings, as_json: bool) -> int:
    """Returns the exit code."""
    if as_json:
        print_json(summary_json(graded.summary))
        for problem in graded.chosen.problems:
            print(f"error: {printable(problem)}", file=sys.stderr)
    else:
        from harness.reporting.terminal.console import make_console
        from harness.reporting.terminal.summary import print_summary

        folder = shown(graded.run.folder)
        print_summary(
            graded.chosen, make_console(), min_pass_rate=settings.min_pass_rate, run=folder
        )
    return exit_code(graded.chosen, settings.min_pass_rate)
