"""An Answer as each API writes it, whole and as a stream."""

import json
import struct
from base64 import b64encode
from hashlib import sha256
from zlib import crc32

ERROR_KINDS = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def signature_of(thinking):
    return sha256(ascii(thinking).encode()).hexdigest()


def error(status, message, kind=None):
    kind = kind or ERROR_KINDS.get(status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def message(request, answer, serial):
    content = []
    if answer.thinking is not None:
        signature = signature_of(answer.thinking)
        content.append({"type": "thinking", "thinking": answer.thinking, "signature": signature})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    if answer.stop_reason == "pause_turn":
        search = {"id": f"srvtoolu_{serial}", "name": "web_search", "input": {}}
        content.append({"type": "server_tool_use", **search})
    for index, (tool, params) in enumerate(answer.calls):
        call = {"id": f"toolu_{serial}_{index}", "name": tool, "input": params}
        content.append({"type": "tool_use", **call})
    usage = {"input_tokens": request.size // 4, "output_tokens": 20}
    return {
        "id": f"msg_{serial}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": answer.stop_reason or ("tool_use" if answer.calls else "end_turn"),
        "stop_sequence": None,
        "usage": usage if answer.usage is None else answer.usage,
    }


def message_events(body):
    usage = body["usage"]
    start = body | {"content": [], "stop_reason": None}
    start["usage"] = usage and usage | {"output_tokens": 1}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(body["content"]):
        empty, deltas = _in_pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    output = usage and {"output_tokens": usage["output_tokens"]}
    yield {"type": "message_delta", "delta": delta, "usage": output}
    yield {"type": "message_stop"}


def _in_pieces(block):
    if "input" in block:
        halves = _halves(_arguments(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": h} for h in halves]
    kind = block["type"]
    deltas = [{"type": f"{kind}_delta", kind: half} for half in _halves(block[kind])]
    if kind == "text":
        return {"text": ""}, deltas
    signature = {"type": "signature_delta", "signature": block["signature"]}
    return {"thinking": "", "signature": ""}, [*deltas, signature]


def completion(request, answer, serial):
    reply = {"role": "assistant", "content": answer.text or None}
    if answer.thinking is not None:
        reply["reasoning_content"] = answer.thinking
    if answer.calls:
        reply["tool_calls"] = [
            {
                "id": f"call_{serial}_{index}",
                "type": "function",
                "function": {"name": tool, "arguments": _arguments(params)},
            }
            for index, (tool, params) in enumerate(answer.calls)
        ]
    reason = answer.stop_reason or ("tool_calls" if answer.calls else "stop")
    usage = {"prompt_tokens": request.size // 4, "completion_tokens": 20}
    return {
        "id": f"chatcmpl-{serial}",
        "object": "chat.completion",
        "model": request.model,
        "choices": [{"index": 0, "message": reply, "finish_reason": reason}],
        "usage": usage if answer.usage is None else answer.usage,
    }


def completion_events(body):
    def chunk(delta, reason=None):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}

    choice = body["choices"][0]
    yield chunk({"role": "assistant"})
    for field in ("reasoning_content", "content"):
        yield from (chunk({field: half}) for half in _halves(choice["message"].get(field) or ""))
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        first, second = _halves(call["function"]["arguments"])
        opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
        yield chunk({"tool_calls": [opening]})
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    yield chunk({}, choice["finish_reason"])
    yield {"choices": [], "usage": body["usage"]}


def frame(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def aws_frame(event):
    """An event in AWS's binary event stream."""
    named = {":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    payload = json.dumps({"bytes": b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    whole = prelude + struct.pack(">I", crc32(prelude)) + headers + payload
    return whole + struct.pack(">I", crc32(whole))


def _arguments(params):
    return params if isinstance(params, str) else json.dumps(params)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]
