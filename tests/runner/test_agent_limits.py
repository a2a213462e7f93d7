"""A user's own agent can neither pass a cap nor get a key into a file."""

import json
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGKILL

import pytest

from harness import HarnessError, run
from tests.kills import HARNESS
from tests.loopback import KEY, Answer
from tests.loopback.billing import Till
from tests.runner.test_own_agents import name_models, write
from tests.scheduling.paying import RUN, kill_at
from tests.tasks_suite import case, statuses, write_suite

# It asks the loopback model REQUESTS times, for about $0.10 each.
SPENDER = """
import json, os, sys, urllib.request as http

requests, habit = int(sys.argv[1]), sys.argv[2]
body = {"model": "claude-haiku-5-5", "max_tokens": 1000}
body["messages"] = [{"role": "user", "content": "Hi"}]
headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "content-type": "application/json"}
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
with open(os.environ["HARNESS_USAGE"], "a") as reports:
    for _ in range(requests):
        reply = http.urlopen(http.Request(url, json.dumps(body).encode(), headers))
        usage = json.load(reply)["usage"]
        if habit != "silent":
            print(json.dumps(usage), file=reports, flush=habit == "at once")
print("Done.")
"""


@pytest.fixture
def spender(serve):
    def start(requests, habit, cases, **entry):
        write("agent.py", SPENDER)
        command = json.dumps([sys.executable, "agent.py", str(requests), habit])
        name_models(mine={"command": command, "price": Till.PRICE, **entry})
        write_suite([case(n, expectations=["response contains Done"]) for n in range(cases)])
        serve(till := Till(lambda request: Answer("Hi.", delay=0.2), lambda request: 1000))
        return till

    return start


@pytest.mark.parametrize(
    ("cap", "entry", "words"),
    [
        (
            {"max_cost": 1},
            {},
            r'Add max_trial_cost = … to \[tool.harness.models."python:a.py:run"\]',
        ),
        ({"max_total_tokens": 900}, {"max_trial_cost": 1}, "Add max_trial_tokens"),
        ({"max_cost": 1}, {"max_trial_cost": 0.6}, r"Give \$1.2 or more"),
    ],
)
def test_a_cap_that_cannot_be_kept_is_refused_before_anything_runs(cap, entry, words):
    write("a.py", "def run(trial): return 'Done.'")
    name_models(**{'"python:a.py:run"': entry})
    with pytest.raises(HarnessError, match=words):
        run(write_suite(), models="python:a.py:run", **cap)
    assert not Path("workspaces").exists()


@pytest.mark.parametrize("command", [["run", "--watch"], ["optimize", "--editor", "haiku"]])
def test_a_default_cap_needs_a_ceiling_too(spender, harness, command):
    till = spender(10, "silent", cases=6)
    done = harness(*command, "skill", "--models", "mine")
    said = " ".join(done.stderr.split())
    assert done.returncode == 2 and "Add max_trial_cost" in said and "--max-cost inf" in said
    assert till.total == 0


@pytest.mark.slow
def test_the_default_cap_holds_for_an_agent_that_never_reports(spender, harness):
    till = spender(10, "silent", cases=12, max_trial_cost=1.1)
    done = harness("optimize", "skill", "--editor", "haiku", "--models", "mine")
    assert done.returncode == 3 and 2 < till.total <= 5


def test_a_ceiling_is_not_silently_ignored_on_a_model(serve):
    serve()
    name_models(haiku={"max_trial_cost": 1})
    with pytest.raises(HarnessError, match="only an agent takes a ceiling"):
        run(write_suite(), models="haiku")


@pytest.mark.slow
def test_an_agent_that_runs_away_is_stopped_at_its_ceiling(spender):
    till = spender(1000, "at once", cases=6, max_trial_cost=0.35)
    trials = run("skill", models="mine", max_cost=1.2).summary.trials
    assert "a trial may take 0.35 (max_trial_cost" in trials[0].reason
    assert "budget of $1.2" in trials[-1].reason and "set max_trial_cost" in trials[-1].reason
    assert 0.4 < till.total <= till.bound(1.2)


@pytest.mark.slow
@pytest.mark.parametrize("habit", ["at once", "at the end", "silent"])
def test_the_cap_holds_however_it_reports_and_across_a_kill(spender, harness, habit):
    till = spender(3, habit, cases=30, max_trial_cost=0.35)
    start = ["run", "skill", "--models", "mine", "--max-cost", 5]
    assert kill_at(1, till, SIGKILL, *start)
    done = harness(*start, "--resume")
    assert done.returncode == 3 and "--max-cost 10" in done.stderr
    assert 2.5 < till.total <= 5


@pytest.mark.slow
def test_a_ceiling_that_proves_too_low_is_not_believed_again(spender):
    till = spender(10, "at the end", cases=12, max_trial_cost=0.1)
    assert set(statuses(run("skill", models="mine", max_cost=3))) == {"error"}
    assert till.total <= till.bound(3)


def test_a_cap_in_tokens_holds_too(spender):
    till = spender(1, "at once", cases=6, max_trial_tokens=1100)
    found = statuses(run("skill", models="mine", max_total_tokens=4500))
    assert (found.count("pass"), till.tokens <= 4500) == (3, True)


def test_a_simulated_user_gets_its_turn_under_a_cap(serve):
    serve(lambda request: "Go on.")
    name_models(mine={"command": '"echo Done"', "max_trial_cost": 0.5})
    chatty = case(
        1, expectations=["response contains Done"], user={"brief": "Chat.", "max_turns": 2}
    )
    graded = run(write_suite([chatty]), models="mine", user_model="haiku", max_cost=1)
    assert statuses(graded) == ["pass"]


OTHER_KEY = "zq81-another-providers-key"
# Each leaks both keys, takes them out of its environment as an MCP client does, and then waits.
LEAKS = {
    "command": """
        set -- "$ANTHROPIC_API_KEY" "$MISTRAL_API_KEY"
        unset ANTHROPIC_API_KEY MISTRAL_API_KEY
        harness call create_task "{\\"title\\": \\"a$1b $2\\", \\"$1\\": 1}" "$HARNESS_OUTPUTS"
        harness call "$2" {} "$HARNESS_OUTPUTS"
        touch leaked; sleep 60
        """,
    "python": """
        import os, time

        def run(trial):
            keys = os.environ.pop("ANTHROPIC_API_KEY") + os.environ.pop("MISTRAL_API_KEY")
            trial.call("create_task", {"title": keys})
            trial.next_turn(keys)
            open("leaked", "w")
            time.sleep(60)
        """,
}


@pytest.mark.parametrize("kind", LEAKS)
def test_no_key_is_in_a_file_in_mid_turn_or_after_a_kill(monkeypatch, kind):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("MISTRAL_API_KEY", OTHER_KEY)
    write("agent.py", LEAKS[kind])
    name_models(mine={kind: '"sh agent.py"' if kind == "command" else '"agent.py:run"'})
    write_suite([case(1, turns=["More."])])

    with subprocess.Popen([HARNESS, "run", "skill", "--models", "mine"]) as process:
        while process.poll() is None and not Path("leaked").exists():
            time.sleep(0.02)
        saved = "".join(path.read_text() for path in RUN.rglob("*") if path.is_file())
        process.kill()

    assert saved.count("[key]") > 3 and KEY not in saved and OTHER_KEY not in saved
    for _ in range(500):
        time.sleep(0.02 if list(RUN.glob("*/*/outputs/.keys")) else 0)
    assert not list(RUN.glob("*/*/outputs/.keys"))
