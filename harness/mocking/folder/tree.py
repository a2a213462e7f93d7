"""One trial's file system."""

import posixpath
from typing import Any

from harness.core.folder import SKILL_DIR, WORK_DIR, File, Files, is_within
from harness.mocking import ToolError

HOME = "/home/user"
# These are always there, even when they are empty.
FOLDERS = (WORK_DIR, HOME, "/tmp")
# The shell's own. They are made anew for each command.
SYSTEM_FOLDERS = ("/bin", "/dev", "/etc", "/proc", "/root", "/usr")
MAX_WRITTEN_BYTES = 32 * 2**20
_MOST_LINKS = 40


class Tree:
    """The skill's files, which trials share, and the trial's own, by their whole paths."""

    def __init__(self, skill: Files, start: Files) -> None:
        self.skill, self._start = skill, start
        self.own = start
        self.cwd = WORK_DIR
        # Each path that differs from the start, as JSON. None: it was removed.
        self.written: dict[str, dict[str, Any] | None] = {}

    def restore(self, written: dict[str, dict[str, Any] | None]) -> None:
        changed = {path: File(**entry) for path, entry in written.items() if entry is not None}
        self.own = {path: file for path, file in self._start.items() if path not in written}
        self.own |= changed
        self.written = written

    def replace(self, own: Files) -> None:
        """Make these the trial's own files. Raises ToolError where they are too large to keep."""
        written = {
            path: own[path].as_json() if path in own else None
            for path in self._start | own
            if own.get(path) != self._start.get(path)
        }
        kept = (own[path] for path in written if path in own)
        self.check_room(sum(len(file.text or file.base64 or "") for file in kept))
        self.own, self.written = own, written

    @staticmethod
    def check_room(size: int) -> None:
        if size > MAX_WRITTEN_BYTES:
            raise ToolError("No space left on device. No file was changed.")

    def resolve(self, path: str, cwd: str | None = None) -> str:
        """The whole path, with links followed. Like `..`, they lead only to the trial's files."""
        path = HOME + path[1:] if path == "~" or path.startswith("~/") else path
        parts, whole, links = posixpath.join(cwd or self.cwd, path).split("/"), "/", 0
        while parts:
            step = posixpath.normpath(posixpath.join(whole, parts.pop(0)))
            if (file := self.own.get(step)) and file.link is not None:
                if (links := links + 1) > _MOST_LINKS:
                    raise ToolError(f"Too many levels of symbolic links: {path}")
                parts[:0] = file.link.split("/")
                step = "/" if file.link.startswith("/") else whole
            whole = step
        return whole

    def get(self, path: str) -> File | None:
        return self.own.get(path) or self.skill.get(path)

    def is_folder(self, path: str) -> bool:
        if file := self.get(path):
            return file.is_folder
        return any(is_within(known, path) for known in (*FOLDERS, *self.own, *self.skill))

    def write(self, path: str, text: str) -> None:
        if any(is_within(path, folder) for folder in (SKILL_DIR, *SYSTEM_FOLDERS)):
            raise ToolError(f"Read-only file system: {path}. Write below {WORK_DIR}.")
        if self.is_folder(path):
            raise ToolError(f"{path} is a directory.")
        lengths = [len(part) for part in path.encode().split(b"/")]
        if not path.isprintable() or len(lengths) > 50 or max(lengths) > 255 or sum(lengths) > 1024:
            raise ToolError("This is not a usable file name.")
        parents = [known for known in self.own if known != path and is_within(path, known)]
        if blocking := [known for known in parents if not self.own[known].is_folder]:
            raise ToolError(f"{blocking[0]} is not a directory.")
        earlier = self.own.get(path)
        file = File.of(text.encode(errors="replace"), bool(earlier and earlier.executable))
        self.replace({p: f for p, f in self.own.items() if p not in parents} | {path: file})
