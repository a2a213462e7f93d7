import pytest

from harness.core.trace import Reply, ToolAnswer, UserMessage
from harness.jsondata.patch import diff
from tests.assertions.support import call, status, verdict

OPEN = {"tasks": [{"id": "t-1", "status": "open"}]}
DONE = {"tasks": [{"id": "t-1", "status": "done"}]}
CREATE = call("create_task", result={"id": "t-1"}, turn=1, step=1)
FINISH = call("finish_task", {"id": "t-1"}, result={}, turn=3, step=4)
MESSAGES = [
    UserMessage(text="Add it"),
    Reply(text="Let me see"),
    ToolAnswer(id="1", call=CREATE, changes=diff({"state": {"tasks": []}}, {"state": OPEN})),
    Reply(text="Added"),
    UserMessage(text="Thanks"),
    Reply(text="Welcome"),
    UserMessage(text="It is done"),
    Reply(),
    ToolAnswer(id="2", call=FINISH, changes=diff({"state": OPEN}, {"state": DONE})),
    Reply(text="Closed"),
    UserMessage(text="Bye"),
]
ANSWERS = [message for message in MESSAGES if isinstance(message, ToolAnswer)]
WHOLE = {"messages": MESSAGES, "answers": ANSWERS, "response": "Closed", "state": DONE}
TURNS = ["Thanks", "It is done"]


@pytest.mark.parametrize(
    ("sentence", "want"),
    [
        ("state tasks has 1 item", "pass"),
        ("state tasks.0.status is done", "pass"),
        ('state tasks.*.status is not "done"', "fail"),
        ("state notes has 0 items", "fail"),
        ("in turn 1, create_task was called", "pass"),
        ("In  Turn  2 ,  no tools called.", "pass"),
        ("in turn 2,create_task was called", "fail"),
        ("in turn 3, only finish_task called", "pass"),
        ("in turn 3, create_task called before finish_task", "fail"),
        ("in turn 3, finish_task id comes from create_task id", "pass"),
        ("in turn 3, finish_task id is grounded", "pass"),
        ("in turn 4, no tools called", "fail"),
        ("in turn 1, response contains Added", "pass"),
        ("in turn 1, response contains Let me see", "fail"),
        ("in turn 2, response contains Closed", "fail"),
        ("in turn 3, response contains Closed", "pass"),
        ("in turn 2, state tasks.0.status is open", "pass"),
        ("in turn 2, state tasks.0.status is done", "fail"),
        ("in turn 3, state tasks.0.status is done", "pass"),
        ("in turn 0, no tools called", "error"),
        ("in turn 1, in turn 2, no tools called", "error"),
    ],
)
def test_with_a_transcript(sentence, want):
    assert status(sentence, CREATE, FINISH, trace=WHOLE, turns=TURNS) == want


@pytest.mark.parametrize(
    ("sentence", "want"),
    [
        ("in turn 2, no tools called", "pass"),
        ("in turn 4, no tools called", "fail"),
        ("in turn 3, response contains Closed", "pass"),
        ("in turn 1, response contains Closed", "error"),
        ("in turn 1, state tasks has 1 item", "error"),
    ],
)
def test_with_only_a_log(sentence, want):
    assert (
        status(sentence, CREATE, FINISH, trace=WHOLE | {"messages": [], "answers": []}, turns=TURNS)
        == want
    )


def test_a_log_without_turns_is_not_guessed_at():
    unmarked = call("create_task")
    assert status("in turn 1, create_task was called", unmarked) == "pass"
    assert status("in turn 2, create_task NOT called", unmarked) == "fail"
    assert status("in turn 2, create_task NOT called", unmarked, turns=TURNS) == "error"


def test_a_verdict_in_a_turn_points_into_the_whole_log():
    found = verdict("in turn 3, finish_task id is t-2", CREATE, FINISH, trace=WHOLE)
    assert found.evidence == 'turn 3: finish_task #1: id was "t-1", expected "t-2"'
    assert found.call == 1


def test_state_must_be_recorded_and_known():
    assert status("state tasks has 0 items") == "error"
    found = verdict("state taks absent", trace={"state": DONE}, state=OPEN)
    assert found.status == "error"
    assert "Did you mean tasks?" in found.evidence
