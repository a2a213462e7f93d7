"""Other programs' files as JSON values, each with its place for messages."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from harness.core.errors import HarnessError
from harness.core.files import first_error, not_utf8, read_lines, to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.text import display_path
from harness.core.trace import UNREADABLE, Reply
from harness.documents.reading import is_yaml, json_mend, other_format
from harness.importers.damage import DamagedRecordError
from harness.storage import jsonl

Located = tuple[str, Any]
T = TypeVar("T")

TEXT_PARTS = ("text", "input_text", "output_text")

_EVENT_STREAM = lazy_regex(r"\s*(event|data|id|retry)?:")
_UNDECODED = lazy_regex("[\udc80-\udcff]")
_MEND = "Check that FORMAT is the right one for this file: `harness import --help` lists them."


class Stream(list[Located]):
    """The data of each server-sent event of one response."""


def documents(path: Path) -> Iterator[Located]:
    """The one value of a JSON file or an event stream, or each value of a JSON Lines file.

    A DamagedRecordError stands in the place of each line, or of a file, that is not JSON.
    """
    name, found = display_path(path), _numbered_values(path)
    if not (first := list(islice(found, 2))):
        empty = HarnessError("the file is empty.", where=name, mend="Leave it out.")
        first = [(1, DamagedRecordError(empty, ""))]
    for line, value in chain(first, found):
        yield f"{name}:{line}" if len(first) > 1 else name, value


def records(path: Path) -> Iterator[Located]:
    """The objects of a JSON Lines file, or of a file that holds them as lists."""
    for where, value in documents(path):
        yield from numbered(where, "item", value) if type(value) is list else [(where, value)]


def _numbered_values(path: Path) -> Iterator[tuple[int, Any]]:
    """Line by line for as long as that works, so that a large log is never in memory whole."""
    lines = read_lines(path)
    for number, line in enumerate(lines, 1):
        try:
            values = _values(line, path)
        except HarnessError:
            yield from _remaining_values([*[""] * (number - 1), line, *lines], path, number)
            return
        yield from ((number, value) for _, value in values)


def _remaining_values(lines: list[str], path: Path, start: int) -> Iterator[tuple[int, Any]]:
    name, text = display_path(path), "\n".join(lines)
    try:
        if not _EVENT_STREAM.match(text):
            yield from _values(text, path)
            return
        # Other lines are blanked, not dropped, so that line numbers hold.
        events = _values(re.sub(r"(?m)^(data: ?\[DONE\].*|data:|.+)", "", text), path)
        yield start, Stream((f"{name}:{line}", event) for line, event in events)
    except HarnessError as error:
        filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
        has_whole_line = any(
            type(decoded(line)) is not str for _, line in filled[:10] if line[0] in "{["
        )
        if lines[start - 1].strip() in ("[", "{") or not (start > 1 or has_whole_line):
            yield start, DamagedRecordError(error, text)
            return
        for number, line in filled:
            try:
                yield from ((number, value) for _, value in _values(line, path))
            except HarnessError as cause:
                cause.where = f"{name}:{number}"
                yield number, DamagedRecordError(cause, line)


def _values(text: str, path: Path) -> list[tuple[int, Any]]:
    if byte := not text.isascii() and _UNDECODED.search(text):
        raise not_utf8(ord(byte[0]) - 0xDC00, path, text.count("\n", 0, byte.start()) + 1)
    try:
        values = dict(jsonl.parse(text, path))
        return list(zip(jsonl.line_numbers(text, values), values.values(), strict=True))
    except HarnessError as error:
        if not isinstance(cause := error.__context__, json.JSONDecodeError):
            raise
        kind = "YAML" if is_yaml(path) else other_format(path)
        # A log may well be saved as .txt, and then its place is what helps.
        if kind and not text.lstrip().startswith(("{", "[")):
            mend = "Traces are read from JSON, JSON Lines or a stream of server-sent events."
            raise HarnessError(f"this is {kind}.", where=path, mend=mend) from None
        raise HarnessError(
            f"this is not valid JSON ({cause.msg.removesuffix(' at')}).",
            where=f"{display_path(path)}:{cause.lineno}:{cause.colno}",
            mend=json_mend(cause),
        ) from None


def numbered(where: str, noun: str, values: Any) -> list[Located]:
    """Each item of a list with its place, such as `file.json, message 2`."""
    if not isinstance(values, list):
        raise UnknownShapeError(f"expected a list of {noun}s")
    return [(f"{where}, {noun} {number}", value) for number, value in enumerate(values, 1)]


class UnknownShapeError(Exception):
    """Raised inside `reading`, which adds the place."""


@contextmanager
def reading(where: str) -> Iterator[None]:
    """Turn any error from input of the wrong shape into a HarnessError at `where`."""
    try:
        yield
    except UnknownShapeError as error:
        raise HarnessError(f"{error}.", where=where, mend=_MEND) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        what = f"this is not of a shape that can be imported ({_detail(error)})."
        raise HarnessError(what, where=where, mend=_MEND) from None


def or_damaged(where: str, record: Any, read: Callable[[str, Any], T]) -> T | DamagedRecordError:
    """What `read` makes of a record, or else why it cannot."""
    if isinstance(record, DamagedRecordError):
        return record
    try:
        with reading(where):
            return read(where, record)
    except HarnessError as error:
        return as_damaged(error, record)


def as_damaged(error: HarnessError, record: Any) -> DamagedRecordError:
    """A record that is JSON, though of no shape that can be read."""
    if isinstance(record, DamagedRecordError):
        return record
    try:
        return DamagedRecordError(error, to_json(record))
    except (RecursionError, TypeError):
        return DamagedRecordError(error, "")


def _detail(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it has no {error}"
    if isinstance(error, ValidationError):
        return first_error(error)
    if isinstance(error, json.JSONDecodeError):
        return f"the JSON text in it is broken: {error.msg}"
    return str(error) if type(error) is ValueError else "a value has the wrong type"


def decoded(value: Any) -> Any:
    """Text that holds a JSON object or list as that value, so that paths reach into it."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return value


def result_value(content: Any) -> Any:
    """A result without the text blocks that an API wraps it in."""
    if isinstance(content, list) and content and all(map(_is_text_block, content)):
        return "\n".join(block["text"] for block in content)
    return content


def _is_text_block(block: Any) -> bool:
    is_text = isinstance(block, dict) and block.get("type") in TEXT_PARTS
    return is_text and isinstance(block.get("text"), str)


def checked_reply(reply: Reply) -> Reply:
    """A decoded reply as an import keeps it. One with an unknown part is refused."""
    if reply.stop_reason == UNREADABLE:
        raise UnknownShapeError(f"a reply of this format does not have {reply.stop_detail}")
    if not all(call.tool for call in reply.calls):
        raise UnknownShapeError("a call names no tool")
    reply.raw = None
    return reply
