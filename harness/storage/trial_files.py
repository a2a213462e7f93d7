"""What a trial left in its working folder, read back for grading."""

from functools import partial
from pathlib import Path

from harness.core.disk import read_folder
from harness.core.folder import File, Files, WorkingFolder, with_written
from harness.core.suite import Case, Suite
from harness.core.trace import ToolAnswer, Trace
from harness.mocking.folder.written import written_after
from harness.storage.outputs import OWN_FILES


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
    return with_written(before, written_after(answers))


def _from_disk(outputs: str, before: Files) -> Files:
    found = read_folder(Path(outputs))
    return before | {path: file for path, file in found.items() if path not in OWN_FILES}
