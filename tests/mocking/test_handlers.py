import pytest

from harness.core.errors import MockError

HANDLERS = """
import asyncio, sys, time
from harness.mocking import ToolError

def add(params, state, now, new_id, tool):
    print("noise")
    state["notes"].append({"id": new_id("note"), "by": tool, "at": now})
    params.clear()
    return state["notes"]

async def add_slowly(state):
    count = len(state["notes"])
    await asyncio.sleep(0.01)
    state["notes"].append({"n": count})

def refuse(**everything):
    raise ToolError("No funds.")

def crash(state):
    state["notes"].append({})
    return {}["key"]

def leave():
    sys.exit(0)

def odd():
    return object()

def spoil(state):
    state["notes"] = 3

def spin(state):
    state["notes"].append({})
    while True:
        pass

async def block():
    while True:
        time.sleep(0.01)
"""


@pytest.fixture
def handled_by(mocks_of, tmp_path):
    (tmp_path / "handlers.py").write_text(HANDLERS)

    def build(function, **rule):
        tool = {"name": "t", "mock": {"python": f"../handlers.py:{function}", **rule}}
        return mocks_of(tool, state={"notes": []}, now="2026-03-28T09:00:00Z")

    return build


def test_a_handler_gets_what_it_names(handled_by, capsys):
    mocks = handled_by("add")
    first, second = mocks("t", text="a"), mocks("t")
    assert first.params == {"text": "a"}
    assert first.result == [{"id": "note-001", "by": "t", "at": "2026-03-28T09:00:00Z"}]
    assert second.result[1]["id"] == "note-002"
    assert mocks.snapshot()["state"]["notes"] == second.result
    assert capsys.readouterr().out == ""


def test_a_tool_error_goes_to_the_model(handled_by):
    call = handled_by("refuse")("t")
    assert (call.error, call.invalid) == ("No funds.", False)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("crash", r"crash crashed: KeyError: 'key' \(handlers.py:21\)"),
        ("leave", "SystemExit"),
        ("odd", "must be JSON"),
        ("spoil", "lists of records"),
        ("absent", "has no function absent"),
    ],
)
def test_a_broken_handler_is_an_error_of_the_trial(handled_by, function, message):
    mocks = handled_by(function)
    with pytest.raises(MockError, match=message):
        mocks("t")
    assert mocks.snapshot()["state"] == {"notes": []}


@pytest.mark.parametrize("function", ["spin", "block"])
def test_a_handler_that_never_returns_is_stopped(handled_by, function):
    mocks = handled_by(function, timeout=0.05)
    with pytest.raises(MockError, match=r"no answer within 0\.05 s"):
        mocks("t")
    assert mocks.snapshot()["state"] == {"notes": []}
