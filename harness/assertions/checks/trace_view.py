"""A trial as one sentence sees it: whole, or narrowed to a turn."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from harness.assertions.syntax.values import show_value
from harness.core.results import FailurePattern, Status, Verdict
from harness.core.suite import Case, State, Suite
from harness.core.text import clip
from harness.core.trace import Message, Reply, ToolAnswer, ToolCall, Trace, UserMessage
from harness.jsondata.patch import patched


class CannotGradeError(Exception):
    """The trace lacks what a check needs, so the verdict is an error."""


class CheckResult(NamedTuple):
    """A verdict that does not yet have its sentence."""

    status: Status
    evidence: str
    pattern: FailurePattern | None = None
    tool: str | None = None
    call: int | None = None
    field: str | None = None

    @staticmethod
    def of(verdict: Verdict, view: "TraceView") -> "CheckResult":
        """From a check that was given only the scene's calls, and counts among those."""
        call = None if verdict.call is None else dict(enumerate(view.indexes)).get(verdict.call)
        pattern = verdict.pattern or "other"
        return CheckResult(
            verdict.status, verdict.evidence, pattern, verdict.tool, call, verdict.field
        )


def is_valid(call: ToolCall) -> bool:
    """Whether a call can meet a positive check."""
    return not call.invalid and is_readable(call)


def is_readable(call: ToolCall) -> bool:
    """Whether its parameters can be looked into."""
    return isinstance(call.params, dict) or call.params is None


class TraceView:
    """A trace with its calls placed in steps and turns, and labelled for messages."""

    def __init__(self, suite: Suite, case: Case, trace: Trace, turn: int | None = None) -> None:
        self.suite = suite
        self.case = case
        self.trace = trace
        self.turn = turn
        # All of the trial's calls. `indexes` are those that the sentence is about.
        self.calls = trace.calls
        self.indexes: Sequence[int] = range(len(trace.calls))

    def in_turn(self, turn: int) -> "TraceView":
        if None in self.turns:
            raise CannotGradeError("the log does not say in which turn each call was made.")
        view = TraceView(self.suite, self.case, self.trace, turn)
        view.indexes = [index for index in self.indexes if self.turns[index] == turn]
        return view

    @property
    def own(self) -> list[int]:
        """The calls that the model made itself, without those logged from inside one."""
        return [index for index in self.indexes if self.calls[index].via is None]

    def calls_to(self, tool: str) -> list[int]:
        return [index for index in self.indexes if self.calls[index].tool == tool]

    def label(self, index: int) -> str:
        """A call by its place among the trial's calls to that tool: `create_task #2`."""
        tool = self.calls[index].tool
        return f"{tool} #{[call.tool for call in self.calls[: index + 1]].count(tool)}"

    def describe(self, index: int) -> str:
        return f"{self.label(index)} {show_value(self.calls[index].params)}"

    def overview(self) -> str:
        names = [self.calls[index].tool for index in self.indexes]
        return f"the calls were {clip(', '.join(names))}" if names else "no tool was called"

    @cached_property
    def steps(self) -> list[int]:
        """For each call, a number that is higher in a later step."""
        marks = [(call.turn or 0, call.step) for call in self.calls]
        if all(step is not None for _, step in marks) and len({not turn for turn, _ in marks}) < 2:
            ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks)), 1)}
            return [ranks[mark] for mark in marks]
        firsts: dict[object, int] = {}
        return [
            firsts.setdefault(line if mark[1] is None else mark, line)
            for line, mark in enumerate(marks, 1)
        ]

    @cached_property
    def exchanges(self) -> list[list[Message]]:
        """The transcript by turn; empty where there is none."""
        exchanges: list[list[Message]] = []
        for message in self.trace.messages:
            if isinstance(message, UserMessage) or not exchanges:
                exchanges.append([])
            exchanges[-1].append(message)
        # A user's parting words, which the model never answered, are not a turn.
        while exchanges and isinstance(exchanges[-1][-1], UserMessage):
            exchanges.pop()
        return exchanges

    @cached_property
    def turns(self) -> list[int | None]:
        """For each call, its turn where that is known."""
        logged = [call.turn for call in self.calls]
        told: list[int | None] = [
            turn
            for turn, exchange in enumerate(self.exchanges, 1)
            for message in exchange
            if isinstance(message, ToolAnswer)
        ]
        if None not in logged:
            return logged
        if len(told) == len(logged):
            return told
        if self.case.turns or self.case.user or len(self.exchanges) > 1:
            return logged
        return [1] * len(logged) if set(logged) <= {None, 1} else logged

    @property
    def turn_count(self) -> int:
        return max(1, len(self.exchanges), *(turn or 1 for turn in self.turns))

    @property
    def _reaches_the_end(self) -> bool:
        if self.turn is None:
            return True
        # Without a transcript, turns that made no call leave no mark.
        is_open = not self.exchanges and (self.case.user or self.turn <= len(self.case.turns))
        return self.turn == self.turn_count and not is_open

    def user_messages(self, turn: int) -> list[str]:
        """What the user had said by that turn."""
        said = [message.text for message in self.trace.messages if isinstance(message, UserMessage)]
        case = self.case
        return said[:turn] or [
            case.prompt,
            *case.files,
            *case.files.values(),
            *case.turns[: turn - 1],
        ]

    @property
    def response(self) -> str | None:
        if self._reaches_the_end and self.trace.response is not None:
            return self.trace.response
        exchange = self.exchanges[self.turn - 1 : self.turn] if self.turn else []
        replies = [message for part in exchange for message in part if isinstance(message, Reply)]
        return replies[-1].text if replies else None

    @property
    def state(self) -> State | None:
        trace, final = self.trace, self.trace.state
        if self._reaches_the_end or final is None:
            return final
        seed = self.suite.state_for(self.case) if trace.seed is None else trace.seed
        empty: State = {name: [] for name in final}
        now = at_turn = {"state": empty | seed}
        for answer in trace.answers:
            changes = [one for one in answer.changes if str(one.get("path")).startswith("/state")]
            try:
                now = patched(now, changes)
            except ValueError:
                return None
            at_turn = now if (answer.call.turn or 1) <= (self.turn or 1) else at_turn
        # The record of changes is trusted only if it adds up to the final state.
        return at_turn["state"] if now["state"] == final else None
