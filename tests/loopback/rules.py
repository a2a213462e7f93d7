"""What the real APIs refuse with a 400. Each rule yields its complaints."""

import json
import re
from itertools import pairwise

from tests.loopback import responses
from tests.loopback.bodies import signature_of
from tests.loopback.exchange import blocks_of

TOOL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
UPDATES_BETA = "thinking-display-updates-2026-08-18"


def complaint(request):
    rules = [_unicode, _tool_names]
    if request.api == "anthropic":
        rules += [_parameters, _content, _tool_results]
    else:
        rules += [_tool_messages]
    if request.api == "responses":
        rules += [responses.complaints]
    return next((text for rule in rules for text in rule(request)), None)


def _unicode(request):
    try:
        json.dumps(request.body, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        yield f"The request body is not valid JSON: {type(error).__name__}"


def _tool_names(request):
    for index, name in enumerate(request.tools):
        if not TOOL_NAME.fullmatch(name):
            yield f"tools.{index}.custom.name: String should match pattern '{TOOL_NAME.pattern}'"
    if len(set(request.tools)) < len(request.tools):
        yield "tools: Tool names must be unique."


def _parameters(request):
    body = request.body
    for name in {"temperature", "top_p", "top_k"} & body.keys():
        yield f"`{name}` is not supported for this model."
    betas = [*request.headers.get("anthropic-beta", "").split(","), *body.get("anthropic_beta", ())]
    if body.get("thinking", {}).get("display") == "updates" and UPDATES_BETA not in betas:
        yield "thinking.adaptive.display: Input should be 'summarized' or 'omitted'"
    if "max_tokens" not in body:
        yield "max_tokens: Field required"
    for index, tool in enumerate(body.get("tools", ())):
        if tool.get("input_schema", {}).get("type") != "object":
            yield f"tools.{index}.custom.input_schema.type: Input should be 'object'"
    if any(
        not block["text"].strip() for block in blocks_of({"content": body.get("system")}, "text")
    ):
        yield "system: text content blocks must be non-empty"


def _content(request):
    if not request.messages:
        yield "messages: at least one message is required"
    for index, message in enumerate(request.messages):
        if not message["content"] and message["role"] != "system":
            yield f"messages.{index}: all messages must have non-empty content"
        if any(not block["text"].strip() for block in blocks_of(message, "text")):
            yield "messages: text content blocks must be non-empty"
        for block in blocks_of(message, "thinking"):
            if block.get("signature") != signature_of(block["thinking"]):
                yield f"messages.{index}.content.0: Invalid `signature` in `thinking` block"
        if any(not isinstance(block["input"], dict) for block in blocks_of(message, "tool_use")):
            yield f"messages.{index}.content.0.tool_use.input: Input should be a valid dictionary"
        if blocks_of({"content": message["content"][-1:]}, "thinking"):
            yield f"messages.{index}: The final block in an assistant message cannot be `thinking`."
    last = request.messages[-1]
    if last["role"] == "assistant" and not blocks_of(last, "server_tool_use"):
        yield "This model does not support assistant message prefill."


def _tool_results(request):
    for index, (before, message) in enumerate(pairwise([{}, *request.messages, {}])):
        asked = {block["id"] for block in blocks_of(before, "tool_use")}
        answered = {block["tool_use_id"] for block in blocks_of(message, "tool_result")}
        for orphan in answered - asked:
            yield f"messages.{index}: unexpected `tool_use_id` found in `tool_result`: {orphan}"
        for missing in asked - answered:
            yield f"messages.{index - 1}: `tool_use` ids without `tool_result` after: {missing}"


def _tool_messages(request):
    waiting = set()
    for index, message in enumerate([*request.messages, {"role": "end"}]):
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting:
                yield f"messages.{index}: role 'tool' must answer a preceding 'tool_calls'"
            waiting.discard(message["tool_call_id"])
            continue
        if waiting:
            yield f"messages.{index}: these tool_call_ids have no response: {sorted(waiting)}"
        waiting = {call["id"] for call in message.get("tool_calls", ())}
