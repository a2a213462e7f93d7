"""Checks on what a trial did with its built-in tools: what it read, ran and loaded."""

import re
import shlex
from collections.abc import Callable, Iterable
from itertools import takewhile
from posixpath import basename
from typing import Any

from harness.assertions.checks.command_lines import (
    help_options,
    is_run,
    may_be_run,
    words_of,
)
from harness.assertions.checks.folder import folder_of, some_of
from harness.assertions.checks.inner_commands import commands_in_code, commands_in_input
from harness.assertions.checks.shell_lines import commands_of, here_documents
from harness.assertions.checks.showing import copies_of, may_show, reads_in
from harness.assertions.checks.trace_view import (
    CannotGradeError,
    CheckResult,
    TraceView,
    is_valid,
)
from harness.assertions.checks.wrappers import may_run_any_word
from harness.assertions.syntax import folder
from harness.core.files import to_json
from harness.core.folder import SKILL_FILE, SKILL_TOOL
from harness.core.results import Status
from harness.core.suite import Suite
from harness.core.text import clip
from harness.core.trace import Effects, ToolCall
from harness.mocking.folder.globs import matching
from harness.mocking.folder.prelude import SHELLS
from harness.mocking.folder.scripts import script_position
from harness.mocking.folder.written import written_after


def read_among(path: str, paths: Iterable[str]) -> list[str]:
    """The whole paths that `reads PATH` is about."""
    return matching(path if path.startswith("/") else f"/**/{path}", paths)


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
    folder_of(view, "what it read")
    reads = [(index, path) for index, path in reads_in(view.trace) if index in view.indexes]
    opened = [(index, path) for index, path in reads if read_among(statement.path, [path])]
    others = f"it read only {some_of(path for _, path in reads)}" if reads else "it read no file"
    if opened and not statement.negated:
        others = f"{view.label(opened[0][0])} opened it, but showed none of its text"
        copies = {one for index, path in opened for one in copies_of(path, view.calls[index])}
        opened += [(index, path) for index, path in reads if path in copies]
        opened = [one for one in opened if may_show(one[1], view.calls[one[0]])]
    found = [(index, f"read {path}") for index, path in opened]
    return _happened(statement.negated, found, others, view)


def _runs(statement: folder.Runs, view: TraceView) -> CheckResult:
    folder_of(view, "what it ran")
    words, fits = words_of(statement.command), may_be_run if statement.negated else is_run
    unlike = {(index, *argv): (index, argv) for index, argv in view.trace.commands}
    ran = [(index, argv) for index, argv in unlike.values() if index in view.indexes]
    found, caveat = [], ""
    for index, argv in ran:
        effects = view.calls[index].effects
        if statement.negated:
            spellings = [
                argv,
                *_started_by_input(argv, index, view),
                *_started_by_script(argv, index, view),
            ]
        else:
            spellings = _as_run(argv, effects)
        if any(fits(words, one) for one in _with_trial_paths(spellings, view)):
            is_missing = effects and shlex.join(argv) in effects.missing
            remark = ", though no mock answered it" if is_missing else ""
            found.append((index, f"ran {_shown(argv)}{remark}"))
        elif (asked := help_options(argv)) and fits([*words, *asked], argv):
            caveat = "to ask for its help is not to run it"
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
        elif statement.negated and effects.missing and _was_to_run(words, effects, index, view):
            raise CannotGradeError(
                f"{view.label(index)} has that command, but may not have reached it, as no mock "
                f"answered `{clip(effects.missing[0], 80)}`. Mock that under `commands`."
            )
    nearest = sorted((argv for _, argv in ran), key=lambda argv: argv[0] != words[0])
    others = f"it ran only {some_of(map(_shown, nearest))}" if ran else "it ran no command"
    return _happened(statement.negated, found, f"{others}; {caveat}" if caveat else others, view)


def _started_by_input(argv: list[str], index: int, view: TraceView) -> list[list[str]]:
    """What the code of `python - <<END` starts. Only a mock's input is logged."""
    if not may_run_any_word(argv):
        return []
    inner = takewhile(lambda call: call.via, view.calls[index + 1 :])
    logged = (
        str(call.params.get("stdin", ""))
        for call in inner
        if isinstance(call.params, dict)
        and [call.tool, call.params.get("argv")] == [argv[0], argv[1:]]
    )
    return list(commands_in_input(argv, view.calls[index].command_line, logged))


def _started_by_script(argv: list[str], index: int, view: TraceView) -> list[list[str]]:
    """What the code of a script that the model wrote starts. A mock does not run it."""
    scripts = _own_script(argv, index, view) if may_run_any_word(argv) else []
    return [one for code in scripts for one in commands_in_code(argv, code)]


def _own_script(argv: list[str], index: int, view: TraceView) -> list[str]:
    """Each text that the script which it runs may have had, if the model wrote that."""
    call, at = view.calls[index], script_position(argv)
    if at is None or not call.effects or help_options(argv):
        return []
    paths = call.effects.scripts.get(argv[at], [])
    made = sum(one.via is None for one in view.calls[: index + 1])
    files = written_after(view.trace.answers[:made]) if paths else {}
    texts = [file["text"] for path in paths if (file := files.get(path)) and file.get("text")]
    # It may have been removed or replaced within the call.
    return [*texts, *here_documents(call.command_line, "cat", argv[at])]


def _was_to_run(banned: list[str], effects: Effects, index: int, view: TraceView) -> bool:
    """Whether the call's line or shell script has the command, as `npm test && npm publish` has."""
    shells = (argv for argv in effects.commands if argv[0] in SHELLS or "/" in argv[0])
    scripts = (text for argv in shells for text in _own_script(argv, index, view))
    return any(
        may_be_run(banned, one)
        for line in {view.calls[index].command_line, *scripts}
        for argv in set(map(tuple, commands_of(line)))
        for one in (argv, *commands_in_input(argv, line, ()))
    )


def _with_trial_paths(spellings: list[list[str]], view: TraceView) -> list[list[str]]:
    """The sentence's paths were moved so, and one that the model typed may not have been."""
    moved = ([view.suite.trial_path(word, view.case) for word in one] for one in spellings)
    return spellings + [one for one in moved if one not in spellings]


def uses_of(statement: folder.Runs, view: TraceView) -> list[str]:
    """The command lines that ran it. A script's #! line starts one, which stands for the script."""
    words, found = words_of(statement.command), []
    for effects in (call.effects for call in view.calls if call.effects):
        fitting = [
            argv
            for argv in effects.commands
            if any(is_run(words, one) for one in _with_trial_paths(_as_run(argv, effects), view))
        ]
        found += [argv for argv in fitting if "/" not in argv[0]] or fitting
    return list(map(shlex.join, found))


def _is_fed_to_shell(script: str, call: ToolCall) -> bool:
    """With `source`, or through a pipe, a script runs and is no command of its own.

    Raises CannotGradeError where the call read it, and ran some text that may have been it.
    """
    line = call.command_line
    if not (call.effects and basename(script) in map(basename, call.effects.read)):
        return False
    name, shell = re.escape(basename(script)), r"(?<![\w.])(?:\w*sh|python[\d.]*|node)\b"
    source = r"(?:^|[;&|(\n]|\bthen|\bdo)\s*(?:source|\.)\s+"
    if re.search(rf"{source}\S*{name}|{name}\S*\s*\|\s*{shell}(?! +-[cme])", line):
        return True
    if re.search(
        rf"{source}\S*[$*?]|\beval\s|\s\|\s*{shell}(?! +-[cme])|{shell}.*(?:<|\$\()", line
    ):
        raise CannotGradeError(
            f"a call read {script}, and gave a shell text that may have been it."
        )
    return False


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


def _names_skill(value: object, name: str) -> bool:
    """As NAME, /NAME or PLUGIN:NAME, with or without arguments after it."""
    pattern = rf"\s*/?(?:[\w.-]+:)*{re.escape(name)}(?:\s|$)"
    return isinstance(value, str) and bool(re.match(pattern, value, re.IGNORECASE))


def _own_name(suite: Suite) -> str:
    return (suite.skill and suite.skill.name) or suite.name


def _skill_used(statement: folder.SkillUsed, view: TraceView) -> CheckResult:
    name, negated = statement.name or _own_name(view.suite), statement.negated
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
    instead = f"{SKILL_TOOL} was called with {some_of(asked)}" if asked else view.overview()
    return _happened(negated, found, f"{name} was not loaded: {instead}", view)


CHECKS: dict[type, Callable[[Any, TraceView], CheckResult]] = {
    folder.Reads: _reads,
    folder.Runs: _runs,
    folder.SkillUsed: _skill_used,
}
