"""The ways in which a span's attributes spell a model's request and its reply."""

import json
from dataclasses import dataclass
from typing import Any

from harness.core.lazy_regex import lazy_regex
from harness.core.trace import Reply, Usage
from harness.importers import anthropic, openai
from harness.importers.conversation import Declared, Event, System
from harness.importers.endings import set_stop_reason
from harness.importers.eval_set import snake_cased
from harness.importers.messages import events_of
from harness.importers.sources import UnknownShapeError, decoded
from harness.importers.spans import LANGFUSE, Span
from harness.importers.tools import declared_tools
from harness.wire.openai import read_usage
from harness.wire.responses import read_usage as read_responses_usage

_ADK = "gcp.vertex.agent."
# OpenLIT writes all messages as one text, without their calls.
_JOINED_MESSAGES = lazy_regex("(system|developer|user): ")
_HISTORY_KEYS = ("messages", "input", "contents", "prompt")
_REDACTED = "__REDACTED__"

Attributes = dict[str, Any]
# The events of the request and of the response, and why the model stopped.
_Decoded = tuple[list[Event], list[Event], Any]


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request to a model, with its response where the span holds one."""

    request: list[Event]
    response: list[Event]


def exchange_of(span: Span) -> Exchange | None:
    """The request and response in a span's attributes. None where it holds no messages."""
    attributes = span.attributes
    if not (found := _decoded(span)):
        return None
    request, response, finish = found
    if replies := [event for event in response if isinstance(event, Reply)]:
        replies[-1].usage = replies[-1].usage or _usage(attributes)
        set_stop_reason(replies[-1], span, finish)
    tools = [
        attributes.get("gen_ai.tool.definitions"),
        *_unflattened(attributes, "llm.request.functions."),
        *(tool.get("tool.json_schema") for tool in _unflattened(attributes, "llm.tools.")),
    ]
    declared = declared_tools([tool for tool in tools if tool != _REDACTED])
    return Exchange([Declared(declared), *request], response)


def _decoded(span: Span) -> _Decoded | None:
    attributes = span.attributes
    if attributes.get("gen_ai.operation.name") in ("execute_tool", "embeddings"):
        return None
    if attributes.keys() & {"gen_ai.input.messages", "gen_ai.output.messages"}:
        return _conventional(attributes)
    if _structured(attributes.get(f"{_ADK}llm_request")):
        return _adk(attributes)
    # Langfuse keeps OpenInference's own record beside its copy, which can be any function's input.
    has_own_record = "llm.input_messages.0.message.role" in attributes
    if attributes.get(f"{LANGFUSE}type") == "generation" and not has_own_record:
        sent, received = (decoded(attributes.get(LANGFUSE + side)) for side in ("input", "output"))
        is_joined = isinstance(sent, str) and _JOINED_MESSAGES.match(sent)
        return (
            None
            if is_joined or not (sent or received)
            else (_request(sent), _response(received), None)
        )
    if attributes.get("openinference.span.kind") == "LLM":
        sent, received = (decoded(attributes.get(f"{side}.value")) for side in ("input", "output"))
        # The bodies are whole, where the flattened messages can be cut short.
        if _is_request_body(sent) and _is_body(received):
            return _request(sent), _response(received), None
    flattened = _indexed(attributes) or _openinference(attributes)
    if flattened and span.has_lost_attributes:
        raise UnknownShapeError(
            "the span lost some of its attributes; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"
        )
    return flattened


def _structured(value: Any) -> Any:
    """Exporters that cannot nest attributes send JSON text."""
    return json.loads(value) if isinstance(value, str) else value


def _usage(attributes: Attributes) -> Usage | None:
    if counts := decoded(attributes.get(f"{LANGFUSE}usage_details")):
        # ClickHouse, which Langfuse exports from, writes 64-bit integers as text.
        counts = {k: int(v) if str(v).isdecimal() else v for k, v in counts.items()}
        return read_usage(counts) or read_responses_usage(counts) or _langfuse_usage(counts)

    def count(*names: str) -> int | None:
        keys = (
            f"{group}.{name}" for group in ("gen_ai.usage", "llm.token_count") for name in names
        )
        return next((int(attributes[key]) for key in keys if attributes.get(key) is not None), None)

    sent = count("input_tokens", "prompt_tokens", "prompt")
    received = count("output_tokens", "completion_tokens", "completion")
    if sent is None or received is None:
        return None
    read = count("cache_read.input_tokens", "cache_read_input_tokens", "prompt_details.cache_read")
    written = count(
        *("cache_write.input_tokens", "cache_creation.input_tokens"),
        *("cache_creation_input_tokens", "prompt_details.cache_write"),
    )
    return Usage.including_cache(sent, received, read or 0, written or 0)


def _langfuse_usage(counts: dict[str, Any]) -> Usage | None:
    """Langfuse counts each token under one name, such as input_cached_tokens."""
    if counts.get("input") is None or counts.get("output") is None:
        return None

    def total(*words: str) -> int:
        return sum(count or 0 for name, count in counts.items() if any(w in name for w in words))

    return Usage(
        input_tokens=counts["input"],
        output_tokens=total("output"),
        cache_read_tokens=total("cache_read", "cached"),
        cache_write_tokens=total("cache_creation", "cache_write"),
    )


def _one_choice(messages: list[Any]) -> list[Event]:
    if len(messages) > 1:
        raise UnknownShapeError("the span has several replies; only one a request can be imported")
    return events_of([{"role": "assistant"} | message for message in messages])


def _conventional(attributes: Attributes) -> _Decoded:
    """The semantic conventions' `gen_ai.input.messages` and `gen_ai.output.messages`."""
    inputs = _structured(attributes.get("gen_ai.input.messages", []))
    outputs = _structured(attributes.get("gen_ai.output.messages", []))
    if system := decoded(attributes.get("gen_ai.system_instructions")):
        parts = [{"type": "text", "content": system}] if isinstance(system, str) else system
        inputs = [{"role": "system", "parts": parts}, *inputs]
    # A span that is too long loses the parts of its oldest messages.
    inputs = [message for message in inputs if message.get("parts") != []]
    finish = outputs[0].get("finish_reason") if outputs else None
    return events_of(inputs), _one_choice(outputs), finish


def _adk(attributes: Attributes) -> _Decoded:
    """Google's Agent Development Kit, which keeps Gemini's request and response."""
    request = _structured(attributes[f"{_ADK}llm_request"])
    response = snake_cased(_structured(attributes.get(f"{_ADK}llm_response", {})))
    system = request.get("config", {}).get("system_instruction")
    events: list[Event] = [System(system)] if isinstance(system, str) else []
    events += events_of([{"parts": []} | content for content in request["contents"]])
    output = _one_choice([{"parts": []} | response["content"]] if "content" in response else [])
    return events, output, response.get("error_code") or response.get("finish_reason")


def _indexed(attributes: Attributes) -> _Decoded | None:
    """OpenLLMetry's `gen_ai.prompt.0.role`: messages, flattened."""

    def messages(prefix: str) -> list[Attributes]:
        return [
            {key: value for key, value in flat.items() if not key.startswith("tool_calls.")}
            | {"tool_calls": _unflattened(flat, "tool_calls.")}
            for flat in _unflattened(attributes, prefix)
        ]

    inputs, outputs = messages("gen_ai.prompt."), messages("gen_ai.completion.")
    if not any(one.get("content") or one["tool_calls"] for one in inputs + outputs):
        return None
    outputs = [message for message in outputs if message.get("role") != "thinking"]
    finish = outputs[0].get("finish_reason") if outputs else None
    return events_of(inputs), _one_choice(outputs), finish


def _openinference(attributes: Attributes) -> _Decoded | None:
    """OpenInference's `llm.input_messages.0.message.role`."""
    inputs, outputs = (_unflattened(attributes, f"llm.{s}_messages.") for s in ("input", "output"))
    if not inputs or any(_REDACTED in flat.values() for flat in inputs + outputs):
        return None
    # A reply of the Responses API is a message for each of its items.
    merged = [_openinference_message(flat) for flat in outputs]
    text = "".join(message["content"] for message in merged)
    calls = [call for message in merged for call in message["tool_calls"]]
    if not calls and (legacy := decoded(attributes.get("llm.function_call"))):
        calls = [legacy]
    output = _one_choice([{"content": text, "tool_calls": calls}] if merged else [])
    return events_of(list(map(_openinference_message, inputs))), output, None


def _openinference_message(flat: Attributes) -> Attributes:
    parts = _unflattened(flat, "message.contents.")
    texts = [
        part["message_content.text"]
        for part in parts
        if "message_content.text" in part and part.get("message_content.type") in ("text", None)
    ]
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call["tool_call.function.name"],
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in _unflattened(flat, "message.tool_calls.")
        or [part for part in parts if "tool_call.function.name" in part]
    ]
    if name := flat.get("message.function_call_name"):
        calls.append({"name": name, "arguments": flat.get("message.function_call_arguments_json")})
    return {
        "role": "tool" if "message.tool_call_id" in flat else flat["message.role"],
        "content": flat.get("message.content") or "\n\n".join(texts),
        "name": flat.get("message.name"),
        "tool_call_id": flat.get("message.tool_call_id"),
        "tool_calls": calls,
    }


def _request(sent: Any) -> list[Event]:
    """A request's body, or as much of it as was kept: its messages, or its one text."""
    if not isinstance(sent, dict) or "role" in sent:
        sent = {"messages": [sent] if isinstance(sent, dict) else sent or []}
    if not (key := next((key for key in _HISTORY_KEYS if key in sent), None)):
        raise UnknownShapeError("the input is not a model's messages")
    messages = sent[key]
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if system := sent.get("system") or sent.get("instructions"):
        messages = [{"role": "system", "content": system}, *messages]
    tools = declared_tools(sent.get("tools") or sent.get("functions"))
    return [Declared(tools), *events_of(messages)]


def _is_request_body(sent: Any) -> bool:
    """Some frameworks keep only how Python prints each message."""
    if not isinstance(sent, dict) or not sent.keys() & {"messages", "input"}:
        return False
    return all(isinstance(message, dict) for message in sent.get("messages") or ())


def _is_body(value: Any) -> bool:
    return isinstance(value, dict) and any(one.is_response(value) for one in _APIS)


_APIS = (anthropic.FORMAT, openai.FORMAT)


def _response(received: Any) -> list[Event]:
    """A response's body, or as much of it as was kept: a message, items, blocks or text."""
    if received is None:
        return []
    if _is_body(received):
        return next(api for api in _APIS if api.is_response(received)).response(received)
    if isinstance(received, dict) and "candidates" in received:
        return _one_choice([{"parts": []} | one["content"] for one in received["candidates"]])
    if isinstance(received, dict) and isinstance(received.get("message"), dict):
        received = received["message"]
    items = received if isinstance(received, list) else [received]
    if not all(isinstance(item, dict) for item in items):
        text = received if isinstance(received, str) else json.dumps(received)
        return [Reply(text=text)]
    if items and all(item.get("type") in ("text", "tool_use", "thinking") for item in items):
        return _one_choice([{"content": items}])
    if items and all("toolName" in item for item in items):
        return _one_choice([{"content": [{"type": "tool-call"} | item for item in items]}])
    if all("type" in item for item in items):
        return events_of(items)
    # With no role, only a known key says that this is a message and not one that hides calls.
    if not all(item.keys() & {"content", "tool_calls", "function_call", "parts"} for item in items):
        raise UnknownShapeError("the output is not a model's message")
    return _one_choice(items)


def _unflattened(flat: Attributes, prefix: str) -> list[Attributes]:
    items: dict[int, Attributes] = {}
    for key, value in flat.items():
        if key.startswith(prefix):
            index, _, rest = key.removeprefix(prefix).partition(".")
            if index.isdecimal():
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
