import json
from pathlib import Path

import pytest

from harness.audit.cases_file import CasesFile
from harness.documents.reading import read_document
from harness.suites.loading import load_suite

NEW = {"id": 2, "prompt": "two\n\tlines: é\n", "mocks": {"a": [{"when": {}}]}}
ONE = {"prompt": "a"}


@pytest.mark.parametrize(
    ("name", "head", "tail", "start"),
    [
        (
            "a.json",
            json.dumps({"evals": [ONE]}, indent=4)[:-8],
            "\n    ]\n}",
            ',\n        {\n            "id',
        ),
        ("a.json", '[\r\n\t{"prompt": "]"}', "\r\n]", ',\r\n\t{"id": 2,'),
        ("a.json", '\ufeff{"cases":[{"prompt":"a"}', '],"now":null}', ', {"id"'),
        ("a.yaml", "evals:\n  - prompt: a # one\n", "\n# The clock\nnow: x\n", "  - id: 2\n"),
        ("a.yaml", "evals:\n- prompt: a\n\n- prompt: |\n    # b\n", "now: x", "\n- id: 2\n"),
        ("a.yaml", "evals: &all\r\n  - &a {prompt: a}\r\n  - *a\r\n", "# end", "  - id: 2\r\n"),
        ("a.yaml", "- prompt: a", "", "\n- id: 2\n"),
        ("a.yaml", "evals: [{prompt: a},  {prompt: b}", ", ] # end", ', {"id"'),
    ],
)
def test_a_case_is_added_and_every_other_byte_stays(name, head, tail, start):
    path = Path(name)
    path.write_bytes((head + tail).encode())
    file = CasesFile(path)
    file.save(file.with_cases([NEW]))
    text, data = path.read_bytes().decode(), read_document(path)
    assert text.startswith(head + start) and text.endswith(tail)
    assert (data if isinstance(data, list) else data.get("evals") or data["cases"])[-1] == NEW


@pytest.fixture
def trace():
    def called(id, name, result):
        call = {"id": id, "function": {"name": name, "arguments": '{"id": 7}'}}
        answer = {"role": "tool", "tool_call_id": id, "content": result}
        return [{"role": "assistant", "tool_calls": [call]}, answer]

    messages = [
        {"role": "user", "content": "Refund order 7."},
        *called("a", "mcp__shop__get_order", '{"status": "paid", "note": "{{ x }}"}'),
        {"role": "assistant", "content": "Sure?"},
        {"role": "user", "content": "Yes. My password: hunter2hunter2"},
        *called("b", "refund", "ok"),
        *called("c", "get_order", '{"status": "refunded", "api_key": "abc"}'),
        *called("d", "gone", "?"),
    ]
    reply = {"message": {"role": "assistant", "content": "Done."}, "finish_reason": "stop"}
    lines = [{"messages": messages}, {"created": 1774602000, "choices": [reply]}]
    Path("bad.jsonl").write_text("\n".join(map(json.dumps, lines)))
    Path("evals/scripts").mkdir(parents=True)
    Path("evals/evals.yaml").write_text(
        "tools: [{name: get_order}, {name: refund}]\n"
        "evals:\n  - {id: 4, prompt: Hi, expectations: [no tools called]}\n"
    )
    return "import", "openai", "bad.jsonl", "--into", "."


def test_a_trace_becomes_a_case_that_replays_it(harness, trace):
    done = harness(*trace, "--expect", "refund NOT called")
    assert "The suite has no gone" in done.stdout
    case = load_suite(Path()).cases[-1]
    assert (case.id, case.name, case.now.isoformat()) == (
        5,
        "refund-order",
        "2026-03-27T09:00:00+00:00",
    )
    assert (case.prompt, case.turns) == ("Refund order 7.", ["Yes. My password: [key]"])
    get, refund = ({"call": name, "params": {"id": 7}} for name in ("get_order", "refund"))
    steps = [get, {"reply": "Sure?"}, get, refund, get, {"reply": "Done."}]
    Path("evals/scripts/s.yaml").write_text(json.dumps({"*": steps}))
    assert harness("run", "-m", "scripted:s", "--filter", "5", "--expect-fail").returncode == 0
    results = [json.loads(line)["result"] for line in next(Path().rglob("tool_calls.jsonl")).open()]
    paid = {"status": "paid", "note": "{{ x }}"}
    assert results == [paid, paid, "ok", {"status": "refunded", "api_key": "[key]"}]
    assert "has this conversation already" in harness(*trace).stderr


def test_the_clock_is_the_one_that_the_model_was_told(harness, trace):
    Path("SKILL.md").write_text("Since 2020.\nIt is now {NOW}.")
    system = {"role": "system", "content": "2020-01-01T00:00\nIt is now 2026-05-01T08:00:00+02:00."}
    Path("bad.jsonl").write_text(json.dumps([system, {"role": "user", "content": "Hi"}]))
    assert 'replace "all calls are valid"' in harness(*trace).stdout
    assert load_suite(Path()).cases[-1].now.isoformat() == "2026-05-01T08:00:00+02:00"


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--expect", "refnud NOT called"], "refund"),
        (["--name", "4"], "there is a case 4 already"),
        (["missing.jsonl"], "missing.jsonl"),
        (["--out", "x"], "give just these"),
    ],
)
def test_bad_input_changes_nothing(harness, trace, more, message):
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    done = harness(*trace, *more)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
