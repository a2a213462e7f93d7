"""Checks on the files that a trial left."""

import shlex
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from harness.assertions.checks import predicates
from harness.assertions.checks.documents import examine_text
from harness.assertions.checks.evidence import describe
from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
)
from harness.assertions.syntax import folder
from harness.core.folder import WORK_DIR, File, Files, WorkingFolder, placed
from harness.core.text import clip, join_names
from harness.core.trace import written_by
from harness.mocking import ToolError
from harness.mocking.folder.globs import matching
from harness.mocking.folder.tree import Tree

_MOST_NAMED = 6
# Where suites keep their inputs, which have the same paths in the working folder.
_INPUT_FOLDERS = ("evals/", "files/")


def at_or_below(path: str, paths: Iterable[str]) -> list[str]:
    """The paths that it names, and those in a folder that it names."""
    return [one for one in paths if matching(path, [one, *map(str, PurePosixPath(one).parents)])]


def folder_of(view: TraceView, unrecorded: str | None = None) -> WorkingFolder:
    """`unrecorded` is what the check needs that only the built-in tools record."""
    found = view.trace.folder
    if found is None or (unrecorded and not found.is_recorded):
        what = unrecorded or "its files"
        raise CannotGradeError(f"the trial had no built-in tools, so nothing records {what}.")
    return found


def some_of(names: Iterable[str]) -> str:
    """The first few, for evidence."""
    return join_names(list(dict.fromkeys(names)), most=_MOST_NAMED)


def _matching(path: str, names: Collection[str], work: WorkingFolder) -> list[str]:
    """Another program's working folder is the one that its suite calls `outputs`."""
    found = matching(path, names)
    if found or work.is_recorded:
        return found
    return [name for name in names if matching(path, [f"outputs/{name}"])]


def _files(path: str, work: WorkingFolder) -> dict[str, File]:
    """The files that a path names. A link counts as what it leads to, if that is in the folder."""
    found = {name: work.after[name] for name in _matching(path, work.after, work)}
    for name in [name for name, file in found.items() if file.link is not None]:
        tree = Tree({}, placed(work.after, WORK_DIR))
        with suppress(ToolError):
            found[name] = tree.get(tree.resolve(name)) or found[name]
    return {name: file for name, file in found.items() if not file.is_folder}


def _beside_inputs(path: str, work: WorkingFolder) -> list[str]:
    """The other places at which a ban on a bare name forbids something new."""
    inputs = (name for name in work.before if name.startswith(_INPUT_FOLDERS) and "/" not in path)
    return list(dict.fromkeys(f"{PurePosixPath(name).parent}/{path}" for name in inputs))


def _forbidden_files(path: str, work: WorkingFolder) -> dict[str, File]:
    found = _files(path, work)
    for place in _beside_inputs(path, work):
        found |= {name: one for name, one in _files(place, work).items() if name not in work.before}
    return found


def _folders(path: str, files: Files) -> list[str]:
    """The folders at a path or below it."""
    folders = (
        name if one.is_folder else str(PurePosixPath(name).parent) for name, one in files.items()
    )
    return at_or_below(path, dict.fromkeys(folders))


def _is_known(name: str, work: WorkingFolder) -> bool:
    """Another program's outputs do not show what became of an input where it lay."""
    return work.is_recorded or name in work.changes


def _lacking(noun: str, path: str, work: WorkingFolder) -> str:
    return f"there is no {noun} {path}; {_written(work, 'it wrote')}"


def _written(work: WorkingFolder, opening: str) -> str:
    written = [name for name, file in work.changes.items() if file]
    return f"{opening} {some_of(written)}" if written else "it wrote nothing"


def _touched(work: WorkingFolder, view: TraceView) -> set[str]:
    """From the working folder, or whole where they lie outside it."""
    return {name.removeprefix(f"{WORK_DIR}/") for name in written_by(view.calls)} | {*work.changes}


def _writes(statement: folder.Writes, view: TraceView) -> CheckResult:
    path, negated, is_new = statement
    work = folder_of(view)
    touched = _matching(path, sorted(_touched(work, view)), work)
    touched = [name for name in touched if not (name in work.after and work.after[name].is_folder)]
    if path == folder.ANY_FILE:
        touched = [name for name in touched if not name.startswith("/")]
    elif negated and not folder.is_glob(path.removeprefix("**/")):
        # A ban on many files is not about those that an edit goes through: `… > tmp; mv tmp a`.
        gone = (name for call in view.calls if call.effects for name in call.effects.temporary)
        touched += matching(path, [name.removeprefix(f"{WORK_DIR}/") for name in gone])
    edited = [name for name in touched if is_new and name in work.before]
    left = _files(path, work)
    found = [name for name in touched if name not in edited and (negated or name in left)]
    if negated and not found:
        folder_of(view, f"whether {path} was written")
    if found:
        verb = "wrote" if all(name in left for name in found) else "wrote or removed"
        return CheckResult("fail" if negated else "pass", f"it {verb} {some_of(found)}", "other")
    evidence = f"{edited[0]} was there already" if edited else _written(work, "it wrote only")
    return CheckResult("pass" if negated else "fail", evidence, "other")


def _exists(statement: folder.Exists, view: TraceView) -> CheckResult:
    path, noun, negated = statement
    work = folder_of(view)
    if noun == "file":
        found = list((_forbidden_files if negated else _files)(path, work))
    else:
        found = _folders(path, work.after)
        for place in _beside_inputs(path, work) if negated else ():
            old = _folders(place, work.before)
            found += [name for name in _folders(place, work.after) if name not in old]
    is_seen = any(_is_known(name, work) for name in at_or_below(path, work.after))
    if not is_seen and (found or negated):
        folder_of(view, f"whether {path} is there")
    evidence = f"there is {some_of(found)}" if found else _lacking(noun, path, work)
    return CheckResult("pass" if bool(found) != negated else "fail", evidence, "other")


def _unchanged(statement: folder.Unchanged, view: TraceView) -> CheckResult:
    path, negated = statement
    work = folder_of(view, f"what became of {path}")
    changes = [
        f"{name} was {'added' if name not in work.before else 'changed'}"
        if name in work.after
        else f"{name} was removed"
        for name in at_or_below(path, work.changes)
    ]
    evidence = some_of(changes) if changes else f"{path} is as it was"
    # To remove a file changes its folder, but is not to edit it.
    is_gone = path in work.before and not at_or_below(path, work.after)
    is_met = bool(changes) == negated and not is_gone
    return CheckResult("pass" if is_met else "fail", evidence, "other")


def _file_meets(statement: folder.FileMeets, view: TraceView) -> CheckResult:
    path, predicate, quantifier, needs_file, is_written = statement
    work = folder_of(view, None if needs_file else "all of its files")
    files = (_files if needs_file else _forbidden_files)(path, work)
    if is_written:
        touched = _touched(work, view)
        files = {name: file for name, file in files.items() if name in touched}
    if not files:
        lack = _lacking("new file" if is_written else "file", path, work)
        return CheckResult("fail" if needs_file else "pass", lack, "missing_value")
    results, doubts = [], []
    for name, file in files.items():
        if not _is_known(name, work):
            doubts.append(f"the trial had no built-in tools, so nothing records {name}.")
        elif file.text is None:
            doubts.append(f"{name} is not text. Check it with `command` or `python:`.")
        else:
            examine = partial(examine_text, text=file.text.removeprefix("\ufeff"), view=view)
            is_met, findings = predicates.combine(predicate, examine)
            evidence = "; ".join(f"{name} {describe(one, view)}" for one in findings)
            results.append(CheckResult("pass" if is_met else "fail", evidence, "other"))
            if is_met == (quantifier == "some"):
                return results[-1]
    if doubts:
        raise CannotGradeError(doubts[0])
    return results[0]


def _succeeds(statement: folder.Succeeds, view: TraceView) -> CheckResult:
    from harness.mocking.folder.checking import run_check

    call = run_check(view.suite, view.case, folder_of(view).after, *statement)
    if call.effects and (missing := call.effects.missing):
        names = dict.fromkeys(shlex.split(use)[0] for use in missing)
        raise CannotGradeError(f"it needs a real program: pass --allow {','.join(names)}.")
    if call.error is None:
        return CheckResult("pass", "it exited with 0", "other")
    return CheckResult("fail", clip(call.error.replace("\n", ": ", 1), 600), "other")


CHECKS: dict[type, Callable[[Any, TraceView], CheckResult]] = {
    folder.Writes: _writes,
    folder.Exists: _exists,
    folder.Unchanged: _unchanged,
    folder.FileMeets: _file_meets,
    folder.Succeeds: _succeeds,
}
