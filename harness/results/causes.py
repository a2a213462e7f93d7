"""A first guess at why a group of failures happens, from who fails and what the prompt says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from harness.core.record import Record, Text
from harness.core.results import ModelIdentity, Summary
from harness.core.text import join_names
from harness.results.phrases import column_title
from harness.results.summary import column_info

Cause = Literal[
    "missing_rule", "weak_rule", "ignored_rule", "small_model", "some_models", "unknown"
]
Wording = Literal["names", "related", "none"]

STOPPED: tuple[Cause, str] = (
    "unknown",
    "The model refused or did not stop. Read a conversation to see where it went astray.",
)
_SMALLEST_FIRST = ("haiku", "sonnet", "opus")


@dataclass(frozen=True)
class CauseFinder:
    summary: Summary
    # The tool or field at fault, if there is one.
    subject: str | None
    # The prompt "names" the subject, or has "related" words or "none". None: nothing was searched.
    wording: Wording | None
    failing: list[str]
    # The models that passed every sample of these cases.
    clean: list[str]
    # No model passed any sample of these cases.
    is_constant: bool

    def cause(self) -> tuple[Cause, str]:
        if self.clean:
            return self._by_model()
        results = "Every trial fails here" if self.is_constant else "Results are mixed"
        if self.wording is None:
            lack = "the run kept no prompt" if self.subject else "no one tool or field is at fault"
            return "unknown", f"{results}, and {lack}. {self._mend()}."
        if self.wording == "names" and self.is_constant:
            return "ignored_rule", (
                f"{results}, although the prompt mentions {self.subject}. "
                "Check that the rule covers these cases, and that the assertion agrees with it."
            )
        if self.wording == "none" or self.is_constant:
            return "missing_rule", f"Likely a missing rule. {results}. {self._mend()}."
        return "weak_rule", f"Likely a weak rule. {results}. {self._mend()}."

    def _mend(self) -> str:
        return {
            None: "Read a conversation to find the cause",
            "names": f"Strengthen what the prompt says of {self.subject}",
            "related": f"The prompt has related words but never names {self.subject}: "
            "make the rule explicit",
            "none": f"The prompt never mentions {self.subject}: add a rule",
        }[self.wording]

    def _by_model(self) -> tuple[Cause, str]:
        fails = f"{self._names(self.failing)} fail{'s' if len(self.failing) == 1 else ''} this way"
        usable = [label for label in self.clean if self._is_usable(label)]
        larger = [label for label in usable if all(self._exceeds(label, f) for f in self.failing)]
        instead = f", or use {self._names((larger or usable)[:1])}" if usable else ""
        if larger:
            return "small_model", f"Only the smaller {fails}. {self._mend()}{instead}."
        return "some_models", f"Only {fails}. {self._mend()}{instead}."

    def _info(self, label: str) -> ModelIdentity:
        return column_info(self.summary, label)

    def _names(self, labels: list[str]) -> str:
        return join_names([column_title(label, self._info(label)) for label in labels])

    def _is_usable(self, label: str) -> bool:
        return not self._info(label).scripted and not self.summary.totals[label].errors

    def _exceeds(self, label: str, other: str) -> bool:
        size, other_size = self._size(label), self._size(other)
        return size is not None and other_size is not None and size > other_size

    def _size(self, label: str) -> int | None:
        name = (self._info(label).id or label).lower()
        return next((size for size, line in enumerate(_SMALLEST_FIRST) if line in name), None)


# Words that names have in common whatever they are about.
_FILLER = re.compile(
    r".{0,3}|(?:create|update|delete|remove|list|fetch|find|send|make|issue|name|type|with|from)s?"
)
_ENDING = re.compile(r"(?<=\w{4})(?:ees?|ers?|ing|ed|es?|s)$")


@dataclass(frozen=True, slots=True)
class Prompt:
    # As it was sent.
    text: str
    # A file that still holds it, and the lines of front matter above it there.
    file: str | None = None
    lines_above: int = 0


class Mention(Record):
    # Where this is None, `line` counts in the prompt as it was sent.
    file: Text | None
    line: int
    text: Text


def subject_of(tool: str | None, field: str | None) -> str | None:
    """The name that a rule about this would use: the field's last part, or else the tool."""
    names = [part for part in re.split(r"[.\[\]*]", field or "") if part and not part.isdigit()]
    return names[-1] if names else tool


def mentions_of(prompt: Prompt, subject: str) -> list[Mention]:
    """`due_date` is found as "due date" and "due dates" too, but not inside a longer name."""
    spelling = r"[_\- ]*".join(map(re.escape, _words(subject)))
    return list(_lines(prompt, rf"(?<!\w){spelling}s?(?!\w)"))


def related_to(prompt: Prompt, subject: str) -> list[Mention]:
    """A rule in plain words: `assignee_id` finds "assign", and `remind_at` finds "reminder"."""
    words = _words(subject)
    stems = [re.escape(_ENDING.sub("", word)) for word in words if not _FILLER.fullmatch(word)]
    lines = _lines(prompt, rf"(?<!\w)(?:{'|'.join(stems)})") if stems else ()
    # Those that hold more of the name's words come first.
    return sorted(lines, key=lambda line: -len({*words} & {*re.findall(r"\w+", line.text.lower())}))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.split(r"[_\- ]+|(?<=[a-z])(?=[A-Z])", name)]


def _lines(prompt: Prompt, pattern: str) -> Iterator[Mention]:
    # ASCII, so that a name is found in a language that puts no spaces around it.
    search = re.compile(pattern, re.IGNORECASE | re.ASCII).search
    for number, line in enumerate(prompt.text.split("\n"), prompt.lines_above + 1):
        if search(line):
            yield Mention(file=prompt.file, line=number, text=line.strip())
