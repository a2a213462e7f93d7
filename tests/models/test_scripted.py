import asyncio
import json

import pytest

from harness.config.settings import Settings
from harness.core.asking import ask
from harness.core.errors import HarnessError
from harness.core.model import ChatConfig, ModelError
from harness.core.trace import ToolAnswer, ToolCall, UserMessage
from harness.mocking.environment import environment_for
from harness.models.providers import create_model
from harness.models.scripted import script_problems
from harness.suites.loading import load_suite

HELLO = UserMessage(text="Hello")


@pytest.fixture
def suite_with(tmp_path):
    def load(script, tools=({"name": "add"},)):
        (tmp_path / "evals/scripts").mkdir(parents=True)
        (tmp_path / "SKILL.md").write_text("Help.")
        (tmp_path / "evals/scripts/mine.yaml").write_text(script)
        cases = [
            {"id": 1, "name": "first", "prompt": "a"},
            {"id": 2, "name": "second", "prompt": "b"},
        ]
        document = {"skill_name": "s", "now": "2026-03-28T09:00:00Z", "evals": cases}
        document |= {"tools": tools} if tools else {}
        (tmp_path / "evals/evals.json").write_text(json.dumps(document))
        return load_suite(tmp_path / "evals/evals.json")

    return load


def reply(suite, *history, case=0, sample=1):
    """From a new model and chat each time, as after a resume."""

    async def once():
        chosen = suite.cases[case]
        config = ChatConfig.of(chosen, sample, "", environment_for(suite, chosen).tools, 100)
        async with create_model("scripted:mine", Settings(), suite).chat(config) as chat:
            return await chat.reply([HELLO, *history])

    return asyncio.run(once())


def answered(request, **outcome):
    return ToolAnswer(id=request.id, call=ToolCall(tool="add", params={}, **outcome))


def test_the_history_alone_says_which_step_is_next(suite_with):
    suite = suite_with("""
first:
  - calls: [{call: add}, {call: add, params: {at: "{{ now + hours(1) }}"}}]
  - {call: add, params: {parent: "{{ results.add.id }}"}}
  - reply: "{{ message }}, {{ results.add.id }}"
""")
    both = reply(suite)
    assert [call.params for call in both.calls] == [{}, {"at": "2026-03-28T10:00:00Z"}]
    history = [both, *(answered(call, result={"id": n}) for n, call in enumerate(both.calls))]
    third = reply(suite, *history)
    assert third.calls[0].params == {"parent": 1}
    assert len({call.id for call in both.calls + third.calls}) == 3
    history += [third, answered(third.calls[0], error="Down.")]
    last = reply(suite, *history)
    assert (last.text, last.stop_reason, last.usage) == ("Hello, 1", "end_turn", None)
    with pytest.raises(ModelError, match="no step left"):
        reply(suite, *history, last, HELLO)


def test_it_is_labelled_and_has_no_price(suite_with):
    info = create_model("scripted:mine", Settings(), suite_with("first: [{reply: a}]")).info
    assert (info.identity.scripted, info.price) == (True, None)


def test_a_case_is_found_by_id_or_falls_to_the_star(suite_with):
    suite = suite_with('2: [{reply: by id}]\n"*": [{reply: other}]')
    assert [reply(suite, case=n).text for n in (0, 1)] == ["other", "by id"]


def test_a_case_with_no_entry_is_an_error(suite_with):
    with pytest.raises(ModelError, match="second: the script has no entry"):
        reply(suite_with("first: [{reply: a}]"), case=1)


def test_samples_take_the_variants_in_turn(suite_with):
    suite = suite_with("first: {samples: [[{reply: a}], [{reply: b}]]}")
    assert [reply(suite, sample=n).text for n in (1, 2, 3)] == ["a", "b", "a"]


def test_a_script_may_end_on_a_call(suite_with):
    suite = suite_with("first: [{call: add}]")
    call = reply(suite)
    last = reply(suite, call, answered(call.calls[0], result=1))
    assert (last.text, last.calls) == ("", [])


def test_a_result_that_never_came_is_an_error(suite_with):
    with pytest.raises(ModelError, match=r"first, step 1.*add"):
        reply(suite_with('first: [{reply: "{{ results.add.id }}"}]'))


def test_calls_go_through_call_tool_where_the_mocks_are_a_shell_script(suite_with, tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/call_tool.sh").write_text("echo {}")
    [call] = reply(suite_with("first: [{call: add, params: {n: 1}}]", tools=None)).calls
    assert (call.tool, call.params) == ("call_tool", {"tool_name": "add", "params": {"n": 1}})


@pytest.mark.parametrize("case_name", ["", "first"])
def test_with_no_tools_it_can_play_a_judge(suite_with, case_name):
    model = create_model(
        "scripted:mine",
        Settings(),
        suite_with('first: [{call: add}]\n"*": [{reply: {pass: true}}]'),
    )
    assert asyncio.run(ask(model, ChatConfig("", case_name=case_name), "Well?")) == '{"pass": true}'


def test_a_missing_script_lists_those_there_are(suite_with):
    with pytest.raises(HarnessError, match=r"(?s)scripts.yours\.yaml.*scripted:mine"):
        create_model("scripted:yours", Settings(), suite_with("first: [{reply: a}]"))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("", "maps each case's name"),
        ("first: [", "mine.yaml:"),
        ("frist: [{reply: a}]", "Did you mean first?"),
        ("first: {reply: a}", "first: this is not a list of steps"),
        ("first: [{reply: a}, {call: add, parms: {}}]", "step 2: this is not a step"),
        ("first: [{call: add, reply: a}]", "its keys: call, reply"),
        ("first: {samples: [[{reply: a}], [b]]}", "sample 2, step 1"),
        ('first: [{reply: "{{ result.add }}"}]', "Did you mean results?"),
    ],
)
def test_a_mistake_stops_the_model_and_is_found_by_check(suite_with, script, message):
    suite = suite_with(script)
    [problem] = script_problems(suite)
    assert message in str(problem)
    with pytest.raises(HarnessError) as raised:
        create_model("scripted:mine", Settings(), suite)
    assert str(raised.value) == str(problem)


def test_cases_files_in_one_folder_share_its_scripts(suite_with, tmp_path):
    suite = suite_with("third: [{reply: a}]")
    (tmp_path / "evals/more.yaml").write_text("evals: [{name: third, prompt: c}]")
    assert script_problems(suite) == []


def test_entries_of_cases_that_are_gone_are_one_note(suite_with):
    suite = suite_with("{calls-x: [{reply: a}], calls-y: [{reply: b}], first: [{reply: c}]}")
    [note] = script_problems(suite)
    assert (note.severity, "calls-x and calls-y" in note.what) == ("note", True)
    assert reply(suite).text == "c"
