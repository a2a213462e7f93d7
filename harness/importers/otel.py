"""OpenTelemetry GenAI traces, as OTLP or Jaeger JSON. Each trace is one conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.suite import Case
from harness.core.text import plural
from harness.core.trace import CallRequest, Ending, Reply, UserMessage
from harness.importers import eval_set
from harness.importers.conversation import (
    Conversation,
    Event,
    ImportedData,
    Result,
    System,
    join_continued,
    reply_mark,
)
from harness.importers.genai import Exchange, exchange_of
from harness.importers.sources import UnknownShapeError, reading, records
from harness.wire.common import parse_arguments

_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args")
_RESULTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response")
_REQUESTS = ("chat", "generate_content", "text_completion")
_CAPTURE = "Export it again with OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true."


@dataclass(frozen=True, slots=True)
class _Span:
    where: str
    trace: str
    id: str
    parent: str | None
    # In seconds.
    start: float
    duration: float
    attributes: dict[str, Any]
    error: str | None


def _spans(where: str, export: Any) -> list[_Span]:
    export = export.get("trace", export)
    if "resourceSpans" in export or "batches" in export:
        return list(_otlp(where, export.get("resourceSpans", export.get("batches"))))
    if "data" in export or "spans" in export:
        traces = export.get("data", [export])
        return [_jaeger(where, span) for trace in traces for span in trace["spans"]]
    raise UnknownShapeError("this is not an OTLP, Tempo or Jaeger export, nor an eval set")


def _otlp(where: str, resources: Any) -> Iterator[_Span]:
    for resource in resources:
        scopes = resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or []
        for span in (span for scope in scopes for span in scope.get("spans", [])):
            status, start = span.get("status") or {}, int(span["startTimeUnixNano"])
            has_failed = status.get("code") in (2, "STATUS_CODE_ERROR")
            yield _Span(
                where=f"{where}, span {span['spanId']}",
                trace=str(span["traceId"]),
                id=str(span["spanId"]),
                parent=str(span.get("parentSpanId")),
                start=start / 1e9,
                duration=(int(span["endTimeUnixNano"]) - start) / 1e9,
                attributes=_pairs(span.get("attributes", [])),
                error=(status.get("message") or "no detail") if has_failed else None,
            )


def _pairs(pairs: Any) -> dict[str, Any]:
    return {str(pair["key"]): _any_value(pair.get("value") or {}) for pair in pairs}


def _any_value(value: dict[str, Any]) -> Any:
    if "arrayValue" in value:
        return [_any_value(item) for item in value["arrayValue"].get("values", [])]
    if "kvlistValue" in value:
        return _pairs(value["kvlistValue"].get("values", []))
    if "intValue" in value:
        return int(value["intValue"])
    return next(iter(value.values()), None)


def _jaeger(where: str, span: dict[str, Any]) -> _Span:
    tags = {str(tag["key"]): tag["value"] for tag in span.get("tags") or []}
    has_failed = tags.get("otel.status_code") == "ERROR" or tags.get("error") is True
    return _Span(
        where=f"{where}, span {span['spanID']}",
        trace=str(span["traceID"]),
        id=str(span["spanID"]),
        parent=next((str(parent["spanID"]) for parent in span.get("references") or []), None),
        start=span["startTime"] / 1e6,
        duration=span["duration"] / 1e6,
        attributes=tags,
        error=tags.get("otel.status_description", "no detail") if has_failed else None,
    )


def read(paths: Sequence[Path]) -> ImportedData:
    """A conversation for each trace in the files, matched to the cases of any eval sets."""
    cases: list[Case] = []
    # A collector writes spans as they end, so one trace can be spread over lines and files.
    traces: dict[str, dict[str, _Span]] = {}
    exports: dict[Path, set[str]] = {}
    for path in paths:
        for where, document in records(path):
            with reading(where):
                if "eval_cases" in document:
                    cases += eval_set.cases_of(where, document, first_id=len(cases) + 1)
                    continue
                held = exports.setdefault(path, set())
                for span in _spans(where, document):
                    traces.setdefault(span.trace, {})[span.id] = span
                    held.add(span.trace)
    found = {trace: one for trace, spans in traces.items() if (one := _conversation(spans))}
    for path, held in exports.items():
        if not held & found.keys():
            what = "no span in it holds a model's messages or a tool call's arguments."
            raise HarnessError(what, where=path, mend=_CAPTURE)
    source = ImportedData(join_continued(found.values()), cases)
    eval_set.attach(source.conversations, cases)
    if skipped := len(traces) - len(found):
        source.notes.append(f"Left out {plural(skipped, 'trace')} with no model or tool span.")
    return source


def _conversation(by_id: dict[str, _Span]) -> Conversation | None:
    spans = sorted(by_id.values(), key=lambda span: span.start)
    exchanges: dict[str, Exchange] = {}
    for span in spans:
        with reading(span.where):
            if exchange := exchange_of(span.attributes):
                exchanges[span.id] = exchange
    # A framework and the client under it both record one request: the innermost is the truest.
    for span_id in list(exchanges):
        for outer in _ancestors(by_id[span_id], by_id):
            if _is_tool(outer):
                break
            exchanges.pop(outer.id, None)

    conversation = Conversation(f"{spans[0].where.rpartition(', ')[0]}, trace {spans[0].trace}")
    failure = None
    for span in spans:
        with reading(span.where):
            if span.id in exchanges:
                failure = _add_exchange(conversation, span, exchanges[span.id])
            elif _is_tool(span):
                _add_tool_span(conversation, span)
            elif _is_request(span) and span.error:
                failure = f"the source ends in an API error: {span.error}"
    if not conversation.messages and not failure:
        if request := next(filter(_is_request, spans), None):
            raise HarnessError("the span holds no messages.", where=request.where, mend=_CAPTURE)
        return None
    roots = [span for span in spans if span.parent not in by_id and span.error]
    if failure or roots:
        conversation.stop(failure or f"the trace ends in an error: {roots[0].error}")
    elif not exchanges:
        conversation.ending = Ending()
    return conversation


def _ancestors(span: _Span, by_id: dict[str, _Span]) -> list[_Span]:
    found: dict[str, _Span] = {}
    while span.parent in by_id and span.parent not in found:
        span = by_id[span.parent]
        found[span.id] = span
    return list(found.values())


def _is_tool(span: _Span) -> bool:
    # The Agent Development Kit adds a span named "(merged tools)" after parallel calls.
    is_merged = span.attributes.get("gen_ai.tool.name") == "(merged tools)"
    return span.attributes.get("gen_ai.operation.name") == "execute_tool" and not is_merged


def _is_request(span: _Span) -> bool:
    return span.attributes.get("gen_ai.operation.name") in _REQUESTS


def _add_exchange(conversation: Conversation, span: _Span, exchange: Exchange) -> str | None:
    """Returns why the conversation is broken, if this request turns out to be its last."""
    conversation.add(*_unseen(conversation, exchange.request))
    requested = span.attributes.get("gen_ai.request.model")
    model = span.attributes.get("gen_ai.response.model", requested)
    conversation.model = conversation.model or (str(model) if model else None)
    if span.error:
        return f"the source ends in an API error: {span.error}"
    if not exchange.reply:
        return "the last request's span holds no reply"
    exchange.reply.seconds = span.duration
    conversation.add(exchange.reply)
    return None


def _unseen(conversation: Conversation, request: list[Event]) -> list[Event]:
    """A request repeats the history: what is new follows the last reply that is known."""
    if not conversation.messages:
        return request
    known = {reply_mark(reply) for reply in conversation.replies}
    seen = [i for i, e in enumerate(request) if isinstance(e, Reply) and reply_mark(e) in known]
    new = [one for one in request[seen[-1] + 1 if seen else 0 :] if not isinstance(one, System)]
    # A retry sends the user's last message again.
    last = conversation.messages[-1]
    return [one for one in new if not (isinstance(one, UserMessage) and one == last)]


def _add_tool_span(conversation: Conversation, span: _Span) -> None:
    attributes = span.attributes
    name, call_id = attributes["gen_ai.tool.name"], attributes.get("gen_ai.tool.call.id")
    asked = [answer for answer in conversation.answers if answer.call.tool == name]
    waiting = [answer for answer in asked if not answer.call.is_answered]
    given = (parse_arguments(attributes[key]) for key in _ARGUMENTS if key in attributes)
    params = next(given, None)
    match = next((answer for answer in asked if answer.id == call_id), None)
    match = match or next((answer for answer in waiting if answer.call.params == params), None)
    match = match or next(iter(waiting), None)
    if match is None:
        if params is None:
            raise HarnessError("the span holds no arguments.", where=span.where, mend=_CAPTURE)
        call = CallRequest(id=call_id or name, tool=name, params=params)
        last = conversation.messages[-1] if conversation.messages else None
        if isinstance(last, Reply) and last.stop_reason == "tool_use":
            # The call that its span lacks is this one.
            last.stop_reason = "end_turn"
        conversation.add(Reply(calls=[call], stop_reason="tool_use"))
        match = conversation.answers[-1]
    if span.error:
        conversation.add(Result(match.id, span.error, is_error=True))
    elif key := next((key for key in _RESULTS if key in attributes), None):
        conversation.add(Result(match.id, attributes[key]))
