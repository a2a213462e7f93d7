import json

import pytest

from harness.core.errors import HarnessError
from tests.results.builders import graded
from tests.results.saved_runs import invoke, save


def test_a_regression_exits_1_with_the_diff_and_the_reason(tmp_path, harness):
    before = save(tmp_path, graded("PPPP FFFF"), "Be brief.\nUse the roster.")
    save(tmp_path, graded("FFFF PPPP"), "Be brief.")
    result = harness("compare", before.folder, tmp_path)
    assert result.returncode == 1
    for words in ("- Use the roster.", "25 → 9 characters", "4/4 → 0/4", "mem-002", "improved"):
        assert words in result.stdout
    assert "Regression in c1" in result.stdout


def test_trials_from_elsewhere_get_no_command_that_could_not_repeat_them(tmp_path):
    runs = [save(tmp_path, graded(cases)).folder for cases in ("P P", "P F")]
    comparison = json.loads(invoke("compare", *runs, "--json").stdout)
    assert comparison["settle"] == []
    assert "record 5 or more samples" in comparison["notes"][0]


def test_json_from_summary_files_of_both_shapes(tmp_path):
    after = save(tmp_path, graded("F " * 7)).folder / "grading_summary.json"
    older = graded("P " * 7).model_dump(include={"eval_names", "models"})
    (tmp_path / "old.json").write_text(json.dumps(older), "utf-16")
    result = invoke("compare", "old.json", after, "--json")
    (model,) = json.loads(result.stdout)["models"]
    assert result.exit_code == 1
    assert model["on_these_cases"]["worse"] == 1 / 128
    assert model["before"] == {"passed": 7, "failed": 0, "errors": 0}


def test_a_workspace_never_gives_a_partial_baseline(tmp_path):
    save(tmp_path, graded("PPPP PPPP"))
    save(tmp_path, graded("FFFF", partial=True))
    result = invoke("compare", tmp_path, tmp_path)
    assert result.exit_code == 1
    assert "iteration-1" in result.output.splitlines()[0]


def test_models_picks_the_columns(tmp_path):
    before = save(tmp_path, graded({"a": "PPPP", "b": "FFFF"})).folder
    after = save(tmp_path, graded({"c": "FFFF", "d": "FFFF"})).folder
    assert invoke("compare", before, after, "--models", "a,c").exit_code == 1
    assert invoke("compare", before, after, "--models", "b,c").exit_code == 0
    with pytest.raises(HarnessError, match="no results for e"):
        invoke("compare", before, after, "--models", "e")


@pytest.mark.parametrize("content", [None, "", "[]", '{"models": 1}', "{"])
def test_a_bad_side_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    with pytest.raises(HarnessError, match=r"^bad\.json"):
        invoke("compare", "bad.json", save(tmp_path, graded("P")).folder)
