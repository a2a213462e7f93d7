"""A prompt that its own program fills in is tested as that program would send it."""

import json
from pathlib import Path

import pytest

from harness.core.variables import fill_variables, variables_in
from tests.loopback import Answer
from tests.tasks_suite import TOOLS

PROMPT = 'Help {{ name }} (${email}) on {today}. Reply as {"ok": true}.'
VALUES = {"name": "Ann", "email": "ann@example.com", "today": "{NOW}"}


def write(*cases, **keys):
    Path("prompt.txt").write_text(PROMPT)
    cases = [{"prompt": "Hi", "expectations": ["all calls are valid"]} | case for case in cases]
    suite = {"system": "prompt.txt", "tools": TOOLS, "now": "2026-03-27T09:00:00Z", "evals": cases}
    Path("evals.json").write_text(json.dumps(suite | keys))


def said(done):
    return " ".join((done.stdout + done.stderr).split())


@pytest.fixture
def seen(serve):
    """Each trial's first message, with its system prompt."""
    prompts = {}

    def policy(request):
        prompts[request.prompt] = request.system
        call = ("create_task", {"title": "ann@example.com"})
        return Answer("Done.") if request.step else Answer(calls=[call])

    serve(policy)
    return prompts


def test_a_case_overrides_the_suite_and_a_value_counts_as_part_of_the_prompt(harness, seen):
    first = {"expectations": ["create_task title is not invented"]}
    write(first, {"prompt": "I am {name}", "vars": {"name": 7}}, vars=VALUES)
    done = harness("run", "-m", "haiku")
    rest = ' (ann@example.com) on 2026-03-27T09:00:00+00:00. Reply as {"ok": true}.'
    assert seen == {"Hi": "Help Ann" + rest, "I am 7": "Help 7" + rest}
    assert (done.returncode, "no value" in said(done)) == (0, False)


def test_a_changed_value_is_played_again(harness, seen):
    write({}, {"prompt": "Other"}, vars=VALUES)
    harness("run", "-m", "haiku")
    seen.clear()
    write({}, {"prompt": "Other", "vars": {"name": "Bo"}}, vars=VALUES)
    harness("run", "-m", "haiku", "--reuse")
    assert list(seen) == ["Other"]


@pytest.mark.parametrize("command", [["check"], ["run", "-m", "haiku"]])
def test_a_variable_with_no_value_is_named(harness, seen, command):
    write({}, vars={"name": "Ann", "email": None})
    assert "reads ${email} and {today} in the system prompt" in said(harness(*command))


@pytest.mark.parametrize(
    ("case", "keys", "error"),
    [
        ({"expectations": ['response does not contain "{{name}}"']}, {}, "has a variable"),
        ({}, {"now": None}, "has no clock"),
    ],
)
def test_what_would_stay_unfilled_is_refused(harness, case, keys, error):
    write(case, vars=VALUES, **keys)
    done = harness("check")
    assert (done.returncode, error in said(done)) == (2, True)


def test_init_lists_the_variables(harness):
    Path("prompt.txt").write_text(PROMPT + " It is {NOW}.")
    harness("init", "--prompt", "prompt.txt")
    assert json.loads(Path("evals/evals.json").read_text())["vars"] == dict.fromkeys(VALUES)


def test_examples_are_not_variables_and_values_are_not_templates():
    assert not variables_in("GET /orders/{id} or `{x}`\n```\n{{y}}\n```\n{} {a b}")
    assert fill_variables("{a} ${{b}} {c}", {"a": r"{b}\1", "b": "5"}) == r"{b}\1 $5 {c}"
