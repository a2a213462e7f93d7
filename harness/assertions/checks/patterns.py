"""People's regular expressions, under a time limit."""

import math
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from harness.assertions.checks.trace_view import CannotGradeError
from harness.assertions.syntax.nodes import InvalidAssertionError

if TYPE_CHECKING:
    from regex import Pattern

MAX_SECONDS = 1
# The library writes out counted repeats as it compiles, where no time limit applies.
MAX_REPEATS = 100_000


@lru_cache(maxsize=4096)
def compiled(source: str) -> "Pattern[str]":
    """The pattern that `/…/flags` spells."""
    import regex

    body, _, flags = source[1:].rpartition("/")
    if set(flags) - set("ims"):
        raise InvalidAssertionError(f"{source} has an unknown flag.", "The flags are i, m and s.")
    if _repeats(body) > MAX_REPEATS:
        raise InvalidAssertionError(f"{source} repeats over {MAX_REPEATS:,} times.", "Use + or *.")
    try:
        return regex.compile(f"(?{flags}){body}" if flags else body)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise InvalidAssertionError(
            f"{source} is not a regular expression: {error}.",
            "Put a backslash before each sign that is meant literally.",
        ) from None


def _repeats(body: str) -> int:
    """An upper bound: only the counts of groups can multiply others."""
    found = re.findall(r"(\)?)\{(\d+)", "".join(body.split()))
    counts = [(group, int(least) or 1) for group, least in found]
    longest = max((least for group, least in counts if not group), default=1)
    return longest * math.prod(least for group, least in counts if group)


def search(source: str, text: str) -> str | None:
    """The first text that matches."""
    try:
        found = compiled(source).search(text, timeout=MAX_SECONDS)
    except TimeoutError:
        raise CannotGradeError(
            f"{source} ran past the limit of {MAX_SECONDS} s. Avoid repeats within repeats."
        ) from None
    return found[0] if found else None
