"""harness draft"""

from typing import Annotated, Any

from typer import Argument

from harness.audit.draft import draft
from harness.audit.examples import RunExamples
from harness.cli import options
from harness.config.settings import settings_from
from harness.core.stdout import echo, print_json
from harness.reporting.terminal import sentences


@options.takes(models="The models whose runs are good.")
def command(
    run: options.RunPath,
    case: Annotated[str, Argument(metavar="CASE", help="A case's id or name.")],
    evals: options.EvalsPath = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Propose assertions from what stays the same across a case's good runs. No model is called.

    Only the sentences go to standard output, ready to paste into the case.

    \b
    Example:
      harness draft workspaces/my-agent simple-task --models opus
    """
    trials = RunExamples(run, evals, settings_from(**given))
    found = draft(trials, case, has_named_models=bool(given["models"]))
    if as_json:
        print_json(found)
        return
    echo(sentences.heading(found), err=True)
    if found.sentences:
        echo(sentences.pasteable(found))
    if notes := sentences.footnotes(found):
        echo("\n".join(["", *notes]), err=True)
