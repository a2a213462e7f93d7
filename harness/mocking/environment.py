"""What answers a trial's calls, and the table of the kinds that there are."""

from pathlib import Path
from typing import Any, Protocol

from harness.core.suite import Case, Suite, Tool
from harness.core.trace import Snapshot, ToolCall
from harness.mocking.folder.environment import FolderEnvironment
from harness.mocking.rule_environment import RuleEnvironment
from harness.mocking.shell_script import ScriptEnvironment


class Environment(Protocol):
    """One trial's tools. Making one is cheap, and runs nothing."""

    # What the model is offered, and what is added to its system prompt.
    tools: list[Tool]
    instructions: str
    # The program through which another agent makes its calls. None: `harness call`.
    program: Path | None

    def __init__(self, suite: Suite, case: Case) -> None: ...

    @staticmethod
    def serves(suite: Suite, case: Case) -> bool:
        """Whether this is the kind for that case."""

    async def call(self, tool: str, params: Any) -> list[ToolCall]:
        """The call as it is logged, then any that were made inside it. Raises MockError."""

    def snapshot(self) -> Snapshot: ...

    def restore(self, snapshot: Snapshot) -> None: ...

    def close(self) -> None: ...

    def request_for(self, tool: str, params: Any) -> tuple[str, Any]:
        """What a model has to send in order to make this call."""

    def definition(self) -> Any:
        """All that decides its answers, as JSON, apart from the records and its code files."""

    def code_files(self) -> list[str]:
        """The files that it may run, as the suite stores their paths."""


# The first that serves a case answers its calls.
ENVIRONMENTS: list[type[Environment]] = [FolderEnvironment, ScriptEnvironment, RuleEnvironment]


def environment_for(suite: Suite, case: Case) -> Environment:
    """A fresh environment for one trial of the case."""
    return next(kind for kind in ENVIRONMENTS if kind.serves(suite, case))(suite, case)
