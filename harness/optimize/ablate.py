"""`ablate`: take out each part of the prompt in turn, and see which cases notice."""

from collections import Counter
from dataclasses import replace
from itertools import product

from harness.core.errors import HarnessError
from harness.core.text import join_names, plural
from harness.optimize.baselines import BaselineFinder
from harness.optimize.experiment import ExperimentRunner, open_experiment
from harness.optimize.findings import AblatedPart, Ablation, AblationCost
from harness.optimize.parts import Part, parts_of, without
from harness.optimize.regressions import EditComparison
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import Cell, Draw, NoVerdictError, Version
from harness.runner.estimate import estimate
from harness.runner.runner import Runner
from harness.storage.manifest import Column
from harness.suites.prompts import read_prompt

SAMPLES = 2
MOST_PARTS = 500


class Ablator:
    """Splits the prompt into parts, and estimates or runs the removal of each."""

    def __init__(self, spec: ExperimentSpec) -> None:
        self._spec = spec
        self._samples = spec.request.samples or SAMPLES
        prompt = spec.base.text
        self._parts = parts_of(prompt, spec.request.by)
        if not 0 < len(self._parts) <= MOST_PARTS:
            raise HarnessError(
                f"the prompt has {len(self._parts):,} parts, and ablate takes 1 to {MOST_PARTS}.",
                mend="Choose another size of part with --by.",
            )
        self._versions = [
            Version(without(prompt, [part]), f"without-{number}")
            for number, part in enumerate(self._parts, 1)
        ]

    def estimate(self) -> AblationCost:
        """Needs no key, and sends no request."""
        spec, settings = self._spec, self._spec.settings
        named = {cell.case for cell in spec.named_cells}
        cases = [case for case in spec.suite.cases if not named or case.name in named]
        columns = [
            Column(label=f"{model}@{version.name}", model=model, prompt=version.text)
            for model in settings.models
            for version in self._versions
        ]
        suite = spec.suite.model_copy(update={"cases": cases})
        plan = replace(spec.plan, suite=suite, columns=columns)
        own = estimate(plan, settings.model_copy(update={"samples": self._samples}))
        baseline = estimate(replace(spec.plan, columns=self._without_baseline()), settings)
        return AblationCost(
            parts=len(self._parts),
            cases=len(cases),
            samples=self._samples,
            models=len(settings.models),
            trials=own.trials + baseline.trials,
            baseline_trials=baseline.trials,
            cost_usd=own.cost_usd and own.cost_usd + (baseline.cost_usd or 0),
            scripted=all(column.scripted for column in own.models.values()),
            assumes=own.assumes,
        )

    def _without_baseline(self) -> list[Column]:
        spec = self._spec
        if spec.baseline:
            return []
        finder = BaselineFinder(spec.plan.manifest(spec.settings), spec.base, spec.settings.project)
        found = finder.newest(spec.workspace)
        return [column for column in spec.plan.columns if column.model not in found]

    async def ablate(self, runner: Runner) -> Ablation:
        ablation = Ablation(samples=self._samples, characters=len(self._spec.base.text))
        async with open_experiment(self._spec, runner) as experiment:
            try:
                await experiment.take_baseline()
            except NoVerdictError as error:
                ablation.error = f"The baseline is not whole: {error}."
            else:
                await self._remove_each(experiment, ablation)
            experiment.record(ablation)
        return ablation

    async def _remove_each(self, experiment: ExperimentRunner, ablation: Ablation) -> None:
        base, cells = self._spec.base, self._spec.named_cells or experiment.cells
        removals = [EditComparison(experiment, base, version) for version in self._versions]
        stage = f"Removing each of {plural(len(self._parts), 'part')} in turn"
        while not experiment.runner.budget.ran_out and (draws := self._next_draws(removals, cells)):
            experiment.progress.stage(stage)
            try:
                await experiment.draw(draws)
            except NoVerdictError as error:
                ablation.error = ablation.error or f"Not all was decided: {error}."
            stage = "Sampling again where a case may have noticed"

        suite = self._spec.suite
        above = read_prompt(suite.locate(suite.prompt_file or "")).front_matter.count("\n")
        above = 0 if suite.triggers else above
        for part, removal in zip(self._parts, removals, strict=True):
            ablation.parts.append(self._outcome(part, removal, cells, above))
        if blind := [experiment.title(cell) for cell in cells if experiment.rate(base, cell) < 0.5]:
            ablation.notes.append(
                f"These mostly fail on the whole prompt, so can notice little: {join_names(blind)}."
            )

    def _next_draws(self, removals: list[EditComparison], cells: list[Cell]) -> list[Draw]:
        """For all parts at once. An error ends the sampling of its own case and part only."""
        wanted: Counter[Draw] = Counter()
        for removal, cell in product(removals, cells):
            pool = removal.pool
            if pool.has_errors(removal.edit, cell) or pool.has_errors(removal.base, cell):
                continue
            draws = pool.lacking(removal.edit, [cell], self._samples)
            if not draws and removal.having("suspect", [cell]):
                draws = removal.follow_up(cell)
            # The parts share the base's new samples.
            for draw, count in Counter(draws).items():
                wanted[draw] = max(wanted[draw], count)
        return list(wanted.elements())

    def _outcome(
        self, part: Part, removal: EditComparison, cells: list[Cell], lines_above: int
    ) -> AblatedPart:
        pool, version, prompt = removal.pool, removal.edit, removal.base.text
        worse, suspects = removal.having("worse", cells), removal.having("suspect", cells)
        has_errors = any(pool.has_errors(version, cell) for cell in cells)
        is_open = suspects or has_errors or pool.lacking(version, cells, self._samples)
        return AblatedPart(
            line=lines_above + prompt.count("\n", 0, part.start) + 1,
            text=part.text_in(prompt),
            characters=len(part),
            outcome="noticed" if worse else "unknown" if is_open else "unnoticed",
            noticed_by=removal.deltas(worse),
        )
