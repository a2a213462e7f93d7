"""The process of a Python agent: `python -m harness.api.agent_main FILE FUNCTION [OUTPUTS_DIR]`.

Standard output holds the reply, or why there is none. With no folder, the agent is only loaded.
"""

import inspect
import os
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.api.own_agent import AgentTrial
from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import encode
from harness.core.imports import require_extra
from harness.core.stdout import reserve_stdout, stdout
from harness.core.trace import Ending, ToolCall
from harness.runner.agent_spending import Report
from harness.runner.external import ExternalTrial
from harness.runner.process_agent import EXPLAINED
from harness.storage import jsonl
from harness.storage.outputs import Outputs
from harness.workers.user_code import awaited, describe_crash, load_module


class _RunTrial(AgentTrial):
    """A trial of a run: its calls go to its folder as they are made."""

    def __init__(self, folder: Path) -> None:
        external, self._outputs = ExternalTrial(folder), Outputs(folder)
        external.trial.restore(self._outputs.saved()[0])
        self._take_up(external.suite, external.trial)
        self.model = os.environ.get("HARNESS_MODEL") or None
        self._route: str | None = None

    def _use(self, route: str) -> None:
        # The server is another process, whose changes to the mocks' state this one does not see.
        if self._route not in (None, route):
            raise HarnessError("an agent takes either trial.call or trial.mcp_server, not both")
        self._route = route

    @property
    def mcp_server(self) -> dict[str, Any]:
        require_extra("mcp", "trial.mcp_server")
        self._use("server")
        args = ["-P", "-m", "harness", "serve", self._outputs.folder]
        return {"command": sys.executable, "args": args}

    async def acall(self, tool: str, params: Any, *, step: int | None = None) -> ToolCall:
        self._use("call")
        return await super().acall(tool, params, step=step)

    def _crashed(self, ending: Ending) -> None:
        super()._crashed(ending)
        self._outputs.record(ending)

    def report_usage(self, **spent: float) -> None:
        report = Report.model_validate(spent).model_dump(exclude_unset=True)
        jsonl.append(os.environ["HARNESS_USAGE"], [report])


def _import(file: Path) -> ModuleType:
    """A file of a package is imported as part of it, so that its relative imports work."""
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), file.parents))
    parts = [*(folder.name for folder in reversed(packages)), file.stem]
    if not packages or not all(part.isidentifier() for part in parts):
        # As for a script that is run from here.
        sys.path[:0] = [str(file.parent), os.getcwd()]
        return load_module(file)
    sys.path[:0] = [str(packages[-1].parent), os.getcwd()]
    # Last, as a package may well hold an mcp.py or a types.py.
    sys.path.append(str(file.parent))
    try:
        return import_module(".".join(parts).removesuffix(".__init__"))
    except BaseException as error:
        what = f"the file failed to load: {describe_crash(error)}"
        raise HarnessError(what, where=file) from None


def _load(file: Path, name: str) -> Callable[[AgentTrial], Any]:
    functions = {key: one for key, one in vars(_import(file)).items() if callable(one)}
    if name not in functions:
        raise HarnessError(
            f"{file.name} has no function {name}.", mend=did_you_mean(name, functions)
        )
    try:
        inspect.signature(functions[name]).bind(None)
    except TypeError:
        mend = f"Define it as {name}(trial)."
        raise HarnessError(f"{name} must take one argument, the trial.", mend=mend) from None
    function: Callable[[AgentTrial], Any] = functions[name]
    return function


def _play(file: str, name: str, folder: str | None = None) -> str:
    # Located first: the agent's file may change the current folder as it loads.
    trial = _RunTrial(Path(folder)) if folder else None
    function = _load(Path(file), name)
    if trial is None:
        return ""
    with trial:
        try:
            reply = awaited(function(trial))
        except BaseException as error:
            raise HarnessError(f"the agent crashed: {describe_crash(error)}") from None
    if not isinstance(reply, str):
        raise HarnessError(f"the agent returned {type(reply).__name__}, not the text of its reply")
    return reply


def main() -> None:
    """Play one trial of the agent that the arguments name."""
    reserve_stdout()
    arguments, sys.argv[:] = sys.argv[1:], sys.argv[1:2]
    try:
        text, status = _play(*arguments), 0
    except HarnessError as error:
        text, status = str(error), EXPLAINED
    stdout().buffer.write(encode(text))
    stdout().flush()
    sys.exit(status)


if __name__ == "__main__":
    main()
