"""Our picture of one of a server's rate limits: kept by our own count, and mended by headers."""

from dataclasses import dataclass
from math import exp
from typing import NamedTuple

from harness.core.model import Allowance
from harness.core.trace import Usage

# The share of a bucket that is left in it, for estimates that turn out low.
RESERVE = 0.04
# Seconds over which a surprise in the headers is put down to the rate of refill.
LEARNING_SECONDS = 2
# Requests that are sent within about this time may overtake each other.
TRAVEL_SECONDS = 0.15
# Where a bucket holds one request only, they go this much further apart than they must.
SPACING = 1.08


def amounts(usage: Usage | None) -> dict[str, int]:
    """What one reply took, by limit. Cache reads do not count against the input limit."""
    if usage is None:
        return {"requests": 1}
    sent, received = usage.input_tokens + usage.cache_write_tokens, usage.output_tokens
    tokens = {"input_tokens": sent, "output_tokens": received, "tokens": sent + received}
    return {"requests": 1} | tokens


class Charge(NamedTuple):
    """What a request was expected to cost, and the level that it left, less all mending so far."""

    cost: float
    level: float
    # What we had charged by then, and the server may not have.
    unseen: float


@dataclass(slots=True)
class Bucket:
    name: str
    limit: int
    level: float
    # The most that it was seen to hold: a server may keep less than a minute's worth.
    size: float
    # What a request is expected to take.
    cost: float
    updated: float
    # Refill a second beyond the documented limit a minute, for servers with shorter windows.
    extra_rate: float = 0
    mended: float = 0
    on_the_way: float = 0

    @property
    def rate(self) -> float:
        return max(self.limit, 1) / 60 + self.extra_rate

    @property
    def rounding(self) -> float:
        """Headers give tokens to the nearest thousand."""
        return 0.99 if self.name == "requests" else 500

    def refill(self, now: float) -> None:
        seconds, self.updated = now - self.updated, now
        self.level = min(self.level + seconds * self.rate, max(self.size, self.cost * SPACING))
        self.on_the_way *= exp(-seconds / TRAVEL_SECONDS)

    def wait(self, requests: int = 1) -> float:
        """Seconds until so many more may have gone; not above zero where they may go now."""
        reserve = min(RESERVE * self.size + self.cost, (self.size - self.cost) / 2)
        needed = max(requests * self.cost + reserve, self.cost * SPACING)
        return (needed - self.level) / self.rate

    def charge(self, open_requests: int) -> Charge:
        unseen = max(self.on_the_way, self._unbilled(open_requests))
        self.level = min(self.level, max(self.size, self.cost)) - self.cost
        self.on_the_way += self.cost
        return Charge(self.cost, self.level - self.mended, unseen)

    def settle(self, charge: Charge, used: float) -> None:
        self.level += charge.cost - used
        if used:
            self.cost += (used - self.cost) / 8

    def mend(self, seen: Allowance, charge: Charge, open_requests: int, latency: float) -> None:
        """Headers may tell of a request's start or of its end: mend only what fits neither."""
        then = charge.level + self.mended
        low = min(then, self.level) - self.rounding
        high = max(then + charge.unseen, self.level + self._unbilled(open_requests)) + self.rounding
        error = seen.remaining - min(max(seen.remaining, low), high)
        self.limit = seen.limit
        self.size = max(self.size, seen.remaining)
        self.level += error
        self.mended += error
        missing = self.size - seen.remaining
        if error < 0 or seen.reset is None or missing >= seen.reset * seen.limit / 60:
            self.extra_rate = max(self.extra_rate + error / (LEARNING_SECONDS + 2 * latency), 0)

    def is_empty(self, seen: Allowance) -> bool:
        return seen.remaining < 2 * self.cost + self.rounding

    def _unbilled(self, open_requests: int) -> float:
        """Output is charged when it has been written, and we charge it in advance."""
        return self.cost * open_requests if self.name in ("output_tokens", "tokens") else 0
