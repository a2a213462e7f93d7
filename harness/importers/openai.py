"""OpenAI's Chat Completions: message lists, requests, responses and streams."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.core.suite import Tool
from harness.core.trace import CallRequest, Reply, Usage, UserMessage
from harness.importers import exchanges
from harness.importers.conversation import Event, ImportedData, Result, System
from harness.importers.sources import (
    Stream,
    UnknownShapeError,
    arguments,
    reading,
    refuse_other_calls,
)

STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "function_call": "tool_use",
    "length": "max_tokens",
    "content_filter": "refusal",
}
_ATTACHMENTS = ("image_url", "input_audio", "file")
_ONE_CHOICE = "the response has several choices; only one a response can be imported"


def read(paths: Sequence[Path]) -> ImportedData:
    dialect = exchanges.ChatFormat(message_events, _response_events, _is_response, _assemble, _tool)
    return exchanges.read(paths, dialect)


def message_events(message: Any) -> list[Event]:
    match message["role"]:
        case "system" | "developer":
            return [System(_text(message["content"]))]
        case "user":
            return [UserMessage(text=_text(message["content"]))]
        case "assistant":
            return [_reply(message)]
        case "tool" | "function":
            call = message.get("tool_call_id") or message.get("name") or message.get("tool_name")
            content = message["content"]
            return [Result(call, content if isinstance(content, dict) else _text(content))]
        case role:
            raise UnknownShapeError(f"OpenAI's messages have no role {role!r}")


def _reply(message: dict[str, Any]) -> Reply:
    refuse_other_calls(message, "tool_calls", "function_call")
    calls = [_call(call) for call in message.get("tool_calls") or []]
    if message.get("function_call"):
        calls.append(_call({"function": message["function_call"]}))
    if refusal := message.get("refusal"):
        return Reply(text=refusal, calls=calls, stop_reason="refusal", stop_detail=refusal)
    text = _text(message.get("content") if calls else message["content"])
    return Reply(text=text, calls=calls, stop_reason="tool_use" if calls else "end_turn")


def _call(call: dict[str, Any]) -> CallRequest:
    name = call["function"]["name"]
    params = arguments(call["function"]["arguments"])
    return CallRequest(id=call.get("id") or name, tool=name, params=params)


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    for part in content:
        if part["type"] not in ("text", *_ATTACHMENTS):
            raise UnknownShapeError(f"OpenAI's messages have no part of type {part['type']!r}")
    return "\n\n".join(p["text"] if p["type"] == "text" else f"[{p['type']}]" for p in content)


def _is_response(item: dict[str, Any]) -> bool:
    return "choices" in item


def _response_events(body: Any) -> list[Event]:
    if len(body["choices"]) > 1:
        raise UnknownShapeError(_ONE_CHOICE)
    choice = body["choices"][0]
    reply = _reply(choice["message"])
    if (finish := choice.get("finish_reason")) and reply.stop_reason != "refusal":
        reply.stop_reason = STOP_REASONS.get(finish, str(finish))
    if usage := body.get("usage"):
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        reply.usage = Usage(
            input_tokens=usage["prompt_tokens"] - cached,
            output_tokens=usage["completion_tokens"],
            cache_read_tokens=cached,
        )
    return [reply]


def _assemble(stream: Stream) -> dict[str, Any]:
    body: dict[str, Any] = {}
    message: dict[str, Any] = {"content": "", "refusal": ""}
    calls: dict[int, dict[str, Any]] = {}
    finish = None
    for where, chunk in stream:
        with reading(where):
            body |= {key: chunk[key] for key in ("model", "usage", "error") if chunk.get(key)}
            for choice in [] if "error" in body else chunk["choices"]:
                delta = choice.get("delta") or {}
                if choice.get("index") or (finish and delta.get("tool_calls")):
                    raise UnknownShapeError(_ONE_CHOICE)
                _add_delta(message, calls, delta)
                finish = choice.get("finish_reason") or finish
    message["tool_calls"] = list(calls.values())
    return body | {"choices": [{"message": message, "finish_reason": finish or "cut off"}]}


def _add_delta(message: dict[str, Any], calls: dict[int, dict[str, Any]], delta: Any) -> None:
    refuse_other_calls(delta, "tool_calls")
    for key in message:
        message[key] += delta.get(key) or ""
    for part in delta.get("tool_calls") or []:
        empty = {"id": part.get("id"), "function": {"name": "", "arguments": ""}}
        function = calls.setdefault(part["index"], empty)["function"]
        for key in function:
            function[key] += (part.get("function") or {}).get(key) or ""


def _tool(declared: Any) -> Tool:
    function = declared.get("function", declared)
    return Tool(
        name=function["name"],
        description=function.get("description") or "",
        input_schema=function.get("parameters") or {"type": "object"},
    )
