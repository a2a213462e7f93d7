"""`--all`."""

import json

import pytest

from tests.skill_suite import write_files


def write(folder, sentence='response contains "Done"'):
    suite = {"evals": [{"prompt": "Go.", "expectations": [sentence], "tags": [folder[0]]}]}
    write_files({"SKILL.md": "Be good.", "evals/evals.json": json.dumps(suite)}, folder)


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
    assert "was spent" in suites[2]["reason"]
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
