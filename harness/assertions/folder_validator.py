"""Refusing the statements about files and commands that a case could never decide."""

import re
from collections.abc import Iterable, Iterator

from harness.assertions.syntax import folder, nodes
from harness.assertions.syntax.nodes import Assertion, InvalidAssertionError, statements_of
from harness.core.errors import nearest
from harness.core.folder import SKILL_DIR, SKILL_FILE, SKILL_TOOL, WORK_DIR
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Case, Suite

_PLACEHOLDER = lazy_regex(r"<.*>|\{[^,]*\}")
_OfFile = folder.Writes | folder.Exists | folder.Unchanged | folder.FileMeets


def known_files(suite: Suite, case: Case) -> folder.KnownFiles | None:
    """None where `creates a.md` could be about one of the suite's own tools."""
    builtins = suite.builtins_for(case)
    if not builtins or suite.script or suite.tools or case.tools:
        return None
    own = suite.skill.names if suite.skill else []
    return folder.KnownFiles(tuple(case.workdir), tuple(own))


def with_trial_paths(assertion: Assertion, suite: Suite, case: Case) -> Assertion:
    """A path that is copied from SKILL.md means what the model was told in its place."""
    match assertion:
        case nodes.AllOf(parts) | nodes.AnyOf(parts) if suite.skill:
            return type(assertion)(tuple(with_trial_paths(one, suite, case) for one in parts))
        case nodes.InTurn(turn, inner):
            return nodes.InTurn(turn, with_trial_paths(inner, suite, case))
        case nodes.If(condition, then):
            return nodes.If(condition, with_trial_paths(then, suite, case))
        case folder.Reads(text, negated) | folder.Runs(text, negated):
            return type(assertion)(suite.trial_path(text, case), negated)
    return assertion


def is_about_own_tool(assertion: Assertion, suite: Suite) -> bool:
    """Whether it names a mocked program or a chosen built-in tool, whose paths are a trial's."""
    own = [*suite.commands, *(suite.builtin_tools if suite.chooses_builtins else ())]
    return not {tool.name for tool in own}.isdisjoint(nodes.tools_of(assertion))


def is_about_folder(assertion: Assertion) -> bool:
    """Whether any of its statements is about files, commands or skills."""
    return any(isinstance(one, folder.FolderStatement) for one in statements_of(assertion))


def check_folder_statements(assertion: Assertion, suite: Suite, case: Case) -> None:
    """Raises InvalidAssertionError."""
    for one in statements_of(assertion):
        if not isinstance(one, folder.FolderStatement) or isinstance(one, folder.SkillUsed):
            continue
        # With no tools of any kind, the suite may be for grading another program's workspace.
        if not suite.builtins_for(case) and (suite.tools_for(case) is not None or suite.script):
            mend = "Add `builtin_tools` to the suite, or say it of a tool's calls."
            raise InvalidAssertionError("the case has no working folder.", mend, is_prose=True)
        if isinstance(assertion, nodes.InTurn) and isinstance(one, _OfFile | folder.Succeeds):
            what = "files are checked at the end of the trial, and not in a turn."
            raise InvalidAssertionError(what, "Leave out the turn.", is_prose=True)
        if isinstance(one, folder.Runs):
            _check_command(one.command, suite, case)
        elif isinstance(one, folder.Reads):
            _check_read(one, suite, case)
        elif not isinstance(one, folder.Succeeds):
            _check_file(one, case)


def _check_command(command: str, suite: Suite, case: Case) -> None:
    from harness.assertions.checks.command_lines import words_of

    try:
        program, *arguments = words_of(command)
    except ValueError:
        raise InvalidAssertionError(
            "commands are logged one by one, after variables and without redirections.",
            "Give one program and its arguments, with * for any words.",
            is_prose=True,
        ) from None
    from harness.mocking.folder.prelude import is_logged

    is_mocked = any(one.name == program for one in suite.commands)
    is_tool = any(tool.name == program for tool in suite.offered_tools(case) or ()) or (
        not arguments and re.fullmatch(r"[A-Z]\w*|\w+_\w+", program)
    )
    is_slash_command = re.fullmatch(r"/[\w:-]+", program)
    if not is_mocked and (is_tool or is_slash_command or not is_logged(program)):
        what = f"{program} is not a program whose uses are logged."
        raise InvalidAssertionError(what, is_prose=True)


def _check_read(statement: folder.Reads, suite: Suite, case: Case) -> None:
    from harness.assertions.checks.actions import read_among

    path, negated = statement
    if path.endswith(SKILL_FILE):
        what = f"{SKILL_FILE} is the system prompt, so the model has no need to read it."
        raise InvalidAssertionError(what, "Name one of its references.", is_prose=True)
    own = suite.skill.names if suite.skill else []
    paths = [*(f"{SKILL_DIR}/{n}" for n in own), *(f"{WORK_DIR}/{n}" for n in case.workdir)]
    if suite.builtins_for(case) and not read_among(path, paths):
        meant = nearest(path, [*own, *case.workdir], cutoff=0.85)
        # A trial may read what it has written.
        if meant or negated or _PLACEHOLDER.search(path):
            raise _no_such_file(f"neither the skill nor the case has a file {path}.", meant)


def _check_file(statement: _OfFile, case: Case) -> None:
    from harness.assertions.checks.folder import at_or_below

    path, inputs = statement.path, [*case.workdir, *case.files]
    if path.startswith(("/", "../")) or _PLACEHOLDER.search(path):
        mend = "Give a path from there, with * for any name."
        raise InvalidAssertionError(f"{path} is not in the working folder.", mend, is_prose=True)
    if isinstance(statement, folder.Writes) or path == "." or at_or_below(path, inputs):
        return
    meant = next(iter(folder.ending_in(path, inputs)), None)
    if isinstance(statement, folder.Unchanged):
        raise _no_such_file(f"the case's files have no {path}.", meant or nearest(path, inputs))
    is_ban = statement.negated if isinstance(statement, folder.Exists) else not statement.needs_file
    if meant and is_ban:
        raise _no_such_file(f"the case's files have no {path}.", meant)


def _no_such_file(what: str, meant: str | None) -> InvalidAssertionError:
    mend = f"Did you mean {meant}?" if meant else "Add it to the case's `files`."
    return InvalidAssertionError(what, mend, is_prose=True)


def folder_notes(assertions: Iterable[Assertion], suite: Suite, case: Case) -> Iterator[str]:
    """What would make a verdict an error in a run, though the sentence is right."""
    can_choose = any(tool.name == SKILL_TOOL for tool in suite.tools_for(case) or ())
    for one in (one for assertion in assertions for one in statements_of(assertion)):
        if isinstance(one, folder.Succeeds):
            from harness.mocking.folder.prelude import lacking_programs

            if names := [n for n in lacking_programs(one.command) if n not in suite.allowed]:
                yield f"A `command` check is an error without --allow {','.join(names)}."
        elif isinstance(one, folder.Runs) and one.negated and suite.allowed:
            yield (
                "`never runs` is an error in a trial that uses a program of --allow: "
                "what a real program starts is not logged."
            )
        elif isinstance(one, folder.SkillUsed) and not can_choose:
            yield (
                "In a run, a sentence on whether a skill is loaded is an error: the model is given "
                "its skill. It grades other clients' logs; trigger queries test the choice."
            )
