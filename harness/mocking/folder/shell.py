"""The Bash tool: one command in an in-memory shell, with a record of what it ran and read."""

import posixpath
import re
import shlex
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from bashkit import Bash, BuiltinContext, BuiltinResult, FileSystem

from harness.core.errors import MockError
from harness.core.folder import SKILL_DIR, WORK_DIR, File, Files, below, placed
from harness.core.lazy_regex import lazy_regex
from harness.mocking import ToolError
from harness.mocking.folder.child_shell import child_shell
from harness.mocking.folder.date import on_clock
from harness.mocking.folder.prelude import (
    LOG,
    NETWORK_PROGRAMS,
    PRELUDE,
    ROUTE,
    RUN,
    SHELLS,
    STREAMED,
    may_escape_aliases,
    prelude,
    programs,
    reserved_words,
    with_buffered_loops,
)
from harness.mocking.folder.scripts import script_position
from harness.mocking.folder.shell_files import own_files, put_files, removable, text_at, whole_path
from harness.mocking.folder.tree import FOLDERS, HOME, Tree

SECONDS = 30.0
MAX_PROGRAM_USES = 200
_MAX_COMMANDS = 50_000
# From here on, a command that is already in the log is not logged again.
_REPEATS_LOGGED = 200
_LONGEST_ARGUMENT = 10_000
_PROGRAM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin")
_NOT_FOUND = lazy_regex(r"(?m)line \d+: ([\w.+-]+): command not found.*")
_EXPANSION = lazy_regex(r"[$`*?\[{\\]|[@+!]\(")
_OPEN_WHAT_IS_NAMED = {"cat", "cd", "echo", "head", "ls", "mkdir", "printf", "tail", "wc"}
_OUR_TRACE = lazy_regex(rf"(?m)^\++ (?:{LOG}|{ROUTE}|{RUN}|{PRELUDE}|builtin|eval) .*\n")


class Output(NamedTuple):
    """What a program printed, and its exit status."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0


@dataclass(frozen=True)
class Host:
    """What a shell is given from outside."""

    # The programs that are mocked or allowed, and what runs those and any that is missing.
    programs: Collection[str]
    run: Callable[[list[str], BuiltinContext], Awaitable[Output]]
    now: datetime | None
    timezone: str
    # The trial's path for one that leads to where the skill would be installed.
    locate: Callable[[str], str]
    seconds: float = SECONDS


@dataclass
class CommandResult:
    """What one command came to."""

    output: Output = field(default_factory=Output)
    commands: list[list[str]] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    # Programs that it looked for or ran, and that nothing stands in for.
    missing: list[str] = field(default_factory=list)
    # Programs that may have run without being logged.
    unlogged: set[str] = field(default_factory=set)
    scripts: dict[str, list[str]] = field(default_factory=dict)
    # The files that were there when a program was told to remove or rename them.
    removable: set[str] = field(default_factory=set)


async def run_command(command: str, tree: Tree, host: Host) -> CommandResult:
    """Run a command on the tree. Raises MockError, and ToolError where it wrote too much."""
    command = command.encode(errors="replace").decode()
    with closing(_Session(tree, host)) as session, closing(_Replay(tree, host)) as replay:
        outcome = await session.run(command)
        replay.answers = iter(session.outputs)
        replay.skill = _within_reach(tree.skill, command, outcome, host)
        replayed = await replay.run(command)
        own, cwd = own_files(session.bash.fs()), session.bash.shell_state().cwd
    outcome.read += replayed.read
    outcome.unlogged |= replayed.unlogged
    if replay.entered_unseen_script:
        outcome.commands += [argv for argv in replayed.commands if argv not in outcome.commands]
    try:
        tree.replace(own)
    except ToolError as error:
        outcome.output = Output(outcome.output.stdout, str(error), 1)
    tree.cwd = cwd if tree.is_folder(tree.resolve(cwd)) else WORK_DIR
    return outcome


def _within_reach(skill: Files, command: str, outcome: CommandResult, host: Host) -> Files:
    """The skill, less the files that the command cannot have opened.

    bashkit's time to set up a shell grows with the square of the files that it loads on demand.
    """
    names = {argv[0] for argv in outcome.commands}.difference(host.programs)
    if outcome.unlogged or _EXPANSION.search(command) or not names <= _OPEN_WHAT_IS_NAMED:
        return skill
    text = re.sub("['\"]", "", command)
    named = {path: file for path, file in skill.items() if posixpath.basename(path) in text}
    return dict.fromkeys(map(posixpath.dirname, skill), File()) | named


class _Session:
    """A new shell on the tree's files, for one command."""

    def __init__(self, tree: Tree, host: Host) -> None:
        self._tree, self._host = tree, host
        self._outcome = CommandResult()
        self._logged: set[tuple[str, ...]] = set()
        self._crash: MockError | None = None
        self.outputs: list[Output] = []

    def close(self) -> None:
        """The shell holds our methods where the garbage collector cannot see the cycle."""
        vars(self).pop("bash", None)

    def _new_shell(self, files: dict[str, str | Callable[[], str]] | None = None) -> Bash:
        bash = Bash(
            username="user",
            hostname="localhost",
            cwd=self._tree.cwd,
            env={"HOME": HOME, "PATH": ":".join(_PROGRAM_FOLDERS), "TZ": self._host.timezone},
            max_commands=_MAX_COMMANDS,
            timeout_seconds=self._host.seconds,
            files=files,
            custom_builtins={
                **dict.fromkeys([*self._host.programs, *NETWORK_PROGRAMS], self._run),
                LOG: self._log,
                ROUTE: self._route,
                RUN: self._run,
                PRELUDE: self._prelude,
            },
        )
        for folder in FOLDERS:
            bash.mkdir(folder, recursive=True)
        return bash

    def _start(self) -> Bash:
        bash = self._new_shell()
        put_files(bash.fs(), self._tree.own)
        if self._tree.skill:
            bash.mkdir(SKILL_DIR)
            bash.mount(SKILL_DIR, _skill_system(_Same(self._tree.skill)), read_only=True)
        return bash

    async def run(self, command: str) -> CommandResult:
        try:
            self.bash = self._start()
        except RuntimeError as error:
            raise MockError(f"the shell cannot hold the trial's files: {error}") from None
        await self.bash.execute(self._functions_for(command))
        result = await self.bash.execute(with_buffered_loops(command))
        if self._crash:
            raise self._crash
        self._outcome.missing += (unknown := _NOT_FOUND.findall(result.stderr))
        self._outcome.unlogged.update(unknown)
        stderr = _OUR_TRACE.sub("", result.stderr)
        if len(self.outputs) > MAX_PROGRAM_USES:
            stderr = f"Stopped after {MAX_PROGRAM_USES} programs: is this an endless loop?"
        self._outcome.output = Output(result.stdout, stderr, result.exit_code)
        return self._outcome

    def _functions_for(self, script: str) -> str:
        # A script that it names may be sourced, or be run by a path that is put together.
        named = {
            path: file.text
            for path, file in (self._tree.skill | self._tree.own).items()
            if file.text
            and (file.executable or path.endswith(".sh") or file.text.startswith("#!"))
            and posixpath.basename(path) in script
        }
        if any(map(may_escape_aliases, [script, *filter(_is_shell_script, named.values())])):
            self._outcome.unlogged.update(STREAMED)
        return prelude([script, *named.values()], [*self._host.programs, *named])

    async def _prelude(self, context: BuiltinContext) -> str:
        # Async, since a plain callback runs on bashkit's own thread, where it cannot be called.
        return self._functions_for(context.argv[0])

    def _log(self, context: BuiltinContext) -> str:
        self._note(context.argv, context)
        return ""

    def _note(self, argv: list[str], context: BuiltinContext) -> None:
        if (at := script_position(argv)) is not None:
            found = self._outcome.scripts.setdefault(argv[at][:_LONGEST_ARGUMENT], [])
            path = whole_path(argv[at], context)
            found += [path] if path not in found and context.fs.exists(path) else []
        self._outcome.removable.update(removable(argv, context))
        key = tuple(word[:_LONGEST_ARGUMENT] for word in argv)
        if len(self._outcome.commands) < _REPEATS_LOGGED or key not in self._logged:
            self._logged.add(key)
            self._outcome.commands.append(list(key))

    async def _run(self, context: BuiltinContext) -> BuiltinResult:
        argv = context.argv if context.name == RUN else [context.name, *context.argv]
        argv = self._located(argv, context)
        self._note(argv, context)
        output = Output(status=1)
        try:
            if len(self.outputs) < MAX_PROGRAM_USES:
                output = await self._output_of(argv, context)
        except MockError as error:
            self._crash = error
        self.outputs.append(output)
        if self._crash or len(self.outputs) > MAX_PROGRAM_USES:
            self.bash.cancel()
        return BuiltinResult(*output)

    def _located(self, argv: list[str], context: BuiltinContext) -> list[str]:
        """Only from the project or the home folder, and where the trial has no such file."""

        def located(word: str) -> str:
            is_path = " " not in word and (word[:1] != "/" or word.startswith(HOME))
            own = self._host.locate(word) if is_path else word
            return word if own == word or context.fs.exists(whole_path(word, context)) else own

        return list(map(located, argv))

    async def _output_of(self, argv: list[str], context: BuiltinContext) -> Output:
        return await self._host.run(argv, context)

    def _route(self, context: BuiltinContext) -> str:
        """The line to run in place of a program."""
        name, *arguments = self._located(context.argv, context)
        if posixpath.dirname(name) in _PROGRAM_FOLDERS:
            name = posixpath.basename(name)
        argv = [name, *arguments]
        if name == "command":
            return self._command(arguments)
        if name in self._host.programs or posixpath.basename(name) in self._host.programs:
            return shlex.join([RUN, posixpath.basename(name), *arguments])
        if name in ("which", "type", "hash"):
            self._note(argv, context)
            return self._look_up(arguments, is_quiet=name == "hash")
        if "/" not in name and name not in programs():
            folders = context.env.get("PATH", "").split(":")
            places = (f"{folder}/{name}" for folder in folders if folder not in _PROGRAM_FOLDERS)
            if not (found := next((p for p in places if text_at(p, context)), None)):
                return shlex.join([RUN, *argv])
            name = found
        self._note(argv, context)
        if "/" in name:
            return self._script(name, arguments, context)
        if name in SHELLS:
            return child_shell(name, arguments, context)
        if name == "sleep":
            return ":"
        if name == "date" and self._host.now:
            arguments = on_clock(arguments, self._host.now)
        return shlex.join(["builtin", "command", name, *arguments])

    def _command(self, arguments: list[str]) -> str:
        options = list(takewhile(lambda word: word.startswith("-"), arguments))
        words = arguments[len(options) :]
        if "v" in "".join(options).lower():
            return self._look_up(words)
        if not words or words[0] in reserved_words():
            return shlex.join(["builtin", "command", *words])
        return f'eval "$({shlex.join([ROUTE, *words])} </dev/null)"'

    def _look_up(self, words: list[str], is_quiet: bool = False) -> str:
        lines, status = [], "true"
        for name in (word for word in words if not word.startswith("-")):
            if name in self._host.programs or name in programs() | reserved_words():
                lines += [] if is_quiet else [shlex.join(["builtin", "echo", f"/usr/bin/{name}"])]
            else:
                self._outcome.missing.append(shlex.quote(name))
                status = "false"
        return "; ".join([*lines, status])

    def _script(self, path: str, arguments: list[str], context: BuiltinContext) -> str:
        """bashkit would take any file for a shell script, whatever its first line says."""
        text = text_at(path, context)
        if text is None:
            return shlex.join(["builtin", "command", path, *arguments])
        words = text.partition("\n")[0][2:].split() if text.startswith("#!") else []
        words = [word for word in words if word not in ("/usr/bin/env", "/bin/env", "-S")]
        program, *options = words or ["bash"]
        if (program := posixpath.basename(program)) in SHELLS:
            return child_shell(program, [*options, path, *arguments], context)
        return self._command([program, *options, path, *arguments])


class _Replay(_Session):
    """The same command again, only to see which files it opens.

    bashkit tells of a read only for a file that is loaded on demand, and such a file seems empty
    to `ls -l` and `test -s`. So the model never sees this run, and nothing of it is kept.
    """

    answers: Iterator[Output]
    skill: Files
    entered_unseen_script = False

    def _start(self) -> Bash:
        files = self.skill | self._tree.own
        loaders = {p: partial(self._load, p, f) for p, f in files.items() if f.has_content}
        bash = self._new_shell({**loaders})
        put_files(bash.fs(), {path: f for path, f in files.items() if not f.has_content})
        for path in (path for path, file in files.items() if file.executable):
            bash.chmod(path, 0o755)
        return bash

    async def run(self, command: str) -> CommandResult:
        return await super().run(_ignoring_sizes(command))

    def _load(self, path: str, file: File) -> str:
        self._outcome.read.append(path)
        if not (file.executable and file.text):
            return file.text or ""
        # It may be run by a path that has no function, and would then have no prelude.
        first, _, rest = file.text.partition("\n") if file.text[:2] == "#!" else ("", "", file.text)
        own = f'declare -F rm >/dev/null || eval "$({PRELUDE} {shlex.quote(file.text)} unseen)"'
        is_shell = _is_shell_script(file.text)
        return f"{first}\n{own}\n{_ignoring_sizes(rest)}" if is_shell else file.text

    async def _prelude(self, context: BuiltinContext) -> str:
        self.entered_unseen_script |= len(context.argv) > 1
        return await super()._prelude(context)

    async def _output_of(self, argv: list[str], context: BuiltinContext) -> Output:
        return next(self.answers, Output(status=1))


def _is_shell_script(text: str) -> bool:
    return not text.startswith("#!") or bool(re.match(r".*\b(ba)?sh\b", text))


def _ignoring_sizes(script: str) -> str:
    return re.sub(r"((?:\[|\btest|!|&&|\|\|) +)-s ", r"\1-f ", script)


@dataclass(frozen=True)
class _Same:
    """A cache key that stands for these very files."""

    files: Files

    def __hash__(self) -> int:
        return len(self.files)


@lru_cache(maxsize=32)
def _skill_system(skill: _Same) -> FileSystem:
    """It is mounted read-only, so every trial can share it."""
    system = FileSystem()
    for entry in system.read_dir("/"):
        system.remove(f"/{entry['name']}", recursive=True)
    put_files(system, placed(below(skill.files, SKILL_DIR), ""))
    return system
