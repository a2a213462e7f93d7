"""Why a span's reply stopped. Many tracers keep no reason, and leave only signs of a cut."""

from typing import Any

from harness.core.trace import FINISHED, Reply
from harness.importers.sources import decoded
from harness.importers.spans import LANGFUSE, Span
from harness.wire.common import CUT_OFF, parse_arguments
from harness.wire.openai import STOP_REASONS

_STOP_REASONS = STOP_REASONS | {
    **dict.fromkeys(("tool_call", "tool-calls"), "tool_use"),
    **dict.fromkeys(("max_output_tokens", "2"), "max_tokens"),
    # Vertex numbers its reasons.
    **dict.fromkeys(("completed", "1"), "end_turn"),
    **dict.fromkeys(("incomplete", "in_progress", "queued"), CUT_OFF),
    "content-filter": "refusal",
}
_ATTRIBUTES = (
    *("anthropic.message.stop_reason", "gen_ai.response.finish_reasons"),
    *("gen_ai.response.stop_reason", "llm.finish_reason", "ai.response.finishReason"),
)
_KEYS = ("finish_reason", "stop_reason", "finishReason", "done_reason")
_LIMITS = (
    *("max_tokens", "max_completion_tokens", "max_output_tokens"),
    *("maxTokens", "maxOutputTokens", "num_predict"),
)
# In tokens.
_SMALLEST_LIMIT, _SMALLEST_CONTEXT, _LONG_REPLY = 128, 2048, 4000
_CLOSING_MARKS = tuple(".!?。}]`")


def set_stop_reason(reply: Reply, span: Span, stated: Any) -> None:
    """Set it from the reason `stated` with the reply, or from whatever else the span holds."""
    if reasons := decoded(stated or _reason(span)):
        reason = str(reasons[0] if isinstance(reasons, list) else reasons).lower()
        reason = _STOP_REASONS.get(reason, reason)
        if reply.stop_reason in FINISHED or reason not in FINISHED:
            reply.stop_reason = reason
    elif reply.stop_reason not in FINISHED:
        return
    elif _is_at_a_limit(reply, span):
        reply.stop_reason = "max_tokens"
    elif span.scope.startswith("com.anthropic.sdk") or _is_abandoned_stream(span, reply):
        reply.stop_reason = CUT_OFF
    elif not (reply.calls or reply.text.strip()) and f"{LANGFUSE}type" in span.attributes:
        # Langfuse drops a refusal, and keeps nothing of a reply that ran out while reasoning.
        reply.stop_reason = "empty, for a reason that the span does not keep"


def _reason(span: Span) -> Any:
    get = span.attributes.get

    def metadata(key: str) -> Any:
        """Langfuse's SDK writes each value as JSON."""
        return parse_arguments(get(f"{LANGFUSE}metadata.{key}"))

    if stated := next(filter(None, [*map(get, _ATTRIBUTES), *map(metadata, _KEYS)]), None):
        return stated
    # Of a streamed reply of the Responses API, Langfuse keeps the whole body as metadata.
    if metadata("object") == "response":
        return (metadata("incomplete_details") or {}).get("reason") or metadata("status")
    return _reason_in(decoded(get(f"{LANGFUSE}output") or get("output.value")))


def _reason_in(output: Any) -> Any:
    if isinstance(output, list):
        return _reason_in(output[-1]) if output else None
    if not isinstance(output, dict):
        return None
    inner = (output.get(key) for key in ("response_metadata", "choices", "candidates"))
    return next(filter(None, [*map(output.get, _KEYS), *map(_reason_in, inner)]), None)


def _is_at_a_limit(reply: Reply, span: Span) -> bool:
    """Whether it used all that the request allows, or all that its model is likely to.

    A span does not name the model's own limits, but those on a reply and on the context are round
    numbers. A short reply can end on one by chance, so it must also stop in mid-sentence.
    """
    if not reply.usage:
        return False
    written = reply.usage.output_tokens
    if any(0 < limit <= written for limit in _limits(span)):
        return True
    if _is_round(written) and written >= _LONG_REPLY:
        return True
    is_unfinished = not (reply.calls or reply.text.rstrip().endswith(_CLOSING_MARKS))
    # Some servers keep a token of the context spare, and some allow one more.
    totals = (reply.usage.all_tokens + spare for spare in (-1, 0, 1))
    fills_context = any(_is_round(total) and total >= _SMALLEST_CONTEXT for total in totals)
    # A gateway's limit is in no span either, and people choose such as 150, 500 or 768.
    may_be_chosen = written > 0 and 0 in (written % 50, written % 64)
    return is_unfinished and (may_be_chosen or fills_context)


def _is_round(tokens: int) -> bool:
    is_power_of_two = tokens >= _SMALLEST_LIMIT and tokens.bit_count() == 1
    return is_power_of_two or (tokens > 0 and 0 in (tokens % 1000, tokens % 1024))


def _limits(span: Span) -> list[int]:
    get = span.attributes.get
    tables = map(decoded, (get(f"{LANGFUSE}model.parameters"), get("llm.invocation_parameters")))
    limits = [table.get(key) for table in tables if isinstance(table, dict) for key in _LIMITS]
    written = (str(one).removesuffix(".0") for one in (*limits, get("gen_ai.request.max_tokens")))
    return [int(one) for one in written if one.isdecimal()]


def _is_abandoned_stream(span: Span, reply: Reply) -> bool:
    """Langfuse's OpenAI client notes the reason and the usage from a stream's last events."""
    is_streamed = f"{LANGFUSE}completion_start_time" in span.attributes
    return span.name == "OpenAI-generation" and is_streamed and not reply.usage
