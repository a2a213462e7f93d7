"""Proposed edits of a prompt: read from an editor's untrusted reply, or made by deleting parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq

from pydantic import ValidationError

from harness.core.asking import UnusableReplyError, first_object
from harness.core.files import first_error
from harness.core.folder import SKILL_DIR, SKILL_FILE, Skill
from harness.core.record import Record, Text
from harness.core.text import clip, printable
from harness.core.variables import PLACEHOLDER
from harness.optimize.findings import Attempt, Change
from harness.optimize.parts import Part, split, without
from harness.optimize.references import changed_names, text_of
from harness.optimize.trial_pool import Cell, Version
from harness.results.changes import prompt_change

MOST_ADDED = 800
_MOST_HYPOTHESIS = 300
_MOST_QUOTED = 50


class Edit(Record):
    """One find-and-replace, as the editor's JSON gives it. An empty `find` appends."""

    hypothesis: Text
    pattern: int | None = None
    # One of the skill's references; by default, the prompt.
    file: str | None = None
    find: str
    replace: str

    @property
    def size(self) -> int:
        """Characters removed and added, less the context that is only there to find the place."""
        lead = _shared_start(self.find, self.replace)
        tail = _shared_start(self.find[lead:][::-1], self.replace[lead:][::-1])
        return len(self.find) + len(self.replace) - 2 * (lead + tail)

    def applied_to(self, prompt: str) -> str:
        """`prompt` is the text of its `file`, if it names one."""
        if self.find and (count := prompt.count(self.find)) != 1:
            what = f'"find" stands {count} times in {self.file or "the prompt"}, not exactly once.'
            raise UnusableReplyError(what)
        if len(self.replace) - len(self.find) > MOST_ADDED:
            raise UnusableReplyError(f"It adds more than {MOST_ADDED} characters.")
        if not "".join(set(self.replace) - set(prompt) - set("\n\t")).isprintable():
            raise UnusableReplyError("It adds characters that a person could not see in the diff.")
        if self.find:
            edited = prompt.replace(self.find, self.replace)
        else:
            edited = f"{prompt.rstrip()}\n\n{self.replace.strip()}\n"
        if lost := lost_placeholders(prompt, edited):
            raise UnusableReplyError(f"It drops the placeholder {lost[0]}.")
        if not edited.strip():
            raise UnusableReplyError(f"It leaves no {'text' if self.file else 'prompt'}.")
        if edited.lstrip().startswith("---") and not prompt.lstrip().startswith("---"):
            raise UnusableReplyError("It would be read as front matter.")
        return edited


def read_edit(reply: str) -> Edit:
    """Parse the editor's reply. Raises NothingLeftError if it chose to stop."""
    answer = first_object(reply)
    if answer.get("stop") and "replace" not in answer:
        raise NothingLeftError(f"The editor stopped: {_one_line(str(answer['stop']))}")
    try:
        edit = Edit.model_validate(answer)
    except ValidationError as error:
        what = f"The JSON is not of the right shape ({first_error(error)})."
        raise UnusableReplyError(what) from None
    name = (edit.file or "").removeprefix(f"{SKILL_DIR}/")
    edit.file = None if name in ("", SKILL_FILE) else name
    edit.hypothesis = _one_line(edit.hypothesis)
    if not edit.hypothesis:
        raise UnusableReplyError("It gives no hypothesis.")
    return edit


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _one_line(text: str) -> str:
    return printable(clip(" ".join(text.split()), _MOST_HYPOTHESIS))


def change_between(before: Version, after: Version) -> Change:
    """The sizes and the diffs of two versions, for a report."""
    old, new = ((one.skill and one.skill.files) or {} for one in (before, after))
    return Change(
        characters_before=len(before.text),
        characters_after=len(after.text),
        diff=_diff(before.text, after.text),
        files={
            name: _diff(text_of(old.get(name)), text_of(new.get(name)))
            for name in changed_names(before.skill, after.skill)
        },
    )


def _diff(before: str, after: str) -> list[str]:
    # After the last line break there is no line to show.
    change = prompt_change(before.removesuffix("\n"), after.removesuffix("\n"))
    return change.diff if change else []


def lost_placeholders(before: str, after: str) -> list[str]:
    """Names such as {NOW} that stand in `before` and not in `after`."""
    names = dict.fromkeys(match[0] for match in PLACEHOLDER.finditer(before))
    return [name for name in names if name not in after]


class NothingLeftError(Exception):
    """There is no further edit to try."""


@dataclass(frozen=True)
class Proposal:
    """An edit to evaluate, and the cells that it is meant to fix."""

    hypothesis: str
    # The whole prompt, as edited.
    text: str
    targets: Sequence[Cell] = ()
    # Set where it is a reference that was edited.
    skill: Skill | None = None


class Cutter:
    """Proposes deletions with no model: the largest part first, then its pieces if it must stay."""

    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        self._waiting = split(prompt)
        self._cut: list[Part] = []
        self._tried: Part | None = None

    async def propose(self, current: Version, attempts: Sequence[Attempt]) -> Proposal:
        if self._tried and attempts[-1].decision.outcome == "keep":
            self._cut.append(self._tried)
        elif self._tried:
            self._queue_children(self._tried)
        while self._waiting:
            part = self._tried = max(self._waiting, key=len)
            self._waiting.remove(part)
            text = without(self._prompt, [*self._cut, part])
            if text and not lost_placeholders(self._prompt, text):
                opening = part.text_in(self._prompt).partition("\n")[0].lstrip("#-* ")
                return Proposal(f'Delete the {part.grain} "{clip(opening, _MOST_QUOTED)}"', text)
            self._queue_children(part)
        raise NothingLeftError("Every part of the prompt has been tried.")

    def _queue_children(self, part: Part) -> None:
        # A section's only paragraph says all that the section did.
        while len(part.children) == 1:
            part = part.children[0]
        self._waiting += part.children
