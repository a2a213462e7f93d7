import asyncio
import os
import shutil
from pathlib import Path

import pytest

from harness.core.errors import MockError
from harness.mocking import shell_script

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


@pytest.fixture
def running(mocks_of, tmp_path):
    def build(text, **keys):
        (tmp_path / "scripts").mkdir(exist_ok=True)
        (tmp_path / "scripts/call_tool.sh").write_bytes(text.encode())
        return mocks_of(**keys)

    return build


def test_the_inner_call_is_answered_and_its_text_stays_data(running, tmp_path):
    mocks = running('echo "{\\"tool\\": \\"$1\\", \\"got\\": $2}"')
    assert [tool.name for tool in mocks.tools] == ["call_tool"]
    assert "call_tool" in mocks.instructions
    params = {"title": f"é '\"; $(touch {tmp_path}/made)"}
    call = mocks("call_tool", tool_name="create_task", params=params)
    assert (call.tool, call.params) == ("create_task", params)
    assert call.result == {"tool": "create_task", "got": params}
    assert not (tmp_path / "made").exists()


def test_the_scratch_folder_lasts_for_the_trial(running):
    mocks = running('echo "$1" >> "$3/tool_calls.jsonl"; echo "$3"')
    folder, again = (Path(mocks("call_tool", tool_name=name).result) for name in "ab")
    assert (folder, (folder / "tool_calls.jsonl").read_text()) == (again, "a\nb\n")
    mocks.close()
    assert not folder.exists()


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("own_path", ["$0", "${BASH_SOURCE[0]}"])
def test_a_script_saved_on_windows_finds_its_files(running, tmp_path, start, own_path):
    mocks = running(f'{start}#!/bin/bash\r\nset -eu\r\ncat "$(dirname "{own_path}")/$1.json"\r\n')
    (tmp_path / "scripts/a.json").write_text("[1]")
    assert mocks("call_tool", tool_name="a").result == [1]


def test_no_credential_reaches_the_script(running, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "canary")
    seen = running("env")("call_tool", tool_name="a").result
    assert "PATH=" in seen
    assert "canary" not in seen
    assert os.environ["HOME"] not in seen


@pytest.mark.parametrize(
    "params",
    [{}, {"tool_name": "a", "params": "{}"}, *({"tool_name": n} for n in ("../a", "-n", "a\n"))],
)
def test_a_malformed_call_never_runs_the_script(running, params):
    assert running("exit 127")("call_tool", **params).invalid


def test_a_cases_fault_comes_before_the_script(running):
    mocks = running("echo fine", case={"mocks": {"a": {"on_call": 1, "error": "Down."}}})
    assert [mocks("call_tool", tool_name="a").answer for _ in range(2)] == ["Down.", "fine"]


def test_a_refusal_goes_to_the_model(running):
    assert running("echo Unknown tool; exit 1")("call_tool", tool_name="a").error == "Unknown tool"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if then", "status 2: .*syntax error"),
        ("echo logged; no-such-program-here", "status 127"),
        ("echo logged; echo Traceback >&2; exit 1", "Traceback"),
        ("while :; do printf '%99999d' 1; done", "more than the limit"),
    ],
)
def test_a_crash_is_an_error_of_the_trial(running, text, message):
    with pytest.raises(MockError, match=message):
        running(text)("call_tool", tool_name="a")


@pytest.mark.parametrize("ending", ["timeout", "cancel"])
def test_a_stuck_script_is_killed_with_its_children(running, tmp_path, monkeypatch, ending):
    # The pipe reads as ended only once the child that holds it open is gone.
    os.mkfifo(tmp_path / "pipe")
    mocks = running(f"sleep 600 > '{tmp_path}/pipe' & wait")

    async def get_stuck():
        task = asyncio.create_task(mocks.answer("call_tool", {"tool_name": "a"}))
        pipe = await asyncio.to_thread(open, tmp_path / "pipe")
        if ending == "cancel":
            task.cancel()
        else:
            monkeypatch.setattr(shell_script, "SECONDS", 0)
        with pytest.raises(asyncio.CancelledError if ending == "cancel" else MockError):
            await task
        return pipe

    with asyncio.run(get_stuck()) as pipe:
        assert pipe.read() == ""


@pytest.mark.parametrize("words", ["Error: unknown tool: a", '{"error": "No title."}'])
def test_a_refusal_on_standard_error_goes_to_the_model(running, words):
    assert running(f"echo '{words}' >&2; exit 1")("call_tool", tool_name="a").error == words


def test_parameters_too_large_for_an_argument_get_a_reason(mocks_of, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/call_tool.sh").write_text("echo fine")
    with pytest.raises(MockError, match=r"its parameters, 3,000 kB, are more than this system"):
        mocks_of()("call_tool", tool_name="save", params={"text": "x" * 3_000_000})


def test_a_key_that_a_script_finds_is_not_kept(mocks_of, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy0key")
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/call_tool.sh").write_text('echo dummy0key | tee "$3/log"')
    mocks = mocks_of()
    assert mocks("call_tool", tool_name="save").result == "[key]"
    assert mocks.snapshot()["files"]["outputs/log"] == ["[key]\n"]
