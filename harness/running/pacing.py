"""How many requests one model may have open, and how soon the next may go."""

import asyncio
import heapq
from dataclasses import dataclass
from itertools import count
from time import monotonic

from harness.core.model import Allowance, RateLimits
from harness.core.trace import Usage

# With no rate-limit headers to go by, the window starts here and grows with each success.
FIRST_WINDOW = 64
# After a refusal it grows this slowly, which holds refusals near 3% at a server's hard limit.
CAUTIOUS_GROWTH = 1 / 32
# The share of each limit that is left unused, for estimates that turn out low.
RESERVE = 0.1


@dataclass
class Bucket:
    """Our picture of one of the server's token buckets."""

    level: float = 0
    capacity: float = 0
    per_second: float = 1
    updated: float = 0

    def sync(self, allowance: Allowance, owed: float, latency: float) -> None:
        # A server may hold less than a minute's worth, so believe only what has been seen.
        self.capacity = max(self.capacity, allowance.remaining)
        self.per_second = max(allowance.limit, 1) / 60
        if allowance.reset is not None:
            # It may also refill sooner than in a minute. Reset times are rounded to seconds.
            refill = (self.capacity - allowance.remaining) / (allowance.reset + 1)
            self.per_second = max(self.per_second, refill)
        self.level = allowance.remaining - max(owed - self.per_second * latency, 0)
        self.updated = monotonic()

    def seconds_until(self, cost: float, now: float) -> float:
        ceiling = max(self.capacity, cost)
        self.level = min(ceiling, self.level + (now - self.updated) * self.per_second)
        self.updated = now
        return (min(cost + RESERVE * self.capacity, ceiling) - self.level) / self.per_second


class Pacer:
    def __init__(self, ceiling: int) -> None:
        # Until one request has succeeded they go singly, so a bad key costs one request.
        self.is_proven = False
        self._ceiling = ceiling
        self._window: float = min(FIRST_WINDOW, ceiling)
        self._growth = 2.0
        self._open = 0
        self._paused_until = 0.0
        self._buckets: dict[str, Bucket] = {}
        self._synced_from = 0.0
        # What a request is expected to take from each bucket.
        self._costs: dict[str, float] = {"requests": 1}
        self._queue: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._timer: asyncio.TimerHandle | None = None

    async def enter(self, depth: int) -> None:
        """Deeper conversations go first, so that trials finish while their cache is warm."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (-depth, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._open -= 1
        self._admit()

    def succeeded(self, usage: Usage | None) -> None:
        if self.is_proven:
            self._window = min(self._window + self._growth, self._ceiling)
        self.is_proven = True
        if usage:
            # Cache reads do not count against the input limit.
            sent, received = usage.input_tokens + usage.cache_write_tokens, usage.output_tokens
            used = {"input_tokens": sent, "output_tokens": received, "tokens": sent + received}
            for name, tokens in used.items():
                self._costs[name] = 0.8 * self._costs.get(name, tokens) + 0.2 * tokens

    def refused(self) -> None:
        self._window = max(self._window - 1, 1)
        self._growth = CAUTIOUS_GROWTH

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def observe(self, limits: RateLimits, sent: float) -> None:
        """Take in the headers that answered a request, unless a later request's are in already."""
        if not limits or sent < self._synced_from:
            return
        if not self._buckets:
            self._window = self._ceiling
        self._synced_from = sent
        for name, allowance in limits.items():
            owed = (self._open - 1) * self._costs.get(name, 0)
            self._buckets.setdefault(name, Bucket()).sync(allowance, owed, monotonic() - sent)

    def open_wide(self) -> None:
        """Let everyone through at once, to find that the model has stopped."""
        self._paused_until = 0
        self._buckets.clear()
        self._admit()

    def _admit(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._queue and self._open < (int(self._window) if self.is_proven else 1):
            now = monotonic()
            waits = [b.seconds_until(self._costs.get(n, 0), now) for n, b in self._buckets.items()]
            if (wait := max([self._paused_until - now, *waits])) > 0:
                self._timer = asyncio.get_running_loop().call_later(wait, self._admit)
                return
            turn = heapq.heappop(self._queue)[2]
            if not turn.cancelled():
                self._open += 1
                for name, bucket in self._buckets.items():
                    bucket.level -= self._costs.get(name, 0)
                turn.set_result(None)
