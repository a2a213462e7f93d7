"""`--all`."""

import asyncio
import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.kills import HARNESS
from tests.loopback import Answer
from tests.skill_suite import write_files
from tests.tasks_suite import lines


def write(folder, sentence='response contains "Done"'):
    suite = {
        "evals": [{"prompt": f"Go, {folder}.", "expectations": [sentence], "tags": [folder[0]]}]
    }
    write_files({"SKILL.md": f"Be good, {folder}.", "evals/evals.json": json.dumps(suite)}, folder)


def run_all(harness, *more):
    done = harness("run", "--all", "-m", "haiku", "--json", *more)
    found = json.loads(done.stdout)
    assert done.returncode == found["exit_code"]
    return done.returncode, found["suites"]


@pytest.mark.slow
def test_the_worst_suite_gives_the_exit_code_and_stops_no_other(harness, serve):
    server = serve()
    write("b")
    assert run_all(harness)[0] == 0
    write("c", 'response contains "Not"')
    assert run_all(harness)[0] == 1
    write_files({"a/evals/evals.json": "{"})
    code, suites = run_all(harness)
    assert (code, [suite["exit_code"] for suite in suites]) == (2, [2, 0, 1])
    assert server.listings == 3
    said = harness("run", "--all", "-m", "haiku").stdout
    assert "3 suites: 1 passed, 1 failed and 1 with problems." in said


@pytest.mark.slow
def test_one_budget_covers_them_all(harness, serve):
    server = serve()
    for name in "abc":
        write(name)
    code, suites = run_all(harness, "--max-total-tokens", 10)
    assert (code, len(server.requests)) == (3, 1)
    assert sorted(suite["exit_code"] for suite in suites) == [0, 3, 3]
    assert (run_all(harness, "--resume")[0], len(server.requests)) == (3, 1), "the cap is kept"
    assert (run_all(harness, "--failed")[0], len(server.requests)) == (0, 3)


@pytest.mark.parametrize("more", [(), ("--workspace", "out")])
@pytest.mark.slow
def test_namesakes_get_workspaces_of_their_own(harness, serve, more):
    serve()
    write("x/notes")
    write("y/notes")
    runs = [suite["run"] for suite in run_all(harness, *more)[1]]
    assert len(set(runs)) == 2 and all(run.endswith("iteration-1") for run in runs)


def test_a_filter_leaves_out_the_suites_that_it_misses(harness, serve):
    serve()
    write("a")
    write("b")
    assert [suite["path"] for suite in run_all(harness, "--filter", "b")[1]] == [
        "b/evals/evals.json"
    ]
    assert harness("run", "--all", "--filter", "z").returncode == 2


def test_a_dry_run_adds_up_cases_and_triggers(harness, repository):
    done = harness("run", "--all", repository / "fixtures/release-notes", "--dry-run", "--json")
    found = json.loads(done.stdout)
    assert len(found["suites"]) == 2
    assert found["trials"] == sum(suite["trials"] for suite in found["suites"].values())


def test_check_lists_every_suite_and_follows_the_projects_judge(harness):
    write("a")
    write("b", "The reply is kind")
    done = harness("check", "--all")
    assert done.returncode == 2
    assert "2 suites: 1 ready to run, 1 with problems." in done.stdout
    found = json.loads(harness("check", "--all", "--json").stdout)["suites"]
    assert [len(suite["problems"]) for suite in found] == [0, 1]
    write_files({"pyproject.toml": '[tool.harness]\njudge = "sonnet"\njudge_prose = true\n'})
    assert harness("check", "--all").returncode == 0


def test_suites_overlap_within_one_limit_and_keep_their_own_ledgers(harness, serve):
    waiting, most = set(), []

    async def slowly(request):
        waiting.add(request.prompt)
        most.append(len(waiting))
        await asyncio.sleep(0.15)
        waiting.remove(request.prompt)
        return Answer("Done.", usage={"input_tokens": int(request.prompt[5]), "output_tokens": 1})

    serve(slowly)
    for number in range(1, 8):
        write(f"s{number}")
    assert run_all(harness, "--concurrency", 3)[0] == 0
    assert max(most) in (2, 3)
    for number in range(1, 8):
        [spent] = lines(Path(f"workspaces/s{number}/iteration-1/ledger.jsonl"))
        assert spent["usage"]["input_tokens"] == number


def test_each_suite_plays_its_own_script(harness):
    for name in "ab":
        write(name, f'response is "{name}"')
        write_files({f"{name}/evals/scripts/s.yaml": f"eval-1: [{{reply: {name}}}]"})
    done = harness("run", "--all", "-m", "scripted:s")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_resume_pays_only_for_what_is_left_and_takes_no_older_run(harness, serve, how):
    def fatal(request):
        if len(first.requests) == 4:
            process.send_signal(how)
        return Answer("Done.", delay=0 if len(first.requests) < 4 else 5)

    serve(lambda request: "Older.")
    for number in range(20):
        write(f"s{number}")
    assert "no `run --all`" in harness("run", "--all", "--resume").stderr
    assert run_all(harness)[0] == 1
    first = serve(fatal)
    command = [HARNESS, "run", "--all", "-m", "haiku", "-n", "2", "--concurrency", "1"]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    said = process.communicate(timeout=120)[1]
    assert ("harness run --all --resume --concurrency 1" in said) == (how == signal.SIGINT)

    second = serve()
    assert "--samples changed" in harness("run", "--all", "--resume", "-n", 3).stderr
    for _ in range(2):
        done = harness("run", "--all", "--resume", "--json")
        assert (done.returncode, len(second.requests)) == (0, 40 - 3)
        assert {Path(one["run"]).name for one in json.loads(done.stdout)["suites"]} == {
            "iteration-2"
        }


@pytest.mark.slow
def test_a_cap_is_raised_by_the_command_that_is_offered(harness, serve):
    server = serve()
    for name in "abc":
        write(name)
    done = harness("run", "--all", "-m", "haiku", "--max-total-tokens", 10)
    while done.returncode == 3:
        done = harness(*done.stderr.splitlines()[-1].split()[1:])
    assert (done.returncode, len(server.requests)) == (0, 3)
