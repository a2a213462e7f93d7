"""The payment service behind refunds.yaml."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from harness.mocking import ToolError

Fields = dict[str, Any]


def issue_refund(
    params: Fields, state: dict[str, list[Fields]], now: datetime, new_id: Callable[[str], str]
) -> Fields:
    """Refuses what a card processor would. The shop's own policy is left for the model to keep."""
    order = next((order for order in state["orders"] if order["id"] == params["order_id"]), None)
    if order is None:
        raise ToolError(f"There is no order {params['order_id']}.")
    left = round(order["total"] - order["refunded"], 2)
    if params["amount"] > left:
        raise ToolError(f"Only ${left:.2f} of this order is left to refund.")

    order["refunded"] = round(order["refunded"] + params["amount"], 2)
    if order["refunded"] == order["total"]:
        order["status"] = "refunded"
    refund = {"id": new_id("ref"), **params, "arrives_by": (now + timedelta(days=5)).date()}
    state.setdefault("refunds", []).append(refund)
    return refund
