"""A conversation as the Messages API writes it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from harness.config.project import NamedModel
from harness.core.lazy_regex import lazy_regex
from harness.core.model import ChatConfig
from harness.core.trace import CallRequest, Message, Reply, ToolAnswer, Usage, UserMessage
from harness.wire.common import CUT_OFF, Json, parse_arguments, unknown_call_keys, unless_unreadable

# A longer reply may take over ten minutes, for which the API asks that it be streamed.
LONGEST_UNSTREAMED = 21_333
_CACHED = {"cache_control": {"type": "ephemeral"}}
# Models that write their notes before a call as thinking, which is empty unless it is asked for.
_WRITES_UPDATES = lazy_regex(r"claude-((fable|mythos)-|(opus|sonnet)-(5-[5-9]\b|[6-9]))")
UPDATES_BETA = "thinking-display-updates-2026-08-18"

HISTORY = "messages"
PATH = "/v1/messages"
LIMIT_HEADER = "anthropic-ratelimit-{kind}-{part}"
# Calls that the server answers itself, in the same message.
SERVER_CALLS = ("server_tool_use", "mcp_tool_use")
_IGNORED_BLOCKS = ("thinking", "redacted_thinking", "compaction", "fallback", "mcp_tool_listing")
_KNOWN_BLOCKS = ("text", "tool_use", "container_upload", *SERVER_CALLS, *_IGNORED_BLOCKS)


def request(model_id: str, config: ChatConfig, options: NamedModel) -> Json:
    """All of a request that stays the same in a conversation."""
    system: list[Json] = [{"type": "text", "text": config.system}] if config.system.strip() else []
    tools: list[Json] = [tool.offered() for tool in config.tools]
    choice = options.tool_choice
    needs_stream = config.max_tokens > LONGEST_UNSTREAMED
    optional = {
        "system": system,
        "tools": tools,
        "thinking": thinking_of(model_id, options),
        "tool_choice": tools and ({"type": choice} if isinstance(choice, str) else choice),
        "output_config": options.effort and {"effort": options.effort},
        "stream": needs_stream if options.stream is None else options.stream,
    }
    body = {"model": model_id, "max_tokens": config.max_tokens}
    body |= {name: value for name, value in optional.items() if value}
    if not options.cache:
        return body
    # One mark ends what all cases share; the one on the request moves with the conversation.
    if shared := tools + system:
        shared[-1].update(_CACHED)
    return body | _CACHED


def messages(history: Sequence[Message]) -> list[Json]:
    """A stretch of history, as a request holds it."""
    messages: list[Json] = []
    for is_reply, run in groupby(history, key=lambda message: isinstance(message, Reply)):
        # The API refuses an empty message, and joins the user's two on either side of one.
        if blocks := [block for message in run for block in _blocks(message)]:
            messages.append({"role": "assistant" if is_reply else "user", "content": blocks})
    return messages


def defaults_to_updates(model_id: str, options: NamedModel) -> bool:
    """Whether progress updates are asked for by default, the user having chosen no display."""
    return options.thinking in (None, "adaptive") and writes_updates(model_id)


def thinking_of(model_id: str, options: NamedModel) -> Json | None:
    """The request's `thinking` object, from a type, a token budget or a whole table."""
    if defaults_to_updates(model_id, options):
        return {"type": "adaptive", "display": "updates"}
    if isinstance(options.thinking, str):
        return {"type": options.thinking}
    if isinstance(options.thinking, int):
        return {"type": "enabled", "budget_tokens": options.thinking}
    return options.thinking


def writes_updates(model_id: str) -> bool:
    """Whether this model's notes to the user come as thinking blocks, where others' are text."""
    return bool(_WRITES_UPDATES.search(model_id))


def with_updates(reply: Reply) -> Reply:
    """For a request that asked for progress updates: all thinking that has text was said aloud."""
    if any(block["type"] == "thinking" and block.get("thinking") for block in reply.raw):
        said = (b.get(b["type"]) for b in reply.raw if b["type"] in ("text", "thinking"))
        reply.text = "\n\n".join(filter(None, said))
    return reply


def _blocks(message: Message) -> list[Json]:
    if isinstance(message, UserMessage):
        return [{"type": "text", "text": message.text}]
    if isinstance(message, ToolAnswer):
        result: Json = {"type": "tool_result", "tool_use_id": message.id}
        if message.call.error is None:
            return [result | {"content": message.call.answer}]
        return [result | {"content": message.call.error or "Error", "is_error": True}]
    blocks = message.raw
    if not isinstance(blocks, list):
        blocks = [{"type": "text", "text": message.text}] + [
            {"type": "tool_use", "id": call.id, "name": call.tool, "input": call.params}
            for call in message.calls
        ]
    kept = [_accepted(one) for one in blocks if one["type"] != "text" or one["text"].strip()]
    # The API refuses a message that ends in thinking.
    while kept and kept[-1]["type"] in ("thinking", "redacted_thinking"):
        kept.pop()
    return kept


def _accepted(block: Json) -> Json:
    """A server can hand out arguments that are no object, and will not take them back."""
    if block["type"] == "tool_use" and not isinstance(block["input"], dict):
        return block | {"input": {}}
    return block


def read_reply(body: Json) -> Reply:
    """The reply in a response's body, or in an assistant's message."""
    blocks = body["content"]
    if not isinstance(blocks, list):
        raise TypeError("content is not a list")
    details = body.get("stop_details") or {}
    reply = Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=[
            CallRequest(id=block["id"], tool=block["name"], params=block["input"])
            for block in blocks
            if block["type"] == "tool_use"
        ],
        stop_reason=body["stop_reason"] or CUT_OFF,
        stop_detail=details.get("explanation") or details.get("category"),
        usage=read_usage(body.get("usage") or {}),
        raw=blocks,
    )
    unknown = [
        f"a block of type {block['type']!r}"
        for block in blocks
        if block["type"] not in _KNOWN_BLOCKS and not is_server_result(block)
    ]
    return unless_unreadable(reply, unknown + unknown_call_keys(body))


def is_server_result(block: Json) -> bool:
    """Whether a block of a reply answers one of its SERVER_CALLS."""
    return bool(block["type"].endswith("_tool_result"))


def read_usage(counts: Json) -> Usage | None:
    """The API's token counts as a Usage. None where a count is missing."""
    if counts.get("input_tokens") is None or counts.get("output_tokens") is None:
        return None
    return Usage(
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cache_read_tokens=counts.get("cache_read_input_tokens") or 0,
        cache_write_tokens=counts.get("cache_creation_input_tokens") or 0,
    )


def assemble(events: Iterable[Json]) -> Json:
    """The body that a stream adds up to. Unlike the SDK, this never mends a call's arguments."""
    message: Json = {}
    usage: Json = {}
    blocks: list[tuple[Json, list[Json]]] = []
    deltas: dict[int, list[Json]] = {}
    for event in events:
        match event["type"]:
            case "message_start" if message:
                raise ValueError("a second response starts in the same stream")
            case "message_start":
                message = dict(event["message"])
                usage |= message.get("usage") or {}
                blocks = [(block, []) for block in message.get("content") or ()]
            case "content_block_start":
                blocks.append((event["content_block"], []))
                deltas[event["index"]] = blocks[-1][1]
            case "content_block_delta":
                deltas[event["index"]].append(event["delta"])
            case "message_delta":
                message |= event["delta"]
                usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
            case "error":
                message["error"] = event["error"]
    content = [_completed(*block) for block in blocks]
    return {"stop_reason": None} | message | {"content": content, "usage": usage}


def _completed(start: Json, deltas: list[Json]) -> Json:
    def pieces(field: str) -> list[Any]:
        return [delta[field] for delta in deltas if field in delta]

    block = dict(start)
    for field in ("text", "thinking", "signature"):
        if parts := pieces(field):
            block[field] = (block.get(field) or "") + "".join(parts)
    if citations := pieces("citation"):
        block["citations"] = citations
    if arguments := "".join(pieces("partial_json")):
        block["input"] = parse_arguments(arguments)
    elif block["type"] == "tool_use":
        block.setdefault("input", {})
    return block
