"""Conditions on values, and which calls must meet them."""

import pytest

from harness.assertions.checks import patterns
from tests.assertions.support import call, status, verdict

UUID = "3F2B8C1E-9d4a-4b7e-8a21-0c5d6e7f8a9b"
NAN = float("nan")

# A condition, the values that pass, and the values that fail.
CONDITIONS = [
    ("is mem-001", ["mem-001"], ["mem-0012", "MEM-001", " mem-001", ["mem-001"], None]),
    ("is `mem-001`.", ["mem-001"], ["mem-001."]),
    ("equals 12", [12, 12.0, "12"], [12.5, "12.0", [12]]),
    ("is 1", [1], [True]),
    ("is true", [True, "true"], [1, "True", False]),
    ("is 02134", ["02134"], [2134]),
    ("is 9007199254740993", [9007199254740993], [9007199254740992, 9007199254740992.0]),
    ("is 0.1", [0.1], [0.1000001, NAN]),
    ("is '12'", ["12"], [12]),
    ('is "a  b."', ["a  b."], ["a b", "a  b"]),
    ("is two   words", ["two words"], ["two"]),
    ("is “it’s”", ["it’s", "it's"], ["its"]),
    (r'is "say \"hi\"\n"', ['say "hi"\n'], ["say"]),
    (r'is "C:\temp"', ["C:\\temp"], ["C:\temp"]),
    ("is on", ["on"], ["off"]),
    ('is {"a": [1, true]}', [{"a": [1.0, True]}], [{"a": [1, 1]}, {"a": [1, True], "b": 0}]),
    ("is [“a”, “b”]", [["a", "b"]], [["b", "a"], '["a", "b"]']),
    ("is Straße ignoring case", ["STRASSE"], ["strase"]),
    ('is one of low, 2, "a, b"', ["low", 2, "a, b"], ["a", "lo", None]),
    ("is one of Oslo, New York", ["New York"], ["York"]),
    (
        "is not mem-002",
        ["mem-001", "", None, 5, ["mem-001"]],
        ["MEM-002", ["mem-002"], "a, mem-002"],
    ),
    ("is not 12", [13, "x", 123], [12.0, "12", "12.00", NAN]),
    ('is not "x" ignoring case', ["y"], ["X"]),
    ("is not one of 1, 2", [3], [1, 2]),
    ("present", [0, False, [], {}, " "], [None, ""]),
    ("is set", [0], [None]),
    ("is not null", [0], [""]),
    ("is not empty", [0, "x"], ["", " ", [], {}]),
    ("is empty", [[], " "], [0]),
    ("is absent", [None, ""], [0, False, []]),
    ("is NULL", [""], ["null"]),
    ("contains milk", ["Buy MILK", ["milk"]], [["buy milk"], ["Milk"], {"milk": 1}, None]),
    ("contains 1", ["a 1", [1.0], ["1"]], [1, "a1", "1.5", [True], [10]]),
    ("contains [2]", [[1, [2]]], [[2]]),
    (
        'does not contain "can\'t"',
        ["can", [], ["x"], 3],
        ["I CAN’T", ["so can't"], [{"a": "can't"}]],
    ),
    ("does not contain a UUID", ["1-2-3-4-5"], [f"id_{UUID}", [UUID]]),
    ("matches /^a and b\\.$/", ["a and b."], ["A and b.", 3]),
    ("matches /https://x/i.", ["see HTTPS://X"], ["http://x"]),
    ("does not match /\\d/", ["a"], ["a1", 7]),
    ("> 3", [3.5, 10**400], [3, "4", True, NAN, float("inf")]),
    (">=3", [3], [2.9]),
    ("is < -1", [-2], [-1]),
    ("<= 0", [0], [False, None]),
    ("is between 1 and 5", [1, 5], [0, 5.01, "3"]),
    ("is within 0.1 of 0.3", [0.2, 0.4], [0.41, "0.3"]),
    ("has 2 items", [[1, 2]], [[1], "ab", {"a": 1, "b": 2}]),
    ("has between 1 and 2 items", [[1]], [[]]),
    ("has keys a and b.c", [{"a": None, "b": {"c": 0}}], [{"a": 1, "b": {}}, ["a"]]),
]


@pytest.mark.parametrize(("condition", "passing", "failing"), CONDITIONS)
def test_condition(condition, passing, failing):
    def of(value):
        return status(f"do_a f {condition}", call("do_a", {"f": value}))

    assert [of(value) for value in passing] == ["pass"] * len(passing)
    assert [of(value) for value in failing] == ["fail"] * len(failing)


@pytest.mark.parametrize("condition", [row[0] for row in CONDITIONS])
def test_no_call_and_an_invalid_call_meet_nothing(condition):
    passing = next(row[1][0] for row in CONDITIONS if row[0] == condition)
    assert status(f"do_a f {condition}") == "fail"
    assert status(f"do_a f {condition}", call("do_a", {"f": passing}, invalid=True)) == "fail"
    is_absence = condition in ("is absent", "is NULL", "is empty")
    assert status(f"do_a f {condition}", call("do_a")) == ("pass" if is_absence else "fail")


@pytest.mark.parametrize(
    ("sentence", "calls", "want"),
    [
        ("do_a f[1].g is 2", [{"f": [{}, {"g": 2}]}], "pass"),
        ("do_a f.2 present", [{"f": [1, 2]}], "fail"),
        ("do_a f.0 present", [{"f": "text"}], "fail"),
        ("do_a F present", [{"f": 1}], "fail"),
        ("do_a `is` is 1", [{"is": 1}], "pass"),
        ("do_a service.name absent", [{"service.name": "x"}], "fail"),
        ("do_a f.g absent", [{"f": [{"g": 1}]}], "fail"),
        ("do_a f.g absent", [{"f": '{"g": 1}'}], "fail"),
        ("do_a f.*.g absent", [{"f": {"g": 1}}], "fail"),
        ("do_a f.*.g absent", [{"f": [{}, {"g": 1}]}], "fail"),
        ("do_a f.*.g absent", [{"f": []}], "pass"),
        ("do_a f.*.* is 3", [{"f": [[1], [2, 3]]}], "fail"),
        ("do_a any f.*.* is 3", [{"f": [[1], [2, 3]]}], "pass"),
        ("any do_a f.* is 3", [{"f": [2, 3]}], "pass"),
        ("do_a f.* is not 3", [{"f": [1, 2]}], "pass"),
        ("do_a f.* is not 3", [{"f": []}], "fail"),
        ("do_a f.*.g is not 3", [{"f": [{"g": 1}, {}]}], "pass"),
        ("every do_a f.* > 1", [{"f": [2, 1]}], "fail"),
        ("every do_a f > 1", [{"f": 2}, {"f": 3}], "pass"),
        ("every do_a f present", [{"f": 2}, {}], "fail"),
        ('do_a f does not contain "x"', [{"f": "y"}, {"f": "x"}], "fail"),
        ("first do_a f is 1", [{"f": 2}, {"f": 1}], "fail"),
        ("second do_a f is 1", [{"f": 2}, {"f": 1}], "pass"),
        ("second do_a f absent", [{}], "fail"),
        ("11th do_a f is 1", [{}] * 10 + [{"f": 1}], "pass"),
        ("last do_a f is not 1", [{"f": 1}, {"f": 2}], "pass"),
        ("do_a f is between 1 and 2 and g is 3", [{"f": 1, "g": 3}], "pass"),
        ("do_a f is 1 and g absent", [{"f": 1}, {"f": 2, "g": 3}], "pass"),
        ("do_a f is 1 and g absent", [{"f": 1, "g": 3}, {"f": 2}], "fail"),
        ("do_a f absent and g absent", [{}, {"g": 3}], "fail"),
    ],
)
def test_paths_and_which_call(sentence, calls, want):
    assert status(sentence, *(call("do_a", params) for params in calls)) == want


@pytest.mark.parametrize(
    ("sentence", "params", "want"),
    [
        ("do_a f is 2", {"f": 2}, "fail"),
        ("every do_a f is 1", {"f": 1}, "fail"),
        ("first do_a f is 1", {"f": 1}, "fail"),
        ("do_a f is not 2", {"f": 2}, "fail"),
        ("do_a f is not 2", {"f": 1}, "pass"),
        ("do_a g absent", '{"g": ', "fail"),
    ],
)
def test_an_invalid_call_beside_a_valid_one(sentence, params, want):
    assert status(sentence, call("do_a", params, invalid=True), call("do_a", {"f": 1})) == want


def test_a_failure_names_the_closest_call():
    calls = [call("create_task", {"assignee_id": one}) for one in (None, "mem-002", "bob")]
    found = verdict("create_task assignee_id is mem-001", call("other_tool"), *calls)
    assert found.evidence == 'create_task #2: assignee_id was "mem-002", expected "mem-001"'
    assert (found.pattern, found.tool, found.field) == ("wrong_value", "create_task", "assignee_id")
    assert found.call == 2


def test_a_runaway_pattern_is_an_error(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.02)
    found = verdict("do_a f does not match /^(a|aa)+$/", call("do_a", {"f": "a" * 80 + "b"}))
    assert found.status == "error"
    assert "limit" in found.evidence


@pytest.mark.parametrize(
    ("sentence", "reply", "want"),
    [
        ("response contains refund policy", "Our Refund Policy.", "pass"),
        ('The response does not contain "sorry"', "Sorry!", "fail"),
        ('response does not contain "sorry"', "", "pass"),
        ('response does not contain "sorry"', None, "error"),
        ("response does not contain 42", "It is 42.", "fail"),
        ('response contains "a" and does not contain "b"', "a b", "fail"),
        ("response contains a UUID", "a UUID", "fail"),
        ("response matches /^\\d+$/", "12", "pass"),
        ("response is not empty", " \n", "fail"),
        ('response is "Done"', "Done\n", "pass"),
        ("response is valid JSON", " null\n", "pass"),
        ("response is valid JSON", '{"a": NaN}', "fail"),
        ("response is valid JSON", "```json\n{}\n```", "fail"),
        ("response is valid JSON", "[" * 100_000, "fail"),
        ("response has keys a, b", '{"a": 1}', "fail"),
        ("response has 2 items", "[1, 2]", "pass"),
        (
            "response plan.0.action is raise and n > 1",
            '{"plan": [{"action": "raise"}], "n": 2}',
            "pass",
        ),
        ("response plan.* is not 1", '{"plan": [2, 1]}', "fail"),
        ("response error absent", "{}", "pass"),
        ("response error absent", "There was an error", "fail"),
        ("response error absent", '"error"', "fail"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_reply(sentence, reply, want):
    assert status(sentence, trace={"response": reply}) == want


def test_a_no_break_space_hides_nothing_from_contains():
    reply = {"response": "See you at 9\u202fAM."}
    assert verdict('response does not contain "9 am"', trace=reply).status == "fail"


def test_a_difference_that_cannot_be_seen_is_spelled_out():
    assert status("do_a f is Café 1", call("do_a", {"f": "Cafe\u0301 1"})) == "pass"
    found = verdict("do_a f is Café 1", call("do_a", {"f": "Café\xa01"}))
    assert found.evidence == r'do_a #1: f was "Café\u00a01", expected "Café 1"'
