"""An Answer as the Responses API writes it, and that API's requests as chat messages."""

import json

from tests.loopback.bodies import signature_of


def response(request, answer, serial):
    output = []
    if answer.thinking is not None:
        summary = [{"type": "summary_text", "text": answer.thinking}]
        output.append({"type": "reasoning", "id": f"rs_{serial}", "summary": summary})
        if "reasoning.encrypted_content" in request.body.get("include", ()):
            output[-1]["encrypted_content"] = signature_of(answer.thinking)
    if answer.text:
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        message = {"id": f"msg_{serial}", "role": "assistant", "content": content}
        output.append({"type": "message", "status": "completed", **message})
    for index, (tool, params) in enumerate(answer.calls):
        arguments = params if isinstance(params, str) else json.dumps(params)
        ids = {"id": f"fc_{serial}_{index}", "call_id": f"call_{serial}_{index}"}
        output.append({"type": "function_call", "name": tool, "arguments": arguments, **ids})
    usage = {"input_tokens": request.size // 4, "output_tokens": 20}
    return {
        "id": f"resp_{serial}",
        "object": "response",
        "model": request.model,
        "status": "incomplete" if answer.stop_reason else "completed",
        "incomplete_details": answer.stop_reason and {"reason": answer.stop_reason},
        "output": output,
        "usage": usage if answer.usage is None else answer.usage,
    }


def response_events(body):
    begun = body | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": begun}
    for index, item in enumerate(body["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{body['status']}", "response": body}


def as_messages(body):
    """So that one policy, and one set of rules, serve this API too."""
    messages = [{"role": "system", "content": body.get("instructions", "")}]
    for item in body["input"]:
        if item.get("role") == "user":
            messages.append(item)
        elif item.get("type") == "function_call_output":
            answer = {"tool_call_id": item["call_id"], "content": item["output"]}
            messages.append({"role": "tool", **answer})
        else:
            if messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant", "items": [], "tool_calls": []})
            messages[-1]["items"].append(item)
            if item.get("type") == "function_call":
                messages[-1]["tool_calls"].append({"id": item["call_id"]})
    return messages


def complaints(request):
    items = request.body["input"]
    for item, following in zip(items, [*items[1:], {"role": "user"}], strict=True):
        if item.get("type") != "reasoning":
            continue
        if request.body.get("store") is False and "encrypted_content" not in item:
            yield f"Item with id '{item['id']}' not found. Items are not persisted."
        if following.get("role") == "user":
            yield f"Item '{item['id']}' was provided without its required following item."
