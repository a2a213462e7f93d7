"""harness draft"""

from typing import Annotated

from typer import Argument, Option, echo

from harness.audit.draft import draft
from harness.audit.examples import RunExamples
from harness.cli import options
from harness.core.stdout import print_json
from harness.core.text import printable
from harness.reporting import drafts


def command(
    run: options.RunPath,
    case: Annotated[str, Argument(metavar="CASE", help="A case's id or name.")],
    evals: options.EvalsPath = None,
    models: Annotated[
        list[str] | None,
        Option("--models", "-m", metavar="A,B", help="The models whose runs are good."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Propose assertions from what stays the same across a case's good runs. No model is called.

    Only the sentences go to standard output, ready to paste into the case.

    \b
    Example:
      harness draft workspaces/my-agent simple-task --models opus
    """
    trials = RunExamples(run, evals, options.settings_from(models=models))
    found = draft(trials, case, has_named_models=bool(models))
    if as_json:
        print_json(found.model_dump_json(indent=1))
        return
    echo(printable(drafts.heading(found)), err=True)
    if found.sentences:
        echo(drafts.pasteable(found))
    if notes := drafts.footnotes(found):
        echo(printable("\n".join(["", *notes])), err=True)
