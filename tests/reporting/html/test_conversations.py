import shutil

import pytest

from harness import grade, run
from harness.reporting.html.conversations import conversations_by_case
from tests import tasks_suite
from tests.reporting.recorded import RIGHT, case, record, task


def first_trial(graded):
    return next(conversations_by_case(graded, [["a"]]))[0]["trials"][0][0]


@pytest.mark.parametrize(
    ("sentence", "blamed"),
    [
        ("create_task title is Visa", [("title", '"Passport"')]),
        ("create_task items[1].sku is C3", [("items.1.sku", '"B2"')]),
        ("create_task items.*.sku is C3", [("items.0.sku", '"A1"'), ("items.1.sku", '"B2"')]),
        ("create_task due_date present", [("due_date", None)]),
        ("create_task title is Passport and count is 3", [("count", "2")]),
        ("create_task title is Visa and count is 3", [("title", '"Passport"'), ("count", "2")]),
        ("every create_task items.*.sku is A1", [("items.1.sku", '"B2"')]),
        ("create_task title is Passport", []),
    ],
)
def test_the_value_that_failed_is_the_one_marked(tmp_path, sentence, blamed):
    calls = [task(title="Passport", count=2, items=[{"sku": "A1"}, {"sku": "B2"}])]
    graded = record(tmp_path, [case("a", expectations=[sentence])], {"m": lambda *_: calls})
    _, call, _ = first_trial(graded)["events"]
    assert [(path, value) for path, value, is_wrong in call["params"] if is_wrong] == blamed
    assert [verdict["text"] for verdict in call["verdicts"]] == [sentence]


def test_a_folder_with_no_transcript_still_reads_as_a_conversation(tmp_path):
    graded = record(tmp_path, [case("a")], {"m": lambda *_: RIGHT})
    next(tmp_path.rglob("transcript.jsonl")).unlink()
    assert [event["kind"] for event in first_trial(graded)["events"]] == ["user", "call", "reply"]


def test_long_values_are_cut_and_the_failing_one_is_kept(tmp_path):
    calls = [task(notes="x" * 30_000, numbers=list(range(500)), assignee_id="mem-002")]
    params = first_trial(record(tmp_path, [case("a")], {"m": lambda *_: calls}))["events"][1][
        "params"
    ]
    assert params[0][1].endswith("(10,002 more characters)")
    assert params[-2:] == [("assignee_id", '"mem-002"', True), ("…", "401 more values", False)]


def test_saved_grades_say_so_when_their_conversation_is_gone(tmp_path):
    graded = record(tmp_path, [case("a")], {"m": lambda *_: RIGHT})
    shutil.rmtree(next(tmp_path.rglob("outputs")))
    trial = first_trial(graded)
    assert "saved grades" in trial["notes"][0]
    assert len(trial["verdicts"]) == 2


def test_a_case_is_shown_as_it_was_graded():
    suite = tasks_suite.write_suite(1)
    tasks_suite.write_script("a", {"*": tasks_suite.DILIGENT_STEPS})
    folder = run(suite, models="scripted:a").run.folder
    tasks_suite.write_suite([tasks_suite.case(1, name="renamed", expected_output="A task.")])
    [[shown]] = conversations_by_case(grade(folder), [["renamed"]])
    assert shown["expected"] == "A task."


def test_a_right_call_is_not_boxed_for_another_that_is_missing(tmp_path):
    wanted = [
        f"create_task title is {title} and count is {n}" for n, title in enumerate(["Oil", "Mow"])
    ]
    plays = {"m": lambda *_: [task(title="Oil", count=0)]}
    trial = first_trial(record(tmp_path, [case("a", expectations=wanted)], plays))
    assert trial["status"] == "fail"
    assert not any(is_wrong for *_, is_wrong in trial["events"][1]["params"])


def test_an_invalid_call_is_boxed_where_it_breaks_its_schema(tmp_path):
    who = {"properties": {"id": {"type": "string"}}, "additionalProperties": False}
    schema = {"type": "object", "properties": {"title": {}, "who": who}, "required": ["due"]}
    tools = [{"name": "create_task", "description": "Add one.", "input_schema": schema}]
    cases = [case("a", tools=tools, expectations=["create_task title is Oil"])]
    calls = [task(title="Oil", who={"id": 7, "age": 40})]
    _, call, _ = first_trial(record(tmp_path, cases, {"m": lambda *_: calls}))["events"]
    assert [path for path, _, is_wrong in call["params"] if is_wrong] == [
        "who.id",
        "who.age",
        "due",
    ]
