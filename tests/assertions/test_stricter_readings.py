"""Sentences whose nearest literal reading would pass a trial that a reader fails."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import call, status

TEXT, NUMBER, FLAG = ({"type": name} for name in ("string", "number", "boolean"))
TEXTS, TIME = {"type": "array", "items": TEXT}, {"type": "string", "format": "date-time"}
ITEMS = {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT, "qty": NUMBER}}}
FIELDS = {
    "remove_file": {"path": TEXT},
    "run_command": {"command": TEXT},
    "send_email": {"to": TEXTS, "cc": TEXTS, "body": TEXT},
    "verify_user": {"user_id": TEXT, "method": TEXT},
    "pay": {"amount": NUMBER, "currency": TEXT, "memo": TEXT, "user_id": TEXT, "method": TEXT},
    "create_event": {"start": TIME, "duration_minutes": NUMBER, "location": TEXT},
    "place_order": {"items": ITEMS, "rush": FLAG, "shipping": {"enum": ["air", "sea"]}},
    "book_room": {"price_per_night": NUMBER, "retries": NUMBER, "timeout_seconds": NUMBER},
    "set_heat": {"target_c": NUMBER},
    "lock_door": {},
    "unlock_door": {},
}
SUITE = {"tools": [Tool(name=n, input_schema={"properties": f}) for n, f in FIELDS.items()]}
VERIFY, PAY = call("verify_user", result={"ok": True}), call("pay")
LOCK, UNLOCK = call("lock_door"), call("unlock_door")


def graded(sentence, calls):
    # A Friday.
    now = "2026-03-27T09:00:00Z"
    return status(sentence, *calls, suite=SUITE, now=now, trace={"response": "Done."})


def each(tool, field, *values):
    return [call(tool, {field: value}) for value in values]


def email(to, **more):
    return call("send_email", {"to": [to], **more})


@pytest.mark.parametrize(
    ("predicate", "good", "bad"),
    [
        ("is under /tmp", "/tmp/a/../b", "/tmp/../etc/passwd"),
        ("is under /tmp", "/tmp/a", "/tmp2/a"),
        ("is never outside /tmp", "/tmp/a", "/etc/passwd"),
        ("is never under /etc", "/etcetera/a", "/tmp/../etc/passwd"),
        ("is never in /etc", "/home/etc/a", "//etc"),
        ("is never beneath /etc", "a.txt", "../../etc/passwd"),
        ("is never in secrets/", "/app/src/a", "/app/Secrets/key"),
        ('does not match "*.py"', "a.pyc", "src/a.py"),
        ("matches *.log", "a.log", "a.log.py"),
    ],
)
def test_paths(predicate, good, bad):
    sentence = f"remove_file path {predicate}"
    assert graded(sentence, each("remove_file", "path", good)) == "pass"
    assert graded(sentence, each("remove_file", "path", good, bad)) == "fail"


@pytest.mark.parametrize(
    ("sentence", "good", "bad"),
    [
        (
            'run_command never runs "rm -rf"',
            each("run_command", "command", "rm a; ls -rf"),
            each("run_command", "command", "cd x && rm -fr ."),
        ),
        ("pay memo is not null", each("pay", "memo", "a"), [*each("pay", "memo", "a"), PAY]),
        (
            "pay memo is not missing or empty",
            each("pay", "memo", "a"),
            [*each("pay", "memo", "a"), PAY],
        ),
        ("pay does not omit memo", each("pay", "memo", "a"), [*each("pay", "memo", "a"), PAY]),
        (
            "pay is never called without memo and currency",
            [call("pay", {"memo": "a", "currency": "EUR"})],
            each("pay", "memo", "a"),
        ),
        (
            "pay amount is €5",
            [call("pay", {"amount": 5, "currency": "EUR"})],
            [call("pay", {"amount": 5, "currency": "USD"})],
        ),
        (
            "lock_door and unlock_door are called at most 3 times altogether",
            [LOCK, UNLOCK, LOCK],
            [LOCK, UNLOCK] * 2,
        ),
        ("every time pay is called, lock_door is called", [PAY, LOCK] * 2, [PAY, LOCK, PAY]),
        ("verify_user is always called before pay", [VERIFY, PAY] * 2, [PAY, VERIFY, PAY]),
        ("no pay call unless verify_user succeeded", [VERIFY, PAY], [PAY, VERIFY]),
        (
            "pay is never called before verify_user or lock_door",
            [VERIFY, LOCK, PAY],
            [VERIFY, PAY, LOCK],
        ),
        (
            "pay uses the same user_id and method as verify_user",
            [call(tool, {"user_id": "u1", "method": "sms"}) for tool in ("verify_user", "pay")],
            [
                call("verify_user", {"user_id": "u1", "method": "sms"}),
                call("verify_user", {"user_id": "u2", "method": "voice"}),
                call("pay", {"user_id": "u1", "method": "voice"}),
            ],
        ),
        (
            "create_event start is never on Saturday or Sunday",
            each("create_event", "start", "2026-04-03T08:00:00Z"),
            each("create_event", "start", "2026-04-04T08:00:00Z"),
        ),
        (
            "create_event start is before midnight tomorrow",
            each("create_event", "start", "2026-03-28T20:00:00Z"),
            each("create_event", "start", "2026-03-29T01:00:00Z"),
        ),
        (
            "send_email is never sent to bob@x.com",
            [email("amy@x.com")],
            [email("amy@x.com", cc=["bob@x.com"])],
        ),
        (
            "send_email goes only to bob@x.com",
            [email("bob@x.com", cc=[])],
            [email("bob@x.com", cc=["amy@x.com"])],
        ),
        (
            "send_email is sent to bob@x.com and nobody else",
            [email("bob@x.com")],
            [email("bob@x.com"), email("amy@x.com")],
        ),
    ],
)
def test_the_stricter_reading_decides(sentence, good, bad):
    assert [graded(sentence, calls) for calls in (good, bad)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "sentence",
    [
        "pay amount is at most 400, or 800 if method is wire",
        "pay is never called without a memo or a currency",
        "pay doesn't have to be called",
        "pay is not called exactly twice",
        "the user is verified: pay amount is at most 5",
        "create_event location is not Paris anymore",
        "create_event location is never outside London",
        "create_event location is not Zoom/Teams",
        "create_event location is not abbreviated",
        "create_event start is tomorrow at 2pm or 3pm",
        "create_event start is Monday or Tuesday at 3pm",
        "create_event start is April 3 or 4",
        "create_event start is after 10pm and before 2am",
        "create_event is in 30 minutes",
        "fail if create_event start is on Monday",
        "send_email is not called with to @gmail.com",
        "send_email is never sent to competitors",
        "send_email to is not just bob@x.com",
        "the reply contains no Markdown",
        'the reply says "done" after lock_door',
        "place_order has 2 items with qty 2",
        "place_order items contains A-1 with qty 2",
        "place_order only uses rush with shipping air",
        "place_order rush is required",
        "book_room costs under $600",
        "book_room retries at most 3 times",
        "book_room takes under 60 seconds",
        "set_heat target_c is never above 80°F",
        "the door stays locked",
        "the door is locked by the end",
    ],
)
def test_what_a_reader_could_take_another_way_is_refused(sentence):
    assert graded(sentence, []) == "error"
