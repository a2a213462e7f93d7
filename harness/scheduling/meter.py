"""The most that a request can cost, and what it did cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import uuid4

from harness.core.files import encode, to_json
from harness.core.model import ChatConfig, ModelInfo
from harness.core.spending import Expense, Purpose
from harness.core.trace import Message, Reply, ToolAnswer, Usage

# Tokens that a server adds: its instructions on tools, and the marks around each message.
REQUEST_OVERHEAD = 1000
MESSAGE_OVERHEAD = 50


@dataclass(frozen=True, slots=True)
class Claim:
    """What a request is for, and under a cap the most tokens that it can take."""

    purpose: Purpose
    trial: str | None
    most: Usage | None

    def following(self) -> "Claim":
        """The claim of a request that holds this one, its reply, and a line of the client's."""
        if not (most := self.most):
            return self
        sent = most.input_tokens + most.output_tokens + REQUEST_OVERHEAD
        return replace(self, most=Usage(input_tokens=sent, output_tokens=most.output_tokens))


class Claims:
    """Makes the claims of one conversation. No token is shorter than a byte."""

    def __init__(self, config: ChatConfig) -> None:
        self._config = config

    def next(self, history: Sequence[Message], *, is_capped: bool) -> Claim:
        config, most = self._config, None
        if is_capped:
            most = Usage(input_tokens=self._most_input(history), output_tokens=config.max_tokens)
        return Claim(config.purpose, config.trial, most)

    @cached_property
    def _prefix_bytes(self) -> int:
        tools = [tool.offered() for tool in self._config.tools]
        return len(encode(self._config.system + to_json(tools)))

    def _most_input(self, history: Sequence[Message]) -> int:
        most = REQUEST_OVERHEAD
        for message in reversed(history):
            # The server has counted all up to its last reply.
            if isinstance(message, Reply) and (usage := message.usage) and usage.all_input_tokens:
                return most + usage.all_tokens
            most += MESSAGE_OVERHEAD + len(encode(_text_of(message)))
        return most + self._prefix_bytes


def _text_of(message: Message) -> str:
    if isinstance(message, ToolAnswer):
        return message.call.answer
    if isinstance(message, Reply):
        return to_json([message.text, message.raw, [call.params for call in message.calls]])
    return message.text


class Meter:
    """Prices one model's requests."""

    def __init__(self, name: str, info: ModelInfo, batch_share: float | None = None) -> None:
        self._name = name
        self._info = info
        self._batch_share = batch_share
        # How far the server has gone beyond a claim: a gateway may add text, or ignore max_tokens.
        self._extra_input = self._extra_output = 0
        # A client that keeps its own history may follow a request with another, unasked. So two
        # are reserved for, and only one of them may pass the cap.
        self.must_fit = 0 if info.resumable else 0.5

    @property
    def is_free(self) -> bool:
        return self._info.identity.scripted and self._info.price is None

    def reservation(self, claim: Claim) -> Expense | None:
        """The line that stands for a request while it is open. None where there is no cap."""
        if claim.most is None or self.is_free:
            return None
        most = self._most(claim.most)
        if self.must_fit and (later := claim.following().most):
            most = Usage.total([self._most(later)] * 2) or most
        return self._expense(claim, uuid4().hex[:16], Usage(), most)

    def outcome(
        self, claim: Claim, reservation: Expense | None, usage: Usage | None, *, is_final: bool
    ) -> Expense:
        """The line for a request that is over. Unless `is_final`, `usage` may not be all."""
        most = None
        if claim.most and usage:
            extra_input = usage.all_input_tokens - claim.most.input_tokens
            extra_output = usage.output_tokens - claim.most.output_tokens
            self._extra_input = max(self._extra_input, extra_input)
            self._extra_output = max(self._extra_output, extra_output)
        if claim.most and not is_final:
            most = self._most(claim.most)
            if usage and usage.all_input_tokens:
                most.input_tokens = usage.all_input_tokens
        return self._expense(claim, reservation.id if reservation else None, usage, most)

    def _most(self, claimed: Usage) -> Usage:
        return Usage(
            input_tokens=claimed.input_tokens + self._extra_input,
            output_tokens=claimed.output_tokens + self._extra_output,
        )

    def _expense(
        self, claim: Claim, id: str | None, usage: Usage | None, most: Usage | None
    ) -> Expense:
        price, share = self._info.price, self._batch_share or 1
        return Expense(
            id=id,
            purpose=claim.purpose,
            model=self._name,
            trial=claim.trial,
            usage=usage,
            usd=price.cost(usage) * share if price and usage else None,
            most=most,
            most_usd=price.most(most) * share if price and most else None,
            batch_share=self._batch_share,
        )
