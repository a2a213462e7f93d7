"""harness draft"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Exit, Option

from harness.audit.draft import draft
from harness.audit.examples import RunExamples
from harness.cli import options
from harness.cli.arguments import run_meant
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.stdout import echo, print_json
from harness.reporting.terminal import sentences
from harness.suites.loading import open_suite


@options.takes("max_cost", models="The models whose runs are good.")
def command(
    context: Context,
    run: Annotated[
        Path | None,
        Argument(metavar="[RUN]", help="A workspace or an iteration. With --new-cases: the suite."),
    ] = None,
    case: Annotated[str | None, Argument(metavar="[CASE]", help="A case's id or name.")] = None,
    evals: options.EvalsPath = None,
    new_cases: Annotated[
        int | None, Option(min=1, metavar="N", help="Propose so many cases from the prompt.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="The model for --new-cases.")
    ] = None,
    apply: Annotated[bool, Option("--apply", help="Add the new cases without asking.")] = False,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Propose assertions from what stays the same across a case's good runs, or new cases.

    For a case, no model is called, and only the sentences go to standard output, ready to paste.
    With --new-cases, a model proposes whole cases from the prompt's rules.

    \b
    Examples:
      harness draft --new-cases 20 --model sonnet
      harness draft workspaces/my-agent simple-task --models opus
    """
    settings = settings_from(**given)
    if new_cases:
        if not model or case or settings.models:
            mend = f"Write: harness draft [SUITE] --new-cases {new_cases} --model sonnet"
            raise HarnessError("it takes --model, and no case.", where="--new-cases", mend=mend)
        from harness.cli.proposals import draft_cases

        suite = open_suite(run, settings.project)
        raise Exit(draft_cases(suite, new_cases, model, settings, apply=apply, as_json=as_json))
    if model or apply:
        raise HarnessError("it goes with --new-cases.", where="--model" if model else "--apply")
    if not ((run := run and run_meant(context, run)) and case):
        mend = "Write: harness draft RUN CASE\n  Or: harness draft --new-cases 20 --model sonnet"
        raise HarnessError("a run and one of its cases must be named.", mend=mend)
    trials = RunExamples(run, evals, settings)
    found = draft(trials, case, has_named_models=bool(given["models"]))
    if as_json:
        print_json(found)
        return
    echo(sentences.heading(found), err=True)
    if found.sentences:
        echo(sentences.pasteable(found), verbatim=True)
    if notes := sentences.footnotes(found):
        echo("\n".join(["", *notes]), err=True)
