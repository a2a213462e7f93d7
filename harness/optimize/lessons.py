"""lessons.md: what earlier loops learned, kept short enough to read on every run."""

from collections.abc import Sequence

from harness.core.files import read_text, write_atomically
from harness.core.lazy_regex import lazy_regex
from harness.optimize.findings import Optimization
from harness.storage.workspace import Workspace

_FILE = "lessons.md"
MOST_LINES = 30
_SEPARATOR = " => "
_LESSON = lazy_regex(r"- (Worked|Broke cases|No gain|Not validated): ")
# What goes first when the file is full, oldest first. Lines that people wrote go last.
_LEAST_USEFUL_FIRST = ("No gain", "Not validated", "Worked", "Broke cases", None)


def add_lessons(workspace: Workspace, found: Optimization) -> None:
    """Save a line for each attempt. Validation's reason is left out: it may name a hidden case."""
    kept = "Worked" if found.outcome == "improved" else "Not validated"
    titles = {"keep": kept, "regression": "Broke cases", "unproven": "No gain"}
    learned = [
        " ".join(f"- {title}: {a.hypothesis}{_SEPARATOR}{a.decision.reason}".split())
        for a in found.attempts
        if (title := titles.get(a.decision.outcome))
    ]
    if learned:
        lines = curated([*read_lessons(workspace), *learned])
        write_atomically(workspace.folder / _FILE, "".join(f"{line}\n" for line in lines))


def curated(lines: Sequence[str]) -> list[str]:
    """The most useful lines. A later lesson on a hypothesis replaces the earlier one."""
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


def read_lessons(workspace: Workspace) -> list[str]:
    """The file's lines that are not blank; none if there is no file."""
    path = workspace.folder / _FILE
    return [line for line in read_text(path).split("\n") if line.strip()] if path.exists() else []
