"""ledger.jsonl: every request that a run or an experiment may have been billed for."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from harness.core.files import write_atomically
from harness.core.spending import Expense
from harness.storage.jsonl import open_for_appending


class Ledger:
    """A folder's ledger. It is only appended to, so that a kill loses nothing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / "ledger.jsonl"
        self._file: BinaryIO | None = None

    def read(self) -> Iterator[Expense]:
        """Each request once: its final line, or its reservation if it has none."""
        if not self.path.is_file():
            return
        unsettled: dict[str, Expense] = {}
        with self.path.open("rb") as lines:
            for line in lines:
                try:
                    expense = Expense.model_validate_json(line)
                except ValidationError:
                    # Where a crash cut a line short, the reservation before it stands.
                    continue
                if expense.id and expense.most:
                    unsettled[expense.id] = expense
                else:
                    unsettled.pop(expense.id or "", None)
                    yield expense
        yield from unsettled.values()

    def start_with(self, earlier: Iterable[Expense]) -> None:
        """For a folder that was begun with no ledger. `earlier` is not read if it has one."""
        if not self.path.exists() and (lines := b"".join(map(_line, earlier))):
            write_atomically(self.path, lines)

    def add(self, expense: Expense) -> None:
        """The line is handed to the system at once, and the file stays open until `close`."""
        if self._file is None:
            self._file = open_for_appending(self.path)
        self._file.write(_line(expense))
        self._file.flush()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


def _line(expense: Expense) -> bytes:
    return expense.model_dump_json(exclude_defaults=True).encode() + b"\n"
