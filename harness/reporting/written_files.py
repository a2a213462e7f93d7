"""The files that a trial wrote, as they are shown after its conversation."""

from dataclasses import dataclass

from harness.core.folder import File
from harness.core.text import clip, plural
from harness.core.trace import Trace

_MOST_FILES = 20
_LONGEST_TEXT = 4000


@dataclass(frozen=True, slots=True)
class WrittenFile:
    """A line that names the file, and then its text."""

    text: str


def written_files(trace: Trace) -> list[WrittenFile]:
    """What changed in the working folder of a trial that had built-in tools."""
    if not (trace.folder and trace.folder.is_recorded):
        return []
    before, changes = trace.folder.before, list(trace.folder.changes.items())
    shown = [_describe(path, file, path in before) for path, file in changes[:_MOST_FILES]]
    if rest := len(changes) - len(shown):
        shown.append(f"… and {plural(rest, 'more file')}")
    return list(map(WrittenFile, shown))


def _describe(path: str, file: File | None, existed: bool) -> str:
    if file is None:
        return f"{path} (removed)"
    change = "changed" if existed else "new"
    if file.text is not None:
        return f"{path} ({change})\n{clip(file.text, _LONGEST_TEXT)}"
    if file.has_content:
        return f"{path} ({change}, binary, {plural(len(file.data), 'byte')})"
    return f"{path} ({change}, {f'a link to {file.link}' if file.link else 'an empty folder'})"
