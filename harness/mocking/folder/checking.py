"""Running a suite's own command on the files that a trial left."""

import asyncio
import shlex
from concurrent.futures import ThreadPoolExecutor

from harness.core.folder import Files
from harness.core.suite import Case, Suite
from harness.core.trace import ToolCall
from harness.mocking.folder.definitions import builtin_tools
from harness.mocking.folder.environment import FolderEnvironment


def run_check(
    suite: Suite, case: Case, files: Files, command: str, cwd: str, seconds: float | None
) -> ToolCall:
    """The command as a call of Bash. No mock answers it, and only `suite.allowed` are real."""
    shell = {"builtin_tools": [builtin_tools()["Bash"]], "chooses_builtins": True}
    environment = FolderEnvironment(
        suite.model_copy(update=shell | {"commands": [], "tools": None, "tool_filter": None}),
        case.model_copy(update={"workdir": files, "mocks": {}, "tools": None}),
        seconds,
    )
    answer = environment.call("Bash", {"command": f"cd {shlex.quote(cwd)} || exit\n{command}"})
    # Grading is not async, but may be called from a running loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, answer).result()[0]
