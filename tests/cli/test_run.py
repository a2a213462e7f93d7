import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from harness.cli.app import COMMANDS
from tests.tasks_suite import DILIGENT_STEPS, case, diligent, write_script, write_suite


@pytest.mark.slow
def test_exit_codes_json_and_the_line_on_what_changed(harness):
    write_suite(2)
    write_script("a", {"*": DILIGENT_STEPS})
    passed = harness("run", "--models", "scripted:a", "--json")
    saved = Path("workspaces/tasks/iteration-1/grading_summary.json").read_text()
    assert (passed.returncode, passed.stdout) == (0, saved)
    assert "2 of 2 done" in passed.stderr

    write_script("a", {"*": DILIGENT_STEPS, "c2": [{"reply": "No."}]})
    failed = harness("run", "--models", "scripted:a")
    assert (failed.returncode, "Since iteration-1" in failed.stdout) == (1, True)
    for name, code in (("c2", 0), ("c1", 1)):
        done = harness("run", "--models", "scripted:a", "--filter", name, "--expect-fail")
        assert done.returncode == code

    write_script("a", {"c1": DILIGENT_STEPS})
    errored = harness("run", "--models", "scripted:a")
    assert (errored.returncode, "--resume" in errored.stderr) == (3, True)


def test_a_models_markup_and_escape_codes_print_as_text(harness):
    write_suite([case(1, expectations=["create_task title is x"])])
    title = "[red]a[/] \x1b[2J\x9b"
    write_script("a", {"*": [{"call": "create_task", "params": {"title": title}}]})
    printed = harness("run", "--models", "scripted:a").stdout
    assert "[red]a[/]" in printed
    assert not {"\x1b", "\x9b"} & set(printed)


@pytest.mark.slow
def test_a_missing_key_is_one_message(harness, serve, monkeypatch):
    server = serve(diligent)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    write_suite()
    done = harness("run", "--models", "haiku,sonnet")
    assert (done.returncode, done.stdout, server.requests) == (2, "", [])
    assert done.stderr.count("ANTHROPIC_API_KEY") == done.stderr.count("scripted:") == 1


def test_a_dry_run_needs_no_key_and_writes_nothing(harness):
    write_suite(4)
    done = harness("run", "--models", "haiku,opus", "--samples", 3, "--dry-run", "--json")
    estimate = json.loads(done.stdout)
    assert estimate["trials"] == 24
    assert 0 < estimate["models"]["haiku"]["cost_usd"] < estimate["models"]["opus"]["cost_usd"]
    assert not Path("workspaces").exists()


@pytest.mark.slow
def test_ctrl_c_prints_a_command_that_finishes_the_run(harness, serve):
    is_stuck = threading.Event()

    async def policy(request):
        if request.step == 2 and not is_stuck.is_set():
            is_stuck.set()
            await asyncio.sleep(60)
        return diligent(request)

    server = serve(policy)
    write_suite(folder="my skill")
    command = [sys.executable, "-m", "harness", "run", "--models", "haiku"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert is_stuck.wait(60)
        process.send_signal(signal.SIGINT)
        printed = process.stderr.read()
    assert process.returncode == 130
    assert harness(*shlex.split(printed.splitlines()[-1])[1:]).returncode == 0
    assert [request.step for request in server.requests] == [0, 1, 2, 2]


@pytest.mark.slow
def test_help_check_and_grade_import_no_sdk(harness):
    write_suite()
    write_script("a", {"*": DILIGENT_STEPS})
    harness("run", "--models", "scripted:a")
    for arguments in (["--help"], ["check"], ["grade", "workspaces/tasks"]):
        done = harness(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert (done.returncode, "typer" in imported) == (0, True)
        assert not imported & {"anthropic", "openai", "httpx2", "dateparser"}


def test_completion_offers_every_command(harness):
    asking = {"_HARNESS_COMPLETE": "complete_bash", "COMP_WORDS": "harness ", "COMP_CWORD": "1"}
    assert harness(env=os.environ | asking).stdout.split() == list(COMMANDS)


@pytest.mark.slow
def test_another_providers_model_is_told_its_prefix(harness, serve, monkeypatch):
    serve(diligent)
    write_suite()
    assert "openai:gpt-5" in harness("run", "--models", "gpt-5").stderr
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "openai:gpt-5" in harness("run", "--models", "gpt-5").stderr


@pytest.mark.slow
def test_ctrl_c_while_watching_offers_nothing_to_resume():
    write_suite()
    write_script("a", {"*": DILIGENT_STEPS})
    command = [sys.executable, "-m", "harness", "run", "--models", "scripted:a", "--watch"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Watching") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        printed = process.stderr.read()
    assert (process.returncode, "--resume" in printed) == (130, False)


@pytest.mark.slow
def test_a_low_limit_on_open_files_only_slows_the_run(harness, serve):
    import resource

    serve(lambda request: diligent(request, delay=0.2))
    write_suite(60)
    done = harness(
        *("run", "--models", "haiku,sonnet"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
    )
    assert done.returncode == 0, done.stderr


def test_a_dry_run_does_not_pass_for_the_rest_of_a_run(harness):
    write_suite()
    done = harness("run", "--resume", "--dry-run")
    assert (done.returncode, done.stdout, "--max-cost" in done.stderr) == (2, "", True)


@pytest.mark.slow
def test_what_a_handler_prints_stays_out_of_the_json(harness):
    write_suite(mocks={"create_task": {"python": "noisy.py:answer"}})
    write_script("a", {"*": DILIGENT_STEPS})
    Path("skill/evals/noisy.py").write_text(
        "import os, pprint\nprint('noise')\n"
        "def answer():\n    pprint.pp('noise')\n    os.write(1, b'noise')\n    return {'id': 'a'}\n"
    )
    for command in (
        ["run", "--models", "scripted:a", "--json"],
        ["run", "--models", "scripted:a", "--json", "--dry-run"],
        ["prepare", "--json"],
        ["call", "create_task", '{"title": "a"}', "outputs", "--case", "c1"],
    ):
        done = harness(*command)
        assert json.loads(done.stdout)
        assert "noise" in done.stderr


def test_a_call_nested_too_deeply_is_refused(harness):
    write_suite()
    done = harness("call", "create_task", '{"a":' * 900 + "1" + "}" * 900, "outputs")
    assert (done.returncode, "limit of 100 levels" in done.stderr) == (2, True)
    assert not Path("outputs/tool_calls.jsonl").exists()
