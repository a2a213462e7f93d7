"""Spans, from the files of OTLP, Tempo, Jaeger and Langfuse."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from pydantic.alias_generators import to_snake

from harness.importers.damage import DamagedRecordError
from harness.importers.sources import UnknownShapeError, decoded, or_damaged

LANGFUSE = "langfuse.observation."
_OBSERVATIONS = (
    *("generation", "tool", "span", "event", "agent", "chain"),
    *("retriever", "evaluator", "embedding", "guardrail"),
)
_KEPT_FIELDS = ("input", "output", "level", "status_message", "completion_start_time")
_snake_case = lru_cache(maxsize=256)(to_snake)


@dataclass(frozen=True, slots=True)
class Span:
    """One operation of a trace."""

    where: str
    trace: str
    id: str
    parent: str | None
    # In seconds.
    start: float
    duration: float
    attributes: dict[str, Any]
    error: str | None
    name: str = ""
    # The instrumentation that made it.
    scope: str = ""
    has_lost_attributes: bool = False
    # A collector writes each span as it ends, where a server's export may have any order.
    is_in_end_order: bool = False

    @property
    def failure(self) -> str | None:
        if self.attributes.get(f"{LANGFUSE}level") == "ERROR":
            return str(self.attributes.get(f"{LANGFUSE}status_message") or "no detail")
        return self.error


def spans_in(where: str, export: Any) -> list[Span | DamagedRecordError]:
    """The spans of one export, or of one of Langfuse's observations. A bad one spoils no other."""
    found = or_damaged(where, export, _spans)
    return found if isinstance(found, list) else [found]


def _spans(where: str, export: Any) -> list[Span | DamagedRecordError]:
    if "observations" not in export:
        export = export.get("trace") or export
    if "observations" in export:
        if any(isinstance(one, str) for one in export["observations"]):
            raise UnknownShapeError("the trace lists only the ids of its observations")
        return _each(where, "observation", export["observations"], _langfuse)
    if "resourceSpans" in export or "batches" in export:
        return [
            span
            for resource in export.get("resourceSpans", export.get("batches"))
            for scope in resource.get("scopeSpans")
            or resource.get("instrumentationLibrarySpans")
            or ()
            for span in _each(where, "span", scope.get("spans", []), partial(_otlp, scope=scope))
        ]
    if "spans" in export:
        return _each(where, "span", export["spans"], _jaeger)
    if isinstance(export.get("data"), list):
        return [span for item in export["data"] for span in spans_in(where, item)]
    if "type" in export and export.keys() & {"startTime", "start_time", "traceId", "trace_id"}:
        return _each(where, "observation", [export], _langfuse)
    if export.keys() == {"resourceMetrics"}:
        return []
    raise UnknownShapeError("this is no OTLP, Tempo, Jaeger or Langfuse export, nor an eval set")


def _each(
    where: str, noun: str, spans: Any, read: Callable[[str, Any], Span]
) -> list[Span | DamagedRecordError]:
    def name(number: int, span: Any) -> Any:
        ids = map(span.get, ("spanId", "spanID", "id")) if isinstance(span, dict) else ()
        return next(filter(None, ids), number)

    return [
        or_damaged(f"{where}, {noun} {name(*one)}", one[1], read) for one in enumerate(spans, 1)
    ]


def _otlp(where: str, span: dict[str, Any], scope: dict[str, Any]) -> Span:
    status, start = span.get("status") or {}, int(span["startTimeUnixNano"])
    has_failed = status.get("code") in (2, "STATUS_CODE_ERROR")
    return Span(
        where=where,
        trace=str(span["traceId"]),
        id=str(span["spanId"]),
        parent=str(span.get("parentSpanId") or "") or None,
        start=start / 1e9,
        duration=(int(span["endTimeUnixNano"]) - start) / 1e9,
        attributes=_pairs(span.get("attributes", [])),
        error=(status.get("message") or "no detail") if has_failed else None,
        name=span.get("name") or "",
        scope=(scope.get("scope") or {}).get("name") or "",
        has_lost_attributes=bool(int(span.get("droppedAttributesCount") or 0)),
        is_in_end_order=True,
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


def _jaeger(where: str, span: dict[str, Any]) -> Span:
    tags = {str(tag["key"]): tag["value"] for tag in span.get("tags") or []}
    has_failed = tags.get("otel.status_code") == "ERROR" or tags.get("error") is True
    return Span(
        where=where,
        trace=str(span["traceID"]),
        id=str(span["spanID"]),
        parent=next((str(parent["spanID"]) for parent in span.get("references") or []), None),
        start=span["startTime"] / 1e6,
        duration=span["duration"] / 1e6,
        attributes=tags,
        error=tags.get("otel.status_description", "no detail") if has_failed else None,
        name=span.get("operationName") or "",
        scope=tags.get("otel.scope.name") or tags.get("otel.library.name") or "",
    )


def _langfuse(where: str, written: dict[str, Any]) -> Span:
    """An observation, with the attributes that Langfuse's own SDK gives its spans."""
    fields = {_snake_case(key): value for key, value in written.items()}
    if fields["type"].lower() not in _OBSERVATIONS and (
        fields.get("input") or fields.get("output")
    ):
        raise UnknownShapeError(f"an observation of unknown type {fields['type']!r} has content")
    start = datetime.fromisoformat(fields["start_time"])
    end = datetime.fromisoformat(fields.get("end_time") or fields["start_time"])
    metadata = decoded(fields.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    scope = decoded(metadata.get("scope"))
    # A span that came from another instrumentation keeps its attributes here.
    inherited = decoded(metadata.pop("attributes", None))
    own = {
        "type": fields["type"].lower(),
        "model.name": fields.get("model") or fields.get("provided_model_name"),
        "usage_details": fields.get("usage_details") or fields.get("usage"),
        "model.parameters": fields.get("model_parameters"),
    }
    own |= {key: fields.get(key) for key in _KEPT_FIELDS}
    own |= {f"metadata.{key}": value for key, value in metadata.items()}
    return Span(
        where=where,
        trace=str(fields["trace_id"]),
        id=str(fields["id"]),
        parent=str(fields.get("parent_observation_id") or "") or None,
        start=start.timestamp(),
        duration=(end - start).total_seconds(),
        attributes=(inherited if isinstance(inherited, dict) else {})
        | {LANGFUSE + key: value for key, value in own.items() if value is not None},
        error=None,
        name=fields.get("name") or "",
        scope=str(scope.get("name")) if isinstance(scope, dict) else "",
    )
