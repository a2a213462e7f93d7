"""How a Claude Code client is started: with the user's login, and none of their other settings."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions

from harness.core.errors import HarnessError
from harness.core.files import read_text
from harness.core.model import ChatConfig
from harness.models.endpoints import named_headers, named_key
from harness.models.providers import ModelSpec
from harness.wire.common import sendable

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
    # A refusal is a result, and to ask again would be paid for.
    "REFUSAL_FALLBACK",
    "REFUSAL_RETRY",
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
_GATEWAY_VARIABLES = ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS")


@dataclass(frozen=True, slots=True)
class _Gateway:
    """The only part of the user's settings that a trial's client is given."""

    variables: dict[str, str] = field(default_factory=dict, repr=False)
    # The command that prints a key.
    key_helper: str | None = None


def _find_gateway() -> _Gateway:
    """From the environment and the user's settings.json, which wins, as it does in the client."""
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    try:
        settings = json.loads(read_text(folder / "settings.json"))
        found, helper = {**os.environ, **settings.get("env", {})}, settings.get("apiKeyHelper")
    except (HarnessError, ValueError, TypeError, AttributeError):
        found, helper = dict(os.environ), None
    # With no gateway, a token would override the login and bill the API.
    names = _GATEWAY_VARIABLES if found.get("ANTHROPIC_BASE_URL") else ()
    return _Gateway({name: str(found[name]) for name in names if name in found}, helper)


def isolated_options(
    spec: ModelSpec, model_id: str, config: ChatConfig, folder: Path
) -> ClaudeAgentOptions:
    """One client's options. `folder` is empty, and is its own for as long as it runs."""
    # A long prompt does not fit on a command line.
    prompt_file = folder / "system-prompt"
    prompt_file.write_bytes(sendable(config.system).encode())
    gateway = _Gateway() if spec.options.base_url or spec.options.api_key_env else _find_gateway()
    tuning: dict[str, Any] = {"effort": spec.options.effort}
    if gateway.key_helper:
        tuning["settings"] = json.dumps({"apiKeyHelper": gateway.key_helper})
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
        env=_environment(spec, config, folder, gateway),
        max_buffer_size=NO_LIMIT,
        **tuning,
    )


def _environment(
    spec: ModelSpec, config: ChatConfig, folder: Path, gateway: _Gateway
) -> dict[str, str]:
    """The SDK lays this over our own environment, so a variable is withheld by emptying it."""
    environment = dict.fromkeys(_WITHHELD, "") | gateway.variables
    if base_url := spec.options.base_url:
        inherited = [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_"))]
        environment |= dict.fromkeys(inherited, "")
        # With no configuration, there is no login to send to another server.
        environment |= {"ANTHROPIC_BASE_URL": base_url, "CLAUDE_CONFIG_DIR": str(folder / "config")}
    if not spec.options.cache:
        environment["DISABLE_PROMPT_CACHING"] = "1"
    environment["ANTHROPIC_API_KEY"] = named_key(spec) or ""
    if headers := [f"{name}: {value}" for name, value in named_headers(spec).items()]:
        usual = (os.environ | environment).get("ANTHROPIC_CUSTOM_HEADERS")
        environment["ANTHROPIC_CUSTOM_HEADERS"] = "\n".join(filter(None, [usual, *headers]))
    environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(config.max_tokens)
    # Or every trial leaves a folder of logs in the user's cache.
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    return environment | _ISOLATION
