"""harness prepare"""

from typing import Annotated

from typer import Option, echo

from harness.cli import options
from harness.core.files import display_path, to_json
from harness.core.stdout import print_json, prints_aside
from harness.core.text import command_line, printable
from harness.reporting.brief import brief
from harness.runner.external.prepare import prepare
from harness.suites.finding import find_suite
from harness.suites.loading import load_suite


def command(
    suite: options.SuitePath = None,
    models: Annotated[
        list[str] | None,
        Option("--models", "-m", metavar="A,B", help="A name for each agent.  [default: inline]"),
    ] = None,
    samples: options.Samples = None,
    filter: options.Filter = None,
    workspace: options.WorkspacePath = None,
    as_json: options.Json = False,
) -> None:
    """Make the next iteration's folders, and print a brief for each agent that will fill them.

    The brief and the workspace hold none of the expectations.

    \b
    Example:
      harness prepare --models haiku,sonnet
    """
    settings = options.settings_from(
        models=models, samples=samples, filter=filter, workspace=workspace
    )
    with prints_aside():
        prepared = prepare(load_suite(find_suite(suite, settings.project)), settings)
    if as_json:
        print_json(to_json(prepared.model_dump(), indent=1))
    else:
        echo(printable("\n\n\n".join(brief(prepared, model) for model in prepared.models)))
    grade = command_line(["harness", "grade", display_path(prepared.run)])
    echo(printable(f"\nWhen the agents are done: {grade}"), err=True)
