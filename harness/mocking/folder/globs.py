"""Patterns for paths."""

import re
from collections.abc import Iterable

_GLOB_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def glob_as_regex(pattern: str) -> str:
    """`*` and `?` stay within a name, `**` crosses folders, and `{a,b}` is either."""

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if len(part) > 2 and part[0] == "{":
            return f"(?:{'|'.join(map(glob_as_regex, part[1:-1].split(',')))})"
        if len(part) > 2 and part[0] == "[":
            return part.replace("[!", "[^", 1)
        return _GLOB_PARTS.get(part) or re.escape(part)

    return re.sub(r"(?s)\*\*/?|\{[^{}]+\}|\[[^\]/]+\]|.", translate, pattern)


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    """The paths that fit a suite's pattern. Brackets are plain there, as in app/[id]/page.tsx."""
    wanted = re.compile(glob_as_regex(pattern.replace("[", "\0")).replace("\0", r"\["))
    return [path for path in paths if wanted.fullmatch(path)]
