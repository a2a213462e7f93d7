"""Text from users and models, made safe to print."""

import os
import shlex
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from harness.core.lazy_regex import lazy_regex

# Control codes, the marks that reorder text, and lone surrogates; newline and tab are harmless.
_UNPRINTABLE = lazy_regex("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# What no line break may part: a command that stands alone or in backticks, an option and its
# placeholder, or a word.
_UNBROKEN = lazy_regex(
    r"(?:^\s*|(?<=: ))harness [a-z]+\b(?![^`]*\.$).*|\S*`[^`]{1,60}`\S*|--[a-z-]+ [A-Z]{2}\S*|\S+"
)
WIDEST_PROSE = 100


def printable(text: str) -> str:
    """The text with whatever could control a terminal written as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_surrogates(text: str) -> str:
    """The text with half an emoji as an escape, which UTF-8, YAML and MCP cannot otherwise hold."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with `change` applied to each of its strings and keys."""
    if isinstance(value, dict):
        return {change(key): map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def storable(value: Any) -> Any:
    """A JSON value with `escape_surrogates` applied throughout."""
    return map_strings(value, escape_surrogates)


def with_line_endings(text: str, like: str) -> str:
    """Text that has plain newlines, with the line endings that most of `like` has."""
    return text.replace("\n", "\r\n") if like.count("\r\n") * 2 > like.count("\n") else text


def plural(count: int, noun: str) -> str:
    """`1 case` or `1,200 cases`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_names(names: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, with a count for those past `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def unused_name(name: str, taken: Container[str], separator: str = "_") -> str:
    """The name, or where it is taken, its first 60 characters with a number."""
    numbered = (f"{name[:60]}{separator}{number}" for number in count(2))
    return next(one for one in chain([name], numbered) if one not in taken)


def command_line(words: list[str]) -> str:
    """A command that can be pasted into this system's shell."""
    if os.name == "nt":
        from subprocess import list2cmdline

        return list2cmdline(words)
    return shlex.join(words)


def line_spans(
    line: str, width: int, hang: int = 0, measure: Callable[[str], int] = len
) -> Iterator[tuple[int, int]]:
    """Where each part of a wrapped line starts and ends. Later parts have `hang` less room.

    A word or a command that is too long gets a part to itself.
    """
    start = end = 0
    for word in _UNBROKEN.finditer(line):
        if end and measure(line[start : word.end()]) > width - (hang if start else 0):
            yield start, end
            start = word.start()
        end = word.end()
    yield start, end


def wrap(text: str, width: int, hang: int = 0) -> str:
    """Each line wrapped between words. Its later parts keep its indent, and `hang` more."""
    lines = []
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip(" ")) + hang
        parts = (line[start:end] for start, end in line_spans(line, width, indent))
        lines.append(line if len(line) <= width else f"\n{' ' * indent}".join(parts))
    return "\n".join(lines)


def clip(text: str, limit: int = 120) -> str:
    """The text cut to at most `limit` characters, with … where it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def display_path(path: str | Path) -> str:
    """A path as a message shows it: from the current folder where it is below that."""
    whole, here = Path(path).absolute(), Path.cwd()
    return str(whole.relative_to(here) if whole.is_relative_to(here) else whole)
