"""Other programs' files as JSON values, each with its place for messages."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.core.errors import HarnessError
from harness.core.files import first_error, read_text
from harness.core.text import display_path
from harness.core.trace import UNREADABLE, Reply
from harness.storage import jsonl

Located = tuple[str, Any]

TEXT_PARTS = ("text", "input_text", "output_text")

_EVENT_STREAM = re.compile(r"\s*(event|data|id|retry)?:")
_MEND = "Check that FORMAT is the right one for this file: `harness import --help` lists them."


class Stream(list[Located]):
    """The data of each server-sent event of one response."""


def documents(path: Path) -> list[Located]:
    """The one value of a JSON file or an event stream, or each value of a JSON Lines file."""
    return _documents(read_text(path), path)


def salvaged(path: Path) -> list[Located]:
    """As `documents`, with a HarnessError in the place of each line or file that is not JSON."""
    text, name = read_text(path), display_path(path)
    try:
        return _documents(text, path)
    except HarnessError as error:
        lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        found = [(f"{name}:{number}", decoded(line)) for number, line in lines]
        is_json_lines = any(not isinstance(value, str) for _, value in found[:2])
        if not is_json_lines or lines[0][1] in ("[", "{"):
            return [(name, error)]
    what, mend = "this line is not valid JSON.", "Mend it there, or export the file again."
    return [
        (where, HarnessError(what, where=where, mend=mend) if isinstance(value, str) else value)
        for where, value in found
    ]


def _documents(text: str, path: Path) -> list[Located]:
    name = display_path(path)
    if _EVENT_STREAM.match(text):
        # Other lines are blanked, not dropped, so that line numbers hold.
        data = re.sub(r"(?m)^(data: ?\[DONE\].*|data:|.+)", "", text.replace("\r", "\n"))
        return [(name, Stream((f"{name}:{line}", event) for line, event in _values(data, path)))]
    values = _values(text, path)
    if not values:
        raise HarnessError("the file is empty.", where=name, mend="Leave it out.")
    return [(f"{name}:{line}" if len(values) > 1 else name, value) for line, value in values]


def records(path: Path) -> list[Located]:
    """The objects of a JSON Lines file, or of a file that holds them as one list."""
    return unlisted(documents(path))


def unlisted(found: list[Located]) -> list[Located]:
    """A file's documents, or the items of the one list that it holds."""
    where, first = found[0]
    return numbered(where, "item", first) if len(found) == 1 and type(first) is list else found


def _values(text: str, path: Path) -> list[tuple[int, Any]]:
    try:
        return list(jsonl.parse(text, path))
    except HarnessError as error:
        if not isinstance(cause := error.__context__, json.JSONDecodeError):
            raise
        raise HarnessError(
            f"this is not valid JSON ({cause.msg}).",
            where=f"{display_path(path)}:{cause.lineno}:{cause.colno}",
            mend="Mend it there, or export the file again.",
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
