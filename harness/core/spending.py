"""Prices, what requests cost, and what they were for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import fsum
from operator import attrgetter
from typing import Literal, get_args

from pydantic import ConfigDict, Field, NonNegativeFloat

from harness.core.record import Record, Text
from harness.core.trace import Usage

# "model" is a model under test. "earlier" is a total from before its folder had a ledger.
Purpose = Literal["model", "user", "judge", "editor", "earlier"]

_tokens = attrgetter(*Usage.model_fields)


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
    # Set for a request in a batch: the share of the usual price that it costs.
    batch_share: float | None = None


class Spending(Record):
    """All the requests to one model for one purpose."""

    purpose: Purpose
    model: Text
    # None where a reply had no counts; the cost also where the price is not known.
    usage: Usage | None
    cost_usd: float | None
    # Requests under a cap that ended with no final counts, and the most that they add to the cost.
    unconfirmed: int
    unconfirmed_usd: float


@dataclass(slots=True)
class Subtotal:
    """Expenses added up. It holds plain numbers, because every request passes here."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    is_counted: bool = True
    usd: float | None = 0.0
    unconfirmed: int = 0
    unconfirmed_usd: float = 0.0

    def add(self, expense: Expense) -> None:
        if usage := expense.usage:
            self.input_tokens += usage.input_tokens
            self.output_tokens += usage.output_tokens
            self.cache_read_tokens += usage.cache_read_tokens
            self.cache_write_tokens += usage.cache_write_tokens
        else:
            self.is_counted = False
        self.usd = None if self.usd is None or expense.usd is None else self.usd + expense.usd
        if expense.most:
            self.unconfirmed += 1
            self.unconfirmed_usd += max((expense.most_usd or 0) - (expense.usd or 0), 0)

    def has_tokens_of(self, usage: Usage | None) -> bool:
        if usage is None or not self.is_counted:
            return usage is None and not self.is_counted
        return _tokens(self) == _tokens(usage)

    @property
    def usage(self) -> Usage | None:
        return Usage.model_validate(self, from_attributes=True) if self.is_counted else None


class Bill:
    """What was spent, for each purpose and model."""

    def __init__(self) -> None:
        self._subtotals: defaultdict[tuple[Purpose, str], Subtotal] = defaultdict(Subtotal)

    def add(self, expense: Expense) -> None:
        self._subtotals[expense.purpose, expense.model].add(expense)

    @property
    def lines(self) -> list[Spending]:
        lines = [
            Spending(
                purpose=purpose,
                model=model,
                usage=own.usage,
                cost_usd=own.usd,
                unconfirmed=own.unconfirmed,
                unconfirmed_usd=own.unconfirmed_usd,
            )
            for (purpose, model), own in self._subtotals.items()
        ]
        return sorted(lines, key=lambda line: (get_args(Purpose).index(line.purpose), line.model))


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, or None where any part is unknown."""
    parts = list(costs)
    return None if None in parts else fsum(filter(None, parts))


class Price(Record):
    """US dollars for a million tokens. Cache prices default to Anthropic's ratios."""

    model_config = ConfigDict(extra="forbid")

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    # The price of a request with more than this many input tokens.
    above: "dict[int, Price]" = Field(default_factory=dict)

    def cost(self, usage: Usage) -> float:
        """The cost of one request."""
        if self.above and (tiers := [n for n in self.above if usage.all_input_tokens > n]):
            return self.above[max(tiers)].cost(usage)
        read = self.input * 0.1 if self.cache_read is None else self.cache_read
        write = self.input * 1.25 if self.cache_write is None else self.cache_write
        return (
            usage.input_tokens * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * read
            + usage.cache_write_tokens * write
        ) / 1e6

    def times(self, factor: float) -> "Price":
        """This price with a discount or a premium."""
        rates = {name: rate * factor for name, rate in self if isinstance(rate, float | int)}
        above = {start: price.times(factor) for start, price in self.above.items()}
        return Price.model_validate(rates | {"above": above})

    def most(self, usage: Usage) -> float:
        """The most that a request of up to so many tokens costs, however the cache treats it."""
        sent, kinds = usage.all_input_tokens, ("input", "cache_read", "cache_write")
        return max(
            self.cost(Usage(output_tokens=usage.output_tokens, **{f"{kind}_tokens": tokens}))
            for kind in kinds
            for tokens in (sent, *(start for start in self.above if start < sent))
        )
