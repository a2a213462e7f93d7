import pytest

from tests.assertions.support import call, status, verdict

FLOW = "do_b f comes from do_a id"


def a(result, **more):
    return call("do_a", result=result, **more)


def b(value, **more):
    return call("do_b", {"f": value}, result={}, **more)


@pytest.mark.parametrize(
    ("calls", "want"),
    [
        ([a({"id": 1}), a({"id": 2}), b(2), b(1.0)], "pass"),
        ([a('{"id": "t-1"}'), b("t-1")], "pass"),
        ([a({"id": 1}), b(1), b(2)], "fail"),
        ([a({"id": 1}), b("1")], "fail"),
        ([a({"id": 1}), b(True)], "fail"),
        ([a({"id": None}), b(None)], "fail"),
        ([a({"other": 1}), b(1)], "fail"),
        ([b(1), a({"id": 1})], "fail"),
        ([a({"id": 1}, step=1), b(1, step=1)], "fail"),
        ([a({"id": 1}), b(1, invalid=True)], "fail"),
        ([call("do_a", error="down"), b(1)], "fail"),
        ([a({"id": 1})], "fail"),
        ([call("do_a"), b(1)], "error"),
    ],
)
def test_comes_from(calls, want):
    assert status(FLOW, *calls) == want


def test_every_element_comes_from_some_element():
    sentence = "do_b f.* comes from do_a *.id"
    assert status(sentence, a([{"id": 1}, {"id": 2}]), b([2, 1])) == "pass"
    found = verdict(sentence, a([{"id": 1}, {"id": 2}]), b([2, 3]))
    assert (
        found.evidence == "do_b #1: f.1 was 3, expected the *.id of an earlier do_a result: 1 or 2"
    )
    assert found.pattern == "invented_value"


@pytest.mark.parametrize(
    ("value", "text", "want"),
    [
        ("mem-001", "Ask (mem-001).", "pass"),
        ("mem-001", "请找mem-001帮忙", "pass"),
        ("New York", "to New York, please", "pass"),
        (1200.5, "It cost $1,200.50.", "pass"),
        (12.0, "12 eggs", "pass"),
        (["a-1", "a-2"], "a-1, a-2", "pass"),
        ("mem-001", "mem-0012 and xmem-001 and mem-001-b", "fail"),
        ("mem", "mem-001", "fail"),
        ("001", "mem-001", "fail"),
        ("MEM-001", "mem-001", "fail"),
        ("bob@x.com", "jim.bob@x.com bob@x.com.au", "fail"),
        (5, "1.5 or -5 or 5,000 or 15 or 5:30 or .5", "fail"),
        (["a-1", "a-3"], "a-1, a-2", "fail"),
        ("", "any text", "fail"),
        ([], "any text", "fail"),
        (None, "null", "fail"),
    ],
)
def test_grounded_wants_a_whole_token(value, text, want):
    assert status("do_b f is grounded", b(value), prompt=text) == want


def test_what_can_ground_a_value():
    def of(*calls, **context):
        return status("do_b f is grounded", *calls, **context)

    assert of(b("x-1"), trace={"prompt": "Roster: x-1"}) == "pass"
    assert of(b("x-1"), files={"roster.txt": "x-1"}) == "pass"
    assert of(a({"rows": [{"note": "first\nx-1"}]}), b("x-1")) == "pass"
    assert of(b("x-1", turn=2), turns=["Use x-1"]) == "pass"
    assert of(b("x-1", turn=1), turns=["Use x-1"]) == "fail"
    assert of(b("x-1"), a("x-1")) == "fail"
    assert of(a("x-1", step=1), b("x-1", step=1)) == "fail"
    assert of(call("do_a", error="x-1 not found"), b("x-1")) == "fail"
    assert of(b("x-1"), expected_output="x-1", trace={"response": "x-1"}) == "fail"
    assert of(b("x-1"), b("x-2"), prompt="x-1") == "fail"
    assert of(call("do_a"), b("x-1")) == "error"
