"""What a skill's trial did with its built-in tools. Which tool did it is the model's own choice."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from harness.assertions.checks.showing import reads_in
from harness.core.files import to_json
from harness.core.folder import SKILL_DIR, WORK_DIR, Files, WorkingFolder, is_within
from harness.core.trace import Effects, ToolCall, Trace, written_by


def _shell_of(calls: list[ToolCall], index: int) -> tuple[int, Effects] | None:
    """For a program's use: the place of the call that ran it, and what that call did."""
    if is_program(calls[index]):
        for place in reversed(range(index)):
            if effects := calls[place].effects:
                return place, effects
    return None


def working_tools(calls: Iterable[ToolCall]) -> set[str]:
    """The built-in tools and real programs, for which a changed call would change the files."""
    return {name for call in calls if call.effects for name in (call.tool, *call.effects.real)}


def can_drop(calls: list[ToolCall], index: int) -> bool:
    """Whether we can tell what the files would be without this call."""
    call, later = calls[index], calls[index + 1 :]
    if call.effects:
        read = {path for one in later if one.effects for path in one.effects.read}
        return read.isdisjoint(call.effects.wrote)
    shell = _shell_of(calls, index)
    return not (shell and (shell[1].wrote or call.tool in shell[1].real))


def is_program(call: ToolCall) -> bool:
    """Whether it is a program's use, logged from inside a call of the shell."""
    return bool(call.via) and isinstance(call.params, dict) and "argv" in call.params


def replaced(calls: list[ToolCall], index: int, new: ToolCall | None) -> list[ToolCall]:
    """With one call changed or dropped, and what the others say of it to match."""
    old, before, after = calls[index], calls[:index], calls[index + 1 :]
    while old.effects and after and after[0].via:
        after = after[1:]
    if shell := _shell_of(calls, index):
        place, effects = shell
        commands, argv = list(effects.commands), [old.tool, *old.params["argv"]]
        if argv in commands:
            at = commands.index(argv)
            commands[at : at + 1] = [[new.tool, *new.params["argv"]]] if new else []
        own = {"effects": effects.model_copy(update={"commands": commands})}
        before[place] = before[place].model_copy(update=own)
        if new:
            params = new.params | {"args": " ".join(new.params["argv"])}
            new = new.model_copy(update={"params": params})
    return [*before, *filter(None, [new]), *after]


def with_only(trace: Trace, calls: list[ToolCall]) -> Trace:
    """With these calls, and without what only the calls that are now gone had written."""
    folder = trace.folder
    if folder and (undone := _written(trace.calls) - _written(calls)):
        folder = WorkingFolder(folder.before, partial(_undoing, folder, undone))
    return replace(trace, calls=calls, folder=folder)


def _undoing(folder: WorkingFolder, paths: set[str]) -> Files:
    kept = {path: file for path, file in folder.after.items() if path not in paths}
    return kept | {path: file for path, file in folder.before.items() if path in paths}


def _written(calls: list[ToolCall]) -> set[str]:
    return {path.removeprefix(f"{WORK_DIR}/") for path in written_by(calls)}


def outcomes(trace: Trace) -> Iterator[str]:
    """Sentences on the files that it was given and read or ran, and on those that it left."""
    if not (trace.folder and trace.folder.is_recorded):
        return
    named = (one for call in trace.calls if call.effects for one in call.effects.scripts.values())
    scripts = {path for paths in named for path in paths}
    for path in dict.fromkeys(path for _, path in reads_in(trace)):
        name = path.removeprefix(f"{SKILL_DIR}/").removeprefix(f"{WORK_DIR}/")
        if is_within(path, SKILL_DIR) and path in scripts:
            yield f"runs {to_json(name)}"
        elif is_within(path, SKILL_DIR) or name in trace.folder.before:
            yield f"reads {name}" if _is_bare(name) else f"reads file {to_json(name)}"
    for name, file in trace.folder.changes.items():
        typed = name if _is_bare(name) else to_json(name)
        if name in trace.folder.before:
            yield f"file {typed} {'is changed' if file else 'does not exist'}"
        elif file and not file.is_folder:
            yield f"file {typed} exists"


def _is_bare(path: str) -> bool:
    return bool(re.fullmatch(r"\w[\w/-]*\.[a-z]+", path, re.ASCII))
