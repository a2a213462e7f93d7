"""`try`: judge one edit, whoever wrote it."""

from harness.core.errors import HarnessError
from harness.optimize.edits import change_between, lost_placeholders
from harness.optimize.evaluator import Rules, decide, refusal, undecided
from harness.optimize.experiment import open_lab
from harness.optimize.findings import Decision, TriedEdit
from harness.optimize.spec import Study
from harness.optimize.trial_pool import NoVerdictError, Version
from harness.runner.runner import Runner


async def try_edit(study: Study, runner: Runner) -> TriedEdit:
    request, base = study.request, study.base
    if request.prompt is None:
        raise HarnessError("there is no edit to try.", mend="Name its file with --prompt FILE.")
    edit = Version(request.prompt, "edit")

    def found(decision: Decision) -> TriedEdit:
        lost = lost_placeholders(base.text, edit.text)
        return TriedEdit(
            goal=request.goal,
            change=change_between(base.text, edit.text),
            decision=decision,
            notes=[f"The edit drops {name}, so the model no longer gets it." for name in lost],
        )

    if refused := refusal(base.text, edit.text, request.goal):
        return found(refused)
    async with open_lab(study, runner) as lab:
        try:
            await lab.take_baseline()
            rules = Rules(request.goal, lab.units, study.named_units, request.samples)
            tried = found(await decide(lab, base, edit, rules))
        except NoVerdictError as error:
            tried = found(undecided(error))
        lab.record(tried)
        return tried
