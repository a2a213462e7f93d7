"""A conversation as the Chat Completions API writes it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from harness.config.project import NamedModel
from harness.core.model import ChatConfig
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.models.endpoints import is_hosted_model
from harness.wire.common import Json, parse_arguments

_STOP_REASONS = {
    "stop": "end_turn",
    "eos": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
# Servers that think aloud want their thoughts back while a tool is being used.
_THOUGHTS = ("reasoning", "reasoning_content", "reasoning_details")


@dataclass(slots=True)
class OpenAIDialect:
    options: NamedModel
    path: str = "/chat/completions"
    limit_header: str = "x-ratelimit-{part}-{kind}"

    def request(self, model_id: str, config: ChatConfig) -> Json:
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
            for tool in config.tools
        ]
        optional = {
            "messages": config.system.strip() and [{"role": "system", "content": config.system}],
            "tools": [{"type": "function", "function": function} for function in functions],
            "reasoning_effort": self.options.effort,
            "stream": self.options.stream,
            "stream_options": self.options.stream and {"include_usage": True},
        }
        # OpenAI's new models refuse the old name, and some other servers ignore the new one.
        limit = "max_completion_tokens" if is_hosted_model(model_id) else "max_tokens"
        body = {"model": model_id, limit: config.max_tokens}
        return body | {name: value for name, value in optional.items() if value}

    def messages(self, history: Sequence[Message]) -> list[Json]:
        return [_message(message) for message in history]

    def assemble(self, events: list[Json]) -> Json | None:
        choices = [choice for event in events for choice in event.get("choices") or ()]
        reasons = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
        if not reasons:
            return None
        deltas = [choice.get("delta") or {} for choice in choices]
        message: Json = {
            field: _joined(deltas, field)
            for field in ("content", "refusal", "reasoning", "reasoning_content")
        }
        message["tool_calls"] = list(map(_whole_call, _pieces_by_call(deltas)))
        usage = next((event["usage"] for event in reversed(events) if event.get("usage")), None)
        return {"choices": [{"message": message, "finish_reason": reasons[-1]}], "usage": usage}

    def reply(self, body: Json) -> Reply:
        choice = body["choices"][0]
        message = choice["message"]
        # Some local servers give no ids; the results need them.
        sent = [
            call | {"id": call.get("id") or f"call_{uuid4().hex[:24]}"}
            for call in message.get("tool_calls") or ()
        ]
        reason = _STOP_REASONS.get(choice["finish_reason"], choice["finish_reason"])
        if message.get("refusal"):
            reason = "refusal"
        elif sent and reason == "end_turn":
            reason = "tool_use"
        kept = {field: message[field] for field in _THOUGHTS if message.get(field)}
        return Reply(
            text=_text(message.get("content")),
            calls=[_call_request(call) for call in sent],
            stop_reason=reason,
            stop_detail=message.get("refusal") or None,
            usage=_usage(body.get("usage") or {}),
            raw=kept | ({"tool_calls": sent} if sent else {}),
        )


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
    arguments = call["function"].get("arguments") or ""
    params = parse_arguments(arguments) if isinstance(arguments, str) else arguments
    return CallRequest(id=call["id"], tool=call["function"]["name"], params=params)


def _text(content: Any) -> Any:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _usage(counts: Json) -> Usage | None:
    if counts.get("prompt_tokens") is None or counts.get("completion_tokens") is None:
        return None
    cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(
        input_tokens=counts["prompt_tokens"] - cached,
        output_tokens=counts["completion_tokens"],
        cache_read_tokens=cached,
    )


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
    return {"id": pieces[0].get("id"), "type": "function", "function": function}


def _joined(parts: list[Json], field: str) -> str:
    return "".join(part.get(field) or "" for part in parts)
