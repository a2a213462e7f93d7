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
    from harness.runner.process_agent import AgentLauncher


class OwnAgents:
    """One command's agents. Only those that the user named start, as files may come from anyone."""

    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._allowed = {*settings.models, *settings.project.models}
        self._budget = budget
        self._launchers: dict[str, AgentLauncher] = {}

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
        from harness.runner.process_agent import AgentLauncher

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
        launcher = AgentLauncher(model, self._budget)
        launcher.meter.ceilings()
        await launcher.check(settings.timeout)
        self._launchers[name] = launcher

    def read_code(self) -> None:
        """Read the agents' files again, which may have changed, as under --watch."""
        for launcher in self._launchers.values():
            launcher.program.read_code()

    @property
    def files(self) -> list[Path]:
        return [path for launcher in self._launchers.values() for path in launcher.program.files]

    def get(self, name: str, user_model: Model | None) -> Agent | None:
        """What plays this model's trials, if it is an agent."""
        if name not in self._launchers:
            return None
        from harness.runner.process_agent import ProcessAgent

        return ProcessAgent(self._launchers[name], user_model)
