"""Real programs, inside bubblewrap, on a copy of a trial's files."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from harness.core.disk import entries_below, read_folder, write_folder
from harness.core.errors import HarnessError
from harness.core.folder import SKILL_DIR, WORK_DIR, Files, below, is_within, placed
from harness.core.suite import Suite
from harness.mocking.folder.tree import FOLDERS, HOME, MAX_WRITTEN_BYTES

SECONDS = 60.0
MAX_OUTPUT_BYTES = 2**20
_MAX_FILE_BYTES = 256 * 2**20
_MAX_MEMORY_BYTES = 4 * 2**30
_TIMED_OUT = 124
# Programs and their libraries, but not /usr/src or /etc, where projects and keys are kept.
_SOFTWARE = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
_SYSTEM = [
    *(f"{prefix}/{name}" for prefix in ("", "/usr", "/usr/local") for name in _SOFTWARE),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts"),
]
# What a program that is installed elsewhere needs of the folder above its bin/.
_BESIDE = ("lib", "lib64", "libexec", "pyvenv.cfg")
_BESIDE_GO = ("pkg", "src", "go.env", "VERSION")
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")


class ProgramRun(NamedTuple):
    """What a real program printed, and what it did to the files."""

    stdout: str
    stderr: str
    status: int
    # The trial's own files afterwards, and those that it opened, by their whole paths.
    files: Files
    read: list[str]


def with_allowed(suite: Suite, names: str | None) -> Suite:
    """The suite as `--allow NAMES` runs it. Raises where that cannot be done safely."""
    if not (allowed := sorted(set(filter(None, map(str.strip, (names or "").split(",")))))):
        return suite
    check_sandbox(allowed)
    # Models use the two names alike.
    if {"python", "python3"} & {*allowed}:
        allowed = sorted({*allowed, *filter(_find, ("python", "python3"))})
    return suite.model_copy(update={"allowed": allowed})


def check_sandbox(names: Sequence[str]) -> None:
    """Raise unless each of these programs is installed, and the sandbox works."""
    for name in names:
        if "/" in name or not _find(name):
            mend = "Name a program that is on your PATH."
            raise HarnessError(f"there is no program {name}.", where="--allow", mend=mend)
    if names and (failure := _sandbox_failure(shutil.which("bwrap"))):
        raise HarnessError(
            f"programs run only inside bubblewrap, {failure}.",
            where="--allow",
            mend="On Linux, install bubblewrap and permit user namespaces. "
            "Elsewhere, mock the programs under `commands`.",
        )


def _find(name: str) -> str | None:
    # A version manager's shim needs the user's home, so the program behind it on PATH is taken.
    folders = (folder for folder in os.get_exec_path() if os.path.basename(folder) != "shims")
    found = shutil.which(name, path=os.pathsep.join(folders))
    # Skills say `python`, which many systems have only as python3.
    return found or (_find("python3") if name == "python" else None)


@cache
def _sandbox_failure(bwrap: str | None) -> str | None:
    if not bwrap:
        return "which is not installed"
    command = [bwrap, *_ISOLATION, *_read_only(_SYSTEM), "--proc", "/proc", "/bin/true"]
    done = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    return f"which cannot start here ({done.stderr.strip()})" if done.returncode else None


def run_program(
    argv: Sequence[str],
    files: Files,
    *,
    cwd: str = WORK_DIR,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    allowed: Sequence[str] = (),
    seconds: float = SECONDS,
) -> ProgramRun:
    """Run a program on `files`, which have whole paths. It can also find the `allowed` ones.

    It blocks. Raises HarnessError where the program or the sandbox is missing.
    """
    names = [argv[0], *allowed]
    check_sandbox(names)
    found = [Path(_find(name) or name).absolute() for name in names]
    path = ":".join([*(str(program.parent) for program in found), "/usr/local/bin:/usr/bin:/bin"])
    own = {"PATH": path, "HOME": HOME, "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
    with TemporaryDirectory() as top, TemporaryFile() as out, TemporaryFile() as err:
        copies = {folder: Path(top, str(n)) for n, folder in enumerate((*FOLDERS, SKILL_DIR))}
        for folder, copy in copies.items():
            _copy(below(files, folder), copy, is_writable=folder != SKILL_DIR)
        limits = f"ulimit -f {_MAX_FILE_BYTES // 512}; ulimit -d {_MAX_MEMORY_BYTES // 1024}"
        software = [*_SYSTEM, *(part for program in found for part in _parts_of(program))]
        command = [
            *(shutil.which("bwrap") or "bwrap", *_ISOLATION, "--proc", "/proc", "--dev", "/dev"),
            *(word for folder, copy in copies.items() for word in ("--bind", str(copy), folder)),
            *_read_only(software),
            *(word for pair in {**(env or {}), **own}.items() for word in ("--setenv", *pair)),
            *("--dir", cwd, "--remount-ro", "/", "--chdir", cwd),
            *("/bin/sh", "-c", f'{limits}; exec "$@"', "sh", str(found[0]), *argv[1:]),
        ]
        try:
            status = subprocess.run(
                command, input=stdin.encode(), stdout=out, stderr=err, env={}, timeout=seconds
            ).returncode
            note = ""
        except subprocess.TimeoutExpired:
            status, note = _TIMED_OUT, f"\nStopped after {seconds:g} seconds."
        except (OSError, ValueError) as error:
            status, note = 126, f"{argv[0]} could not be started: {error}"
        read = [f"{folder}/{name}" for folder, copy in copies.items() for name in _opened(copy)]
        after = _files_after(files, {folder: copies[folder] for folder in FOLDERS})
        if after is None:
            status, note = 1, "\nNo space left on device. No file was changed."
            after = {name: file for name, file in files.items() if not is_within(name, SKILL_DIR)}
        # A program that is installed below /tmp leaves its mount points there.
        after = {name: file for name, file in after.items() if name not in software}
        read = [name for name in read if name in files]
        return ProgramRun(_start_of(out), _start_of(err) + note, status, after, read)


def _read_only(paths: Sequence[str]) -> list[str]:
    return [word for path in dict.fromkeys(paths) for word in ("--ro-bind-try", path, path)]


def _parts_of(program: Path) -> list[str]:
    """A program outside the system's folders, with its libraries and nothing else beside it."""
    parts, chain = [], [program]
    while chain[-1].is_symlink():
        chain.append(Path(os.path.normpath(chain[-1].parent.resolve() / chain[-1].readlink())))
    for place in chain:
        prefix = place.parent.parent
        if any(is_within(str(place), folder) for folder in _SYSTEM):
            continue
        beside = _BESIDE + (_BESIDE_GO if (prefix / "go.env").is_file() else ())
        is_installation = place.parent.name == "bin" and prefix != Path.home()
        whole_bin = is_installation and (prefix / "pyvenv.cfg").is_file()
        parts.append(place.parent if whole_bin else place)
        parts += [prefix / name for name in beside] if is_installation else []
    # Nothing can be mounted on a link, and what lies in a mounted folder is there already.
    return [str(part) for part in parts if part.parent not in parts]


def _copy(files: Files, folder: Path, is_writable: bool) -> None:
    write_folder(files, folder, links=True)
    for path in entries_below(folder):
        # A read moves the access time on. It would not on a read-only mount.
        os.utime(path, (0, path.lstat().st_mtime), follow_symlinks=False)
    for path in () if is_writable else [*folder.rglob("*"), folder]:
        path.chmod(path.stat().st_mode & 0o555)


def _opened(folder: Path) -> list[str]:
    paths = (path for path in entries_below(folder) if path.is_file() and not path.is_symlink())
    return [path.relative_to(folder).as_posix() for path in paths if path.lstat().st_atime]


def _files_after(before: Files, copies: dict[str, Path]) -> Files | None:
    """None where they have grown past what a trial may write."""
    # Caches are large, and of no use to a later call.
    with suppress(OSError):
        shutil.rmtree(copies[HOME] / ".cache")
    size = sum(path.lstat().st_size for copy in copies.values() for path in entries_below(copy))
    if size > MAX_WRITTEN_BYTES + sum(len(f.text or f.base64 or "") for f in before.values()):
        return None
    copied = (*copies, SKILL_DIR)
    after = {p: f for p, f in before.items() if not any(is_within(p, top) for top in copied)}
    for folder, copy in copies.items():
        after |= placed(read_folder(copy), folder)
    return after


def _start_of(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
