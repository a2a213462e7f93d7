"""`prepare`: a run's empty folders, and what another agent needs in order to fill them."""

from pathlib import Path

from harness.config.settings import Settings
from harness.core.disk import write_folder
from harness.core.errors import HarnessError
from harness.core.record import Record
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.runner.plan import refuse_problems
from harness.storage.layouts import INLINE
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Run, Workspace
from harness.suites.checking import check_suite
from harness.suites.finding import select_cases
from harness.trial.trial import Trial


class Assignment(Record):
    """One trial, as another agent is told of it."""

    case: str
    sample: int
    outputs: str
    system: str
    messages: list[str]
    # Without their mocks. Empty in a suite whose script answers the calls.
    tools: list[dict[str, object]]


class Prepared(Record):
    """What `prepare --json` prints."""

    run: str
    suite: str
    script: str | None
    models: dict[str, list[Assignment]]


def prepare(suite: Suite, settings: Settings) -> Prepared:
    """Make the next iteration's folders, with no expectation in them."""
    # The agent has file tools of its own, for the real folders.
    suite = suite.without_implied_builtins()
    cases = select_cases(suite, settings.filter)
    names = {case.name for case in cases}
    # Prose is let through: whether a judge reads it is decided when the run is graded.
    problems = check_suite(suite, judge_prose=True)
    refuse_problems([problem for problem in problems if not problem.case or problem.case in names])
    if simulated := [case.name for case in cases if case.user]:
        raise HarnessError(
            f"only `harness run` can play the simulated user of {join_names(simulated)}.",
            mend="Leave those cases out with --filter.",
        )

    # The agent can read the workspace, so nothing in it may say what is expected.
    blank = [
        case.model_copy(update={"expectations": [], "expected_output": None}) for case in cases
    ]
    unrevealing = suite.model_copy(update={"cases": blank, "graders": [], "problems": []})
    columns = [Column(label=name, model=name) for name in settings.models or [INLINE]]
    is_partial = len(cases) < len(suite.cases)
    manifest = Manifest.of(unrevealing, columns, samples=settings.samples, partial=is_partial)
    run = Run(Workspace.of(suite, settings).new_run(manifest).folder.resolve())

    prepared = Prepared(run=str(run.folder), suite=suite.name, script=None, models={})
    by_name = {case.name: case for case in cases}
    for planned in manifest.trials():
        case, outputs = by_name[planned.case], run.outputs(manifest.trial_folder(planned))
        trial = Trial(suite, case, outputs)
        outputs.create()
        outputs.save_snapshot(trial.snapshot)
        if not suite.builtins_for(case) and len(case.workdir) > len(case.files):
            # Folders and binary files cannot go in a message.
            write_folder(case.workdir, inputs := Path(outputs.folder).with_name("inputs"))
            trial.user_messages[0] += f"\n\nThe input files are in {inputs}."
        if trial.environment.program:
            prepared.script = str(trial.environment.program)
        prepared.models.setdefault(planned.label, []).append(
            Assignment(
                case=case.name,
                sample=planned.sample,
                outputs=outputs.folder,
                system=trial.system if suite.chooses_builtins else trial.prompt,
                messages=trial.user_messages,
                tools=[tool.offered() for tool in suite.offered_tools(case) or ()],
            )
        )
    return prepared
