"""How Claude Code is started so that the model sees the suite's prompt and tools, and no more."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.core.model import ChatConfig
from harness.models.endpoints import named_key
from harness.models.providers import ModelSpec
from harness.wire.anthropic import thinking_of
from harness.wire.common import sendable

if TYPE_CHECKING:
    from claude_agent_sdk import ClaudeAgentOptions

MOCKS = "mocks"
# In characters, tokens or bytes: more than any context window holds.
NO_LIMIT = 100_000_000

# Some of these are undocumented. The canaries in test_claude_code.py show that they still work.
_DISABLED = (
    "ATTACHMENTS",
    "AUTO_MEMORY",
    "CLAUDE_MDS",
    "CURRENT_DATE",
    "ENVIRONMENT_INFO",
    "NONESSENTIAL_TRAFFIC",
    # Only a stream shows a call's arguments before they are coerced to fit the schema.
    "NONSTREAMING_FALLBACK",
)
_ISOLATION = {f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _DISABLED} | {
    "CLAUDE_AGENT_SDK_MCP_NO_PREFIX": "1",
    "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": str(NO_LIMIT),
    "CLAUDE_CODE_MAX_RETRIES": "6",
    "DISABLE_AUTO_COMPACT": "1",
    "ENABLE_TOOL_SEARCH": "false",
    "MAX_MCP_OUTPUT_TOKENS": str(NO_LIMIT),
}
# A key would override the user's login and bill the API. The rest would change the request.
_WITHHELD = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "CLAUDE_CODE_EFFORT_LEVEL",
    "CLAUDE_CODE_EXTRA_BODY",
    "CLAUDE_CODE_SIMPLE",
    "MAX_THINKING_TOKENS",
)


def isolated_options(
    spec: ModelSpec, model_id: str, config: ChatConfig, folder: Path, **more: Any
) -> "ClaudeAgentOptions":
    """`folder` is empty, and is the client's own for as long as it runs."""
    from claude_agent_sdk import ClaudeAgentOptions

    # A long prompt does not fit on a command line.
    prompt_file = folder / "system-prompt"
    prompt_file.write_bytes(sendable(config.system).encode())
    options = spec.options
    tuning: dict[str, Any] = {"effort": options.effort, "thinking": thinking_of(options)}
    return ClaudeAgentOptions(
        model=model_id,
        system_prompt={"type": "file", "path": str(prompt_file)},
        tools=[],
        allowed_tools=[f"mcp__{MOCKS}"],
        permission_mode="dontAsk",
        strict_mcp_config=True,
        setting_sources=[],
        verbatim_prompts=True,
        include_partial_messages=True,
        extra_args={"disable-slash-commands": None, "no-session-persistence": None},
        cwd=folder,
        env=_environment(spec, config, folder),
        max_buffer_size=NO_LIMIT,
        **tuning,
        **more,
    )


def _environment(spec: ModelSpec, config: ChatConfig, folder: Path) -> dict[str, str]:
    """The SDK lays this over our own environment, so a variable is withheld by emptying it."""
    environment = dict.fromkeys(_WITHHELD, "")
    if base_url := spec.options.base_url:
        inherited = [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_"))]
        environment |= dict.fromkeys(inherited, "")
        # With no configuration, there is no login to send to another server.
        environment |= {"ANTHROPIC_BASE_URL": base_url, "CLAUDE_CONFIG_DIR": str(folder / "config")}
    if not spec.options.cache:
        environment["DISABLE_PROMPT_CACHING"] = "1"
    environment["ANTHROPIC_API_KEY"] = named_key(spec) or ""
    environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(config.max_tokens)
    # Or every trial leaves a folder of logs in the user's cache.
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    return environment | _ISOLATION
