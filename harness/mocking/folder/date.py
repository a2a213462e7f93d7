"""The shell's `date`, on the suite's clock."""

import re
from datetime import datetime
from typing import Any

from harness.core.lazy_regex import lazy_regex

_DATE_OPTION = lazy_regex(r"(?:-(?P<flags>[uR]*)d|--date=?)(?P<date>.*)", re.S)
# GNU's ways to say a relative time, each with dateparser's.
_REWORDINGS = (
    (r"^(?:now|today) *(?=[+-])", ""),
    (r"^- *(.*)", r"\1 ago"),
    (r"^\+? *(\d+ *[a-z]+)$", r"in \1"),
    (r"^(?:next|last) (?=\w+day$)", ""),
)


def on_clock(arguments: list[str], now: datetime) -> list[str]:
    """The arguments of `date`, with `now` in place of the present."""
    for index, word in enumerate(arguments):
        if option := _DATE_OPTION.fullmatch(word):
            end = index + (1 if option["date"] else 2)
            written = option["date"] or " ".join(arguments[index + 1 : end])
            flags = [f"-{flag}" for flag in option["flags"] or ""]
            return [*arguments[:index], *flags, "-d", _absolute(written, now), *arguments[end:]]
    return arguments if "-r" in arguments else ["-d", f"@{now.timestamp():.0f}", *arguments]


def _absolute(written: str, now: datetime) -> str:
    if re.search(r"\d{4}|@", written):
        return written
    import dateparser

    phrase = written.strip().lower()
    side = "past" if phrase.startswith("last") else "future"
    for gnu, plain in _REWORDINGS:
        phrase = re.sub(gnu, plain, phrase)
    settings: Any = {"RELATIVE_BASE": now.replace(tzinfo=None), "PREFER_DATES_FROM": side}
    time = dateparser.parse(phrase, languages=["en"], settings=settings)
    # The shell might understand what we do not, and would then count from the real time.
    return f"@{time.replace(tzinfo=now.tzinfo).timestamp():.0f}" if time else f"?{written}"
