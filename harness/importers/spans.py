"""Trace exports as flat spans: OTLP JSON (from a collector or Tempo) and Jaeger JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.importers.sources import UnknownShapeError


@dataclass(frozen=True, slots=True)
class Span:
    where: str
    trace: str
    id: str
    parent: str | None
    # In seconds.
    start: float
    duration: float
    attributes: dict[str, Any]
    error: str | None


def spans_of(where: str, export: Any) -> list[Span]:
    export = export.get("trace", export)
    if "resourceSpans" in export or "batches" in export:
        return list(_otlp(where, export.get("resourceSpans", export.get("batches"))))
    if "data" in export or "spans" in export:
        traces = export.get("data", [export])
        return [_jaeger(where, span) for trace in traces for span in trace["spans"]]
    raise UnknownShapeError("this is not an OTLP, Tempo or Jaeger export, nor an eval set")


def _otlp(where: str, resources: Any) -> Iterator[Span]:
    for resource in resources:
        scopes = resource.get("scopeSpans") or resource.get("instrumentationLibrarySpans") or []
        for span in (span for scope in scopes for span in scope.get("spans", [])):
            status, start = span.get("status") or {}, int(span["startTimeUnixNano"])
            has_failed = status.get("code") in (2, "STATUS_CODE_ERROR")
            yield Span(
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


def _jaeger(where: str, span: dict[str, Any]) -> Span:
    tags = {str(tag["key"]): tag["value"] for tag in span.get("tags") or []}
    has_failed = tags.get("otel.status_code") == "ERROR" or tags.get("error") is True
    return Span(
        where=f"{where}, span {span['spanID']}",
        trace=str(span["traceID"]),
        id=str(span["spanID"]),
        parent=next((str(parent["spanID"]) for parent in span.get("references") or []), None),
        start=span["startTime"] / 1e6,
        duration=span["duration"] / 1e6,
        attributes=tags,
        error=tags.get("otel.status_description", "no detail") if has_failed else None,
    )
