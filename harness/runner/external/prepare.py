"""`prepare`: a run's empty folders, and what another agent needs in order to fill them."""

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.record import Record
from harness.core.suite import Suite
from harness.core.text import join_names
from harness.mocking.rule_environment import Mocks
from harness.runner.plan import refuse_problems
from harness.storage.layouts import INLINE
from harness.storage.manifest import Column
from harness.storage.workspace import Workspace
from harness.suites.checking import check_suite
from harness.suites.finding import select_cases
from harness.trial.trial import expand_placeholders, user_messages


class Assignment(Record):
    case: str
    sample: int
    outputs: str
    system: str
    messages: list[str]
    # Without their mocks. Empty in a suite whose script answers the calls.
    tools: list[dict[str, object]]


class Prepared(Record):
    run: str
    suite: str
    script: str | None
    models: dict[str, list[Assignment]]


def prepare(suite: Suite, settings: Settings) -> Prepared:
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
    run, manifest = Workspace.of(suite, settings).new_run(
        unrevealing, columns, samples=settings.samples, partial=len(cases) < len(suite.cases)
    )
    models: dict[str, list[Assignment]] = {column.label: [] for column in columns}
    for column in columns:
        for case, sample in manifest.planned():
            folder = str(run.folder.resolve() / manifest.trial_folder(column, case, sample))
            outputs = run.outputs(manifest.trial_folder(column, case, sample))
            outputs.create()
            outputs.save_memory(Mocks(suite, case).memory)
            models[column.label].append(
                Assignment(
                    case=case.name,
                    sample=sample,
                    outputs=folder,
                    system=expand_placeholders(suite.prompt or "", suite, case, folder),
                    messages=user_messages(suite, case, folder),
                    tools=[tool.offered() for tool in suite.tools_for(case) or ()],
                )
            )
    script = str(suite.locate(suite.script)) if suite.script else None
    return Prepared(run=str(run.folder.resolve()), suite=suite.name, script=script, models=models)
