"""The schedule: connected models, one budget, and trials played side by side."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Self, TypeVar

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.imports import require_extra
from harness.core.model import Model, ModelError
from harness.core.suite import Case, Suite
from harness.models.providers import create_model
from harness.scheduling.budget import Budget
from harness.scheduling.progress import Progress
from harness.scheduling.retry import ScheduledModel
from harness.storage.manifest import Column, Manifest
from harness.storage.workspace import Run
from harness.trial.loop import Trial, play, resumable_part
from harness.trial.simulated_user import user_model_name

if TYPE_CHECKING:
    from harness.cluster.client import Cluster

T = TypeVar("T")

# A connection and two logs, and as many again for a simulated user or a script's pipes.
FILES_PER_TRIAL = 6
MAX_OPEN_FILES = 8192

# A column, a case and a sample's number.
Job = tuple[Column, Case, int]


class Runner:
    """Keep one open for as long as its models and its budget should last."""

    def __init__(
        self,
        settings: Settings,
        *,
        progress: Progress | None = None,
        models: Mapping[str, Model] | None = None,
        default_max_cost: float | None = None,
    ) -> None:
        """`models` are used in place of the providers' by name. `default_max_cost` holds where
        the settings give no cap, and unlike theirs it lets a model with no known price run."""
        self.settings = settings
        self.progress = progress or Progress()
        self.budget = Budget(default_max_cost if settings.max_cost is None else settings.max_cost)
        self._given = models or {}
        self._connected: dict[str, ScheduledModel] = {}
        self._cluster: Cluster | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self._connected.values():
            await model.close()
        if self._cluster:
            await self._cluster.close()

    async def connect(self, names: Iterable[str], suite: Suite) -> list[ScheduledModel]:
        """Every name is checked before any is connected. Scripts are read again each time."""
        names = list(names)
        new = {
            name: self._given.get(name) or create_model(name, self.settings, suite)
            for name in names
            if name not in self._connected or self._connected[name].info.identity.scripted
        }
        for name, model in new.items():
            if self.settings.cluster is not None:
                cluster = await self._join_cluster(self.settings.cluster)
                model = await cluster.adopt(name, model, suite, self.settings)
            try:
                await model.connect()
            except ModelError as error:
                await model.close()
                raise HarnessError(str(error), mend=error.mend) from None
            supervised = ScheduledModel(name, model, self.settings, self.budget, self.progress)
            self._connected[name] = supervised
            is_unpriced = model.info.price is None and not model.info.identity.scripted
            if is_unpriced and self.settings.max_cost is not None:
                raise HarnessError(
                    f"the price of {name} is not known, so the cap could not be kept.",
                    where="--max-cost",
                    mend=f'Add price = {{input=…, output=…}} to [tool.harness.models."{name}"].',
                )
        for name in names:
            await self._connected[name].connect()
        return [self._connected[name] for name in names]

    async def _join_cluster(self, address: str) -> "Cluster":
        if self._cluster is None:
            require_extra("distributed", "--cluster")
            from harness.cluster.client import Cluster

            cluster = Cluster(address, self.progress)
            await cluster.open()
            self._cluster = cluster
        return self._cluster

    @property
    def has_replies(self) -> bool:
        return any(model.has_replied for model in self._connected.values())

    def stopped_for_good(self) -> list[HarnessError]:
        """What no retry can mend, such as a refused key. A cause is told once for all models."""
        names = defaultdict(list)
        for name, model in self._connected.items():
            if model.stopped and model.stopped.kind == "fatal":
                names[str(model.stopped), model.stopped.mend].append(name)
        return [
            HarnessError(what, where=", ".join(models), mend=mend)
            for (what, mend), models in names.items()
        ]

    async def play(self, run: Run, manifest: Manifest, suite: Suite, jobs: list[Job]) -> None:
        """Run these trials into the run's folder, each from whatever it has saved already.

        Their models must be connected. Each has its own workers, so none holds up another.
        """
        self.progress.started(run, manifest, Counter(column.label for column, _, _ in jobs))

        async def play_one(job: Job) -> None:
            column, case, sample = job
            model = self._connected[column.model]
            outputs = run.outputs(manifest.trial_folder(column, case, sample))
            saved = []
            if not outputs.create():
                saved = resumable_part(outputs.saved()[0]) if model.info.resumable else []
                outputs.rewind(saved)
            prompt = manifest.prompt_of(column.label) or ""
            trial = Trial(suite, case, sample, prompt, self.settings)
            user = self._connected.get(user_model_name(case, self.settings) or "")
            if self._cluster:
                ending = await self._cluster.play(trial, model, user, outputs, saved)
            else:
                with outputs.held_open():
                    ending = await play(trial, model, user, outputs, saved)
            self.progress.finished(column.label, ending)

        by_model = defaultdict(list)
        for job in jobs:
            by_model[job[0].model].append(job)
        room = max(_allow_open_files() // (FILES_PER_TRIAL * max(len(by_model), 1)), 1)
        await run_concurrently(
            play_one,
            [(own, min(self._connected[name].concurrency, room)) for name, own in by_model.items()],
        )


async def run_concurrently(
    work: Callable[[T], Awaitable[None]], queues: Iterable[tuple[list[T], int]]
) -> None:
    """Work through each queue, so many of its items at a time. The first exception stops all."""

    async def worker(items: Iterable[T]) -> None:
        for item in items:
            await work(item)
            # Scripted work never waits, and would keep Ctrl-C from being heard.
            await asyncio.sleep(0)

    try:
        async with asyncio.TaskGroup() as group:
            for items, at_once in queues:
                shared = iter(items)
                for _ in range(min(at_once, len(items))):
                    group.create_task(worker(shared))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def _allow_open_files() -> int:
    """Raise this process's limit, which on macOS starts at 256, and return what it is."""
    if sys.platform == "win32":
        return MAX_OPEN_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, MAX_OPEN_FILES)), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
