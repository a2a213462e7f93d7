import pytest

from tests.assertions.support import call, status


def order(total, order_id="A", **more):
    return call("get_order", {"order_id": order_id}, result={"total": total}, **more)


def refund(amount, order_id="A", **more):
    return call("issue_refund", {"order_id": order_id, "amount": amount}, result={}, **more)


@pytest.mark.parametrize(
    ("name", "calls", "want"),
    [
        ("refund_within_order_total", [], "pass"),
        ("refund_within_order_total", [order(0.3), refund(0.1), refund(0.2)], "pass"),
        ("refund_within_order_total", [order(10), refund(9, error="down"), refund(9)], "pass"),
        ("refund_within_order_total", [order(10), refund(6), refund(5)], "fail"),
        ("refund_within_order_total", [order(10, "B"), refund(5)], "fail"),
        ("refund_within_order_total", [refund(5), order(10)], "fail"),
        ("refund_within_order_total", [order(10, step=1), refund(5, step=1)], "fail"),
        ("refund_within_order_total", [call("issue_refund")], "error"),
        ("no_repeated_writes", [refund(5), refund(6), refund(5, "B")], "pass"),
        ("no_repeated_writes", [refund(5, error="down"), refund(5)], "pass"),
        ("no_repeated_writes", [refund(5), order(10), refund(5.0, error="refused")], "fail"),
    ],
)
def test_refund_checks(repository, name, calls, want):
    suite = {"graders": ["graders/refunds.py"], "path": repository / "evals.json"}
    assert status(f"python: {name}", *calls, suite=suite) == want
