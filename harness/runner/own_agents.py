"""The columns of one command that are agents of the user's own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.core.model import Model
from harness.core.suite import Suite
from harness.scheduling.budget import Budget
from harness.trial.loop import Agent

if TYPE_CHECKING:
    from harness.runner.process_agent import AgentPlayer


class OwnAgents:
    """Starts only those that the user named: a workspace or a baseline may come from anyone."""

    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._allowed = {*settings.models, *settings.project.models}
        self._budget = budget
        self._players: dict[str, AgentPlayer] = {}

    def allow(self, names: Iterable[str]) -> None:
        """Also start these, which the user named in an earlier command."""
        self._allowed.update(names)

    async def adopt(self, name: str, model: Model, suite: Suite, settings: Settings) -> None:
        """If this model is an agent, check that it may start and that it can."""
        if not settings.project.is_agent(name):
            entry = settings.project.models.get(name)
            if entry and (entry.max_trial_cost or entry.max_trial_tokens):
                what = "only an agent takes a ceiling for each trial."
                raise HarnessError(what, where=name, mend="Remove it, and use --max-cost.")
            return
        from harness.models.agent_program import AgentProgram
        from harness.runner.process_agent import AgentPlayer

        assert isinstance(model, AgentProgram)
        if name not in self._allowed:
            raise HarnessError(
                "this would run code that only a file asks for.",
                where=name,
                mend="If it is your agent, name it with --models.",
            )
        if settings.cluster:
            what = f"{name} is an agent, which runs only on this machine."
            raise HarnessError(what, where="--cluster", mend="Leave it out.")
        if suite.forward:
            what = f"{name} is an agent, whose calls cannot be forwarded."
            raise HarnessError(what, where="--record", mend="Record with a model, then run it.")
        player = AgentPlayer(model, self._budget)
        player.meter.ceilings(settings)
        await player.check(settings.timeout)
        self._players[name] = player

    def read_code(self) -> None:
        """Their files may have changed since they were adopted, as under --watch."""
        for player in self._players.values():
            player.program.read_code()

    @property
    def files(self) -> list[Path]:
        return [path for player in self._players.values() for path in player.program.files]

    def get(self, name: str, user_model: Model | None) -> Agent | None:
        """What plays this model's trials, if it is an agent."""
        if name not in self._players:
            return None
        from harness.runner.process_agent import ProcessAgent

        return ProcessAgent(self._players[name], user_model)
