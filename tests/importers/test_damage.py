"""One bad record spoils the conversations that it may belong to, and no others."""

import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.importers.formats import ImportRequest, import_files
from tests.importers.test_variants import CALL, DONE, WORDS, exchange, response
from tests.tasks_suite import write_suite


def cut(record, before):
    text = json.dumps(record)
    return text[: text.rindex(before)]


def outcomes(format, *lines, files=(), **options):
    """How each conversation ended, by its first message. Those with none are under None."""
    written = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    Path("log.jsonl").write_text("\n".join(written), errors="surrogateescape")
    request = ImportRequest(format, Path("out"), [Path("log.jsonl"), *files], **options)
    found = {}
    for one in import_files(request).source.conversations:
        outcome = one.outcome(request.open_ended).outcome
        found.setdefault(next(iter(one.user_texts), None), []).append(outcome)
    return {first: " ".join(sorted(all)) for first, all in found.items()}


def span(trace, id, start, parent=None, **attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": start * 10**9, "endTimeUnixNano": (start + 1) * 10**9}
    return {"traceId": trace, "spanId": id, "parentSpanId": parent, **times, "attributes": pairs}


def chat(trace, start, parent=None):
    def said(role, text):
        return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])

    messages = {
        "gen_ai.input.messages": said("user", trace),
        "gen_ai.output.messages": said("assistant", "Done."),
    }
    return span(trace, f"chat-{trace}", start, parent, **messages)


def tool(trace, start, parent=None, id="tool"):
    attributes = {"operation.name": "execute_tool", "tool.name": "pay", "tool.call.arguments": "{}"}
    return span(trace, id, start, parent, **{f"gen_ai.{k}": v for k, v in attributes.items()})


def batch(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


@pytest.mark.parametrize("fault", [{"startTimeUnixNano": "soon"}, {"attributes": [{}]}])
def test_a_malformed_span_spoils_its_own_trace(fault):
    found = outcomes("otel", batch(chat("A", 1), tool("A", 2) | fault, chat("B", 3)))
    assert found == {"A": "error", "B": "completed"}


def test_a_span_with_no_trace_belongs_to_its_parents():
    lost = tool("A", 2, parent="chat-A")
    del lost["traceId"]
    found = outcomes("otel", batch(chat("A", 1), lost, chat("B", 3)))
    assert found == {"A": "error", "B": "completed", None: "error"}


@pytest.mark.parametrize("line", [cut(batch(chat("B", 2)), "traceId"), "not JSON", "{\udce9}", "7"])
def test_a_broken_line_among_whole_traces_is_one_error(line):
    found = outcomes("otel", batch(chat("A", 1)), line, batch(chat("C", 3)))
    assert found == {"A": "completed", None: "error", "C": "completed"}


def test_a_collectors_cut_batch_spoils_each_trace_that_was_open():
    found = outcomes(
        "otel",
        batch(chat("Ended", 1, "r"), span("Ended", "r", 0), chat("Open", 2, "r")),
        cut(batch(tool("Open", 3, "r")), "traceId"),
        {"resourceMetrics": []},
        batch(span("Open", "r", 1), chat("Later", 9)),
    )
    assert found == {"Ended": "completed", "Open": "error", "Later": "completed", None: "error"}


def test_a_cut_observation_spoils_the_trace_that_it_names():
    def generation(trace, id):
        fields = {"id": id, "traceId": trace, "type": "GENERATION", "startTime": "2026-05-01"}
        return fields | {"input": trace, "output": "Done."}

    lines = generation("A", "1"), cut(generation("A", "2"), "input"), generation("B", "3")
    assert outcomes("langfuse", *lines) == {"A": "error", "B": "completed"}


def test_tool_spans_with_no_results_are_a_call_each(save, traces):
    [trace] = traces("otel", save("a.json", batch(tool("A", 1, id="1"), tool("A", 2, id="2"))))
    assert [call.tool for call in trace.calls] == ["pay", "pay"]


def request(*texts, calls=None):
    roles = ["user", "assistant"] * len(texts)
    messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]
    choice = {"message": DONE | {"tool_calls": calls}, "finish_reason": "stop"}
    return {"request": {"model": "m", "messages": messages}, "response": {"choices": [choice]}}


@pytest.mark.parametrize("first", ["Pay.", 'Zahl für "Zoë" 🙂\nbitte'])
def test_a_lost_later_turn_spoils_its_conversation(first):
    lost = cut(request(first, "Done.", "Again."), "response")
    found = outcomes("openai", request(first), lost, request("Other."))
    assert found == {first: "error", None: "error", "Other.": "completed"}


def test_a_lost_step_spoils_a_conversation_that_stops_at_a_call():
    asking = request("Pay.", calls=[{"id": "c", "function": {"name": "look"}}])
    found = outcomes("openai", asking, request("Other."), cut(request("Pay."), "messages"))
    assert found == {"Pay.": "error", "Other.": "completed", None: "error"}


def test_a_lost_sample_leaves_the_other_samples():
    found = outcomes("openai", request("Pay."), cut(request("Pay."), "finish"), request("Pay."))
    assert found == {"Pay.": "completed completed", None: "error"}


def test_a_lost_response_is_not_an_open_end():
    asked, answered = request("Pay.").values()
    found = outcomes("openai", asked, cut(answered, "finish"), request("B."), open_ended=True)
    assert (found["Pay."], found["B."]) == ("error", "completed")


def test_a_lost_request_spoils_the_response_that_it_names():
    lost = cut(exchange("More.", response("r2", CALL), previous_response_id="r1"), "output")
    first, other = exchange("A", response("r1", WORDS)), exchange("B", response("r3", WORDS))
    assert outcomes("openai", first, other, lost) == {"A": "error", "B": "completed", None: "error"}


def test_a_cut_line_spoils_one_run_of_a_stream():
    def run(id):
        lines = [
            {"type": "user", "message": {"role": "user", "content": id}},
            {"type": "assistant", "message": DONE},
            {"type": "result", "subtype": "success"},
        ]
        return [line | {"session_id": id} for line in lines]

    first, second = run("A"), run("B")
    found = outcomes("claude-code", first[0], cut(first[1], "Done"), *first[1:], *second)
    assert found == {None: "error", "B": "completed"}


def eval_set(save):
    def case(name, **more):
        turn = {"user_content": {"parts": [{"text": name}]}} | more
        return {"eval_id": f"case-{name}", "conversation": [turn]}

    cases = [case("A"), case("B", intermediate_data={"calls": ["pay"]}), {"eval_id": "case-C"}]
    return save("set.json", {"eval_cases": cases})


def test_a_bad_case_of_an_eval_set_is_an_error(save):
    found = outcomes("otel", batch(chat("A", 1), chat("B", 2)), files=[eval_set(save)])
    assert found == {"A": "completed", "B": "error", None: "error"}


def test_bad_cases_are_named_where_there_are_no_traces(save, harness):
    printed = harness("import", "otel", str(eval_set(save)), "--out", "out").stdout
    assert "Imported 1 case" in printed
    assert "case 2 (case-B): the key 'calls' is unknown" in printed
    assert "case 3 (case-C)" in printed


@pytest.mark.parametrize("spoiled", ["cases", "answers", "results"])
def test_a_cut_line_of_bfcl_spoils_one_trial(spoiled, samples, harness):
    options = []
    for name in ("cases", "answers", "results"):
        lines = (samples / f"bfcl-{name}.json").read_text("utf-8").splitlines()
        if name == spoiled:
            lines = [line[:-9] if "parallel_0" in line else line for line in lines]
        Path(name).write_text("\n".join(lines), "utf-8")
        options += [f"--{name}", name]
    assert f"{spoiled}:" in harness("import", "bfcl", *options, "--model", "a", "--out", "o").stdout
    trials = json.loads(harness("grade", "o", "--json").stdout)["trials"]
    assert {trial["case"]: trial["status"] for trial in trials} == {
        "parallel_0": "error",
        "simple_0": "fail",
        "relevance_0": "pass",
    }


def test_a_bad_conversation_does_not_stop_the_others_becoming_cases(save, harness):
    write_suite(1)
    log = save("log.jsonl", {"messages": [{"role": "wizard"}]}, request("Add milk."))
    printed = harness("import", "openai", str(log), "--into", "skill").stdout
    assert "Added 1 case" in printed
    assert "log.jsonl:1, message 1" in printed


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("agent.py", "import os\nprint(1)\n", "agent.py: this is Python."),
        ("chat.yaml", "- role: user\n", "chat.yaml: this is YAML."),
        ("log.txt", '{"messages": [', "log.txt:1:15: this is not valid JSON"),
    ],
)
def test_a_file_of_another_format_is_named(harness, name, text, said):
    Path(name).write_text(text)
    done = harness("import", "openai", name, "--out", "out")
    assert done.returncode == 2
    assert said in done.stderr


def test_a_file_with_nothing_readable_is_refused_at_its_fault():
    with pytest.raises(HarnessError, match="not valid JSON") as caught:
        outcomes("otel", "[", json.dumps(batch(chat("A", 1))), '{"resourceSpans": [')
    assert caught.value.where.startswith("log.jsonl:3")


@pytest.mark.parametrize(
    "attributes",
    [
        {
            "ai.operationId": "ai.toolCall",
            "ai.toolCall.name": "pay",
            "ai.toolCall.args": '{"n": 1}',
        },
        {"gen_ai.tool.name": "pay", "gen_ai.tool.call.arguments": '{"n": 1}'},
        {
            "traceloop.span.kind": "tool",
            "traceloop.entity.name": "pay",
            "traceloop.entity.input": '{"args": [], "kwargs": {"n": 1}}',
        },
        {
            "openinference.span.kind": "LLM",
            "llm.input_messages.0.message.role": "user",
            "llm.output_messages.0.message.role": "assistant",
            "llm.function_call": '{"name": "pay", "arguments": {"n": 1}}',
        },
    ],
)
def test_a_call_that_only_one_span_records_is_not_lost(attributes, save, traces):
    [trace] = traces("otel", save("a.json", batch(span("A", "1", 1, **attributes), chat("A", 3))))
    assert [(call.tool, call.params) for call in trace.calls] == [("pay", {"n": 1})]
