"""batches.jsonl: the batches that a run has sent, so that none is paid for twice."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import Field

from harness.core.record import Record
from harness.storage import jsonl


class SentBatch(Record):
    """One batch. It is logged just before it is sent, and its id once the API gives one."""

    # Ours, to tie a batch's lines together.
    name: str
    model: str
    sent: datetime
    # By a request's id, the digest of its trial and its content.
    requests: dict[str, str]
    id: str | None = None
    # The requests whose results are of no further use.
    closed: set[str] = Field(default_factory=set)


class BatchLog:
    """A run's log of batches. It is only appended to, so that a kill loses nothing."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "batches.jsonl"

    def read(self) -> list[SentBatch]:
        batches: dict[str, SentBatch] = {}
        for line in jsonl.lines(self.path):
            # A crash may have cut a line short, in which case what it announced never happened.
            with suppress(ValueError, KeyError):
                match json.loads(line):
                    case {"requests": _} as whole:
                        batches[whole["name"]] = SentBatch.model_validate(whole)
                    case {"name": name, "id": str(id)}:
                        batches[name].id = id
                    case {"name": name, "closed": list(ids)}:
                        batches[name].closed.update(ids)
        return list(batches.values())

    @property
    def has_batches(self) -> bool:
        """Whether any was made, or may have been: one that was refused is closed with no id."""
        return any(batch.id or batch.requests.keys() - batch.closed for batch in self.read())

    def add(self, batch: SentBatch) -> None:
        self._append(batch.model_dump_json(exclude_defaults=True), is_durable=True)

    def set_id(self, batch: SentBatch, id: str) -> None:
        self._append(json.dumps({"name": batch.name, "id": id}), is_durable=True)
        batch.id = id

    def close(self, batch: SentBatch, *ids: str) -> None:
        self._append(json.dumps({"name": batch.name, "closed": ids}), is_durable=False)
        batch.closed.update(ids)

    def _append(self, line: str, *, is_durable: bool) -> None:
        with jsonl.open_for_appending(self.path) as file:
            file.write(line.encode() + b"\n")
            if is_durable:
                file.flush()
                os.fsync(file.fileno())
