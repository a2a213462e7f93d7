"""Text and JSON, to and from files, with errors that name the place."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from io import FileIO, TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.core.errors import HarnessError
from harness.core.text import display_path

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_FILE_BYTES = 256 * 2**20
_SMALL_FILE_BYTES = 2**16
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)

StrPath = str | Path


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    """A Unicode file's text, without its BOM and with plain newlines."""
    try:
        data = _read_bytes(path, limit)
        text = data.decode(json.detect_encoding(data))
        return text.replace("\r\n", "\n") if "\r" in text else text
    except OSError as error:
        raise HarnessError(f"cannot be read ({error.strerror}).", where=Path(path)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise not_utf8(error.object[error.start], path, line) from None


def _read_bytes(path: StrPath, limit: int) -> bytes:
    # Most files are small, and are read in less time than it takes to ask their size.
    file = os.open(path, _READ_FLAGS)
    try:
        start = os.read(file, min(limit, _SMALL_FILE_BYTES))
        if not (more := os.read(file, 1)):
            return start
        if os.fstat(file).st_size > limit:
            raise HarnessError(
                f"the file is larger than the limit of {limit // 2**20} MB.",
                where=display_path(path),
                mend="Split it into smaller files.",
            )
        return b"".join((start, more, FileIO(file, closefd=False).read()))
    finally:
        os.close(file)


def not_utf8(byte: int, path: StrPath, line: int) -> HarnessError:
    """The error for a byte that is no part of any character."""
    return HarnessError(
        f"the file is not UTF-8 (byte 0x{byte:02x}).",
        where=f"{display_path(path)}:{line}",
        mend="Save it again with the encoding UTF-8.",
    )


def read_lines(path: StrPath) -> Iterator[str]:
    """A Unicode file's lines, without their ends. A byte that is no text is a lone surrogate."""
    try:
        with open(path, "rb") as file:
            encoding = json.detect_encoding(file.peek(4))
            text = TextIOWrapper(file, encoding, "surrogateescape")
            yield from (line.removesuffix("\n") for line in text)
    except (OSError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else f"it is not {encoding}"
        raise HarnessError(f"cannot be read ({why}).", where=Path(path)) from None


def encode(text: str) -> bytes:
    """UTF-8, with half an emoji kept as the escape that JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON text in which characters beyond ASCII stay readable."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def write_atomically(path: Path, *parts: str | bytes) -> None:
    """Replace a file in one step, so that no reader and no crash ever finds half of it."""
    with _draft_of(path) as draft:
        with draft.open("wb") as file:
            file.writelines(encode(part) if isinstance(part, str) else part for part in parts)
        draft.replace(path)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: str | bytes) -> None:
    """Replace a person's own file. Its links, owner, mode and extended attributes stay."""
    from shutil import copystat

    target, data = path.resolve(), encode(content) if isinstance(content, str) else content
    if not target.exists():
        return write_atomically(target, data)
    old = target.stat()
    # A new file can't take over hard links, nor an owner that we may not give it.
    if old.st_nlink == 1:
        with suppress(PermissionError), _draft_of(target) as draft:
            with draft.open("wb") as file:
                if hasattr(os, "chown"):
                    os.chown(draft, old.st_uid, old.st_gid)
                copystat(target, draft)
                file.write(data)
            os.utime(draft)
            return os.replace(draft, target)
    return _overwrite(target, data, old.st_size)


def _overwrite(path: Path, data: bytes, old_size: int) -> None:
    try:
        # The file grows first, so that a full disk leaves the old text whole.
        with path.open("ab") as file:
            file.write(data[old_size:])
    except OSError:
        os.truncate(path, old_size)
        raise
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()


def first_error(error: "ValidationError") -> str:
    """The first thing that pydantic refused, as `place: message`."""
    first = error.errors(include_url=False)[0]
    place = ".".join(str(part) for part in first["loc"])
    return f"{place}: {first['msg']}" if place else first["msg"]


def relative_path(path: Path, start: Path) -> str:
    """The way from `start` to `path`, with forward slashes; absolute if on another drive."""
    whole, base = path.resolve(), start.resolve()
    return Path(os.path.relpath(whole, base) if whole.drive == base.drive else whole).as_posix()


def digest(value: Any) -> str:
    """A short hash of a JSON value."""
    return sha256(json.dumps(value).encode()).hexdigest()[:16]


class OwnedFile:
    """A user's file as it was when work began, so that their later edits can be noticed."""

    def __init__(self, path: Path) -> None:
        self._target = path.resolve()
        self.content = self._target.read_bytes()
        self.encoding = json.detect_encoding(self.content)
        # With its own line endings, unlike read_text's.
        self.text = self.content.decode(self.encoding)

    def has_changed(self) -> bool:
        return not self._target.is_file() or self._target.read_bytes() != self.content
