"""Claude Code as the model: one headless client for each conversation, on the user's login."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness.core.errors import HarnessError
from harness.core.imports import gc_paused, require_extra
from harness.core.model import ChatConfig, ModelError
from harness.core.suite import Suite
from harness.models.api_errors import key_hint
from harness.models.endpoints import complete_info, initial_info
from harness.models.providers import ModelSpec

if TYPE_CHECKING:
    from harness.models.claude_code_chat import ClaudeCodeChat

# Each client takes about 140 MB.
CONCURRENCY = 8
# The client ignores any other.
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_NOT_LOGGED_IN = {"tokenSource": "none", "apiProvider": "firstParty"}


class ClaudeCodeModel:
    """`claude-code:NAME`: starts a client in an empty folder for each conversation."""

    def __init__(self, spec: ModelSpec, suite: Suite | None = None) -> None:
        if spec.options.effort not in (None, *_EFFORTS):
            raise HarnessError(
                f"Claude Code has no effort called {spec.options.effort}.",
                where=f"pyproject.toml, {spec.table}",
                mend=f"Use one of {', '.join(_EFFORTS)}.",
            )
        self._spec = spec
        self._id = spec.name
        self.info = initial_info(spec)
        self.info.concurrency = spec.options.concurrency or CONCURRENCY
        # The client keeps the history, and cannot be handed one.
        self.info.resumable = False

    async def connect(self) -> None:
        """Start a client and say nothing: it alone knows its login, and what an alias means."""
        spec = self._spec
        require_extra(spec.provider.extra, spec.label)
        with gc_paused():
            import_module("harness.models.claude_code_chat")
        try:
            async with self.chat(ChatConfig("")) as chat:
                server, url = chat.server_info, chat.environment.get("ANTHROPIC_BASE_URL")
        except ModelError as error:
            raise ModelError(str(error), "fatal", mend=error.mend) from None
        if server.get("account") == _NOT_LOGGED_IN:
            raise ModelError("Claude Code is not logged in.", "fatal", mend=key_hint(spec))
        resolved = {one["value"]: one.get("resolvedModel") for one in server.get("models", ())}
        self._id = resolved.get(spec.name) or spec.id
        complete_info(self.info, spec, self._id, url)

    @asynccontextmanager
    async def chat(self, config: ChatConfig) -> AsyncIterator["ClaudeCodeChat"]:
        from harness.models.claude_code_chat import ClaudeCodeChat

        with TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True) as folder:
            chat = ClaudeCodeChat(self._spec, self._id, config, Path(folder))
            await chat.start()
            try:
                yield chat
            finally:
                await chat.stop()

    async def close(self) -> None:
        """Each client ends with its conversation."""
