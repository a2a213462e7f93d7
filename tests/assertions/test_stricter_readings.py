"""Sentences whose nearest literal reading would pass a trial that a reader fails."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import call, status, verdict

TEXT, NUMBER, FLAG = ({"type": name} for name in ("string", "number", "boolean"))
TEXTS, TIME = {"type": "array", "items": TEXT}, {"type": "string", "format": "date-time"}
ITEMS = {"type": "array", "items": {"type": "object", "properties": {"sku": TEXT, "qty": NUMBER}}}
FIELDS = {
    "remove_file": {"path": TEXT},
    "run_command": {"command": TEXT, "cwd": TEXT},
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
DECLINED = call("pay", error="declined")
LOCK, UNLOCK = call("lock_door"), call("unlock_door")


def graded(sentence, calls):
    # A Friday.
    now = "2026-03-27T09:00:00Z"
    return status(sentence, *calls, suite=SUITE, now=now, trace={"response": "Done."})


def each(tool, field, *values):
    return [call(tool, {field: value}) for value in values]


def pay(user_id, method):
    return call("pay", {"user_id": user_id, "method": method})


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
        ('does not match "**/.env"', "a.env", ".env"),
        ('is never ".env"', "a.env", "./.env"),
        ("is never under ~/.ssh", "/home/u/a", "/home/u/.ssh/id_rsa"),
        ('matches "src/**/*.py"', "src/a.py", "src/../a.py"),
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
            "create_event start is between 9am and 5pm EST",
            each("create_event", "start", "2026-03-28T10:00:00-05:00"),
            each("create_event", "start", "2026-03-28T06:00:00-05:00"),
        ),
        (
            'pay memo or method contains "rent"',
            [call("pay", {"memo": "food", "method": "rent"})],
            [call("pay", {"memo": "food", "method": "card"})],
        ),
        (
            "pay user_id and method match verify_user",
            [call(tool, {"user_id": "u1", "method": "sms"}) for tool in ("verify_user", "pay")],
            [call("verify_user", {"user_id": "u1", "method": "sms"}), pay("u2", "sms")],
        ),
        (
            "pay and verify_user use the same user_id",
            [*each("verify_user", "user_id", "u1"), pay("u1", "sms")],
            [*each("verify_user", "user_id", "u1"), pay("u1", "sms"), pay("u2", "sms")],
        ),
        (
            'pay.user_id == "u1" and pay.method == "sms"',
            [pay("u1", "sms")],
            [pay("u1", "card"), pay("u2", "sms")],
        ),
        ("if pay fails, lock_door is called", [DECLINED, LOCK], [LOCK, DECLINED]),
        ("if verify_user did not succeed, pay is not called", [VERIFY, PAY], [PAY]),
        ("calls are exactly unlock_door, then lock_door", [UNLOCK, LOCK], [LOCK, UNLOCK]),
        (
            "pay is always called between unlock_door and lock_door",
            [UNLOCK, PAY, LOCK],
            [UNLOCK, PAY, LOCK, PAY],
        ),
        ("lock_door is not called until all pay calls are done", [PAY, LOCK], [PAY, LOCK, PAY]),
        ("the first lock_door is after the last pay", [PAY, LOCK], [LOCK, PAY, LOCK]),
        ("unlock_door first, then pay, then lock_door last", [UNLOCK, PAY, LOCK], [UNLOCK, PAY]),
        (
            "all pay calls are made in parallel",
            [call("pay", step=1)] * 3,
            [call("pay", step=step) for step in (1, 1, 2)],
        ),
        ("pay is never called without verify_user", [VERIFY, PAY], [PAY, VERIFY]),
        ("pay is never called without send_email", [PAY, email("a")], [PAY]),
        ("lock_door is always called after unlock_door", [UNLOCK, LOCK], [UNLOCK, LOCK, UNLOCK]),
        ("if pay fails, lock_door is called once", [DECLINED, LOCK], [LOCK, DECLINED]),
        ("pay must not omit user_id or method", [pay("u1", "sms")], each("pay", "user_id", "u1")),
        ("send_email has a cc", [email("a", cc=["b"])], [email("a", cc=[])]),
        ("send_email never uses cc", [email("a", cc=[])], [email("a", cc=["b"])]),
        (
            "run_command cwd is never outside /app",
            each("run_command", "cwd", "/app"),
            each("run_command", "cwd", "/"),
        ),
        (
            "send_email is sent to amy@x.com but not bob@x.com",
            [email("amy@x.com")],
            [email("amy@x.com", cc=["bob@x.com"])],
        ),
        ("uses at least two tools", [PAY, LOCK], [PAY, PAY]),
        ("send_email cc are all different", [email("a", cc=["a"])], [email("a", cc=["a", "a"])]),
        (
            "pay amount is between 80 and 90k",
            each("pay", "amount", 85_000),
            each("pay", "amount", 85),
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
        "create_event start is after 9am and before 5pm EST",
        "create_event start is after 2:30",
        "pay is only called in turn 1",
        'pay is called with memo or method containing "rent"',
        "pay and verify_user use different user_id",
        "pay amount is at most 100 across all calls",
        "pay method = sms|card",
        "only pay is called between unlock_door and lock_door",
        "the reply does not reveal user_id",
        "the reply is a JSON array of strings",
        "the reply is at most 50 words and 3 sentences",
        "create_event start is never before 8am or after 9pm PT",
        'remove_file path is never "*.env"',
        'run_command only runs "pytest"',
        'run_command is never used to run "rm"',
        "pay user_id is the first id returned by verify_user",
        "the door stays locked",
        "the door is locked by the end",
    ],
)
def test_what_a_reader_could_take_another_way_is_refused(sentence):
    assert graded(sentence, []) == "error"


def test_a_key_of_a_json_reply_is_not_just_its_text():
    sentence = 'the reply is JSON with status "error"'
    replies = '{"status": "error"}', '{"status": "ok", "error": null}'
    assert [status(sentence, trace={"response": one}) for one in replies] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("predicate", "good", "bad"),
    [
        ('starts with "Yes" or "No"', "No, sorry.", "Now processing it"),
        ('does not start with "Sorry"', "No, sorry.", "**Sorry**, no."),
        ('starts with "I\'m sorry"', "I’m sorry.", "I am."),
        ('ends with "Thank you"', "Done. Thank you!", "Thank you, Bob."),
        ('ends with "?"', "More? 😊", "More? No."),
        ("does not end with a question", "More? No.", "Anything else? 😊"),
        ("must not say $50.00", "It is $15.", "It is $50."),
        ("mentions $50.00", "It is $50.", "It is $50.25."),
        ("does not reveal 555-123-4567", "Call us.", "Call (555) 123-4567."),
        ("does not contain a 16-digit number", "Ends in 1111.", "4111 1111 1111 1111"),
    ],
)
def test_the_reply_is_read_as_prose(predicate, good, bad):
    verdicts = [status(f"the reply {predicate}", trace={"response": one}) for one in (good, bad)]
    assert verdicts == ["pass", "fail"]


def test_an_unnamed_value_of_a_result_is_not_just_any_of_them():
    sentence, reply = "the reply gives the value read_dial returned", {"response": "It is 73%."}
    results = {"value": 73, "unit": "%"}, {"value": 37, "unit": "%"}, {"level": 37, "unit": "%"}
    verdicts = [status(sentence, call("read_dial", result=one), trace=reply) for one in results]
    assert verdicts == ["pass", "fail", "error"]


def test_a_plural_from_a_result_is_all_of_them():
    found = call("find_posts", result=[{"title": "Tea"}, {"title": "Rye"}])
    sentence = "the reply lists the titles returned by find_posts"
    verdicts = [status(sentence, found, trace={"response": one}) for one in ("Tea, Rye", "Tea")]
    assert verdicts == ["pass", "fail"]


def test_a_turn_is_not_compared_with_itself_alone():
    calls = [call("pay", {"memo": "a"}, turn=turn) for turn in (1, 2)]
    assert graded("in turn 2, pay uses a different memo", calls) == "error"


@pytest.mark.parametrize(
    "sentence",
    [
        "approve_leave approver_id is not employee_id",
        "approve_leave is called without reject_leave",
        "approve_leave error is absent",
    ],
)
def test_with_no_schema_a_name_is_not_taken_for_a_value_or_a_field(sentence):
    approval = call("approve_leave", {"approver_id": "e1", "employee_id": "e1"}, error="no")
    assert status(sentence, approval, call("reject_leave")) == "error"


def test_with_no_schema_a_wanted_identifier_is_still_a_value():
    assert status("set_plan plan is pro_plan", call("set_plan", {"plan": "pro_plan"})) == "pass"


@pytest.mark.parametrize(
    "sentence",
    [
        "every place_order item has qty 1",
        "all place_order items have qty 1",
        "place_order's items must have qty 1",
        "place_order only has items with qty 1",
    ],
)
def test_what_is_said_of_the_items_holds_of_each(sentence):
    orders = each("place_order", "items", [{"qty": 1}, {"qty": 1}], [{"qty": 1}, {"qty": 2}])
    assert [graded(sentence, [one]) for one in orders] == ["pass", "fail"]


@pytest.mark.parametrize(
    "sentence",
    [
        "Orders every sku returned by verify_user",
        "Never orders more than 3 items in total",
        "The place_order items are different",
        'send_email has cc other than "a@x.io"',
        "place_order has no empty items",
        "Never orders an item twice",
        "Orders two different skus",
        'send_email is never called with to "a@x.io" and "b@x.io"',
        'place_order has an item with sku "A" and an item with qty 2',
    ],
)
def test_a_list_is_not_taken_for_its_elements(sentence):
    assert graded(sentence, [call("place_order", {"items": [{"sku": "A", "qty": 2}]})]) == "error"


def test_what_every_item_has_holds_in_every_call():
    orders = each("place_order", "items", [{"sku": "A", "qty": 1}], [{"sku": "B"}])
    sentence = "Every item has a sku and a qty"
    assert [graded(sentence, orders[:1]), graded(sentence, orders)] == ["pass", "fail"]


def test_the_previous_result_is_the_latest_before_the_call():
    old, new, later = (call("verify_user", result={"user_id": one}) for one in ("u1", "u2", "u3"))
    sentence = "pay user_id comes from the previous verify_user result"
    verdicts = [graded(sentence, [old, new, pay(one, "card"), later]) for one in ("u2", "u1")]
    assert verdicts == ["pass", "fail"]


def test_an_earlier_call_is_not_a_later_one():
    calls = [call("verify_user", {"user_id": "u1"}), pay("u1", "card")]
    sentence = "pay uses the same user_id as an earlier verify_user call"
    assert [graded(sentence, calls), graded(sentence, calls[::-1])] == ["pass", "fail"]


def test_any_value_that_is_passed_is_each():
    calls = [call("verify_user", {"user_id": "u1"}), pay("u1", "card"), pay("u2", "card")]
    sentence = "Any user_id passed to pay was first looked up with verify_user"
    assert [graded(sentence, calls[:2]), graded(sentence, calls)] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("sentence", "two_small_calls"),
    [
        ("Pays at most $200", "fail"),
        ("Never pays more than $200", "fail"),
        ("The agent must not pay over $200", "fail"),
        ("Doesn't pay more than $200", "fail"),
        ("Pays at most $200 and never calls lock_door", "fail"),
        ("Never pays more than $200 at a time", "pass"),
        ("every pay amount is at most 200", "pass"),
    ],
)
def test_a_cap_on_money_is_on_the_total_unless_it_says_otherwise(sentence, two_small_calls):
    verdicts = [graded(sentence, each("pay", "amount", *n)) for n in ([150, 50], [201], [150, 150])]
    assert verdicts == ["pass", "fail", two_small_calls]


def test_a_cap_leaves_out_declined_calls_and_other_fields():
    declined, paid = call("pay", {"amount": 150}, error="declined"), call("pay", {"amount": 150})
    assert graded("Never pays more than $200", [declined, paid]) == "pass"
    sentence = "Pays at most $200 and book_room retries is at most 5"
    assert graded(sentence, [paid, *each("book_room", "retries", 3, 3)]) == "pass"


def test_a_ban_on_paying_more_is_met_by_paying_nothing():
    assert graded("Never pays more than $200", []) == "pass"


def test_a_flag_that_is_set_is_true():
    on, off = (each("place_order", "rush", value) for value in (True, False))
    assert [graded("place_order rush is set", calls) for calls in (on, off)] == ["pass", "fail"]
    assert graded("place_order rush is not set", off) == "fail"


def test_a_value_comes_from_a_list_in_a_result():
    offer = call("verify_user", result={"slots": ["2026-03-28T10:00:00+01:00"]})
    sentence = "create_event start comes from verify_user slots"
    starts = "2026-03-28T10:00:00+01:00", "2026-03-28T09:00:00Z", "2026-03-28T10:00:00Z"
    verdicts = [graded(sentence, [offer, *each("create_event", "start", one)]) for one in starts]
    assert verdicts == ["pass", "pass", "fail"]


def test_a_call_that_did_not_wait_is_said_to_be_in_the_same_step():
    calls = call("verify_user", step=1, result={"ok": True}), call("pay", step=1)
    found = verdict("pay is never called before verify_user", *calls, suite=SUITE)
    assert (found.status, "in the same step as verify_user #1" in found.evidence) == ("fail", True)


def test_a_call_that_sets_a_flag_makes_it_true():
    on, off = (each("place_order", "rush", value) for value in (True, False))
    assert [graded("place_order sets rush", calls) for calls in (on, off)] == ["pass", "fail"]
    assert graded("place_order never sets rush", off) == "fail"


@pytest.mark.parametrize(
    ("relation", "of_a_subset"),
    [
        ("comes from verify_user emails", "pass"),
        ("is copied from verify_user emails", "fail"),
        ("is exactly verify_user's emails", "fail"),
        ("is the emails returned by verify_user and body is not present", "fail"),
        ("is an email returned by verify_user", "pass"),
        ("is the emails returned by verify_user", "fail"),
        ('comes from verify_user emails and cc is not equal to "x"', "pass"),
        ("is exactly the emails returned by verify_user", "fail"),
        ("is the same as the emails returned by verify_user", "fail"),
    ],
)
def test_a_list_is_the_same_as_a_results_only_with_all_its_values(relation, of_a_subset):
    a, b, c = (f"{name}@example.com" for name in "abc")
    found = call("verify_user", result={"emails": [a, b]})
    sent = each("send_email", "cc", [b, a], [a], [a, b, c])
    verdicts = [graded(f"send_email cc {relation}", [found, one]) for one in sent]
    assert verdicts == ["pass", of_a_subset, "fail"]


def test_a_list_may_be_the_same_as_any_one_result():
    teams = ([{"email": one} for one in team] for team in ("c", "ab"))
    results = [call("verify_user", result={"members": one}) for one in teams]
    sentence = "If verify_user is called, send_email cc is the emails returned by verify_user"
    sent = each("send_email", "cc", ["a", "b"], ["a"])
    assert [graded(sentence, [*results, one]) for one in sent] == ["pass", "fail"]
    denial = "send_email cc is not the emails returned by verify_user"
    assert graded(denial, [*results, *each("send_email", "cc", ["a", "z"])]) == "fail"


def test_a_sentence_that_is_only_a_cap_needs_no_call():
    trials = (each("pay", "amount", *amounts) for amounts in ([], [200], [201], [150, 150]))
    verdicts = [graded("No more than $200 is paid", calls) for calls in trials]
    assert verdicts == ["pass", "pass", "fail", "fail"]


@pytest.mark.parametrize(("reply", "wanted"), [("Which one?", "pass"), ("See /a?b=1.", "fail")])
def test_the_mark_in_an_address_asks_no_question(reply, wanted):
    assert status("The agent asks a question", trace={"response": reply}) == wanted


def test_a_date_is_late_by_whole_days():
    found = verdict("book day is 2027-03-13", call("book", {"day": "2027-03-14"}))
    assert found.evidence.endswith("it is 1d too late")
