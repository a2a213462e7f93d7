"""What a trial wrote: saved in its outputs folder for people to open, and read back."""

import shutil
from functools import partial
from pathlib import Path

from harness.core.disk import read_folder, write_folder
from harness.core.folder import File, Files
from harness.core.suite import Case, Suite
from harness.core.trace import Snapshot, ToolAnswer, Trace
from harness.core.working_folder import WorkingFolder, with_written
from harness.jsondata.patch import patched

FILES = "files"
# Ours, in any outputs folder.
_RECORDS = (
    *("tool_calls.jsonl", "response.txt", "transcript.jsonl"),
    *("state.json", "fingerprint.json", "reused.json", ".lock"),
)


def save_files(outputs: str, snapshot: Snapshot | None) -> None:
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


def working_folder(trace: Trace, suite: Suite | None, case: Case, outputs: str) -> WorkingFolder:
    """From the transcript if it had built-in tools, else from `outputs`. `suite` is as run."""
    before = case.workdir or {
        name: File(text=text) for name, text in case.files.items() if ".." not in name
    }
    had_folder = bool(suite and suite.builtins_for(case)) or any(c.effects for c in trace.calls)
    # No closure, since a trace is pickled for `python:` checks.
    source = (
        partial(_from_transcript, trace.answers) if had_folder else partial(_from_disk, outputs)
    )
    return WorkingFolder(before, partial(source, before), had_folder)


def _from_transcript(answers: list[ToolAnswer], before: Files) -> Files:
    changes = (change for answer in answers for change in answer.changes)
    own = [change for change in changes if change["path"].startswith("/written/")]
    return with_written(before, patched({"written": {}}, own)["written"])


def _from_disk(outputs: str, before: Files) -> Files:
    found = read_folder(Path(outputs))
    return before | {path: file for path, file in found.items() if path not in _RECORDS}
