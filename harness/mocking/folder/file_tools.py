"""Read, Write, Edit, Glob and Grep."""

import posixpath
import re
from collections.abc import Iterator
from time import monotonic
from typing import Any

from harness.core.folder import below
from harness.core.text import clip, plural
from harness.mocking import ToolError
from harness.mocking.folder.globs import glob_as_regex
from harness.mocking.folder.tree import Tree

MAX_ANSWER_CHARACTERS = 30_000
MAX_READ_CHARACTERS = 100_000
SEARCH_SECONDS = 5.0
_LINES = _LINE_LENGTH = 2000


class FileTools:
    """One call's work on a tree. Each tool takes the call's parameters, and gives its answer."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.read_paths: list[str] = []
        self._deadline = monotonic() + SEARCH_SECONDS

    def answer(self, tool: str, params: dict[str, Any]) -> str:
        tools = {"Read": self._read, "Write": self._write, "Edit": self._edit}
        try:
            return (tools | {"Glob": self._glob, "Grep": self._grep})[tool](params)
        except TimeoutError:
            raise ToolError("The search took too long. Use a simpler pattern.") from None
        except UnicodeError:
            raise ToolError("This is not a usable file name.") from None

    def _text(self, path: str) -> str:
        file = self._tree.get(path)
        if self._tree.is_folder(path):
            raise ToolError(f"{path} is a directory. List it with Glob.")
        if file is None:
            raise ToolError(f"File does not exist: {path}")
        if file.text is None:
            raise ToolError(f"{path} is a binary file of {plural(len(file.data), 'byte')}.")
        self.read_paths.append(path)
        return file.text

    def _read(self, params: dict[str, Any]) -> str:
        text = self._text(self._tree.resolve(params["file_path"]))
        lines, first = _lines(text), max(int(params.get("offset", 1)), 1)
        if first > len(lines):
            return f"(The file has {plural(len(lines), 'line')}.)"
        shown, size = [], 0
        chosen = lines[first - 1 :][: int(params.get("limit") or _LINES)]
        for number, line in enumerate(chosen, first):
            shown.append(f"{number}\t{cut(line, MAX_READ_CHARACTERS)}")
            if (size := size + len(shown[-1])) > MAX_READ_CHARACTERS:
                break
        if (following := first + len(shown)) <= len(lines):
            shown.append(f"(Of {len(lines)} lines. Go on with offset {following}.)")
        return "\n".join(shown)

    def _write(self, params: dict[str, Any]) -> str:
        self._tree.write(path := self._tree.resolve(params["file_path"]), params["content"])
        return f"Wrote {path}"

    def _edit(self, params: dict[str, Any]) -> str:
        path = self._tree.resolve(params["file_path"])
        old, new = params["old_string"], params["new_string"]
        text = self._text(path) if old or self._tree.get(path) else ""
        if old == new or (text and not old):
            raise ToolError("old_string must be text from the file, and differ from new_string.")
        if old not in text and "\r\n" in text:
            # Read shows no carriage returns.
            old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
        if old not in text:
            raise ToolError(f"old_string was not found in {path}.")
        if (count := text.count(old)) > 1 and not params.get("replace_all"):
            raise ToolError(f"old_string occurs {count} times. Add context, or set replace_all.")
        self._tree.check_room(len(text) + count * (len(new) - len(old)))
        self._tree.write(path, text.replace(old, new))
        return f"Edited {path}"

    def _files(self, folder: str, pattern: str) -> list[str]:
        if not self._tree.is_folder(folder):
            raise ToolError(f"Directory does not exist: {folder}")
        wanted = _compile(glob_as_regex(posixpath.normpath(posixpath.join(folder, pattern))))
        files = below(self._tree.skill | self._tree.own, "/")
        paths = sorted(f"/{path}" for path, file in files.items() if not file.is_folder)
        return [path for path in paths if wanted.fullmatch(path, timeout=self._seconds_left)]

    @property
    def _seconds_left(self) -> float:
        return max(self._deadline - monotonic(), 0.001)

    def _glob(self, params: dict[str, Any]) -> str:
        found = self._files(self._tree.resolve(params.get("path") or "."), params["pattern"])
        return cut("\n".join(found)) or "No files found"

    def _grep(self, params: dict[str, Any]) -> str:
        top, names = self._tree.resolve(params.get("path") or "."), params.get("glob") or "*"
        is_file = self._tree.get(top) and not self._tree.is_folder(top)
        paths = [top] if is_file else self._files(top, names if "/" in names else f"**/{names}")
        flags = "(?mi)" if params.get("-i") else "(?m)"
        pattern = _compile(flags + ("(?s)" if params.get("multiline") else "") + params["pattern"])
        rows: list[tuple[str, str]] = []
        for path in paths:
            if (file := self._tree.get(path)) and file.text:
                rows += ((path, row) for row in self._rows(path, file.text, pattern, params))
        rows = rows[: int(params.get("head_limit") or len(rows))]
        if params.get("output_mode") == "content":
            self.read_paths += dict(rows)
        return cut("\n".join(row for _, row in rows)) or "No matches found"

    def _rows(self, path: str, text: str, pattern: Any, params: dict[str, Any]) -> Iterator[str]:
        lines = _lines(text)
        if params.get("multiline"):
            spans = (match.span() for match in pattern.finditer(text, timeout=self._seconds_left))
            bounds = (
                (text.count("\n", 0, a), text.count("\n", 0, max(a, b - 1))) for a, b in spans
            )
            hits = {index for first, last in bounds for index in range(first, last + 1)}
        else:
            found = (pattern.search(line, timeout=self._seconds_left) for line in lines)
            hits = {index for index, match in enumerate(found) if match}
        if (mode := params.get("output_mode")) != "content":
            yield from [f"{path}:{len(hits)}" if mode == "count" else path] if hits else []
            return
        before, after = (int(params.get(key, params.get("-C", 0))) for key in ("-B", "-A"))
        end = 0
        for hit in sorted(hits):
            start, end = max(hit - before, end), min(hit + after + 1, len(lines))
            for index in range(start, end):
                mark = ":" if index in hits else "-"
                yield f"{path}{mark}{index + 1}{mark}{clip(lines[index], _LINE_LENGTH)}"


def cut(text: str, limit: int = MAX_ANSWER_CHARACTERS) -> str:
    """The text, with its middle left out where it would flood the conversation."""
    if len(text) <= limit:
        return text
    gap = f"\n… {len(text) - limit:,} characters left out …\n"
    return text[: limit // 2] + gap + text[-limit // 2 :]


def _lines(text: str) -> list[str]:
    return re.split(r"\r?\n", text.removesuffix("\n").removesuffix("\r")) if text else []


def _compile(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ToolError(f"The pattern is not valid: {error}") from None
