"""Whose code may run. A workspace may come from anyone, and can point at any suite."""

import os
from contextlib import suppress
from pathlib import Path

from harness.config.project import Project, find_project
from harness.core.errors import HarnessError
from harness.core.files import digest

_MARKER, _STAMP = ".own", ".own-stamp"


def may_run_code(cases_file: Path, run_folder: Path, project: Project) -> bool:
    """Whether code may run from a suite that the user did not name, but a run led to."""
    cases_file, folder = cases_file.resolve(), run_folder.resolve()
    if is_own_run(folder, cases_file):
        return True
    workspace = folder.parent if folder.name.startswith("iteration-") else folder
    return not cases_file.is_relative_to(workspace) and _is_in_project(cases_file, project)


def _is_in_project(cases_file: Path, project: Project) -> bool:
    if project.file is None:
        # Any folder can be the current one, ~/Downloads too: what lies below it is not a project.
        return cases_file.parent in (project.root, project.root / "evals")
    named = project.suite and (project.root / project.suite).resolve()
    if named in (cases_file, cases_file.parent, cases_file.parent.parent):
        return True
    with suppress(HarnessError):
        # One that came with a pyproject.toml of its own is another project.
        return find_project(cases_file.parent).file == project.file
    return False


def mark_own_run(run_folder: Path, cases_file: Path) -> None:
    """Record that this user made this run here, from a suite that they chose.

    The stamp is a digest of an empty file's inode and change time. The system sets both, so no
    copy, archive or clone can bring them along, and no secret has to be kept anywhere.
    """
    (run_folder / _MARKER).touch()
    (run_folder / _STAMP).write_bytes(_stamp(run_folder, cases_file))


def is_own_run(run_folder: Path, cases_file: Path) -> bool:
    """Whether `mark_own_run` was called on this very folder, by this user, for this suite."""
    with suppress(OSError):
        expected, stamp = _stamp(run_folder, cases_file), run_folder / _STAMP
        is_ours = os.name == "nt" or stamp.lstat().st_uid == os.geteuid()
        return is_ours and stamp.stat().st_size == len(expected) and stamp.read_bytes() == expected
    return False


def _stamp(run_folder: Path, cases_file: Path) -> bytes:
    marker = (run_folder / _MARKER).lstat()
    return digest([marker.st_ino, marker.st_ctime_ns, str(cases_file.resolve())]).encode()
