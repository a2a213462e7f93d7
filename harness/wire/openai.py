"""A conversation as the Chat Completions API writes it."""

import json
from collections.abc import Iterable, Sequence
from uuid import uuid4

from harness.config.project import NamedModel
from harness.core.model import ChatConfig
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.wire.common import (
    CUT_OFF,
    Json,
    blocks_of,
    is_hosted_model,
    parse_arguments,
    unknown_call_keys,
    unless_unreadable,
)

HISTORY = "messages"
PATH = "/chat/completions"
LIMIT_HEADER = "x-ratelimit-{part}-{kind}"
STOP_REASONS = {
    "stop": "end_turn",
    "eos": "end_turn",
    "tool_calls": "tool_use",
    "function_call": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
_CALL_KEYS = ("tool_calls", "function_call")
_KNOWN_PARTS = ("text", "thinking", "reasoning")
# Servers that think aloud want their thoughts back while a tool is being used.
_THOUGHTS = ("reasoning", "reasoning_content", "reasoning_details")


def request(model_id: str, config: ChatConfig, options: NamedModel) -> Json:
    """All of a request that stays the same in a conversation."""
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        for tool in config.tools
    ]
    optional = {
        "messages": config.system.strip() and [{"role": "system", "content": config.system}],
        "tools": [{"type": "function", "function": function} for function in functions],
        "tool_choice": functions and tool_choice_of(options),
        "reasoning_effort": options.effort,
        "stream": options.stream,
        "stream_options": options.stream and {"include_usage": True},
    }
    # OpenAI's new models refuse the old name, and some other servers ignore the new one.
    limit = "max_completion_tokens" if is_hosted_model(model_id) else "max_tokens"
    body = {"model": model_id, limit: config.max_tokens}
    return body | {name: value for name, value in optional.items() if value}


def tool_choice_of(options: NamedModel) -> str | Json | None:
    """The request's `tool_choice`, in OpenAI's words."""
    return "required" if options.tool_choice == "any" else options.tool_choice


def messages(history: Sequence[Message]) -> list[Json]:
    """A stretch of history, as a request holds it."""
    return [_message(message) for message in history]


def assemble(events: Iterable[Json]) -> Json:
    """The body that a stream adds up to, as far as it goes."""
    body: Json = {}
    deltas, finish = [], None
    for event in events:
        body |= {key: event[key] for key in ("model", "usage", "error") if event.get(key)}
        for choice in event.get("choices") or ():
            if choice.get("index"):
                raise ValueError("the response has several choices")
            deltas.append(choice.get("delta") or {})
            finish = choice.get("finish_reason") or finish
    # Every key is kept, so that one which could hold calls is noticed.
    message = {key: value for delta in deltas for key, value in delta.items() if value}
    for field in ("content", "refusal", "reasoning", "reasoning_content"):
        message[field] = _joined(deltas, field)
    message["reasoning_details"] = None
    message["tool_calls"] = list(map(_whole_call, _pieces_by_call(deltas)))
    if legacy := [{"function": d["function_call"]} for d in deltas if d.get("function_call")]:
        message["function_call"] = _whole_call(legacy)["function"]
    return body | {"choices": [{"message": message, "finish_reason": finish}]}


def read_reply(body: Json) -> Reply:
    """The reply in a response's body."""
    if len(body["choices"]) > 1:
        raise ValueError("the response has several choices")
    message, finish = body["choices"][0]["message"], body["choices"][0]["finish_reason"]
    # Some local servers give no ids; the results need them.
    sent = [one | {"id": one.get("id") or f"call_{uuid4().hex[:24]}"} for one in calls_of(message)]
    reason = STOP_REASONS.get(finish, finish or CUT_OFF)
    if message.get("refusal"):
        reason = "refusal"
    elif sent and reason == "end_turn":
        reason = "tool_use"
    parts = blocks_of(message.get("content") or [])
    kept = {field: message[field] for field in _THOUGHTS if message.get(field)}
    reply = Reply(
        text="".join(part["text"] for part in parts if part["type"] == "text"),
        calls=[_call_request(call) for call in sent],
        stop_reason=reason,
        stop_detail=message.get("refusal") or None,
        usage=read_usage(body.get("usage") or {}),
        raw=kept | ({"tool_calls": sent} if sent else {}),
    )
    unknown = [f"a part of type {p['type']!r}" for p in parts if p["type"] not in _KNOWN_PARTS]
    return unless_unreadable(reply, unknown + unknown_call_keys(message, *_CALL_KEYS))


def calls_of(message: Json) -> list[Json]:
    """An assistant's calls, in either of the API's two spellings."""
    legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
    return [*(message.get("tool_calls") or ()), *legacy]


def _message(message: Message) -> Json:
    if isinstance(message, UserMessage):
        return {"role": "user", "content": message.text}
    if isinstance(message, ToolAnswer):
        return {"role": "tool", "tool_call_id": message.id, "content": message.call.answer}
    raw = message.raw if isinstance(message.raw, dict) else {}
    written = {"role": "assistant", "content": message.text} | raw
    if message.calls:
        originals = raw.get("tool_calls") or [{}] * len(message.calls)
        written["tool_calls"] = list(map(_written_call, message.calls, originals))
    return written


def _written_call(call: CallRequest, original: Json) -> Json:
    # Local servers parse the history, and refuse broken arguments that they themselves gave out.
    params = call.params if isinstance(call.params, dict) else {}
    function = {"name": call.tool, "arguments": json.dumps(params, ensure_ascii=False)}
    return original | {"id": call.id, "type": "function", "function": function}


def _call_request(call: Json) -> CallRequest:
    params = parse_arguments(call["function"].get("arguments"))
    return CallRequest(id=call["id"], tool=call["function"]["name"], params=params)


def read_usage(counts: Json) -> Usage | None:
    """The API's token counts as a Usage. None where a count is missing."""
    sent, received = counts.get("prompt_tokens"), counts.get("completion_tokens")
    # Gemini counts its thinking only in the total.
    if sent is not None and (total := counts.get("total_tokens")):
        received = max(received or 0, total - sent)
    if sent is None or received is None:
        return None
    details = counts.get("prompt_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage.including_cache(sent, received, read, written)


def _pieces_by_call(deltas: list[Json]) -> list[list[Json]]:
    """Some servers give every call the same index, or none: a new id and name start the next."""
    by_index: dict[int, list[list[Json]]] = {}
    for delta in deltas:
        for piece in delta.get("tool_calls") or ():
            calls = by_index.setdefault(piece.get("index") or 0, [])
            is_opening = piece.get("id") and (piece.get("function") or {}).get("name")
            if not calls or (is_opening and piece["id"] != calls[-1][0].get("id")):
                calls.append([])
            calls[-1].append(piece)
    return [call for index in sorted(by_index) for call in by_index[index]]


def _whole_call(pieces: list[Json]) -> Json:
    functions = [piece.get("function") or {} for piece in pieces]
    function = {field: _joined(functions, field) for field in ("name", "arguments")}
    # Gemini signs a call in `extra_content`, and refuses a history that lacks it.
    signed = {key: piece[key] for piece in pieces for key in piece.keys() & {"extra_content"}}
    return signed | {"id": pieces[0].get("id"), "type": "function", "function": function}


def _joined(parts: list[Json], field: str) -> str:
    return "".join(part.get(field) or "" for part in parts)
