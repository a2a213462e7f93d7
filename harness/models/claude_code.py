"""Claude Code as the model: one headless client for each conversation, on the user's login."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness.core.imports import collector_paused, require_extra
from harness.core.model import ModelError, Setup
from harness.models.api_errors import key_mend
from harness.models.endpoints import first_traits, settle_traits
from harness.models.providers import Choice

if TYPE_CHECKING:
    from harness.models.claude_code_chat import ClaudeCodeChat

# Each client takes about 140 MB.
CONCURRENCY = 8
_NOT_LOGGED_IN = {"tokenSource": "none", "apiProvider": "firstParty"}


class ClaudeCodeModel:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._id = choice.name
        self.traits = first_traits(choice)
        self.traits.concurrency = choice.options.concurrency or CONCURRENCY
        # The client keeps the history, and cannot be handed one.
        self.traits.resumable = False

    async def connect(self) -> None:
        """Start a client and say nothing: it alone knows its login, and what an alias means."""
        choice = self._choice
        require_extra("claude-agent-sdk", choice.label)
        with collector_paused():
            import_module("harness.models.claude_code_chat")
        try:
            async with self.chat(Setup("")) as chat:
                info = await chat.client.get_server_info() or {}
                url = chat.environment.get("ANTHROPIC_BASE_URL")
        except ModelError as error:
            raise ModelError(str(error), "fatal", mend=error.mend) from None
        if info.get("account") == _NOT_LOGGED_IN:
            raise ModelError("Claude Code is not logged in.", "fatal", mend=key_mend(choice))
        resolved = {model["value"]: model.get("resolvedModel") for model in info.get("models", ())}
        self._id = resolved.get(choice.name) or choice.id
        settle_traits(self.traits, choice, self._id, url)

    @asynccontextmanager
    async def chat(self, setup: Setup) -> AsyncIterator["ClaudeCodeChat"]:
        from harness.models.claude_code_chat import ClaudeCodeChat

        with TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True) as folder:
            chat = ClaudeCodeChat(self._choice, self._id, setup, Path(folder))
            await chat.start()
            try:
                yield chat
            finally:
                await chat.stop()

    async def close(self) -> None:
        """Each client ends with its conversation."""
