"""Evidence from real trials, kept in an experiment's folder.

Decisions follow from trials alone, and a trial that is on disk is never played again. So an
experiment resumes by starting over: all that it had paid for comes back at no cost.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import relative_path, shown
from harness.core.model import Traits
from harness.core.results import TrialResult
from harness.core.text import plural
from harness.optimize.baselines import Finder
from harness.optimize.findings import Findings
from harness.optimize.folder import Baseline, Experiment
from harness.optimize.spec import Study
from harness.optimize.trial_pool import Evidence, NoVerdictError, Unit, Version
from harness.results.discovery import Slot
from harness.results.grade import Grading
from harness.runner.judging import judge_trials
from harness.runner.resume import unfinished
from harness.runner.run import begin_run
from harness.runner.runner import Job, Runner
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Run
from harness.trial.fingerprint import digests


@asynccontextmanager
async def open_lab(study: Study, runner: Runner, *others: str) -> AsyncIterator["Lab"]:
    """Connect the models, `others` too, and claim the experiment's folder."""
    connected = await runner.connect([*study.plan.model_names, *others], study.suite)
    traits = {model.name: model.traits for model in connected}
    is_new = study.experiment is None
    experiment = study.experiment = study.experiment or _begin(study, traits)
    for name, info in study.brief.ids.items():
        if (today := traits[name].info.id) != info.id:
            raise HarnessError(
                f"cannot be resumed: {name} was {info.id}, and is now {today}.",
                where=shown(experiment.run.folder),
                mend="Start again without --resume.",
            )
    runner.budget.spent += study.brief.spent_usd
    lab = Lab(study, experiment, runner, traits)
    try:
        with experiment.run.claimed():
            experiment.run.forget_summary()
            try:
                yield lab
            finally:
                lab.save_spending()
    except HarnessError:
        if is_new and not runner.has_replies:
            for run in {*lab.own_baselines.values(), experiment.run.folder}:
                Run(run).discard()
            study.experiment = None
        raise


def _begin(study: Study, traits: dict[str, Traits]) -> Experiment:
    brief = study.brief
    brief.ids = {model: traits[model].info for model in study.settings.models}
    finder = Finder(study.suite, brief.base, study.settings)
    if study.baseline:
        found = finder.named(study.baseline, brief.ids)
    else:
        found = finder.newest(study.workspace, brief.ids)
    experiment = Experiment.begin(
        study.workspace, study.kind, study.suite, brief, digests(study.suite)
    )
    for model, (run, label) in found.items():
        path = relative_path(run.folder, experiment.run.folder)
        brief.baselines[model] = Baseline(run=path, label=label)
    experiment.save_brief()
    return experiment


class Lab(Evidence):
    def __init__(
        self, study: Study, experiment: Experiment, runner: Runner, traits: dict[str, Traits]
    ) -> None:
        super().__init__(study.suite.cases, study.settings.models, runner.progress)
        self.study, self.experiment, self.runner, self.traits = study, experiment, runner, traits
        self._baseline_trials = 0
        self._notes = [
            f"{model} plays a script and never reads the prompt, so this says nothing about it."
            for model in self.models
            if model.startswith("scripted:")
        ]
        self._columns = {column.label: column for column in experiment.manifest.columns}
        self._grading: Grading | None = None

    @property
    def own_baselines(self) -> dict[str, Path]:
        baselines = self.study.brief.baselines
        return {model: self._folder_of(b) for model, b in baselines.items() if b.is_own}

    def _folder_of(self, baseline: Baseline) -> Path:
        return (self.experiment.run.folder / baseline.run).resolve()

    async def take_baseline(self) -> None:
        """Run what is missing as an ordinary iteration, and grade all by today's assertions."""
        baselines = self.study.brief.baselines
        if missing := [c for c in self.study.plan.columns if c.model not in baselines]:
            self.progress.stage("No full run of this prompt was found, so a baseline comes first")
            plan = replace(self.study.plan, columns=missing)
            run, _ = await begin_run(plan, self.runner, self.study.workspace)
            path = relative_path(run.folder, self.experiment.run.folder)
            baselines |= {c.model: Baseline(run=path, label=c.label, is_own=True) for c in missing}
            self.experiment.save_brief()
        for folder in dict.fromkeys(map(self._folder_of, baselines.values())):
            models = {b.label: m for m, b in baselines.items() if self._folder_of(b) == folder}
            await self._adopt(Run(folder), models)
        await self.fill(self.study.base, self.units, 1)

    async def _adopt(self, run: Run, models: dict[str, str]) -> None:
        manifest = run.read_manifest()
        if not manifest:
            raise HarnessError(
                "the baseline is gone.", where=shown(run.folder), mend="Start without --resume."
            )
        is_own = run.folder in self.own_baselines.values()
        if is_own:
            planned = [(self.cases[case.name], sample) for case, sample in manifest.planned()]
            with run.claimed():
                await self._play(
                    run, manifest, [(c, *trial) for trial in planned for c in manifest.columns]
                )
        else:
            self.progress.stage(f"The baseline is {shown(run.folder)}")
        grading = self._grading_of(run, list(models))
        await self._judge(grading)
        trials = grading.finish().chosen.trials if is_own else grading.grade()
        graded = [trial for trial in trials if trial.status != "error"]
        if is_own:
            self._baseline_trials += len(graded)
            self.raise_on_errors(trials)
        if errors := len(trials) - len(graded):
            self._notes.append(
                f"{plural(errors, 'error')} in {shown(run.folder)} counted neither way."
            )
        for trial in graded:
            self.adopt(self.study.base, Unit(models[trial.model], trial.case), _placed(trial, run))

    async def run(self, samples: Sequence[tuple[Version, Unit, int]]) -> list[TrialResult]:
        run, manifest = self.experiment.run, self.experiment.manifest
        jobs = [
            (self._column(version, unit.model), self.cases[unit.case], sample)
            for version, unit, sample in samples
        ]
        if len(self._columns) > len(manifest.columns):
            self.experiment.set_columns(list(self._columns.values()))
            # It holds the manifest as it was.
            self._grading = None
        await self._play(run, manifest, jobs)
        grading = self._grading = self._grading or self._grading_of(run, [])
        grading.turn_to(
            [Slot(job[0].label, *job[1:], [manifest.trial_folder(*job)]) for job in jobs]
        )
        await self._judge(grading)
        return [_placed(trial, run) for trial in grading.grade()]

    def raise_on_errors(self, trials: Sequence[TrialResult]) -> None:
        budget = self.runner.budget
        if budget.ran_out and any(trial.status == "error" for trial in trials):
            raise NoVerdictError(f"the cap of ${budget.limit:g} was reached")
        super().raise_on_errors(trials)

    def _column(self, version: Version, model: str) -> Column:
        label, traits = f"{model}@{version.name}", self.traits[model]
        # A resumed loop takes another path where an error has turned into a verdict.
        while label in self._columns and self._columns[label].prompt != version.text:
            label += "-again"
        if label not in self._columns:
            self._columns[label] = Column(
                label=label, model=model, info=traits.info, price=traits.price, prompt=version.text
            )
        return self._columns[label]

    async def _play(self, run: Run, manifest: Manifest, jobs: list[Job]) -> None:
        if jobs := unfinished(run, manifest, jobs):
            await self.runner.play(run, manifest, self.study.suite, jobs)
            self.settle()

    def _grading_of(self, run: Run, labels: list[str]) -> Grading:
        settings = self.runner.settings.model_copy(update={"models": labels})
        return Grading([run], settings, self.study.suite)

    async def _judge(self, grading: Grading) -> None:
        await judge_trials(grading, self.runner)
        self.settle()

    def settle(self) -> None:
        """After any request: note what it cost, and stop at what no retry can mend."""
        self.save_spending()
        if refusals := self.runner.stopped_for_good():
            raise HarnessError("\n".join(map(str, refusals)))

    def save_spending(self) -> None:
        if self.study.brief.spent_usd != self.runner.budget.spent:
            self.study.brief.spent_usd = self.runner.budget.spent
            self.experiment.save_brief()

    @property
    def unpriced(self) -> list[str]:
        return [n for n, t in self.traits.items() if t.price is None and not t.info.scripted]

    def record(self, findings: Findings) -> None:
        """Fill in what every command reports, and save it as the journal."""
        brief = self.study.brief
        is_priced = not self.unpriced and any(traits.price for traits in self.traits.values())
        findings.folder = shown(self.experiment.run.folder)
        findings.models = brief.ids
        findings.baselines = {m: shown(self._folder_of(b)) for m, b in brief.baselines.items()}
        findings.trials, findings.baseline_trials = self.drawn, self._baseline_trials
        findings.cost_usd = self.runner.budget.spent if is_priced else None
        findings.notes = list(dict.fromkeys([*findings.notes, *self._notes]))
        self.experiment.save_journal(findings)


def _placed(trial: TrialResult, run: Run) -> TrialResult:
    """Trials come from several runs, so each needs a path that stands by itself."""
    trial.folder = trial.folder and f"{shown(run.folder)}/{trial.folder}"
    return trial
