"""The seam between the loop and whatever thinks of edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.core.decisions import Attempt
from harness.improving.evidence import Unit, Version


@dataclass(frozen=True)
class Proposal:
    hypothesis: str
    # The whole prompt, as edited.
    text: str
    targets: Sequence[Unit] = ()


class NothingLeftError(Exception):
    """There is no further edit to try."""


class Proposer(Protocol):
    async def propose(self, current: Version, attempts: Sequence[Attempt]) -> Proposal:
        """The next edit of `current`, given what came of the earlier ones."""
