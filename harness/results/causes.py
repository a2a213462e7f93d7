"""A first guess at why a group of failures happens, from who fails and what the prompt says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from harness.core.lazy_regex import lazy_regex
from harness.core.record import Record, Text
from harness.core.results import Summary
from harness.results.phrases import model_names
from harness.results.summary import column_info

Cause = Literal[
    "missing_rule",
    "weak_rule",
    "ignored_rule",
    "small_model",
    "some_models",
    "missing_mock",
    "unknown",
]
# Whether the prompt names the tool or field, has only related words, or has neither.
Wording = Literal["names", "related", "none"]

TRIGGER_ADVICE = {
    "missed_trigger": "Say in the description when to use the skill, in the words that users use.",
    "wrong_trigger": "Narrow the description, or say there what the skill is not for.",
}
STOPPED: tuple[Cause, str] = (
    "unknown",
    "The model refused or did not stop. Read a conversation to see where it went astray, and "
    "raise --max-steps if it was still at useful work.",
)
LOOPED: tuple[Cause, str] = (
    "unknown",
    "More steps will not end a loop. Read the answer to the repeated call: if it lacks what the "
    "model needs, mend the mock; if not, say in the prompt what to do next.",
)
_SMALLEST_FIRST = ("haiku", "sonnet", "opus")


def cause_by_prompt(
    subject: str | None, wording: Wording | None, is_constant: bool
) -> tuple[Cause, str]:
    """The cause and advice where no model is clean. `is_constant`: no sample passed at all."""
    results = "Every trial fails here" if is_constant else "Results are mixed"
    fix = suggested_fix(subject, wording)
    if wording is None:
        lack = "the run kept no prompt" if subject else "no one tool or field is at fault"
        return "unknown", f"{results}, and {lack}. {fix}."
    if wording == "names" and is_constant:
        return "ignored_rule", (
            f"{results}, although the prompt mentions {subject}. "
            "Check that the rule covers these cases, and that the assertion agrees with it."
        )
    if wording == "related" and is_constant:
        return "unknown", (
            f"{results}. The prompt never names {subject}. "
            "If a line below is the rule for it, name it there; if none is, add one."
        )
    if wording == "none":
        return "missing_rule", f"Likely a missing rule. {results}. {fix}."
    return "weak_rule", f"Likely a weak rule. {results}. {fix}."


def cause_by_model(
    summary: Summary, failing: list[str], clean: list[str], fix: str
) -> tuple[Cause, str]:
    """The cause and advice where the `clean` models passed every sample of these cases."""
    fails = f"{model_names(summary, *failing)} fail{'s' if len(failing) == 1 else ''} this way"
    real = [label for label in clean if not column_info(summary, label).scripted]
    usable = [label for label in real if not summary.totals[label].errors]
    larger = [label for label in usable if all(_is_larger(summary, label, f) for f in failing)]
    instead = f", or use {model_names(summary, (larger or usable)[0])}" if usable else ""
    if larger:
        return "small_model", f"Only the smaller {fails}. {fix}{instead}."
    return "some_models", f"Only {fails}. {fix}{instead}."


def suggested_fix(subject: str | None, wording: Wording | None) -> str:
    """What to do about the tool or field. A `wording` of None means that nothing was searched."""
    return {
        None: "Read a conversation to find the cause",
        "names": f"Strengthen what the prompt says of {subject}",
        "related": f"The prompt has related words but never names {subject}: "
        "make the rule explicit",
        "none": f"The prompt never mentions {subject}: add a rule",
    }[wording]


def _is_larger(summary: Summary, label: str, other: str) -> bool:
    size, other_size = (_size(column_info(summary, one).id or one) for one in (label, other))
    return size is not None and other_size is not None and size > other_size


def _size(model: str) -> int | None:
    return next((size for size, line in enumerate(_SMALLEST_FIRST) if line in model.lower()), None)


# Words that names have in common whatever they are about.
_FILLER = lazy_regex(
    r".{0,3}|(?:create|update|delete|remove|list|fetch|find|send|make|issue|name|type|with|from)s?"
)
_ENDING = lazy_regex(r"(?<=\w{4})(?:ees?|ers?|ing|ed|es?|s)$")


@dataclass(frozen=True, slots=True)
class Prompt:
    """A system prompt's text as it was sent, and where to find it."""

    text: str
    # A file that still holds it, and the lines of front matter above it there.
    file: str | None = None
    lines_above: int = 0


class PromptLine(Record):
    """A line of the prompt that bears on a failing tool or field."""

    # Where this is None, `line` counts in the prompt as it was sent.
    file: Text | None
    line: int
    text: Text


def subject_of(tool: str | None, field: str | None) -> str | None:
    """The name that a rule about this would use: the field's last part, or else the tool."""
    names = [part for part in re.split(r"[.\[\]*]", field or "") if part and not part.isdigit()]
    return names[-1] if names else tool


def mentions_of(prompt: Prompt, subject: str) -> list[PromptLine]:
    """`due_date` is found as "due date" and "due dates" too, but not inside a longer name."""
    spelling = r"[_\- ]*".join(map(re.escape, _words(subject)))
    return list(_lines(prompt, rf"(?<!\w){spelling}s?(?!\w)"))


def related_to(prompt: Prompt, subject: str) -> list[PromptLine]:
    """A rule in plain words: `assignee_id` finds "assign", and `remind_at` finds "reminder"."""
    words = _words(subject)
    stems = [re.escape(_ENDING.sub("", word)) for word in words if not _FILLER.fullmatch(word)]
    lines = _lines(prompt, rf"(?<!\w)(?:{'|'.join(stems)})") if stems else ()
    # Those that hold more of the name's words come first.
    return sorted(lines, key=lambda line: -len({*words} & {*re.findall(r"\w+", line.text.lower())}))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.split(r"[_\- ]+|(?<=[a-z])(?=[A-Z])", name)]


def _lines(prompt: Prompt, pattern: str) -> Iterator[PromptLine]:
    # ASCII, so that a name is found in a language that puts no spaces around it.
    search = re.compile(pattern, re.IGNORECASE | re.ASCII).search
    for number, line in enumerate(prompt.text.split("\n"), prompt.lines_above + 1):
        if search(line):
            yield PromptLine(file=prompt.file, line=number, text=line.strip())
