"""A trial's files, to and from a real folder. No link is ever followed."""

import os
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from harness.core.folder import File, Files


def read_file(path: Path) -> File:
    """A regular file's content and mode."""
    return File.of(path.read_bytes(), bool(path.stat().st_mode & 0o100))


def entries_below(folder: Path) -> Iterator[Path]:
    """Each file, link and empty folder."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (Path(parent, name) for name in sorted(names + links))
        if not (folders or names or Path(parent) == folder):
            yield Path(parent)


def read_folder(folder: Path) -> Files:
    """All that a folder holds, apart from pipes, sockets and devices."""
    files = {}
    for path in entries_below(folder):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        if path.is_symlink():
            files[name] = File(link=os.fsencode(os.readlink(path)).decode(errors="replace"))
        elif path.is_dir():
            files[name] = File()
        elif path.is_file():
            files[name] = read_file(path)
    return files


def write_folder(files: Files, folder: Path, *, links: bool = False) -> None:
    """Fill a new folder. A name that leads out of it, or that the disk refuses, is left out."""
    folder.mkdir(parents=True)
    root = folder.resolve()
    for name, file in files.items():
        # Read as Windows would, since there `a\..\..` and `C:x` lead out as well.
        strictly = PureWindowsPath(name)
        if strictly.anchor or ".." in strictly.parts:
            continue
        path = root / name
        try:
            if path.resolve() != path:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            if file.has_content:
                path.write_bytes(file.data)
                path.chmod(0o755 if file.executable else 0o644)
            elif file.link is None:
                path.mkdir(exist_ok=True)
            elif links:
                path.symlink_to(file.link)
        except (OSError, ValueError, RuntimeError):
            continue
