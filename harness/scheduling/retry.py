"""A model whose requests are paced, paid for, timed out and tried again."""

import asyncio
import random
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from zlib import crc32

from harness.config.settings import Settings
from harness.core.files import encode, to_json
from harness.core.model import Chat, ChatConfig, MeteredChat, Model, ModelError
from harness.core.secrets import model_keys, redact_data
from harness.core.spending import Expense
from harness.core.text import map_strings
from harness.core.trace import TURN_ENDS, Message, Reply, Usage
from harness.scheduling.budget import Budget, has_cost_cap
from harness.scheduling.meter import Claim, Claims, Meter
from harness.scheduling.progress import Progress
from harness.scheduling.rate_limit import Permit, RateLimiter, now

MAX_CONCURRENCY = 256
# Tries for one request, by kind of error.
ATTEMPTS = {"busy": 30, "transient": 6}
# The model is given up on after this many waits, or lost requests, with no success in between.
MAX_WAITS = 6
MAX_LOST = 20
# The headers show that it works, and that others on this key are using up the rate limit.
MAX_LIMITED_WAITS = 24
# Seconds. A server that asks for a longer wait is better resumed later.
MAX_RETRY_AFTER = 120
OVERLOADED = 529


@dataclass(slots=True)
class Admission:
    """What one chat holds for its open request."""

    chat: Chat
    reservation: Expense | None = None
    permit: Permit | None = None
    # Of a request that the chat's client has sent by itself. That one cannot be kept waiting, so
    # it takes over what the request before it held.
    unasked: Claim | None = None


class ScheduledModel:
    """Wraps a model in a rate limiter, the budget, retries and a circuit breaker."""

    def __init__(
        self, name: str, model: Model, settings: Settings, budget: Budget, progress: Progress
    ) -> None:
        self.name = name
        self.info = model.info
        self.concurrency = settings.concurrency or model.info.concurrency or MAX_CONCURRENCY
        # Why no more requests are sent, once that is so.
        self.stopped: ModelError | None = None
        # A batch may have been made for it, whose replies are paid for and must not be lost.
        self.has_batches = False
        self.unscheduled = model
        self._timeout = settings.timeout
        self._needs_usage = has_cost_cap(settings) and not model.info.identity.scripted
        self._budget = budget
        self._meter = Meter(name, model.info)
        self._progress = progress
        self._limiter = RateLimiter(self.concurrency, partial(progress.throttled, name))
        self._stopping = asyncio.Event()
        self._cached_prompts: set[int] = set()
        self._first_requests: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waits = 0
        self._lost = 0
        self._keys = model_keys()

    @property
    def has_replied(self) -> bool:
        return self._limiter.is_proven or self.has_batches

    @property
    def is_capped(self) -> bool:
        return bool(self._budget.caps)

    async def connect(self) -> None:
        """Forget an earlier stop. The model itself was connected before it was wrapped."""
        self.stopped, self._waits, self._lost = None, 0, 0
        self._stopping.clear()

    async def close(self) -> None:
        await self.unscheduled.close()

    @asynccontextmanager
    async def chat(self, config: ChatConfig) -> AsyncIterator[Chat]:
        try:
            self.raise_if_futile()
            claims = Claims(config)
            if self._meter.must_fit and self._budget.ran_out:
                least = self._meter.reservation(claims.next([], is_capped=True))
                self._budget.raise_if_spent(least, self._meter.must_fit)
            async with self.unscheduled.chat(config) as chat:
                admission = Admission(chat)
                try:
                    yield _ScheduledChat(self, admission, cache_key(config), claims)
                finally:
                    self.abandon(admission)
        except ModelError as error:
            if error.kind == "fatal":
                self.stop(error)
            raise

    def abandon(self, admission: Admission) -> None:
        """End a conversation. A request that its client sent unasked may still be billed."""
        if admission.unasked:
            usage = _unreported_usage(admission.chat) or Usage()
            self._record(admission.unasked, admission.reservation, usage, is_final=False)
            self._release(admission)

    def raise_if_futile(self) -> None:
        """Raise if the model has stopped or the budget is spent, before a chat is started."""
        self.raise_if_stopped()
        if self._budget.ran_out:
            self._budget.raise_if_spent()

    async def reply(
        self, admission: Admission, prompt: int, history: Sequence[Message], claim: Claim
    ) -> Reply:
        """`prompt` is the `cache_key` of the chat's config."""
        failures: Counter[str] = Counter()
        while True:
            try:
                reply = await self._send_after_first(admission, prompt, history, claim)
                return _without_keys(reply, self._keys)
            except ModelError as error:
                self.raise_if_stopped()
                if error.kind == "resent":
                    continue
                # A client that keeps its own history has already retried, and cannot go back.
                if error.kind not in ATTEMPTS or not self.info.resumable:
                    raise
                failures[error.kind] += 1
                if failures[error.kind] == ATTEMPTS[error.kind]:
                    lost = ModelError(f"{error} (tried {failures.total()} times)", mend=error.mend)
                    self._lost += 1
                    if self._lost == MAX_LOST:
                        self.stop(lost)
                    raise lost from None
                if self._limiter.is_proven:
                    # A model that stays busy is backed off from as a whole, in _note_failure.
                    backoff = backoff_seconds(max(failures["transient"], 1))
                    delay = min(error.retry_after or backoff, MAX_RETRY_AFTER)
                    self._progress.waiting(self.name, str(error), delay)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._stopping.wait(), delay)

    async def _send_after_first(
        self, admission: Admission, prompt: int, history: Sequence[Message], claim: Claim
    ) -> Reply:
        """A prompt's first request goes alone: until it is answered, none can read its cache."""
        if prompt not in self._cached_prompts and not admission.unasked:
            async with self._first_requests[prompt]:
                if prompt not in self._cached_prompts:
                    reply = await self._send(admission, history, claim)
                    self._cached_prompts.add(prompt)
                    del self._first_requests[prompt]
                    return reply
        return await self._send(admission, history, claim)

    async def _send(self, admission: Admission, history: Sequence[Message], claim: Claim) -> Reply:
        if admission.unasked:
            self.raise_if_stopped()
            if admission.reservation:
                self._budget.raise_if_overdrawn(admission.reservation, self._meter.must_fit)
        permit = admission.permit or await self._admit(admission, claim, len(history))
        admission.unasked = None
        try:
            self.raise_if_stopped()
            reply = await self._paid_reply(admission.chat, history, claim, admission.reservation)
            self._note_reply(reply, permit)
            if not self.info.resumable and _is_followed_up(reply):
                admission.unasked = claim.following()
            return reply
        except ModelError as error:
            if error.kind == "resent":
                admission.unasked = claim
            if not self.stopped:
                self._note_failure(error, permit)
            raise
        finally:
            if not admission.unasked:
                self._release(admission)
            elif (old := admission.reservation) and (
                new := self._meter.reservation(admission.unasked)
            ):
                admission.reservation = new
                self._budget.exchange(old, new)

    async def _admit(self, admission: Admission, claim: Claim, depth: int) -> Permit:
        # The money comes first: a permit that was held while waiting for it would be stale.
        if reservation := self._meter.reservation(claim):
            await self._budget.reserve(reservation, depth, self._meter.must_fit)
        admission.reservation = reservation
        try:
            admission.permit = await self._limiter.acquire(depth)
        except BaseException:
            self._release(admission)
            raise
        return admission.permit

    def _release(self, admission: Admission) -> None:
        if admission.permit:
            self._limiter.release(admission.permit)
        if admission.reservation:
            self._budget.release(admission.reservation)
        admission.permit = admission.reservation = admission.unasked = None

    async def _paid_reply(
        self, chat: Chat, history: Sequence[Message], claim: Claim, reservation: Expense | None
    ) -> Reply:
        """One request, which goes in the ledger however it ends."""
        record = partial(self._record, claim, reservation)
        if reservation:
            self._budget.write(reservation)
        sent = now()
        try:
            reply = await reply_in_time(chat, history, self._timeout)
        except ModelError as error:
            record(error.usage or Usage(), is_final=not error.may_be_billed)
            raise
        except BaseException:
            record(_unreported_usage(chat) or Usage(), is_final=False)
            raise
        if not self.info.identity.scripted:
            reply.seconds = round(now() - sent, 4)
        record(reply.usage, is_final=reply.usage is not None)
        return reply

    def _record(
        self, claim: Claim, reservation: Expense | None, usage: Usage | None, is_final: bool = True
    ) -> None:
        if self._meter.is_free:
            return
        expense = self._meter.outcome(claim, reservation, usage, is_final=is_final)
        has_tokens = usage is None or usage.output_tokens or usage.all_input_tokens
        if has_tokens or reservation or expense.most:
            self._budget.record(expense)

    def _note_reply(self, reply: Reply, permit: Permit) -> None:
        self._waits = self._lost = 0
        self._limiter.succeeded(permit, reply.usage, self.info.limits)
        self.check_usage(reply)

    def check_usage(self, reply: Reply) -> None:
        """Stop the model if there is a cap on cost, and this reply has no token counts."""
        if self._needs_usage and reply.usage is None:
            what = "the server reports no token counts, so --max-cost could not be kept."
            self.stop(ModelError(what, "fatal", mend="Resume with --max-cost inf."))

    def _note_failure(self, error: ModelError, permit: Permit) -> None:
        """Hold back every conversation where the failure is the model's, not one request's."""
        if error.kind == "fatal":
            self.stop(error)
        if error.kind != "busy" and (error.kind != "transient" or self._limiter.is_proven):
            return
        if (asked := error.retry_after or 0) > MAX_RETRY_AFTER:
            self.stop(ModelError(f"{error} (the server asks for a wait of {asked:.0f} s)"))
            return
        is_limited = self._limiter.rejected(permit, self.info.limits, error.status == OVERLOADED)
        if is_limited:
            self._limiter.pause(asked)
        # While other requests are open, the server is still taking some.
        if self._limiter.open > 1:
            return
        self._waits += 1
        if self._waits > (MAX_LIMITED_WAITS if is_limited else MAX_WAITS):
            self.stop(ModelError(f"{error} (tried {self._waits} times)", mend=error.mend))
        elif asked or self._waits > 1 or not self._limiter.is_proven:
            delay = asked or backoff_seconds(self._waits)
            self._progress.waiting(self.name, str(error), delay)
            self._limiter.pause(delay)

    def stop(self, error: ModelError) -> None:
        self.stopped = self.stopped or error
        self._stopping.set()
        self._limiter.unblock()

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise ModelError(str(self.stopped), self.stopped.kind, mend=self.stopped.mend)


@dataclass(slots=True)
class _ScheduledChat:
    model: ScheduledModel
    admission: Admission
    prompt: int
    claims: Claims

    async def reply(self, history: Sequence[Message]) -> Reply:
        claim = self.claims.next(history, is_capped=self.model.is_capped)
        return await self.model.reply(self.admission, self.prompt, history, claim)


async def reply_in_time(chat: Chat, history: Sequence[Message], seconds: float) -> Reply:
    """One request, for which a timeout is a transient error."""
    try:
        async with asyncio.timeout(seconds):
            return await chat.reply(history)
    except TimeoutError:
        what = f"no reply within {seconds:g} s"
        failure = ModelError(what, "transient", mend="Raise --timeout.", may_be_billed=True)
    except ModelError as error:
        failure = error
    failure.usage = failure.usage or _unreported_usage(chat)
    raise failure


def _is_followed_up(reply: Reply) -> bool:
    """Whether a client that runs its own loop asks for more at once, as after a cut-off reply."""
    return reply.stop_reason not in TURN_ENDS and (
        not reply.calls or reply.stop_reason != "tool_use"
    )


def _without_keys(reply: Reply, keys: list[str]) -> Reply:
    """A gateway may quote the key as the model's words, as in "key … has no credit"."""
    text = to_json([reply.text, reply.stop_detail, reply.raw, [c.params for c in reply.calls]])
    if redact_data(text, keys) == text:
        return reply
    return Reply.model_validate(map_strings(reply.model_dump(), partial(redact_data, secrets=keys)))


def _unreported_usage(chat: Chat) -> Usage | None:
    return chat.unreported_usage() if isinstance(chat, MeteredChat) else None


def cache_key(config: ChatConfig) -> int:
    """Equal for conversations that share a cached prefix, in whatever process they are held."""
    return crc32(encode("\0".join([config.system, *(tool.name for tool in config.tools)])))


def backoff_seconds(failures: int) -> float:
    return min(0.25 * 2.0**failures, 30) * random.uniform(0.75, 1)
