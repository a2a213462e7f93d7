"""`try`: judge one edit, whoever wrote it."""

from harness.core.errors import HarnessError
from harness.optimize.edits import change_between, lost_placeholders
from harness.optimize.evaluator import Criteria, EditEvaluator, precheck, undecided
from harness.optimize.experiment import open_experiment
from harness.optimize.findings import Decision, TriedEdit
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import NoVerdictError, Version
from harness.runner.runner import Runner


async def try_edit(spec: ExperimentSpec, runner: Runner) -> TriedEdit:
    """Measure the request's prompt against the baseline, and say whether to keep it."""
    request, base = spec.request, spec.base
    if request.prompt is None:
        raise HarnessError("there is no edit to try.", mend="Name its file with --prompt FILE.")
    edit = Version(request.prompt, "edit", request.tools or base.tools)

    def found(decision: Decision) -> TriedEdit:
        lost = lost_placeholders(base.text, edit.text)
        return TriedEdit(
            goal=request.goal,
            change=change_between(base.text, edit.text),
            decision=decision,
            notes=[f"The edit drops {name}, so the model no longer gets it." for name in lost],
        )

    if edit.tools == base.tools and (refused := precheck(base.text, edit.text, request.goal)):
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
