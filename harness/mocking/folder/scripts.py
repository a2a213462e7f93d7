"""Which word of a command names the script that it runs."""

import posixpath
import re
from collections.abc import Sequence

from harness.mocking.folder.prelude import SHELLS

# `python3 check.py` runs check.py.
INTERPRETERS = frozenset((*SHELLS, "python", "node", "ruby", "perl"))


def program_of(word: str) -> str:
    """`python`, of /usr/bin/python3.12."""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", posixpath.basename(word))


def script_position(argv: Sequence[str]) -> int | None:
    """None where it runs no script, or has an option that may take a value."""
    if (program := program_of(argv[0])) not in INTERPRETERS:
        return 0 if "/" in argv[0] else None
    plain = "-[euvx]+" if program in SHELLS else "-[uBOI]+"
    at = next((n for n in range(1, len(argv)) if not re.fullmatch(plain, argv[n])), None)
    return at if at and not argv[at].startswith("-") else None
