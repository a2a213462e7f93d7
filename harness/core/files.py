"""Text and JSON, to and from files, with errors that name the place."""

import json
import os
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.core.errors import HarnessError
from harness.core.text import display_path

MAX_FILE_BYTES = 256 * 2**20

StrPath = str | Path


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    """A Unicode file's text, without its BOM and with plain newlines."""
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise HarnessError(
                    f"the file is larger than the limit of {limit // 2**20} MB.",
                    where=display_path(path),
                    mend="Split it into smaller files.",
                )
            data = file.read()
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except OSError as error:
        raise HarnessError(f"cannot be read ({error.strerror}).", where=Path(path)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HarnessError(
            f"the file is not UTF-8 (byte 0x{error.object[error.start]:02x}).",
            where=f"{display_path(path)}:{line}",
            mend="Save it again with the encoding UTF-8.",
        ) from None


def encode(text: str) -> bytes:
    """UTF-8, with half an emoji kept as the escape that JSON reads back."""
    return text.encode("utf-8", "backslashreplace")


def to_json(value: Any, indent: int | None = None) -> str:
    """JSON text in which characters beyond ASCII stay readable."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that no reader and no crash ever finds half of it."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(encode(content) if isinstance(content, str) else content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, content: str | bytes) -> None:
    """Replace a person's own file. A link stays a link, and the mode stays."""
    target = path.resolve()
    mode = target.stat().st_mode if target.exists() else None
    write_atomically(target, content)
    if mode is not None:
        target.chmod(mode)


def first_error(error: ValidationError) -> str:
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
