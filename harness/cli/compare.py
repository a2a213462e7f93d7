"""harness compare"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from harness.cli import options
from harness.cli.arguments import side_meant
from harness.config.settings import Settings, settings_from
from harness.core.errors import HarnessError
from harness.core.stdout import print_data, print_json
from harness.core.text import command_line
from harness.reporting.terminal.comparison import print_comparison
from harness.reporting.terminal.page import make_console
from harness.results.changes import UNSETTLED, Comparison
from harness.results.compare_runs import Side, compare_runs

_SIDE = "An iteration folder, a workspace for its newest one, a baseline or a grading_summary.json."


@options.takes("max_cost", "concurrency", models=options.IN_RUN)
def command(
    before: Annotated[Path, Argument(metavar="BEFORE", callback=side_meant, help=_SIDE)],
    after: Annotated[
        Path, Argument(metavar="AFTER", callback=side_meant, help="The same, for the later run.")
    ],
    settle: Annotated[
        bool, Option("--settle", help="Run more samples of the drops in doubt, to decide them.")
    ] = False,
    markdown: Annotated[
        bool, Option("--markdown", help="Print a comment for a pull request instead.")
    ] = False,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Tell what got better and worse between two runs. The exit code is 1 for a regression, and 3
    where there is too little evidence to rule one out.

    \b
    Examples:
      harness compare workspaces/my-agent/iteration-1 workspaces/my-agent
      harness compare baseline.json workspaces/my-agent --settle --max-cost 1
    """
    settings = settings_from(**given)
    if markdown and as_json:
        raise HarnessError("--json already writes to standard output.", where="--markdown")
    comparison, old, new = compare_runs(before, after, settings)
    if _has_doubts(comparison) and not new.is_repeatable:
        comparison.notes.append(
            f"{new.name} is not a folder that `harness run` made, so it cannot be sampled again. "
            "To decide, record 5 or more samples of those cases on each side, and compare again."
        )
    elif _has_doubts(comparison) and settle:
        comparison = _settled(comparison, old, new, settings)
    elif _has_doubts(comparison):
        models = ["--models", ",".join(settings.models)] if settings.models else []
        words = ["harness", "compare", old.name, new.name, *models, "--settle"]
        comparison.settle = [command_line(words)]
    if as_json:
        print_json(comparison)
    elif markdown:
        from harness.reporting.markdown import render_comparison

        print_data(render_comparison(comparison), end="")
    else:
        print_comparison(comparison, make_console(), old.name, new.name)
    raise Exit(comparison.exit_code)


def _has_doubts(comparison: Comparison) -> bool:
    return any(model.counts[change] for model in comparison.models for change in UNSETTLED)


def _settled(comparison: Comparison, old: Side, new: Side, settings: Settings) -> Comparison:
    import asyncio

    from harness.reporting.progress import LiveProgress
    from harness.runner.runner import Runner
    from harness.runner.settle import settle

    async def sample_again() -> Comparison:
        async with Runner(settings, progress=progress) as runner:
            return await settle(comparison, old, new, runner)

    with LiveProgress() as progress:
        return asyncio.run(sample_again())
