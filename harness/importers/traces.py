"""Spans gathered into traces, and which traces may have lost a span to a damaged record."""

import re
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.importers.damage import DamagedRecordError, DamageIndex
from harness.importers.spans import Span

_TRACE_ID = lazy_regex(r'"trace_?id"\s*:\s*"([^"]+)"', re.IGNORECASE)
_MANY_TRACES = lazy_regex(r'\s*(\[|\{\s*"(resourceSpans|batches|data)")')


@dataclass(slots=True)
class GatheredTrace:
    """The spans of one trace by their ids, and why they may not be all."""

    spans: dict[str, Span] = field(default_factory=dict)
    fault: HarnessError | None = None


@dataclass(slots=True)
class _Record:
    """What one line, or one item of a list, held."""

    spans: list[Span]
    damaged: list[DamagedRecordError]


class TraceGatherer:
    """A collector writes spans as they end, so one trace can be spread over lines and files."""

    def __init__(self) -> None:
        self._traces: dict[str, GatheredTrace] = {}
        self._files: dict[Path, list[_Record]] = {}

    def add(self, path: Path, found: list[Span | DamagedRecordError]) -> None:
        """What one record of a file holds."""
        record = _Record([], [])
        self._files.setdefault(path, []).append(record)
        for one in found:
            if isinstance(one, Span):
                record.spans.append(one)
                self._traces.setdefault(one.trace, GatheredTrace()).spans[one.id] = one
                continue
            record.damaged.append(one)
            for name in _TRACE_ID.findall(one.text) or [str(one.where)]:
                trace = self._traces.setdefault(name, GatheredTrace())
                trace.fault = trace.fault or one

    def finish(self) -> list[GatheredTrace]:
        """The traces, with a fault on each that a record of unknown trace may belong to."""
        for records in self._files.values():
            if any(record.damaged for record in records):
                self._doubt_within(records)
        return list(self._traces.values())

    def _doubt_within(self, records: list[_Record]) -> None:
        spans = [span for record in records for span in record.spans]
        # A span that has lost its trace's id still names its parent.
        nameless = [
            d for r in records for d in r.damaged if not (d.is_cut or _TRACE_ID.search(d.text))
        ]
        index, placed = DamageIndex(nameless), set()
        for span in spans:
            for damage in index.mentioning(span.id):
                self._doubt(span.trace, damage)
                placed.add(damage)
        unknown: list[tuple[int, DamagedRecordError]] = []
        for number, record in enumerate(records):
            loose = (one for one in record.damaged if one not in placed)
            for damage in islice(filter(_is_of_unknown_traces, loose), 1):
                for span in record.spans:
                    self._doubt(span.trace, damage)
                if not record.spans:
                    unknown.append((number, damage))
        if not unknown or self._has_a_trace_a_record(records):
            return
        safe = self._out_of_reach(records[: unknown[0][0]], records[unknown[-1][0] + 1 :])
        for name in {span.trace for span in spans} - safe:
            self._doubt(name, unknown[0][1])

    def _has_a_trace_a_record(self, records: list[_Record]) -> bool:
        """Whether each record that can be read is one whole trace."""
        for spans in (record.spans for record in records if record.spans):
            ids = {span.id for span in spans}
            is_rooted = any(span.parent is None for span in spans)
            if not is_rooted or ids != self._traces[spans[0].trace].spans.keys():
                return False
        return True

    def _out_of_reach(self, before: list[_Record], after: list[_Record]) -> set[str]:
        """Where spans are written as they end: the traces that had ended, or had not begun."""
        earlier, later = (
            [s for r in rs for s in r.spans if s.is_in_end_order] for rs in (before, after)
        )
        ended = {span.trace for span in earlier if span.parent is None}
        resumed = later[0].start + later[0].duration if later else 0
        return ended | {
            span.trace for span in later if span.parent is None and span.start > resumed
        }

    def _doubt(self, name: str, damage: DamagedRecordError) -> None:
        trace = self._traces[name]
        trace.fault = trace.fault or damage.doubt()


def _is_of_unknown_traces(damage: DamagedRecordError) -> bool:
    if _TRACE_ID.search(damage.text):
        return damage.is_cut and bool(_MANY_TRACES.match(damage.text))
    return damage.is_cut or bool(re.search(r'"(span_?id|start_?time)', damage.text, re.IGNORECASE))
