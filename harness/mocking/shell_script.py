"""Suites whose mocks are a shell script: `call_tool.sh TOOL JSON OUTPUTS_DIR`."""

import errno
import json
import os
import re
from pathlib import Path
from time import monotonic
from typing import IO, TYPE_CHECKING, Any

from harness.core.errors import MockError
from harness.core.files import encode, read_text, to_json
from harness.core.lazy_regex import lazy_regex
from harness.core.secrets import model_keys, redact, redact_data
from harness.core.suite import Case, Suite, Tool
from harness.core.trace import Snapshot, ToolCall
from harness.jsondata.schema import call_error
from harness.mocking import ToolError
from harness.mocking.rule_environment import RuleEnvironment
from harness.workers import reaper

if TYPE_CHECKING:
    from subprocess import Popen

SECONDS = 30.0
MAX_OUTPUT_BYTES = 2**20
MAX_KEPT_BYTES = 10 * 2**20
# A script waits until the reaper knows of it. If we are killed before then, it never starts.
_ON_CUE = ("sh", "-c", 'read -r _ && exec "$@" </dev/null', "sh")
_INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "SYSTEMROOT")
# From here up, a status is the shell's own: not runnable, not found, or killed.
_SHELL_STATUSES = 126
# Said on purpose, though on standard error: an error object, or the last branch of a `case`.
_TOOL_ERROR = lazy_regex(
    r'\{\s*"error".*\}|[^\n]*\b(unknown|unsupported|unrecogni[sz]ed|no such) tool\b.*', re.I | re.S
)

# By path: each file as its lines, so that only those added to a log are saved. A folder is None.
_Files = dict[str, list[str] | None]

_CALL_TOOL = Tool(
    name="call_tool",
    description="Call one of the tools that the instructions describe, and get its answer.",
    input_schema={
        "type": "object",
        "properties": {
            "tool_name": {
                "type": "string",
                "description": "The tool's name, as the instructions spell it.",
                # Scripts put the name into paths and commands, so it must be just a name.
                "pattern": r"^[A-Za-z0-9_]+([.:-][A-Za-z0-9_]+)*$(?!\n)",
                "maxLength": 128,
            },
            "params": {"type": "object", "description": "The tool's parameters."},
        },
        "required": ["tool_name"],
        "additionalProperties": False,
    },
)


class ScriptEnvironment(RuleEnvironment):
    """Offers the one tool call_tool, and runs the script for each call that no rule answers."""

    instructions = (
        "You have no shell here. Wherever the instructions above say to run call_tool.sh, use the "
        "call_tool tool instead, with the same tool name and parameters. Write no files: give your "
        "response to the user as your reply."
    )

    def __init__(self, suite: Suite, case: Case) -> None:
        super().__init__(suite, case)
        self.tools = [_CALL_TOOL]
        self._file = suite.script or ""
        self.program = suite.locate(self._file)
        self._script: _ShellScript | None = None
        self._files: _Files = {}

    @staticmethod
    def serves(suite: Suite, case: Case) -> bool:
        return bool(suite.script) and suite.tools_for(case) is None

    async def call(self, tool: str, params: Any) -> list[ToolCall]:
        invalid = call_error(self.tools, tool, params)
        is_wrapped = tool == _CALL_TOOL.name and isinstance(params, dict)
        if is_wrapped and isinstance(params.get("tool_name"), str):
            tool, params = params["tool_name"], params.get("params", {})
        return [await self._answer(tool, params, invalid)]

    def snapshot(self) -> Snapshot:
        return super().snapshot() | {"files": self._files}

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        self.close()
        self._files = snapshot.get("files", {})

    def close(self) -> None:
        if self._script:
            self._script.close()
            self._script = None

    def request_for(self, tool: str, params: Any) -> tuple[str, Any]:
        return _CALL_TOOL.name, {"tool_name": tool, "params": params}

    def code_files(self) -> list[str]:
        return [*super().code_files(), self._file]

    async def _default(self, tool: str, params: dict[str, Any]) -> Any:
        if not self._suite.may_run_code:
            raise MockError.not_trusted(self._file)
        self._script = self._script or _ShellScript(self._suite.locate(self._file), self._files)
        try:
            return await self._script.call(tool, params)
        finally:
            self._files = self._script.files()


class _ShellScript:
    """One trial's use of the script, with a scratch folder that lasts from call to call."""

    def __init__(self, path: Path, files: _Files) -> None:
        """`files` are what it had written when an earlier process left off."""
        from tempfile import TemporaryDirectory

        self._path = path
        self._scratch = TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True)
        reaper.watch(self._scratch.name)
        self._outputs = Path(self._scratch.name, "outputs")
        self._outputs.mkdir()
        for name, content in sorted(files.items()):
            place = Path(self._scratch.name, name).resolve()
            if not place.is_relative_to(Path(self._scratch.name).resolve()):
                raise MockError(f"the saved file {name} lies outside the script's folder")
            if content is None:
                place.mkdir(exist_ok=True)
            else:
                place.write_bytes("".join(content).encode("latin-1"))

    def files(self) -> _Files:
        """Its scratch folder, a character for each byte: scripts count calls from their logs."""
        root = Path(self._scratch.name)
        paths = [p for p in root.rglob("*") if not p.is_symlink() and (p.is_file() or p.is_dir())]
        if sum(path.stat().st_size for path in paths) > MAX_KEPT_BYTES:
            raise MockError(f"{self._path.name} wrote more than the limit of 10 MB of files")
        keys = model_keys()

        def lines(path: Path) -> list[str]:
            return redact_data(path.read_bytes().decode("latin-1"), keys).splitlines(True)

        return {p.relative_to(root).as_posix(): None if p.is_dir() else lines(p) for p in paths}

    def close(self) -> None:
        self._scratch.cleanup()
        reaper.forget(self._scratch.name)

    async def call(self, tool: str, params: Any) -> Any:
        from tempfile import TemporaryFile

        with TemporaryFile() as stdout, TemporaryFile() as stderr:
            process = self._start(tool, params, stdout, stderr)
            try:
                status = await self._wait(process, stdout, stderr)
            finally:
                reaper.kill_process(process)
            return self._answer(status, _text(stdout), _text(stderr))

    def _start(
        self, tool: str, params: Any, stdout: IO[bytes], stderr: IO[bytes]
    ) -> "Popen[bytes]":
        from subprocess import PIPE

        scratch, script = self._scratch.name, str(self._path)
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {"HOME": scratch, "TMPDIR": scratch}
        command = ["bash", script]
        if b"\r\n" in (source := self._path.read_bytes()) or not source[:1].isascii():
            # bash chokes on Windows line ends and a BOM, so it gets the clean text. Under -c it
            # sets no BASH_SOURCE, by which scripts find the files beside them.
            text = read_text(self._path).replace("BASH_SOURCE", "HARNESS_SOURCE")
            command = ["bash", "-c", text, script]
            environment["HARNESS_SOURCE"] = script
        argument = encode(to_json(params))
        try:
            process = reaper.start_process(
                [*_ON_CUE, *command, tool, os.fsdecode(argument), str(self._outputs)],
                stdin=PIPE,
                stdout=stdout,
                stderr=stderr,
                cwd=scratch,
                env=environment,
            )
        except OSError as error:
            if error.errno != errno.E2BIG:
                raise
            raise MockError(
                f"its parameters, {len(argument) // 1000:,} kB, are more than this system lets "
                f"{self._path.name} take as an argument. Answer it with a rule or a Python handler"
            ) from None
        assert process.stdin
        with process.stdin as cue:
            cue.write(b"\n")
        return process

    async def _wait(self, process: "Popen[bytes]", *outputs: IO[bytes]) -> int:
        import asyncio

        started = monotonic()
        while True:
            status = process.poll()
            if any(os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES for output in outputs):
                raise MockError(f"{self._path.name} printed more than the limit of 1 MB")
            if status is not None:
                return status
            if (waited := monotonic() - started) > SECONDS:
                raise MockError(f"{self._path.name} gave no answer within {SECONDS:g} s")
            await asyncio.sleep(min(0.001 + waited / 10, 0.05))

    def _answer(self, status: int, stdout: str, stderr: str) -> Any:
        try:
            result, is_json = json.loads(stdout), True
        except (ValueError, RecursionError):
            result, is_json = stdout, False
        if status == 0:
            return result
        if 0 < status < _SHELL_STATUSES:
            # A script that refuses a call says why on standard output. One that crashes does not.
            if is_json or (stdout and not stderr):
                raise ToolError(stdout)
            if _TOOL_ERROR.fullmatch(stderr):
                raise ToolError(stderr)
        detail = redact(stderr or stdout, model_keys())[-300:] or "it printed nothing"
        raise MockError(f"{self._path.name} exited with status {status}: {detail}")


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return redact_data(output.read().decode("utf-8", "replace").strip(), model_keys())
