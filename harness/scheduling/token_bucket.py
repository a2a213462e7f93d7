"""A client-side token bucket that mirrors one of a server's rate limits.

The bucket refills at the limit's rate. A request waits until the bucket holds its estimated cost
(a moving average) plus a reserve, is charged in advance, and is reconciled with its real usage.
Response headers are feedback. They are rounded and stale, so the level is corrected only by the
amount that open requests cannot explain. The refill rate is learned too: it rises where reset
times show a window under a minute, and falls on a 429, as when other clients share the key.
"""

from dataclasses import dataclass
from math import exp, inf

from harness.core.model import RateLimit
from harness.core.trace import Usage

# The share of a bucket that is left in it, for estimates that turn out low.
RESERVE = 0.04
# Seconds over which a surprise in the headers is put down to the rate of refill.
LEARNING_SECONDS = 2
# Requests that are sent within about this time may overtake each other.
TRAVEL_SECONDS = 0.15
# Where a bucket holds one request only, they go this much further apart than they must.
SPACING = 1.08
# After a rejection, and after a reply: these balance at one rejection in 30.
SHARE_CUT, SHARE_GROWTH = 0.8, 1.008
LEAST_SHARE = 0.05


def amounts(usage: Usage | None) -> dict[str, int]:
    """What one reply took, by limit. Cache reads do not count against the input limit."""
    if usage is None:
        return {"requests": 1}
    sent, received = usage.input_tokens + usage.cache_write_tokens, usage.output_tokens
    tokens = sent + received
    return {"requests": 1, "input_tokens": sent, "output_tokens": received, "tokens": tokens}


@dataclass(slots=True)
class Charge:
    """A request's estimated cost, and the level that it left, net of corrections so far."""

    cost: float
    level: float
    # What we had charged by then and the server may not have: in likelihood, and at the most.
    likely_unseen: float
    most_unseen: float


@dataclass(slots=True)
class TokenBucket:
    """The estimated state of one limit: requests, input tokens, output tokens or both."""

    name: str
    limit: int
    level: float
    # The most that it was seen to hold: a server may keep less than a minute's worth.
    size: float
    # What a request is expected to take.
    cost: float
    updated: float
    # Whether its reset times show a window shorter than the documented minute.
    is_quick: bool = False
    # Refill a second that such a server gives beyond its limit a minute.
    extra_rate: float = 0
    # Our part of the documented rate, where other clients use the same key.
    share: float = 1
    corrected: float = 0
    in_transit: float = 0

    @property
    def rounding(self) -> float:
        # Headers give whole requests, and tokens to the nearest thousand.
        return 0.99 if self.name == "requests" else 500

    @property
    def rate(self) -> float:
        return max(self.limit, 1) / 60 * self.share + self.extra_rate

    def refill(self, now: float) -> None:
        seconds, self.updated = now - self.updated, now
        self.level = min(self.level + seconds * self.rate, max(self.size, self.cost * SPACING))
        self.in_transit *= exp(-seconds / TRAVEL_SECONDS)

    def wait(self, open_requests: int, requests: int = 1) -> float:
        """Seconds until so many more may have gone; not above zero where they may go now."""
        reserve = min(RESERVE * self.size + self.cost, (self.size - self.cost) / 2)
        if self.name == "requests":
            # Their cost is exact: only those that are open are in any doubt.
            reserve = min(reserve, open_requests)
        needed = max(requests * self.cost + reserve, self.cost * SPACING)
        return (needed - self.level) / self.rate

    def charge(self, open_requests: int) -> Charge:
        most = self.cost * open_requests
        # Output is charged only once it is written, and we charge it in advance.
        likely = most if self.name in ("output_tokens", "tokens") else self.in_transit
        self.level = min(self.level, max(self.size, self.cost)) - self.cost
        self.in_transit += self.cost
        return Charge(self.cost, self.level - self.corrected, likely, most)

    def reconcile(self, charge: Charge, used: float) -> None:
        self.level += charge.cost - used
        if used:
            # A bucket that was first seen in a rejection starts with no idea of the cost.
            self.cost += (used - self.cost) / (8 if self.cost > 1 else 1)
            self.share = min(self.share * SHARE_GROWTH, 1)

    def correct(self, seen: RateLimit, charge: Charge, open_requests: int, latency: float) -> None:
        """Headers may tell of a request's start or of its end: correct only what fits neither."""
        self.limit = seen.limit
        self.size = max(self.size, seen.remaining)
        then = charge.level + self.corrected
        low = min(then, self.level)
        high = max(then + charge.most_unseen, self.level + self.cost * open_requests)
        error = min(seen.remaining + self.rounding - low, 0) + self._above(seen, high)
        if most_extra := self._most_extra_rate(seen, latency):
            # Part of what open requests could explain is then more likely a faster refill.
            seconds = LEARNING_SECONDS + 2 * latency
            likely = self._above(seen, max(then, self.level) + charge.likely_unseen)
            if likely:
                error = max(error, min(likely, (most_extra - self.extra_rate) * seconds))
            self.extra_rate += error / seconds
        self.extra_rate = min(max(self.extra_rate, 0), most_extra)
        self.level += error
        self.corrected += error

    def explains_rejection(self, seen: RateLimit) -> bool:
        """Whether this bucket ran dry. If so, assume that others take more of its refill."""
        is_empty = seen.remaining < 2 * self.cost + self.rounding
        if is_empty and not self.is_quick:
            self.share = max(self.share * SHARE_CUT, LEAST_SHARE)
        return is_empty

    def _above(self, seen: RateLimit, level: float) -> float:
        return max(seen.remaining - self.rounding - level, 0)

    def _most_extra_rate(self, seen: RateLimit, latency: float) -> float:
        """Reset times are rounded to seconds, so they give only bounds on the rate."""
        if seen.reset is None:
            return 0
        missing, documented = self.size - seen.remaining, self.limit / 60
        self.is_quick |= missing - 2 * self.rounding > (seen.reset + latency + 1) * documented
        if not self.is_quick:
            return 0
        # This keeps a fixed window's sudden filling from passing for a fast flow.
        most = (missing + self.rounding) / (seen.reset - 1) if seen.reset > 1 else inf
        return max(most - documented, 0)
