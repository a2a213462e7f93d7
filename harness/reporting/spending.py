"""What was spent, in words."""

from collections.abc import Iterator, Sequence

from harness.core.spending import Purpose, Spending, total_cost
from harness.core.text import plural
from harness.core.trace import Usage
from harness.reporting.wording import money, tokens

TITLES: dict[Purpose, str] = {"user": "Simulated user", "judge": "Judge", "editor": "Editor"}


def spending_lines(bill: Sequence[Spending], *, with_total: bool = True) -> Iterator[str]:
    """What no model's column shows. Nothing, where the columns show it all."""
    helpers = [line for line in bill if line.purpose in TITLES]
    for line in helpers:
        cost = "cost unknown" if line.cost_usd is None else money(line.cost_usd)
        yield f"{TITLES[line.purpose]} ({line.model}): {_tokens(line.usage)}, {cost}"
    total = total_cost(line.cost_usd for line in bill)
    if with_total and helpers and total is not None:
        yield f"In all: {money(total)}"
    if most := sum(line.unconfirmed_usd for line in bill):
        requests = plural(sum(line.unconfirmed for line in bill), "request")
        yield f"Up to {money(most)} more may be billed, for {requests} with no final token counts."


def spent_so_far(bill: Sequence[Spending]) -> str:
    """Such as `$1.20 spent so far`; in tokens where a price is not known."""
    if (cost := total_cost(line.cost_usd for line in bill)) is not None:
        return f"{money(cost)} spent so far"
    return f"{_tokens(Usage.total([line.usage for line in bill]))} so far, at an unknown cost"


def _tokens(usage: Usage | None) -> str:
    if usage is None:
        return "uncounted tokens"
    return f"{tokens(usage.all_input_tokens)} tokens in, {tokens(usage.output_tokens)} out"
