"""What requests cost, and what they were for."""

from collections.abc import Iterable
from math import fsum
from typing import Literal, get_args

from pydantic import Field

from harness.core.record import Record, Text
from harness.core.trace import Usage

# "model" is a model under test. "earlier" is a total from before its folder had a ledger.
Purpose = Literal["model", "user", "judge", "editor", "earlier"]


class Expense(Record):
    """One request, as a line of ledger.jsonl holds it."""

    # Under a cap, a request has a line before it is sent, which a second with its id replaces.
    id: str | None = None
    purpose: Purpose = "model"
    model: Text = ""
    # The outputs folder, relative to the run.
    trial: Text | None = None
    # As the server reported it. None for a reply with no counts.
    usage: Usage | None = None
    # None where the price is not known.
    usd: float | None = None
    # The most that it can come to, for as long as the server has not given its final counts.
    most: Usage | None = None
    most_usd: float | None = None


class Spending(Record):
    """Requests added up: most often, all those to one model for one purpose."""

    purpose: Purpose = "model"
    model: Text = ""
    # None where a reply had no counts; the cost also where a price is not known.
    usage: Usage | None = Field(default_factory=Usage)
    cost_usd: float | None = 0.0
    # Requests under a cap that ended with no final counts, and the most that they add to the cost.
    unconfirmed: int = 0
    unconfirmed_usd: float = 0.0

    def add(self, expense: Expense) -> None:
        self.usage = Usage.total([self.usage, expense.usage])
        self.cost_usd = total_cost([self.cost_usd, expense.usd])
        self.unconfirmed += expense.most is not None
        self.unconfirmed_usd += max((expense.most_usd or 0) - (expense.usd or 0), 0)


class Bill:
    """A Spending for each purpose and model."""

    def __init__(self) -> None:
        self._lines: dict[tuple[Purpose, str], Spending] = {}

    def add(self, expense: Expense) -> None:
        key = expense.purpose, expense.model
        if key not in self._lines:
            self._lines[key] = Spending(purpose=expense.purpose, model=expense.model)
        self._lines[key].add(expense)

    @property
    def lines(self) -> list[Spending]:
        order = get_args(Purpose).index
        return sorted(self._lines.values(), key=lambda line: (order(line.purpose), line.model))


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, or None where any part is unknown."""
    parts = list(costs)
    return None if None in parts else fsum(filter(None, parts))
