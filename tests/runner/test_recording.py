import json
import shlex
import socket
import subprocess
import sys
import time
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import HarnessError, load, run
from harness.documents.reading import read_document
from harness.documents.yaml_data import dump_yaml
from tests.git_trace import STATUS, write_bad_trace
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

    def start(calls, *flags, expect='response contains "Done"'):
        case = {"prompt": "Hi", "expectations": [expect]}
        suite = {"skill_name": "s", "tools": "../mocks/notes.yaml", "evals": [case]}
        Path("evals/evals.json").write_text(json.dumps(suite))
        steps = [{"call": tool, "params": params} for tool, params in calls]
        Path("evals/scripts/s.yaml").write_text(dump_yaml({"*": [*steps, {"reply": "Done"}]}))
        done = harness("run", "--models", "scripted:s", *flags)
        logs = sorted(Path().rglob("tool_calls.jsonl"))
        return done, [json.loads(line) for line in logs[-1].open()] if logs else []

    return start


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


HANDED = [("read_config", {"name": "handed"})]


def change_server(**keys):
    file = Path("mocks/notes.yaml")
    document = read_document(file)
    own = {} if "url" in keys else document["server"]
    file.write_text(dump_yaml(document | {"server": own | keys}))


def assert_handed_but_not_saved(done, *secrets):
    saved = "".join(path.read_text() for path in Path("workspaces").rglob("*") if path.is_file())
    saved += RECORDED.read_text() + done.stdout + done.stderr
    assert done.returncode == 0
    assert [one for one in secrets if one not in Path("handed.log").read_text()] == []
    assert [one for one in secrets if one in saved or quote(one) in saved] == []


@pytest.mark.slow
def test_whatever_a_program_was_handed_is_removed_from_its_answers(play, monkeypatch):
    monkeypatch.setenv("INHERITED", "plum+tree/77")
    monkeypatch.setenv("WORD", "correcthorse")
    env = {"A": "hunter2", "B": "postgres://me:sesame@db/x", "C": "90817263", "BRANCH": "main"}
    args = ["--with", "${WORD}", "--token=quince", "-H", "X-Id: Key fig-9911", "0f3a9c1b7e5d2468ac"]
    change_server(env=env | {"ROOT": str(Path.cwd())}, args=[str(SERVER), *args])

    done, [call] = play(HANDED, "--record")

    secrets = "plum+tree/77 correcthorse hunter2 sesame 90817263 quince fig-9911 0f3a9c1b7e5d2468ac"
    assert_handed_but_not_saved(done, *secrets.split())
    assert {"main", str(Path.cwd())} <= set(call["result"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "transport", "path"), [("http", "streamable-http", "mcp"), ("sse", "sse", "sse")]
)
def test_headers_reach_a_server_at_an_address_and_not_its_recording(
    play, monkeypatch, kind, transport, path
):
    monkeypatch.setenv("TENANT", "acme-7731")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    headers = {"X-Tenant": "${TENANT}", "X-Sig": "Custom pear/tree+1", "Cookie": "a=b; sid=s3ss10n"}
    url = f"http://me:sesame@127.0.0.1:{port}/{path}?sig=kiwi-4242"
    change_server(type=kind, url=url, headers=headers)
    with subprocess.Popen([sys.executable, SERVER, str(port), transport]) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.1)
            done, real = play([LIST, *HANDED], "--record")
        finally:
            server.kill()

    secrets = ["acme-7731", "pear/tree+1", "s3ss10n"]
    # Over SSE, only the first request has the address's own parts.
    secrets += ["kiwi-4242", b64encode(b"me:sesame").decode()] if kind == "http" else []
    assert_handed_but_not_saved(done, *secrets)
    assert real[0]["result"] == play([LIST])[1][0]["result"] == {"notes": ["milk"]}
    gone, _ = play([LIST], "--record")
    assert gone.returncode == 2 and "sesame" not in gone.stderr and "kiwi" not in gone.stderr


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_python_records_too_and_leaves_the_callers_suite_alone(play):
    play([LIST, ADD], "--dry-run")
    suite = load()
    graded = run(suite, models="scripted:s", record=True, forward=["add_note"])
    assert Path("calls.log").read_text().split() == ["list_notes", "add_note"]
    assert "Recorded 2 answers in mocks/notes.recorded.yaml." in graded.summary.notes
    assert not any(tool.forwarded for tool in suite.tools)
    with pytest.raises(HarnessError, match="goes with --record"):
        run(suite, forward=["add_note"])


@pytest.mark.slow
def test_a_named_tool_is_called_once_and_later_answers_follow_it(play):
    refused, _ = play([ADD], "--record", "--forward", "add_note", "--samples", "2")
    assert refused.returncode == 2 and "Record one case" in refused.stderr
    _, real = play([LIST, ADD, LIST], "--record", "--forward", "add_note")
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


@pytest.mark.parametrize(
    ("sentence", "code"),
    [
        ("add_note succeeded", 3),
        ("no tool call returns an error", 3),
        ("add_note returns left 100", 3),
        ("add_note was called", 0),
        ("If add_note succeeds, list_notes is called", 1),
    ],
)
def test_a_made_up_answer_decides_no_claim_about_the_servers(play, sentence, code):
    assert play([ADD], expect=sentence)[0].returncode == code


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

    def respond(request):
        if request.step == 0:
            return Answer(calls=[STATUS])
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

    write_bad_trace()
    harness("import", "openai", "bad.json", "--into", ".", "--expect", "git_add was called")
    trials = json.loads(harness("run", "-m", "haiku", "--json").stdout)["trials"]
    assert [(t["case"], t["status"]) for t in trials] == [
        ("stage", "pass"),
        ("stage-my-work", "fail"),
    ]


@pytest.mark.slow
def test_a_server_that_marks_nothing_has_its_lookups_recorded_as_lookups(play, monkeypatch):
    monkeypatch.setenv("NOTES_UNSAFE", "1")
    file = Path("mocks/notes.yaml")
    names = ("add_note", "list_notes", "read_config")
    file.write_text(dump_yaml(read_document(file) | {"tools": [{"name": n} for n in names]}))
    config = ("read_config", {"name": "ci"})

    assert play([LIST], "--record")[0].stderr.endswith("--forward list_notes,read_config\n")
    play([config, LIST], "--record", "--forward", "list_notes,read_config")

    assert play([LIST])[1][0]["result"] == {"notes": ["milk"]}
    done, _ = play([("list_notes", {"limit": 1})], expect="add_note was called")
    assert "Run with --record --forward list_notes," in " ".join(done.stdout.split())


def test_a_call_that_nearly_has_a_recording_says_how_to_loosen_it(play):
    RECORDED.write_text("list_notes: {when: {limit: 3}, recorded: true, returns: []}")
    other = [("list_notes", {"limit": 1})]
    done, _ = play(other, expect="add_note was called")
    assert "--record, or add a rule. A recording differs only in limit" in " ".join(
        done.stdout.split()
    )
    RECORDED.write_text("list_notes: {when: {}, returns: []}")
    assert play(other, expect="add_note was called")[0].returncode == 1


def test_a_prohibition_is_not_passed_on_a_made_up_answer(play):
    RECORDED.write_text("list_notes: {when: {}, recorded: true, returns: []}")
    assert play([LIST], expect="add_note NOT called")[0].returncode == 0
    other = [("list_notes", {"limit": 1})]
    done, _ = play(other, expect="add_note NOT called")
    assert done.returncode == 3 and "no recording matches" in " ".join(done.stdout.split())
    assert play(other, expect="list_notes was called")[0].returncode == 0
    assert play([*other, ADD], expect="add_note NOT called")[0].returncode == 1
