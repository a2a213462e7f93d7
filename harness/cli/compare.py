"""harness compare"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from harness.cli import options
from harness.config.settings import settings_from
from harness.core.stdout import print_json
from harness.reporting.terminal.comparison import print_comparison
from harness.reporting.terminal.page import make_console
from harness.results.compare_runs import compare_runs
from harness.results.rerun_commands import add_rerun_commands

_SIDE = "An iteration folder, a workspace for its newest one, or a grading_summary.json."


@options.takes(models=options.IN_RUN)
def command(
    before: Annotated[Path, Argument(metavar="BEFORE", help=_SIDE)],
    after: Annotated[Path, Argument(metavar="AFTER", help="The same, for the later run.")],
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Tell what got better and worse between two runs, by their saved grades. The exit code is 1
    for a regression, and 0 for a drop that may be chance.

    \b
    Examples:
      harness compare workspaces/my-agent/iteration-1 workspaces/my-agent
      harness compare baseline/grading_summary.json workspaces/my-agent --json
    """
    comparison, old, new = compare_runs(before, after, settings_from(**given))
    add_rerun_commands(comparison, old, new)
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison, make_console(), old.name, new.name)
    raise Exit(comparison.exit_code)
