"""Statements about a skill's trial: what it read, ran and left in its working folder."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from harness.assertions.syntax.conditions import Predicate
from harness.core.folder import SKILL_DIR

# As a path: any in the working folder.
ANY_FILE = "**"
# As a skill's name: the one that the suite tests.
OWN_SKILL = ""


class Reads(NamedTuple):
    """A file was opened."""

    path: str
    negated: bool = False


class Runs(NamedTuple):
    """A command ran."""

    command: str
    negated: bool = False


class Writes(NamedTuple):
    """The trial wrote a file."""

    path: str
    negated: bool = False
    # Then a change to an input does not count.
    is_new: bool = False


class Exists(NamedTuple):
    """A file or a folder is there at the end."""

    path: str
    noun: Literal["file", "folder"]
    negated: bool = False


class Unchanged(NamedTuple):
    """An input is at the end as it was at the start."""

    path: str
    negated: bool = False


class FileMeets(NamedTuple):
    """A predicate on the text of files."""

    path: str
    predicate: Predicate
    quantifier: Literal["every", "some"]
    # False for a prohibition, which holds where there is no such file.
    needs_file: bool = True
    # Then an input that was left as it was does not count.
    is_written: bool = False


class Succeeds(NamedTuple):
    """A command of the suite's own exits with 0, on the files that the trial left."""

    command: str
    cwd: str = "."
    seconds: float | None = None


class SkillUsed(NamedTuple):
    """The model chose to load a skill."""

    name: str
    negated: bool = False


FolderStatement = Reads | Runs | Writes | Exists | Unchanged | FileMeets | Succeeds | SkillUsed


class KnownFiles(NamedTuple):
    """The files that a case starts with. A name stands for each whose path ends in it."""

    inputs: tuple[str, ...] = ()
    # The skill's.
    own: tuple[str, ...] = ()

    def input_named(self, name: str) -> str | None:
        """None unless there is just one."""
        return _only(name, self.inputs)

    def own_named(self, name: str) -> str | None:
        """None unless there is just one."""
        return _only(name.removeprefix(f"{SKILL_DIR}/"), self.own)

    def holds(self, name: str) -> bool:
        return bool(self.own_named(name) or ending_in(name, self.inputs))


def _only(name: str, paths: tuple[str, ...]) -> str | None:
    found = [name] if name in paths else ending_in(name, paths)
    return found[0] if len(found) == 1 else None


def ending_in(name: str, paths: Iterable[str]) -> list[str]:
    """The paths whose last parts are these."""
    return [path for path in paths if f"/{path}".endswith(f"/{name}")]


def is_glob(path: str) -> bool:
    """Whether a path may stand for several."""
    return any(sign in path for sign in "*?{")
