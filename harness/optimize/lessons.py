"""lessons.md: what earlier loops learned, kept short enough to read on every run."""

import re
from collections.abc import Sequence

from harness.optimize.findings import Optimization

MOST_LINES = 30
_SEPARATOR = " => "
_LESSON = re.compile(r"- (Worked|Broke cases|No gain|Not validated): ")
# What goes first when the file is full, oldest first. Lines that people wrote go last.
_LEAST_USEFUL_FIRST = ("No gain", "Not validated", "Worked", "Broke cases", None)


def learned_from(found: Optimization) -> list[str]:
    """Validation's own reason is left out, as it may name a hidden case."""
    kept = "Worked" if found.outcome == "improved" else "Not validated"
    titles = {"keep": kept, "regression": "Broke cases", "unproven": "No gain"}
    return [
        " ".join(f"- {title}: {a.hypothesis}{_SEPARATOR}{a.decision.reason}".split())
        for a in found.attempts
        if (title := titles.get(a.decision.outcome))
    ]


def curated(lines: Sequence[str]) -> list[str]:
    """A later lesson on a hypothesis replaces the earlier one."""
    latest: dict[str, str] = {}
    for line in lines:
        hypothesis = _LESSON.sub("", line, count=1).partition(_SEPARATOR)[0].casefold()
        latest.pop(hypothesis, None)
        latest[hypothesis] = line
    dropped = sorted(latest.values(), key=_usefulness)[: max(0, len(latest) - MOST_LINES)]
    return [line for line in latest.values() if line not in dropped]


def _usefulness(line: str) -> int:
    lesson = _LESSON.match(line)
    return _LEAST_USEFUL_FIRST.index(lesson[1] if lesson else None)
