from harness.reporting.html.trend import trend
from tests.reporting.recorded import BROKEN, RIGHT, WRONG, case, record

CASES = [case("a"), case("b")]


def always(outcome):
    return {"m": lambda *_: outcome}


def test_only_full_graded_runs_up_to_this_one_are_points(tmp_path):
    record(tmp_path, CASES, always(WRONG))
    partial = record(tmp_path, CASES, always(RIGHT), shard=(1, 2))
    (record(tmp_path, CASES, always(RIGHT)).run.folder / "grading_summary.json").write_text("{")
    record(tmp_path, CASES, {"other": lambda *_: RIGHT})
    this = record(tmp_path, CASES, always(RIGHT))
    record(tmp_path, CASES, always(WRONG))
    found = trend(this)
    assert [(p["name"], p["rates"][0]["value"]) for p in found["points"]] == [("1", 0), ("5", 1)]
    assert found["notes"] == [
        "Left out as partial: iteration 2.",
        "Left out as not graded: iteration 3.",
    ]
    assert [point["name"] for point in trend(partial)["points"]] == ["1"]


def test_a_run_of_errors_has_no_rate_and_new_cases_are_marked(tmp_path):
    record(tmp_path, CASES, always(BROKEN))
    record(tmp_path, CASES, always(RIGHT))
    points = trend(record(tmp_path, [*CASES, case("c")], always(RIGHT)))["points"]
    assert points[0]["rates"] == [None]
    assert [point.get("casesChanged") for point in points] == [None, None, True]


def test_changed_assertions_are_marked(tmp_path):
    record(tmp_path, CASES, always(RIGHT))
    edited = [CASES[0], case("b", expectations=["create_task called"])]
    points = trend(record(tmp_path, edited, always(RIGHT)))["points"]
    assert [point.get("casesChanged") for point in points] == [None, True]
