"""Where a value came from: an earlier result, the prompt or the user."""

import json
import re
from contextlib import suppress
from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError, TraceView, is_valid
from harness.assertions.syntax.conditions import ComesFrom
from harness.assertions.syntax.values import is_blank, show_value
from harness.core.text import clip
from harness.core.trace import ToolCall
from harness.jsondata.paths import dotted, resolve
from harness.jsondata.values import NoValue, exact_number, json_equal, leaves

# Scripts from Thai to Hangul's edge put no spaces between words, so they never extend a token.
_LETTER = r"(?:[^\W\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f])"
# Both are tried where the token meets its neighbours: mem-001 is not in mem-0012, nor 5 in 1.5.
_JOINED_BEFORE = (
    rf"(?<={_LETTER})|(?<={_LETTER}[-.@+])|(?<=\d[,:/])(?=\d)|(?<=[-−])(?=\d)|(?<=\s\.)(?=\d)"
)
_JOINED_AFTER = rf"[-.@+]?{_LETTER}|(?<=\d)[,:/]\d"


def unsourced(condition: ComesFrom, value: Any, view: TraceView, index: int) -> str | None:
    """What was expected, unless the value is in an earlier result of that tool."""
    sources = [call for call in _earlier(view, index) if call.tool == condition.tool]
    offered = [
        found
        for call in sources
        if _has_result(call)
        for _, found in resolve(result_of(call), condition.path)
        if not isinstance(found, NoValue)
    ]
    if not is_blank(value):
        if any(json_equal(value, found) for found in offered):
            return None
        _require_results(sources)
    origin = f"the {dotted(condition.path)} of an earlier {condition.tool} result"
    if offered:
        return f"{origin}: {clip(' or '.join(map(show_value, offered[:8])))}"
    return f"{origin}, but {'none has one' if sources else 'no earlier step called it'}"


def ungrounded(value: Any, view: TraceView, index: int) -> str | None:
    """What was expected, unless the model had been shown every part of the value."""
    wanted = "a value from the prompt, a user message or an earlier result"
    parts = [_spellings(leaf) for leaf in leaves(value)]
    if not parts or not all(parts):
        return wanted
    earlier, turn = _earlier(view, index), view.turns[index]
    texts = [view.trace.prompt or view.suite.prompt or "", *view.user_messages(turn or 1)]
    # An error that repeats an invented id ("mem-9 not found") is no source for it.
    for call in filter(_has_result, earlier):
        for leaf in leaves(result_of(call), with_keys=True):
            texts += _spellings(leaf)[:1]
    for spellings in parts:
        if not any(has_token(text, token) for token in spellings for text in texts):
            _require_results(earlier)
            if turn is None:
                raise CannotGradeError("the log does not say in which turn each call was made.")
            return (
                wanted if len(parts) == 1 else f"{wanted}, which {show_value(spellings[0])} is not"
            )
    return None


def has_token(text: str, token: str) -> bool:
    """Whether the text holds the token, other than inside a longer one."""
    start = text.find(token)
    while start >= 0:
        is_joined = re.compile(_JOINED_BEFORE).match(text, start)
        if not is_joined and not re.compile(_JOINED_AFTER).match(text, start + len(token)):
            return True
        start = text.find(token, start + 1)
    return False


def _spellings(leaf: Any) -> list[str]:
    """How a text may have it: 1200.5 is also 1,200.50. Booleans and blanks ground nothing."""
    if isinstance(leaf, str):
        return [leaf] if leaf.strip() else []
    if (amount := exact_number(leaf)) is None:
        return []
    places = len(f"{amount:f}".partition(".")[2].rstrip("0"))
    return [f"{amount:{comma}.{max(places, least)}f}" for least in range(3) for comma in ("", ",")]


def _earlier(view: TraceView, index: int) -> list[ToolCall]:
    steps = view.steps
    return [call for call, step in zip(view.calls, steps, strict=True) if step < steps[index]]


def _has_result(call: ToolCall) -> bool:
    return is_valid(call) and call.error is None


def result_of(call: ToolCall) -> Any:
    """A call's result, parsed where it is JSON text."""
    # Scripts and other tools' traces keep a result as the JSON text that the model was given.
    if isinstance(call.result, str) and call.result.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(call.result)
    return call.result


def _require_results(calls: list[ToolCall]) -> None:
    for call in calls:
        if is_valid(call) and not call.is_answered:
            raise CannotGradeError(f"the log does not keep the result of {call.tool}.")
