"""harness audit"""

from collections.abc import Iterable, Sequence
from typing import Any

from rich.progress import track
from typer import Exit

from harness.audit.audit import audit
from harness.audit.examples import RunExamples
from harness.cli import options
from harness.config.settings import settings_from
from harness.core.stdout import print_json
from harness.core.suite import Case
from harness.reporting.terminal.audit import print_audit
from harness.reporting.terminal.page import make_console


@options.takes(models=options.IN_RUN)
def command(
    run: options.RunPath,
    evals: options.EvalsPath = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Mutate the trials that passed, and list what no assertion catches, each with a sentence
    that would. No model is called.

    It exits with 1 if there is a gap, or a case that a model wrongly passes by doing nothing.

    \b
    Example:
      harness audit workspaces/my-agent
    """
    found = audit(RunExamples(run, evals, settings_from(**given)), _with_progress)
    if as_json:
        print_json(found)
    else:
        print_audit(found, make_console())
    raise Exit(found.exit_code)


def _with_progress(cases: Sequence[Case]) -> Iterable[Case]:
    console = make_console(stderr=True)
    if not console.is_terminal:
        return cases
    return track(cases, "Auditing", console=console, transient=True)
