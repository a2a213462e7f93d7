"""OpenAI's Chat Completions and Responses APIs: message lists, requests, responses and streams."""

from collections.abc import Iterable
from typing import Any

from harness.core.trace import UserMessage
from harness.importers import responses
from harness.importers.conversation import Event, Result, System
from harness.importers.exchanges import ChatFormat
from harness.importers.sources import TEXT_PARTS, UnknownShapeError, checked_reply
from harness.wire import openai as wire
from harness.wire import responses as responses_wire

_ATTACHMENTS = ("image_url", "input_audio", "file", "input_image", "input_file", "input_video")


def message_events(message: Any) -> list[Event]:
    """What one message adds to a conversation. Raises UnknownShapeError."""
    if "role" not in message and isinstance(message.get("output"), list) and "type" not in message:
        return responses.response_events(message)
    if responses.is_item(message):
        return responses.item_events(message)
    if "role" not in message and "type" in message:
        raise UnknownShapeError(f"an item of type {message['type']!r} cannot be imported")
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
            return [Result(call or None, content if _is_data(content) else _text(content))]
        case role:
            raise UnknownShapeError(f"OpenAI's messages have no role {role!r}")


def _is_data(content: Any) -> bool:
    """Some logs keep a result as the JSON that its text held."""
    if isinstance(content, list):
        kinds = (*TEXT_PARTS, *_ATTACHMENTS)
        return not all(isinstance(part, dict) and part.get("type") in kinds for part in content)
    return not isinstance(content, str | None)


def _text(content: Any) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    for part in content:
        if part["type"] not in (*TEXT_PARTS, *_ATTACHMENTS):
            raise UnknownShapeError(f"OpenAI's messages have no part of type {part['type']!r}")
    return "\n\n".join(p["text"] if p["type"] in TEXT_PARTS else f"[{p['type']}]" for p in content)


def _is_response(item: dict[str, Any]) -> bool:
    is_responses = item.get("object") == "response" or isinstance(item.get("output"), list)
    return "choices" in item or is_responses


def _response_events(body: Any) -> list[Event]:
    if "choices" not in body:
        return responses.response_events(body)
    # A message in a request's history has no finish reason.
    choices = [{"finish_reason": "stop"} | choice for choice in body["choices"]]
    message = choices[0]["message"]
    if message.get("tool_calls"):
        message = message | {"tool_calls": list(map(_as_function, message["tool_calls"]))}
        choices[0]["message"] = message
    calls = wire.calls_of(message)
    if not (calls or message.keys() & {"content", "refusal"}):
        raise UnknownShapeError("the reply has no content")
    reply = checked_reply(wire.read_reply(body | {"choices": choices}))
    # Where a source has no ids, its results name the tool.
    for request, call in zip(reply.calls, calls, strict=True):
        request.id = call.get("id") or request.tool
    return [reply]


def _as_function(call: dict[str, Any]) -> dict[str, Any]:
    """A custom tool's free text becomes the parameter `input`."""
    if not (custom := call.get("custom")):
        return call
    return call | {"function": {"name": custom["name"], "arguments": {"input": custom["input"]}}}


def _assemble(stream: Iterable[Any]) -> dict[str, Any]:
    events = list(stream)
    if any(str(event.get("type")).startswith("response.") for event in events):
        return responses_wire.assemble(events)
    # The pieces of a custom call add up as a function's do.
    deltas = [
        choice.get("delta") or {} for event in events for choice in event.get("choices") or ()
    ]
    customs = [
        one for delta in deltas for one in delta.get("tool_calls") or () if one.get("custom")
    ]
    for piece in customs:
        piece["function"] = piece["custom"] | {"arguments": piece["custom"].get("input")}
    body = wire.assemble(events)
    for call in body["choices"][0]["message"]["tool_calls"]:
        function = call["function"]
        if any(piece["custom"].get("name") == function["name"] for piece in customs):
            function["arguments"] = {"input": function["arguments"]}
    return body


FORMAT = ChatFormat(message_events, _response_events, _is_response, _assemble, responses.grouped)
