"""Files as a trial sees them: held in memory, under paths that are the same on every machine."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from pydantic import Field

from harness.core.lazy_regex import lazy_regex
from harness.core.record import Record, empty_list

SKILL_DIR = "/mnt/skill"
WORK_DIR = "/mnt/work"
SCRIPT_ENDINGS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
SKILL_FILE = "SKILL.md"
# The tool with which a model loads a skill.
SKILL_TOOL = "Skill"
_INSTALLED = lazy_regex(
    r"""(?:(?P<folder>\bcd +|=)|(?<![^\s`(\[@*]))"""
    # The root, as "$ROOT", $(git …) or ${HOME:-…}; else an opening quote, but no host.
    r"""(?:"\$[^\s"]+"(?=/)|(?P<quote>["']?)(?:\$\([^()\n]*\)|\$\{[^{}\s]*\}|(?!\w+\.\w+/)))"""
    r"(?:[\w.~${}-]*/)*skills/(?P<name>[\w-]+)(?P<rest>/[\w./-]*)?(?!\.?[\w/-]|[<{])"
)


class File(Record, frozen=True):
    """One entry of a folder. With no text, base64 or link, it is an empty folder."""

    text: str | None = None
    # The content, where it is not text.
    base64: str | None = None
    # A symbolic link's target, which only ever means a path of the trial's.
    link: str | None = None
    executable: bool = False

    @staticmethod
    def of(data: bytes, executable: bool = False) -> "File":
        try:
            if b"\0" not in data:
                return File(text=data.decode(), executable=executable)
        except UnicodeDecodeError:
            pass
        return File(base64=b64encode(data).decode(), executable=executable)

    @property
    def has_content(self) -> bool:
        return self.text is not None or self.base64 is not None

    @property
    def is_folder(self) -> bool:
        return not self.has_content and self.link is None

    @property
    def data(self) -> bytes:
        return b64decode(self.base64) if self.base64 else (self.text or "").encode()

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


# By path, with forward slashes. A folder that holds anything is known by what it holds.
Files = dict[str, File]


class Skill(Record):
    """The files of a skill that a trial may read."""

    # Relative to the cases file's folder.
    folder: str
    # From its front matter, or else its folder's.
    name: str = ""
    # SKILL.md is not among the files: it is this, and then the prompt that is being tested.
    front_matter: str = ""
    names: list[str] = empty_list()
    digest: str = ""
    # Why the files were not read.
    problem: str | None = None
    # None in a run's snapshot of the suite.
    files: Files | None = Field(default=None, exclude=True)

    def with_files(self, files: Files) -> "Skill":
        """The same skill with these files, and their digest."""
        hashed = sha256(self.front_matter.encode())
        for name, file in files.items():
            hashed.update(f"{name}\0{file.executable}".encode() + sha256(file.data).digest())
        own = {"files": files, "names": list(files), "digest": hashed.hexdigest()[:16]}
        return self.model_copy(update=own)

    def with_trial_paths(
        self, text: str, inputs: Collection[str] = (), *, is_pattern: bool = False
    ) -> str:
        """With /mnt/skill for the place where it is installed, such as ~/.claude/skills/NAME."""

        def moved(match: re.Match[str]) -> str:
            rest = (match["rest"] or "").rstrip(".").strip("/")
            # In prose, the folder alone may be a package's name, or where to install it.
            is_own = self._has(rest) if rest else is_pattern or match["folder"]
            if not is_own or match["name"] != self.name:
                return match[0]
            return match.expand(rf"\g<folder>\g<quote>{SKILL_DIR}\g<rest>")

        home = f"skills/{self.name}"
        if home not in text or any(f"{home}/" in path for path in inputs):
            return text
        lines = text.split("\n")
        return "\n".join(_INSTALLED.sub(moved, line) if home in line else line for line in lines)

    def _has(self, path: str) -> bool:
        is_file = path == SKILL_FILE or path in self.names
        return is_file or any(is_within(name, path) for name in self.names)


def is_within(path: str, folder: str) -> bool:
    """Whether a trial's path is that folder, or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def below(files: Files, folder: str) -> Files:
    """The files below a folder, by their paths from it."""
    prefix = folder.rstrip("/") + "/"
    return {path[len(prefix) :]: file for path, file in files.items() if path.startswith(prefix)}


def placed(files: Files, folder: str) -> Files:
    """The files under their whole paths, once they are put in a folder."""
    return {f"{folder}/{path}": file for path, file in files.items()}


@dataclass
class WorkingFolder:
    """Its files by their paths from it. The end is worked out only if it is asked for."""

    before: Files
    _read_after: Callable[[], Files]
    # False for another program's outputs folder. That holds what was written, but cannot show
    # that an input was changed or removed where it lay.
    is_recorded: bool = True

    @cached_property
    def after(self) -> Files:
        return self._read_after()

    @cached_property
    def changes(self) -> dict[str, File | None]:
        """Each path that differs at the end. None: it was removed."""
        paths = sorted(self.before | self.after)
        return {p: self.after.get(p) for p in paths if self.before.get(p) != self.after.get(p)}


def with_written(before: Files, written: Mapping[str, Any]) -> Files:
    """A working folder after the changes that a snapshot has under `written`."""
    kept = {path: file for path, file in before.items() if f"{WORK_DIR}/{path}" not in written}
    changed = {path: File(**entry) for path, entry in written.items() if entry is not None}
    return kept | below(changed, WORK_DIR)
