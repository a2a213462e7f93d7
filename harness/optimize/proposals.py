"""What the loop asks of whatever thinks of edits, and the proposer that only deletes parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.core.text import clip
from harness.optimize.edits import NothingLeftError, lost_placeholders
from harness.optimize.findings import Attempt
from harness.optimize.parts import Part, split, without
from harness.optimize.trial_pool import Cell, Version


@dataclass(frozen=True)
class Proposal:
    hypothesis: str
    # The whole prompt, as edited.
    text: str
    targets: Sequence[Cell] = ()


class Proposer(Protocol):
    async def propose(self, current: Version, attempts: Sequence[Attempt]) -> Proposal:
        """The next edit of `current`, given what came of the earlier ones."""


_MOST_QUOTED = 50


class Cutter:
    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        self._waiting = split(prompt)
        self._cut: list[Part] = []
        self._tried: Part | None = None

    async def propose(self, current: Version, attempts: Sequence[Attempt]) -> Proposal:
        if self._tried and attempts[-1].decision.outcome == "keep":
            self._cut.append(self._tried)
        elif self._tried:
            self._open_up(self._tried)
        while self._waiting:
            part = self._tried = max(self._waiting, key=len)
            self._waiting.remove(part)
            text = without(self._prompt, [*self._cut, part])
            if text and not lost_placeholders(self._prompt, text):
                opening = part.text_in(self._prompt).partition("\n")[0].lstrip("#-* ")
                return Proposal(f'Delete the {part.grain} "{clip(opening, _MOST_QUOTED)}"', text)
            self._open_up(part)
        raise NothingLeftError("Every part of the prompt has been tried.")

    def _open_up(self, part: Part) -> None:
        # A section's only paragraph says all that the section did.
        while len(part.children) == 1:
            part = part.children[0]
        self._waiting += part.children
