"""What a newcomer types first either works, or is answered with what to type."""

import json
from pathlib import Path

import pytest

from tests.cli.test_gates import command
from tests.loopback import Answer
from tests.tasks_suite import case, diligent, write_suite


@pytest.mark.parametrize(
    "keys",
    [
        {"mocks": {"create_task": {"order_id": "NW-1", "status": "sent"}}},
        {"mocks": {"create_task": {"when": {"title": "a"}, "status": "sent"}}},
        {"mocks": {"create_task": [{"id": 1}]}},
        {"mocks": {"create_task": "Done."}},
        {"commands": {"gh": "Done."}, "builtin_tools": ["Bash"]},
    ],
)
def test_an_answer_in_place_of_a_rule_is_sent_under_returns(keys):
    write_suite(**keys)
    code, text, _ = command("check")
    assert (code, "put it under returns" in text) == (2, True)


def test_a_misspelt_action_is_still_a_misspelling():
    write_suite(mocks={"create_task": {"return": {"id": 1}}})
    assert "Did you mean returns?" in command("check")[1]


def test_a_case_or_an_iteration_needs_no_path(serve):
    serve(diligent)
    write_suite(2)
    for _ in range(2):
        command("run", "-m", "haiku")
    for words in (["c2"], ["2"], ["iteration-1", "c2"]):
        assert json.loads(command("show", *words, "--json")[2])["case"] == "c2"
    assert "iteration-1" in command("show", "iteration-1")[1]
    assert command("compare", "iteration-1", "iteration-2")[0] == 0
    assert "there is no case c3" in command("show", "c3")[1]
    assert "typo: there is no such folder" in command("show", "typo", "c2")[1]
    assert "compare workspaces/tasks workspaces/tasks" in command("compare", "haiku", "sonnet")[1]


@pytest.mark.parametrize(
    ("words", "mend"),
    [
        (["run", "--tools", "tools.json"], "harness init --prompt FILE --tools FILE"),
        (["run", "--min-pass-rate", "90"], "write 0.9 for 90%"),
        (["init", "skill", "--prompt", "skill/SKILL.md"], "as `system` and `tools`"),
        (["run"], "a .env file is not read"),
    ],
)
def test_a_mistake_says_what_to_do(words, mend, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
    write_suite()
    Path(".env").write_text("ANTHROPIC_API_KEY=dummy")
    code, text, _ = command(*words)
    assert (code, mend in text) == (2, True)


def test_a_base_url_that_ends_in_v1_is_named(serve, monkeypatch):
    server = serve(diligent)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.env["ANTHROPIC_BASE_URL"] + "/v1")
    write_suite()
    assert "Take /v1 off" in command("run", "-m", "haiku")[1]


def haiku_skips_the_first(request):
    is_lazy = "haiku" in request.model and request.prompt == "Task 1"
    return Answer("No.") if is_lazy else diligent(request)


def test_more_cases_are_not_promised_to_help_a_model_that_trails(serve):
    serve(haiku_skips_the_first)
    write_suite(5)
    text = command("run", "--margin", 5)[1]
    assert "Probably not: it is 20 points worse, and about" in text
    assert "more cases like these would show that it cannot." in text
    assert "`harness try` proves" in command("show")[1]


def test_the_cheapest_to_pass_a_small_suite_is_not_called_proven(serve):
    serve(diligent)
    write_suite(3)
    assert "It is not proven as good as sonnet on other requests" in command("run")[1]
    write_suite(75)
    text = command("run")[1]
    assert "Use haiku" in text and "not proven as good" not in text


def test_the_first_prompt_of_the_dearest_model_is_the_one_to_replace(serve):
    serve(diligent)
    write_suite(2)
    Path("old.md").write_text("Keep the list.")
    Path("new.md").write_text("Keep the list, and keep it well. " * 20)
    found = json.loads(command("run", "--prompt", "old.md", "--prompt", "new.md", "--json")[2])
    assert {one["reference"] for one in found["differences"]} == {"sonnet@old"}


def test_a_forbidden_call_is_not_put_down_to_its_missing_mock(serve):
    serve(lambda r: Answer("Done.") if r.step else Answer(calls=[("schedule_reminder", {})]))
    write_suite([case(1, expectations=["create_task was called"])])
    assert "made-up answer from schedule_reminder" in command("run", "-m", "haiku")[1]
    write_suite([case(1, expectations=["create_task was called", "schedule_reminder NOT called"])])
    assert "made-up" not in command("grade")[1]
