"""Admission control for one model: a priority queue, a concurrency window and token buckets.

A request gets a permit once the window has room, no pause is in force and every bucket can pay.
The window works like TCP congestion control. One probe goes alone, and then slow start grows the
window exponentially on a timer. A rejection that no bucket explains shrinks it to below the
number in flight, and multiplicatively if that recurs. Congestion avoidance then grows it with
each reply, slowly at first.
"""

import asyncio
import heapq
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from harness.core.model import RateLimits
from harness.core.trace import Usage
from harness.scheduling.token_bucket import Charge, TokenBucket, amounts

# Rejections come back far sooner than replies, so at first the window opens by the clock.
FIRST_WINDOW = 4
# It doubles once in this share of the first reply's time, as a slow server is slower to reject.
RAMP_SHARE, LONGEST_RAMP_SECONDS = 0.02, 0.1
# After a rejection it grows with each reply, ever faster: by one in 100 replies, by 50 in 300.
FIRST_GROWTH = 0.003
GROWTH_FACTOR = 1.02
# An occasional 529 is noise. So many among so many requests mean that we send too much.
OVERLOADS, OVERLOADS_AMONG = 5, 10
GENTLE_NARROWINGS = 4
LONG_WAIT_SECONDS = 3


@dataclass(slots=True)
class Permit:
    """The right to send one request, and what each bucket charged for it."""

    number: int
    sent: float
    charges: dict[str, Charge]


class RateLimiter:
    """Hands out permits. Tell it how each request went, then release the permit."""

    def __init__(self, ceiling: int, on_long_wait: Callable[[str, int], None]) -> None:
        """`on_long_wait` is told which limit binds, and how many requests wait for it."""
        # Until one request has succeeded they go singly, so a bad key costs one request.
        self.is_proven = False
        self.open = 0
        self._ceiling = ceiling
        self._on_long_wait = on_long_wait
        self._window: float = min(FIRST_WINDOW, ceiling)
        # None while the window opens by the clock.
        self._growth: float | None = None
        self._ramp_seconds = self._next_ramp = self._paused_until = self._narrowed = 0.0
        # How often the window was narrowed of late.
        self._narrowings = 0.0
        self._overloads: deque[int] = deque(maxlen=OVERLOADS)
        self._buckets: dict[str, TokenBucket] = {}
        self._last_limits: RateLimits = {}
        self._queue: list[tuple[int, int, asyncio.Future[Permit]]] = []
        self._arrivals, self._numbers = count(), count()
        self._timer: asyncio.Handle | None = None

    async def acquire(self, depth: int) -> Permit:
        """Wait for a permit. Deeper conversations go first, to end while their cache is warm."""
        waiter: asyncio.Future[Permit] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (-depth, next(self._arrivals), waiter))
        self._admit()
        try:
            return await waiter
        except asyncio.CancelledError:
            if not waiter.cancelled():
                self.release(waiter.result())
            raise

    def release(self, permit: Permit) -> None:
        if permit.charges:
            self._reconcile(permit, {}, {})
        self.open -= 1
        self._admit()

    def succeeded(self, permit: Permit, usage: Usage | None, limits: RateLimits) -> None:
        if not self.is_proven:
            self._ramp_seconds = min((now() - permit.sent) * RAMP_SHARE, LONGEST_RAMP_SECONDS)
        self.is_proven = True
        if self._growth and self._queue and self.open >= int(self._window):
            self._window = min(self._window + self._growth, self._ceiling)
            self._narrowings *= 0.98
            self._growth = min(self._growth * GROWTH_FACTOR, 1)
        if limits:
            self._reconcile(permit, amounts(usage), limits)

    def rejected(self, permit: Permit, limits: RateLimits, is_overload: bool) -> bool:
        """Whether a rate limit explains it. If none does, too many requests were open."""
        self._reconcile(permit, {}, limits)
        if is_overload:
            self._overloads.append(permit.number)
            span = max(self._overloads) - min(self._overloads)
            if len(self._overloads) < OVERLOADS or span >= OVERLOADS_AMONG:
                return False
        elif any(b.explains_rejection(limits[n]) for n, b in self._buckets.items() if n in limits):
            return True
        self._narrow(permit)
        return False

    def pause(self, seconds: float) -> None:
        """Send nothing for so long."""
        self._paused_until = max(self._paused_until, now() + seconds)

    def unblock(self) -> None:
        """Drop the pause and the buckets, so that waiters find that the model has stopped."""
        self._paused_until = 0
        self._buckets.clear()
        self._admit()

    def _narrow(self, permit: Permit) -> None:
        self._window = max(min(self._window, self.open - 1), 1)
        if permit.sent >= self._narrowed:
            self._narrowed = now()
            self._narrowings += 1
            # Where one fewer at a time does not help, the limit is a rate that no header gives.
            if self._narrowings > GENTLE_NARROWINGS:
                self._window = max(self._window * 2 // 3, 1)
        # A request that is rejected on its own says nothing of how many the server can take.
        self._growth = FIRST_GROWTH if self.open > 1 else None

    def _reconcile(self, permit: Permit, used: dict[str, int], limits: RateLimits) -> None:
        time = now()
        # A response with no headers leaves an earlier one's in place.
        fresh = {} if limits is self._last_limits else limits
        self._last_limits = fresh or self._last_limits
        for name, charge in permit.charges.items():
            if bucket := self._buckets.get(name):
                bucket.refill(time)
                bucket.reconcile(charge, used.get(name, 0))
                if name in fresh:
                    bucket.correct(fresh[name], charge, self.open, time - permit.sent)
        permit.charges = {}
        for name in fresh.keys() - self._buckets.keys():
            left, cost = fresh[name].remaining, used.get(name, 1)
            self._buckets[name] = TokenBucket(
                name, fresh[name].limit, left, left + cost, cost, time
            )

    def _admit(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._queue:
            if self._queue[0][2].cancelled():
                heapq.heappop(self._queue)
                continue
            time = now()
            wait = self._wait_for_window(time)
            if wait is None:
                return
            if (wait := max(wait, self._paused_until - time, self._wait_for_limits(time))) > 1e-4:
                self._timer = asyncio.get_running_loop().call_later(wait, self._admit)
                return
            self.open += 1
            charges = {name: bucket.charge(self.open) for name, bucket in self._buckets.items()}
            heapq.heappop(self._queue)[2].set_result(Permit(next(self._numbers), time, charges))
            if self._queue:
                # Let in together, requests would take each step in turn, and all go out last.
                self._timer = asyncio.get_running_loop().call_soon(self._admit)
                return

    def _wait_for_window(self, time: float) -> float | None:
        """None where an open request must end first."""
        if self.open < (int(self._window) if self.is_proven else 1):
            return 0
        if not self.is_proven or self._growth or self._window >= self._ceiling:
            return None
        if time < self._next_ramp - 1e-4:
            return self._next_ramp - time
        self._window = min(max(self._window * 2, self.open + 1), self._ceiling)
        self._next_ramp = time + self._ramp_seconds
        return 0

    def _wait_for_limits(self, time: float) -> float:
        wait = 0.0
        for bucket in self._buckets.values():
            bucket.refill(time)
            if bucket.level > bucket.size / 2 + 2 * bucket.cost:
                continue
            if (own := bucket.wait(self.open)) > wait:
                wait, tightest = own, bucket
        if wait and tightest.wait(self.open, len(self._queue)) > LONG_WAIT_SECONDS:
            limit = f"{tightest.limit:,} {tightest.name.replace('_', ' ')}"
            limit += "" if tightest.is_quick else " a minute"
            self._on_long_wait(limit, len(self._queue))
        return wait


def now() -> float:
    """The event loop's clock, which a simulation can replace."""
    return asyncio.get_running_loop().time()
