"""`try`: judge one edit, whoever wrote it."""

from harness.core.errors import HarnessError
from harness.core.text import display_path
from harness.optimize.baselines import last_full_run
from harness.optimize.edits import change_between, lost_placeholders
from harness.optimize.evaluator import Criteria, EditEvaluator, precheck, undecided
from harness.optimize.experiment import open_experiment
from harness.optimize.findings import Decision, TriedEdit
from harness.optimize.references import changed_names
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import NoVerdictError, Version
from harness.runner.runner import Runner


async def try_edit(spec: ExperimentSpec, runner: Runner) -> TriedEdit:
    """Measure the request's prompt against the baseline, and say whether to keep it."""
    request, base = spec.request, spec.base
    if request.prompt is None:
        raise HarnessError("there is no edit to try.", mend="Name its file with --prompt FILE.")
    skill = request.skill or spec.suite.skill
    edit = Version(request.prompt, "edit", request.tools or base.tools, skill)
    change = change_between(base, edit)

    def found(decision: Decision) -> TriedEdit:
        lost = lost_placeholders(base.text, edit.text)
        notes = [f"The edit drops {name}, so the model no longer gets it." for name in lost]
        return TriedEdit(goal=request.goal, change=change, decision=decision, notes=notes)

    is_text_only = edit.tools == base.tools and not change.files
    if is_text_only and (refused := precheck(base.text, edit.text, request.goal)):
        return found(refused)
    async with open_experiment(spec, runner) as experiment:
        try:
            await experiment.take_baseline()
            needs_gain = request.goal == "pass"
            criteria = Criteria(needs_gain, experiment.cells, spec.named_cells, request.samples)
            tried = found(await EditEvaluator(experiment, base, edit, criteria).decide())
        except NoVerdictError as error:
            tried = found(undecided(error))
        experiment.record(tried)
        return tried


def require_an_edit(spec: ExperimentSpec) -> None:
    """Raise unless the suite's own prompt or skill differs from the baseline's."""
    base, suite = spec.base, spec.suite
    is_same = (base.text.strip(), base.tools) == ((suite.prompt or "").strip(), spec.request.tools)
    if not is_same or changed_names(base.skill, suite.skill):
        return
    if run := spec.baseline or last_full_run(spec.workspace):
        raise HarnessError(
            f"there is no edit to try: nothing has changed since {display_path(run.folder)}.",
            mend="Name an earlier run with --baseline, or an edited file with --prompt FILE.",
        )
    raise HarnessError(
        "there is no edit to try, and no full run to find one by.",
        mend="Run the suite before you edit it, or name an edited file with --prompt FILE.",
    )
