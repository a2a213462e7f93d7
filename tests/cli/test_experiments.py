"""try, optimize and ablate as people run them: the installed command, over HTTP."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.loopback import Answer, Failure, Loopback
from tests.optimize.desk import FRONT_MATTER, SKILL, WORKSPACE, adding, answer, prompt, write_suite

COMMAND = str(Path(sys.executable).with_name("harness"))
OLD, NEW = FRONT_MATTER + prompt(1, 2), FRONT_MATTER + prompt(1, 2) + "\nHeed t3.\n"
OPTIMIZE = ["optimize", "--models", "haiku", "--editor", "sonnet"]


def respond(request):
    if "sonnet" in request.model:
        return json.dumps(adding("Heed t3.", "A rule is [bold]missing\x1b[31m."))
    return answer(request.system, request.prompt)


@pytest.fixture
def server(isolated, monkeypatch):
    write_suite(prompt(1, 2))
    Path("edit.md").write_text(NEW)
    with Loopback(respond) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def printed_command(output):
    return shlex.split(output.strip().split("\n")[-1])[1:]


def on_a_terminal(arguments, typed):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    with subprocess.Popen([COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        os.write(ours, typed)
        output = b""
        try:
            while chunk := os.read(ours, 4096):
                output += chunk
        except OSError:
            pass  # Linux's way to say that the other end is closed.
    os.close(ours)
    return run.returncode, output.decode()


@pytest.mark.slow
def test_optimize_applies_only_when_told_to(harness, server):
    done = harness(*OPTIMIZE, input="y\n")
    assert (done.returncode, SKILL.read_text()) == (0, OLD)
    for words in ("+Heed t3.", "66.7% → 100%", "characters (+", "$0.0", "longer", "[bold]missing"):
        assert words in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stderr.count("Running ") == 1

    paid = len(server.requests)
    assert harness(*printed_command(done.stderr)).returncode == 0
    assert (SKILL.read_text(), len(server.requests)) == (NEW, paid)


def test_ablate_estimates_with_no_key(harness):
    write_suite(prompt(1, 2, 3))
    cost = json.loads(harness("ablate", "--models", "haiku", "--dry-run", "--json").stdout)
    assert (cost["trials"], cost["baseline_trials"]) == (4 * 3 * 2 + 15, 15)
    assert cost["cost_usd"] > 0 and not WORKSPACE.exists()


@pytest.mark.slow
def test_try_exits_by_its_decision(harness, server):
    done = harness("try", "--prompt", "edit.md", "--models", "haiku", "--json")
    assert (done.returncode, json.loads(done.stdout)["decision"]["outcome"]) == (0, "keep")
    assert "haiku@edit" in harness("show", WORKSPACE / "try-1").stdout

    Path("edit.md").write_text(prompt(2, 3))
    done = harness("try", "--prompt", "edit.md", "--models", "haiku")
    assert done.returncode == 1 and "It breaks topic-1" in done.stdout

    server.respond = lambda request: Failure(400, "Too long")
    done = harness("try", "--prompt", "edit.md", "--models", "haiku")
    assert done.returncode == 3 and "--resume" in done.stderr


@pytest.mark.slow
def test_optimize_writes_json_and_a_file(harness, server):
    done = harness(*OPTIMIZE, "--json", "--out", "new.md")
    found = json.loads(done.stdout)
    assert (done.returncode, found["outcome"], found["applied"]) == (0, "improved", False)
    assert (Path(found["out"]).read_text(), SKILL.read_text()) == (NEW, OLD)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("at", [6, 25])
def test_an_interrupted_loop_pays_for_no_reply_twice(harness, server, stop, at):
    reached = threading.Event()

    def stalling(request):
        if len(server.requests) != at:
            return respond(request)
        reached.set()
        return Answer("never sent", delay=60)

    server.respond = stalling
    command = [COMMAND, *OPTIMIZE, "--concurrency", "1", "--apply"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as loop:
        assert reached.wait(60)
        loop.send_signal(stop)
        said = loop.stderr.read()
    again = ["optimize", "--resume", "--apply"]
    if stop == signal.SIGINT:
        assert loop.returncode == 130
        again = printed_command(said)
    assert harness(*again).returncode == 0
    assert SKILL.read_text() == NEW
    journal = json.loads((WORKSPACE / "optimize-1/journal.json").read_text())
    # Beside the trials: the editor's one reply, and the request that was cut off.
    assert len(server.requests) == journal["baseline_trials"] + journal["trials"] + 2


@pytest.mark.slow
@pytest.mark.parametrize(("typed", "text"), [(b"y\n", NEW), (b"\n", OLD)], ids=["yes", "enter"])
def test_on_a_terminal_optimize_asks(server, typed, text):
    code, output = on_a_terminal(OPTIMIZE, typed)
    assert (code, SKILL.read_text()) == (0, text)
    assert output.index("+Heed t3.") < output.index("Apply it to desk/SKILL.md?")


@pytest.mark.slow
def test_ablate_shows_its_cost_first_and_asks_only_on_a_terminal(harness, server):
    arguments = ["ablate", "--models", "haiku", "--by", "paragraph"]
    code, output = on_a_terminal(arguments, b"n\n")
    assert (code, server.requests) == (1, []) and "About $" in output

    done = harness(*arguments)
    assert done.returncode == 0 and done.stderr.startswith("33 trials")
    assert "by topic-1 5/5 → 0/4" in done.stdout
    assert "No case noticed 1 part" in done.stdout and "safe" not in done.stdout
    assert harness(*arguments, "--dry-run").stdout.startswith("18 trials"), "it has a baseline"
