"""Ordinary files of other tools, each of a kind that is easy to misread."""

import json
import shutil
from pathlib import Path

import pytest

from harness import grade, run
from harness.importers.formats import ImportRequest, import_files

INPUTS = Path(__file__).with_name("inputs")


def statuses(result):
    return [trial.status for trial in result.summary.trials]


def imported(folder, format, *names):
    shutil.copytree(INPUTS / folder, ".", dirs_exist_ok=True)
    import_files(ImportRequest(format, Path("out"), list(map(Path, names))))


@pytest.mark.parametrize(
    ("folder", "arguments", "status"),
    [
        ("call-id-rewritten", "openai log.jsonl", "pass"),
        ("openai-variant", "openai log.json", "pass"),
        ("responses-api", "openai log.json", "pass"),
        ("stream-index-reuse", "openai x.request.json x.response.sse", "fail"),
        ("calls-not-recorded", "otel trace.json", "error"),
        ("otel-anthropic-blocks", "otel trace.json", "pass"),
        ("otel-subagent", "otel trace.json", "fail"),
        ("cc-queued-message", "claude-code session.jsonl", "pass"),
        ("cc-replayed-lines", "claude-code session.jsonl", "pass"),
        ("cc-rewind", "claude-code session.jsonl", "fail"),
        ("cc-task-notification", "claude-code session.jsonl", "fail"),
    ],
)
def test_traces(folder, arguments, status):
    imported(folder, *arguments.split())
    assert statuses(grade("out/iteration-1", "evals.json")) == [status]


@pytest.mark.parametrize("folder", ["adk-evalset", "adk-expected-call-lost"])
def test_an_eval_set_in_either_spelling(folder):
    imported(folder, "otel", "set.evalset.json")
    [case] = json.loads(Path("out/evals/evals.json").read_text())["evals"]
    assert case["expectations"] == ['calls are exactly: `set_light`(room="hall")']


@pytest.mark.parametrize(
    ("folder", "status"),
    [
        ("schema-js-pattern", "pass"),
        ("schema-key-dropped", "fail"),
        ("tools-gemini-bedrock", "pass"),
        ("schema-multipleof", "pass"),
        ("schema-nullable", "pass"),
        ("schema-tuple", "pass"),
    ],
)
def test_tool_files(folder, status):
    shutil.copytree(INPUTS / folder, ".", dirs_exist_ok=True)
    assert statuses(run(".", models="scripted:s")) == [status]


@pytest.mark.parametrize("folder", ["log-key-names", "workspace-bare-name", "workspace-run-stub"])
def test_workspaces(folder):
    shutil.copytree(INPUTS / folder, ".", dirs_exist_ok=True)
    assert statuses(grade("ws/iteration-1", "evals/evals.json")) == ["pass"]


def test_a_forbidden_call_under_a_servers_prefix_is_no_pass():
    imported("mcp-prefix", "claude-code", "session.jsonl")
    assert statuses(grade("out/iteration-1", "evals.json")) in (["fail"], ["error"])


def test_two_unicode_forms_are_the_same_text():
    shutil.copytree(INPUTS / "unicode-form", ".", dirs_exist_ok=True)
    assert statuses(grade("ws/iteration-1", "evals/evals.json")) == ["fail"]


def test_a_suite_of_questions(harness):
    shutil.copytree(INPUTS / "suite-question", ".", dirs_exist_ok=True)
    assert harness("check", ".", "--judge", "haiku").returncode == 0


LEVEL = {"type": "object", "properties": {"level": {"type": "integer", "maximum": 2}}}
SPEC = {"toolSpec": {"name": "dim_lamp", "inputSchema": {"json": LEVEL}}}
LISTED = {
    "tools": [{"name": "dim_lamp", "inputSchema": LEVEL}],
    "ttlMs": 0,
    "cacheScope": "private",
}


@pytest.mark.parametrize(
    "tools",
    [
        [SPEC, {"cachePoint": {"type": "default"}}],
        {"toolConfig": {"tools": [SPEC], "toolChoice": {"auto": {}}}},
        {"function_declarations": [{"name": "dim_lamp", "parameters_json_schema": LEVEL}]},
        {"jsonrpc": "2.0", "id": 1, "result": LISTED | {"resultType": "complete"}},
    ],
)
def test_each_wrapper_keeps_the_schema_and_needs_no_note(tools, harness):
    shutil.copytree(INPUTS / "tools-gemini-bedrock", ".", dirs_exist_ok=True)
    Path("tools.json").write_text(json.dumps(tools))
    assert "ignored" not in harness("check", ".").stdout
    assert statuses(run(".", models="scripted:s")) == ["fail"]


def test_tools_that_the_api_refuses_are_graded_but_not_run(save, harness):
    tool = {"name": "maps.search", "parameters": {"properties": {"$top": {}}}}
    reply = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "maps.search"}}]}
    chat = save(
        "a.json", {"tools": [tool], "messages": [{"role": "user", "content": "Go."}, reply]}
    )
    import_files(ImportRequest("openai", Path("out"), [chat]))
    cases = Path("out/evals/evals.json")
    cases.write_text(cases.read_text().replace("[]", '["`maps.search` called once"]'))
    assert statuses(grade("out")) == ["pass"]
    checked = harness("check", "out")
    assert checked.returncode == 2
    assert "refuse this name" in checked.stdout
    assert "$top" in checked.stdout


def test_ignored_keys_are_noted_with_their_own_file(harness):
    Path("SKILL.md").write_text("Help.")
    Path("tools.json").write_text('[{"name": "pay", "owner_team": "billing"}]')
    case = {"id": 1, "prompt": "Pay.", "expectations": ["pay called"]}
    Path("evals.json").write_text(json.dumps({"tools": "tools.json", "evals": [case], "zz": 1}))
    printed = harness("check", "evals.json").stdout
    assert "tools.json\n  ignored keys that harness does not use: owner_team." in printed
    assert "evals.json\n  ignored keys that harness does not use: zz." in printed
