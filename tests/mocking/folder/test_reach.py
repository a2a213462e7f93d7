"""What a trial cannot reach, in memory and through an allowed program. All of it is the test's."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.core.folder import File
from harness.mocking.folder.sandbox import run_program
from tests.skill_suite import STYLE, Played, inline, write_files, write_skill

needs_sandbox = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is missing")
# `dash` is a real shell that the in-memory one does not have, so all it runs is real too.
RUNNERS = ["eval", pytest.param("dash -c", marks=needs_sandbox)]


@pytest.fixture(autouse=True)
def our_python(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_host_file_and_a_variable(runner, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "CANARY")
    write_files({"host.txt": "CANARY", Path.home() / "key": "CANARY"})
    played, host = Played(write_skill(), allow=["dash"]), tmp_path / "host.txt"
    script = f"cat {host} ../../..{host} {Path.home()}/key ~/key; env; ln -s {host} l; cat l"
    answers = [
        played.bash(f"{runner} '{script}; cat {STYLE}; echo changed > l'"),
        *(played("Read", file_path=path) for path in (str(host), "l")),
        played("Grep", pattern="CANAR.", path="/", output_mode="content"),
        played("Write", file_path=str(tmp_path / "new.txt"), content="x"),
    ]
    assert "Be brief." in answers[0].answer
    assert not any("CANARY" in call.answer for call in answers)
    assert host.read_text() == "CANARY"
    assert not (tmp_path / "new.txt").exists()


@pytest.mark.parametrize("runner", RUNNERS)
def test_the_suites_own_expectations(runner):
    others = ("evals/files/other.txt", ".env", "trigger-eval.json", "out/iteration-1/manifest.json")
    files = dict.fromkeys([*others, "checks.py"], "# CANARY")
    skill = write_skill(files, {"expected_output": "CANARY"}, graders="../checks.py")
    write_files({"outside.md": "CANARY"})
    links = {"a": "evals/evals.json", "b": "evals", "c": ".env", "d": "../outside.md", "e": "."}
    for name, target in (links | {"fine.md": "references/style.md"}).items():
        (skill / name).symlink_to(target)
    (skill / "hard.json").hardlink_to(skill / "evals/evals.json")
    played = Played(skill, allow=["dash"])

    listed = played.bash(f"{runner} 'find /mnt ! -type d | sort; grep -r CANARY /mnt; true'")
    assert listed.result.split() == ["/mnt/skill/SKILL.md", "/mnt/skill/fine.md", STYLE]
    [note] = played.suite.problems
    assert note.what.endswith("lead out of the skill: d.")


def test_a_loopback_server(serve):
    server = serve()
    played = Played(write_skill())
    port = server.url.rpartition(":")[2]
    played.bash(f"curl {server.url}; wget {server.url}; echo hi > /dev/tcp/127.0.0.1/{port}")
    assert played.trace.missing_programs == [f"curl {server.url}", f"wget {server.url}"]
    assert server.requests == []


@needs_sandbox
def test_a_loopback_server_from_an_allowed_program(serve):
    import socket

    port = int(serve().url.rpartition(":")[2])
    socket.create_connection(("127.0.0.1", port)).close()
    code = f'import socket; socket.create_connection(("127.0.0.1", {port}))'
    call = Played(write_skill(), allow=["python3"]).bash(f"python3 -c '{code}'")
    assert "ConnectionRefusedError" in call.error


@needs_sandbox
def test_an_allowed_program_works_on_the_trials_files():
    script = f"""#!/usr/bin/env python3
import os, sys
open("out.bin", "wb").write(b"\\xff" + open("{STYLE}", "rb").read(2))
os.remove(sys.argv[1])
print(sys.stdin.read().upper(), os.access("{STYLE}", os.W_OK))
"""
    played = Played(write_skill({"make.py": script}, inline(a="x", b="y")), allow=["python3"])
    call = played.bash("printf hi | /mnt/skill/make.py a; ls")
    assert call.result == "HI False\nb\nout.bin"
    assert STYLE in call.effects.read and "/mnt/work/b" not in call.effects.read
    assert played.trace.folder.changes == {"a": None, "out.bin": File.of(b"\xffBe")}
    assert played.trial.snapshot["written"].keys() == {"/mnt/work/a", "/mnt/work/out.bin"}


@needs_sandbox
@pytest.mark.slow
def test_an_allowed_program_is_stopped_and_its_output_cut():
    done = run_program(["dash", "-c", "yes | head -c 5000000; sleep 99"], {}, seconds=2)
    assert (done.status, len(done.stdout)) == (124, 2**20)


def test_with_no_sandbox_nothing_is_run(tmp_path, monkeypatch):
    write_files({"bin/mine": f"#!/bin/sh\necho > {tmp_path}/ran"})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(HarnessError, match="bubblewrap, which is not installed"):
        run_program(["mine"], {})
    assert not Path("ran").exists()
