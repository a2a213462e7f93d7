"""A policy that enforces rate limits, and reports them in the API's documented headers."""

import asyncio
import math
import random
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from tests.loopback.exchange import Failure


@dataclass(frozen=True)
class Limits:
    """Each limit is an amount for one window."""

    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    window: float = 60
    # The seconds' worth that a bucket holds. Default: the whole window.
    holds: float | None = None
    # Filled at each window's end, and not continuously.
    fixed: bool = False
    # When the headers are worked out: "admission" or "reply". None sends none.
    headers: str | None = "admission"
    at_once: int | None = None
    retry_after: bool = True
    # The share of requests that get a 529, whatever the load.
    overloads: float = 0
    # The mean; a reply takes from half of it to one and a half.
    latency: float = 0.3


@dataclass
class _Bucket:
    limit: int
    limits: Limits
    used: float = 0
    _updated: float = 0
    _level: float = field(init=False)

    def __post_init__(self):
        self.rate = self.limit / self.limits.window
        self._level = self.size = self.rate * (self.limits.holds or self.limits.window)

    def level(self, now):
        window = self.limits.window
        if not self.limits.fixed:
            self._level = min(self.size, self._level + (now - self._updated) * self.rate)
        elif now // window > self._updated // window:
            self._level = self.size
        self._updated = now
        return self._level

    def take(self, amount, now):
        self._level = self.level(now) - amount
        self.used += amount

    def seconds_until(self, amount, now):
        missing = max(min(amount, self.size) - self.level(now), 0)
        if missing and self.limits.fixed:
            return self.limits.window - now % self.limits.window
        return missing / self.rate

    def allowed(self, seconds):
        """All that it could have given, its first filling included."""
        if self.limits.fixed:
            return self.size * (seconds // self.limits.window + 1)
        return self.size + self.rate * seconds


class Limiter:
    """Wraps a policy that gives Answers. Input is charged on admission, and output on reply."""

    def __init__(self, respond, limits, seed=0):
        self._respond = respond
        self._limits = limits
        self._random = random.Random(seed)
        self._buckets = {
            name: _Bucket(limit, limits)
            for name in ("requests", "input_tokens", "output_tokens")
            if (limit := getattr(limits, name))
        }
        self._began = None
        self._open = self._busy_seconds = 0
        self.received = self.refused = self.seconds = 0

    @property
    def refused_share(self):
        """Of 429s. The random 529s are not the client's doing."""
        return self.refused / self.received

    @property
    def used_share(self):
        """Of the tightest limit, from the first request to the last reply."""
        shares = [bucket.used / bucket.allowed(self.seconds) for bucket in self._buckets.values()]
        if self._limits.at_once:
            shares.append(self._busy_seconds / (self._limits.at_once * self.seconds))
        return max(shares)

    async def __call__(self, request):
        self.received += 1
        if self._random.random() < self._limits.overloads:
            return Failure(529, "Overloaded")
        answer = self._respond(request)
        usage = answer.usage or {
            "input_tokens": request.size // 4,
            "output_tokens": self._random.randint(20, 380),
        }
        due = {"requests": 1, "input_tokens": usage["input_tokens"], "output_tokens": 1}
        if refusal := self._refusal(due):
            self.refused += 1
            return refusal
        self._take(due)
        headers = self._headers()
        latency = self._limits.latency * self._random.uniform(0.5, 1.5)
        self._open += 1
        await asyncio.sleep(latency)
        self._open -= 1
        self._take({"output_tokens": usage["output_tokens"] - 1})
        self._busy_seconds += latency
        self.seconds = self._now()
        if self._limits.headers == "reply":
            headers = self._headers()
        return replace(answer, usage=usage, headers=headers)

    def _now(self):
        now = asyncio.get_running_loop().time()
        if self._began is None:
            self._began = now
        return now - self._began

    def _take(self, amounts):
        now = self._now()
        for name, bucket in self._buckets.items():
            bucket.take(amounts.get(name, 0), now)

    def _refusal(self, due):
        now = self._now()
        waits = [bucket.seconds_until(due[name], now) for name, bucket in self._buckets.items()]
        wait = max([*waits, self._open == self._limits.at_once])
        if not wait:
            return None
        advice = {"retry-after": str(math.ceil(wait))} if self._limits.retry_after else {}
        return Failure(429, "This would exceed your rate limit.", headers=self._headers() | advice)

    def _headers(self):
        now, headers = self._now(), {}
        for name, bucket in self._buckets.items() if self._limits.headers else ():
            level = max(bucket.level(now), 0)
            wait = timedelta(seconds=math.ceil(bucket.seconds_until(bucket.size, now)))
            prefix = f"anthropic-ratelimit-{name.replace('_', '-')}"
            headers |= {
                f"{prefix}-limit": str(bucket.limit),
                # Tokens are given to the nearest thousand.
                f"{prefix}-remaining": str(int(level if name == "requests" else round(level, -3))),
                f"{prefix}-reset": f"{datetime.now(UTC) + wait:%Y-%m-%dT%H:%M:%SZ}",
            }
        return headers
