import random
from pathlib import Path

import pytest

from harness import HarnessError, grade, run
from harness.storage.workspace import Run
from tests.loopback import Answer, Failure
from tests.tasks_suite import TOOLS, case, diligent, lines, statuses, write_suite

RUN = Path("workspaces/tasks/iteration-1")
OUTPUTS = RUN / "haiku/eval-1-c1/outputs"


def test_a_transcript_cut_at_any_byte_resumes_from_its_last_reply(serve):
    server = serve(lambda request: diligent(request, thinking="Signed."))
    suite = write_suite()
    run(suite, models="haiku")
    whole = (OUTPUTS / "transcript.jsonl").read_bytes()
    line_ends = [index + 1 for index, byte in enumerate(whole[:-1]) if byte == ord("\n")]

    for length in [0, *line_ends, *random.Random(7).sample(range(len(whole) - 1), 8)]:
        (OUTPUTS / "transcript.jsonl").write_bytes(whole[:length])
        assert statuses(grade(RUN)) == ["error"]
        saved_replies = whole[: whole.rfind(b"\n", 0, length) + 1].count(b'"type": "assistant"')
        server.requests.clear()

        assert statuses(run(suite, resume=True)) == ["pass"]
        assert len(server.requests) == 3 - saved_replies
        assert len(lines(OUTPUTS / "tool_calls.jsonl")) == 2
    assert [path.name for path in RUN.parent.iterdir()] == ["iteration-1"]


def test_only_errors_are_tried_again_and_a_cut_off_reply_is_asked_for_anew(serve):
    has_room = False

    def policy(request):
        if request.prompt == "Task 2":
            return "I would rather not."
        if request.prompt == "Task 3" and request.step and not has_room:
            return Answer("I was about to", stop_reason="max_tokens")
        return diligent(request)

    server = serve(policy)
    suite = write_suite(3)
    assert statuses(run(suite, models="haiku", max_tokens=50)) == ["pass", "fail", "error"]
    server.requests.clear()
    has_room = True
    assert statuses(run(suite, resume=True)) == ["pass", "fail", "pass"]
    assert [(request.prompt, request.step) for request in server.requests] == [
        ("Task 3", 1),
        ("Task 3", 2),
    ]


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"prompt": "Something else."}, "prompt"),
        ({"tools": [TOOLS[0] | {"description": "New."}, TOOLS[1]]}, "tools"),
        ({"tools": [TOOLS[0], TOOLS[1] | {"mock": {"returns": 1}}]}, "mocks"),
        ({"cases": [case(1, prompt="Other words.")]}, "messages"),
    ],
)
def test_a_change_to_what_shapes_the_conversation_is_refused(serve, change, part):
    serve(lambda request: Failure(400, "prompt is too long"))
    run(write_suite(), models="haiku")
    with pytest.raises(HarnessError, match=f"the {part} changed"):
        run(write_suite(**change), resume=True)


def test_the_run_keeps_its_own_options_and_takes_new_assertions(serve):
    serve(lambda request: Failure(400, "prompt is too long"))
    Path("other.md").write_text("Another prompt.")
    run(write_suite(2), models="haiku", samples=2, filter="c2", prompts=["other.md"])
    server = serve(diligent)

    suite = write_suite([case(1), case(2, expectations=["no tools called"])])
    assert statuses(run(suite, resume=True)) == ["fail", "fail"]
    assert {request.system for request in server.requests} == {"Another prompt."}


def test_a_run_in_progress_is_not_resumed(serve):
    serve(diligent)
    suite = write_suite()
    run(suite, models="haiku")
    with Run(RUN).claimed(), pytest.raises(HarnessError, match="still running"):
        run(suite, resume=True)


def test_a_filter_cannot_narrow_a_resumed_run(serve):
    serve(diligent)
    suite = write_suite(2)
    run(suite, models="haiku")
    assert statuses(run(suite, resume=True, filter=["c*"])) == ["pass", "pass"]
    with pytest.raises(HarnessError, match="all of its cases"):
        run(suite, resume=True, filter=["c1"])
