"""Other files of the kinds in inputs/, and the rarer parts of each format."""

import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.core.trace import Usage, UserMessage
from harness.wire import responses

ASK = {"role": "user", "content": "Go."}
DONE = {"role": "assistant", "content": "Done."}
CALL = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"at": 1}'}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": '{"id": 7}'}
WORDS = {
    "type": "message",
    "role": "assistant",
    "content": [{"type": "output_text", "text": "Done."}],
}
USAGE = {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}}


def calls(trace):
    return [(call.tool, call.params, call.result) for call in trace.calls]


def said(trace):
    return [message.text for message in trace.messages if isinstance(message, UserMessage)]


def use(name, id="a"):
    return {"type": "tool_use", "id": id, "name": name, "input": {}}


def response(id, *output, **more):
    body = {"id": id, "object": "response", "status": "completed", "usage": USAGE}
    return body | {"output": list(output)} | more


def exchange(sent, received, **more):
    return {"request": {"model": "example", "input": sent} | more, "response": received}


@pytest.mark.parametrize(
    ("sent", "link"),
    [
        ([ASK, CALL, OUTPUT], {}),
        ([OUTPUT], {"previous_response_id": "r1"}),
        ([OUTPUT], {"conversation": {"id": "conv"}}),
    ],
)
def test_responses_join_however_the_history_is_kept(sent, link, save, traces):
    first = exchange("Go.", response("r1", CALL), conversation=link.get("conversation"))
    [trace] = traces(
        "openai", save("a.jsonl", first, exchange(sent, response("r2", WORDS), **link))
    )
    assert (said(trace), calls(trace)) == (["Go."], [("look", {"at": 1}, {"id": 7})])
    assert (trace.response, trace.ending.outcome) == ("Done.", "completed")
    total = Usage.total([reply.usage for reply in trace.replies])
    assert (total.input_tokens, total.cache_read_tokens) == (10, 8)


def test_a_request_that_continues_a_missing_response_is_an_error(save, traces):
    last = exchange("And now?", response("r2", WORDS), previous_response_id="r1")
    [trace] = traces("openai", save("a.json", last))
    assert trace.ending.outcome == "error"
    assert "r1" in trace.ending.reason


def test_built_in_and_custom_tools_are_calls(save, traces):
    served = {"type": "mcp_call", "id": "m", "name": "drop", "arguments": "{}", "output": "gone"}
    search = {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "q"}}
    custom = {"type": "custom_tool_call", "call_id": "c", "name": "sql", "input": "SELECT 1"}
    [trace] = traces(
        "openai", save("a.json", exchange("Go.", response("r", served, search, custom)))
    )
    assert calls(trace) == [
        ("drop", {}, "gone"),
        ("web_search", {"action": {"query": "q"}}, None),
        ("sql", {"input": "SELECT 1"}, None),
    ]


@pytest.mark.parametrize(
    ("body", "stop"),
    [
        (response("r", CALL), "tool_use"),
        (
            response("r", status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
            "max_tokens",
        ),
        (response("r", WORDS | {"content": [{"type": "refusal", "refusal": "No."}]}), "refusal"),
        (response("r", WORDS, {"type": "teleport_call"}), "unreadable"),
        (response("r", WORDS, status="in_progress"), "cut off"),
    ],
)
def test_why_a_response_stopped(body, stop):
    assert responses.read_reply(body).stop_reason == stop


def test_a_responses_stream_whole_and_cut(traces):
    events = [
        {"type": "response.created", "response": response("r", status="in_progress")},
        {"type": "response.output_item.done", "output_index": 0, "item": CALL},
        {"type": "response.completed", "response": response("r")},
    ]
    for name, part in (("whole.sse", events), ("cut.sse", events[:-1])):
        Path(name).write_text("".join(f"data: {json.dumps(event)}\n\n" for event in part))
    whole, cut = traces("openai", Path("whole.sse"), Path("cut.sse"))
    assert (calls(whole), whole.ending.outcome) == ([("look", {"at": 1}, None)], "completed")
    assert cut.ending.outcome == "error"


def test_a_custom_call_whole_and_streamed_with_no_index(save, traces):
    custom = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    pieces = [custom | {"custom": {"name": "sql", "input": "SELECT"}}, {"custom": {"input": " 1"}}]
    events = [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces]
    events.append({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]})
    Path("b.sse").write_text("".join(f"data: {json.dumps(event)}\n\n" for event in events))
    chat = save("a.json", [ASK, {"role": "assistant", "tool_calls": [custom]}])
    found = traces("openai", chat, Path("b.sse"))
    assert list(map(calls, found)) == [[("sql", {"input": "SELECT 1"}, None)]] * 2


def test_arguments_that_a_client_mended_stay_as_the_model_wrote_them(save, traces):
    def calling(arguments):
        call = {"id": "c", "function": {"name": "look", "arguments": arguments}}
        return {"role": "assistant", "tool_calls": [call]}

    def asked(messages, reply):
        choices = [{"message": reply, "finish_reason": "stop"}]
        return {"request": {"model": "m", "messages": messages}, "response": {"choices": choices}}

    history = [ASK, calling("{}"), {"role": "tool", "tool_call_id": "c", "content": "x"}]
    [trace] = traces("openai", save("a.jsonl", asked([ASK], calling("{at")), asked(history, DONE)))
    assert [(call.params, call.invalid) for call in trace.calls] == [("{at", True)]


def test_fallbacks_and_added_tools(save, traces):
    definition = {"name": "look", "input_schema": {"type": "object", "required": ["at"]}}
    added = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": definition}}
    reply = {"role": "assistant", "content": [use("drop", "b"), {"type": "fallback"}, use("look")]}
    [trace] = traces(
        "anthropic", save("a.json", [ASK, {"role": "system", "content": [added]}, reply])
    )
    assert [(call.tool, call.invalid) for call in trace.calls] == [("look", True)]


def test_a_declared_schema_is_never_dropped(save, traces):
    tool = {"name": "look", "args_schema": {"required": ["at"]}}
    with pytest.raises(HarnessError, match="args_schema"):
        traces("anthropic", save("a.json", {"tools": [tool], "messages": [ASK, DONE]}))


def test_a_bad_conversation_is_named_and_stops_no_other(save, harness):
    chats = [[{"role": "user", "content": f"Go {n}."}, DONE] for n in range(4)]
    chats[1] = [chats[1][0], {"role": "assistant", "content": "", "toolCalls": [{}]}]
    path = save("a.jsonl", *({"model": "m", "messages": chat} for chat in chats))
    path.write_text(path.read_text()[:-20])
    done = harness("import", "openai", path, "--out", "out")
    assert "2 conversations could not be read" in done.stdout
    assert "a.jsonl:2, message 2:" in done.stdout
    assert "a.jsonl:4:" in done.stdout
    cases = [{"id": n, "prompt": "Go.", "expectations": ["no tools called"]} for n in range(1, 5)]
    graded = harness("grade", "out/iteration-1", save("mine.json", {"evals": cases}), "--json")
    statuses = [trial["status"] for trial in json.loads(graded.stdout)["trials"]]
    assert statuses == ["pass", "error", "pass", "error"]


def node(uuid, parent, role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "message": message, **more}


def answered(uuid, parent, call):
    return node(
        uuid, parent, "user", [{"type": "tool_result", "tool_use_id": call, "content": "x"}]
    )


def test_a_rewind_to_the_first_message_takes_its_subagent_along(save, traces):
    side = {"isSidechain": True, "agentId": "x"}
    lines = [
        node("1", None, "user", "Wrong."),
        node("2", "1", "assistant", [use("Agent")]),
        node("s", None, "assistant", [use("Edit", "b")], **side),
        answered("3", "2", "a"),
        node("4", None, "user", "Right."),
        node("5", "4", "assistant", "Done."),
    ]
    [trace] = traces("claude-code", save("s.jsonl", *lines))
    assert (said(trace), trace.calls, trace.ending.outcome) == (["Right."], [], "completed")


@pytest.mark.parametrize(
    "notice",
    [
        node("3", "2", "user", "<task-notification>x</task-notification>"),
        node("3", "2", "user", "From another agent.", origin={"kind": "peer"}),
        {
            "type": "attachment",
            "attachment": {
                "type": "queued_command",
                "prompt": "x",
                "commandMode": "task-notification",
            },
        },
        {"type": "api-request-blob", "message": ASK},
        {"type": "new-bookkeeping", "tools": ["Bash"]},
    ],
)
def test_what_the_user_did_not_write_is_no_turn(notice, save, traces):
    lines = [node("1", None, "user", "Go."), node("2", "1", "assistant", "Started."), notice]
    [trace] = traces("claude-code", save("s.jsonl", *lines, node("4", "2", "assistant", "Done.")))
    assert (said(trace), trace.response) == (["Go."], "Done.")


def test_a_stray_command_rewinds_nothing(save, traces):
    lines = [
        node("1", None, "user", "Go."),
        node("2", "1", "assistant", [use("Edit")]),
        answered("3", "2", "a"),
        node("4", "3", "assistant", "Done."),
        node("5", "1", "user", "<command-name>/exit</command-name>"),
    ]
    [trace] = traces("claude-code", save("s.jsonl", *lines))
    assert ([call.tool for call in trace.calls], trace.response) == (["Edit"], "Done.")


def test_a_folder_of_sessions_with_a_bad_and_an_empty_one(save, traces):
    lines = [node("1", None, "user", "Go."), node("2", "1", "assistant", "Done.")]
    save("all/a.jsonl", *lines, {"type": "new-kind", "blocks": [use("Edit")]})
    save("all/b.jsonl", {"type": "summary", "summary": "Nothing."})
    save("all/c.jsonl", *lines)
    bad, good = traces("claude-code", Path("all"))
    assert (bad.ending.outcome, good.ending.outcome) == ("error", "completed")
    assert "new-kind" in bad.ending.reason


def observations(*pairs, trace="t"):
    """Generations of one Langfuse trace, from each one's input and output."""
    return [
        {
            "id": f"{trace}{number}",
            "traceId": trace,
            "type": "GENERATION",
            "startTime": f"2026-05-01T10:00:0{number}.000Z",
            "input": json.dumps(sent),
            "output": received,
            "usageDetails": {"input": 5, "output": 2},
        }
        for number, (sent, received) in enumerate(pairs)
    ]


LANGCHAIN_CALL = DONE | {
    "content": "",
    "tool_calls": [{"name": "ask", "args": {"n": 1}, "id": "a"}],
}
HISTORY = [ASK, LANGCHAIN_CALL, {"role": "tool", "tool_call_id": "a", "content": "x"}]


@pytest.mark.parametrize(
    "export",
    [
        lambda found: found,
        lambda found: {"data": found, "meta": {}},
        lambda found: {"trace": {"id": "t"}, "observations": found},
        lambda found: [{"id": "t", "observations": found}],
    ],
)
def test_langfuse_exports(export, save, traces):
    found = observations(([ASK], LANGCHAIN_CALL), (HISTORY, "Done."))
    [trace] = traces("langfuse", save("a.json", export(found[::-1])))
    assert (said(trace), calls(trace), trace.response) == (
        ["Go."],
        [("ask", {"n": 1}, "x")],
        "Done.",
    )


def test_a_subagent_with_no_span_around_it(save, traces):
    brief = {"role": "user", "content": "The brief."}
    found = observations(([ASK], LANGCHAIN_CALL), ([brief], [use("pay", "b")]), (HISTORY, DONE))
    [trace] = traces("langfuse", save("a.json", found))
    assert (said(trace), [call.tool for call in trace.calls]) == (["Go."], ["ask", "pay"])
    assert (trace.response, trace.ending.outcome) == ("Done.", "completed")


@pytest.mark.parametrize(
    "bad", [{"output": {"calls": ["drop"]}}, {"type": "DECISION"}, {"input": None, "output": None}]
)
def test_a_trace_with_one_unreadable_request_is_an_error(bad, save, traces):
    first, second = observations(([ASK], DONE), ([ASK], DONE))
    other = observations(([ASK | {"content": "Other."}], DONE), trace="u")
    found = traces("langfuse", save("a.json", [first, second | bad, *other]))
    assert [trace.ending.outcome for trace in found] == ["error", "completed"]


UNFINISHED = DONE | {"content": "It is done, except for"}


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"modelParameters": {"max_tokens": 2}}, "error"),
        ({"modelParameters": '{"max_output_tokens": "2"}'}, "error"),
        ({"modelParameters": {"max_tokens": 2.0}}, "error"),
        ({"usageDetails": {"input": "5", "output": "2"}}, "completed"),
        ({"modelParameters": {"max_tokens": -1}}, "completed"),
        (
            {"modelParameters": {"max_tokens": 2}, "metadata": {"finish_reason": "stop"}},
            "completed",
        ),
        ({"usageDetails": {"input": 5, "output": 16384}}, "error"),
        ({"usageDetails": {"input": 5, "output": 16383}}, "completed"),
        ({"usageDetails": {"input": 5, "output": 1024}}, "completed"),
        ({"usageDetails": {"input": 5, "output": 1024}, "output": UNFINISHED}, "error"),
        ({"usageDetails": {"input": 8000, "output": 193}, "output": UNFINISHED}, "error"),
        ({"usageDetails": {"input": 8000, "output": 150}, "output": UNFINISHED}, "error"),
        ({"usageDetails": {"input": 5, "output": 768}, "output": UNFINISHED}, "error"),
        ({"usageDetails": {"input": 5, "output": 500}}, "completed"),
        ({"usageDetails": {"input": 8000, "output": 151}, "output": UNFINISHED}, "completed"),
        ({"metadata": '{"finish_reason": "length"}'}, "error"),
        ({"metadata": {"attributes": {"ai.response.finishReason": "length"}}}, "error"),
        ({"output": WORDS | {"status": "incomplete"}}, "error"),
        ({"output": DONE | {"response_metadata": {"stop_reason": "max_tokens"}}}, "error"),
        ({"output": DONE | {"content": None}}, "error"),
        (
            {
                "output": {
                    "candidates": [{"content": {"parts": [{"text": "A"}]}, "finish_reason": 2}]
                }
            },
            "error",
        ),
    ],
)
def test_the_signs_of_a_cut_off_reply_in_langfuse(fields, outcome, save, traces):
    [found] = observations(([ASK], DONE))
    [trace] = traces("langfuse", save("a.json", found | fields))
    assert trace.ending.outcome == outcome
    assert "--max-tokens" not in (trace.ending.reason or "")


VERCEL_CALL = {"toolCallId": "a", "toolName": "ask", "input": '{"n": 1}'}
VERCEL_RESULT = {"type": "tool-result", "toolCallId": "a", "output": {"type": "text", "value": "x"}}
LISTED_ID = {"type": "tool_call", "id": ["run", "a"], "name": "ask", "arguments": {"n": 1}}
GEMINI_CALL = {"role": "model", "parts": [{"functionCall": {"name": "ask", "args": {"n": 1}}}]}


@pytest.mark.parametrize(
    ("output", "sent_back", "result"),
    [
        (
            [VERCEL_CALL],
            DONE | {"content": [VERCEL_CALL | {"type": "tool-call"}]},
            {"role": "tool", "content": [VERCEL_RESULT]},
        ),
        (
            {"type": "AIMessageChunk", "content": "", "tool_calls": LANGCHAIN_CALL["tool_calls"]},
            LANGCHAIN_CALL,
            {"role": "ask", "content": "x"},
        ),
        (
            [{"role": "assistant", "parts": [LISTED_ID]}],
            {"role": "assistant", "parts": [LISTED_ID]},
            {"role": "tool", "parts": [LISTED_ID | {"type": "tool_call_response", "result": "x"}]},
        ),
        (
            {"candidates": [{"content": GEMINI_CALL}]},
            GEMINI_CALL,
            {"role": "user", "parts": [{"functionResponse": {"name": "ask", "response": "x"}}]},
        ),
    ],
    ids=["vercel", "langchain", "microsoft", "gemini"],
)
def test_frameworks_as_langfuse_keeps_them(output, sent_back, result, save, traces):
    found = observations(({"prompt": "Go."}, output), ([ASK, sent_back, result], {"message": DONE}))
    [trace] = traces("langfuse", save("a.json", found))
    assert (said(trace), calls(trace)) == (["Go."], [("ask", {"n": 1}, "x")])
    assert (trace.response, trace.ending.outcome) == ("Done.", "completed")


def test_messages_joined_as_one_text_are_not_the_users_words(save, traces):
    [found] = observations((None, "Done."))
    with pytest.raises(HarnessError, match="holds no messages"):
        traces("langfuse", save("a.json", found | {"input": "system: Help.\nuser: Go."}))


def test_an_approved_call_is_one_call(save, traces):
    asking = {"type": "mcp_approval_request", "id": "ask", "name": "roll", "arguments": "{}"}
    made = asking | {"type": "mcp_call", "id": "m", "approval_request_id": "ask", "output": "six"}
    approval = {"type": "mcp_approval_response", "approval_request_id": "ask", "approve": True}
    second = exchange([approval], response("r2", made, WORDS, WORDS), previous_response_id="r1")
    [trace] = traces("openai", save("a.jsonl", exchange("Go.", response("r1", asking)), second))
    assert (calls(trace), trace.response) == ([("roll", {}, "six")], "Done.\n\nDone.")


@pytest.mark.parametrize(
    ("text", "is_a_turn"),
    [
        ("Stop hook feedback:\nFix it.", False),
        ("<bash-notification>Ended.</bash-notification>", False),
        ("<ide_opened_file>a.py</ide_opened_file>", False),
        ("<system-reminder>A</system-reminder>\n<task-notification>B</task-notification>", False),
        ("<system-reminder>A</system-reminder>Again.<system-reminder>B</system-reminder>", True),
    ],
)
def test_claude_codes_unmarked_notices_are_no_turns(text, is_a_turn, save, traces):
    messages = [ASK, DONE, ASK | {"content": text}, DONE]
    lines = [{"type": message["role"], "message": message} for message in messages]
    [trace] = traces("claude-code", save("a.jsonl", *lines))
    assert len(said(trace)) == 1 + is_a_turn


@pytest.mark.parametrize(
    ("field", "value", "is_invalid"),
    [({"type_": "STRING"}, 1, True), ({"type": "string", "x-nullable": True}, None, False)],
)
def test_schemas_of_protobuf_and_swagger(field, value, is_invalid, save, traces):
    tools = [{"name": "ask", "input_schema": {"properties": {"n": field}}}]
    reply = DONE | {"content": [use("ask") | {"input": {"n": value}}]}
    [trace] = traces("anthropic", save("a.json", {"tools": tools, "messages": [ASK, reply]}))
    assert trace.calls[0].invalid == is_invalid
