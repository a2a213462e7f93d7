import json

import pytest

from harness.core.errors import HarnessError
from harness.core.trace import CallRequest, Ending, Reply, ToolAnswer, ToolCall, UserMessage
from tests.results.builders import graded, summary_of, trial, verdict
from tests.results.saved_runs import invoke, save
from tests.tasks_suite import DILIGENT_STEPS, case, write_script, write_suite

CALLS = [
    ToolCall(tool="list_members", params={}, result=["mem-001"]),
    ToolCall(tool="create_task", params={"title": "[red]\x1b[2J\ud83d"}, error="timed out"),
]
VERDICTS = [
    verdict("fail", text="notify was called", evidence="never called", call=None),
    verdict("fail", call=1),
    verdict("pass", text="list_members was called", call=0),
]


@pytest.fixture
def outputs(tmp_path):
    trials = [trial("F", sample=n, verdicts=VERDICTS, folder="outputs") for n in (1, 2)]
    outputs = save(tmp_path, summary_of([*trials, trial("E", "sonnet")])).outputs("outputs")
    outputs.create()
    return outputs


def is_in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


def test_failures_are_grouped_with_ids_and_a_diagnosis(tmp_path, harness):
    save(tmp_path, graded({"haiku": "FP PP PF", "sonnet": "PF PP PP"}), "Hi.\nSet assignee_id.")
    result = harness("show", tmp_path)
    assert result.returncode == 0
    for words in ("Wrong value", "3 trials in 2 cases", "weak rule", "line 2:", "--filter 1,3"):
        assert words in result.stdout


def test_a_dropped_follow_up_is_traced_to_the_line_in_the_prompts_file(tmp_path):
    write_suite(prompt="---\nname: tasks\n---\n\nKeep the list.\nUse schedule_reminder.")
    write_script("hasty", {"c1": DILIGENT_STEPS[::2]})
    invoke("run", "skill", "--models", "scripted:hasty")
    text = invoke("show", "workspaces/tasks").output
    assert is_in_order(text, "Dropped follow-up call: schedule_reminder", "SKILL.md", "line 6:")
    (tmp_path / "skill/SKILL.md").write_text("Edited.")
    assert is_in_order(invoke("show", "workspaces/tasks").output, "as it was sent", "line 2:")


def test_a_call_that_never_came_is_told_once():
    sentences = ["create_task called", "create_task title is a", "create_task title is not empty"]
    write_suite([case(1, expectations=sentences)])
    write_script("idle", {"*": [{"reply": "No."}]})
    text = invoke("run", "skill", "--models", "scripted:idle").stdout
    assert (text.count("never called"), text.count("for the same reason")) == (1, 2)


def test_calls_of_one_step_are_marked(tmp_path, outputs):
    outputs.log_calls(*(ToolCall(tool="a", params={}, step=step) for step in (1, 1, 2)))
    assert invoke("show", tmp_path, "c1").output.count("in the same step") == 1


def test_json_and_models(tmp_path):
    save(tmp_path, graded({"haiku": "F P", "sonnet": "P F"}))
    diagnosis = json.loads(invoke("show", tmp_path, "--json", "--models", "sonnet").stdout)
    assert (diagnosis["failing_ids"], diagnosis["groups"][0]["cause"]) == (["2"], "missing_rule")


def test_errors_alone_are_not_called_a_success(tmp_path):
    save(tmp_path, graded("P E"))
    assert "not everything could be graded" in invoke("show", tmp_path).output


def test_each_verdict_stands_beside_its_call(tmp_path, outputs):
    outputs.record(UserMessage(text="Please do it."))
    for call in CALLS:
        request = CallRequest(id="1", tool=call.tool, params=call.params)
        outputs.record(Reply(calls=[request]), ToolAnswer(id="1", call=call))
    outputs.record(Reply(text="All done."))
    outputs.finish(Ending(), "All done.", None)
    text = invoke("show", tmp_path, "1", "--models", "haiku").output
    assert is_in_order(
        text,
        "Please do it.",
        "call   list_members",
        "✓ list_members was called",
        "call   create_task",
        "error: timed out",
        "✗ create_task assignee_id",
        "All done.",
        "✗ notify was called",
        "Sample 2 ended alike",
    )
    assert text.count("All done.") == 1
    assert "\x1b" not in text
    assert "sonnet" not in text


def test_a_folder_with_no_transcript(tmp_path, outputs):
    outputs.log_calls(*CALLS)
    outputs.save_response("All done.")
    text = invoke("show", tmp_path, "c1").output
    assert is_in_order(text, "Book it.", "call   create_task", "All done.", "sonnet", "overloaded")
    (only,) = json.loads(invoke("show", tmp_path, "c1", "--sample", 2, "--json").stdout)["trials"]
    assert [call["params"] for call in only["calls"]] == [call.params for call in CALLS]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["c11"], "Did you mean c1"),
        (["--models", "haku"], "Did you mean haiku"),
        (["c1", "--sample", "9"], "no such trial"),
        (["--sample", "1"], "needs a case"),
    ],
)
def test_bad_arguments(tmp_path, outputs, arguments, message):
    with pytest.raises(HarnessError, match=message):
        invoke("show", tmp_path, *arguments)
