"""Plays and grades an experiment's trials, and keeps them in its folder.

Decisions follow from trials alone, and a trial that is on disk is never played again. So an
experiment resumes by starting over: all that it had paid for comes back at no cost.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import relative_path
from harness.core.folder import Skill
from harness.core.results import TrialResult
from harness.core.spending import Expense
from harness.core.text import display_path, plural
from harness.core.trace import TrialId, Usage
from harness.optimize.baselines import BaselineFinder
from harness.optimize.findings import Findings
from harness.optimize.folder import Baseline, ExperimentFolder
from harness.optimize.spec import ExperimentSpec
from harness.optimize.trial_pool import Cell, NoVerdictError, TrialPool, Version
from harness.results.discovery import StoredTrial
from harness.results.grade import Grading
from harness.results.inputs import GradingInputs
from harness.runner.resume import cannot_resume
from harness.runner.run import complete_run
from harness.runner.runner import Runner
from harness.storage.manifest import Column, Manifest
from harness.storage.skill_store import SkillStore
from harness.storage.workspace import Run, Workspace
from harness.trial.fingerprint import Fingerprints


@asynccontextmanager
async def open_experiment(
    spec: ExperimentSpec, runner: Runner, *others: str
) -> AsyncIterator["ExperimentRunner"]:
    """Connect the models, `others` too, and claim the experiment's folder."""
    today = await runner.describe(spec.plan, *others)
    is_new = spec.folder is None
    folder = spec.folder = _checked(spec.folder, today) if spec.folder else _begin(spec, today)
    experiment = ExperimentRunner(spec, folder, runner)
    try:
        with folder.run.claimed():
            runner.budget.resume(folder.run.folder, _saved_expenses(spec), pays_for_all=True)
            folder.run.write_manifest(folder.manifest)
            folder.run.forget_summary()
            try:
                yield experiment
            finally:
                spec.reached_cap = runner.budget.reached or spec.reached_cap
                # The ledger has it all, so a full disk need not hide what else went wrong.
                with suppress(OSError):
                    experiment.save_spending()
    except HarnessError:
        if is_new and not runner.has_replies:
            for run in {*experiment.own_baselines, folder.run.folder}:
                Run(run).discard()
            spec.folder = None
        raise


def _saved_expenses(spec: ExperimentSpec) -> list[Expense]:
    """The total in experiment.json, for an experiment that was begun with no ledger."""
    spent = spec.state.spent_usd
    return [Expense(purpose="earlier", usage=Usage(), usd=spent)] if spent else []


def _begin(spec: ExperimentSpec, today: Manifest) -> ExperimentFolder:
    state = spec.state
    state.ids = {column.model: column.info for column in today.columns}
    state.settings = {column.model: column.settings or {} for column in today.columns}
    finder = BaselineFinder(today, spec.base, spec.settings.project)
    found = finder.named(spec.baseline) if spec.baseline else finder.newest(spec.workspace)
    # Columns are added as edits are tried.
    empty = {"columns": [], "on_demand": True, "partial": True, "samples": 1}
    manifest = today.model_copy(update=empty)
    own = Workspace(spec.workspace.folder, spec.kind).new_run(manifest)
    folder = ExperimentFolder(own, manifest, state)
    for skill in (state.base_skill, state.request.skill):
        SkillStore(spec.workspace.folder).save(skill)
    for model, (run, label) in found.items():
        state.baselines[model] = Baseline(run=relative_path(run.folder, own.folder), label=label)
    folder.save_state()
    return folder


def _checked(folder: ExperimentFolder, today: Manifest) -> ExperimentFolder:
    """The folder to resume, provided that all which shapes its trials is unchanged."""
    state, manifest = folder.state, folder.manifest
    # Its options were checked before anything was connected.
    manifest.options = today.options
    columns = [
        Column(label=model, model=model, info=info, settings=state.settings.get(model))
        for model, info in state.ids.items()
    ]
    changes = Fingerprints(today).changes_since(manifest.model_copy(update={"columns": columns}))
    if manifest.case_folders.keys() != today.case_folders.keys():
        changes["cases"] = "the cases"
    if changes:
        raise cannot_resume(folder.run, list(changes.values()))
    return folder


class ExperimentRunner(TrialPool):
    """A pool whose trials are real: taken from a baseline run, or played and saved here."""

    def __init__(self, spec: ExperimentSpec, folder: ExperimentFolder, runner: Runner) -> None:
        super().__init__(spec.suite.cases, spec.settings.models, runner.progress)
        self.spec, self.folder, self.runner = spec, folder, runner
        self._infos = runner.infos
        self._baseline_trials = 0
        self._notes = [
            f"{model} plays a script and never reads the prompt, so this says nothing about it."
            for model in self.models
            if model.startswith("scripted:")
        ]
        self._grading: Grading | None = None

    @property
    def own_baselines(self) -> set[Path]:
        return {self._folder_of(b) for b in self.spec.state.baselines.values() if b.is_own}

    def _folder_of(self, baseline: Baseline) -> Path:
        return (self.folder.run.folder / baseline.run).resolve()

    async def take_baseline(self) -> None:
        """Run what is missing as an ordinary iteration, and grade all by today's assertions."""
        baselines = self.spec.state.baselines
        if missing := [c for c in self.spec.plan.columns if c.model not in baselines]:
            self.progress.stage("No full run of this prompt was found, so a baseline comes first")
            suite = self.spec.base.applied_to(self.spec.plan.suite)
            plan = replace(self.spec.plan, suite=suite, columns=missing)
            run = self.spec.workspace.new_run(await self.runner.describe(plan))
            path = relative_path(run.folder, self.folder.run.folder)
            baselines |= {c.model: Baseline(run=path, label=c.label, is_own=True) for c in missing}
            self.folder.save_state()
        for place in dict.fromkeys(map(self._folder_of, baselines.values())):
            models = {b.label: m for m, b in baselines.items() if self._folder_of(b) == place}
            await self._adopt(Run(place), models)
        await self.fill(self.spec.base, self.cells, 1)

    async def _adopt(self, run: Run, models: dict[str, str]) -> None:
        manifest = run.read_manifest()
        if not manifest:
            mend = "Start without --resume."
            raise HarnessError("the baseline is gone.", where=run.folder, mend=mend)
        is_own = run.folder in self.own_baselines
        if is_own:
            suite = self.spec.base.applied_to(self.spec.plan.suite)
            await complete_run(run, manifest, suite, self.runner)
            self.runner.raise_if_stopped()
        else:
            self.progress.stage(f"The baseline is {display_path(run.folder)}")
        grading = self._grading_of(run, list(models))
        await self._judge(grading)
        trials = grading.finish().chosen.trials if is_own else grading.grade()
        graded = [trial for trial in trials if trial.status != "error"]
        if is_own:
            self._baseline_trials += len(graded)
            self.raise_on_errors(trials)
        if errors := len(trials) - len(graded):
            self._notes.append(
                f"{plural(errors, 'error')} in {display_path(run.folder)} counted neither way."
            )
        for trial in graded:
            self.adopt(
                self.spec.base, Cell(models[trial.model], trial.case), _with_full_path(trial, run)
            )

    async def run(self, samples: Sequence[tuple[Version, Cell, int]]) -> list[TrialResult]:
        run, manifest = self.folder.run, self.folder.manifest
        known = len(manifest.columns)
        trials = [TrialId(self._label(v, cell.model), cell.case, n) for v, cell, n in samples]
        if len(manifest.columns) > known:
            run.write_manifest(manifest)
            # It holds the manifest as it was.
            self._grading = None
        await self.runner.play(run, manifest, self.spec.plan.suite, trials)
        self.runner.raise_if_stopped()
        grading = self._grading = self._grading or self._grading_of(run, [])
        stored = [StoredTrial(t, self.cases[t.case], [manifest.trial_folder(t)]) for t in trials]
        grading.turn_to(stored)
        await self._judge(grading)
        return [_with_full_path(trial, run) for trial in grading.grade()]

    def raise_on_errors(self, trials: Sequence[TrialResult]) -> None:
        cap = self.runner.budget.reached
        if cap and any(trial.status == "error" for trial in trials):
            raise NoVerdictError(f"the cap of {cap} was reached")
        super().raise_on_errors(trials)

    def _label(self, version: Version, model: str) -> str:
        """The label of this version's column, which is added if it is new."""
        label, manifest = f"{model}@{version.name}", self.folder.manifest
        own = self.spec.suite.skill
        skill = version.skill if _digest(version.skill) != _digest(own) else None
        # A resumed loop takes another path where an error has turned into a verdict.
        while column := manifest.column(label):
            if (column.prompt, _digest(column.skill)) == (version.text, _digest(skill)):
                # A saved manifest has only the names of the files.
                column.skill = skill
                return label
            label += "-again"
        column = Column(
            label=label, model=model, prompt=version.text, tool_filter=version.tools, skill=skill
        )
        manifest.add_columns([column.connected(self._infos[model])])
        return label

    def _grading_of(self, run: Run, labels: list[str]) -> Grading:
        settings = self.runner.settings.model_copy(update={"models": labels})
        return Grading(GradingInputs([run], settings, self.spec.suite))

    async def _judge(self, grading: Grading) -> None:
        await grading.ask_judge(self.runner)
        self.runner.raise_if_stopped()

    def save_spending(self) -> None:
        if self.spec.state.spent_usd != self.runner.budget.spent:
            self.spec.state.spent_usd = self.runner.budget.spent
            self.folder.save_state()

    @property
    def unpriced(self) -> list[str]:
        return [n for n, t in self._infos.items() if t.price is None and not t.identity.scripted]

    def record(self, findings: Findings) -> None:
        """Fill in what every command reports, and save it as the journal."""
        state = self.spec.state
        is_priced = not self.unpriced and any(info.price for info in self._infos.values())
        findings.folder = display_path(self.folder.run.folder)
        findings.models = state.ids
        for model, baseline in state.baselines.items():
            findings.baselines[model] = display_path(self._folder_of(baseline))
        findings.trials, findings.baseline_trials = self.drawn, self._baseline_trials
        findings.cost_usd = self.runner.budget.spent if is_priced else None
        findings.spending = self.runner.budget.bill.lines
        findings.notes = list(dict.fromkeys([*findings.notes, *self._notes]))
        self.folder.save_journal(findings)


def _digest(skill: Skill | None) -> str | None:
    return skill.digest if skill else None


def _with_full_path(trial: TrialResult, run: Run) -> TrialResult:
    """Trials come from several runs, so each needs a path that stands by itself."""
    trial.folder = trial.folder and f"{display_path(run.folder)}/{trial.folder}"
    return trial
