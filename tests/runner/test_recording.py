import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from harness.documents.yaml_data import dump_yaml
from tests.loopback import Answer

SERVER = Path(__file__).parent.parent / "notes_server.py"
RECORDED = Path("mocks/notes.recorded.yaml")
LIST, ADD = ("list_notes", {}), ("add_note", {"text": "eggs"})


@pytest.fixture
def play(harness):
    """Run these calls on the server's tools, and give the result with the first trial's log."""
    names = {"list_notes": True, "read_config": True, "add_note": None}
    tools = [{"name": name, "annotations": {"readOnlyHint": names[name]}} for name in names]
    tools[0]["input_schema"] = {"type": "object", "properties": {"limit": {"default": 10}}}
    Path("mocks").mkdir()
    Path("evals/scripts").mkdir(parents=True)
    server = {"command": sys.executable, "args": [str(SERVER)], "cwd": ".."}
    Path("mocks/notes.yaml").write_text(dump_yaml({"server": server, "tools": tools}))

    def run(calls, *flags, expect='response contains "Done"'):
        case = {"prompt": "Hi", "expectations": [expect]}
        suite = {"skill_name": "s", "tools": "../mocks/notes.yaml", "evals": [case]}
        Path("evals/evals.json").write_text(json.dumps(suite))
        steps = [{"call": tool, "params": params} for tool, params in calls]
        Path("evals/scripts/s.yaml").write_text(dump_yaml({"*": [*steps, {"reply": "Done"}]}))
        done = harness("run", "--models", "scripted:s", *flags)
        logs = sorted(Path().rglob("tool_calls.jsonl"))
        return done, [json.loads(line) for line in logs[-1].open()] if logs else []

    return run


@pytest.mark.slow
def test_answers_are_saved_without_secrets_and_replayed_with_no_server(play, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", "t0p-s3cret-value")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key-123456")
    calls = [LIST, ADD, ("read_config", {"name": "ci"}), ("read_config", {})]
    done, real = play(calls, "--record", "--samples", "3")
    assert "Recorded 3 answers in mocks/notes.recorded.yaml." in done.stderr
    assert Path("calls.log").read_text() == "list_notes\n"
    assert real[0]["result"] == {"notes": ["milk"]}
    assert real[2]["result"] == "run: ${{ secrets.X }} {% if\n\tas [key], None, [key]\n"
    assert "name" in real[3]["error"]
    assert not any(b"s3cret" in p.read_bytes() for p in Path().rglob("*") if p.is_file())
    assert "    run: ${{ secrets.X }} {% if\n" in RECORDED.read_text()

    file = Path("mocks/notes.yaml")
    file.write_text(file.read_text().replace(sys.executable, "gone"))
    done, replayed = play([("list_notes", {"limit": 10}), *calls[1:]])
    assert done.returncode == 0
    for key in ("result", "error", "made_up"):
        assert [call.get(key) for call in replayed] == [call.get(key) for call in real]
    assert [call.get("made_up") for call in real] == [None, "no_mock", None, None]

    before = RECORDED.read_text()
    done, _ = play(calls, "--record")
    assert (done.returncode, RECORDED.read_text()) == (2, before)
    assert "did not start: gone" in done.stderr


@pytest.mark.slow
def test_a_named_tool_is_called_once_and_later_answers_follow_it(play):
    _, real = play([LIST, ADD, LIST], "--record", "--forward", "add_note", "--samples", "2")
    assert Path("calls.log").read_text().split() == ["list_notes", "add_note", "list_notes"]
    assert [len(call["result"]["notes"]) for call in real[::2]] == [1, 2]
    _, replayed = play([ADD, LIST])
    assert replayed[1]["result"] == {"notes": ["milk", "eggs"]}


@pytest.mark.slow
def test_the_server_itself_must_say_that_a_tool_is_read_only(play, monkeypatch):
    monkeypatch.setenv("NOTES_UNSAFE", "1")
    done, _ = play([LIST], "--record")
    assert (done.returncode, Path("calls.log").exists()) == (2, False)
    assert "marks none of these tools as read-only" in done.stderr


@pytest.mark.slow
def test_a_server_that_dies_costs_the_trial_and_not_the_earlier_answers(play):
    done, _ = play([LIST, ("read_config", {"name": "crash"})], "--record")
    assert done.returncode == 3
    assert "did not answer read_config" in " ".join(done.stdout.split())
    assert "milk" in RECORDED.read_text() and "crash" not in RECORDED.read_text()


def test_a_call_with_no_recording_confirms_no_failure(play):
    RECORDED.write_text("list_notes: {when: {}, recorded: true, returns: []}")
    assert play([LIST], "--expect-fail", expect="add_note was called")[0].returncode == 0
    other = [("list_notes", {"limit": 1})]
    done, log = play(other, "--expect-fail", expect="add_note was called")
    assert (done.returncode, log[0]["made_up"]) == (3, "no_recording")
    assert " ".join(done.stdout.split()).count('no recording matches list_notes {"limit": 1}') == 1
    # That call is itself the mistake, whatever its answer.
    assert play(other, expect="list_notes limit is 2")[0].returncode == 1


@pytest.mark.slow
def test_from_a_real_git_server_and_a_trace_to_a_table(harness, serve):
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    Path("repo/todo.txt").write_text("milk")
    server = shlex.join([sys.executable, "-m", "mcp_server_git", "-r", "repo"])
    assert harness("init", "--mcp", server).returncode == 0
    status = "git_status", {"repo_path": "repo"}

    def respond(request):
        if request.step == 0:
            return Answer(calls=[status])
        if request.step == 1 and "todo.txt" in str(request.results[-1]):
            return Answer(calls=[("git_add", {"repo_path": "repo", "files": ["todo.txt"]})])
        return "Done."

    serve(respond)
    case = {"name": "stage", "prompt": "Stage it.", "expectations": ["git_add was called"]}
    Path("evals/evals.json").write_text(json.dumps({"tools": "../mocks/git.yaml", "evals": [case]}))
    assert "no mock answers git_status" in harness("check").stdout
    assert harness("run", "-m", "haiku", "--expect-fail").returncode == 3
    assert harness("run", "-m", "haiku", "--record").returncode == 0
    assert "Edited since" not in harness("show").stdout
    assert not Path("repo/.git/index").exists()
    assert "matches its server" in harness("check", "--drift").stdout
    Path("repo").rename("gone")
    assert harness("run", "-m", "haiku").returncode == 0

    call = {"id": "1", "function": {"name": status[0], "arguments": json.dumps(status[1])}}
    trace = [
        {"role": "user", "content": "Stage my work."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "modified: a.py"},
        {"role": "assistant", "content": "Done."},
    ]
    Path("bad.json").write_text(json.dumps(trace))
    harness("import", "openai", "bad.json", "--into", ".", "--expect", "git_add was called")
    trials = json.loads(harness("run", "-m", "haiku", "--json").stdout)["trials"]
    assert [(t["case"], t["status"]) for t in trials] == [
        ("stage", "pass"),
        ("stage-my-work", "fail"),
    ]
