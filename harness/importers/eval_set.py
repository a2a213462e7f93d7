"""Eval sets of Google's Agent Development Kit: the cases that OpenTelemetry traces are held to."""

from functools import partial
from typing import Any

from pydantic.alias_generators import to_snake

from harness.core.files import to_json
from harness.core.suite import Case
from harness.importers.conversation import Conversation, ImportedData
from harness.importers.damage import DamageIndex
from harness.importers.sources import UnknownShapeError, numbered, or_damaged, reading
from harness.wire.common import unknown_call_keys

# What these hold is the user's data, whose keys stay as they are.
_DATA = ("args", "response", "state")
_STEPS = ("invocation_events", "tool_uses", "tool_responses", "intermediate_responses")


def snake_cased(value: Any) -> Any:
    """The Agent Development Kit takes each key in either spelling: toolUses is tool_uses."""
    if isinstance(value, list):
        return [snake_cased(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {to_snake(key): one if key in _DATA else snake_cased(one) for key, one in value.items()}


def add_cases(source: ImportedData, where: str, document: dict[str, Any]) -> None:
    """An eval set's cases, each expecting exactly the calls that the set lists."""
    with reading(where):
        entries = numbered(where, "case", document.get("eval_cases", document.get("evalCases")))
    for place, entry in entries:
        name = isinstance(entry, dict) and (entry.get("eval_id") or entry.get("evalId"))
        read = partial(_case, id=len(source.cases) + 1)
        case = or_damaged(f"{place} ({name})" if name else place, entry, read)
        if isinstance(case, Case):
            source.cases.append(case)
        else:
            source.unread_cases.append(case)


def _case(where: str, written: Any, id: int) -> Case:
    entry = snake_cased(written)
    turns = entry["conversation"]
    texts = [_text(turn["user_content"]) for turn in turns]
    sentences = [_sentence(turn) for turn in turns]
    if len(turns) > 1:
        sentences = [f"in turn {n}, {one}" for n, one in enumerate(sentences, 1)]
    return Case(
        id=id,
        name=entry["eval_id"],
        prompt=texts[0],
        turns=texts[1:],
        expected_output=_text(turns[-1].get("final_response") or {}) or None,
        expectations=sentences,
    )


def attach(source: ImportedData) -> None:
    """A conversation belongs to the case with its user's messages, or else with its first one.

    A case that cannot be read counts as an error: in its conversations, or else by itself.
    """
    openings = {_folded([case.prompt]): case for case in reversed(source.cases)}
    wholes = {_folded([case.prompt, *case.turns]): case for case in source.cases}
    index, claimed = DamageIndex(source.unread_cases), set()
    for conversation in source.conversations:
        texts = conversation.user_texts
        conversation.case = wholes.get(_folded(texts))
        if not conversation.case and texts and (unread := index.mentioning(texts[0])):
            conversation.fault = conversation.fault or unread[0]
            claimed.add(unread[0])
        elif not conversation.case:
            conversation.case = wholes.get(_folded(texts[:1])) or openings.get(_folded(texts[:1]))
    if source.conversations:
        unclaimed = (one for one in source.unread_cases if one not in claimed)
        source.conversations += [Conversation(str(one.where), fault=one) for one in unclaimed]
        source.unread_cases = []


def _folded(texts: list[str]) -> tuple[str, ...]:
    return tuple(" ".join(text.casefold().split()) for text in texts)


def _text(content: dict[str, Any]) -> str:
    return "\n\n".join(part["text"] for part in content.get("parts") or [] if part.get("text"))


def _sentence(turn: dict[str, Any]) -> str:
    data = turn.get("intermediate_data") or {}
    contents = [event.get("content") or {} for event in data.get("invocation_events") or ()]
    parts = [part for content in contents for part in content.get("parts") or ()]
    unknown = [f"the key {key!r}" for key, value in data.items() if value and key not in _STEPS]
    unknown += unknown_call_keys(turn)
    for part in parts:
        unknown += unknown_call_keys(part, "function_call", "function_response")
    if unknown:
        raise UnknownShapeError(f"{unknown[0]} is unknown, and could hold expected calls")
    calls = [part["function_call"] for part in parts if part.get("function_call")]
    calls = calls or data.get("tool_uses") or []
    if not calls:
        return "no tools called"
    return "calls are exactly: " + ", ".join(map(_spelled, calls))


def _spelled(call: dict[str, Any]) -> str:
    values = (f"{name}={to_json(value)}" for name, value in (call.get("args") or {}).items())
    return f"`{call['name']}`({', '.join(values)})"
