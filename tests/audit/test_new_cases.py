import json

import pytest

from harness import load
from tests.loopback import in_turn
from tests.skill_suite import write_skill
from tests.tasks_suite import write_suite

PROMPT = "You keep a list. Make one task for each request. Never set a reminder unasked. Be brief."


def proposal(name, **keys):
    usual = {"rules": [2], "prompt": f"Note {name}", "expectations": ["create_task called once"]}
    return {"name": name} | usual | keys


def answer(*cases):
    return json.dumps({"not_rules": [1], "existing": {"c1": [3]}, "cases": cases})


@pytest.mark.slow
def test_cases_are_shown_then_written_only_on_approval(serve, harness):
    mocked = proposal("Full list!", mocks={"create_task": [{"error": "Full"}]})
    wrong = proposal("wrong", expectations=["create_task titel is x"])
    server = serve(in_turn(answer(mocked, wrong), answer(proposal("c1"), proposal("extra"))))
    path = write_suite(prompt=PROMPT)
    before, command = path.read_text(), ("draft", "skill", "--new-cases", 2, "--model", "sonnet")

    shown = harness(*command)

    assert (shown.returncode, path.read_text()) == (0, before)
    assert "Rules with no case\n  - Be brief.\n" in shown.stdout
    assert "2 of 3 rules would have a case" in shown.stdout
    assert "titel" in server.requests[1].prompt

    assert json.loads(harness(*command, "--apply", "--json").stdout)["applied"]
    assert len(server.requests) == 2
    _, first, second = load(path).cases
    assert (first.name, second.name) == ("full-list", "c1-2")
    assert list(first.tags) == list(second.tags) == ["model-written"] and first.mocks
    assert harness("check", "skill").returncode == 0


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mocks": {"create_task": {"python": "evil.py:run"}}}, "mocks.create_task"),
        ({"mocks": {"delete_task": {"returns": 1}}}, "delete_task"),
        ({"files": ["../../secret"]}, "files"),
        ({"expectations": ["judge: it is good"]}, "only sentences of the grammar"),
        ({"expectations": ["made_up NOT called"]}, "made_up"),
        ({"expectations": []}, "expectations"),
        ({"prompt": "Task 1"}, "same messages as c1"),
    ],
)
@pytest.mark.slow
def test_a_case_that_check_would_not_accept_is_dropped(serve, harness, keys, words):
    serve(lambda request: answer(proposal("bad", **keys)))
    before = (path := write_suite(prompt=PROMPT)).read_text()
    done = harness("draft", "skill", "--new-cases", 1, "--model", "sonnet", "--apply", "--json")
    assert (done.returncode, path.read_text()) == (3, before)
    assert words in json.loads(done.stdout)["refused"][0]


@pytest.mark.slow
def test_a_skills_case_brings_its_files_and_commands(serve, harness):
    said = {"expectations": ['runs "gh pr view"', "file a.md is unchanged"]}
    commands = {"gh": [{"when": "pr view *", "returns": {"title": "T"}}]}
    good = proposal("good", files=[{"path": "a.md", "content": "A"}], commands=commands, **said)
    reading = proposal("reads", files=[{"path": "references/style.md"}], **said)
    running = proposal("runs", commands={"gh": {"python": "evil.py:run"}}, **said)
    server = serve(lambda request: answer(reading, running, good))
    folder = write_skill()
    done = harness("draft", folder, "--new-cases", 1, "--model", "sonnet", "--apply", "--json")
    first, second = json.loads(done.stdout)["refused"]
    assert "content" in first and "commands.gh" in second
    assert '"commands"' in server.requests[0].body["system"][0]["text"]
    case = load(folder).cases[-1]
    assert (case.workdir["a.md"].text, list(case.mocks)) == ("A", ["gh"])
