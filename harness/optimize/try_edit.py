"""`try`: judge one edit, whoever wrote it."""

from harness.core.errors import HarnessError
from harness.core.folder import SKILL_FILE
from harness.core.text import join_names
from harness.optimize.edits import change_between, lost_placeholders
from harness.optimize.evaluator import Criteria, EditEvaluator, precheck, undecided
from harness.optimize.experiment import open_experiment
from harness.optimize.findings import Decision, TriedEdit
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import NoVerdictError, Version
from harness.runner.runner import Runner
from harness.suites.skills import with_version


async def try_edit(spec: ExperimentSpec, runner: Runner) -> TriedEdit:
    """Measure the request's prompt against the baseline, and say whether to keep it."""
    request, base = spec.request, spec.base
    if request.prompt is None:
        raise HarnessError("there is no edit to try.", mend="Name its file with --prompt FILE.")
    edit = Version(request.prompt, "edit", request.tools or base.tools, request.skill is not None)
    edited = _edited_files(spec)

    def found(decision: Decision) -> TriedEdit:
        lost = lost_placeholders(base.text, edit.text)
        notes = [f"The edit drops {name}, so the model no longer gets it." for name in lost]
        notes += [f"The edit also changes {join_names(edited)}."] if edited else []
        return TriedEdit(
            goal=request.goal,
            change=change_between(base.text, edit.text),
            decision=decision,
            notes=notes,
        )

    is_text_only = edit.tools == base.tools and not edited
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


def _edited_files(spec: ExperimentSpec) -> list[str]:
    """The files that differ in the copy of the skill, which a resumed `try` reads again."""
    own, copy = spec.suite.skill, spec.request.skill
    if not own or not copy:
        return []
    if copy.files is None:
        folder = spec.suite.locate(copy.folder)
        today = with_version(spec.suite, folder / SKILL_FILE).skill
        if not today or today.digest != copy.digest:
            mend = "Undo the change, or start again without --resume."
            raise HarnessError("it has changed since `try` began.", where=folder, mend=mend)
        copy.files = today.files
    before, after = own.files or {}, copy.files or {}
    return [name for name in sorted(before | after) if before.get(name) != after.get(name)]
