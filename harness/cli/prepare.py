"""harness prepare"""

from typing import Any

from harness.cli import options
from harness.config.settings import settings_from
from harness.core.files import to_json
from harness.core.stdout import echo, print_data
from harness.core.text import command_line, display_path
from harness.reporting.brief import brief
from harness.runner.prepare import prepare
from harness.suites.loading import open_suite


@options.takes("samples", "filter", "workspace", models="A name for each agent.  [default: inline]")
def command(suite: options.SuitePath = None, as_json: options.Json = False, **given: Any) -> None:
    """Make the next iteration's folders, and print a brief for each agent that will fill them.

    The brief and the workspace hold none of the expectations.

    \b
    Example:
      harness prepare --models haiku,sonnet
    """
    settings = settings_from(**given)
    prepared = prepare(open_suite(suite, settings.project), settings)
    if as_json:
        print_data(to_json(prepared.model_dump(), indent=1))
    else:
        echo("\n\n\n".join(brief(prepared, model) for model in prepared.models), verbatim=True)
    grade = command_line(["harness", "grade", display_path(prepared.run)])
    echo(f"\nWhen the agents are done: {grade}", err=True)
