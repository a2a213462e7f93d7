"""Other people's files, whose right answers are published."""

import csv
import json

import pytest

pytestmark = pytest.mark.corpus


@pytest.fixture
def graded(harness):
    def run(*arguments, options=()):
        done = harness("import", *arguments, "--out", "out")
        assert done.returncode == 0, done.stderr
        return harness("grade", "out", *options)

    return run


def bfcl_options(folder, pattern="*"):
    [cases] = folder.glob("cases" if pattern == "*" else f"cases/{pattern}")
    options = ["bfcl", "--cases", cases, "--answers", folder / "possible_answer"]
    for model in sorted((folder / "result").iterdir()):
        options += ["--results", model, "--model", model.name]
    return options


def test_all_of_bfcl_v1s_official_verdicts(corpus, graded):
    folder = corpus / "bfcl/v1"
    trials = json.loads(graded(*bfcl_options(folder), options=["--json"]).stdout)["trials"]
    official = map(json.loads, (folder / "official_verdicts.jsonl").read_text().splitlines())
    expected = {(v["model"], v["id"]): "pass" if v["official_valid"] else "fail" for v in official}
    assert len(expected) == 2480
    assert {(trial["model"], trial["case"]): trial["status"] for trial in trials} == expected


def test_bfcl_v4s_scores(corpus, graded):
    summary = json.loads(graded(*bfcl_options(corpus / "bfcl/v4"), options=["--json"]).stdout)
    scores = {model.split("-")[1]: totals["passed"] for model, totals in summary["totals"].items()}
    assert scores == {"haiku": 12, "sonnet": 14, "opus": 14}


def test_mcnemar_on_bfcl_simple(corpus, graded):
    assert ".0931" in graded(*bfcl_options(corpus / "bfcl/v1", "*_simple.json")).stdout


def test_bfcls_cases_are_a_sound_suite(corpus, harness):
    harness("import", *bfcl_options(corpus / "bfcl/v1")[:5], "--out", "out")
    checked = json.loads(harness("check", "out", "--json").stdout)
    assert (checked["cases"], checked["problems"]) == (1240, [])


def test_tau_benchs_published_row(corpus, graded, tmp_path):
    options = ["--report-k", "1,2,3,4", "--json"]
    summary = json.loads(graded("openai", corpus / "tau-bench", options=options).stdout)
    [totals] = summary["totals"].values()
    assert [round(rate, 3) for rate in totals["pass_hat_k"].values()] == [0.42, 0.273, 0.22, 0.2]
    assert (len(summary["eval_names"]), len(summary["trials"]), totals["errors"]) == (50, 200, 0)
    logs = tmp_path.rglob("tool_calls.jsonl")
    calls = [json.loads(line) for log in logs for line in log.read_bytes().splitlines()]
    assert len(calls) == sum("result" in call for call in calls) == 1164


@pytest.mark.parametrize(
    ("name", "status"), [("helm", "pass"), ("tempo_export_with_batches", "pass"), ("k8s", "fail")]
)
def test_otel_eval_set(name, status, corpus, graded):
    folder = corpus / "traces/otel"
    done = graded(
        "otel", folder / f"{name}.json", folder / "eval_set_helm.json", options=["--json"]
    )
    assert [trial["status"] for trial in json.loads(done.stdout)["trials"]] == [status]


def test_claude_code(corpus, traces):
    found = traces("claude-code", corpus / "traces/claude-code")
    assert [[(call.tool, call.turn) for call in trace.calls] for trace in found] == [
        [("Bash", 1)],
        [("Write", 1), ("Read", 2), ("Edit", 2)],
        [("Read", 2)],
        [("Agent", 1), ("Bash", 1)],
        [("ToolSearch", 1), ("Agent", 1)],
    ]
    assert {trace.ending.outcome for trace in found} == {"completed"}


def test_openai_chat(corpus, traces):
    joined, streamed = traces("openai", corpus / "traces/openai-chat")
    assert [call.params for call in joined.calls] == [call.params for call in streamed.calls]
    assert [(call.step, call.result[:2]) for call in joined.calls] == [(1, "50"), (1, "70")]


def test_each_anthropic_response(corpus, traces):
    folder = corpus / "anthropic-api"
    outcomes = {"tool_use": "completed", "end_turn": "completed", "refusal": "failed"}
    rows = list(csv.DictReader((folder / "INDEX.tsv").read_text().splitlines(), delimiter="\t"))
    found = traces("anthropic", *(folder / row["file"] for row in rows))
    for row, trace in zip(rows, found, strict=True):
        own = [call for call in trace.calls if call.tool != "web_search"]
        assert len(own) == int(row["tool_use_blocks"]), row
        assert trace.ending.outcome == outcomes.get(row["stop_reason"], "error"), row


def test_anthropic_requests_join_their_responses(corpus, traces):
    assert len(traces("anthropic", corpus / "anthropic-api")) == 16
