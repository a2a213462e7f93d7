"""Where a value came from: an earlier result, the prompt or the user."""

import json
import re
from contextlib import suppress
from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError, TraceView, is_valid
from harness.assertions.syntax.conditions import Reference
from harness.assertions.syntax.english import name_words, singular
from harness.assertions.syntax.values import show_value
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, dotted, resolve
from harness.jsondata.values import NoValue, exact_number, leaves

# Scripts from Thai to Hangul's edge put no spaces between words, so they never extend a token.
_LETTER = r"(?:[^\W\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f])"
# Both are tried where the token meets its neighbours: mem-001 is not in mem-0012, nor 5 in 1.5.
_JOINED_BEFORE = (
    rf"(?<={_LETTER})|(?<={_LETTER}[-.@+])|(?<=\d[,:/])(?=\d)|(?<=[-−])(?=\d)|(?<=\s\.)(?=\d)"
)
_JOINED_AFTER = rf"[-.@+]?{_LETTER}|(?<=\d)[,:/]\d"


def referred(reference: Reference, view: TraceView, index: int | None) -> list[Any]:
    """The values that a reference names. Results count only from before the call at `index`."""
    tool, path, source, position = reference
    if tool is None:
        roots = [] if index is None else [view.calls[index].params]
    elif not reference.is_result:
        calls = _sources(tool, view, index if source == "earlier" else None)
        roots = [call.params for call in calls if is_valid(call)]
    else:
        roots = [result_of(call) for call in _sources(tool, view, index) if _has_result(call)]
    if position:
        roots = roots[position - (position > 0) :][:1]
    if source == "named":
        return [value for root in roots for value in _named(root, path)]
    found = (value for root in roots for _, value in resolve(root, path))
    return [value for value in found if not isinstance(value, NoValue)]


def require_source(reference: Reference, view: TraceView, index: int | None) -> None:
    """Raise CannotGradeError where a miss may be down to the log, or to a key's name."""
    if reference.tool is None or not reference.is_result:
        return
    calls = _sources(reference.tool, view, index)
    _require_results(calls)
    results = [result_of(call) for call in calls if _has_result(call)]
    if reference.source == "named" and any(results) and not referred(reference, view, index):
        raise CannotGradeError(
            f"no result of {reference.tool} has a key named {dotted(reference.path)}: "
            f"{show_value(results[-1])}"
        )


def _sources(tool: str, view: TraceView, index: int | None) -> list[ToolCall]:
    names = view.spellings(tool)
    calls = view.calls if index is None else _earlier(view, index)
    return [call for call in calls if call.tool in names]


def _named(root: Any, path: FieldPath) -> list[Any]:
    """The values under a key at any depth. `id` finds ticket_id, where there is no `id`."""
    if not path:
        return list(leaves(root))
    if len(path) > 1:
        return [value for _, value in resolve(root, path) if not isinstance(value, NoValue)]
    wanted = tuple(map(singular, name_words(path[0])))
    pairs, waiting = [], [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            pairs += [
                (tuple(map(singular, name_words(str(key)))), one) for key, one in value.items()
            ]
        waiting += (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        )
    found = [one for key, one in pairs if key == wanted]
    found = found or [
        one
        for key, one in pairs
        if key[-len(wanted) :] == wanted or key in (wanted[-1:], wanted[:1])
    ]
    return list(leaves(found))


def ungrounded(value: Any, view: TraceView, index: int) -> str | None:
    """What was expected, unless the model had been shown every part of the value."""
    wanted = "a value from the prompt, a user message or an earlier result"
    parts = [_spellings(leaf) for leaf in leaves(value)]
    if not parts or not all(parts):
        return wanted
    earlier, turn = _earlier(view, index), view.turns[index]
    texts = [view.trace.prompt or view.suite.prompt or "", *view.user_messages(turn or 1)]
    for spellings in parts:
        if not (_holds(texts, spellings) or _was_returned(spellings, earlier)):
            _require_results(earlier)
            if turn is None:
                raise CannotGradeError("the log does not say in which turn each call was made.")
            return (
                wanted if len(parts) == 1 else f"{wanted}, which {show_value(spellings[0])} is not"
            )
    return None


def _was_returned(spellings: list[str], earlier: list[ToolCall]) -> bool:
    """Whether a result had the value before the model first sent it, and so not as an echo."""
    for call in earlier:
        if _holds(_texts(call.params), spellings):
            return False
        # An error that repeats an invented id ("mem-9 not found") is no source for it.
        if _has_result(call) and _holds(_texts(result_of(call), with_keys=True), spellings):
            return True
    return False


def _texts(root: Any, *, with_keys: bool = False) -> list[str]:
    return [text for leaf in leaves(root, with_keys=with_keys) for text in _spellings(leaf)[:1]]


def _holds(texts: list[str], spellings: list[str]) -> bool:
    return any(has_token(text, token) for token in spellings for text in texts)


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
    before = (call for call, step in zip(view.calls, steps, strict=True) if step < steps[index])
    # A subagent's report comes after its own calls, and is no source for them.
    own = view.calls[index].step or 0
    return [call for call in before if call.answered_after is None or call.answered_after < own]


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
