"""A message as a tracer keeps it: in the spelling of any API or framework, or in a mix of them."""

from dataclasses import replace
from typing import Any

from harness.core.trace import CallRequest, Reply, UserMessage
from harness.importers import anthropic, openai, responses
from harness.importers.conversation import Declared, Event, Result, System
from harness.importers.eval_set import snake_cased
from harness.importers.sources import UnknownShapeError, decoded, result_value
from harness.importers.tools import declared_tools
from harness.wire.common import parse_arguments
from harness.wire.tool_definitions import INPUT_KEYS

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
# LangChain's own messages have a type in place of a role.
_LANGCHAIN_TYPES = {"AIMessageChunk": "ai"} | {
    kind: kind for kind in ("human", "ai", "system", "tool")
}
_ITEM_ID = "fc_"
_VERCEL_PARTS = ("tool-call", "tool-result", "reasoning")
_ANTHROPIC_BLOCKS = (
    *("tool_use", "tool_result", "server_tool_use", "mcp_tool_use"),
    *("thinking", "redacted_thinking", "image", "document"),
)
# The Anthropic SDK keeps only the type of a block that holds no text, call or result.
_ANTHROPIC_PARTS = (
    *("image", "document", "search_result", "container_upload", "redacted_thinking"),
    *("compaction", "fallback", "tool_addition", "tool_removal", "mcp_tool_listing"),
)
_IGNORED_PARTS = (
    *("reasoning", "thinking", "blob", "file", "uri", "binary"),
    "Microsoft.Extensions.AI.TextReasoningContent",
    *("image-url", "audio-url", "video-url", "document-url"),
    *(f"anthropic_{kind}" for kind in _ANTHROPIC_PARTS),
)
_IGNORED_GEMINI_PARTS = {"thought", "thought_signature", "inline_data", "file_data"}


def events_of(messages: list[Any]) -> list[Event]:
    """What these messages add to a conversation. Raises UnknownShapeError."""
    events: list[Event] = []
    called: list[CallRequest] = []
    for message in responses.grouped(messages):
        # For LangChain's JavaScript, Langfuse gives a result its tool's name as its role.
        if call := next((call for call in called if call.tool == message.get("role")), None):
            called.remove(call)
            message = message | {"role": "tool", "tool_call_id": call.id}
        for event in _message_events(message):
            last = events[-1] if events else None
            if isinstance(event, Reply) and isinstance(last, Reply) and _has_item_id(event.calls):
                last.calls, last.stop_reason = last.calls + event.calls, event.stop_reason
                called += event.calls
            elif (
                isinstance(event, Result)
                and _has_item_id(called)
                and not str(event.id).startswith(_ITEM_ID)
            ):
                events.append(replace(event, id=called.pop(0).id))
            else:
                events.append(event)
                called = list(event.calls) if isinstance(event, Reply) else called
    return events


def _has_item_id(calls: list[CallRequest]) -> bool:
    """OpenLLMetry makes a message of each Responses item, and drops the id that results name."""
    return bool(calls) and calls[0].id.startswith(_ITEM_ID)


def call_id_of(written: Any) -> str | None:
    """A call's id as text. Microsoft's Agent Framework writes a list."""
    return str(written) if written else None


def _message_events(message: dict[str, Any]) -> list[Event]:
    if "parts" in message:
        is_conventional = all("type" in part for part in message["parts"])
        return _conventional(message) if is_conventional else _gemini(snake_cased(message))
    if "role" not in message and message.get("type") in _LANGCHAIN_TYPES:
        message = message | {"role": _LANGCHAIN_TYPES[message["type"]], "type": "message"}
    if "role" not in message:
        return openai.message_events(message)
    role, content = _ROLES.get(message["role"], message["role"]), message.get("content")
    # Langfuse lists LangChain's tools among the messages.
    is_definition = isinstance(content, dict) and content.keys() & {"function", *INPUT_KEYS}
    if role == "tool" and is_definition and not message.get("tool_call_id"):
        return [Declared(declared_tools(content))]
    parts = content if isinstance(content, list) and not message.get("tool_calls") else []
    if any(isinstance(part, dict) and part.get("type") in _VERCEL_PARTS for part in parts):
        return _conventional({"role": role, "parts": list(map(_from_vercel, parts))})
    # LangChain's calls have `args`, and it keeps those with broken arguments apart.
    listed = [*(message.get("tool_calls") or ()), *(message.get("invalid_tool_calls") or ())]
    listed = listed or (message.get("additional_kwargs") or {}).get("tool_calls") or []
    calls = [one if one.keys() & {"function", "custom"} else _as_openai(one) for one in listed]
    rest = {
        key: value
        for key, value in message.items()
        if key not in ("invalid_tool_calls", "tool_call_chunks")
    }
    if role != "tool" and _are_blocks(blocks := decoded(content)):
        content = blocks
        if any(block["type"] in _ANTHROPIC_BLOCKS for block in blocks):
            return _with_blocks(role, blocks, calls)
    return openai.message_events(rest | {"role": role, "content": content, "tool_calls": calls})


def _as_openai(call: dict[str, Any]) -> dict[str, Any]:
    arguments = next((call[key] for key in ("args", "arguments", "input") if key in call), None)
    name = call["toolName"] if "toolName" in call else call["name"]
    id = call.get("id") or call.get("toolCallId")
    return {"id": id, "function": {"name": name, "arguments": arguments}}


def _from_vercel(part: dict[str, Any]) -> dict[str, Any]:
    """A part of a message of Vercel's AI SDK, as the semantic conventions spell it."""
    if part["type"] == "tool-call":
        call = _as_openai(part)
        return {"type": "tool_call", "id": call["id"]} | dict(call["function"])
    if part["type"] == "tool-result":
        value = part["output"].get("value") if "output" in part else part["result"]
        return {"type": "tool_call_response", "id": part["toolCallId"], "response": value}
    return part | {"content": part.get("text")}


def _are_blocks(content: Any) -> bool:
    if not (isinstance(content, list) and all(isinstance(one, dict) for one in content)):
        return False
    kinds = ("text", "image_url", *_ANTHROPIC_BLOCKS)
    return all("type" in one for one in content) and any(one["type"] in kinds for one in content)


def _with_blocks(role: str, blocks: list[Any], calls: list[Any]) -> list[Event]:
    """A call may be both among Anthropic's blocks and beside them."""
    held = [block for block in blocks if block["type"].endswith("tool_use")]
    for call in calls:
        name, params = call["function"]["name"], parse_arguments(call["function"].get("arguments"))
        if twin := next((one for one in held if call.get("id") in (one["id"], None)), None):
            held.remove(twin)
            # LangChain leaves the input of a streamed block empty.
            twin["input"] = twin.get("input") or params
        else:
            use = {"type": "tool_use", "id": call.get("id") or name, "name": name, "input": params}
            blocks = [*blocks, use]
    return anthropic.message_events({"role": role, "content": blocks})


def _conventional(message: dict[str, Any]) -> list[Event]:
    texts, calls, results = [], [], []
    for part in message["parts"]:
        if part["type"] == "text":
            texts.append(part["content"])
        elif part["type"] == "tool_call":
            calls.append(_call(part, part.get("arguments")))
        elif part["type"] == "tool_call_response":
            value = result_value(part["response"] if "response" in part else part["result"])
            results.append(Result(call_id_of(part.get("id") or part.get("name")), value))
        elif part["type"] not in _IGNORED_PARTS:
            raise UnknownShapeError(f"a GenAI message has no part of type {part['type']!r}")
    return _events(message["role"], texts, calls, results)


def _gemini(content: dict[str, Any]) -> list[Event]:
    texts, calls, results = [], [], []
    for written in content["parts"]:
        part = {key: value for key, value in written.items() if value is not None}
        if call := part.get("function_call"):
            calls.append(_call(call, call.get("args")))
        elif answer := part.get("function_response"):
            results.append(Result(answer.get("id") or answer["name"], answer.get("response")))
        elif "text" in part and not part.get("thought"):
            texts.append(part["text"])
        elif part and not part.keys() & _IGNORED_GEMINI_PARTS:
            raise UnknownShapeError(f"a Gemini message has no part {next(iter(part))!r}")
    return _events(content["role"], texts, calls, results)


def _call(call: dict[str, Any], params: Any) -> CallRequest:
    name = call["name"]
    return CallRequest(
        id=call_id_of(call.get("id")) or name, tool=name, params=parse_arguments(params)
    )


def _events(
    role: str, texts: list[str], calls: list[CallRequest], results: list[Result]
) -> list[Event]:
    text = "\n\n".join(texts)
    if role in ("assistant", "model"):
        reason = "tool_use" if calls else "end_turn"
        return [Reply(text=text, calls=calls, stop_reason=reason), *results]
    if calls or role not in ("system", "developer", "user", "tool"):
        raise UnknownShapeError(f"a message of role {role!r} is not known in this form")
    if role in ("system", "developer"):
        return [System(text)]
    return [*results] or [UserMessage(text=text)]
