"""Mistakes that a model could have made, worked into a trace that passed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from datetime import date, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from harness.assertions.checks.times import instant
from harness.assertions.checks.trace_view import TraceView, is_valid
from harness.assertions.syntax.values import show_value
from harness.audit.fields import Field, FieldFinder, starred
from harness.audit.findings import MutationKind
from harness.audit.id_sources import IdSources
from harness.core.errors import MockError
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, dotted
from harness.jsondata.schema import call_error

# Each damaged trace is graded whole, so a very long one is damaged only near its ends.
MOST_CALLS = 40
_DAY = timedelta(days=1)


class Mutation(NamedTuple):
    kind: MutationKind
    tool: str
    what: str
    calls: list[ToolCall]
    field: str | None = None
    later_tool: str | None = None


def mutations(view: TraceView, fields: FieldFinder) -> Iterator[Mutation]:
    """Results stay as recorded. A damaged call still fits its schema, as a real mistake may."""
    # Even steps leave room for a call between any two.
    calls = [
        call.model_copy(update={"step": 2 * step, "turn": turn})
        for call, step, turn in zip(view.calls, view.steps, view.turns, strict=True)
    ]
    chosen = [index for index, call in enumerate(calls) if is_valid(call)]
    del chosen[MOST_CALLS // 2 : -MOST_CALLS // 2]
    sources = IdSources(view)
    for index in chosen:
        call, label = calls[index], view.label(index)
        before, after = calls[:index], calls[index + 1 :]
        yield Mutation("drop", call.tool, f"{label} was dropped", before + after)
        again = call.model_copy(update={"step": 2 * view.steps[index] + 1})
        yield Mutation("repeat", call.tool, f"{label} was made twice", _by_step([*calls, again]))
        for field in fields.of(call):
            for wrong, changed in _changes(call, field, view, sources):
                swap = f"{show_value(wrong)} for {show_value(field.value)}"
                what = f"{label} had {dotted(field.path)} {swap}"
                place = dotted(starred(field.path))
                yield Mutation(field.kind, call.tool, what, [*before, changed, *after], place)
    for first, second in pairwise(chosen):
        one, other = calls[first], calls[second]
        if one.tool != other.tool and one.step != other.step and one.turn == other.turn:
            swapped = list(calls)
            swapped[first] = other.model_copy(update={"step": one.step})
            swapped[second] = one.model_copy(update={"step": other.step})
            what = f"{view.label(second)} came before {view.label(first)}"
            yield Mutation("reorder", one.tool, what, swapped, later_tool=other.tool)


def _by_step(calls: list[ToolCall]) -> list[ToolCall]:
    return sorted(calls, key=lambda call: call.step or 0)


def _changes(
    call: ToolCall, field: Field, view: TraceView, sources: IdSources
) -> Iterator[tuple[Any, ToolCall]]:
    tools = view.suite.tools_for(view.case)
    for options in _wrong_values(field, view.case.timezone, sources):
        for wrong in options:
            params = _with_value(call.params, field.path, wrong)
            with suppress(MockError):
                if wrong != field.value and not (tools and call_error(tools, call.tool, params)):
                    yield wrong, call.model_copy(update={"params": params})
                    break


def _wrong_values(field: Field, timezone: str, sources: IdSources) -> list[Sequence[Any]]:
    """For each mistake, values to try until the schema takes one."""
    value = field.value
    if field.options:
        return [[option for option in field.options if option is not None]]
    if isinstance(value, bool):
        return [[not value]]
    if field.kind == "time":
        return [_shifted(value, shift, timezone) for shift in (_DAY, -_DAY)]
    if not isinstance(value, str):
        # Far off where the schema allows, so that a tolerance that is meant is no gap.
        return [[value * 10, value + 1, value - 1] if field.kind == "number" else [value + 1]]
    if field.kind == "enum":
        return [["other", value[::-1]]]
    invented = re.sub(r"[0-9](?=[^0-9]*$)", lambda digit: str((int(digit[0]) + 7) % 10), value)
    return [[sources.look_alike(value) or value], [invented, f"x{value}"]]


def _shifted(value: Any, shift: timedelta, timezone: str) -> list[Any]:
    if not isinstance(value, str):
        return [value + int(shift.total_seconds())]
    try:
        if re.match(r"\d{4}-\d\d-\d\d", value):
            return [f"{date.fromisoformat(value[:10]) + shift}{value[10:]}"]
        moment = instant(value, timezone)
        return [(moment + shift).isoformat()] if moment else []
    except OverflowError:
        return []


def _with_value(params: Any, path: FieldPath, value: Any) -> Any:
    holder = params = deepcopy(params)
    for part in path[:-1]:
        holder = holder[int(part) if isinstance(holder, list) else part]
    holder[int(path[-1]) if isinstance(holder, list) else path[-1]] = value
    return params
