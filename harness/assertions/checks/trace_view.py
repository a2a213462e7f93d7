"""A trial as one sentence sees it: whole, or narrowed to a turn."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from harness.assertions.syntax.values import show_value
from harness.assertions.syntax.vocabulary import short_name
from harness.assertions.syntax.windows import Clock
from harness.core.errors import MockError
from harness.core.results import FailurePattern, Status, Verdict
from harness.core.spending import Price
from harness.core.suite import Case, State, Suite, Tool
from harness.core.text import clip
from harness.core.trace import Message, Reply, ToolAnswer, ToolCall, Trace, UserMessage
from harness.jsondata.patch import patched
from harness.jsondata.schema import call_error, faulty_paths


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
    # See Verdict.marks.
    marks: tuple[tuple[int, str], ...] = ()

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


def _validated(calls: list[ToolCall], tools: Sequence[Tool] | None) -> list[ToolCall]:
    """A log from elsewhere does not mark the calls that break their schemas."""
    if not tools:
        return calls
    names = [tool.name for tool in tools]
    return [call if call.invalid or call.via else _marked(call, tools, names) for call in calls]


def _declared_name(logged: str, names: list[str]) -> str:
    if logged in names:
        return logged
    short = short_name(logged)
    return next((one for one in names if short in (one, short_name(one))), logged)


def _marked(call: ToolCall, tools: Sequence[Tool], names: list[str]) -> ToolCall:
    name = _declared_name(call.tool, names)
    try:
        fault = call_error(tools, name, {} if call.params is None else call.params)
    except MockError:
        return call  # A broken schema is the suite's problem, and is reported as one.
    return call.model_copy(update={"invalid": True, "error": fault}) if fault else call


class TraceView:
    """A trace with its calls placed in steps and turns, and labelled for messages."""

    def __init__(
        self,
        suite: Suite,
        case: Case,
        trace: Trace,
        turn: int | None = None,
        price: Price | None = None,
    ) -> None:
        self.suite = suite
        self.case = case
        self.trace = trace
        self.turn = turn
        # All of the trial's calls. `indexes` are those that the sentence is about.
        self.calls = _validated(trace.calls, suite.tools_for(case))
        self.price = price
        self.indexes: Sequence[int] = range(len(trace.calls))
        self._names = [call.tool for call in self.calls]
        self._prefixed = {name for name in self._names if name.startswith(("mcp__", "functions."))}

    def in_turn(self, turn: int) -> "TraceView":
        if None in self.turns:
            raise CannotGradeError("the log does not say in which turn each call was made.")
        view = TraceView(self.suite, self.case, self.trace, turn, self.price)
        view.indexes = [index for index in self.indexes if self.turns[index] == turn]
        return view

    @property
    def own(self) -> list[int]:
        """The calls that the model made itself, without those logged from inside one."""
        return [index for index in self.indexes if self.calls[index].via is None]

    def faults_of(self, call: ToolCall) -> list[str]:
        """The paths to the values that make a call invalid, where its tool's schema is known."""
        tools = self.suite.tools_for(self.case) or []
        name = _declared_name(call.tool, [tool.name for tool in tools])
        try:
            if tools and call_error(tools, name, call.params):
                schemas = (tool.input_schema for tool in tools if tool.name == name)
                return faulty_paths(next(schemas, {}), call.params)
        except MockError:
            pass  # A broken schema is reported as the suite's problem.
        return []

    def calls_to(self, tool: str) -> list[int]:
        spellings, names = self.spellings(tool), self._names
        return [index for index in self.indexes if names[index] in spellings]

    def spellings(self, tool: str) -> Collection[str]:
        """The names under which the log may have a tool: `T`, `functions.T`, `mcp__server__T`."""
        if not self._prefixed and short_name(tool) == tool:
            return (tool,)
        declared = {one.name for one in self.suite.tools_for(self.case) or ()}
        if short_name(tool) != tool:
            return {tool, *({short_name(tool)} - declared)}
        longer = sorted(name for name in self._prefixed - declared if short_name(name) == tool)
        if len(servers := [name for name in longer if name.startswith("mcp__")]) > 1:
            raise CannotGradeError(f"{' and '.join(servers)} are both {tool}. Write it in full.")
        return {tool, *longer}

    @cached_property
    def clock(self) -> Clock:
        return Clock.of(self.case)

    def label(self, index: int) -> str:
        """A call by its place among the trial's calls to that tool: `create_task #2`."""
        tool = self._names[index]
        return f"{tool} #{self._names[: index + 1].count(tool)}"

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
    def said(self) -> list[str]:
        """All that the model said, and not just its closing text."""
        exchanges = self.exchanges[self.turn - 1 : self.turn] if self.turn else self.exchanges
        texts = [one.text for part in exchanges for one in part if isinstance(one, Reply)]
        return [text for text in texts if text]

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
