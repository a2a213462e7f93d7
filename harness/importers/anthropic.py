"""Anthropic's Messages API: message lists, requests, responses and streams."""

from itertools import groupby
from typing import Any

from harness.core.trace import Reply, Usage, UserMessage
from harness.importers.conversation import Declared, Event, Result, System
from harness.importers.exchanges import ChatFormat
from harness.importers.sources import UnknownShapeError, checked_reply, result_value
from harness.importers.tools import declared_tools
from harness.wire import anthropic as wire
from harness.wire.common import CUT_OFF, blocks_of, unknown_call_keys

_ATTACHMENTS = ("image", "document", "search_result", "container_upload")
_TOOL_CHANGES = ("tool_addition", "tool_removal")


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
    changes = [block["tool"] for block in blocks if block["type"] == "tool_addition"]
    added: list[Event] = [Declared(declared_tools(one.get("definition"))) for one in changes]
    said = [block for block in blocks if block["type"] not in _TOOL_CHANGES]
    results: list[Event] = [_result(block) for block in said if block["type"] == "tool_result"]
    text = "\n\n".join(_user_text(block) for block in said if block["type"] != "tool_result")
    if role == "system":
        return [*added, System(text)]
    if blocks and not said:
        return added
    # Text beside results is a reminder within the turn, not a new turn.
    return added + (results or [UserMessage(text=text)])


def _user_text(block: dict[str, Any]) -> Any:
    if block["type"] in _ATTACHMENTS:
        return f"[{block['type']}]"
    if block["type"] != "text":
        raise UnknownShapeError(f"a user's message has no block of type {block['type']!r}")
    return block["text"]


def _assistant_events(message: dict[str, Any]) -> list[Event]:
    """A server-side tool's result sits inside the message, and what follows it is a later step."""
    written = blocks_of(message["content"])
    # The calls of a model that then declined, and gave way to a fallback, are never run.
    hand_over = max((i for i, one in enumerate(written) if one["type"] == "fallback"), default=0)
    blocks = [
        block | {"type": "tool_use"} if block["type"] in wire.SERVER_CALLS else block
        for index, block in enumerate(written)
        if index >= hand_over or block["type"] != "tool_use"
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
    content = result_value(block.get("content") or "")
    has_failed = isinstance(content, dict) and "error_code" in content
    return Result(block["tool_use_id"], content, bool(block.get("is_error")) or has_failed)


def _response_events(body: Any) -> list[Event]:
    return message_events(body | {"stop_reason": body["stop_reason"] or CUT_OFF})


def _is_response(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" and "stop_reason" in item


FORMAT = ChatFormat(message_events, _response_events, _is_response, wire.assemble)
