"""Statements about a skill's trial: what it read, ran and left in its working folder."""

from typing import Literal, NamedTuple

from harness.assertions.syntax.conditions import Predicate


class Reads(NamedTuple):
    """A file was opened."""

    path: str
    negated: bool = False


class Runs(NamedTuple):
    """A command ran."""

    command: str
    negated: bool = False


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


class Succeeds(NamedTuple):
    """A command of the suite's own exits with 0, on the files that the trial left."""

    command: str
    cwd: str = "."
    seconds: float | None = None


class SkillUsed(NamedTuple):
    """The model chose to load a skill."""

    name: str
    negated: bool = False


FolderStatement = Reads | Runs | Exists | Unchanged | FileMeets | Succeeds | SkillUsed


def is_glob(path: str) -> bool:
    """Whether a path may stand for several."""
    return any(sign in path for sign in "*?{")
