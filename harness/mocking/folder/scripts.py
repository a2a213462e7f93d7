"""Which word of a command names the script that it runs."""

import posixpath
import re
from collections.abc import Sequence

from harness.core.folder import SCRIPT_ENDINGS
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.prelude import SHELLS

# `python3 check.py` runs check.py.
INTERPRETERS = frozenset((*SHELLS, "python", "node", "ruby", "perl", "tsx", "ts-node"))
# These run the command that follows, or a script by its name alone.
LAUNCHERS = frozenset(("uv", "poetry", "pdm", "pipenv", "pipx", "deno", "bun", "npx", "bunx"))
TAKES_A_VALUE = lazy_regex(r"-[pw]|--(?:with[a-z-]*|python|project|directory|env-file|extra|group)")


def program_of(word: str) -> str:
    """`python`, of /usr/bin/python3.12."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", posixpath.basename(word))


def launched_position(argv: Sequence[str]) -> int:
    """Where the command starts in `uv run --python 3.12 check.py`; 0 with no launcher."""
    if (launcher := program_of(argv[0])) not in LAUNCHERS:
        return 0
    words = (n for n in range(1, len(argv)) if not TAKES_A_VALUE.fullmatch(argv[n - 1]))
    operands = (n for n in words if not argv[n].startswith("-"))
    if argv[first := next(operands, 0)] == "run":
        return next(operands, 0)
    return first if launcher in ("npx", "bunx", "bun") else 0


def script_position(argv: Sequence[str]) -> int | None:
    """None where it runs no script, or has an option that may take a value."""
    start = launched_position(argv)
    if (program := program_of(argv[start])) not in INTERPRETERS:
        return start if "/" in argv[start] or (start and program.endswith(SCRIPT_ENDINGS)) else None
    plain = "-[euvx]+" if program in SHELLS else "-[uBOI]+"
    at = next((n for n in range(start + 1, len(argv)) if not re.fullmatch(plain, argv[n])), None)
    return at if at and not argv[at].startswith("-") else None
