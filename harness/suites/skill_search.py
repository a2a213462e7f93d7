"""Finding a skill by its name, for cases that are kept apart from it."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import TypeVar, cast

from harness.core.errors import HarnessError
from harness.core.folder import SKILL_FILE
from harness.core.suite import Suite
from harness.core.text import display_path, join_names
from harness.suites.finding import folders_below
from harness.suites.prompts import read_prompt, skill_setting

T = TypeVar("T")
_FOUND: ContextVar[dict[object, object]] = ContextVar("found")

# The folders that hold suites apart from their skills.
_APART = ("evals", "eval", "testing", "tests")
# Where clients install skills.
_CLIENTS = (".agent", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".github", ".opencode")


@contextmanager
def searching_once() -> Iterator[None]:
    """While many suites are loaded, look through each folder of skills only once."""
    token = _FOUND.set({})
    try:
        yield
    finally:
        _FOUND.reset(token)


def once(search: Callable[[Path], T], folder: Path) -> T:
    """`search(folder)`, which is remembered inside `searching_once`."""
    found = _FOUND.get({})
    if (search, folder) not in found:
        found[search, folder] = search(folder)
    return cast(T, found[search, folder])


def find_skill(suite: Suite) -> Path | None:
    """The SKILL.md, elsewhere in the repository, whose folder or front matter has its name."""
    if (top := _repository_of(suite.locate("."))) is None:
        return None
    names = (suite.name, suite.skill_dir.name)
    indexes = (_skills_by_folder, _skills_by_declared_name)
    matches = (once(index, top).get(name) for name in names for index in indexes)
    if not (found := list(next(filter(None, matches), ()))):
        return None
    # An installed copy, as in .claude/skills, gives way to the source.
    found.sort(key=lambda file: any(part in _CLIENTS for part in file.relative_to(top).parts))
    nearness = {file: len(os.path.commonpath([file, suite.locate(".")])) for file in found}
    nearest = [file for file in found if nearness[file] == max(nearness.values())]
    if len({file.read_bytes() for file in nearest}) > 1:
        raise HarnessError(
            f"several skills are called {suite.name}: {join_names([*map(display_path, nearest)])}.",
            where=suite.path,
            mend="Give the path of its SKILL.md as `system`.",
        )
    return nearest[0].resolve()


def is_kept_apart(suite: Suite) -> bool:
    """Whether it lies as in testing/NAME/evals/evals.json or evals/NAME/evals.json."""
    is_evals_file = suite.path is not None and suite.path.stem == "evals"
    return is_evals_file and suite.own_dir.parent.name in _APART


def _repository_of(folder: Path) -> Path | None:
    above = [folder, *folder.parents]
    if top := next((one for one in above if (one / ".git").exists()), None):
        return top
    # With no repository to bound the search, the layout does: TOP/testing/NAME/evals, or a plugin.
    plugin = next((one for one in above[:2] if (one / "skills").is_dir()), None)
    return next((one.parent for one in above[1:3] if one.name in _APART), plugin)


def _skills_by_folder(top: Path) -> dict[str, list[Path]]:
    skills = defaultdict(list)
    for folder, files in folders_below(top, _CLIENTS):
        if SKILL_FILE in files and os.path.isfile(path := folder / SKILL_FILE):
            skills[path.parent.name].append(path)
    return skills


def _skills_by_declared_name(top: Path) -> dict[str, list[Path]]:
    skills = defaultdict(list)
    for file in chain.from_iterable(once(_skills_by_folder, top).values()):
        with suppress(HarnessError):
            skills[skill_setting("name", read_prompt(file).front_matter)].append(file)
    return skills
