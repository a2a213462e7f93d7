"""Anthropic's Messages API: message lists, requests, responses and streams."""

from itertools import groupby
from typing import Any

from harness.core.suite import Tool
from harness.core.trace import Reply, Usage, UserMessage
from harness.importers.conversation import Event, Result, System
from harness.importers.exchanges import ChatFormat
from harness.importers.sources import UnknownShapeError, checked_reply
from harness.wire import anthropic as wire
from harness.wire.common import CUT_OFF, unknown_call_keys

_ATTACHMENTS = ("image", "document", "search_result", "container_upload")


def blocks_of(content: Any) -> list[dict[str, Any]]:
    """A message's content as a list of blocks, which plain text is short for."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def message_events(message: Any) -> list[Event]:
    """What one message adds to a conversation. Raises UnknownShapeError."""
    role = message["role"]
    if role == "assistant":
        return _assistant_events(message)
    if role not in ("user", "system"):
        raise UnknownShapeError(f"Anthropic's messages have no role {role!r}")
    if unknown := unknown_call_keys(message):
        raise UnknownShapeError(f"a message of this format does not have {unknown[0]}")
    blocks = blocks_of(message["content"])
    results: list[Event] = [_result(block) for block in blocks if block["type"] == "tool_result"]
    text = "\n\n".join(_user_text(block) for block in blocks if block["type"] != "tool_result")
    if role == "system":
        return [System(text)]
    # Text beside results is a reminder within the turn, not a new turn.
    return results or [UserMessage(text=text)]


def _user_text(block: dict[str, Any]) -> Any:
    if block["type"] in _ATTACHMENTS:
        return f"[{block['type']}]"
    if block["type"] != "text":
        raise UnknownShapeError(f"a user's message has no block of type {block['type']!r}")
    return block["text"]


def _assistant_events(message: dict[str, Any]) -> list[Event]:
    """A server-side tool's result sits inside the message, and what follows it is a later step."""
    blocks = [
        block | {"type": "tool_use"} if block["type"] in wire.SERVER_CALLS else block
        for block in blocks_of(message["content"])
    ]
    events: list[Event] = []
    for are_results, run in groupby(blocks, wire.is_server_result):
        part = list(run)
        events += map(_result, part) if are_results else [_reply(message, part)]
    *earlier, last = [one for one in events if isinstance(one, Reply)] or [_reply(message, [])]
    for reply in earlier:
        reply.stop_reason, reply.usage = "tool_use", reply.usage and Usage()
    return events or [last]


def _reply(message: dict[str, Any], blocks: list[dict[str, Any]]) -> Reply:
    # A message in a request's history has no stop reason.
    implied = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    stop_reason = message.get("stop_reason") or implied
    return checked_reply(wire.read_reply(message | {"content": blocks, "stop_reason": stop_reason}))


def _result(block: dict[str, Any]) -> Result:
    content = block.get("content", "")
    if isinstance(content, list) and all(part["type"] == "text" for part in content):
        content = "\n".join(part["text"] for part in content)
    has_failed = isinstance(content, dict) and "error_code" in content
    return Result(block["tool_use_id"], content, bool(block.get("is_error")) or has_failed)


def _response_events(body: Any) -> list[Event]:
    return message_events(body | {"stop_reason": body["stop_reason"] or CUT_OFF})


def _tool(declared: Any) -> Tool:
    # A server-side tool has a type and no schema.
    known = {key: declared[key] for key in ("description", "input_schema") if declared.get(key)}
    return Tool(name=declared.get("name") or declared["type"], **known)


def _is_response(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" and "stop_reason" in item


FORMAT = ChatFormat(message_events, _response_events, _is_response, wire.assemble, _tool)
