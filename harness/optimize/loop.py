"""`optimize`: propose, judge, keep or revert, and at last validate. It works on a copy."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from statistics import fmean

from harness.core.asking import UnusableReplyError
from harness.core.errors import HarnessError
from harness.core.text import join_names, plural
from harness.optimize import holdout, lessons, sequential_test
from harness.optimize.editor import Editor
from harness.optimize.edits import Cutter, NothingLeftError, change_between
from harness.optimize.evaluator import Criteria, EditEvaluator, precheck, sweep_samples, undecided
from harness.optimize.experiment import ExperimentRunner, open_experiment
from harness.optimize.findings import Attempt, Decision, MeanRate, Optimization
from harness.optimize.regressions import SMALL_DROP, EditComparison
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import Cell, NoVerdictError, Version
from harness.results.phrases import percent
from harness.runner.runner import Runner
from harness.scheduling.budget import Cap

BUDGET = 10
VALIDATION_SAMPLES = 5
NO_EDITOR = "none"
# The loop gives up after so many attempts in a row with this outcome.
_MOST_IN_A_ROW = {
    "refused": (5, "The editor gave no usable edit in 5 replies."),
    "error": (2, "Two edits in a row ended in errors."),
}


async def optimize(spec: ExperimentSpec, runner: Runner) -> Optimization:
    """Run or resume the loop, and save its lessons. The prompt's file is left alone."""
    request = spec.request
    editor = request.editor or spec.settings.models[0]
    if editor == NO_EDITOR and request.goal != "shorter":
        raise HarnessError(
            "without an editor, parts can only be deleted.",
            where="--editor none",
            mend="Add --goal shorter, or name a model.",
        )
    if editor == NO_EDITOR and request.instructions:
        raise HarnessError(
            "there is no editor to read --instructions.",
            where="--editor none",
            mend="Leave them out, or name a model.",
        )
    if not spec.folder:
        spec.state.lessons = lessons.read_lessons(spec.workspace)
    elif (journal := spec.folder.read_journal()) and journal.outcome == "improved":
        # `--resume --apply` must apply the prompt that a person has read, and no other.
        return journal
    editors = [] if editor == NO_EDITOR else [editor]
    async with open_experiment(spec, runner, *editors) as experiment:
        found = await _Loop(experiment, editor).run()
    lessons.add_lessons(spec.workspace, found)
    return found


class _Loop:
    def __init__(self, experiment: ExperimentRunner, editor: str) -> None:
        self._experiment, request = experiment, experiment.spec.request
        self._base = self._current = experiment.spec.base
        self._samples = request.samples or VALIDATION_SAMPLES
        budget = request.budget or BUDGET
        self._found = Optimization(goal=request.goal, budget=budget, editor=editor)
        self._visible: list[Cell] = experiment.cells
        self._had_errors = False
        # The attempts that an earlier process paid for.
        journal = experiment.folder.read_journal()
        self._paid_attempts = len(journal.attempts) if journal else 0

    async def run(self) -> Optimization:
        experiment, found = self._experiment, self._found
        try:
            await experiment.take_baseline()
            await self._try_edits(await self._proposer())
        except NothingLeftError as reason:
            found.stopped = str(reason)
        except NoVerdictError as error:
            found.stopped, self._had_errors = f"The loop stopped early: {error}.", True
        await self._conclude()
        experiment.record(found)
        return found

    async def _proposer(self) -> Editor | Cutter:
        experiment, editor = self._experiment, self._found.editor
        if editor == NO_EDITOR:
            return Cutter(self._base.text)
        cells = experiment.cells
        failing = {cell.case for cell in cells if experiment.is_failing(self._base, cell)}
        named = {cell.case for cell in experiment.spec.named_cells}
        self._found.hidden_cases = holdout.hidden_cases(list(experiment.cases), failing, named)
        self._visible = [cell for cell in cells if cell.case not in self._found.hidden_cases]
        [model] = await experiment.runner.connect([editor], experiment.spec.suite)
        return Editor(experiment, model, self._visible)

    async def _try_edits(self, proposer: Editor | Cutter) -> None:
        found = self._found
        while not (reason := self._reason_to_stop()):
            try:
                attempt = await self._attempt(proposer)
            except UnusableReplyError as error:
                decision = Decision(outcome="refused", reason=str(error))
                attempt = Attempt(run=None, hypothesis="", decision=decision)
            found.attempts.append(attempt)
            self._had_errors |= attempt.decision.outcome == "error"
            fate = {"keep": "Kept", "refused": "Refused"}.get(attempt.decision.outcome, "Reverted")
            self._experiment.progress.stage(f"{fate}. {attempt.decision.reason}")
            if len(found.attempts) >= self._paid_attempts:
                self._experiment.record(found)
        found.stopped = reason

    @property
    def _runs(self) -> int:
        return sum(attempt.run is not None for attempt in self._found.attempts)

    async def _attempt(self, proposer: Editor | Cutter) -> Attempt:
        goal, current, budget = self._found.goal, self._current, self._found.budget
        proposal = await proposer.propose(current, self._found.attempts)
        if not proposal.skill and (refused := precheck(current.text, proposal.text, goal)):
            raise UnusableReplyError(refused.reason)
        number = self._runs + 1
        self._experiment.progress.stage(f"Run {number} of {budget}: {proposal.hypothesis}")
        edit = Version(proposal.text, f"edit-{number}", skill=proposal.skill or current.skill)
        # A fix must hold on to earlier fixes. Cuts face the original, or small losses add up.
        base = current if goal == "pass" else self._base
        targets = proposal.targets or self._experiment.spec.named_cells
        criteria = Criteria(goal == "pass", self._visible, targets, candidates=budget - 1)
        decision = await EditEvaluator(self._experiment, base, edit, criteria).decide()
        if decision.outcome == "keep":
            self._current = edit
        change = change_between(current, edit)
        return Attempt(run=number, hypothesis=proposal.hypothesis, change=change, decision=decision)

    def _reason_to_stop(self) -> str | None:
        found, budget = self._found, self._experiment.runner.budget
        if self._runs >= found.budget - 1:
            return f"The budget of {plural(found.budget, 'eval run')} allows no more edits."
        for outcome, (most, reason) in _MOST_IN_A_ROW.items():
            if [attempt.decision.outcome for attempt in found.attempts[-most:]] == [outcome] * most:
                return reason
        if len(found.attempts) < self._paid_attempts:
            return None
        for cap in budget.caps:
            if cap is budget.reached or self._cost_to_finish(cap) > cap.left:
                found.is_capped, self._experiment.spec.reached_cap = True, cap
                return f"Too little of {cap} was left for another edit and a validation."
        return None

    def _cost_to_finish(self, cap: Cap) -> float:
        """Roughly, of one more kept edit and the validation, with a sweep to spare."""
        experiment, found = self._experiment, self._found
        of_cells = (experiment.trials(self._base, cell) for cell in experiment.cells)
        costs = [fmean(cap.measure(t.usage, t.cost_to_play) for t in trials) for trials in of_cells]
        sweeps = sweep_samples(found.goal == "pass", len(experiment.cases)) + self._samples + 1
        proving = sequential_test.fewest_trials(found.budget - 1) if found.goal == "pass" else 0
        return sweeps * sum(costs) + proving * fmean(costs)

    async def _conclude(self) -> None:
        experiment, found, text = self._experiment, self._found, self._current.text
        if self._current == self._base:
            found.outcome = "error" if self._had_errors else "unimproved"
            found.reason = "No edit was kept."
            return
        found.change = change_between(self._base, self._current)
        samples = plural(self._samples, "fresh sample")
        experiment.progress.stage(f"Validating on {samples} of every case")
        try:
            decision = await self._validate(replace(self._current, name="validation"))
        except NoVerdictError as error:
            decision = undecided(error)
        found.validation = decision
        found.is_capped |= experiment.runner.budget.ran_out
        if decision.outcome == "keep":
            found.outcome, found.prompt = "improved", text
            files = (self._current.skill and self._current.skill.files) or {}
            found.files = {name: files[name].text or "" for name in found.change.files}
            found.reason = f"The new prompt passed validation. {decision.reason}"
        else:
            found.outcome = "error" if decision.outcome == "error" else "unimproved"
            found.reason = f"The kept edits did not pass validation. {decision.reason}"

    async def _validate(self, best: Version) -> Decision:
        """Also fills in the totals, deltas and trade-offs."""
        pool, base, found = self._experiment, self._base, self._found
        drawn = pool.drawn
        await pool.fill(best, pool.cells, self._samples)
        # The gain was proven edit by edit. What is left to show is that nothing else was lost.
        criteria = Criteria(needs_gain=False, cells=pool.cells, samples=self._samples)
        decision = await EditEvaluator(pool, base, best, criteria).decide()
        decision.trials = pool.drawn - drawn

        versions = EditComparison(pool, base, best)
        moved = sorted(filter(versions.gain, pool.cells), key=versions.gain, reverse=True)
        found.deltas = versions.deltas(moved)
        found.totals = list(self._totals(best))
        if decision.outcome != "keep":
            return decision

        fixed = {Cell(d.model, d.case) for one in found.attempts for d in one.decision.fixed}
        if faded := sorted(pool.title(cell) for cell in fixed if versions.gain(cell) <= 0):
            reason = f"The gain on {join_names(faded)} did not hold."
            if len(faded) == len(fixed):
                decision.outcome, decision.reason = "unproven", reason
                return decision
            found.trade_offs.append(reason)
        if lower := join_names([pool.title(c) for c in moved if versions.gain(c) < -SMALL_DROP]):
            found.trade_offs.append(f"Passed less often, though within chance: {lower}.")
        if (growth := (len(best.text) - len(base.text)) / len(base.text)) > 0:
            found.trade_offs.append(f"The prompt is {percent(growth)} longer, on every request.")
        if weak := [c for c in pool.cells if max(pool.rate(base, c), pool.rate(best, c)) < 0.5]:
            names = join_names([pool.title(cell) for cell in weak])
            found.notes.append(f"Mostly failing, before and after: {names}.")
        if found.goal == "shorter":
            found.trade_offs.append("A rule that no case tests may have been cut: read the diff.")
        return decision

    def _totals(self, best: Version) -> Iterator[MeanRate]:
        pool, hidden = self._experiment, self._found.hidden_cases
        for model, is_hidden in product(dict.fromkeys(pool.models), (False, True)):
            if cells := [Cell(model, case) for case in pool.cases if (case in hidden) == is_hidden]:
                old, new = (fmean(pool.rate(v, cell) for cell in cells) for v in (self._base, best))
                yield MeanRate(
                    model=model, hidden=is_hidden, cases=len(cells), before=old, after=new
                )
