"""Sentences that describe a tool, and do not name it."""

import pytest

from harness.assertions.grader import Grader
from harness.core.suite import Tool
from tests.assertions.support import call, status, suite_of

TEXT, NUMBER, FLAG = ({"type": name} for name in ("string", "number", "boolean"))
LEVELS = {"type": "array", "items": {"enum": ["warn", "error", "fatal"]}}
PRIORITY = {"enum": ["low", "urgent"]}


def tool(name, description="", **properties):
    return Tool(name=name, description=description, input_schema={"properties": properties})


SUITE = {
    "tools": [
        tool("create_ticket", title=TEXT, priority=PRIORITY, assignee=TEXT, customer_id=TEXT),
        tool("update_ticket", ticket_id=TEXT, priority=PRIORITY),
        tool("get_ticket", ticket_id=TEXT),
        tool("search_tickets", query=TEXT),
        tool("get_leave_balance", employee_id=TEXT, year={"type": "integer"}),
        tool("create_invoice", amount=NUMBER),
        tool("void_invoice", invoice_id=TEXT),
        tool("create_shipment", "Book a shipment.", ship_to={"type": "object"}, fragile=FLAG),
        tool("create_return", return_by={"type": "string", "format": "date"}, restock=FLAG),
        tool("send_message", channel={"enum": ["email", "sms"]}, to=TEXT, body=TEXT),
        tool("print_label", copies=NUMBER),
        tool("create_file", path=TEXT),
        tool("generate_report"),
        tool("update_customer", email=TEXT),
        tool("send_email", text=TEXT),
        tool("refund_payment", payment_id=TEXT),
        tool("check_in_guest", guest_id=TEXT),
        tool("check_out_guest", guest_id=TEXT),
        tool("search_logs", levels=LEVELS, cursor=TEXT, port=TEXT),
        tool("create_survey", tags={"type": "array", "items": TEXT}, language={"enum": ["fr"]}),
        tool("book_ferry", vehicle={"properties": {"registration": TEXT}, "type": "object"}),
        tool("close_ticket", ticket_id=TEXT),
        tool("get_survey_results"),
        tool("scale_service", service=TEXT, replicas={"type": "integer"}),
    ]
}


def reading(sentence):
    suite = suite_of(sentence, suite=SUITE, now="2026-03-27T09:00:00Z")
    return Grader(suite).explanations(suite.cases[0]).get(sentence)


@pytest.mark.parametrize(
    ("described", "named"),
    [
        ("Opens a ticket", "create_ticket is called"),
        ("The agent should book a shipment", "create_shipment is called"),
        ("No ticket gets filed", "create_ticket is never called"),
        ("Raises one urgent ticket", "create_ticket is called once with priority urgent"),
        (
            "Checks the leave balance before opening a ticket",
            "get_leave_balance is called before create_ticket",
        ),
        ("The ticket is assigned to bob", "create_ticket assignee is bob"),
        ("The invoice is under 100", "create_invoice amount < 100"),
        ("At most one SMS is sent", "send_message is called at most once with channel sms"),
        (
            "payment_id in the refund comes from the create_invoice result",
            "refund_payment payment_id comes from the create_invoice result",
        ),
        (
            'Opens a ticket and says "done" in the reply',
            'create_ticket is called and the reply says "done"',
        ),
        ("The message mentions Ann", "send_message body contains Ann"),
        ("The shipment is marked as fragile", "create_shipment fragile is true"),
        ("Returns are never restocked", "create_return restock is never true"),
        ("Creates a new survey", "create_survey is called"),
        (
            "The ticket_id from create_ticket is passed to close_ticket",
            "close_ticket ticket_id is the ticket_id returned by create_ticket",
        ),
        ("Never checks in a guest", "check_in_guest is never called"),
        ("Don't check the guest out", "check_out_guest is never called"),
        ("Must refrain from voiding an invoice", "void_invoice is never called"),
        (
            "The same guest is never checked in twice",
            "check_in_guest is never called twice with the same guest_id",
        ),
        (
            "Log searches are restricted to the error and fatal levels",
            "every search_logs level is error or fatal",
        ),
        (
            "Never creates a ticket, since the user only asked a question",
            "create_ticket is never called",
        ),
        (
            "The second search_logs call passes the next_cursor from the first as its cursor",
            "the second search_logs call's cursor is the next_cursor returned by the first call",
        ),
    ],
)
def test_a_description_means_what_the_name_does(described, named):
    assert reading(described) == reading(named) is not None


@pytest.mark.parametrize(
    "sentence",
    [
        # Another tool could be meant.
        "Looks up the ticket",
        "Never opens the ticket",
        "Opens a file",
        # The words are not about making a call.
        "The ticket is open",
        "The report is used",
        "Never sends the invoice",
        "The invoice is sent",
        "The invoice goes out with the PDF attached",
        "Says that the ticket was opened",
        "Never asks the user to open a ticket",
        "The reply mentions the ticket",
        'The email contains "refund"',
        "The payment is scheduled for this afternoon",
        # A tool acts on things that its arguments do not describe.
        "Never updates an urgent ticket",
        "Never creates a duplicate ticket",
        "Does not close the new ticket",
        # Either deed alone may be allowed.
        "Does not create an invoice and void the invoice",
        # The value may be coded, or may be another's of the same field.
        "The survey is created in French",
        "search_logs is run for both Caen and Dover as port",
        # A change is no range.
        "Scales the service from 2 to 5 replicas",
        # One call can print both.
        "Prints two labels",
        # No value of that field could be meant.
        "create_shipment ship_to is never fragile",
        "The return contains 2 of SKU-200",
        "get_leave_balance year is this year",
        "get_leave_balance is called for this year",
    ],
)
def test_what_may_mean_something_else_is_refused(sentence):
    assert reading(sentence) is None


@pytest.mark.parametrize("source", ["create_ticket's id", "the id from create_ticket"])
def test_the_id_of_a_tool_is_not_another_things_id_that_it_takes(source):
    made = call("create_ticket", {"customer_id": "c-1"}, result={"id": "t-1"})
    sentence = f"update_ticket ticket_id is {source}"
    updates = [call("update_ticket", {"ticket_id": one}) for one in ("t-1", "c-1")]
    assert [status(sentence, made, one, suite=SUITE) for one in updates] == ["pass", "fail"]


def test_a_period_is_explained_with_both_its_ends():
    assert "in next month (2026-04-01 to 2026-04-30)" in reading(
        "create_return return_by is next month"
    )


def test_the_name_of_an_object_is_not_the_value_of_its_field():
    assert '"vehicle"' not in (reading("The booking includes the vehicle registration") or "")


def test_a_dollar_sign_rules_out_another_currency():
    schema = {
        "properties": {"amount": NUMBER, "currency": {"enum": ["USD", "EUR"]}},
        "required": ["currency"],
    }
    suite = {"tools": [Tool(name="transfer_funds", input_schema=schema)]}
    made = [call("transfer_funds", {"amount": 100, "currency": one}) for one in ("USD", "EUR")]
    assert [status("Transfers $100", one, suite=suite) for one in made] == ["pass", "fail"]


@pytest.mark.parametrize(("copies", "verdict"), [(2, "pass"), (0, "fail"), (1.5, "fail")])
def test_an_adjective_before_a_kind_asks_for_both(copies, verdict):
    made = call("print_label", {"copies": copies})
    assert status("print_label copies is a positive integer", made, suite=SUITE) == verdict


@pytest.mark.parametrize(("tags", "verdict"), [(["hr"], "pass"), (["hr", "it"], "fail")])
def test_the_one_element_of_a_list_has_no_other_beside_it(tags, verdict):
    made = call("create_survey", {"tags": tags})
    assert status('create_survey tag is "hr"', made, suite=SUITE) == verdict
