import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from harness import run
from tests.kills import (
    HARNESS,
    REQUESTS,
    RUN,
    Round,
    counting,
    outcome,
    saved_replies,
    write_counting_suite,
)
from tests.loopback import Failure
from tests.tasks_suite import lines


def undisturbed(is_script):
    folder = Path("undisturbed").absolute()
    return Round(folder, is_script).play()


def test_a_script_finds_its_own_log_again_after_a_resume(serve):
    serve(lambda request: Failure(400, "too long") if request.step == 2 else counting(request))
    suite = write_counting_suite(".", is_script=True)
    run(suite, models="haiku", filter="c2")
    serve(counting)

    assert run(suite, resume=True).summary.trials[0].status == "pass"
    [log] = Path(RUN).rglob("tool_calls.jsonl")
    assert [call["result"]["id"] for call in lines(log)] == [f"task-{n}" for n in range(1, 7)]


@pytest.mark.slow
@pytest.mark.parametrize("is_script", [False, True])
def test_a_run_killed_at_random_moments_ends_as_an_undisturbed_one(tmp_path, is_script):
    expected, chance = undisturbed(is_script), random.Random(7)
    assert {trial["status"] for trial in expected["trials"]} == {"pass", "fail"}
    rounds = [Round(tmp_path / str(number), is_script) for number in range(2)]
    for round_ in rounds:
        assert round_.play(chance, [signal.SIGKILL, signal.SIGINT, signal.SIGKILL]) == expected
    assert sum(round_.in_mid_run for round_ in rounds) > 0


@pytest.mark.slow
def test_a_write_that_fails_halfway_leaves_a_run_that_resumes(serve, harness):
    def wordy(request):
        answer = counting(request)
        answer.thinking = "Hm. " * 1000
        return answer

    server = serve(wordy)
    write_counting_suite(".", is_script=False)
    command = "run", "skill", "--models", "haiku", "--resume"
    # Room for the manifest, and for two replies of each conversation.
    full = harness(
        *command,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (3, False)
    assert "could not be saved" in full.stderr and "--resume" in full.stderr
    saved = saved_replies(".").total()
    server.requests.clear()

    assert harness(*command).returncode == 1
    assert 0 < saved == REQUESTS - len(server.requests)
    assert outcome(".") == undisturbed(is_script=False)


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [4, 40, 100])
def test_a_full_disk_loses_nothing_even_if_resumed_while_still_full(serve, harness, kilobytes):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run(["sh", "-c", '"$@" true', "sh", *unshare]).returncode:
        pytest.skip("this system gives no mount namespaces")
    server = serve(counting)
    write_counting_suite(".", is_script=False)
    Path("workspaces").mkdir()
    script = f"""mount -t tmpfs -o size={kilobytes}k tmpfs workspaces
        for attempt in first second; do
            "$0" run skill --models haiku --resume; echo "exit $?"
            mkdir $attempt; cp -r workspaces $attempt
        done"""
    full = subprocess.run([*unshare, "sh", "-c", script, HARNESS], capture_output=True, text=True)
    assert full.stderr.count("No space left") == 2, full.stderr
    assert "Traceback" not in full.stderr and "exit 0" not in full.stdout
    assert saved_replies("second") >= saved_replies("first")
    saved = saved_replies("second").total()
    server.requests.clear()

    os.rmdir("workspaces")
    os.rename("second/workspaces", "workspaces")
    assert harness("run", "skill", "--models", "haiku", "--resume").returncode == 1
    assert len(server.requests) == REQUESTS - saved
    assert outcome(".") == undisturbed(is_script=False)
