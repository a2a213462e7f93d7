"""A suite with its files, packed to be laid out again on another machine."""

import os
import pickle
from hashlib import sha256
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.suite import Suite

MAX_BYTES = 64 * 2**20


def pack(suite: Suite) -> tuple[str, bytes]:
    """The bundle's digest, and its bytes."""
    files = _files(suite)
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise HarnessError(
            f"the suite's files are over the limit of {MAX_BYTES // 2**20} MB for a cluster.",
            where=max(files, key=lambda path: path.stat().st_size),
            mend="This is the largest. Move what the suite does not need out of scripts/.",
        )
    root = Path(os.path.commonpath([suite.skill_dir.parent, *files]))
    contents = {
        path.relative_to(root).as_posix(): (path.read_bytes(), path.stat().st_mode & 0o777)
        for path in files
    }
    cases_file = suite.path and suite.path.relative_to(root).as_posix()
    bare = suite.model_copy(update={"path": None, "sources": []})
    bundle = pickle.dumps((bare, cases_file, contents))
    return sha256(bundle).hexdigest()[:16], bundle


def unpack(bundle: bytes, folder: Path) -> Suite:
    """Write a bundle's files into `folder`, and return its suite, which points there."""
    packed: tuple[Suite, str | None, dict[str, tuple[bytes, int]]] = pickle.loads(bundle)
    suite, cases_file, contents = packed
    for name, (content, mode) in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(mode)
    suite.path = folder / cases_file if cases_file else None
    return suite


def _files(suite: Suite) -> list[Path]:
    if suite.path is None:
        return []
    # A script may open the files beside it.
    folders = {
        suite.locate("scripts"),
        *(p.parent for p in suite.sources if p.parent.name == "scripts"),
    }
    # Hidden files stay behind: .env is where keys are kept.
    scripts = [
        path
        for folder in folders
        for path in folder.rglob("*")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    # A suite names its sources with their links followed.
    sources = [path.resolve() for path in suite.sources]
    return sorted({path for path in (suite.path, *sources, *scripts) if path.is_file()})
