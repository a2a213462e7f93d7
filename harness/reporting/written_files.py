"""The files that a trial wrote, as they are shown after its conversation."""

from dataclasses import dataclass

from harness.core.folder import File
from harness.core.text import clip, plural
from harness.core.trace import Trace

_MOST_FILES = 20
_LONGEST_TEXT = 4000


@dataclass(frozen=True, slots=True)
class WrittenFile:
    """A file that a trial made, changed or removed. With no `change`, a count of those left out."""

    path: str
    change: str = ""
    content: str = ""

    @property
    def text(self) -> str:
        """A line that names the file, and then its content."""
        title = f"{self.path} ({self.change})" if self.change else self.path
        return f"{title}\n{self.content}" if self.content else title


def written_files(trace: Trace) -> list[WrittenFile]:
    """What changed in the working folder of a trial that had built-in tools."""
    if not (trace.folder and trace.folder.is_recorded):
        return []
    before, changes = trace.folder.before, list(trace.folder.changes.items())
    shown = [_describe(path, file, path in before) for path, file in changes[:_MOST_FILES]]
    if rest := len(changes) - len(shown):
        shown.append(WrittenFile(f"… and {plural(rest, 'more file')}"))
    return shown


def _describe(path: str, file: File | None, existed: bool) -> WrittenFile:
    if file is None:
        return WrittenFile(path, "removed")
    change = "changed" if existed else "new"
    if file.text is not None:
        return WrittenFile(path, change, clip(file.text, _LONGEST_TEXT))
    if file.has_content:
        return WrittenFile(path, f"{change}, binary, {plural(len(file.data), 'byte')}")
    kind = f"a link to {file.link}" if file.link else "an empty folder"
    return WrittenFile(path, f"{change}, {kind}")
