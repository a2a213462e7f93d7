"""JSON Lines: appended a line at a time, and read with the line of any error."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from harness.core.errors import HarnessError
from harness.core.files import StrPath, encode
from harness.core.lazy_regex import lazy_regex
from harness.core.text import display_path

if TYPE_CHECKING:
    from jsonlines import Writer

_NEXT_VALUE = lazy_regex(r"[^\s\ufeff]")
_decoder = json.JSONDecoder()
_encoder = json.JSONEncoder(ensure_ascii=False)


@contextmanager
def appending(path: StrPath) -> Iterator["Writer"]:
    """Each line is handed to the system as it is written, so a killed process loses none."""
    from jsonlines import Writer

    with open(path, "ab") as file:
        yield Writer(file, dumps=lambda line: encode(_encoder.encode(line)), flush=True)


def append(path: StrPath, records: Iterable[Any]) -> None:
    """Add a line for each record, making the file if there is none."""
    with appending(path) as writer:
        writer.write_all(records)


def parse(text: str, path: StrPath) -> Iterator[tuple[int, Any]]:
    """Each value with the position that it starts at. A value may be printed over several lines."""
    position = 0
    search, decode = _NEXT_VALUE.search, _decoder.raw_decode
    while found := search(text, position):
        start = found.start()
        try:
            value, position = decode(text, start)
        except (ValueError, RecursionError) as error:
            # Only a JSONDecodeError has a `msg`.
            detail = getattr(error, "msg", "too deep or too long").removesuffix(" at")
            raise HarnessError(
                f"this line is not valid JSON ({detail}).",
                where=f"{display_path(path)}:{line_numbers(text, [start])[0]}",
                mend="Mend or remove the line: each is one JSON object.",
            ) from None
        yield start, value


def line_numbers(text: str, positions: Iterable[int]) -> list[int]:
    """The line of each of these positions, which must be in order."""
    steps = (text.count("\n", *span) for span in pairwise([0, *positions]))
    return [1 + before for before in accumulate(steps)]


def open_for_appending(path: Path) -> BinaryIO:
    """A log, ready for a new line even where a crash cut the last one short."""
    file = path.open("a+b")
    file.seek(max(file.tell() - 1, 0))
    if file.read(1) not in (b"", b"\n"):
        file.write(b"\n")
    return file


def lines(path: Path) -> list[bytes]:
    """A log's lines, if it exists. They are bytes, as a crash may have cut a character in two."""
    return path.read_bytes().split(b"\n") if path.is_file() else []
