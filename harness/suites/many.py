"""Every suite below a folder, for `--all`."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.folder import SKILL_FILE
from harness.core.lazy_regex import lazy_regex
from harness.documents.reading import read_document
from harness.suites.finding import folders_below, suites_in
from harness.suites.triggers import holds_triggers

_TRIGGER_FILE = lazy_regex(r"trigger|eval[-_]set", re.I)


def all_suites(top: Path | None) -> list[Path]:
    """The cases files and the files of trigger queries in or below a folder, or this one."""
    top = top or Path()
    if not top.is_dir():
        raise HarnessError(
            "this is not a folder.", where=top, mend="--all takes a folder, or none."
        )
    found = [*suites_in(top), *_trigger_files(top), *_trigger_files(top / ".claude" / "skills")]
    if not found:
        mend = "Hidden folders and workspaces are passed over, unless you name one."
        raise HarnessError("there is no suite in or below this folder.", where=top, mend=mend)
    return sorted({os.path.realpath(path): path for path in found}.values())


def _trigger_files(top: Path) -> Iterator[Path]:
    for folder, files in folders_below(top):
        if SKILL_FILE not in files and "evals" not in folder.resolve().parts[-2:]:
            continue
        for path in (folder / name for name in files if _TRIGGER_FILE.search(name)):
            if path.suffix in (".json", ".yaml", ".yml") and _may_hold_triggers(path):
                yield path


def _may_hold_triggers(path: Path) -> bool:
    """A file that cannot be read counts, so that it is reported rather than passed over."""
    with suppress(HarnessError):
        return holds_triggers(read_document(path))
    return True
