"""A first guess at why a group of failures happens, from who fails and what the prompt says."""

import re
from dataclasses import dataclass
from typing import Literal

from harness.analysis.phrases import column_title, listed
from harness.core.record import Record, Text
from harness.core.results import ColumnInfo, Summary

Cause = Literal[
    "missing_rule", "weak_rule", "ignored_rule", "small_model", "some_models", "unknown"
]

STOPPED: tuple[Cause, str] = (
    "unknown",
    "The model refused or did not stop. Read a conversation to see where it went astray.",
)
_SMALLEST_FIRST = ("haiku", "sonnet", "opus")


class Mention(Record):
    # Counted in the prompt as sent, which leaves out any front matter.
    line: int
    text: Text


def subject_of(tool: str | None, field: str | None) -> str | None:
    """The name that a rule about this would use: the field's last part, or else the tool."""
    names = [part for part in re.split(r"[.\[\]*]", field or "") if part and not part.isdigit()]
    return names[-1] if names else tool


def mentions_of(prompt: str, subject: str) -> list[Mention]:
    """`due_date` is found as "due date" and "due dates" too, but not inside a longer name."""
    words = re.split(r"[_\- ]+|(?<=[a-z])(?=[A-Z])", subject)
    spelling = r"[_\- ]*".join(map(re.escape, words))
    # ASCII, so that a name is found in a language that puts no spaces around it.
    pattern = re.compile(rf"(?<!\w){spelling}s?(?!\w)", re.IGNORECASE | re.ASCII)
    return [
        Mention(line=number, text=line.strip())
        for number, line in enumerate(prompt.split("\n"), 1)
        if pattern.search(line)
    ]


@dataclass(frozen=True)
class Evidence:
    summary: Summary
    subject: str | None
    # None where there is no prompt to search, or no name to search for.
    is_mentioned: bool | None
    failing: list[str]
    # The models that passed every sample of these cases.
    clean: list[str]
    # No model passed any sample of these cases.
    is_constant: bool

    def cause(self) -> tuple[Cause, str]:
        if self.clean:
            return self._by_model()
        always = "Every trial fails" if self.is_constant else "Results are mixed"
        if self.is_mentioned is None:
            lack = "the prompt is not at hand" if self.subject else "no one tool is at fault"
            return "unknown", f"{always}, and {lack}. Read a conversation to find the cause."
        if not self.is_mentioned:
            return "missing_rule", (
                f"Likely a missing rule. {always}, and the prompt never mentions {self.subject}. "
                "Add a rule for it."
            )
        if self.is_constant:
            return "ignored_rule", (
                f"{always}, although the prompt mentions {self.subject}. "
                "Check that the rule covers these cases, and that the assertion agrees with it."
            )
        return "weak_rule", (
            f"Likely a weak rule. The prompt mentions {self.subject}, but results are mixed. "
            "Make the rule explicit, and give an example."
        )

    def _by_model(self) -> tuple[Cause, str]:
        mend = "Strengthen the rule"
        if self.is_mentioned is False:
            mend = f"The prompt never mentions {self.subject}: add a rule"
        fails = f"{self._names(self.failing)} fail{'s' if len(self.failing) == 1 else ''} this way"
        usable = [label for label in self.clean if self._is_usable(label)]
        larger = [label for label in usable if all(self._exceeds(label, f) for f in self.failing)]
        if larger:
            return "small_model", (
                f"Only the smaller {fails}. {mend}, or use {self._names(larger[:1])}."
            )
        instead = f", or use {self._names(usable[:1])}" if usable else ""
        return "some_models", f"Only {fails}. {mend}{instead}."

    def _info(self, label: str) -> ColumnInfo:
        return self.summary.columns.get(label) or ColumnInfo()

    def _names(self, labels: list[str]) -> str:
        return listed([column_title(label, self._info(label)) for label in labels])

    def _is_usable(self, label: str) -> bool:
        return not self._info(label).scripted and not self.summary.totals[label].errors

    def _exceeds(self, label: str, other: str) -> bool:
        size, other_size = self._size(label), self._size(other)
        return size is not None and other_size is not None and size > other_size

    def _size(self, label: str) -> int | None:
        name = (self._info(label).id or label).lower()
        return next((size for size, line in enumerate(_SMALLEST_FIRST) if line in name), None)
