"""`run --all`: several suites on one runner, and so on one budget and one set of rate limits."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from harness.config.settings import CAP_OPTIONS, Settings, defaults_of, flag_of
from harness.core.errors import HarnessError, NothingFailedError
from harness.core.files import first_error, relative_path
from harness.core.record import Record, Text
from harness.core.results import Summary
from harness.core.spending import Spending
from harness.core.suite import Suite
from harness.core.text import display_path
from harness.core.trace import TrialId
from harness.results.summary import exit_code
from harness.runner.plan import SAVED_ROLES, default_models
from harness.runner.resume import cannot_resume
from harness.runner.run import run_suite
from harness.runner.runner import PlayOne, Queues, Runner
from harness.scheduling.pool import run_concurrently
from harness.scheduling.retry import ScheduledModel
from harness.storage.manifest import Manifest, safe_name
from harness.storage.suite_log import SuiteLog
from harness.storage.workspace import Run, Workspace
from harness.suites.finding import is_selected
from harness.suites.loading import load_suite
from harness.suites.skill_search import searching_once

Loaded = tuple[Path, Suite, Settings]

SUITES_AT_ONCE = 16
# What a resumed command needs for the suites that were not begun.
_SAVED = {*defaults_of(*SAVED_ROLES), *CAP_OPTIONS}.union(
    ("models", "samples", "filter", "failed", "without_skill", "reuse")
)
# As in a single run, problems outrank errors, and errors outrank failures.
_WORST_FIRST = (2, 3, 1, 0)


class SuiteResult(Record):
    """One suite's run, or the reason why it has none."""

    path: Text
    exit_code: int
    run: Text | None = None
    summary: Summary | None = None
    reason: Text | None = None


class ManySummary(Record):
    """Every suite, what they cost together, and the worst of their exit codes."""

    format: Literal[1] = 1
    exit_code: int
    suites: list[SuiteResult]
    spending: list[Spending]

    @staticmethod
    def of(suites: list[SuiteResult], spending: list[Spending]) -> "ManySummary":
        code = min((suite.exit_code for suite in suites), key=_WORST_FIRST.index)
        return ManySummary(exit_code=code, suites=suites, spending=spending)


@searching_once()
def load_all(paths: list[Path], settings: Settings) -> tuple[list[Loaded], list[SuiteResult]]:
    """Each suite that has cases to run, with its own settings; and those that do not load."""
    suites, broken = {}, []
    for path in paths:
        try:
            suites[path] = load_suite(path)
        except HarnessError as error:
            broken.append(_not_run(path, error))
    for word in settings.filter:
        if not any(is_selected(case, word) for one in suites.values() for case in one.cases):
            raise HarnessError(f"no case has the id, name or tag {word}.", where="--filter")
    return list(_with_settings(suites, settings)), broken


def _with_settings(suites: dict[Path, Suite], settings: Settings) -> Iterator[Loaded]:
    def usual(suite: Suite) -> Path:
        folder = Workspace.of(suite, settings).folder
        return folder / safe_name(suite.name) if settings.workspace else folder

    users = Counter(map(usual, suites.values()))
    for path, suite in suites.items():
        words = [w for w in settings.filter if any(is_selected(case, w) for case in suite.cases)]
        if settings.filter and not words:
            continue
        # Namesakes in one workspace would be taken for each other's earlier runs.
        if users[folder := usual(suite)] > 1:
            place = safe_name(relative_path(path, settings.project.root)[-100:])
            folder = folder.with_name(f"{folder.name}@{place}")
        has_control = settings.without_skill and bool(suite.prompt) and not suite.triggers
        own = {"workspace": folder, "filter": words, "without_skill": has_control}
        yield path, suite, settings.model_copy(update=own)


async def run_all(paths: list[Path], runner: Runner, log: SuiteLog) -> ManySummary:
    """Run the suites, or resume those in the log. One with a problem costs the others nothing."""
    if runner.settings.resume:
        runner.settings = _resumed(runner.settings, log)
    loaded, results = load_all(paths, runner.settings)
    log.begin(runner.settings.model_dump(include=_SAVED, exclude_defaults=True))
    # The cap covers all that was spent, also by the suites whose turn comes last.
    for run in filter(None, (log.run_of(path) for path, _, _ in loaded)):
        runner.budget.resume(run.folder, ())
    shared = _Shared(runner, log)

    async def run_one(one: Loaded) -> None:
        results.append(await _run_one(*one, shared))

    async def run_beside_others(one: Loaded) -> None:
        with runner.budget.apart():
            await run_one(one)

    overlapping = [one for one in loaded if not _runs_alone(*one[1:])]
    await run_concurrently(run_beside_others, [(overlapping, SUITES_AT_ONCE)])
    await run_concurrently(run_one, [([one for one in loaded if _runs_alone(*one[1:])], 1)])
    results.sort(key=lambda result: result.path)
    return ManySummary.of(results, runner.budget.bill.lines)


def _resumed(settings: Settings, log: SuiteLog) -> Settings:
    """The options that the suites were begun with. Only a cap may change."""
    log.read()
    if log.options is None:
        # A command that was killed before it wrote anything is resumed by starting it.
        if settings.models:
            return settings
        raise HarnessError("there is no `run --all` of this folder to resume.", mend="Run it anew.")
    try:
        saved = Settings(**{name: log.options[name] for name in _SAVED & log.options.keys()})
    except ValidationError as error:
        raise HarnessError(first_error(error), where=log.path, mend="Remove the file.") from None
    fixed = (_SAVED - CAP_OPTIONS - defaults_of("report").keys()) & settings.model_fields_set
    if changed := [name for name in fixed if getattr(saved, name) != getattr(settings, name)]:
        raise cannot_resume(Run(log.path.parent), sorted(map(flag_of, changed)))
    return settings.over(saved.model_dump(include=_SAVED, exclude_defaults=True))


def _runs_alone(suite: Suite, settings: Settings) -> bool:
    """A check that runs code blocks, and the other suites' replies would time out meanwhile.

    A cluster and a user's agent are set up for one suite at a time.
    """
    sentences = (sentence for case in suite.cases for sentence in case.expectations)
    has_programs = settings.allow and any("succeed" in sentence for sentence in sentences)
    has_agent = any(map(settings.project.is_agent, settings.models or default_models(suite)))
    return bool(suite.graders or has_programs or has_agent or settings.cluster)


@dataclass
class _Shared:
    runner: Runner
    log: SuiteLog
    connecting: asyncio.Lock = field(default_factory=asyncio.Lock)
    # By model: the limit on its trials in progress, over all suites.
    slots: dict[str, asyncio.Semaphore] = field(default_factory=dict)


class _SuiteRunner(Runner):
    """One suite's settings and scripted models. The other models and the budget are shared."""

    def __init__(self, path: Path, settings: Settings, shared: _Shared) -> None:
        super().__init__(settings, progress=shared.runner.progress)
        self.budget, self.agents = shared.runner.budget, shared.runner.agents
        self._path, self._shared = path, shared

    @property
    def settings(self) -> Settings:
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        """The caps stay the command's, whichever a resumed run has saved."""
        self._settings = settings

    @property
    def has_replies(self) -> bool:
        return super().has_replies or self._shared.runner.has_replies

    async def connect(self, names: Iterable[str], suite: Suite) -> list[ScheduledModel]:
        """Share the real models. None is connected twice, which would undo a stop for all."""
        names, runner = list(names), self._shared.runner
        async with self._shared.connecting:
            live = {name for name, info in runner.infos.items() if not info.identity.scripted}
            await runner.connect([name for name in names if name not in live], suite)
            self._connected |= {name: runner._connected[name] for name in names}
        self._cluster = runner._cluster
        return [self._connected[name] for name in names]

    async def play(self, run: Run, manifest: Manifest, suite: Suite, trials: list[TrialId]) -> None:
        self._shared.log.add(self._path, run)
        await super().play(run, manifest, suite, trials)

    async def _work_through(self, queues: Queues, play: PlayOne) -> None:
        slots = {
            trial.label: self._shared.slots.setdefault(name, asyncio.Semaphore(at_once))
            for name, (trials, at_once) in queues.items()
            for trial in trials
        }

        async def in_slot(trial: TrialId) -> None:
            async with slots[trial.label]:
                await play(trial)

        await super()._work_through(queues, in_slot)


async def _run_one(path: Path, suite: Suite, settings: Settings, shared: _Shared) -> SuiteResult:
    name, own = display_path(path), dict[str, object](resume=False)
    if begun := shared.log.run_of(path):
        # Its manifest says which cases and models it has.
        own = {"resume": True, "workspace": begun.folder, "models": [], "filter": []}
    elif cap := shared.runner.budget.reached:
        return SuiteResult(path=name, exit_code=3, reason=f"the budget of {cap} was spent.")
    runner = _SuiteRunner(path, settings.model_copy(update=own), shared)
    try:
        shared.runner.raise_if_stopped()
        graded = await run_suite(suite, runner)
    except NothingFailedError as news:
        return SuiteResult(path=name, exit_code=0, reason=str(news))
    except HarnessError as error:
        return _not_run(path, error)
    code = exit_code(graded.summary, runner.settings.min_pass_rate)
    folder = display_path(graded.run.folder)
    return SuiteResult(path=name, exit_code=code, run=folder, summary=graded.summary)


def _not_run(path: Path, error: HarnessError) -> SuiteResult:
    return SuiteResult(path=display_path(path), exit_code=2, reason=str(error))
