"""Anthropic's Messages API: message lists, requests, responses and streams."""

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

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_UNSPOKEN = ("thinking", "redacted_thinking", "compaction")
_ATTACHMENTS = ("image", "document", "search_result", "container_upload")


def read(paths: Sequence[Path]) -> ImportedData:
    dialect = exchanges.ChatFormat(message_events, _response_events, _is_response, _assemble, _tool)
    return exchanges.read(paths, dialect)


def blocks_of(content: Any) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def message_events(message: Any) -> list[Event]:
    refuse_other_calls(message)
    role = message["role"]
    if role == "assistant":
        return _assistant_events(message)
    if role not in ("user", "system"):
        raise UnknownShapeError(f"Anthropic's messages have no role {role!r}")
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
    reply = Reply(text="")
    events: list[Event] = [reply]
    for block in blocks_of(message["content"]):
        kind = block["type"]
        if kind in _UNSPOKEN:
            continue
        if kind.endswith("_tool_result"):
            events.append(_result(block))
            continue
        if events[-1] is not reply:
            reply.usage = Usage() if message.get("usage") else None
            events.append(reply := Reply(text=""))
        if kind == "text":
            reply.text += block["text"]
        elif kind in _CALLS:
            call = CallRequest(id=block["id"], tool=block["name"], params=block["input"])
            reply.calls = [*reply.calls, call]
        else:
            raise UnknownShapeError(f"a reply has no block of type {kind!r}")
    reply.stop_reason = str(
        message.get("stop_reason") or ("tool_use" if reply.calls else "end_turn")
    )
    reply.stop_detail = (message.get("stop_details") or {}).get("explanation")
    reply.usage = usage_of(message.get("usage"))
    return events


def _result(block: dict[str, Any]) -> Result:
    content = block.get("content", "")
    if isinstance(content, list) and all(part["type"] == "text" for part in content):
        content = "\n".join(part["text"] for part in content)
    has_failed = isinstance(content, dict) and "error_code" in content
    return Result(block["tool_use_id"], content, bool(block.get("is_error")) or has_failed)


def usage_of(usage: Any) -> Usage | None:
    if not usage:
        return None
    return Usage(
        input_tokens=usage.get("input_tokens") or 0,
        output_tokens=usage.get("output_tokens") or 0,
        cache_read_tokens=usage.get("cache_read_input_tokens") or 0,
        cache_write_tokens=usage.get("cache_creation_input_tokens") or 0,
    )


def _is_response(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" and "stop_reason" in item


def _response_events(body: Any) -> list[Event]:
    return message_events(body | {"stop_reason": body["stop_reason"] or "cut off"})


def _assemble(stream: Stream) -> dict[str, Any]:
    body: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = {}
    inputs: dict[int, str] = {}
    for where, event in stream:
        with reading(where):
            match event["type"]:
                case "message_start" if body:
                    raise UnknownShapeError(
                        "a second response starts here; a file holds one stream"
                    )
                case "message_start":
                    body = event["message"]
                case "content_block_start":
                    blocks[event["index"]] = event["content_block"]
                case "content_block_delta" if "text" in event["delta"]:
                    blocks[event["index"]]["text"] += event["delta"]["text"]
                case "content_block_delta" if "partial_json" in event["delta"]:
                    index = event["index"]
                    inputs[index] = inputs.get(index, "") + event["delta"]["partial_json"]
                case "message_delta":
                    counts = {k: v for k, v in event.get("usage", {}).items() if v is not None}
                    body |= event["delta"] | {"usage": body.get("usage", {}) | counts}
                case "error":
                    return body | {"error": event["error"]}
    if "role" not in body:
        raise UnknownShapeError("the stream has no message_start event")
    for index, text in inputs.items():
        blocks[index]["input"] = arguments(text)
    return body | {"content": [*body["content"], *blocks.values()]}


def _tool(declared: Any) -> Tool:
    # A server-side tool has a type and no schema.
    known = {key: declared[key] for key in ("description", "input_schema") if declared.get(key)}
    return Tool(name=declared.get("name") or declared["type"], **known)
