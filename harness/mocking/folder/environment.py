"""The environment of a skill: built-in tools on a folder of the trial's own."""

import shlex
from collections.abc import Collection
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from harness.core.errors import HarnessError, MockError
from harness.core.folder import SKILL_DIR, SKILL_FILE, WORK_DIR, File, Files, placed
from harness.core.suite import Case, Suite
from harness.core.text import join_names
from harness.core.trace import Effects, Snapshot, ToolCall
from harness.mocking import ToolError
from harness.mocking.folder.file_tools import FileTools, cut
from harness.mocking.folder.tree import Tree
from harness.mocking.folder.unshown import unshown
from harness.mocking.rule_environment import RuleEnvironment
from harness.mocking.rules import all_rules, injected_errors

if TYPE_CHECKING:
    from bashkit import BuiltinContext

    from harness.mocking.folder.shell import Output

_NOT_FOUND = 127
_MOST_FILES_NAMED = 20


class FolderEnvironment(RuleEnvironment):
    """Answers the built-in tools from files in memory, and any other tool from its rules."""

    def __init__(self, suite: Suite, case: Case, seconds: float | None = None) -> None:
        """`seconds` replaces the usual limits on the time of a command."""
        super().__init__(suite, case)
        self._seconds = seconds
        self._builtins = {tool.name for tool in suite.builtins_for(case)}
        self._rules = all_rules([*self.tools, *suite.commands], case)
        self._unfired = injected_errors(self._rules, case)
        self.instructions = _instructions(suite, case)
        self._saved: Snapshot = {"written": {}, "cwd": WORK_DIR}
        # Of the call that is being answered.
        self._effects = Effects()
        self._inner: list[ToolCall] = []

    @staticmethod
    def serves(suite: Suite, case: Case) -> bool:
        return bool(suite.builtins_for(case))

    @cached_property
    def _tree(self) -> Tree:
        return Tree(
            skill_files(self._suite, self._case.workdir), placed(self._case.workdir, WORK_DIR)
        )

    async def call(self, tool: str, params: Any) -> list[ToolCall]:
        if tool not in self._builtins:
            return await super().call(tool, params)
        tree, self._effects, self._inner = self._tree, Effects(), []
        before = tree.own
        [call] = await super().call(tool, params)
        self._saved = {"written": tree.written, "cwd": tree.cwd}
        wrote = [path for path in before | tree.own if before.get(path) != tree.own.get(path)]
        found = self._effects.model_dump() | {"wrote": wrote}
        found |= {key: list(dict.fromkeys(found[key])) for key in ("read", "missing", "real")}
        call.effects = Effects(**{key: value for key, value in found.items() if value})
        return [call, *self._inner]

    def snapshot(self) -> Snapshot:
        return super().snapshot() | self._saved

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        self._saved = {key: snapshot.get(key, value) for key, value in self._saved.items()}
        self._tree.restore(self._saved["written"])
        self._tree.cwd = self._saved["cwd"]

    def definition(self) -> Any:
        rules, schemas = super().definition()
        mocked = [command.name for command in self._suite.commands]
        return rules, list(filter(None, schemas)), mocked, self._suite.allowed

    async def _default(self, tool: str, params: dict[str, Any]) -> Any:
        if tool not in self._builtins:
            return await super()._default(tool, params)
        if tool == "Bash":
            return await self._bash(params["command"])
        tools = FileTools(self._tree)
        answer = tools.answer(tool, params)
        self._effects.read += tools.read_paths
        return answer

    async def _bash(self, command: str) -> str:
        from harness.mocking.folder.shell import SECONDS, Host, run_command

        suite, case = self._suite, self._case
        host = Host(
            programs=[*(command.name for command in suite.commands), *suite.allowed],
            run=self._run_program,
            now=case.now and case.now.astimezone(case.zone),
            timezone=case.timezone,
            seconds=self._seconds or SECONDS * (5 if suite.allowed else 1),
            locate=partial(suite.trial_path, case=case),
        )
        before = self._tree.own
        outcome = await run_command(command, self._tree, host)
        self._effects.commands += outcome.commands
        self._effects.scripts |= outcome.scripts
        self._effects.read += outcome.read
        self._effects.temporary += sorted(outcome.removable - {*before, *self._tree.own})
        self._effects.missing += outcome.missing
        self._effects.unlogged += sorted(outcome.unlogged)
        stdout, stderr, status = outcome.output
        text = cut("\n".join(filter(None, [stdout.rstrip("\n"), stderr.rstrip("\n")])))
        opened = {path: before.get(path) or self._tree.get(path) for path in self._effects.read}
        self._effects.unshown += unshown(opened, text)
        if status:
            raise ToolError(f"Exit code {status}\n{text}".rstrip())
        return text or "(no output)"

    async def _run_program(self, argv: list[str], context: "BuiltinContext") -> "Output":
        """Answer a program that is not the shell's own, and log its use as a call."""
        from harness.mocking.folder.shell import Output

        name = argv[0]
        params: dict[str, Any] = {"args": " ".join(argv[1:]), "argv": argv[1:]}
        params |= {"stdin": context.stdin} if context.stdin else {}
        if rule := self._rule_for(name, params):
            call = await self._answer(name, params, None)
            text = "" if call.error is None and call.result is None else call.answer
            text += "\n" if text and not text.endswith("\n") else ""
            output = Output(text) if call.error is None else Output("", text, rule.exit_code or 1)
        else:
            self._calls[name] = self._calls.get(name, 0) + 1
            output = await self._run_unmocked(argv, context)
            stdout, stderr = cut(output.stdout), cut(output.stderr)
            answer: Any = {"error": stderr or stdout} if output.status else {"result": stdout}
            call = ToolCall(tool=name, params=params, **answer)
        self._inner.append(call)
        return output

    async def _run_unmocked(self, argv: list[str], context: "BuiltinContext") -> "Output":
        import asyncio

        from harness.mocking.folder.sandbox import SECONDS, run_program
        from harness.mocking.folder.shell import Output
        from harness.mocking.folder.shell_files import change_files, own_files

        if argv[0] not in self._suite.allowed:
            self._effects.missing.append(shlex.join(argv))
            is_mocked = any(command.name == argv[0] for command in self._suite.commands)
            reason = "this use is not available here" if is_mocked else "command not found"
            return Output("", f"bash: {argv[0]}: {reason}\n", _NOT_FOUND)
        self._effects.real.append(argv[0])
        before = own_files(context.fs)
        try:
            done = await asyncio.to_thread(
                run_program,
                argv,
                self._tree.skill | before,
                cwd=context.cwd,
                stdin=context.stdin or "",
                env=context.env,
                allowed=self._suite.allowed,
                seconds=self._seconds or SECONDS,
            )
            change_files(context.fs, before, done.files)
        except (HarnessError, OSError, RuntimeError) as error:
            raise MockError(f"{argv[0]} could not be run: {error}") from None
        self._effects.read += done.read
        return Output(done.stdout, done.stderr, done.status)


def skill_files(suite: Suite, inputs: Collection[str] = ()) -> Files:
    """The skill as a trial sees it, by whole paths. Raises MockError where it can't be read."""
    if (skill := suite.skill) is None:
        return {}
    if skill.files is None:
        if not suite.may_run_code:
            raise MockError("a skill's files are not read from a saved copy of the suite.")
        from harness.core.disk import read_file

        root = suite.locate(skill.folder)
        paths = {name: (root / name).resolve() for name in skill.names}
        inside = {
            n: path for n, path in paths.items() if path.is_relative_to(root) and path.is_file()
        }
        skill.files = {name: read_file(path) for name, path in inside.items()}
    # The prompt that is being tested, so that a variant cannot read the original.
    prompt = File.of((skill.front_matter + (suite.prompt or "")).encode())
    files = skill.files | {SKILL_FILE: prompt}
    for name, file in files.items():
        # Only instructions: a script, or what is there to be copied out, keeps its text.
        if file.text and name.endswith(".md") and not name.startswith(("assets/", "templates/")):
            text = skill.with_trial_paths(file.text, inputs)
            files[name] = file if text == file.text else file.model_copy(update={"text": text})
    return placed(files, SKILL_DIR)


def _instructions(suite: Suite, case: Case) -> str:
    skill = f"This skill's files are in {SKILL_DIR}, which is read-only. " if suite.skill else ""
    names = join_names(list(case.workdir), most=_MOST_FILES_NAMED)
    holds = f", which holds {names}." if case.workdir else ", which starts empty."
    return f"{skill}Your working folder is {WORK_DIR}{holds}"
