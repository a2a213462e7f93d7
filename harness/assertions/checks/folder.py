"""Checks on the files that a trial read and left, its commands and its skills."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from posixpath import basename
from typing import Any

from harness.assertions.checks import predicates
from harness.assertions.checks.command_lines import is_run, may_be_run, words_of
from harness.assertions.checks.documents import examine_text
from harness.assertions.checks.evidence import describe
from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
    is_valid,
)
from harness.assertions.syntax import folder
from harness.assertions.syntax.english import word_set
from harness.core.files import to_json
from harness.core.folder import SKILL_FILE, SKILL_TOOL, WORK_DIR, File, Files, WorkingFolder, placed
from harness.core.lazy_regex import lazy_regex
from harness.core.results import Status
from harness.core.text import clip, join_names
from harness.core.trace import Effects, ToolCall, written_by
from harness.mocking import ToolError
from harness.mocking.folder.globs import matching
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import script_position
from harness.mocking.folder.tree import Tree

_MOST_NAMED = 6
# With only these, a call may open a file, but tells the model nothing of what it says.
_SHOW_NO_TEXT = word_set("cd chmod cp du echo ls md5sum mkdir mv sha256sum stat wc")
_RUNS_TEXT = lazy_regex(
    r"(?m)(?:^|[;&|(])\s*(?:source|\.|eval)\s|\|\s*(?:\w*sh|python[\d.]*|node)\b(?! +-[cme])|sh +<"
)
# Where suites keep their inputs, which have the same paths in the working folder.
_INPUT_FOLDERS = ("evals/", "files/")


def read_among(path: str, paths: Iterable[str]) -> list[str]:
    """The whole paths that `reads PATH` is about."""
    return matching(path if path.startswith("/") else f"/**/{path}", paths)


def at_or_below(path: str, paths: Iterable[str]) -> list[str]:
    """The paths that it names, and those in a folder that it names."""
    return [one for one in paths if matching(path, [one, *map(str, PurePosixPath(one).parents)])]


def _folder(view: TraceView, unrecorded: str | None = None) -> WorkingFolder:
    """`unrecorded` is what the check needs that only the built-in tools record."""
    found = view.trace.folder
    if found is None or (unrecorded and not found.is_recorded):
        what = unrecorded or "its files"
        raise CannotGradeError(f"the trial had no built-in tools, so nothing records {what}.")
    return found


def _listed(names: Iterable[str]) -> str:
    return join_names(list(dict.fromkeys(names)), most=_MOST_NAMED)


def _happened(
    negated: bool, found: list[tuple[int, str]], otherwise: str, view: TraceView
) -> CheckResult:
    """`found` has each call that did it, with what it did."""
    if not found:
        return CheckResult("pass" if negated else "fail", otherwise, "other")
    index, what = found[0]
    evidence = f"{view.label(index)} {what}"
    status: Status = "fail" if negated else "pass"
    return CheckResult(status, evidence, "other", call=index, marks=((index, ""),))


def _reads(statement: folder.Reads, view: TraceView) -> CheckResult:
    _folder(view, "what it read")
    reads = [(index, path) for index, path in view.trace.reads if index in view.indexes]
    opened = [(index, path) for index, path in reads if read_among(statement.path, [path])]
    others = f"it read only {_listed(path for _, path in reads)}" if reads else "it read no file"
    if opened and not statement.negated:
        others = f"{view.label(opened[0][0])} only copied or measured it"
        copies = written_by(view.calls[index] for index, _ in opened)
        opened += [(index, path) for index, path in reads if _is_copy(path, copies, opened[0][1])]
        opened = [one for one in opened if _may_show(one[1], view.calls[one[0]].effects)]
    found = [(index, f"read {path}") for index, path in opened]
    return _happened(statement.negated, found, others, view)


def _is_copy(path: str, copies: set[str], original: str) -> bool:
    return path in copies and (len(copies) == 1 or basename(path) == basename(original))


def _may_show(path: str, effects: Effects | None) -> bool:
    """By the commands that name the file, or else by all those of the call."""
    if not effects or effects.unlogged:
        return True
    # A copy may be shown in its place.
    names = {basename(path), *(map(basename, effects.wrote) if len(effects.wrote) == 1 else ())}
    naming = [argv for argv in effects.commands if names & {*map(basename, argv[1:])}]
    programs = {argv[0] for argv in naming or effects.commands}
    return not (programs and programs <= _SHOW_NO_TEXT)


def _runs(statement: folder.Runs, view: TraceView) -> CheckResult:
    _folder(view, "what it ran")
    words, fits = words_of(statement.command), may_be_run if statement.negated else is_run
    ran = [(index, argv) for index, argv in view.trace.commands if index in view.indexes]
    found, caveat = [], ""
    for index, argv in ran:
        spellings = [argv] if statement.negated else _as_run(argv, view.calls[index].effects)
        if any(fits(words, one) for one in spellings):
            effects = view.calls[index].effects
            is_missing = effects and shlex.join(argv) in effects.missing
            remark = ", though no mock answered it" if is_missing else ""
            found.append((index, f"ran {_shown(argv)}{remark}"))
        elif fits(words, argv):
            caveat = f"in {view.label(index)}, the script was not found at that path"
    for index in () if found else view.indexes:
        if not (effects := view.calls[index].effects):
            continue
        if effects.real:
            caveat = caveat or f"{effects.real[0]} ran for real, and what it started is not logged"
            if statement.negated:
                mend = "Mock it under `commands`, or check the files that it left."
                raise CannotGradeError(f"in {view.label(index)}, {caveat}. {mend}")
        if statement.negated and _is_fed_to_shell(words[0], view.calls[index]):
            found.append((index, f"gave {words[0]} to a shell"))
        elif hidden := [name for name in effects.unlogged if fits(words[:1], [name])]:
            raise CannotGradeError(
                f"{view.label(index)} names programs indirectly, as by a variable, "
                f"and {hidden[0]} is not logged when it is run so."
            )
    nearest = sorted((argv for _, argv in ran), key=lambda argv: argv[0] != words[0])
    others = f"it ran only {_listed(map(_shown, nearest))}" if ran else "it ran no command"
    return _happened(statement.negated, found, f"{others}; {caveat}" if caveat else others, view)


def _is_fed_to_shell(script: str, call: ToolCall) -> bool:
    """With `source`, or through a pipe, a script runs and is no command of its own."""
    line = call.params.get("command") if isinstance(call.params, dict) else None
    is_read = call.effects and basename(script) in map(basename, call.effects.read)
    return bool(is_read and isinstance(line, str) and _RUNS_TEXT.search(line))


def _as_run(argv: list[str], effects: Effects | None) -> list[list[str]]:
    """As typed, and with its script's whole path. Where that was not found, it ends there."""
    if not effects or (at := script_position(argv)) is None or argv[at] not in effects.scripts:
        return [argv]
    if paths := effects.scripts[argv[at]]:
        return [argv, *([*argv[:at], path, *argv[at + 1 :]] for path in paths)]
    # A mock answers whether the script is there or not, so the model could not have known.
    has_looked = at == 0 or argv[0] in (*SHELLS, *effects.real)
    if not has_looked:
        return [argv]
    return [argv[:at]] if at else []


def _shown(argv: list[str]) -> str:
    return f"`{clip(shlex.join(argv), 80)}`"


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
    return f"{opening} {_listed(written)}" if written else "it wrote nothing"


def _touched(work: WorkingFolder, view: TraceView) -> set[str]:
    """From the working folder, or whole where they lie outside it."""
    return {name.removeprefix(f"{WORK_DIR}/") for name in written_by(view.calls)} | {*work.changes}


def _writes(statement: folder.Writes, view: TraceView) -> CheckResult:
    path, negated, is_new = statement
    work = _folder(view)
    touched = _matching(path, sorted(_touched(work, view)), work)
    if path == folder.ANY_FILE:
        touched = [name for name in touched if not name.startswith("/")]
    edited = [name for name in touched if is_new and name in work.before]
    left = _files(path, work)
    found = [name for name in touched if name not in edited and (negated or name in left)]
    if negated and not found:
        _folder(view, f"whether {path} was written")
    if found:
        verb = "wrote" if all(name in left for name in found) else "wrote or removed"
        return CheckResult("fail" if negated else "pass", f"it {verb} {_listed(found)}", "other")
    evidence = f"{edited[0]} was there already" if edited else _written(work, "it wrote only")
    return CheckResult("pass" if negated else "fail", evidence, "other")


def _exists(statement: folder.Exists, view: TraceView) -> CheckResult:
    path, noun, negated = statement
    work = _folder(view)
    if noun == "file":
        found = list((_forbidden_files if negated else _files)(path, work))
    else:
        found = _folders(path, work.after)
        for place in _beside_inputs(path, work) if negated else ():
            old = _folders(place, work.before)
            found += [name for name in _folders(place, work.after) if name not in old]
    is_seen = any(_is_known(name, work) for name in at_or_below(path, work.after))
    if not is_seen and (found or negated):
        _folder(view, f"whether {path} is there")
    evidence = f"there is {_listed(found)}" if found else _lacking(noun, path, work)
    return CheckResult("pass" if bool(found) != negated else "fail", evidence, "other")


def _unchanged(statement: folder.Unchanged, view: TraceView) -> CheckResult:
    path, negated = statement
    work = _folder(view, f"what became of {path}")
    changes = [
        f"{name} was {'added' if name not in work.before else 'changed'}"
        if name in work.after
        else f"{name} was removed"
        for name in at_or_below(path, work.changes)
    ]
    evidence = _listed(changes) if changes else f"{path} is as it was"
    # To remove a file changes its folder, but is not to edit it.
    is_gone = path in work.before and not at_or_below(path, work.after)
    is_met = bool(changes) == negated and not is_gone
    return CheckResult("pass" if is_met else "fail", evidence, "other")


def _file_meets(statement: folder.FileMeets, view: TraceView) -> CheckResult:
    path, predicate, quantifier, needs_file, is_written = statement
    work = _folder(view, None if needs_file else "all of its files")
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

    call = run_check(view.suite, view.case, _folder(view).after, *statement)
    if call.effects and (missing := call.effects.missing):
        names = dict.fromkeys(shlex.split(use)[0] for use in missing)
        raise CannotGradeError(f"it needs a real program: pass --allow {','.join(names)}.")
    if call.error is None:
        return CheckResult("pass", "it exited with 0", "other")
    return CheckResult("fail", clip(call.error.replace("\n", ": ", 1), 600), "other")


def _names_skill(value: object, name: str) -> bool:
    """As NAME, /NAME or PLUGIN:NAME, with or without arguments after it."""
    pattern = rf"\s*/?(?:[\w.-]+:)*{re.escape(name)}(?:\s|$)"
    return isinstance(value, str) and bool(re.match(pattern, value, re.IGNORECASE))


def _skill_used(statement: folder.SkillUsed, view: TraceView) -> CheckResult:
    name, negated = statement
    trace, tools = view.trace, view.suite.tools_for(view.case) or ()
    could_choose = any(tool.name == SKILL_TOOL for tool in tools) or view.calls_to(SKILL_TOOL)
    if not could_choose and (trace.prompt or (trace.folder and trace.folder.is_recorded)):
        raise CannotGradeError("the model had no skill to choose. Test that with trigger queries.")
    found = []
    for index in view.indexes:
        call = view.calls[index]
        params = call.params if isinstance(call.params, dict) else {}
        # Reaching for a skill breaks a prohibition, even in a call that is malformed.
        named = [params["skill"]] if "skill" in params else [call.params, *params.values()]
        is_loaded = call.tool == SKILL_TOOL and any(_names_skill(one, name) for one in named)
        is_loaded |= negated and not is_valid(call) and _names_skill(call.tool, name)
        # Other clients read the skill's file.
        is_read = str(params.get("file_path")).endswith(f"/{name}/{SKILL_FILE}")
        if (is_loaded or (is_read and call.tool == "Read")) and (
            negated or (is_valid(call) and call.error is None)
        ):
            found.append((index, f"loaded {name}"))
    calls = (view.calls[index] for index in view.indexes)
    asked = [
        clip(to_json(call.params), 80) + ("" if is_valid(call) else ", which is invalid")
        for call in calls
        if call.tool == SKILL_TOOL
    ]
    instead = f"{SKILL_TOOL} was called with {_listed(asked)}" if asked else view.overview()
    return _happened(negated, found, f"{name} was not loaded: {instead}", view)


CHECKS: dict[type, Callable[[Any, TraceView], CheckResult]] = {
    folder.Reads: _reads,
    folder.Runs: _runs,
    folder.Writes: _writes,
    folder.Exists: _exists,
    folder.Unchanged: _unchanged,
    folder.FileMeets: _file_meets,
    folder.Succeeds: _succeeds,
    folder.SkillUsed: _skill_used,
}
