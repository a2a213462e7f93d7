"""The models of one command, connected once and sharing one budget."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from itertools import chain, repeat, zip_longest
from typing import Self, TypeVar

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.model import Model, ModelError, ModelInfo
from harness.core.suite import Suite
from harness.models.providers import create_model
from harness.scheduling.budget import Budget, caps_of, has_cost_cap
from harness.scheduling.progress import Progress
from harness.scheduling.retry import ScheduledModel

T = TypeVar("T")


class ModelPool:
    """Connects models by name, and closes them when its `async with` block ends."""

    def __init__(
        self,
        settings: Settings,
        *,
        progress: Progress | None = None,
        models: Mapping[str, Model] | None = None,
        default_max_cost: float | None = None,
    ) -> None:
        """`models` are used in place of the providers' by name. `default_max_cost` holds where
        the settings give no cap, and unlike theirs it lets a model with no known price run, under a
        cap in tokens."""
        self._settings = settings
        self._default_max_cost = default_max_cost
        self.progress = progress or Progress()
        self.budget = Budget(caps_of(settings, default_max_cost))
        self._given = models or {}
        self._connected: dict[str, ScheduledModel] = {}

    @property
    def settings(self) -> Settings:
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        """A resumed run takes up its saved options, and with them its caps, before it spends."""
        if settings.saved("pace") != self._settings.saved("pace"):
            self.budget.caps = caps_of(settings, self._default_max_cost)
        self._settings = settings

    @property
    def settings_to_go_on(self) -> Settings:
        """The settings to resume with: a cap that was reached is raised."""
        cap = self.budget.reached
        return self.settings.model_copy(update=cap.raised) if cap else self.settings

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self._connected.values():
            await model.close()
        self.budget.close()

    async def connect(self, names: Iterable[str], suite: Suite) -> list[ScheduledModel]:
        """Every name is checked before any is connected. Scripts are read again each time."""
        names = list(names)
        new = {
            name: self._given.get(name) or create_model(name, self.settings, suite)
            for name in names
            if name not in self._connected or self._connected[name].info.identity.scripted
        }
        for name, model in new.items():
            model = await self._adopt(name, model, suite)
            try:
                await model.connect()
            except ModelError as error:
                await model.close()
                raise HarnessError(str(error), mend=error.mend) from None
            scheduled = ScheduledModel(name, model, self.settings, self.budget, self.progress)
            self._connected[name] = scheduled
            is_unpriced = model.info.price is None and not model.info.identity.scripted
            # A user's agent is held to a ceiling for each trial instead.
            is_unpriced &= not self.settings.project.is_agent(name)
            if is_unpriced and has_cost_cap(self.settings) and not self.settings.max_total_tokens:
                raise HarnessError(
                    f"the price of {name} is not known, so the cap could not be kept.",
                    where="--max-cost",
                    mend=f'Add price = {{input=…, output=…}} to [tool.harness.models."{name}"], '
                    "or cap it with --max-total-tokens.",
                )
        for name in names:
            await self._connected[name].connect()
        return [self._connected[name] for name in names]

    async def _adopt(self, name: str, model: Model, suite: Suite) -> Model:
        return model

    @property
    def has_replies(self) -> bool:
        return any(model.has_replied for model in self._connected.values())

    @property
    def infos(self) -> dict[str, ModelInfo]:
        """The facts about each connected model, by name."""
        return {name: model.info for name, model in self._connected.items()}

    def stopped_for_good(self) -> list[HarnessError]:
        """Errors that no retry can fix, such as a rejected key: one for each cause."""
        names = defaultdict(list)
        for name, model in self._connected.items():
            if model.stopped and model.stopped.kind == "fatal":
                names[str(model.stopped), model.stopped.mend].append(name)
        return [
            HarnessError(what, where=", ".join(models), mend=mend)
            for (what, mend), models in names.items()
        ]

    def raise_if_stopped(self) -> None:
        if errors := self.stopped_for_good():
            raise HarnessError("\n".join(map(str, errors)))


async def run_concurrently(
    work: Callable[[T], Awaitable[None]], queues: Iterable[tuple[list[T], int]]
) -> None:
    """Work through each queue, so many of its items at a time. The first exception stops all."""

    async def worker(items: Iterable[T]) -> None:
        for item in items:
            await work(item)
            # Scripted work never waits, and would keep Ctrl-C from being heard.
            await asyncio.sleep(0)

    shares = [repeat(iter(items), min(at_once, len(items))) for items, at_once in queues]
    try:
        async with asyncio.TaskGroup() as group:
            for shared in filter(None, chain.from_iterable(zip_longest(*shares))):
                group.create_task(worker(shared))
                # One at a time, so that the others set up while the first requests are out.
                await asyncio.sleep(0)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
