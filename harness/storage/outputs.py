"""One trial's outputs folder: written as things happen, and read back as a Trace."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from harness.core.disk import write_folder
from harness.core.errors import HarnessError
from harness.core.files import StrPath, encode, first_error, read_text, to_json, write_atomically
from harness.core.folder import with_written
from harness.core.lazy_regex import lazy_regex
from harness.core.secrets import KeyDigest
from harness.core.text import display_path
from harness.core.trace import (
    Ending,
    Message,
    Reply,
    Snapshot,
    ToolAnswer,
    ToolCall,
    Trace,
    TranscriptRecord,
)
from harness.storage import call_log, jsonl
from harness.storage.format1 import OLD_KEY, upgrade_answer

if TYPE_CHECKING:
    from jsonlines import Writer

CALLS = "tool_calls.jsonl"
RESPONSE = "response.txt"
TRANSCRIPT = "transcript.jsonl"
SNAPSHOT = "state.json"
FINGERPRINT = "fingerprint.json"
REUSED = "reused.json"
FILES = "files"
_LOCK = ".lock"
# What an outputs folder holds that the trial did not write.
OWN_FILES = (CALLS, RESPONSE, TRANSCRIPT, SNAPSHOT, FINGERPRINT, REUSED, _LOCK)
_KEY_DIGESTS = ".keys/digests.json"

_LIKE_A_LOG = lazy_regex(r"tool[-_ ]?calls?\.(?:jsonl?|ndjson|log|txt)", re.I)
_MENDS = {
    CALLS: 'Each line is {"tool": "name", "params": {…}}.',
    TRANSCRIPT: f"If another program wrote this file, rename it: {CALLS} and {RESPONSE} are then "
    "graded alone. Or read it with `harness import`.",
}

T = TypeVar("T")


class Outputs:
    """The files of one trial: its transcript, call log, response, snapshot and fingerprint."""

    def __init__(self, folder: StrPath) -> None:
        # Plain strings: at 10,000 trials, pathlib costs more than reading the files does.
        self.folder = os.fspath(folder)
        self._open_logs: dict[str, Writer] = {}
        self._to_close: ExitStack | None = None
        self._characters_read = 0

    def _path(self, name: str) -> str:
        return f"{self.folder}{os.sep}{name}"

    def _text(self, name: str) -> str:
        text = read_text(self._path(name))
        self._characters_read += len(text)
        return text

    def create(self) -> bool:
        """Make the folder. False where it was there already."""
        try:
            os.makedirs(self.folder)
        except FileExistsError:
            return False
        return True

    def lock(self) -> AbstractContextManager[object]:
        """A lock on the folder, for another agent's calls, which may overlap."""
        from filelock import FileLock

        return FileLock(self._path(_LOCK))

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Keep the logs open in this block: opening one for each line costs more than the write."""
        self._to_close = ExitStack()
        try:
            yield
        finally:
            self._close_logs()
            self._to_close = None

    @contextmanager
    def guarding(self, digests: list[KeyDigest]) -> Iterator[None]:
        """Share these digests of keys with the processes that log calls here, to redact by."""
        from harness.workers import reaper

        folder = Path(self._path(_KEY_DIGESTS)).parent
        reaper.watch(str(folder))
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            write_atomically(Path(self._path(_KEY_DIGESTS)), to_json({"digests": digests}))
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            reaper.forget(str(folder))

    def read_key_digests(self) -> list[KeyDigest]:
        return [tuple(one) for one in self._read_object(_KEY_DIGESTS).get("digests", ())]

    def _close_logs(self) -> None:
        self._open_logs = {}
        if self._to_close:
            self._to_close.close()

    def _append(self, name: str, lines: Iterable[Any]) -> None:
        if not self._to_close:
            jsonl.append(self._path(name), lines)
            return
        # The transcript comes first, as a call log on its own would read as a finished trial.
        for log in () if self._open_logs else (TRANSCRIPT, CALLS):
            self._open_logs[log] = self._to_close.enter_context(jsonl.appending(self._path(log)))
        self._open_logs[name].write_all(lines)

    def log_calls(self, *calls: ToolCall) -> None:
        self._append(CALLS, [call.model_dump(exclude_unset=True) for call in calls])

    def record(self, *records: Message | Ending) -> None:
        """The transcript is written first: the call log can be made again from it."""
        self._append(TRANSCRIPT, map(_as_line, records))
        if calls := _logged(records):
            self.log_calls(*calls)

    def save_snapshot(self, snapshot: Snapshot) -> None:
        write_atomically(Path(self._path(SNAPSHOT)), to_json(snapshot))

    def save_fingerprint(self, fingerprint: Mapping[str, str]) -> None:
        with open(self._path(FINGERPRINT), "wb", buffering=0) as file:
            file.write(json.dumps(fingerprint).encode())

    def read_fingerprint(self) -> dict[str, str]:
        """Empty where the trial has none."""
        return self._read_object(FINGERPRINT)

    def mark_reused(self, run: str) -> None:
        write_atomically(Path(self._path(REUSED)), to_json({"run": run}))

    def reused_from(self) -> str | None:
        """The run that played this trial, where its own run only took it over."""
        run = self._read_object(REUSED).get("run")
        return run if isinstance(run, str) else None

    def size(self) -> int:
        """The transcript's size in bytes, which grows when another process adds a call."""
        return os.path.getsize(path) if os.path.exists(path := self._path(TRANSCRIPT)) else 0

    def save_response(self, response: str) -> None:
        with open(self._path(RESPONSE), "wb") as file:
            file.write(encode(response))

    def finish(self, ending: Ending, response: str | None, snapshot: Snapshot | None) -> None:
        """The ending goes last, so a trial that has one is whole."""
        # A trial that made no call still gets its log.
        self.log_calls()
        if response is not None:
            self.save_response(response)
        if snapshot and (snapshot["state"] or snapshot["unfired"]):
            self.save_snapshot(snapshot)
        _save_files(self.folder, snapshot)
        self.record(ending)

    def saved(self) -> tuple[list[Message], Ending | None]:
        """The transcript as far as it is whole: a crash may have cut its last line short."""
        path = self._path(TRANSCRIPT)
        if not os.path.exists(path):
            return [], None
        data = Path(path).read_bytes()
        whole_lines = data[: data.rfind(b"\n") + 1].decode()
        return _parse_transcript(whole_lines, path)

    def rewind(self, messages: list[Message]) -> None:
        """Make the folder hold just these messages, for an unfinished trial to go on from."""
        self._close_logs()
        lines = "".join(to_json(_as_line(message)) + "\n" for message in messages)
        write_atomically(Path(self._path(TRANSCRIPT)), lines)
        for name in (CALLS, RESPONSE, SNAPSHOT, REUSED):
            with suppress(FileNotFoundError):
                os.remove(self._path(name))
        self.log_calls(*_logged(messages))

    def read_calls(self) -> list[ToolCall]:
        calls = _validated(self._text(CALLS), self._path(CALLS), call_log.tool_call)
        call_log.count_turns_from_one(calls)
        return calls

    def read_snapshot(self) -> Snapshot | None:
        """None where there is no such file, or where state.json is some other program's."""
        match self._read_object(SNAPSHOT):
            case {"state": dict(), "calls": dict(), "ids": dict(), "unfired": list()} as snapshot:
                return snapshot
        return None

    def _read_object(self, name: str) -> dict[str, Any]:
        with suppress(HarnessError, ValueError, RecursionError):
            if isinstance(saved := json.loads(self._text(name)), dict):
                return saved
        return {}

    def read(self) -> Trace:
        """Never raises: a folder that cannot be trusted gives a trace that ends in an error."""
        try:
            return self._read(self._names())
        except HarnessError as error:
            return Trace(ending=Ending(outcome="error", reason=str(error)))

    def _names(self) -> list[str]:
        try:
            return os.listdir(self.folder)
        except FileNotFoundError:
            return []
        except OSError as error:
            what = f"cannot be read ({error.strerror})."
            raise HarnessError(what, where=display_path(self.folder)) from None

    def _read(self, names: list[str]) -> Trace:
        if CALLS not in names:
            _refuse_misplaced_log(self.folder, names)
        messages: list[Message] = []
        ending: Ending | None = _COMPLETED
        if TRANSCRIPT in names:
            messages, ending = _parse_transcript(self._text(TRANSCRIPT), self._path(TRANSCRIPT))
        answers = [message for message in messages if isinstance(message, ToolAnswer)]
        if messages and len(answers) == len(messages):
            # Another agent's calls. We never see its messages, nor its end.
            messages, ending = [], ending or _COMPLETED
        if CALLS not in names and RESPONSE not in names and ending is _COMPLETED:
            ending = NEVER_RAN
        elif CALLS not in names and ending and ending.outcome != "error" and TRANSCRIPT in names:
            ending = _LOG_LOST if answers or RESPONSE not in names else ending
        snapshot = self.read_snapshot() if SNAPSHOT in names else None
        return Trace(
            calls=self.read_calls() if CALLS in names else [],
            response=self._text(RESPONSE) if RESPONSE in names else None,
            messages=messages,
            ending=ending or _UNFINISHED,
            state=snapshot["state"] if snapshot else None,
            unfired=snapshot["unfired"] if snapshot else [],
            answers=answers,
            reused_from=self.reused_from() if REUSED in names else None,
            size=self._characters_read,
        )


def _error(reason: str) -> Ending:
    return Ending.model_construct(outcome="error", reason=reason)


NEVER_RAN = _error(f"the trial never ran: it has no {CALLS} and no {RESPONSE}")
_UNFINISHED = _error(f"the trial did not finish: {TRANSCRIPT} has no closing record")
_LOG_LOST = _error(f"{CALLS} is missing, though the trial has a transcript")
_COMPLETED = Ending.model_construct()


def _as_line(record: Message | Ending) -> dict[str, Any]:
    return {"type": record.type} | record.model_dump(exclude_unset=True)


def _save_files(outputs: str, snapshot: Snapshot | None) -> None:
    """Copy out what was written in the working folder. Grading goes by the transcript."""
    if not snapshot or "written" not in snapshot:
        return
    folder = Path(outputs, FILES)
    shutil.rmtree(folder, ignore_errors=True)
    if files := with_written({}, snapshot["written"]):
        # Nothing that a model wrote is left ready to run: not even a repository's configuration.
        inert = {
            path: file.model_copy(update={"executable": False})
            for path, file in files.items()
            if ".git" not in path.casefold().split("/")
        }
        write_folder(inert, folder)


def _refuse_misplaced_log(folder: str, names: list[str]) -> None:
    """A log under another name, or beside the folder, must not be read as "no calls"."""
    strays = [os.path.join(folder, name) for name in names if _LIKE_A_LOG.match(name)]
    beside = os.path.join(os.path.dirname(folder), CALLS)
    if stray := next(filter(os.path.exists, [*sorted(strays), beside]), None):
        raise HarnessError(
            "this looks like the trial's call log, but is not where one is read from.",
            where=display_path(stray),
            mend=f"Move it to outputs/{CALLS}.",
        )


@cache
def _transcript_record() -> TypeAdapter[Message | Ending]:
    return TypeAdapter(TranscriptRecord)


def _logged(records: Iterable[Message | Ending]) -> list[ToolCall]:
    return [call for record in records if isinstance(record, ToolAnswer) for call in record.logged]


def _validated(text: str, path: str, validate: Callable[[Any], T]) -> list[T]:
    records = []
    for start, value in jsonl.parse(text, path):
        try:
            records.append(validate(value))
        except ValidationError as error:
            detail = first_error(error) if isinstance(value, dict) else "it is not an object"
            raise HarnessError(
                f"this line is not of the expected shape ({detail}).",
                where=f"{display_path(path)}:{jsonl.line_numbers(text, [start])[0]}",
                mend=_MENDS[os.path.basename(path)],
            ) from None
    return records


def _parse_transcript(text: str, path: str) -> tuple[list[Message], Ending | None]:
    validate = _transcript_record().validator.validate_python
    read = (lambda line: validate(upgrade_answer(line))) if OLD_KEY in text else validate
    messages, ending = [], None
    for record in _validated(text, path, read):
        is_ending = type(record) is Ending
        if not is_ending:
            messages.append(record)
        # Another agent may go on calling after a mock has crashed, so an error counts anywhere.
        if not (ending and ending.outcome == "error"):
            ending = record if is_ending else None
    return messages, ending


class SavedReply:
    """A model's reply to one question, so that it is paid for once. `key` is all that shapes it."""

    def __init__(self, folder: Path, key: str) -> None:
        self._outputs = Outputs(folder / sha256(encode(key)).hexdigest()[:16])

    def read(self) -> Reply | None:
        return next((one for one in self._outputs.saved()[0] if isinstance(one, Reply)), None)

    def write(self, *messages: Message) -> None:
        self._outputs.create()
        self._outputs.rewind(list(messages))
