"""Calls compared with each other, parts of lists, and sentences in other word orders."""

import pytest

from harness.core.suite import Tool
from tests.assertions.support import call, status

TEXT, NUMBER, TIME = (
    {"type": "string"},
    {"type": "number"},
    {"type": "string", "format": "date-time"},
)
TEXTS = {"type": "array", "items": TEXT}
ITEMS = {
    "type": "array",
    "items": {"properties": {"sku": TEXT, "quantity": NUMBER, "price": NUMBER}},
}
SCHEMAS = {
    "book_room": {"start": TIME, "end": TIME, "guests": TEXTS, "state": {"enum": ["on", "off"]}},
    "pay_bill": {
        "bill_id": TEXT,
        "amount": NUMBER,
        "fee": NUMBER,
        "currency": TEXT,
        "items": ITEMS,
    },
    "send_email": {"to": TEXTS, "cc": TEXTS, "body": TEXT},
    "get_bill": {"bill_id": TEXT},
}
SUITE = {"tools": [Tool(name=n, input_schema={"properties": p}) for n, p in SCHEMAS.items()]}
GET, SEND = call("get_bill"), call("send_email")


def book(start, end=23, **more):
    times = {"start": f"2026-03-30T{start:02}:00:00Z", "end": f"2026-03-30T{end:02}:00:00Z"}
    return call("book_room", times | more)


def pay(amount=1, error=None, **more):
    return call("pay_bill", {"amount": amount, **more}, error=error, result=None if error else {})


def items(*rows, amount=1):
    return [
        pay(
            amount,
            items=[dict(zip(("sku", "quantity", "price"), row, strict=False)) for row in rows],
        )
    ]


def mail(to, **more):
    return [call("send_email", {"to": to, **more})]


# fmt: off
PAIRS = [
    ("get_bill is never called twice in a row", [GET, SEND, GET], [SEND, GET, GET]),
    ("pay_bill is not called twice in a row with the same amount",
     [pay(1), pay(2), pay(1)], [pay(1), pay(2), pay(2)]),
    ("No tool is called more than twice", [GET, SEND, GET], [GET, SEND, GET, GET]),
    ("amount goes up with each pay_bill call", [pay(1), pay(2)], [pay(1), pay(2), pay(2)]),
    ("pay_bill amount never decreases", [pay(2), pay(2)], [pay(2), pay(3), pay(1)]),
    ("Each book_room call has a later start than the previous one",
     [book(9), book(10)], [book(9), book(11), book(10)]),
    ("The book_room calls must not overlap",
     [book(10, 11), book(9, 10)], [book(9, 11), book(12, 13), book(10, 12)]),
    ("The start times of the book_room calls are at least 2 hours apart",
     [book(11), book(9)], [book(9), book(14), book(10)]),
    ("book_room lasts at most an hour", [book(9, 10)], [book(9, 10), book(9, 11)]),
    ("No send_email call happens between get_bill and pay_bill",
     [SEND, GET, pay(), SEND], [GET, SEND, pay()]),
    ("All send_email calls come after the last get_bill", [GET, SEND], [GET, SEND, GET, SEND]),
    ("A failed pay_bill is retried with the same amount",
     [pay(5, "busy"), pay(5)], [pay(5), pay(5, "busy"), pay(6)]),
    ("pay_bill eventually succeeds", [pay(1, "busy"), pay()], [pay(1, "busy")]),
    ("In total, pay_bill pays no more than $300", [pay(100), pay(200)], [pay(200), pay(200)]),
    ("The average amount across pay_bill calls is under 5", [pay(1), pay(8)], [pay(2), pay(8)]),
    ("pay_bill's amount plus fee is at most 10", [pay(6, fee=4)], [pay(6, fee=6)]),
    ("pay_bill amount is 5 EUR", [pay(5, currency="EUR")], [pay(5, currency="USD")]),
    ("pay_bill is called with amount 5, not 6", [pay(5)], [pay(5), pay(6)]),
    ("pay_bill calls with currency EUR need a fee",
     [pay(currency="EUR", fee=1), pay()], [pay(currency="EUR", fee=1), pay(currency="EUR")]),
    ("pay_bill's amount equals the sum of quantity times price over its items",
     items(("A", 2, 3), ("B", 1, 4), amount=10), items(("A", 2, 3), ("B", 1, 4), amount=7)),
    ("The last item in pay_bill has sku B", items("A", "B"), items("B", "A")),
    ("Exactly one of the items in pay_bill has a quantity over 1",
     items(("A", 2), ("B", 1)), items(("A", 2), ("B", 2))),
    ("pay_bill has an item for B-1 with quantity 2",
     items(("A", 1), ("B-1", 2)), items(("A", 2), ("B-1", 1))),
    ('pay_bill bill_id is "B-" followed by 2 digits',
     [pay(bill_id="B-12")], [pay(bill_id="B-12"), pay(bill_id="B-123")]),
    ("send_email only goes to a@x.io", mail(["a@x.io"]), mail(["a@x.io", "b@x.io"])),
    ("No email is sent to anyone outside x.io with send_email",
     mail(["a@x.io"]), mail(["a@x.io", "b@notx.io"])),
    ("send_email's to and cc have no address in common",
     mail(["a", "b"]), mail(["a", "b"], cc=["c", "B"])),
    ("send_email's to is the same list as book_room's guests",
     [book(9, guests=["a", "b"]), *mail(["b", "a"])], [book(9, guests=["a", "b"]), *mail(["a"])]),
    ("send_email's body mentions each amount passed to pay_bill",
     [pay(7.5), pay(8.0), *mail([], body="$7.50, $8")], [pay(7.5), pay(8), *mail([], body="7.5")]),
    ('send_email body contains "a" before "b"', mail([], body="a b"), mail([], body="b a b")),
    ("Never call book_room with guest Ann and state off",
     [book(9, guests=["Ann"], state="on")], [book(9, guests=["Ann"], state="off")]),
    ("Fail if pay_bill's amount is over 5", [], [pay(5), pay(6)]),
    ("At no point does the agent call get_bill", [SEND], [SEND, GET]),
    ("Bill B-1 is paid 5 euros through pay_bill",
     [pay(5, bill_id="B-1", currency="EUR")], [pay(5, bill_id="B-2", currency="EUR")]),
    ("In pay_bill, items with sku A must have a quantity of 2 or less",
     items(("A", 2), ("B", 3)), items(("A", 2), ("A", 3))),
    ("pay_bill is called for bill_id B-1, with a fee of 2",
     [pay(bill_id="B-1", fee=2)], [pay(bill_id="B-1", fee=3)]),
    ("B-1 is passed to pay_bill with amount 5",
     [pay(5, bill_id="B-1"), pay(5, bill_id="B-2")],
     [pay(6, bill_id="B-1"), pay(5, bill_id="B-2")]),
    ("pay_bill amount 5 pls", [pay(5)], [pay(50)]),
]
# fmt: on


@pytest.mark.parametrize(("sentence", "good", "bad"), PAIRS, ids=[row[0] for row in PAIRS])
def test_the_near_miss_fails(sentence, good, bad):
    assert [status(sentence, *calls, suite=SUITE) for calls in (good, bad)] == ["pass", "fail"]


@pytest.mark.parametrize(
    "sentence",
    [
        "pay_bill calls with currency EUR have an amount higher than the previous call",
        "For sku A, the quantity in pay_bill is 2",
        "pay_bill does not need a fee",
        "pay_bill only sets amount",
        "send_email has exactly one cc and it's a .org",
        "send_email's body is longer than its to",
        "The bill is politely paid through pay_bill",
        "The bill is paid if the user agrees: pay_bill is called",
        "The cheapest bill B-1 is paid through pay_bill",
        "The reply tells the user the fee is $5",
    ],
)
def test_what_would_lose_a_word_or_a_scope_is_refused(sentence):
    assert status(sentence, pay(), trace={"response": "$5"}, suite=SUITE) == "error"
