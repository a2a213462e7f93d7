"""Sentences that hold in every good run of a case. `draft` prints them; `audit` picks from them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import MAXYEAR, MINYEAR, datetime
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from harness.assertions.checks.trace_view import TraceView, is_valid
from harness.assertions.syntax.times import duration, instant
from harness.audit import wording
from harness.audit.examples import DistinctTrace, RunExamples, asking
from harness.audit.fields import MOST_FIELDS, CallValue, FieldFinder, IdSources, starred
from harness.audit.folder import outcomes, working_tools
from harness.core.suite import Case
from harness.core.text import plural, printable
from harness.core.trace import Trace
from harness.jsondata.paths import FieldPath, is_index, places, resolve
from harness.jsondata.values import json_equal

# Times that lie further apart than the last of these have nothing in common.
_WINDOWS = ("15m", "30m", "1h", "2h", "3h", "6h", "12h")
# Of one tool, in the run that the sentences are drawn from.
_MOST_CALLS = 12


class _Claim(NamedTuple):
    """One thing to say of a call's field."""

    path: FieldPath
    condition: str
    # For `is V`: V as it is written, and as data.
    pinned: tuple[str, Any] | None = None

    def __str__(self) -> str:
        # A value is sought among the elements; a source is asked of them all.
        return (
            f"{'any ' if self.pinned and '*' in self.path else ''}{wording.path(self.path)} "
            f"{self.condition}"
        )

    @property
    def is_of_every_call(self) -> bool:
        return self.condition.startswith(("comes from", "is grounded"))


class SentenceProposer:
    """Draws candidates from the first good run, and keeps those that pass on all of them."""

    def __init__(
        self, trials: RunExamples, case: Case, good: Sequence[DistinctTrace], fields: FieldFinder
    ) -> None:
        self._trials, self._case, self._fields = trials, case, fields
        self._good = [example.trace for example in good]
        self._view = TraceView(trials.suite, case, self._good[0])
        self._sources = IdSources(self._view)
        self._verified: dict[str, bool] = {}
        self._values: dict[str, list[str]] = {}

    @cached_property
    def tools(self) -> list[str]:
        """Those that any good run calls, in order of first use, less the `working_tools`."""
        calls = [call for trace in self._good for call in trace.calls]
        working = working_tools(calls)
        return list(dict.fromkeys(call.tool for call in calls if call.tool not in working))

    @cached_property
    def outcomes(self) -> list[str]:
        """What to say in place of which built-in tools were called."""
        return list(filter(self._holds, islice(outcomes(self._good[0]), MOST_FIELDS)))

    def everything(self) -> list[str]:
        found = [one for tool in self.tools for one in (*self.counts(tool), *self.values(tool))]
        return list(dict.fromkeys([*self.outcomes, *found, *self.order(), *self.limits()]))

    def counts(self, tool: str) -> list[str]:
        counts = [sum(call.tool == tool for call in trace.calls) for trace in self._good]
        least = min(counts)
        options = [(least, least), (least, None), (1, None)] if least else []
        return self._first(wording.called(tool, *count) for count in options)

    def order(self) -> list[str]:
        calls = (call for call in self._view.calls if call.tool in self.tools)
        constant = [tool for tool in dict.fromkeys(c.tool for c in calls) if self.counts(tool)]
        found: list[str] = []
        for position, later in enumerate(constant):
            earlier = reversed(constant[:position])
            found += self._first(_before(tool, later) for tool in earlier)
        return found

    def order_of(self, earlier: str, later: str) -> list[str]:
        """Where a tool is called again, the first calls alone do not fix the order."""
        steps = dict(zip(self._view.steps, (c.tool for c in self._view.calls), strict=True))
        tools = tuple(tool for tool in steps.values() if tool in (earlier, later))
        whole = (
            self._first([f"calls in order: {_listed(tools)}"])
            if 2 < len(tools) <= _MOST_CALLS
            else []
        )
        return self._first([_before(earlier, later)]) + whole

    def limits(self) -> list[str]:
        no_calls = "no tools called"
        if not self.tools:
            return self._first([no_calls])
        # A simulated user's turns are not the same from run to run.
        turns = range(1, len(self._case.turns) + 2) if self._case.turns else ()
        quiet = [f"in turn {turn}, {no_calls}" for turn in turns if turn not in self._view.turns]
        options = [*quiet, f"only {_listed(self.tools)} called", "all calls are valid"]
        return [option for option in options if self._holds(option)]

    def values(self, tool: str) -> list[str]:
        if tool not in self._values:
            calls = self._view.calls
            indexes = [i for i in self._view.calls_to(tool) if is_valid(calls[i])][:_MOST_CALLS]
            found = (one for index in indexes for one in self._values_of(tool, index))
            self._values[tool] = list(dict.fromkeys(found))
        return self._values[tool]

    def _values_of(self, tool: str, index: int) -> Iterator[str]:
        own = []
        for options in self._clauses(tool, index):
            clause = next((one for one in options if self._holds(_some(tool, one))), None)
            if clause is None:
                continue
            every = f"every {_some(tool, clause)}"
            if clause.is_of_every_call or tool not in self._repeated:
                yield _some(tool, clause)
            elif "*" not in clause.path and self._holds(every):
                yield every
            else:
                own.append(clause)
        # What differs between calls is told in one sentence, which ties the values together.
        if len(own) > 1 and self._holds(together := _some(tool, *own)):
            yield from self._first([*self._counted(tool, own), together])
            return
        for clause in own:
            yield from self._first([*self._counted(tool, [clause]), _some(tool, clause)])

    @cached_property
    def _repeated(self) -> set[str]:
        counts = (Counter(call.tool for call in trace.calls) for trace in self._good)
        return {tool for count in counts for tool in count if count[tool] > 1}

    def _counted(self, tool: str, clauses: Sequence[_Claim]) -> Iterator[str]:
        """Where several calls have these values, one of them could lose them unseen."""
        pinned = [
            (claim.path, *claim.pinned)
            for claim in clauses
            if claim.pinned and "*" not in claim.path
        ]
        count = sum(
            all(
                any(json_equal(found, value) for _, found in resolve(call.params, path))
                for path, _, value in pinned
            )
            for call in self._view.calls
            if call.tool == tool
        )
        if count > 1 and len(pinned) == len(clauses):
            arguments = " and ".join(f"{wording.path(path)}={typed}" for path, typed, _ in pinned)
            yield f"{wording.called(tool, count, count)} with {arguments}"

    def _clauses(self, tool: str, index: int) -> Iterator[list[_Claim]]:
        """For each thing to say of a call, the ways to say it, the strictest first."""
        call = self._view.calls[index]
        fields = self._fields.of(call)
        lists = [(path, value) for path, value in places(call.params) if isinstance(value, list)]
        for path, items in lists[:MOST_FIELDS]:
            # The length of a list of free text is as free as the text.
            if any(field.path[: len(path)] == path for field in fields):
                yield [_Claim(path, f"has {plural(len(items), 'item')}")]
        for field in fields:
            if field.kind == "time":
                yield list(self._windows(tool, field))
                continue
            if field.kind != "id" or self._sources.is_fixed(field.value, index):
                yield _literals(field)
            if field.kind == "id":
                path = starred(field.path) if is_index(field.path[-1]) else field.path
                yield [_Claim(path, flow) for flow in self._sources.flows(field.value, index)]

    def _windows(self, tool: str, field: CallValue) -> Iterator[_Claim]:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", str(field.value)):
            yield _Claim(field.path, f"is on {field.value}")
            return
        first = instant(field.value, self._view.clock.zone)
        # No sum can be done on a placeholder such as 9999-12-31.
        if first is None or not MINYEAR < first.year < MAXYEAR:
            return
        moments = [self._nearest(first, trace, tool, field.path) for trace in self._good]
        middle = min(moments) + (max(moments) - min(moments)) / 2
        middle = middle.replace(second=0, microsecond=0)
        when = middle.astimezone(self._view.clock.zone).isoformat().replace("+00:00", "Z")
        for window in _WINDOWS:
            if duration(window) >= max(moments) - middle:
                yield _Claim(field.path, f"is within {window} of {when}")
                return

    def _nearest(self, moment: datetime, trace: Trace, tool: str, path: FieldPath) -> datetime:
        values = (v for c in trace.calls if c.tool == tool for _, v in resolve(c.params, path))
        moments = filter(None, (instant(value, self._view.clock.zone) for value in values))
        return min(moments, key=lambda other: abs(other - moment), default=moment)

    def _first(self, options: Iterable[str]) -> list[str]:
        return next(([option] for option in options if self._holds(option)), [])

    def _holds(self, sentence: str) -> bool:
        if sentence not in self._verified:
            case = asking(self._case, [sentence])
            self._verified[sentence] = printable(sentence) == sentence and all(
                self._trials.passes(case, trace) for trace in self._good
            )
        return self._verified[sentence]


def _listed(tools: Sequence[str]) -> str:
    return ", ".join(map(wording.tool, tools))


def _before(earlier: str, later: str) -> str:
    return f"{wording.tool(earlier)} called before {wording.tool(later)}"


def _some(tool: str, *clauses: _Claim) -> str:
    return f"{wording.tool(tool)} {' and '.join(map(str, clauses))}"


def _literals(field: CallValue) -> list[_Claim]:
    path, spellings = field.path, wording.values(field.value)
    if is_index(path[-1]):
        lists = path[:-1], starred(path[:-1])
        return [_Claim(where, f"contains {typed}") for where in lists for typed in spellings]
    return [
        _Claim(where, f"is {typed}", (typed, field.value))
        for where in (path, starred(path))
        for typed in spellings
    ]
