import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.core.trace import Usage

SAMPLES = {
    "anthropic": "anthropic.json",
    "openai": "openai.json",
    "claude-code": "claude-code.jsonl",
    "otel": "otel.jsonl",
}
ASK = {"role": "user", "content": "Go."}
USE = {"type": "tool_use", "id": "a", "name": "look", "input": {"at": 1}}
RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "x"}]}
TEXT = {"type": "text", "text": "Done."}


def body(stop_reason, *content):
    usage = {"input_tokens": 5, "output_tokens": 2}
    return {"role": "assistant", "content": content, "stop_reason": stop_reason, "usage": usage}


def stream(name, *events):
    Path(name).write_text("".join(f"data: {json.dumps(event)}\n\n" for event in events))
    return Path(name)


@pytest.mark.parametrize("format", SAMPLES)
def test_every_format_gives_the_same_conversation(format, samples, traces):
    [trace] = traces(format, samples / SAMPLES[format])
    assert [(call.tool, call.params, call.turn, call.step) for call in trace.calls] == [
        ("create_task", {"for": "Zoë"}, 1, 1),
        ("create_task", {"for": "Bob"}, 1, 1),
        ("remind", {"task": "t1"}, 2, 3),
    ]
    assert trace.calls[0].result == {"id": "t1"}
    assert [call.answer for call in trace.calls[1:]] == ["No such member.", "ok"]
    assert (trace.calls[1].error is not None) == (format in ("anthropic", "claude-code"))
    assert [len(reply.calls) for reply in trace.replies] == [2, 0, 1, 0]
    assert (trace.response, trace.ending.outcome) == ("Done.", "completed")
    assert json.loads(Path("out/evals/evals.json").read_text("utf-8"))["evals"] == [
        {
            "id": 1,
            "prompt": "Zoë and Bob each need a passport task.",
            "turns": ["Remind her."],
            "expectations": [],
        }
    ]


@pytest.mark.parametrize(
    ("names", "results"),
    [([{}, {}], ["x", "y"]), ([{"tool_name": "b"}, {"tool_name": "a"}], ["y", "x"])],
)
def test_results_without_ids_go_by_name_or_else_in_order(names, results, save, traces):
    calls = [{"function": {"name": name, "arguments": {}}} for name in "ab"]
    answers = [{"role": "tool", "content": c} | name for c, name in zip("xy", names, strict=True)]
    messages = [ASK, {"role": "assistant", "tool_calls": calls}, *answers]
    [trace] = traces("openai", save("a.json", [*messages, {"role": "assistant", "content": "Ok."}]))
    assert [call.result for call in trace.calls] == results
    assert trace.ending.outcome == "completed"


@pytest.mark.parametrize(("format", "other"), [(a, b) for a in SAMPLES for b in SAMPLES if a != b])
def test_another_formats_file_is_refused_and_nothing_is_written(format, other, samples, traces):
    with pytest.raises(HarnessError, match=SAMPLES[other]):
        traces(format, samples / SAMPLES[other])
    assert not Path("out").exists()


@pytest.mark.parametrize("format", ["anthropic", "openai"])
@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": "", "toolCalls": [{"name": "look"}]},
        {"role": "assistant", "content": [{"type": "tool-call", "toolName": "look"}]},
        {"role": "assistant"},
        {"type": "function_call", "name": "look"},
        {"role": "model", "content": "Hello."},
        7,
    ],
)
def test_an_unknown_message_is_named(format, message, save, traces):
    with pytest.raises(HarnessError, match=r"chat\.json, message 2"):
        traces(format, save("chat.json", [ASK, message]))


def test_broken_json_gets_its_line_and_column(traces):
    Path("chat.json").write_text('[\n {"role": "user",\n  "content" "Go."}]')
    with pytest.raises(HarnessError, match=r"chat\.json:3:13"):
        traces("openai", Path("chat.json"))


def test_deep_nesting_is_refused(save, traces):
    deep = USE | {"input": {"a": json.loads("[" * 200 + "]" * 200)}}
    with pytest.raises(HarnessError, match="nesting"):
        traces("anthropic", save("chat.json", [ASK, body("tool_use", deep)]))


def test_half_an_emoji_survives(save, traces):
    chat = [{"role": "user", "content": "\ud83d"}, {"role": "assistant", "content": "Hm."}]
    [trace] = traces("openai", save("chat.json", chat))
    assert trace.messages[0].text == "\ud83d"


def test_requests_and_responses_join_whatever_their_order(save, traces):
    sent_back = {"role": "assistant", "content": [USE]}
    files = [
        save("0.response.json", body("tool_use", USE)),
        save("1.response.json", body("end_turn", TEXT)),
        save("1.request.json", {"model": "example", "messages": [ASK, sent_back, RESULT]}),
        save("0.request.json", {"model": "example", "messages": [ASK]}),
    ]
    [trace] = traces("anthropic", *files)
    assert [(call.tool, call.result) for call in trace.calls] == [("look", "x")]
    assert Usage.total([reply.usage for reply in trace.replies]).input_tokens == 10


def test_a_file_of_requests_is_not_paired_by_guess(save, traces):
    requests = save("requests.jsonl", *[{"model": "example", "messages": [ASK]}] * 2)
    with pytest.raises(HarnessError, match="any of the requests"):
        traces("anthropic", requests, save("responses.jsonl", *[body("end_turn", TEXT)] * 2))


@pytest.mark.parametrize(
    ("response", "outcome"),
    [
        (body("tool_use", USE), "completed"),
        (body("refusal"), "failed"),
        (body("max_tokens", TEXT), "error"),
        (body("pause_turn", TEXT), "error"),
        (body(None, TEXT), "error"),
        ({"type": "error", "error": {"message": "Overloaded"}}, "error"),
        (None, "error"),
    ],
)
def test_endings(response, outcome, save, traces):
    exchange = {"request": {"messages": [ASK]}, "response": response}
    [trace] = traces("anthropic", save("log.jsonl", exchange))
    assert trace.ending.outcome == outcome


@pytest.mark.parametrize(("open_ended", "outcome"), [(False, "error"), (True, "completed")])
def test_a_list_that_ends_on_a_result(open_ended, outcome, save, traces):
    chat = save("chat.json", [ASK, body("tool_use", USE), RESULT])
    [trace] = traces("anthropic", chat, open_ended=open_ended)
    assert (trace.ending.outcome, trace.response) == (outcome, None)


def test_a_result_whose_call_was_lost_is_an_error(save, traces):
    [trace] = traces("anthropic", save("chat.json", [ASK, RESULT, body("end_turn", TEXT)]))
    assert trace.ending.outcome == "error"


def test_calls_are_held_to_the_declared_tools(save, traces):
    tool = {"name": "look", "input_schema": {"properties": {"at": {"type": "string"}}}}
    chat = {"tools": [tool], "messages": [ASK, body("tool_use", USE)]}
    [trace] = traces("anthropic", save("chat.json", chat))
    assert trace.calls[0].invalid


ANTHROPIC_EVENTS = [
    {"type": "message_start", "message": body(None)},
    {"type": "content_block_start", "index": 0, "content_block": USE | {"input": {}}},
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": '{"at"'}},
    {"type": "content_block_delta", "index": 0, "delta": {"partial_json": ": 1}"}},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
]
OPENAI_EVENTS = [
    {"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "a", "function": function}]}}]}
    for function in ({"name": "look"}, {"arguments": '{"at"'}, {"arguments": ": 1}"})
] + [{"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}]


@pytest.mark.parametrize(
    ("format", "events"), [("anthropic", ANTHROPIC_EVENTS), ("openai", OPENAI_EVENTS)]
)
def test_streams_whole_cut_and_broken(format, events, traces):
    error = {"type": "error", "error": {"message": "Overloaded"}}
    whole, cut, broken = traces(
        format,
        stream("whole.sse", *events),
        stream("cut.sse", *events[:-1]),
        stream("broken.sse", *events[:-1], error),
    )
    assert (whole.calls[0].params, whole.ending.outcome) == ({"at": 1}, "completed")
    assert cut.ending.outcome == broken.ending.outcome == "error"
    assert "Overloaded" in broken.ending.reason


def line(message, **more):
    return {"type": message["role"], "message": message, **more}


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        ([], "error"),
        ([line(RESULT)], "error"),
        ([line(RESULT), line(body("stop_sequence", TEXT), isApiErrorMessage=True)], "error"),
        ([line(RESULT), line(body(None, TEXT), session_id=None)], "error"),
        ([line({"role": "user", "content": "[Request interrupted by user]"})], "error"),
        ([{"type": "result", "subtype": "success", "is_error": True}], "error"),
        ([{"type": "result", "subtype": "error_max_turns"}], "failed"),
        ([line(RESULT), line(body(None, TEXT))], "completed"),
    ],
)
def test_claude_code_endings(last, outcome, save, traces):
    [trace] = traces("claude-code", save("s.jsonl", line(ASK), line(body(None, USE)), *last))
    assert trace.ending.outcome == outcome


def test_a_subagents_calls_count_and_its_words_do_not(save, traces):
    main = [ASK, body("tool_use", USE), RESULT, body("end_turn", TEXT)]
    own = USE | {"id": "b", "name": "delete"}
    side = [ASK, body("tool_use", own), body("end_turn", TEXT | {"text": "Deleted."})]
    save("s/subagents/agent-1.jsonl", *(line(m, isSidechain=True, timestamp="2") for m in side))
    lines = [line(message, timestamp=time) for message, time in zip(main, "0134", strict=True)]
    [trace] = traces("claude-code", save("s.jsonl", *lines))
    assert [(call.tool, call.turn) for call in trace.calls] == [("look", 1), ("delete", 1)]
    assert trace.response == "Done."
    assert Usage.total([reply.usage for reply in trace.replies]) is None


def jaeger(*spans):
    """Each span is its parent's number, or None, and its tags."""
    listed = [
        {
            "traceID": "t",
            "spanID": str(number),
            "references": [] if parent is None else [{"spanID": str(parent)}],
            "startTime": number,
            "duration": 1,
            "tags": [{"key": key, "value": value} for key, value in tags.items()],
        }
        for number, (parent, tags) in enumerate(spans)
    ]
    return {"data": [{"spans": listed}]}


INDEXED = {
    "gen_ai.prompt.0.role": "user",
    "gen_ai.prompt.0.content": "Go.",
    "gen_ai.completion.0.tool_calls.0.name": "look",
    "gen_ai.completion.0.tool_calls.0.arguments": '{"at": 1}',
}
ADK_ASK = {"role": "user", "parts": [{"text": "Go."}]}
ADK_CALL = {"name": "look", "args": {"at": 1}}
ADK = {
    "gcp.vertex.agent.llm_request": json.dumps({"contents": [ADK_ASK]}),
    "gcp.vertex.agent.llm_response": json.dumps(
        {"content": {"parts": [{"function_call": ADK_CALL}]}}
    ),
}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look"}


@pytest.mark.parametrize(
    "spans",
    [
        [(None, ADK)],
        [(None, INDEXED)],
        [(None, ADK), (0, {}), (1, INDEXED), (0, TOOL)],
        [(None, TOOL | {"gen_ai.tool.call.arguments": '{"at": 1}'})],
        [(None, {"gen_ai.operation.name": "chat"}), (None, TOOL | {"input.value": '{"at": 1}'})],
    ],
)
def test_a_call_counts_once_however_many_spans_hold_it(spans, save, traces):
    [trace] = traces("otel", save("trace.json", jaeger(*spans)))
    assert [(call.tool, call.params) for call in trace.calls] == [("look", {"at": 1})]
    assert trace.ending.outcome == "completed"


@pytest.mark.parametrize("tags", [TOOL, {"gen_ai.operation.name": "chat"}, {"http.method": "GET"}])
def test_spans_without_content_are_refused(tags, save, traces):
    with pytest.raises(HarnessError, match="CAPTURE_MESSAGE_CONTENT"):
        traces("otel", save("trace.json", jaeger((None, tags))))


def test_a_failed_last_request_is_an_error(save, traces):
    failed = {"gen_ai.operation.name": "chat", "otel.status_code": "ERROR"}
    [trace] = traces("otel", save("trace.json", jaeger((None, INDEXED), (None, failed))))
    assert trace.ending.outcome == "error"


@pytest.mark.parametrize(("at", "status"), [(1, "pass"), (2, "fail")])
def test_traces_are_graded_against_an_eval_set(at, status, save, harness):
    uses = {"tool_uses": [{"name": "look", "args": {"at": at}}]}
    turn = {"user_content": ADK_ASK, "intermediate_data": uses}
    save("set.json", {"eval_cases": [{"eval_id": "looks", "conversation": [turn]}]})
    save("trace.json", jaeger((None, ADK)))
    assert harness("import", "otel", "trace.json", "set.json", "--out", "out").returncode == 0
    assert json.loads(harness("grade", "out", "--json").stdout)["trials"][0]["status"] == status
