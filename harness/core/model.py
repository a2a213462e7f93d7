"""The interface between a conversation and whatever supplies the model."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol, runtime_checkable

from harness.core.errors import TrialError
from harness.core.results import ModelIdentity
from harness.core.spending import Price, Purpose
from harness.core.suite import Case, Tool
from harness.core.trace import Message, Reply, Usage


@dataclass(frozen=True, slots=True)
class RateLimit:
    """One rate limit, as a response's headers gave it. It refills at `limit` a minute."""

    limit: int
    remaining: int
    # Seconds until it is full again.
    reset: float | None = None


# By what is limited: "requests", "input_tokens", "output_tokens", or "tokens" for both together.
RateLimits = dict[str, RateLimit]


# busy: 429 or 529, so slow down and try again. transient: try again.
# request: this conversation cannot go on. fatal: no request to this model can succeed.
# tools: they were refused. A provider makes that one of the last two, by whose tools they are.
# resent: a client that does its own retries is about to, so wait for that reply.
ErrorKind = Literal["busy", "transient", "request", "fatal", "tools", "resent"]


class ModelError(TrialError):
    """A request brought no reply. The message never holds a key."""

    def __init__(
        self,
        message: str,
        kind: ErrorKind = "request",
        *,
        mend: str | None = None,
        retry_after: float | None = None,
        status: int | None = None,
        may_be_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.mend = mend
        self.retry_after = retry_after
        self.status = status
        # The model may have worked on it, unlike on a request that was refused or never arrived.
        self.may_be_billed = may_be_billed
        # What the server had reported by then.
        self.usage: Usage | None = None


@dataclass(frozen=True, slots=True)
class ChatConfig:
    """What stays the same through one conversation. It never holds the expectations."""

    system: str
    tools: Sequence[Tool] = ()
    max_tokens: int = 16_000
    # For scripts and simulations, which play by case and sample. Never sent to a model.
    case_id: str = ""
    case_name: str = ""
    sample: int = 1
    # The tools are this case's, so their rejection says nothing of the other cases.
    has_own_tools: bool = False
    # For the ledger: what its requests are for, and their trial's folder in the run.
    purpose: Purpose = "model"
    trial: str | None = None

    @staticmethod
    def of(
        case: Case, sample: int, system: str, tools: Sequence[Tool], max_tokens: int
    ) -> "ChatConfig":
        has_own_tools = case.tools is not None
        return ChatConfig(system, tools, max_tokens, str(case.id), case.name, sample, has_own_tools)


class Chat(Protocol):
    """One conversation with a model."""

    async def reply(self, history: Sequence[Message]) -> Reply:
        """One request, never retried here. History only grows between calls. Raises ModelError."""


@runtime_checkable
class MeteredChat(Protocol):
    """A chat whose server may report tokens for a request that brings no reply."""

    def unreported_usage(self) -> Usage | None:
        """The tokens that no Reply has held, as of a request that failed or was cancelled."""


# The setting that holds a digest of a user's agent, and its value where no file of it is known.
AGENT_CODE, UNSEEN = "agent's code", "unseen"


@dataclass(slots=True)
class ModelInfo:
    """What the scheduler and the reports need to know about a model."""

    identity: ModelIdentity = field(default_factory=ModelIdentity)
    price: Price | None = None
    # What shapes its replies besides its id, by name; and a script's entry, by case.
    settings: dict[str, str] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    # A ceiling on conversations at once, for local servers and heavy clients. None: it adapts.
    concurrency: int | None = None
    # Whether a chat can begin from a saved history that has replies in it.
    resumable: bool = True
    # From the latest response, failed ones included.
    limits: RateLimits = field(default_factory=dict)


class Model(Protocol):
    """What every provider implements: connect once, chat any number of times, then close."""

    info: ModelInfo

    async def connect(self) -> None:
        """Find credentials and resolve the alias, filling in `info`. Spends nothing."""

    def chat(self, config: ChatConfig) -> AbstractAsyncContextManager[Chat]:
        """A fresh conversation."""

    async def close(self) -> None: ...


class BatchChat(Protocol):
    """One conversation whose requests travel in batches."""

    def request(self, history: Sequence[Message]) -> bytes:
        """The same history always gives the same request."""

    def read(self, result: Any) -> Reply:
        """The reply in one of a batch's results. Raises ModelError."""


class BatchApi(Protocol):
    """A provider's batches. Each method is one request, never retried here."""

    # What a request costs in a batch, as a share of its usual price.
    PRICE_SHARE: float
    MAX_REQUESTS: int
    MAX_BYTES: int

    def chat(self, config: ChatConfig) -> BatchChat: ...

    async def create(self, requests: Mapping[str, bytes]) -> str:
        """Send requests, each under an id of the caller's, and return the batch's id."""

    async def find(self, size: int, since: datetime) -> list[str]:
        """The ids of the batches of so many requests that were made since then."""

    async def has_ended(self, batch_id: str) -> bool: ...

    async def results(self, batch_id: str) -> dict[str, Any]:
        """By the ids that the requests were given."""

    def usage(self, result: Any) -> Usage | None:
        """What a result was billed for. None where that is not known."""


@runtime_checkable
class BatchingModel(Protocol):
    """A model whose provider takes batches."""

    def batches(self) -> BatchApi: ...
