"""A trial's files, to and from bashkit's file system."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from harness.core.folder import SKILL_DIR, File, Files, is_within
from harness.mocking.folder.tree import FOLDERS, SYSTEM_FOLDERS

if TYPE_CHECKING:
    from bashkit import BuiltinContext, FileSystem

_NOT_OWN = {SKILL_DIR, *SYSTEM_FOLDERS}
_ALWAYS_THERE = {*FOLDERS, *map(posixpath.dirname, FOLDERS)}


def put_files(system: "FileSystem", files: Files) -> None:
    """Raises RuntimeError where the file system refuses one."""
    for folder in {path if f.is_folder else posixpath.dirname(path) for path, f in files.items()}:
        system.mkdir(folder, recursive=True)
    for path, file in files.items():
        if file.link is not None:
            system.symlink(file.link, path)
        elif file.has_content:
            system.write_file(path, file.data)
            if file.executable:
                system.chmod(path, 0o755)


def own_files(system: "FileSystem") -> Files:
    """All that is neither the skill's nor the shell's."""
    return dict(sorted(_walk(system, "/"), key=lambda pair: pair[0])) if system.exists("/") else {}


def whole_path(path: str, context: "BuiltinContext") -> str:
    """From the command's current folder."""
    return posixpath.normpath(posixpath.join(context.cwd, path))


def text_at(path: str, context: "BuiltinContext") -> str | None:
    """None where there is no such file."""
    try:
        return context.fs.read_file(whole_path(path, context)).decode(errors="replace")
    except RuntimeError:
        return None


def removable(argv: list[str], context: "BuiltinContext") -> Iterator[str]:
    """The trial's own files that a command is about to remove or rename."""
    if argv[0] in ("rm", "mv", "unlink") or (argv[0] == "find" and "-delete" in argv):
        operands = [whole_path(word, context) for word in argv[1:] if word[:1] != "-"]
        for path in operands[:-1] if argv[0] == "mv" else operands:
            yield from _own_paths(context.fs, path)


def _own_paths(system: "FileSystem", path: str) -> list[str]:
    """The trial's own file at a path, or those below it."""
    if any(is_within(path, folder) for folder in _NOT_OWN):
        return []
    try:
        if system.stat(path)["file_type"] != "directory":
            return [path]
    except RuntimeError:
        return []
    return [name for name, file in _walk(system, path) if not file.is_folder]


def change_files(system: "FileSystem", before: Files, after: Files) -> None:
    """Make a file system that holds `before` hold `after`."""
    for path in before:
        if before[path] != after.get(path):
            system.remove(path, recursive=True)
    put_files(system, {path: file for path, file in after.items() if file != before.get(path)})


def _walk(system: "FileSystem", folder: str) -> Iterator[tuple[str, File]]:
    entries: list[dict[str, Any]] = system.read_dir(folder)
    if not entries and folder not in _ALWAYS_THERE:
        yield folder, File()
    for entry in entries:
        path, kind = posixpath.join(folder, entry["name"]), entry["metadata"]["file_type"]
        if path in _NOT_OWN:
            continue
        if kind == "directory":
            yield from _walk(system, path)
        elif kind == "symlink":
            yield path, File(link=system.read_link(path))
        elif kind == "file":
            yield path, File.of(system.read_file(path), bool(entry["metadata"]["mode"] & 0o100))
