"""A first guess at why a group of failures happens, from who fails and what the prompt says."""

from dataclasses import dataclass
from typing import Literal

from harness.analysis.phrases import column_title
from harness.analysis.summary import column_info
from harness.core.results import ColumnInfo, Summary
from harness.core.text import listed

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
class Evidence:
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

    def _info(self, label: str) -> ColumnInfo:
        return column_info(self.summary, label)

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
