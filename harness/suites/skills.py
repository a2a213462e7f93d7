"""Which of a skill's files a trial may read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from harness.core.disk import read_file
from harness.core.errors import HarnessError
from harness.core.files import relative_path
from harness.core.folder import SKILL_FILE, Skill
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Problem, Suite
from harness.core.text import display_path, join_names
from harness.suites.finding import may_hold_suites
from harness.suites.prompts import read_prompt, skill_setting, with_prompt

MAX_SKILL_BYTES = 24 * 2**20
MAX_SKILL_FILES = 5000
_EXPECTATIONS = lazy_regex(r"evals?|(.*[-_.])?(evals?|eval[-_]set|triggers)\.(jsonl?|ya?ml)", re.I)
# How our reports begin, under whatever name they are saved: HTML, Markdown, JUnit and JSON.
_REPORT = lazy_regex(
    rb'<!doctype html>\s.{0,600}<meta name="generator" content="harness">'
    rb"|### `[^\n]+`: [\d,]+ cases? "
    rb"|### \xe2\S+ (?:No regression|Regression|Failed|Not graded|Undecided)\n\n"
    rb'|<\?xml [^>]+>\s+<testsuites name="[^"]*" .{0,800}name="(?:model|no regression)"'
    rb'|\{\s*"format": ?1,\s*"(?:eval_names|case|headline|exit_code)"'
    rb'|\{\s*"format": ?1,\s*"(?:suite|run|folder)": [^\n]+\s*"(?:partial|models)"'
    rb'|\{\s*(?:"suites": \[\s*\{\s*"path": [^\n]+\s*)?"cases": \d+,\s*"problems"',
    re.S,
)


def add_skill(suite: Suite, file: Path, private: list[Path]) -> None:
    """Give the suite the skill's files, less the `private` ones and all that holds expectations."""
    root, cases_folder = file.parent.resolve(), suite.locate(".")
    folder = relative_path(root, cases_folder)
    front_matter = read_prompt(file).front_matter
    name = skill_setting("name", front_matter) or root.name
    skill = suite.skill = Skill(folder=folder, name=name, front_matter=front_matter)
    # Where the cases lie beside SKILL.md, their stand-ins' scripts lie among the skill's own.
    barred = [*private, file, *cases_folder.glob("scripts/*.y*ml")]
    walk = _Walk(root, {_identity(path) for path in barred if path.exists()}, cases_folder)
    try:
        paths = dict(walk.files(root, ""))
        suite.skill = skill.with_files({name: read_file(path) for name, path in paths.items()})
    except HarnessError as error:
        skill.problem = error.what
        return
    except OSError as error:
        skill.problem = f"{error.filename} cannot be read ({error.strerror})."
        return
    suite.sources += paths.values()
    if walk.outside:
        what = f"trials cannot read links that lead out of the skill: {join_names(walk.outside)}."
        suite.problems.append(Problem(where=display_path(root), what=what, severity="note"))


def with_version(suite: Suite, path: Path) -> Suite:
    """As `with_prompt`. A SKILL.md in an edited copy of the skill brings that copy's files."""
    version, own, copy = with_prompt(suite, path), suite.skill, path.resolve().parent
    if not own or path.name != SKILL_FILE or copy == (root := suite.locate(own.folder)):
        return version
    # A SKILL.md by itself is an edit of the text, and what lies around it is not the skill's.
    parts = {"references", *(name.partition("/")[0] for name in own.names)}
    if not any((copy / part).exists() for part in parts):
        return version
    hidden = (source for source in suite.sources if source.is_relative_to(root))
    names = {source.relative_to(root).as_posix() for source in hidden} - set(own.names)
    add_skill(version, path, [copy / name for name in names])
    return version


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class _Walk:
    """Lists a skill. A link counts as what it leads to, so it is no way round what is left out."""

    def __init__(self, root: Path, barred: set[tuple[int, int]], cases_folder: Path) -> None:
        self._root, self._barred = root, barred
        self._cases_folder = cases_folder if root in cases_folder.parents else None
        self._size = self._count = 0
        self.outside: list[str] = []

    def files(
        self, folder: Path, prefix: str, entered: tuple[Path, ...] = ()
    ) -> Iterator[tuple[str, Path]]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path, name = Path(entry.path), prefix + entry.name
            if not (_is_public(entry.name) and entry.name.isprintable()):
                continue
            if entry.is_symlink() and not self._may_follow(path := _target(path), name):
                continue
            if entry.is_dir():
                is_left_out = path == self._cases_folder or (path / "pyvenv.cfg").exists()
                if not is_left_out and path not in (*entered, folder):
                    yield from self.files(path, f"{name}/", (*entered, folder))
            elif entry.is_file() and _identity(path) not in self._barred and not _is_report(path):
                self._count_in(entry.stat().st_size)
                yield name, path

    def _may_follow(self, target: Path, name: str) -> bool:
        if not target.is_relative_to(self._root):
            self.outside.append(name)
            return False
        if not target.exists() or self._cases_folder in target.parents:
            return False
        return all(map(_is_public, target.relative_to(self._root).parts))

    def _count_in(self, size: int) -> None:
        self._size, self._count = self._size + size, self._count + 1
        if self._size > MAX_SKILL_BYTES or self._count > MAX_SKILL_FILES:
            limit = f"{MAX_SKILL_BYTES // 2**20} MB and {MAX_SKILL_FILES:,} files"
            raise HarnessError(f"the skill is over the limit of {limit}.")


def _target(link: Path) -> Path:
    return Path(os.path.realpath(link))


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_REPORT.match(file.read(2048)))


def _is_public(name: str) -> bool:
    # Hidden files hold keys, and workspaces hold copies of the expectations.
    return may_hold_suites(name) and not _EXPECTATIONS.fullmatch(name)


def skill_problems(suite: Suite) -> list[Problem]:
    """What stops a run of a skill's suite, though its saved trials can still be graded."""
    if suite.needs_skill and suite.prompt is None:
        what = f"there is no SKILL.md for the skill {suite.name}, here or in its repository."
        return [Problem(where=suite.where, what=what, mend="Give its path as `system`.")]
    if suite.skill and suite.skill.problem:
        mend = "Move out what the skill does not need, or set `builtin_tools` to []."
        return [Problem(where=suite.where, what=suite.skill.problem, mend=mend)]
    return []
