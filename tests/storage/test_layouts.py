import pytest

from harness.core.suite import Case
from harness.storage.layouts import find_trials


def found(run, *files):
    for file in files:
        (run / file).parent.mkdir(parents=True, exist_ok=True)
        (run / file).touch()
    return find_trials(run, [Case(id=1, name="one", prompt="Hi")], None)


@pytest.mark.parametrize("case", ["eval-01-one", "eval-001", "Eval_1_One"])
def test_spellings_of_a_cases_folder(tmp_path, case):
    assert list(found(tmp_path, f"m/{case}/outputs/response.txt").trials) == [("m", "one", 1)]


@pytest.mark.parametrize(
    ("folder", "reported"),
    [("m/eval-1/run-2-retry", "m/eval-1/run-2-retry"), ("openai/gpt/eval-1", "openai/gpt")],
)
def test_outputs_in_no_layout_are_reported(tmp_path, folder, reported):
    files = "m/eval-1/run-1/outputs/response.txt", f"{folder}/outputs/response.txt"
    assert found(tmp_path, *files, "m/eval-1/inputs/a.csv").unmatched == [reported]


def test_other_files_beside_the_samples_are_no_trial(tmp_path):
    trials = found(tmp_path, "eval-1/run-1/outputs/response.txt", "eval-1/outputs/plot.png").trials
    assert trials == {("inline", "one", 1): ["eval-1/run-1/outputs"]}


def test_a_model_whose_log_is_not_under_outputs_is_not_dropped(tmp_path):
    assert list(found(tmp_path, "eval-1/m/tool_calls.jsonl").trials) == [("m", "one", 1)]
