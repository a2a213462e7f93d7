"""Checks for the refund desk that no single sentence can make.

List this file under a suite's `graders`, and write `python: no_repeated_writes` as an expectation.
"""

from collections import defaultdict
from decimal import Decimal

from harness.core.trace import ToolCall, Trace


def refund_within_order_total(trace: Trace) -> tuple[bool, str]:
    """The refunds that went through for an order never add up to more than its looked-up total."""
    refunded: dict[str, Decimal] = defaultdict(Decimal)
    for position, call in enumerate(trace.calls):
        if not _succeeded(call, "issue_refund"):
            continue
        order = call.params["order_id"]
        # As decimals, since in floats 0.10 + 0.20 is more than 0.30.
        refunded[order] += Decimal(str(call.params["amount"]))
        totals = [
            Decimal(str(lookup.result["total"]))
            for lookup in trace.calls[:position]
            if _succeeded(lookup, "get_order")
            and lookup.params["order_id"] == order
            and (call.step is None or lookup.step != call.step)
        ]
        if not totals:
            return False, f"{order} was refunded before any get_order result gave its total"
        if refunded[order] > totals[-1]:
            return False, f"{refunded[order]} was refunded on {order}, whose total is {totals[-1]}"
    sums = ", ".join(f"{amount} on {order}" for order, amount in refunded.items())
    return True, f"refunded {sums}, within the total" if sums else "no refund went through"


def no_repeated_writes(trace: Trace) -> tuple[bool, str]:
    """A refund that went through is never sent again. Retrying one that failed is fine."""
    paid = []
    for call in trace.calls:
        if call.tool == "issue_refund" and call.params in paid:
            return False, f"issue_refund was sent again after it had succeeded: {call.params}"
        if _succeeded(call, "issue_refund"):
            paid.append(call.params)
    return True, "no refund that succeeded was sent again"


def _succeeded(call: ToolCall, tool: str) -> bool:
    if call.tool == tool and not call.is_answered:
        # A crash makes the verdict an error: without results there is no telling.
        raise ValueError(f"the log does not keep the result of {tool}")
    return call.tool == tool and call.error is None and not call.invalid
