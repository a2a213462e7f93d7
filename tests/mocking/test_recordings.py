import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.core.secrets import without_secrets
from harness.core.suite import Tool
from harness.core.trace import ToolCall
from harness.documents.reading import parse_yaml
from harness.documents.yaml_data import dump_yaml
from harness.mocking.problems import mock_problems
from harness.mocking.recordings import as_written, recordings_of
from harness.mocking.rules import applies

NAMES = ("get_job", "start_job")


@given(st.lists(st.tuples(st.sampled_from(NAMES), st.integers(0, 1), st.integers(0, 2))))
def test_a_conversations_rules_give_its_answers_again(steps):
    calls = [ToolCall(tool=tool, params={"id": id}, result=result) for tool, id, result in steps]
    rules, made = recordings_of(calls, {name: Tool(name=name) for name in NAMES}), {}
    for call in calls:
        rule = next(r for r in rules[call.tool] if applies(r, call.tool, call.params, made))
        assert rule.value == call.result
        made[call.tool] = made.get(call.tool, 0) + 1


def test_a_recording_is_data_and_fits_only_its_own_call(mocks_of):
    calls = [ToolCall(tool="get_job", params={}, error="${{ secrets.X }}")]
    [rule] = recordings_of(calls, {"get_job": Tool(name="get_job")})["get_job"]
    mocks = mocks_of({"name": "get_job"}, case={"mocks": {"get_job": as_written(rule)}})
    assert mocks.snapshot()["unfired"] == []
    assert mocks("get_job").error == "${{ secrets.X }}"
    assert mocks("get_job", id=1).made_up == "no_recording"


def test_check_lists_the_lookups_with_no_mock(suite_of):
    suite = suite_of(
        *({"name": name} for name in ("git_status", "set_status", "check_in", "get_a")),
        {"name": "weather", "annotations": {"readOnlyHint": True}},
        {"name": "get_b", "mock": {"after": "get_c", "returns": 1}},
        case={"mocks": {"get_a": {"returns": 1}}},
    )
    error, note = mock_problems(suite)
    assert error.what == "`after` names get_c, which is no tool."
    assert note.what.startswith("no mock answers git_status and weather.")


@given(st.text(' \t\n\r#:-a1\x85\u2028\ufeffé"|') | st.text(st.characters(codec="utf-8")))
def test_any_text_survives_the_file(text):
    value = {"a": [text, {text: text}], "b": text}
    assert parse_yaml(dump_yaml(value), "file") == value


@pytest.mark.parametrize(
    ("value", "saved"),
    [
        (
            {"access_token": "abc", "next_page_token": "p"},
            {"access_token": "[key]", "next_page_token": "p"},
        ),
        ("DB_PASSWORD=hunter2hunter2 x", "DB_PASSWORD=[key] x"),
        ('{"apiKey": "abcd1234efgh"}', '{"apiKey": "[key]"}'),
        ("Authorization: Bearer abcd1234efgh", "Authorization: Bearer [key]"),
        ("postgres://me:pw@db/x", "postgres://me:[key]@db/x"),
        ("https://a.example/x?key=abcd1234efgh", "https://a.example/x?key=[key]"),
        ("token = get_token_v2() at 4f2a9c1d77e0", "token = get_token_v2() at 4f2a9c1d77e0"),
        ("token: ${{ secrets.X1 }}", "token: ${{ secrets.X1 }}"),
    ],
)
def test_secrets_are_left_out(value, saved):
    assert without_secrets(value) == saved
