"""Where a value came from: an earlier result, the prompt or the user."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError, TraceView, is_valid
from harness.assertions.syntax.conditions import Reference
from harness.assertions.syntax.english import name_words, singular
from harness.assertions.syntax.values import show_value
from harness.core.trace import ToolCall
from harness.jsondata.paths import FieldPath, dotted, places, resolve
from harness.jsondata.values import NoValue, exact_number, leaves

# Scripts from Thai to Hangul's edge put no spaces between words, so they never extend a token.
_LETTER = r"(?:[^\W\u0e00-\u0eff\u3040-\u9fff]|[\u0300-\u036f])"
# Both are tried where the token meets its neighbours: mem-001 is not in mem-0012, nor 5 in 1.5.
_JOINED_BEFORE = (
    rf"(?<={_LETTER})|(?<={_LETTER}[-.@+])|(?<=\d[,:/])(?=\d)|(?<=[-−])(?=\d)|(?<=\s\.)(?=\d)"
)
_JOINED_AFTER = rf"[-.@+]?{_LETTER}|(?<=\d)[,:/]\d"


def referred(
    reference: Reference,
    view: TraceView,
    index: int | None,
    own: FieldPath = (),
    *,
    is_whole: bool = False,
) -> list[Any]:
    """The values that a reference names. Results count only from before the call at `index`.

    Where it names no key, a result's key with the name of the field `own` is meant, or its `value`.
    A key's list gives each of its values, unless it is wanted whole.
    """
    path, roots = reference.path, _roots(reference, view, index)
    if reference.source == "named":
        name = tuple(part for part in own if part != "*" and part[0] != "<")[-1:]
        for key in filter(None, (name, ("value",))):
            path = path or (key if any(_named(root, key) for root in roots) else ())
        found = [
            _named(root, path, is_whole=is_whole or reference.combined == "count") for root in roots
        ]
    else:
        found = [_values(root, path) for root in roots]
    if reference.factor:
        found = [
            _products(values, _values(root, reference.factor))
            for root, values in zip(roots, found, strict=True)
        ]
    if reference.combined == "count":
        return [len(one) for values in found for one in values if isinstance(one, list)]
    if reference.combined == "sum":
        numbers = ([exact_number(one) for one in values] for values in found)
        return [sum(filter(None, each), Decimal()) for each in numbers if each and None not in each]
    return [value for values in found for value in values]


def ids_returned(tool: str, path: FieldPath, view: TraceView) -> list[Any]:
    """The values in a tool's results that could go in a field. Raises where none can be told."""
    reference = Reference(tool, tuple(part for part in path if part != "*")[-1:], "named")
    _require_results(_sources(tool, view, None))
    found: list[Any] = []
    for root in _roots(reference, view, None):
        named = _named(root, reference.path, is_whole=True) or [root]
        each = [one for value in named for one in (value if isinstance(value, list) else [value])]
        ids = [one for one in each if not isinstance(one, dict | list)]
        has_things = any(isinstance(one, list) and one for _, one in places(root))
        if isinstance(root, str) or (not ids and (has_things or isinstance(root, list)) and root):
            raise CannotGradeError(f"no {dotted(reference.path)} is in {show_value(root)}.")
        found += ids
    return found


def _roots(reference: Reference, view: TraceView, index: int | None) -> list[Any]:
    """The arguments or results that a reference looks into."""
    tool, _, source, position, *_ = reference
    if tool is None:
        return [] if index is None else [view.calls[index].params]
    if reference.is_result:
        roots = [result_of(call) for call in _sources(tool, view, index) if _has_result(call)]
    elif source in ("previous", "others"):
        roots = [call.params for call in calls_before(view, index or 0)]
        position = -1 if source == "previous" else None
    elif source == "later":
        later = (n for n in view.calls_to(tool) if view.steps[n] > view.steps[index or 0])
        roots = [view.calls[n].params for n in later if is_valid(view.calls[n])]
    else:
        calls = _sources(tool, view, index if source == "earlier" else None)
        roots = [call.params for call in calls if is_valid(call)]
    return roots[position - (position > 0) :][:1] if position else roots


def calls_before(view: TraceView, index: int) -> list[ToolCall]:
    """The calls to the same tool that the log has before this one."""
    return [view.calls[n] for n in view.calls_to(view.calls[index].tool) if n < index]


def _values(root: Any, path: FieldPath) -> list[Any]:
    return [value for _, value in resolve(root, path) if not isinstance(value, NoValue)]


def _products(values: list[Any], factors: list[Any]) -> list[Any]:
    """Empty unless each value has a factor, and all are numbers."""
    pairs = [(exact_number(a), exact_number(b)) for a, b in zip(values, factors, strict=False)]
    products = [a * b for a, b in pairs if a is not None and b is not None]
    return products if len(products) == len(values) == len(factors) else []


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


def _named(root: Any, path: FieldPath, *, is_whole: bool = False) -> list[Any]:
    """The values under a key at any depth. `id` finds ticket_id, where there is no `id`."""
    if not path:
        return list(leaves(root))
    if len(path) > 1:
        return _values(root, path)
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
    return found if is_whole else list(leaves(found))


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
