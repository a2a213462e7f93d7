"""What a worker and the caller say to each other. None of it holds a key."""

from dataclasses import dataclass

from harness.config.settings import Settings
from harness.core.model import ModelError, RateLimits
from harness.core.suite import Case
from harness.core.trace import Ending, Message, Reply, Snapshot
from harness.storage.manifest import Column


@dataclass
class Hello:
    """From a worker that takes up an errand, perhaps in place of one that died."""

    task_id: str
    address: str
    version: str
    # The digests of the parcels that it has already.
    bundles: set[str]


@dataclass(frozen=True)
class ModelName:
    name: str
    # The digest of the suite that holds its script, if it is scripted.
    bundle: str
    # What the name meant when the run began.
    id: str | None = None


@dataclass
class Order:
    """The caller's answer to Hello."""

    settings: Settings
    bundles: dict[str, bytes]
    work: "ModelName | TrialOrder"


@dataclass
class TrialOrder:
    """A trial, and where it stands."""

    bundle: str
    case: Case
    sample: int
    column: Column
    folder: str
    model: ModelName
    user_model: ModelName | None
    saved: list[Message]


@dataclass
class PermitRequest:
    """A worker would like a reply. It is sent Send for each try, then the Reply or the error."""

    is_user: bool
    cache_key: int


@dataclass
class SendRequest:
    number: int


@dataclass
class TryResult:
    """How one try went."""

    number: int
    result: Reply | ModelError
    limits: RateLimits


@dataclass
class Finish:
    ending: Ending
    response: str | None
    snapshot: Snapshot | None
