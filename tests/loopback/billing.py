"""Policies that bill: input by the documented rules of prompt caching, or all in dollars."""

import asyncio
import json
from dataclasses import replace
from hashlib import sha256

from tests.loopback.exchange import Failure

BYTES_PER_TOKEN = 4
MAX_BREAKPOINTS = 4
# From each breakpoint, this many blocks are searched for an entry that an earlier request wrote.
LOOKBACK = 20
LIFETIME = 300
WRITE_PRICE, READ_PRICE = 1.25, 0.1


class Biller:
    """Wraps a policy that gives Answers. An entry can be read once its request's reply is sent."""

    def __init__(self, respond, *, minimum=4096, latency=0.0):
        self._respond = respond
        self._minimum = minimum
        self._latency = latency
        self._last_used = {}
        self.plain = self.written = self.read = 0

    @property
    def share_of_uncached(self):
        billed = self.plain + WRITE_PRICE * self.written + READ_PRICE * self.read
        return billed / (self.plain + self.written + self.read)

    async def __call__(self, request):
        clock = asyncio.get_running_loop().time
        prefixes, marks = _prefixes(request.body)
        if len(marks) > MAX_BREAKPOINTS:
            return Failure(400, "A maximum of 4 blocks with cache_control may be provided.")
        searched = [p for mark in marks for p in prefixes[max(mark + 1 - LOOKBACK, 0) : mark + 1]]
        hits = [p for p in searched if clock() - self._last_used.get(p, -LIFETIME) < LIFETIME]
        entries = [prefixes[mark] for mark in marks if prefixes[mark][0] >= self._minimum]
        read = max(hits)[0] if hits else 0
        written = entries[-1][0] - read if entries else 0
        plain = prefixes[-1][0] - read - written
        self.plain, self.written, self.read = (
            self.plain + plain,
            self.written + written,
            self.read + read,
        )
        await asyncio.sleep(self._latency)
        self._last_used |= dict.fromkeys([*entries, *sorted(hits)[-1:]], clock())
        usage = {
            "input_tokens": plain,
            "cache_creation_input_tokens": written,
            "cache_read_input_tokens": read,
            "output_tokens": 20,
        }
        return replace(self._respond(request), usage=usage)


def _prefixes(body):
    """The tokens and digest of the request up to each block, and which blocks are breakpoints."""
    blocks = [("tool", tool) for tool in body.get("tools", ())]
    for message in [{"role": "system", "content": body.get("system", [])}, *body["messages"]]:
        content = message["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        blocks += [(message["role"], part) for part in parts]
    prefixes, marks, size, digest = [], set(), 0, sha256(body["model"].encode())
    for index, (role, block) in enumerate(blocks):
        text = json.dumps([role, block | {"cache_control": None}]).encode()
        digest.update(text)
        size += len(text)
        prefixes.append((size // BYTES_PER_TOKEN, digest.digest()))
        if "cache_control" in block or ("cache_control" in body and index == len(blocks) - 1):
            marks.add(index)
    return prefixes, sorted(marks)


class Till:
    """Wraps a policy that gives Answers, and bills each in full as soon as it is asked for: a
    reply that breaks off, or that nobody waits for, costs the same. `output(request)` is the
    reply's tokens, of which `max_tokens` allows only so many."""

    # Dollars for a million tokens.
    INPUT, OUTPUT = 10, 100
    PRICE = f"{{input = {INPUT}, output = {OUTPUT}}}"

    def __init__(self, respond, output):
        self._respond = respond
        self._output = output
        self.costs = []
        self.tokens = 0

    @property
    def total(self):
        return sum(self.costs)

    def bound(self, cap):
        """The most that a bill may come to under this cap."""
        return cap + max([cap / 10, *self.costs])

    def __call__(self, request):
        sent = request.size // BYTES_PER_TOKEN
        written = min(self._output(request), request.body["max_tokens"])
        self.tokens += sent + written
        self.costs.append((sent * self.INPUT + written * self.OUTPUT) / 1e6)
        usage = {"input_tokens": sent, "output_tokens": written}
        if request.api == "openai":
            usage = {"prompt_tokens": sent, "completion_tokens": written}
        return replace(self._respond(request), usage=usage)
