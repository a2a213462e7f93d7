"""judgements.jsonl: a judge's verdicts, kept so that grading again is free."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from harness.core.files import encode, to_json
from harness.core.record import Record
from harness.core.results import Verdict
from harness.storage import jsonl

JUDGEMENTS = "judgements.jsonl"


class Judgement(Record):
    """One line of the file: a verdict, and the model that gave it."""

    # A digest of the rubric, the trace and the model.
    key: str
    model: str
    verdict: Verdict


class Judgements:
    """A run's saved verdicts, by key. New ones are appended as they come."""

    def __init__(self, run: Path, *shards: Path) -> None:
        """The verdicts of the run's other `shards` are read too."""
        self._path = run / JUDGEMENTS
        self.verdicts: dict[str, Verdict] = {}
        # The judge that was used last.
        self.model: str | None = None
        paths = (folder / JUDGEMENTS for folder in (*shards, run))
        for line in (line for path in paths for line in jsonl.lines(path)):
            # A line that a crash cut short only costs asking again.
            with suppress(ValidationError):
                judgement = Judgement.model_validate_json(line)
                self.verdicts[judgement.key] = judgement.verdict
                self.model = judgement.model

    def add(self, judgement: Judgement) -> None:
        """An error is not kept, so that the next grading asks again."""
        self.verdicts[judgement.key] = judgement.verdict
        if judgement.verdict.status != "error":
            with jsonl.open_for_appending(self._path) as file:
                file.write(encode(to_json(judgement.model_dump()) + "\n"))
