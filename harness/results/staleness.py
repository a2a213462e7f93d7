"""What has been edited since a run was played, and since it was graded."""

import os
from contextlib import suppress
from typing import Any

from harness.core.errors import HarnessError
from harness.core.files import digest, read_text, relative_path, to_json
from harness.core.record import Record
from harness.core.results import GradedBy, Summary
from harness.core.suite import Case, Suite, ToolFilter
from harness.core.text import join_names
from harness.results.rates import group_by
from harness.storage.layouts import counterparts
from harness.storage.manifest import Column, Manifest
from harness.storage.outputs import CALLS, RESPONSE, TRANSCRIPT
from harness.storage.workspace import SUMMARY, Run
from harness.suites.skills import with_version

_EDITED = "Edited since the run"
# Of trials that we did not play, only these parts of a fingerprint are known.
_KNOWN_PARTS = {"prepare": ("prompt", "messages"), "import": ("messages",)}


def graded_by(run: Run, suite: Suite) -> GradedBy | None:
    """What a summary keeps of the suite that grades it. None for a snapshot."""
    if suite.path is None:
        return None
    checks = [read_text(path) for path in map(suite.locate, suite.graders) if path.is_file()]
    graded = suite.model_dump_json(include={"cases", "tools", "state"})
    return GradedBy(source=relative_path(suite.path, run.folder), digest=digest([graded, checks]))


def has_newer_trials(run: Run, summary: Summary) -> bool:
    """Whether some trial may have been written since these grades were saved."""
    graded_at = (run.folder / SUMMARY).stat().st_mtime_ns
    for trial in summary.trials:
        if trial.folder is None:
            return True
        for name in (CALLS, RESPONSE, TRANSCRIPT):
            with suppress(OSError):
                if os.stat(f"{run.folder}/{trial.folder}/{name}").st_mtime_ns > graded_at:
                    return True
    return False


def is_edit_note(note: str) -> bool:
    """Whether one of a summary's notes came from `edit_notes`."""
    return note.startswith(_EDITED)


def suite_changes(summary: Summary, manifest: Manifest | None) -> list[str]:
    """Why a run is not one of the whole suite as it is today, though it was when it was played."""
    lacks_new_cases = summary.partial and manifest and manifest.is_whole
    edits = list(filter(is_edit_note, summary.notes))
    return edits or (["cases have been added since the run."] if lacks_new_cases else [])


def edit_notes(manifest: Manifest | None, suite: Suite) -> list[str]:
    """A note that names all which would make the run's trials different ones today."""
    if not manifest or suite.path is None:
        return []
    # --allow is the run's option, and no part of the suite's files.
    suite = suite.model_copy(update={"allowed": manifest.suite.allowed})
    # Format 1 lists the tools that were offered. If that is all of them, no filter is the same.
    listed = manifest.suite.tool_filter
    if (
        listed
        and not (suite.tool_filter or suite.builtin_tools)
        and all(listed.permits(one.name) for one in suite.declared_tools)
    ):
        suite.tool_filter = listed
    today = manifest.model_copy(update={"suite": suite, "columns": _columns(manifest, suite)})
    rest = {"suite": {"cases"}}
    is_rest_same = _exactly(today, exclude=rest) == _exactly(manifest, exclude=rest)
    same = counterparts(manifest.suite.cases, suite.cases)
    pairs = [(was, same[was.name]) for was in manifest.suite.cases if was.name in same]
    edited = [(was, case) for was, case in pairs if not _plays_alike(was, case)]
    if is_rest_same and not manifest.code and not edited:
        return []
    from harness.trial.fingerprint import Fingerprints, code_digests

    # A handler that is gone is a problem of the suite, which is reported as one.
    with suppress(HarnessError, OSError):
        today.code = code_digests(suite) if manifest.code else {}
    is_rest_same &= today.code == manifest.code
    then, now = Fingerprints(manifest), Fingerprints(today)
    known = _KNOWN_PARTS.get(manifest.origin)
    edits: dict[tuple[str, str], None] = {}
    for was, case in edited if is_rest_same else pairs:
        for label in (column.label for column in manifest.columns):
            found = then.of(label, was.name).differences(now.of(label, case.name))
            edits |= {(found[p], case.name): None for p in found if not known or p in known}
    parts = [
        words if len(cases) == len(same) else f"{words} of {join_names([c for _, c in cases], 4)}"
        for words, cases in group_by(edits, lambda edit: edit[0]).items()
    ]
    advice = "These results are from before that; run again to test it."
    return [f"{_EDITED}: {'; '.join(parts)}. {advice}"] if parts else []


def _plays_alike(was: Case, case: Case) -> bool:
    """Whether at most its assertions were edited, which is why most runs are graded again."""
    if vars(was) != vars(case) | {"expectations": was.expectations}:
        return False
    loose = {name for name in ("mocks", "state", "tools", "now") if getattr(case, name)}
    return not loose or _exactly(was, include=loose) == _exactly(case, include=loose)


def _exactly(record: Record, **which: Any) -> str:
    """To `==`, 1 is true, keys have no order and a time has no zone. A model sees all three."""
    return to_json(record.model_dump(mode="json", **which))


def _columns(manifest: Manifest, suite: Suite) -> list[Column]:
    """The run's columns, with what the files that --prompt named hold today."""
    columns = [column for column in manifest.columns if not column.without_skill]
    files = manifest.options.get("prompts", ())
    for index, file in enumerate(files):
        with suppress(HarnessError, OSError):
            version = with_version(suite, suite.locate(file))
            tools = version.tool_filter or ToolFilter()
            own = {"prompt": version.prompt, "tool_filter": tools, "skill": version.skill}
            # Each model has a column for each prompt, in the order that they were named.
            its_columns = slice(index, None, len(files))
            columns[its_columns] = [c.model_copy(update=own) for c in columns[its_columns]]
    today = {column.label: column for column in columns}
    return [today.get(column.label, column) for column in manifest.columns]
