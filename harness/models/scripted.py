"""`scripted:NAME`: a stand-in that plays the calls and replies written in a file."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from harness.core.errors import HarnessError, TemplateError
from harness.core.files import digest, to_json
from harness.core.model import Chat, ChatConfig, ModelError, ModelInfo
from harness.core.results import ModelIdentity
from harness.core.suite import Problem, Suite
from harness.core.text import display_path
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, UserMessage
from harness.mocking.environment import Environment, environment_for
from harness.models.providers import ModelSpec
from harness.models.script_files import ANY_CASE, Step, find_script, read_script, script_files
from harness.templates.clock import clock_values
from harness.templates.render import render


class ScriptedModel:
    """Plays each case's entry in a script, and sends nothing anywhere."""

    def __init__(self, spec: ModelSpec, suite: Suite | None) -> None:
        if suite is None:
            raise HarnessError(
                f"{spec.label} plays a script from a suite, and there is no suite here.",
                mend="Give the suite, or choose a real model.",
            )
        path = find_script(spec.name, suite)
        self.info = ModelInfo(identity=ModelIdentity(scripted=True))
        self._file = display_path(path)
        self._entries, problems = read_script(path, suite)
        for problem in problems:
            if problem.severity == "error":
                raise HarnessError(problem.what, where=problem.where, mend=problem.mend)
        self._suite = suite
        for case in suite.cases:
            keys = (case.name, str(case.id), ANY_CASE)
            if entry := next(filter(None, map(self._entries.get, keys)), None):
                self.info.scripts[case.name] = digest(repr(entry))
        self._cases = {case.name: case for case in suite.cases}

    async def connect(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def chat(self, config: ChatConfig) -> AbstractAsyncContextManager[Chat]:
        case = self._cases.get(config.case_name)
        environment = environment_for(self._suite, case) if case else None
        variants = self._entries.get(config.case_name) or self._entries.get(config.case_id)
        # Without the case's tools it is playing a user or a judge, who cannot make its calls.
        is_other_role = not config.tools and environment and environment.tools
        if not variants or (is_other_role and any(step.calls for v in variants for step in v)):
            variants = self._entries.get(ANY_CASE)
        where = f"{self._file}: {config.case_name or ANY_CASE}"
        steps = variants[(config.sample - 1) % len(variants)] if variants else None
        names = {"sample": config.sample} | (clock_values(case) if case else {})
        return nullcontext(_ScriptedChat(where, steps, names, environment))


@dataclass(frozen=True, slots=True)
class _ScriptedChat:
    """Keeps no place of its own: the history says which step is next, so a trial can resume."""

    where: str
    steps: list[Step] | None
    names: dict[str, Any]
    environment: Environment | None

    async def reply(self, history: Sequence[Message]) -> Reply:
        if self.steps is None:
            raise ModelError(
                f"{self.where}: the script has no entry for this case.",
                mend=f'Add one under its name, or under "{ANY_CASE}".',
            )
        played = sum(isinstance(message, Reply) for message in history)
        if played >= len(self.steps):
            if history and isinstance(history[-1], ToolAnswer):
                return Reply(text="", stop_reason="end_turn")
            raise ModelError(
                f"{self.where}: the script has no step left for this message.",
                mend="Give it a reply for each turn.",
            )
        number = played + 1
        try:
            return self._play(self.steps[played], number, self.names | _so_far(history))
        except TemplateError as error:
            raise ModelError(f"{self.where}, step {number}: a template failed: {error}") from None

    def _play(self, step: Step, number: int, names: dict[str, Any]) -> Reply:
        if not step.calls:
            value = render(step.reply, names, strict=True)
            text = value if isinstance(value, str) else to_json(value)
            return Reply(text=text, stop_reason="end_turn")
        calls = []
        for position, (tool, written) in enumerate(step.calls, 1):
            params = render(written, names, strict=True)
            if self.environment:
                tool, params = self.environment.request_for(tool, params)
            calls.append(CallRequest(id=f"scripted_{number}_{position}", tool=tool, params=params))
        return Reply(calls=calls, stop_reason="tool_use")


def _so_far(history: Sequence[Message]) -> dict[str, Any]:
    calls = [message.call for message in history if isinstance(message, ToolAnswer)]
    said = [message.text for message in history if isinstance(message, UserMessage)]
    return {
        "results": {call.tool: call.result for call in calls if call.error is None},
        "message": said[-1] if said else "",
    }


def script_problems(suite: Suite) -> list[Problem]:
    """What is wrong in any of the suite's scripts."""
    paths = script_files(suite).values()
    return [problem for path in paths for problem in read_script(path, suite)[1]]
