"""The trace that other calls would have left: its transcript and, through the mocks, its state."""

from asyncio import Runner
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from harness.assertions.checks.trace_view import TraceView
from harness.core.errors import MockError
from harness.core.suite import Case, State, Suite
from harness.core.trace import (
    CallRequest,
    Message,
    Reply,
    ToolAnswer,
    ToolCall,
    Trace,
    UserMessage,
)
from harness.jsondata.values import copy_json
from harness.mocking.rule_environment import Mocks
from harness.mocking.rules import all_rules
from harness.results.discovery import Origin

_WRITING_ACTIONS = ("create", "update", "delete", "python")


class Replay:
    """For the trials of one case."""

    def __init__(self, origin: Origin, case: Case, loop: Runner) -> None:
        # Without its path a suite runs no handler. Nor is a script ever run: it keeps no state.
        unsafe = {} if origin.is_trusted else {"path": None}
        self._suite: Suite = origin.suite.model_copy(update={"script": None, **unsafe})
        self._case, self._loop = case, loop
        rules = all_rules(self._suite.tools_for(case) or (), case)
        self._writers = {tool for tool, rule in rules if rule.action in _WRITING_ACTIONS}
        self._known: dict[tuple[TraceView, str], list[State] | None] = {}

    def reproduces(self, trace: Trace) -> bool:
        """False for imported trials, and where the mocks have changed or may not be run."""
        states = self._states(trace.calls)
        return states is not None and states[-1] == trace.state

    def idle(self, prompt: str | None) -> Trace:
        """A model that calls nothing and says nothing."""
        messages: list[Message] = []
        for text in (self._case.prompt, *self._case.turns):
            messages += [UserMessage(text=text), Reply()]
        state = Mocks(self._suite, self._case).memory.state
        return Trace([], "", messages, state=state, prompt=prompt)

    def with_state(self, view: TraceView, calls: list[ToolCall]) -> Trace:
        """Most damage is to look-ups, so a trial's writes are replayed once for all of that."""
        key = view, repr([(c.tool, c.params) for c in calls if c.tool in self._writers])
        if key not in self._known:
            self._known[key] = self._states(calls)
        states = self._known[key]
        trace = with_calls(view, calls)
        answers = (message for message in trace.messages if isinstance(message, ToolAnswer))
        writes = (answer for answer in answers if answer.call.tool in self._writers)
        for answer, state in zip(writes, (states or [])[1:], strict=False):
            answer.memory = {"state": state}
        return replace(trace, state=states[-1] if states else None)

    def _states(self, calls: Sequence[ToolCall]) -> list[State] | None:
        """At the start, and after each call that may write. None where a mock fails."""

        async def replay() -> list[State]:
            mocks = Mocks(self._suite, self._case)
            states = [copy_json(mocks.memory.state)]
            for call in calls:
                await mocks.answer(call.tool, call.params)
                if call.tool in self._writers:
                    states.append(copy_json(mocks.memory.state))
            return states

        try:
            return self._loop.run(replay())
        except MockError:
            return None


def with_calls(view: TraceView, calls: list[ToolCall]) -> Trace:
    """Each turn keeps what the user said and its closing reply, around these calls."""
    messages: list[Message] = []
    for turn, exchange in enumerate(view.exchanges, 1):
        messages += [message for message in exchange if isinstance(message, UserMessage)]
        own = [(str(n), call) for n, call in enumerate(calls) if (call.turn or 1) == turn]
        for _, group in groupby(own, key=lambda numbered: numbered[1].step):
            step = list(group)
            requests = [CallRequest(id=id, tool=call.tool, params=call.params) for id, call in step]
            messages.append(Reply(calls=requests, stop_reason="tool_use"))
            messages += [ToolAnswer(id=id, call=call) for id, call in step]
        if isinstance(closing := exchange[-1], Reply) and not closing.calls:
            messages.append(closing)
    return replace(view.trace, calls=calls, messages=messages)
