"""Which suite is meant, and which of its cases."""

import os
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from harness.config.project import Project, find_project
from harness.core.errors import HarnessError, did_you_mean
from harness.core.folder import SKILL_FILE
from harness.core.suite import Case, Suite
from harness.core.text import command_line, display_path

CASES_FILES = ("evals.json", "evals.yaml", "evals.yml")
_SKIPPED = ("node_modules", "workspaces", "venv", "site-packages", "__pycache__")
_SHELVES = (".curated", ".experimental", ".stable", ".system")
_MOST_LISTED = 20


def find_suite(given: Path | None, project: Project) -> Path:
    """The cases file: of the suite given, else the project's, else the only one below here."""
    if given is not None:
        return cases_file(given)
    if project.suite is None:
        return cases_file(Path())
    named = project.root / project.suite
    if not named.exists():
        raise HarnessError(
            f"tool.harness.suite names {project.suite}, which does not exist.",
            where=project.root / "pyproject.toml",
            mend="Correct the path, which is relative to this file.",
        )
    return cases_file(named)


def cases_file(path: Path) -> Path:
    """The file itself, or that of the one suite in or below a folder."""
    if not path.exists():
        listed = sorted(os.listdir(path.parent)) if path.parent.is_dir() else []
        siblings = [name for name in listed if not name.startswith(".")]
        mend = did_you_mean(path.name, siblings) if siblings else None
        if named := [skill for skill in skills_near(path.parent) if skill.name == path.name]:
            mend = f"Did you mean {display_path(named[0])}?"
        raise HarnessError("there is no such suite.", where=path, mend=mend)
    if not path.is_dir():
        # The prompt is what people think of as the skill.
        return cases_file(path.parent) if path.name == SKILL_FILE else path
    found = cases_files_of(path) or list(_cases_files_below(path))
    found = found or list(_cases_files_below(path / ".claude" / "skills"))
    if len(found) == 1:
        return found[0]
    where = None if path == Path() else display_path(path)
    if not found and (skills := skills_near(path)):
        what = "this skill has" if skills == [path] else "the skills here have"
        raise HarnessError(
            f"{what} no cases yet: there is no evals/evals.json or evals.yaml.",
            where=where,
            mend="\n  ".join(
                ["To write starter cases and trigger queries:", *init_commands(skills)]
            ),
        )
    if not found:
        raise HarnessError(
            "no suite found: there is no evals/evals.json or evals.yaml in or below this folder.",
            where=where,
            mend="Name a suite's folder or cases file, or start one with: harness init",
        )
    more = ["…"] if len(found) > _MOST_LISTED else []
    choices = "\n  ".join([*map(display_path, found[:_MOST_LISTED]), *more])
    raise HarnessError(f"there are {len(found)} suites. Name one:", where=where, mend=choices)


def skills_near(folder: Path) -> list[Path]:
    """The folder itself if it is a skill, or else the skills in its usual places."""
    if os.path.isfile(folder / SKILL_FILE):
        return [folder]
    places = ("*", "skills/*", ".claude/skills/*")
    return [file.parent for at in places for file in sorted(folder.glob(f"{at}/{SKILL_FILE}"))]


def init_commands(skills: list[Path]) -> list[str]:
    """The commands that start a suite for each of these skills."""
    commands = [command_line(["harness", "init", display_path(skill)]) for skill in skills]
    return commands[:_MOST_LISTED] + (["…"] if len(skills) > _MOST_LISTED else [])


def suite_beside(workspace: Path) -> Path | None:
    """The cases file for a `<skill>-workspace` folder."""
    workspace = Path(os.path.abspath(workspace))
    skill = workspace.name.removesuffix("-workspace")
    if skill in ("", workspace.name) or not cases_files_of(workspace.parent / skill):
        return None
    return cases_file(workspace.parent / skill)


def cases_files_of(folder: Path) -> list[Path]:
    """The cases files in a folder's evals/, or else in the folder itself."""
    for place in (folder / "evals", folder):
        if found := [place / name for name in CASES_FILES if os.path.isfile(place / name)]:
            return found
    return []


def _cases_files_below(top: Path) -> Iterator[Path]:
    for folder, files in folders_below(top):
        yield from (folder / name for name in CASES_FILES if name in files)


def folders_below(top: Path, also: Container[str] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that may hold suites, with its files. Those named in `also` are entered too."""
    for folder, children, files in os.walk(top):
        wanted = (
            name
            for name in children
            if may_hold_suites(name) or name in also or _is_hidden_shelf(name)
        )
        children[:] = [] if "pyvenv.cfg" in files else sorted(wanted)
        yield Path(folder), files


def _is_hidden_shelf(name: str) -> bool:
    """Whether a repository keeps its own skills there: skills/.curated, .agent-skills."""
    return name in _SHELVES or (name.startswith(".") and name.endswith("skills"))


def may_hold_suites(name: str) -> bool:
    """False for what is hidden, installed, or made by a run."""
    return not (
        name in _SKIPPED or name.startswith((".", "iteration-")) or name.endswith("-workspace")
    )


def select_cases(suite: Suite, filters: Sequence[str]) -> list[Case]:
    """The cases that match any id, name or tag, in the suite's order. No filter selects all."""
    chosen: set[str] = set()
    for wanted in filters:
        names = {case.name for case in suite.cases if is_selected(case, wanted)}
        if not names:
            known = (word for case in suite.cases for word in (case.name, *case.tags))
            raise HarnessError(
                f"no case has the id, name or tag {wanted}.",
                where="--filter",
                mend=did_you_mean(wanted, dict.fromkeys(known)),
            )
        chosen |= names
    return [case for case in suite.cases if not filters or case.name in chosen]


def is_selected(case: Case, wanted: str) -> bool:
    """Whether one word of --filter matches the case."""
    # Only * and ? are special: a name may hold brackets.
    pattern = wanted.replace("[", "[[]")
    return wanted == str(case.id) or wanted in case.tags or fnmatchcase(case.name, pattern)


def suites_in(folder: Path) -> Iterator[Path]:
    """The cases file of each suite in or below a folder. Some may come twice."""
    with suppress(HarnessError):
        project = find_project(folder)
        # Its cases file can have any name.
        if project.suite and project.root == folder.resolve():
            yield find_suite(None, project)
    yield from _cases_files_below(folder)
    # The search above passes over hidden folders.
    yield from _cases_files_below(folder / ".claude" / "skills")
