"""Mistakes that a model could have made, worked into a trace that passed and replayed."""

import re
from asyncio import Runner
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import replace
from datetime import date, timedelta, tzinfo
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from harness.assertions.checks.trace_view import TraceView, is_valid
from harness.assertions.syntax.times import instant
from harness.assertions.syntax.values import show_value
from harness.audit.fields import CallValue, FieldFinder, IdSources, starred
from harness.audit.findings import MutationKind
from harness.audit.folder import can_drop, replaced, with_only, working_tools
from harness.core.errors import MockError
from harness.core.suite import Case, Suite
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, ToolCall, Trace, UserMessage
from harness.jsondata.paths import FieldPath, dotted
from harness.jsondata.schema import call_error
from harness.mocking.rules import all_rules
from harness.trial.trial import Trial

# Each mutated trace is graded whole, so a very long one is mutated only near its ends.
MOST_CALLS = 40
_DAY = timedelta(days=1)
_WRITING_ACTIONS = ("create", "update", "delete", "python")


class Mutation(NamedTuple):
    """A trial's calls with one mistake in them, and `what` that is, in words."""

    kind: MutationKind
    tool: str
    what: str
    calls: list[ToolCall]
    field: str | None = None
    later_tool: str | None = None


def mutations(view: TraceView, fields: FieldFinder) -> Iterator[Mutation]:
    """Each mistake in turn. Results stay as recorded, and a changed call still fits its schema."""
    # Even steps leave room for a call between any two.
    calls = [
        call.model_copy(update={"step": 2 * step, "turn": turn})
        for call, step, turn in zip(view.calls, view.steps, view.turns, strict=True)
    ]
    chosen = [index for index, call in enumerate(calls) if is_valid(call)]
    del chosen[MOST_CALLS // 2 : -MOST_CALLS // 2]
    sources, working = IdSources(view), working_tools(calls)
    for index in chosen:
        call, label = calls[index], view.label(index)
        if can_drop(calls, index):
            yield Mutation("drop", call.tool, f"{label} was dropped", replaced(calls, index, None))
        if call.tool in working:
            continue
        again = call.model_copy(update={"step": 2 * view.steps[index] + 1})
        repeated = sorted([*calls, again], key=lambda call: call.step or 0)
        yield Mutation("repeat", call.tool, f"{label} was made twice", repeated)
        for field in fields.of(call):
            for wrong, changed in _changes(call, field, view, sources):
                swap = f"{show_value(wrong)} for {show_value(field.value)}"
                what = f"{label} had {dotted(field.path)} {swap}"
                place = dotted(starred(field.path))
                yield Mutation(field.kind, call.tool, what, replaced(calls, index, changed), place)
    for first, second in pairwise(n for n in chosen if calls[n].tool not in working):
        one, other = calls[first], calls[second]
        if one.tool != other.tool and one.step != other.step and one.turn == other.turn:
            swapped = list(calls)
            swapped[first] = other.model_copy(update={"step": one.step})
            swapped[second] = one.model_copy(update={"step": other.step})
            what = f"{view.label(second)} came before {view.label(first)}"
            yield Mutation("reorder", one.tool, what, swapped, later_tool=other.tool)


def _changes(
    call: ToolCall, field: CallValue, view: TraceView, sources: IdSources
) -> Iterator[tuple[Any, ToolCall]]:
    tools = view.suite.tools_for(view.case)
    for options in _wrong_values(field, view.clock.zone, sources):
        for wrong in options:
            params = _with_value(call.params, field.path, wrong)
            with suppress(MockError):
                if wrong != field.value and not (tools and call_error(tools, call.tool, params)):
                    yield wrong, call.model_copy(update={"params": params})
                    break


def _wrong_values(field: CallValue, zone: tzinfo, sources: IdSources) -> list[Sequence[Any]]:
    """For each mistake, values to try until the schema takes one."""
    value = field.value
    if field.options:
        return [[option for option in field.options if option is not None]]
    if isinstance(value, bool):
        return [[not value]]
    if field.kind == "time":
        return [_shifted(value, shift, zone) for shift in (_DAY, -_DAY)]
    if not isinstance(value, str):
        # Far off where the schema allows, so that a tolerance that is meant is no gap.
        return [[value * 10, value + 1, value - 1] if field.kind == "number" else [value + 1]]
    if field.kind == "enum":
        return [["other", value[::-1]]]
    invented = re.sub(r"[0-9](?=[^0-9]*$)", lambda digit: str((int(digit[0]) + 7) % 10), value)
    return [[sources.look_alike(value) or value], [invented, f"x{value}"]]


def _shifted(value: Any, shift: timedelta, zone: tzinfo) -> list[Any]:
    if not isinstance(value, str):
        return [value + int(shift.total_seconds())]
    try:
        if re.match(r"\d{4}-\d\d-\d\d", value):
            return [f"{date.fromisoformat(value[:10]) + shift}{value[10:]}"]
        moment = instant(value, zone)
        return [(moment + shift).isoformat()] if moment else []
    except OverflowError:
        return []


def _with_value(params: Any, path: FieldPath, value: Any) -> Any:
    holder = params = deepcopy(params)
    for part in path[:-1]:
        holder = holder[int(part) if isinstance(holder, list) else part]
    holder[int(path[-1]) if isinstance(holder, list) else path[-1]] = value
    return params


class Replay:
    """Runs calls against one case's mocks again, to see the state that they leave."""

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
        known = self._known[key]
        return replace(with_calls(view, calls), state=known.state, seed=None, answers=known.answers)

    def _replayed(self, calls: Sequence[ToolCall]) -> Trace:
        """It has no state where a mock fails."""

        async def replay() -> Trace:
            with closing((trial := Trial(self._suite, self._case)).environment):
                for call in calls:
                    if call.via is None:
                        await trial.call(call.tool, call.params, call.turn)
            return trial.trace(None)

        try:
            # Runner.run would set and restore a signal handler, which takes as long as a replay.
            return self._loop.get_loop().run_until_complete(replay())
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
    return replace(with_only(view.trace, calls), messages=messages)
