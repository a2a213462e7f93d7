"""The three ways in which a span's attributes spell a model's request and its reply."""

import json
from dataclasses import dataclass
from typing import Any

from harness.core.trace import CallRequest, Reply, Usage, UserMessage
from harness.importers import openai
from harness.importers.conversation import Event, Result, System
from harness.importers.sources import UnknownShapeError, decoded
from harness.wire.common import parse_arguments
from harness.wire.openai import STOP_REASONS

_STOP_REASONS = STOP_REASONS | {"tool_call": "tool_use"}
_ADK = "gcp.vertex.agent."
_IGNORED_PARTS = ("reasoning", "blob", "file", "uri")
_IGNORED_ADK_PARTS = {"thought", "thought_signature", "inline_data", "file_data"}


@dataclass(frozen=True, slots=True)
class Exchange:
    """One request to a model, with its reply where the span holds one."""

    request: list[Event]
    reply: Reply | None


def exchange_of(attributes: dict[str, Any]) -> Exchange | None:
    """The request and reply in a span's attributes. None where it holds no messages."""
    if attributes.get("gen_ai.operation.name") in ("execute_tool", "embeddings"):
        return None
    if attributes.keys() & {"gen_ai.input.messages", "gen_ai.output.messages"}:
        request, output, finish = _conventional(attributes)
    elif _structured(attributes.get(f"{_ADK}llm_request")):
        request, output, finish = _adk(attributes)
    elif any(key.startswith(("gen_ai.prompt.0.", "gen_ai.completion.0.")) for key in attributes):
        request, output, finish = _indexed(attributes)
    else:
        return None
    replies = [event for event in output if isinstance(event, Reply)]
    if len(replies) > 1:
        raise UnknownShapeError("the span has several replies; only one a request can be imported")
    for reply in replies:
        if not finish:
            reasons = decoded(attributes.get("gen_ai.response.finish_reasons", []))
            finish = reasons if isinstance(reasons, str) else next(iter(reasons), None)
        if finish:
            reply.stop_reason = _STOP_REASONS.get(finish.lower(), finish.lower())
        reply.usage = _usage(attributes)
    return Exchange(request, next(iter(replies), None))


def _structured(value: Any) -> Any:
    """Exporters that cannot nest attributes send JSON text."""
    return json.loads(value) if isinstance(value, str) else value


def _usage(attributes: dict[str, Any]) -> Usage | None:
    def count(*names: str) -> int | None:
        found = (attributes.get(f"gen_ai.usage.{name}") for name in names)
        return next((int(value) for value in found if value is not None), None)

    sent = count("input_tokens", "prompt_tokens")
    received = count("output_tokens", "completion_tokens")
    if sent is None or received is None:
        return None
    read = count("cache_read.input_tokens", "cache_read_input_tokens") or 0
    written = count("cache_creation.input_tokens", "cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=max(sent - read - written, 0),
        output_tokens=received,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )


_Decoded = tuple[list[Event], list[Event], Any]


def _conventional(attributes: dict[str, Any]) -> _Decoded:
    """The semantic conventions' `gen_ai.input.messages` and `gen_ai.output.messages`."""
    inputs = _structured(attributes.get("gen_ai.input.messages", []))
    outputs = _structured(attributes.get("gen_ai.output.messages", []))
    if system := decoded(attributes.get("gen_ai.system_instructions")):
        parts = [{"type": "text", "content": system}] if isinstance(system, str) else system
        inputs = [{"role": "system", "parts": parts}, *inputs]
    return (
        [event for message in inputs for event in _conventional_events(message)],
        [event for message in outputs for event in _conventional_events(message)],
        outputs[0].get("finish_reason") if outputs else None,
    )


def _conventional_events(message: dict[str, Any]) -> list[Event]:
    texts, calls, results = [], [], []
    for part in message["parts"]:
        if part["type"] == "text":
            texts.append(part["content"])
        elif part["type"] == "tool_call":
            calls.append(_call(part, part.get("arguments")))
        elif part["type"] == "tool_call_response":
            value = part["response"] if "response" in part else part["result"]
            results.append(Result(part.get("id") or part["name"], value))
        elif part["type"] not in _IGNORED_PARTS:
            raise UnknownShapeError(f"a GenAI message has no part of type {part['type']!r}")
    return _events(message["role"], texts, calls, results)


def _adk(attributes: dict[str, Any]) -> _Decoded:
    """Google's Agent Development Kit, which keeps Gemini's request and response."""
    request = _structured(attributes[f"{_ADK}llm_request"])
    response = _structured(attributes.get(f"{_ADK}llm_response", {}))
    system = request.get("config", {}).get("system_instruction")
    events: list[Event] = [System(system)] if isinstance(system, str) else []
    events += [event for content in request["contents"] for event in _adk_events(content)]
    output = _adk_events({"role": "model"} | response["content"]) if "content" in response else []
    return events, output, response.get("error_code") or response.get("finish_reason")


def _adk_events(content: dict[str, Any]) -> list[Event]:
    texts, calls, results = [], [], []
    for part in content.get("parts", []):
        if call := part.get("function_call"):
            calls.append(_call(call, call.get("args")))
        elif answer := part.get("function_response"):
            results.append(Result(answer.get("id") or answer["name"], answer.get("response")))
        elif "text" in part and not part.get("thought"):
            texts.append(part["text"])
        elif part and not part.keys() & _IGNORED_ADK_PARTS:
            raise UnknownShapeError(f"a Gemini message has no part {next(iter(part))!r}")
    return _events(content["role"], texts, calls, results)


def _indexed(attributes: dict[str, Any]) -> _Decoded:
    """OpenLLMetry's `gen_ai.prompt.0.role`: OpenAI's messages, flattened."""
    outputs = _unflattened(attributes, "gen_ai.completion.")
    inputs = _unflattened(attributes, "gen_ai.prompt.")
    return (
        [event for message in inputs for event in _indexed_events(message)],
        [event for reply in outputs for event in _indexed_events({"role": "assistant"} | reply)],
        outputs[0].get("finish_reason") if outputs else None,
    )


def _indexed_events(flat: dict[str, Any]) -> list[Event]:
    calls = [
        {"id": call.get("id"), "function": {"arguments": None} | call}
        for call in _unflattened(flat, "tool_calls.")
    ]
    rest = {key: value for key, value in flat.items() if not key.startswith("tool_calls.")}
    return openai.message_events({"content": None, "tool_calls": calls} | rest)


def _unflattened(flat: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    items: dict[int, dict[str, Any]] = {}
    for key, value in flat.items():
        index, _, rest = key.removeprefix(prefix).partition(".")
        if key.startswith(prefix) and index.isdecimal():
            items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]


def _call(call: dict[str, Any], params: Any) -> CallRequest:
    name = call["name"]
    return CallRequest(id=call.get("id") or name, tool=name, params=parse_arguments(params))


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
