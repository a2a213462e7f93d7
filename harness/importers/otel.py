"""OpenTelemetry and Langfuse traces of a model at work. Each trace is one conversation."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.lazy_regex import lazy_regex
from harness.core.text import plural
from harness.core.trace import CallRequest, Ending, Reply, ToolAnswer, Usage, UserMessage
from harness.importers import eval_set
from harness.importers.conversation import (
    Conversation,
    Declared,
    Event,
    ImportedData,
    Result,
    System,
    doubt_continued,
    join_continued,
    reply_marks,
)
from harness.importers.damage import DamagedRecordError
from harness.importers.genai import Exchange, exchange_of
from harness.importers.messages import call_id_of
from harness.importers.sources import as_damaged, decoded, reading, records, result_value
from harness.importers.spans import LANGFUSE, Span, spans_in
from harness.importers.traces import GatheredTrace, TraceGatherer
from harness.wire.common import parse_arguments

_TOOL_MARKS = (
    *(("gen_ai.operation.name", "execute_tool"), ("openinference.span.kind", "TOOL")),
    *((f"{LANGFUSE}type", "tool"), ("traceloop.span.kind", "tool")),
    ("ai.operationId", "ai.toolCall"),
)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args"),
    *("input.value", f"{LANGFUSE}input", "ai.toolCall.args"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response"),
    *("anthropic.tool_result.content", "output.value", f"{LANGFUSE}output"),
    "ai.toolCall.result",
)
_MODELS = (
    *("gen_ai.response.model", "gen_ai.request.model"),
    *("llm.model_name", f"{LANGFUSE}model.name"),
)
_OF_THE_REPLY = lazy_regex("output|completion|response")
_REQUESTS = ("chat", "generate_content", "text_completion", "completion")
# How each instrumentation is made to record content, by the start of its scope or attributes.
_CAPTURE = {
    ("com.anthropic.", "anthropic."): "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content",
    ("openinference",): "the OPENINFERENCE_HIDE_* variables unset",
    ("pydantic-ai", "pydantic_ai.", "logfire."): "InstrumentationSettings(include_content=True)",
    ("gcp.vertex.agent",): "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
    ("langfuse",): "each generation's messages as its input and output",
    (
        *("opentelemetry.instrumentation.anthropic", "opentelemetry.instrumentation.openai.v"),
        *("traceloop.", "llm.request.type"),
    ): "TRACELOOP_TRACE_CONTENT=true",
}
_USUAL_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"


def read(paths: Sequence[Path]) -> ImportedData:
    """A conversation for each trace in the files, matched to the cases of any eval sets."""
    source, gatherer = ImportedData([]), TraceGatherer()
    for path in paths:
        for where, document in records(path):
            if isinstance(document, dict) and document.keys() & {"eval_cases", "evalCases"}:
                eval_set.add_cases(source, where, document)
            else:
                gatherer.add(path, spans_in(where, document))
    traces = gatherer.finish()
    held = [one for one in traces if one.fault or any(map(_is_relevant, one.spans.values()))]
    if traces and not held:
        what = "no span in it holds a model's messages or a tool call's arguments."
        raise HarnessError(what, where=paths[0], mend=f"Export it again with {_USUAL_CAPTURE}.")
    _merge_twins([trace.spans for trace in held])
    damaged = [one.fault for one in held if isinstance(one.fault, DamagedRecordError)]
    found = [one for trace in held if (one := _conversation(trace, damaged))]
    source.conversations = join_continued(found)
    doubt_continued(source.conversations, list(dict.fromkeys(damaged)))
    eval_set.attach(source)
    if skipped := len(traces) - len(held):
        source.notes.append(f"Left out {plural(skipped, 'trace')} with no model or tool span.")
    return source


def _is_relevant(span: Span) -> bool:
    return _is_request(span) or _is_tool(span) or _has_messages(span)


def _has_messages(span: Span) -> bool:
    starts = ("gen_ai.input.m", "gen_ai.output.m", "gen_ai.prompt.0", "gen_ai.completion.0")
    return any(key.startswith((*starts, "gcp.vertex.agent.llm_")) for key in span.attributes)


def _is_tool(span: Span) -> bool:
    get = span.attributes.get
    is_tool = any(get(key) == kind for key, kind in _TOOL_MARKS) or (
        "gen_ai.tool.name" in span.attributes and not get("gen_ai.operation.name")
    )
    # The Agent Development Kit adds a span named "(merged tools)" after parallel calls.
    return is_tool and _tool_name(span) != "(merged tools)"


def _tool_name(span: Span) -> Any:
    return next(filter(None, map(span.attributes.get, _TOOL_NAMES)), span.name)


def _arguments(span: Span) -> Any:
    attributes = span.attributes
    if key := next((key for key in _ARGUMENTS if key in attributes), None):
        return parse_arguments(attributes[key])
    match decoded(attributes.get("traceloop.entity.input")):
        case {"args": [], "kwargs": dict(named)} | {"inputs": dict(named)}:
            return named
    return None


def _is_request(span: Span) -> bool:
    get = span.attributes.get
    return (
        (get("gen_ai.operation.name") or get("llm.request.type")) in _REQUESTS
        or get("openinference.span.kind") == "LLM"
        or get(f"{LANGFUSE}type") == "generation"
    )


def _no_content(span: Span, what: str) -> HarnessError:
    clues = (span.scope, *span.attributes)
    settings = (how for clue in clues for marks, how in _CAPTURE.items() if clue.startswith(marks))
    mend = f"Export it again with {next(settings, _USUAL_CAPTURE)}."
    return HarnessError(f"the span holds no {what}.", where=span.where, mend=mend)


def _merge_twins(traces: list[dict[str, Span]]) -> None:
    """Two instrumentations of one client each record a request, even as traces of their own."""
    by_response: dict[str, list[tuple[Span, dict[str, Span]]]] = {}
    for spans in traces:
        for span in spans.values():
            if _is_request(span) and (response := _response_id(span)):
                by_response.setdefault(str(response), []).append((span, spans))
    for group in by_response.values():
        if len(group) != 2:
            continue
        (kept, _), (twin, spans) = sorted(group, key=lambda one: not _has_messages(one[0]))
        is_overlapping = -kept.duration <= kept.start - twin.start <= twin.duration
        if is_overlapping and kept.scope != twin.scope:
            kept.attributes.update(twin.attributes | kept.attributes)
            spans[twin.id] = replace(twin, attributes={})


def _response_id(span: Span) -> Any:
    if response := span.attributes.get("gen_ai.response.id"):
        return response
    body = decoded(span.attributes.get("output.value"))
    return body.get("id") if isinstance(body, dict) else None


def _conversation(trace: GatheredTrace, damaged: list[DamagedRecordError]) -> Conversation | None:
    """A trace that cannot be read is added to `damaged`: it may continue another."""
    if not (spans := sorted(trace.spans.values(), key=lambda span: span.start)):
        return Conversation(str(trace.fault and trace.fault.where), fault=trace.fault)
    conversation = Conversation(f"{spans[0].where.rpartition(', ')[0]}, trace {spans[0].trace}")
    conversation.started = spans[0].start
    with conversation.isolating():
        _Trace(conversation, spans).read()
    if conversation.fault and (first := next(filter(_is_request, spans), None)):
        sent = {k: v for k, v in first.attributes.items() if not _OF_THE_REPLY.search(k)}
        damaged.append(as_damaged(conversation.fault, sent))
    conversation.fault = trace.fault or conversation.fault
    return (
        conversation if conversation.messages or conversation.ending or conversation.fault else None
    )


@dataclass(slots=True)
class _Thread:
    """The requests of one agent in a trace."""

    is_subagent: bool
    replies: dict[Hashable, Reply] = field(default_factory=dict)
    last: Reply | None = None


class _Trace:
    def __init__(self, conversation: Conversation, spans: list[Span]) -> None:
        self.conversation = conversation
        self.spans = spans
        self.by_id = {span.id: span for span in spans}
        self.main = _Thread(is_subagent=False)
        self.threads = [self.main]
        # Why the conversation is broken, if no request follows.
        self.failure: str | None = None
        # The tokens of subagents' replies that held only words.
        self.unbilled: list[Usage | None] = []
        # The calls that no tool's span has claimed yet, by tool; and all calls, by tool and id.
        self.waiting: dict[str, list[ToolAnswer]] = {}
        self.asked: dict[tuple[str, str | None], ToolAnswer] = {}
        self.indexed = 0
        # By span.
        self.claimed: dict[str, ToolAnswer] = {}

    def read(self) -> None:
        conversation = self.conversation
        exchanges, covered = self._exchanges()
        if not exchanges and any(map(_is_tool, self.spans)):
            # The tools' spans are then the record of the calls.
            covered = set(self.by_id)
        for span in self.spans:
            with reading(span.where):
                if span.id in exchanges:
                    self._add_exchange(span, exchanges[span.id])
                elif _is_tool(span):
                    self._add_tool_span(span)
                elif _is_request(span) and span.failure:
                    self.failure = f"the source ends in an API error: {span.failure}"
                elif _is_request(span) and span.id not in covered:
                    raise _no_content(span, "messages")
        if self.unbilled and conversation.replies:
            last = conversation.replies[-1]
            last.usage = Usage.total([last.usage, *self.unbilled])
        roots = [span for span in self.spans if span.parent not in self.by_id and span.failure]
        if self.failure or (roots and conversation.messages):
            conversation.stop(self.failure or f"the trace ends in an error: {roots[0].failure}")
        elif conversation.messages and not exchanges:
            conversation.ending = Ending()

    def _exchanges(self) -> tuple[dict[str, Exchange], set[str]]:
        """The exchanges by span, and every span around or inside one of theirs."""
        exchanges: dict[str, Exchange] = {}
        for span in self.spans:
            with reading(span.where):
                if exchange := exchange_of(span):
                    exchanges[span.id] = exchange
        covered: set[str] = set()
        recorded = dict(exchanges)
        for span in self.spans:
            # A framework and the client under it both record one request: the inner is the truest.
            for outer in self._ancestors(span):
                if _is_tool(outer):
                    break
                if span.id in recorded:
                    covered.add(outer.id)
                    if wrapper := exchanges.pop(outer.id, None):
                        tools = [one for one in wrapper.request if isinstance(one, Declared)]
                        recorded[span.id].request[:0] = tools
                elif outer.id in recorded:
                    covered.add(span.id)
        return exchanges, covered

    def _ancestors(self, span: Span) -> list[Span]:
        found: dict[str, Span] = {}
        while span.parent in self.by_id and span.parent not in found:
            span = self.by_id[span.parent]
            found[span.id] = span
        return list(found.values())

    def _add_exchange(self, span: Span, exchange: Exchange) -> None:
        conversation = self.conversation
        thread, new = self._thread_of(span, exchange.request)
        if span.attributes.get("anthropic.content.truncated") and new is exchange.request:
            mend = "Raise ANTHROPIC_OPEN_TELEMETRY_TRACES_MAX_CONTENT_BYTES, and export it again."
            raise HarnessError("the span's content was cut short.", where=span.where, mend=mend)
        add = conversation.add_subagent if thread.is_subagent else conversation.add
        if conversation.messages:
            # A retry sends the user's last message again.
            last = conversation.messages[-1]
            new = [one for one in new if not isinstance(one, System) and one != last]
        add(*(event for event in exchange.request if isinstance(event, Declared)), *new)
        if not thread.is_subagent and not conversation.model:
            conversation.model = next(
                (str(m) for m in map(span.attributes.get, _MODELS) if m), None
            )
        replies = [event for event in exchange.response if isinstance(event, Reply)]
        if span.failure:
            self.failure = f"the source ends in an API error: {span.failure}"
        elif not replies:
            self.failure = "the last request's span holds no reply"
        else:
            self.failure, thread.last, replies[-1].seconds = None, replies[-1], span.duration
            add(*exchange.response)
            if thread.is_subagent and not thread.last.calls:
                self.unbilled.append(thread.last.usage)
        for reply in (event for event in (*new, *exchange.response) if isinstance(event, Reply)):
            thread.replies |= dict.fromkeys(reply_marks(reply), reply)

    def _thread_of(self, span: Span, request: list[Event]) -> tuple[_Thread, list[Event]]:
        """Whose request this is, and what is new in it: all that follows its last known reply."""
        is_inside_tool = any(map(_is_tool, self._ancestors(span)))
        threads = [one for one in self.threads if one.is_subagent or not is_inside_tool]
        for index in reversed(range(len(request))):
            if not isinstance(repeated := request[index], Reply):
                continue
            for mark in reply_marks(repeated):
                if thread := next((one for one in threads if mark in one.replies), None):
                    new = _with_first_ids(request[index + 1 :], repeated, thread.replies[mark])
                    return thread, new
        # Where the server keeps the history, a request holds only the results.
        answered = {event.id for event in request if isinstance(event, Result)}
        for thread in threads:
            if thread.last and any(call.id in answered for call in thread.last.calls):
                return thread, request
        if is_inside_tool or self._is_brief(request):
            self.threads.append(_Thread(is_subagent=True))
            return self.threads[-1], request
        return self.main, request

    def _is_brief(self, request: list[Event]) -> bool:
        """A new history is a subagent's while a call waits, or if a model wrote its message."""
        if not (last := self.main.last):
            return False
        said = [event.text for event in request if isinstance(event, UserMessage)]
        words = last.text.strip()
        return bool(last.calls) or (" " in words and any(words in text for text in said))

    def _add_tool_span(self, span: Span) -> None:
        conversation, attributes = self.conversation, span.attributes
        name, params = _tool_name(span), _arguments(span)
        call_id = call_id_of(
            attributes.get("gen_ai.tool.call.id") or attributes.get("ai.toolCall.id")
        )
        # Two instrumentations can each wrap the one run of a tool.
        outer = (self.claimed.get(one.id) for one in self._ancestors(span))
        match = next((one for one in outer if one and one.call.tool == name), None)
        match = self._claim(name, call_id, params, is_nested=bool(match)) or match
        if match is None:
            if params is None:
                raise _no_content(span, "arguments")
            call = CallRequest(id=call_id or name, tool=name, params=params)
            last = conversation.messages[-1] if conversation.messages else None
            if isinstance(last, Reply) and last.stop_reason == "tool_use":
                # The call that its span lacks is this one.
                last.stop_reason = "end_turn"
            conversation.add(Reply(calls=[call], stop_reason="tool_use"))
            match = conversation.answers[-1]
            self._claim(name, match.id, params, is_nested=False)
        self.claimed[span.id] = match
        results = [_unwrapped(attributes[key]) for key in _RESULTS if key in attributes]
        if span.failure:
            conversation.add(Result(match.id, next(iter(results), span.failure), is_error=True))
        elif results and not attributes.get("anthropic.content.truncated"):
            conversation.add(Result(match.id, results[0]))

    def _claim(
        self, name: str, call_id: str | None, params: Any, is_nested: bool
    ) -> ToolAnswer | None:
        """The call that a tool's span records, if it is known already."""
        answers = self.conversation.answers
        for answer in answers[self.indexed :]:
            self.waiting.setdefault(answer.call.tool, []).append(answer)
            self.asked.setdefault((answer.call.tool, answer.id), answer)
        self.indexed = len(answers)
        waiting = [answer for answer in self.waiting.get(name, ()) if not answer.call.is_answered]
        match = next((answer for answer in waiting if answer.id == call_id), None)
        match = match or self.asked.get((name, call_id))
        match = match or next((answer for answer in waiting if answer.call.params == params), None)
        match = match or (None if is_nested else next(iter(waiting), None))
        self.waiting[name] = [answer for answer in waiting if answer is not match]
        return match


def _unwrapped(result: Any) -> Any:
    """A tool's answer, without Anthropic's text blocks or LangChain's message around it."""
    value = decoded(result)
    if isinstance(value, dict) and value.get("type") == "tool":
        value = value.get("data", value).get("content", value)
    return result_value(value)


def _with_first_ids(events: Iterable[Event], repeated: Reply, original: Reply) -> list[Event]:
    """A client may give a call another id when it sends it back."""
    ids: dict[str | None, str] = {
        sent.id: call.id for sent, call in zip(repeated.calls, original.calls, strict=True)
    }
    return [replace(e, id=ids.get(e.id, e.id)) if isinstance(e, Result) else e for e in events]
