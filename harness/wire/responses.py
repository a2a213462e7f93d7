"""A conversation as OpenAI's Responses API writes it."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from harness.config.project import NamedModel
from harness.core.model import ChatConfig
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.wire import openai
from harness.wire.common import CUT_OFF, Json, blocks_of, parse_arguments, unless_unreadable

HISTORY = "input"
PATH = "/responses"
LIMIT_HEADER = openai.LIMIT_HEADER
# Calls that the server answers itself, in the same item or in one that follows.
SERVER_CALLS = (
    *("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call"),
    *("mcp_call", "tool_search_call", "clock_call", "video_metadata_call", "video_read_call"),
    "program",
)
CLIENT_CALLS = (
    *("function_call", "custom_tool_call", "mcp_approval_request"),
    *("computer_call", "shell_call", "local_shell_call", "apply_patch_call"),
)
# Items that hold no call and no words of the user's or the model's.
IGNORED_ITEMS = (
    *("reasoning", "reasoning_deadline", "current_time_reminder", "configuration_update"),
    *("compaction", "compaction_trigger", "mcp_list_tools", "additional_tools"),
)
_KNOWN_ITEMS = ("message", *CLIENT_CALLS, *SERVER_CALLS, *IGNORED_ITEMS)
_TEXT_PARTS = ("output_text", "input_text", "text")
_INCOMPLETE = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
# What a built-in tool's item holds besides its arguments.
_NOT_ARGUMENTS = (
    *("type", "id", "call_id", "status", "caller", "created_by", "execution", "fingerprint"),
    *("output", "outputs", "result", "results", "error", "pending_safety_checks"),
)


def request(model_id: str, config: ChatConfig, options: NamedModel) -> Json:
    """All of a request that stays the same in a conversation."""
    # Here `strict` is on unless it is turned off, and it hides the very mistakes being tested.
    tools = [
        {"type": "function", "name": tool.name, "description": tool.description}
        | {"parameters": tool.input_schema, "strict": False}
        for tool in config.tools
    ]
    optional = {
        "instructions": config.system.strip() and config.system,
        "tools": tools,
        "tool_choice": tools and openai.tool_choice_of(options),
        "reasoning": options.effort and {"effort": options.effort},
        "stream": options.stream,
    }
    # Nothing is kept at the server, so reasoning comes back sealed, to be sent with the history.
    body = {"model": model_id, "max_output_tokens": config.max_tokens, "store": False}
    body["include"] = ["reasoning.encrypted_content"]
    return body | {name: value for name, value in optional.items() if value}


def messages(history: Sequence[Message]) -> list[Json]:
    """A stretch of history, as a request holds it."""
    return [item for message in history for item in _items(message)]


def _items(message: Message) -> list[Json]:
    if isinstance(message, UserMessage):
        return [{"role": "user", "content": message.text}]
    if isinstance(message, ToolAnswer):
        output = {"call_id": message.id, "output": message.call.answer}
        return [{"type": "function_call_output", **output}]
    if isinstance(message.raw, list):
        items = list(message.raw)
    else:
        items = [{"role": "assistant", "content": message.text}] if message.text else []
        items += [
            {"type": "function_call", "call_id": call.id, "name": call.tool}
            | {"arguments": json.dumps(call.params)}
            for call in message.calls
        ]
    # The API refuses reasoning that leads to nothing.
    while items and kind_of(items[-1]) == "reasoning":
        items.pop()
    return list(map(_accepted, items))


def _accepted(item: Json) -> Json:
    """Local servers parse the history, and refuse broken arguments that they gave out."""
    is_call = kind_of(item) == "function_call"
    is_broken = is_call and not isinstance(parse_arguments(item.get("arguments")), dict)
    return item | {"arguments": "{}"} if is_broken else item


def assemble(events: Iterable[Json]) -> Json:
    """The body that a stream adds up to, as far as it goes."""
    body: Json = {}
    items: dict[int, Json] = {}
    for event in events:
        kind = event["type"]
        if kind == "response.created" and body:
            raise ValueError("a second response starts in the same stream")
        if kind == "error":
            body["error"] = event.get("error") or {k: event.get(k) for k in ("code", "message")}
        elif kind == "response.output_item.done":
            items[event["output_index"]] = event["item"]
        elif "response" in event:
            body |= {key: value for key, value in event["response"].items() if value}
            body["status"] = kind.removeprefix("response.") if kind in _LAST_EVENTS else None
    # Some servers leave the output out of the last event.
    return {"status": None, "output": [items[index] for index in sorted(items)]} | body


def read_reply(body: Json) -> Reply:
    """The reply in a response's body."""
    items = body["output"]
    if not isinstance(items, list):
        raise TypeError("output is not a list")
    said = [blocks_of(item["content"]) for item in items if kind_of(item) == "message"]
    parts = [part for message in said for part in message]
    texts = ("".join(p["text"] for p in message if p["type"] in _TEXT_PARTS) for message in said)
    calls = [call_request(item) for item in items if kind_of(item) in CLIENT_CALLS]
    refusal = " ".join(part["refusal"] for part in parts if part["type"] == "refusal")
    reply = Reply(
        text="\n\n".join(filter(None, texts)),
        calls=calls,
        stop_reason="refusal" if refusal else _stop_reason(body, bool(calls)),
        stop_detail=refusal or None,
        usage=read_usage(body.get("usage") or {}),
        raw=items,
    )
    unknown = [
        f"an item of type {kind_of(item)!r}"
        for item in items
        if kind_of(item) not in _KNOWN_ITEMS and not is_result(item)
    ]
    known_parts = (*_TEXT_PARTS, "refusal")
    unknown += [f"a part of type {p['type']!r}" for p in parts if p["type"] not in known_parts]
    return unless_unreadable(reply, unknown)


def kind_of(item: Json) -> Any:
    """An item's type, which a message may leave out."""
    return item.get("type") or "message"


def is_result(item: Json) -> bool:
    """Whether an item answers a call."""
    return bool(kind_of(item).endswith("_output"))


def call_request(item: Json) -> CallRequest:
    """The call in an item. A built-in tool is named after its type: `web_search`, `shell`."""
    kind = item["type"]
    if kind == "custom_tool_call":
        params = {"input": item["input"]}
    elif "arguments" in item or kind == "function_call":
        params = parse_arguments(item.get("arguments"))
    else:
        params = {k: v for k, v in item.items() if k not in _NOT_ARGUMENTS and v is not None}
    is_named = kind.startswith(("function", "custom", "mcp"))
    return CallRequest(
        id=item.get("call_id") or item["id"],
        tool=item["name"] if is_named else kind.removesuffix("_call"),
        params=params,
    )


def read_usage(counts: Json) -> Usage | None:
    """The API's token counts as a Usage. None where a count is missing."""
    if counts.get("input_tokens") is None or counts.get("output_tokens") is None:
        return None
    details = counts.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage.including_cache(counts["input_tokens"], counts["output_tokens"], read, written)


def _stop_reason(body: Json, has_calls: bool) -> str:
    status = body.get("status")
    if status == "completed":
        return "tool_use" if has_calls else "end_turn"
    if status == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason")
        return _INCOMPLETE.get(reason, reason) if reason else CUT_OFF
    return CUT_OFF if status in (None, "queued", "in_progress") else status
