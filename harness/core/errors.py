"""What can go wrong, sorted by what caused it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.core.text import display_path


class HarnessError(Exception):
    """Bad usage, input or credentials. Printed without a traceback; the exit code is 2."""

    def __init__(self, what: str, *, where: Any = None, mend: str | None = None) -> None:
        super().__init__(what)
        self.what = what
        self.where: str | None = (
            display_path(where) if isinstance(where, Path) else where and str(where)
        )
        self.mend = mend

    def __str__(self) -> str:
        return describe(self.where, self.what, self.mend)


class TrialError(Exception):
    """Something other than the model broke one trial, which is then neither a pass nor a fail."""


class MockError(TrialError):
    """A mock crashed or ran out of time."""

    @staticmethod
    def not_trusted(file: str) -> "MockError":
        """The error for code that is not run, because the user did not name its suite."""
        return MockError(
            f"{file} was not run, as only the workspace names its suite. "
            "If you trust that suite, name it with --suite"
        )


def describe(where: str | None, what: str, mend: str | None) -> str:
    """Format an error message: where, what is wrong, and how to fix it."""
    return (f"{where}: " if where else "") + what + (f"\n  {mend}" if mend else "")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    by_folded = {name.casefold(): name for name in known}
    if word.casefold() in by_folded:
        return by_folded[word.casefold()]
    from difflib import get_close_matches

    matches = get_close_matches(word.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Advice for an unknown name: the likely spelling, or else the names that exist."""
    names = list(known)
    if match := nearest(word, names):
        return f"Did you mean {match}?"
    return f"Known: {', '.join(names[:12]) or 'none'}{', …' if len(names) > 12 else ''}."


class TemplateError(Exception):
    """A template is malformed, or failed on the values that it was given."""


class NotTrustedError(HarnessError):
    """A suite cannot be read without running its code, and the user did not name it."""


class NothingFailedError(HarnessError):
    """`--failed` has nothing to do, which is good news."""
