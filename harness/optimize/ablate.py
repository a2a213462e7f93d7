"""`ablate`: take out each part of the prompt in turn, and see which cases notice."""

from dataclasses import replace

from harness.core.errors import HarnessError
from harness.core.text import listed, plural
from harness.optimize import baselines, regressions
from harness.optimize.experiment import Lab, open_lab
from harness.optimize.findings import AblatedPart, Ablation, AblationCost
from harness.optimize.parts import Part, parts_of, without
from harness.optimize.spec import Study
from harness.optimize.trial_pool import Draw, NoVerdictError, Unit, Version
from harness.runner.estimate import estimate
from harness.runner.runner import Runner
from harness.storage.manifest import Column
from harness.suites.prompts import read_prompt

SAMPLES = 2
MOST_PARTS = 500


class Ablator:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._samples = study.request.samples or SAMPLES
        prompt = study.base.text
        self.parts = parts_of(prompt, study.request.by)
        if not 0 < len(self.parts) <= MOST_PARTS:
            raise HarnessError(
                f"the prompt has {len(self.parts):,} parts, and ablate takes 1 to {MOST_PARTS}.",
                mend="Choose another size of part with --by.",
            )
        self._versions = [
            Version(without(prompt, [part]), f"without-{number}")
            for number, part in enumerate(self.parts, 1)
        ]

    def estimate(self) -> AblationCost:
        """Needs no key, and sends no request."""
        study, settings = self._study, self._study.settings
        named = {unit.case for unit in study.named_units}
        cases = [case for case in study.suite.cases if not named or case.name in named]
        columns = [
            Column(label=f"{model}@{version.name}", model=model, prompt=version.text)
            for model in settings.models
            for version in self._versions
        ]
        plan = replace(
            study.plan, suite=study.suite.model_copy(update={"cases": cases}), columns=columns
        )
        own = estimate(plan, settings.model_copy(update={"samples": self._samples}))
        baseline = estimate(replace(study.plan, columns=self._without_baseline()), settings)
        return AblationCost(
            parts=len(self.parts),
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
        study = self._study
        if study.baseline:
            return []
        finder = baselines.Finder(study.suite, study.base.text, study.settings)
        return [c for c in study.plan.columns if not finder.expects(study.workspace, c.model)]

    async def ablate(self, runner: Runner) -> Ablation:
        ablation = Ablation(samples=self._samples, characters=len(self._study.base.text))
        async with open_lab(self._study, runner) as lab:
            try:
                await lab.take_baseline()
            except NoVerdictError as error:
                ablation.error = f"The baseline is not whole: {error}."
            else:
                await self._remove_each(lab, ablation)
            lab.record(ablation)
        return ablation

    async def _remove_each(self, lab: Lab, ablation: Ablation) -> None:
        base, units = self._study.base, self._study.named_units or lab.units
        stage = f"Removing each of {plural(len(self.parts), 'part')} in turn"
        while not lab.runner.budget.ran_out and (draws := self._next_draws(lab, units)):
            lab.progress.stage(stage)
            try:
                await lab.draw(draws)
            except NoVerdictError as error:
                ablation.error = ablation.error or f"Not all was decided: {error}."
            stage = "Sampling again where a case may have noticed"

        suite = self._study.suite
        above = read_prompt(suite.locate(suite.prompt_file or "")).front_matter.count("\n")
        for part, version in zip(self.parts, self._versions, strict=True):
            ablation.parts.append(self._outcome(lab, units, part, version, above))
        if blind := [lab.title(u) for u in units if (lab.tally(base, u).rate or 0) < 0.5]:
            ablation.notes.append(
                f"These mostly fail on the whole prompt, so can notice little: {listed(blind)}."
            )

    def _next_draws(self, lab: Lab, units: list[Unit]) -> list[Draw]:
        """Every part's at once. An error closes its own case and part, and no other."""
        base = self._study.base
        wanted: dict[Draw, int] = {}
        for version in self._versions:
            for unit in units:
                if lab.has_errors(version, unit) or lab.has_errors(base, unit):
                    continue
                draws = lab.lacking(version, [unit], self._samples)
                if not draws and regressions.units_that_are("suspect", lab, base, version, [unit]):
                    draws = regressions.follow_up(lab, base, version, unit)
                # The parts share the base's new samples.
                wanted |= {draw: max(wanted.get(draw, 0), draws.count(draw)) for draw in draws}
        return [draw for draw, count in wanted.items() for _ in range(count)]

    def _outcome(
        self, lab: Lab, units: list[Unit], part: Part, version: Version, lines_above: int
    ) -> AblatedPart:
        base = self._study.base
        worse = regressions.units_that_are("worse", lab, base, version, units)
        suspects = regressions.units_that_are("suspect", lab, base, version, units)
        has_errors = any(lab.has_errors(version, unit) for unit in units)
        is_open = suspects or has_errors or lab.lacking(version, units, self._samples)
        return AblatedPart(
            line=lines_above + base.text.count("\n", 0, part.start) + 1,
            text=part.text_in(base.text),
            characters=len(part),
            outcome="noticed" if worse else "unknown" if is_open else "unnoticed",
            noticed_by=[lab.delta(base, version, unit) for unit in worse],
        )
