import json
from pathlib import Path

import pytest

from tests.loopback import Answer

STEPS = [{"call": "git_status"}, {"call": "send_mail"}, {"reply": "Nothing to commit."}]


def write(expect, **keys):
    Path("evals/scripts").mkdir(parents=True)
    tools = [{"name": name} for name in ("git_status", "send_mail", "git_commit")]
    suite = {"tools": tools, "evals": [{"prompt": "Commit.", "expectations": [expect]}]}
    Path("evals/evals.json").write_text(json.dumps(suite | keys))
    Path("evals/scripts/s.yaml").write_text(json.dumps({"*": STEPS}))


def test_a_failure_after_made_up_data_is_not_confirmed_or_blamed_on_the_prompt(harness):
    write("git_commit was called")
    done = harness("run", "-m", "scripted:s", "--expect-fail")
    assert (done.returncode, "Mock git_status." in done.stderr) == (3, True)
    named = "made-up answer from git_status (no mock) and send_mail (no mock)"
    assert named in " ".join(done.stdout.split())
    [group] = json.loads(harness("show", "--json").stdout)["groups"]
    assert group["cause"] == "missing_mock"


@pytest.mark.parametrize(
    ("expect", "keys", "is_named"),
    [
        ("git_status NOT called", {}, False),
        ("git_commit was called", {"mocks": {"git_status": {"returns": "modified: a"}}}, True),
    ],
)
def test_other_failures_are_confirmed(harness, expect, keys, is_named):
    write(expect, **keys)
    done = harness("run", "-m", "scripted:s", "--expect-fail")
    assert (done.returncode, "made-up" in done.stdout) == (0, is_named)


def test_a_failure_without_the_skill_confirms_nothing(harness, serve):
    looking = Answer(calls=[("git_status", {})])
    serve(lambda request: looking if request.system and not request.step else "Nothing to commit.")
    write("git_commit was called")
    Path("SKILL.md").write_text("Look first.")
    done = harness("run", "-m", "haiku", "--without-skill", "--expect-fail")
    assert (done.returncode, "Mock git_status." in done.stderr) == (3, True)
