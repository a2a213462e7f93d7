import pytest

from harness.assertions.grader import Grader
from harness.core.trace import Trace
from tests.assertions.support import call, suite_of, verdict

SOURCE = """
import sys
from os.path import exists
from pathlib import Path
from harness.core.results import Verdict

Path("loaded").touch()

def one_call(trace): return len(trace.calls) == 1
def reasoned(trace): return False, "too few"
def placed(trace): return Verdict(text="", status="fail", evidence="this one", call=0)
def truthy(trace): return "fail"
def forgetful(trace): pass
def truthy_pair(trace): return 1, "one"
def crashes(trace): return 1 / 0
def exits(trace): sys.exit(0)
async def awaited(trace): return True
def spins(trace):
    while trace.calls: pass
    return True
def times_out(trace): raise TimeoutError('its own')
def meddles(trace):
    print("noise")
    trace.calls[0].params["f"] = 2
    return True
"""


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "checks.py").write_text(SOURCE)
    return {"graders": ["checks.py"], "path": tmp_path / "evals.json"}


@pytest.mark.parametrize(
    ("name", "want", "evidence"),
    [
        ("`one_call`.", "pass", "returned True"),
        ("reasoned", "fail", "too few"),
        ("placed", "fail", "this one"),
        ("truthy", "error", "returned 'fail'"),
        ("forgetful", "error", "returned None"),
        ("truthy_pair", "error", "not a bool"),
        ("crashes", "error", "ZeroDivisionError: division by zero (checks.py:"),
        ("exits", "error", "SystemExit"),
        ("times_out", "error", "crashed: TimeoutError: its own"),
        ("awaited", "error", "async"),
        ("one_cal", "error", "Did you mean one_call?"),
        ("exists", "error", "no file in `graders` defines exists"),
    ],
)
def test_what_a_check_may_return(suite, name, want, evidence):
    found = verdict(f"python: {name}", call("do_a"), suite=suite)
    assert (found.status, found.text) == (want, f"python: {name}")
    assert evidence in found.evidence


def test_a_check_in_a_turn_sees_that_turn(suite):
    calls = call("do_a", turn=1), call("do_a", turn=2)
    assert verdict("in turn 2, python: one_call", *calls, suite=suite).status == "pass"
    assert verdict("in turn 2, python: placed", *calls, suite=suite).call == 1


def test_a_check_alters_neither_the_trace_nor_the_output(suite, capsys):
    loaded = suite_of("python: meddles", "do_a f is 1", suite=suite)
    verdicts = Grader(loaded).grade(loaded.cases[0], Trace(calls=[call("do_a", {"f": 1})]))
    assert [one.status for one in verdicts] == ["pass", "pass"]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("is_snapshot", [True, False])
def test_untrusted_python_is_never_loaded(suite, tmp_path, is_snapshot):
    loaded = suite_of("python: one_call", suite=suite)
    loaded.may_run_code = not is_snapshot
    grader = Grader(loaded, run_python=is_snapshot)
    assert grader.problems(loaded.cases[0]) == []
    [found] = grader.grade(loaded.cases[0], Trace())
    assert found.status == "error"
    assert "Name the cases file" in found.evidence
    assert not (tmp_path / "loaded").exists()


def test_a_file_that_does_not_load_is_a_problem(suite, tmp_path):
    (tmp_path / "checks.py").write_text("def broken(:")
    loaded = suite_of("python: one_call", suite=suite)
    [problem] = Grader(loaded).problems(loaded.cases[0])
    assert "checks.py: the file failed to load" in problem.what


def test_a_missing_file_is_mended_in_graders(suite):
    loaded = suite_of("python: one_call", suite=suite | {"graders": ["gone.py"]})
    [problem] = Grader(loaded).problems(loaded.cases[0])
    assert "gone.py: cannot be read" in problem.what
    assert "its path in `graders`" in problem.mend


def test_a_check_that_never_returns_is_an_error_and_is_given_up_on(suite, monkeypatch):
    loaded = suite_of("python: spins", suite=suite)
    grader, [case], busy = Grader(loaded), loaded.cases, Trace(calls=[call("do_a")])
    with monkeypatch.context() as patch:
        patch.setattr("harness.workers.user_code.DEFAULT_SECONDS", 0.02)
        late = [grader.grade(case, busy)[0] for _ in range(2)]
    assert {(one.status, one.evidence) for one in late} == {
        ("error", "spins gave no answer within 0.02 s.")
    }
    assert grader.grade(case, Trace())[0].status == "pass"
    monkeypatch.setattr("harness.workers.user_code.DEFAULT_SECONDS", 0.02)
    grader.grade(case, busy)
    assert "was not run" in grader.grade(case, busy)[0].evidence
