"""Hands each of a run's trials to an agent, many at a time."""

import sys
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, closing, nullcontext, suppress
from functools import cache
from math import inf
from typing import TYPE_CHECKING, Any

from harness.config.settings import CAP_OPTIONS, Settings
from harness.core.errors import HarnessError
from harness.core.imports import require_extra
from harness.core.model import BatchingModel, Model
from harness.core.spending import Expense
from harness.core.suite import Suite
from harness.core.trace import Reply, TrialId
from harness.runner.own_agents import OwnAgents
from harness.runner.plan import Plan
from harness.scheduling.batch import MAX_CONVERSATIONS, BatchedModel
from harness.scheduling.pool import ModelPool, run_concurrently
from harness.storage.batch_log import BatchLog
from harness.storage.manifest import Manifest
from harness.storage.workspace import Run
from harness.trial.fingerprint import Fingerprints
from harness.trial.loop import Agent, ModelAgent, TrialSpec, resumable_part
from harness.trial.simulated_user import user_model_name

if TYPE_CHECKING:
    from harness.cluster.client import Cluster


# A connection and two logs, and as many again for a simulated user or a script's pipes.
FILES_PER_TRIAL = 6
MAX_OPEN_FILES = 8192

# By model: its trials, and how many of them may be in progress.
Queues = dict[str, tuple[list[TrialId], int]]
PlayOne = Callable[[TrialId], Awaitable[None]]


class Runner(ModelPool):
    """Plays trials on its models, here or on a cluster."""

    _cluster: "Cluster | None" = None

    def __init__(self, settings: Settings, **options: Any) -> None:
        super().__init__(settings, **options)
        self.agents = OwnAgents(settings, self.budget)

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        if self._cluster:
            await self._cluster.close()

    async def _adopt(self, name: str, model: Model, suite: Suite) -> Model:
        await self.agents.adopt(name, model, suite, self.settings)
        if self.settings.cluster is None:
            return model
        if self.settings.batch:
            raise _batches_on_cluster()
        if self._cluster is None:
            require_extra("distributed", "--cluster")
            from harness.cluster.client import Cluster

            cluster = Cluster(self.settings.cluster, self.progress)
            await cluster.open()
            self._cluster = cluster
        return await self._cluster.adopt(name, model, suite, self.settings)

    async def describe(self, plan: Plan, *others: str) -> Manifest:
        """Connect the plan's models, and `others`, and say all that would shape its trials."""
        await self.connect([*plan.model_names, *others], plan.whole_suite)
        for name in plan.model_names if self.settings.batch else ():
            model = self._connected[name]
            if not (model.info.identity.scripted or isinstance(model.unscheduled, BatchingModel)):
                raise HarnessError(
                    f"{name} cannot run in batches: only Anthropic's own API takes them.",
                    where="--batch",
                    mend="Run that model on its own, without --batch.",
                )
        self.agents.read_code()
        manifest = plan.manifest(self.settings)
        caps = self.settings.model_dump(include=CAP_OPTIONS, exclude_none=True)
        manifest.options |= {name: limit for name, limit in caps.items() if limit != inf}
        manifest.columns = [c.connected(self._connected[c.model].info) for c in manifest.columns]
        for case in plan.suite.cases:
            if user := self._connected.get(user_model_name(case, self.settings) or ""):
                parts = [user.info.identity.id or user.name, *user.info.settings.values()]
                manifest.simulated_users[case.name] = ", ".join(parts)
        return manifest

    async def play(self, run: Run, manifest: Manifest, suite: Suite, trials: list[TrialId]) -> None:
        """Run those of these trials that are not over, each from whatever it has saved.

        Their models must be connected. Each has its own workers, so none holds up another.
        """
        self.budget.resume(run.folder, _saved_expenses(run, manifest))
        if not (trials := [one for one in trials if not _is_over(run, manifest, one)]):
            return
        counts = Counter(trial.label for trial in trials)
        self.progress.started(run, manifest, counts)
        columns = {column.label: column for column in manifest.columns if column.label in counts}
        suites = {label: column.applied_to(suite) for label, column in columns.items()}
        cases, fingerprint_of = {c.name: c for c in suite.cases}, cache(Fingerprints(manifest).of)
        agent_of = self._cluster.agents_for(suite) if self._cluster else ModelAgent
        batched = self._batched(run, {column.model for column in columns.values()})

        async def play_one(trial: TrialId) -> None:
            model, case = self._connected[columns[trial.label].model], cases[trial.case]
            folder = manifest.trial_folder(trial)
            outputs, saved = run.outputs(folder), []
            if not outputs.create():
                saved = resumable_part(outputs.saved()[0]) if model.info.resumable else []
                outputs.rewind(saved)
            outputs.save_fingerprint(fingerprint_of(trial.label, trial.case))
            user = self._connected.get(user_model_name(case, self.settings) or "")
            batch = batched.get(model.name)
            agent: Agent = ModelAgent(batch, user) if batch else agent_of(model, user)
            agent = self.agents.get(model.name, user) or agent
            spec = TrialSpec(suites[trial.label], case, trial.sample, self.settings, folder)
            # A batch has too many conversations for each to keep its files open.
            with nullcontext() if batch else outputs.held_open():
                self.progress.finished(trial.label, await agent.play(spec, outputs, saved))

        by_model = defaultdict(list)
        for trial in trials:
            by_model[columns[trial.label].model].append(trial)
        room = max(_allow_open_files() // (FILES_PER_TRIAL * len(by_model)), 1)
        # A simulated user that is a process of its own limits a batch too.
        heavy = [m.concurrency for m in self._connected.values() if not m.info.resumable]
        in_batch = self.settings.concurrency or min(heavy, default=MAX_CONVERSATIONS)
        queues = {
            name: (
                own,
                in_batch if name in batched else min(self._connected[name].concurrency, room),
            )
            for name, own in by_model.items()
        }
        with closing(self.budget):
            async with AsyncExitStack() as stack:
                for model in batched.values():
                    await stack.enter_async_context(model)
                await self._work_through(queues, play_one)

    async def _work_through(self, queues: Queues, play: PlayOne) -> None:
        await run_concurrently(play, queues.values())

    def _batched(self, run: Run, names: set[str]) -> dict[str, BatchedModel]:
        """The models that use batches. A run that has sent any goes on so, or would pay twice."""
        log = BatchLog(run.folder)
        if not (self.settings.batch or log.has_batches):
            return {}
        if self._cluster:
            raise _batches_on_cluster()
        shared = log, self.budget, self.progress, self.settings.timeout
        return {
            name: BatchedModel(model, model.unscheduled.batches(), *shared)
            for name, model in self._connected.items()
            if name in names and isinstance(model.unscheduled, BatchingModel)
        }


def _batches_on_cluster() -> HarnessError:
    return HarnessError(
        "a run in batches has no work for a cluster.", where="--cluster", mend="Leave it out."
    )


def _saved_expenses(run: Run, manifest: Manifest) -> Iterator[Expense]:
    """What the transcripts show, for a run that was begun with no ledger."""
    begun = {c.label: c for c in manifest.columns if (run.folder / c.folder).is_dir()}
    for trial in manifest.trials() if begun else ():
        if column := begun.get(trial.label):
            folder = manifest.trial_folder(trial)
            outputs = run.outputs(folder)
            for message in () if outputs.reused_from() else outputs.saved()[0]:
                if isinstance(message, Reply) and (usage := message.usage):
                    usd = column.price.cost(usage) if column.price else None
                    yield Expense(model=column.model, trial=folder, usage=usage, usd=usd)


def _is_over(run: Run, manifest: Manifest, trial: TrialId) -> bool:
    ending = run.outputs(manifest.trial_folder(trial)).saved()[1]
    return ending is not None and ending.outcome != "error"


def _allow_open_files() -> int:
    """Raise this process's limit, which on macOS starts at 256, and return what it is."""
    if sys.platform == "win32":
        return MAX_OPEN_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MAX_OPEN_FILES)), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
