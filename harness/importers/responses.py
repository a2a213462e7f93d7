"""OpenAI's Responses API: the items of a request's input and of a response's output."""

from itertools import groupby
from typing import Any

from harness.core.trace import Reply, Usage
from harness.importers.conversation import Declared, Event, Result
from harness.importers.sources import checked_reply, result_value
from harness.importers.tools import declared_tools
from harness.wire import responses as wire

_SERVER_RESULTS = ("output", "outputs", "result", "results")


def grouped(items: list[Any]) -> list[Any]:
    """A list of messages, with each run of the model's items as one response."""
    messages: list[Any] = []
    for is_models, group in groupby(items, _is_models):
        run = list(group)
        is_response = is_models and any("type" in item for item in run)
        messages += [{"object": "response", "output": run}] if is_response else run
    return messages


def _is_models(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if item.get("role") == "assistant":
        return not item.get("tool_calls")
    return item.get("type") in ("reasoning", *wire.CLIENT_CALLS, *wire.SERVER_CALLS)


def is_item(item: Any) -> bool:
    """Whether this is an item that adds no message."""
    kind = wire.kind_of(item)
    return wire.is_result(item) or kind in (*wire.IGNORED_ITEMS, "mcp_approval_response")


def item_events(item: dict[str, Any]) -> list[Event]:
    """The result in an item, and the tools that it adds."""
    events: list[Event] = [Declared(declared_tools(item["tools"]))] if item.get("tools") else []
    if wire.is_result(item):
        value = next((item[key] for key in ("output", "result", "tools") if key in item), None)
        has_failed = item.get("status") == "failed"
        events.append(
            Result(item.get("call_id") or item.get("id"), result_value(value), has_failed)
        )
    return events


def response_events(body: dict[str, Any]) -> list[Event]:
    """What follows a call that the server answered is a later step."""
    # Where only the items were kept, they show whether the reply was whole.
    is_cut = any(
        wire.kind_of(item) in ("message", "function_call") and item.get("status") == "incomplete"
        for item in body["output"]
    )
    body = {"status": "incomplete" if is_cut else "completed"} | body
    events: list[Event] = []
    step: list[dict[str, Any]] = []
    for item in body["output"]:
        if is_item(item):
            events += item_events(item)
        elif approved := item.get("approval_request_id"):
            # The request for approval was the call.
            events += _server_result(approved, item)
        elif wire.kind_of(item) not in wire.SERVER_CALLS:
            step.append(item)
        else:
            reply = checked_reply(wire.read_reply({"status": "completed", "output": step}))
            reply.calls.append(call := wire.call_request(item))
            reply.stop_reason, reply.usage, step = "tool_use", Usage(), []
            events += [reply, *_server_result(call.id, item)]
    has_steps = any(isinstance(event, Reply) for event in events)
    if step or not has_steps or body["status"] != "completed" or body.get("usage"):
        events.append(checked_reply(wire.read_reply(body | {"output": step})))
    return events


def _server_result(call: str, item: dict[str, Any]) -> list[Result]:
    if item.get("error"):
        return [Result(call, item["error"], is_error=True)]
    return [Result(call, item[key]) for key in _SERVER_RESULTS if item.get(key) is not None][:1]
