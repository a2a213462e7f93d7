"""Eval sets of Google's Agent Development Kit: the cases that OpenTelemetry traces are held to."""

from collections.abc import Iterable
from typing import Any

from harness.core.files import to_json
from harness.core.suite import Case
from harness.importers.conversation import Conversation
from harness.importers.sources import numbered, reading


def cases_of(where: str, document: Any, first_id: int) -> list[Case]:
    """An eval set's cases, each expecting exactly the calls that the set lists."""
    cases: list[Case] = []
    for place, entry in numbered(where, "case", document["eval_cases"]):
        with reading(place):
            turns = entry["conversation"]
            texts = [_text(turn["user_content"]) for turn in turns]
            sentences = [_sentence(turn.get("intermediate_data")) for turn in turns]
            if len(turns) > 1:
                sentences = [f"in turn {n}, {one}" for n, one in enumerate(sentences, 1)]
            case = Case(
                id=first_id + len(cases),
                name=entry["eval_id"],
                prompt=texts[0],
                turns=texts[1:],
                expected_output=_text(turns[-1].get("final_response") or {}) or None,
                expectations=sentences,
            )
        cases.append(case)
    return cases


def attach(conversations: Iterable[Conversation], cases: list[Case]) -> None:
    """A conversation belongs to the case with its user's messages, or else with its first one."""
    by_messages = {_folded([case.prompt]): case for case in reversed(cases)}
    by_messages |= {_folded([case.prompt, *case.turns]): case for case in cases}
    for conversation in conversations:
        texts = conversation.user_texts
        conversation.case = by_messages.get(_folded(texts)) or by_messages.get(_folded(texts[:1]))


def _folded(texts: list[str]) -> tuple[str, ...]:
    return tuple(" ".join(text.casefold().split()) for text in texts)


def _text(content: dict[str, Any]) -> str:
    return "\n\n".join(part["text"] for part in content.get("parts") or [] if part.get("text"))


def _sentence(data: dict[str, Any] | None) -> str:
    if data and "invocation_events" in data:
        parts = [part for event in data["invocation_events"] for part in event["content"]["parts"]]
        calls = [part["function_call"] for part in parts if part.get("function_call")]
    else:
        calls = data["tool_uses"] if data else []
    if not calls:
        return "no tools called"
    return "calls are exactly: " + ", ".join(map(_spelled, calls))


def _spelled(call: dict[str, Any]) -> str:
    values = (f"{name}={to_json(value)}" for name, value in (call.get("args") or {}).items())
    return f"`{call['name']}`({', '.join(values)})"
