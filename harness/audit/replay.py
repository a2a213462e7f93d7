"""The trace that other calls would have left: its transcript and, through the mocks, its state."""

from asyncio import Runner
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby

from harness.assertions.checks.trace_view import TraceView
from harness.core.errors import MockError
from harness.core.suite import Case, Suite
from harness.core.trace import (
    CallRequest,
    Message,
    Reply,
    ToolAnswer,
    ToolCall,
    Trace,
    UserMessage,
)
from harness.mocking.rules import all_rules
from harness.trial.trial import Trial

_WRITING_ACTIONS = ("create", "update", "delete", "python")


class Replay:
    """For the trials of one case."""

    def __init__(self, suite: Suite, case: Case, loop: Runner) -> None:
        self._suite, self._case, self._loop = suite, case, loop
        rules = all_rules(suite.tools_for(case) or (), case)
        self._writers = {tool for tool, rule in rules if rule.action in _WRITING_ACTIONS}
        self._known: dict[tuple[TraceView, str], Trace] = {}

    def reproduces(self, trace: Trace) -> bool:
        """False for imported trials, and where the mocks have changed or may not be run."""
        return trace.state is not None and self._replayed(trace.calls).state == trace.state

    def idle(self) -> Trace:
        """A model that calls nothing and says nothing."""
        trial = Trial(self._suite, self._case)
        for text in trial.user_messages:
            trial.add(UserMessage(text=text))
            trial.add(Reply())
        return replace(trial.trace(None), response="", state=trial.snapshot["state"])

    def with_state(self, view: TraceView, calls: list[ToolCall]) -> Trace:
        """Most mutations are of look-ups, so a trial's writes are replayed once for all those."""
        key = view, repr([(c.tool, c.params, c.turn) for c in calls if c.tool in self._writers])
        if key not in self._known:
            self._known[key] = self._replayed(calls)
        replayed = self._known[key]
        return replace(
            with_calls(view, calls), state=replayed.state, seed=None, answers=replayed.answers
        )

    def _replayed(self, calls: Sequence[ToolCall]) -> Trace:
        """It has no state where a mock fails."""

        async def replay() -> Trace:
            with closing((trial := Trial(self._suite, self._case)).environment):
                for call in calls:
                    if call.via is None:
                        await trial.call(call.tool, call.params, call.turn)
            return trial.trace(None)

        try:
            return self._loop.run(replay())
        except MockError:
            return Trace()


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
