"""The trace that other calls would have left: its transcript and, through the mocks, its state."""

from asyncio import Runner
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from harness.core.errors import MockError
from harness.core.suite import Case, State, Suite
from harness.core.templates import snapshot
from harness.core.trace import (
    CallRequest,
    Message,
    Reply,
    ToolAnswer,
    ToolCall,
    Trace,
    UserMessage,
)
from harness.grading.scene import Scene
from harness.mocking.mocks import Mocks
from harness.running.origins import Origin


class Replay:
    def __init__(self, origin: Origin, loop: Runner) -> None:
        # Without its path a suite runs no handler. Nor is a script ever run: it keeps no state.
        unsafe = {} if origin.is_trusted else {"path": None}
        self._suite: Suite = origin.suite.model_copy(update={"script": None, **unsafe})
        self._loop = loop

    def reproduces(self, case: Case, trace: Trace) -> bool:
        """False for imported trials, and where the mocks have changed or may not be run."""
        states = self._states(case, trace.calls)
        return states is not None and states[-1] == trace.state

    def idle(self, case: Case, prompt: str | None) -> Trace:
        """A model that calls nothing and says nothing."""
        messages: list[Message] = []
        for text in (case.prompt, *case.turns):
            messages += [UserMessage(text=text), Reply()]
        state = Mocks(self._suite, case).memory.state
        return Trace([], "", messages, state=state, prompt=prompt)

    def with_state(self, scene: Scene, calls: list[ToolCall]) -> Trace:
        states = self._states(scene.case, calls)
        trace = with_calls(scene, calls)
        answers = (message for message in trace.messages if isinstance(message, ToolAnswer))
        for answer, state in zip(answers, (states or [])[1:], strict=False):
            answer.memory = {"state": state}
        return replace(trace, state=states[-1] if states else None)

    def _states(self, case: Case, calls: Sequence[ToolCall]) -> list[State] | None:
        """At the start, and after each call. None where a mock fails."""

        async def replay() -> list[State]:
            mocks = Mocks(self._suite, case)
            states = [snapshot(mocks.memory.state)]
            for call in calls:
                await mocks.answer(call.tool, call.params)
                states.append(snapshot(mocks.memory.state))
            return states

        try:
            return self._loop.run(replay())
        except MockError:
            return None


def with_calls(scene: Scene, calls: list[ToolCall]) -> Trace:
    """Each turn keeps what the user said and its closing reply, around these calls."""
    messages: list[Message] = []
    for turn, exchange in enumerate(scene.exchanges, 1):
        messages += [message for message in exchange if isinstance(message, UserMessage)]
        own = [(str(n), call) for n, call in enumerate(calls) if (call.turn or 1) == turn]
        for _, group in groupby(own, key=lambda numbered: numbered[1].step):
            step = list(group)
            requests = [CallRequest(id=id, tool=call.tool, params=call.params) for id, call in step]
            messages.append(Reply(calls=requests, stop_reason="tool_use"))
            messages += [ToolAnswer(id=id, call=call) for id, call in step]
        if isinstance(closing := exchange[-1], Reply) and not closing.calls:
            messages.append(closing)
    return replace(scene.trace, calls=calls, messages=messages)
