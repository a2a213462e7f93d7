"""harness show"""

from typing import Annotated, Any

from typer import Argument, Option

from harness.cli import options
from harness.cli.arguments import case_meant
from harness.config.settings import settings_from
from harness.core.errors import HarnessError
from harness.core.files import to_json
from harness.core.results import Summary, TrialResult
from harness.core.stdout import print_data, print_json
from harness.core.suite import Case, find_case
from harness.core.text import display_path
from harness.reporting.terminal.conversation import print_conversations
from harness.reporting.terminal.diagnosis import print_diagnosis
from harness.reporting.terminal.failures import add_problems
from harness.reporting.terminal.page import Page, make_console
from harness.results.diagnosis import diagnose
from harness.results.graded_run import GradedRun
from harness.results.phrases import filter_word
from harness.results.saved_run import open_run, prompts_of
from harness.results.summary import check_models, only_models


@options.takes(models=options.IN_RUN)
def command(
    run: options.RunPath,
    case: Annotated[
        str | None,
        Argument(
            metavar="[CASE]",
            callback=case_meant,
            help="A case's id or name, to read its trials. Alone, it is in the newest run.",
        ),
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="With CASE: only this sample.")
    ] = None,
    as_json: options.Json = False,
    **given: Any,
) -> None:
    """Group a run's failures by pattern, with a first diagnosis. With CASE, print its
    conversations, each verdict beside its call.

    \b
    Examples:
      harness show workspaces/my-agent
      harness show workspaces/my-agent 3 --models haiku
    """
    if sample and case is None:
        raise HarnessError("it needs a case.", where="--sample", mend="Name one after the run.")
    settings = settings_from(**given)
    graded = open_run(run, settings)
    check_models(settings.models, graded.summary.models)
    summary = only_models(graded.summary, settings.models)
    folder = display_path(graded.run.folder)
    if case is not None:
        _show_trials(graded, _trials_of(summary, case, sample, folder), as_json)
    elif as_json:
        print_json(diagnose(summary, prompts_of(graded)))
    else:
        print_diagnosis(diagnose(summary, prompts_of(graded)), summary, make_console(), folder)


def _show_trials(graded: GradedRun, trials: list[TrialResult], as_json: bool) -> None:
    name = trials[0].case
    if as_json:
        records = [_with_conversation(graded, trial) for trial in trials]
        remarks = graded.summary.model_dump(include={"problems", "notes"})
        print_data(to_json({"format": 1, "case": name, "trials": records} | remarks, indent=1))
        return
    case = graded.cases.get(name)
    print_conversations(graded.summary, trials, graded.trace, case, make_console())
    if graded.summary.notes or graded.summary.problems:
        page = Page(make_console())
        page.notes(graded.summary.notes)
        add_problems(page, graded.summary.problems)
        page.print()


def _with_conversation(graded: GradedRun, trial: TrialResult) -> dict[str, object]:
    trace = graded.trace(trial)
    return trial.model_dump(mode="json") | {
        "calls": [call.model_dump(exclude_unset=True) for call in trace.calls],
        "response": trace.response,
        "messages": [message.model_dump(exclude={"raw", "changes"}) for message in trace.messages],
    }


def _trials_of(summary: Summary, word: str, sample: int | None, run: str) -> list[TrialResult]:
    cases = [Case(id=case.id, name=name, prompt="") for name, case in summary.cases.items()]
    # The commands that we print spell a case as --filter takes it.
    word = next((c.name for c in cases if word == filter_word(c.id, c.name) != str(c.id)), word)
    name = find_case(cases, word, run).name
    trials = [t for t in summary.trials if t.case == name and sample in (None, t.sample)]
    if not trials:
        raise HarnessError(
            f"this run has no such trial of {name}.", mend="Leave out --sample and --models."
        )
    return trials
