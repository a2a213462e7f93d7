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
_LAUNCHER = lazy_regex(
    r"(?:(?:uv|poetry|pdm|pipenv|pipx|deno|bun) run|npx|bunx|bun)"
    r"(?: -[qy]| --quiet| --yes| --no-project| --script| --with \S+)* (?=[^-])"
)


def program_of(word: str) -> str:
    """`python`, of /usr/bin/python3.12."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", posixpath.basename(word))


def script_position(argv: Sequence[str]) -> int | None:
    """None where it runs no script, or has an option that may take a value."""
    launcher = _LAUNCHER.match(" ".join([program_of(argv[0]), *argv[1:]]))
    start = min(launcher[0].count(" "), len(argv) - 1) if launcher else 0
    if (program := program_of(argv[start])) not in INTERPRETERS:
        return start if "/" in argv[start] or (start and program.endswith(SCRIPT_ENDINGS)) else None
    plain = "-[euvx]+" if program in SHELLS else "-[uBOI]+"
    at = next((n for n in range(start + 1, len(argv)) if not re.fullmatch(plain, argv[n])), None)
    return at if at and not argv[at].startswith("-") else None
