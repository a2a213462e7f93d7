"""OpenAI's Chat Completions: message lists, requests, responses and streams."""

from typing import Any

from harness.core.suite import Tool
from harness.core.trace import UserMessage
from harness.importers.conversation import Event, Result, System
from harness.importers.exchanges import ChatFormat
from harness.importers.sources import UnknownShapeError, checked_reply
from harness.wire import openai as wire

_ATTACHMENTS = ("image_url", "input_audio", "file")


def message_events(message: Any) -> list[Event]:
    """What one message adds to a conversation. Raises UnknownShapeError."""
    match message["role"]:
        case "system" | "developer":
            return [System(_text(message["content"]))]
        case "user":
            return [UserMessage(text=_text(message["content"]))]
        case "assistant":
            return _response_events({"choices": [{"message": message}]})
        case "tool" | "function":
            call = message.get("tool_call_id") or message.get("name") or message.get("tool_name")
            content = message["content"]
            return [Result(call, content if isinstance(content, dict) else _text(content))]
        case role:
            raise UnknownShapeError(f"OpenAI's messages have no role {role!r}")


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
    # A message in a request's history has no finish reason.
    choices = [{"finish_reason": "stop"} | choice for choice in body["choices"]]
    calls = wire.calls_of(message := choices[0]["message"])
    if not (calls or message.keys() & {"content", "refusal"}):
        raise UnknownShapeError("the reply has no content")
    reply = checked_reply(wire.read_reply(body | {"choices": choices}))
    # Where a source has no ids, its results name the tool.
    for request, call in zip(reply.calls, calls, strict=True):
        request.id = call.get("id") or request.tool
    return [reply]


def _tool(declared: Any) -> Tool:
    function = declared.get("function", declared)
    return Tool(
        name=function["name"],
        description=function.get("description") or "",
        input_schema=function.get("parameters") or {"type": "object"},
    )


FORMAT = ChatFormat(message_events, _response_events, _is_response, wire.assemble, _tool)
