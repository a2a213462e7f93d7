"""What the tests of a value share: where it was found, and how it is measured."""

from decimal import Context
from typing import Any, NamedTuple

from harness.assertions.checks import text
from harness.assertions.checks.trace_view import TraceView
from harness.assertions.syntax.conditions import TOOL_NAME
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, resolve

# Wide enough to add any two numbers that a sentence can hold without rounding.
EXACT = Context(prec=10_000)


class Scope(NamedTuple):
    """Where a value was found, and how it is to be tested."""

    view: TraceView
    # The call that has it; None for the reply and the state.
    call: int | None
    path: FieldPath
    is_loose: bool


def size_of(found: Any, unit: str) -> int | None:
    """The length of a list or a text, where the unit fits it."""
    if isinstance(found, list):
        return len(found) if unit in ("item", "length") else None
    return text.length(found, unit) if isinstance(found, str) and unit != "item" else None


def values_at(call: ToolCall, path: FieldPath) -> list[Any]:
    """What a call has at a path."""
    return (
        [call.tool]
        if path == (TOOL_NAME,)
        else [one for _, one in resolve(call.params or {}, path)]
    )
