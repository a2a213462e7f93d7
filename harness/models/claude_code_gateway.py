"""How the user's own Claude Code logs in, where that is through a gateway or a key helper."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import read_text

_VARIABLES = ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS")


@dataclass(frozen=True, slots=True)
class Gateway:
    """The only part of the user's settings that a trial's client is given."""

    variables: dict[str, str] = field(default_factory=dict, repr=False)
    # The command that prints a key.
    key_helper: str | None = None


def find_gateway() -> Gateway:
    """From the environment and the user's settings.json, which wins, as it does in the client."""
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    try:
        settings = json.loads(read_text(folder / "settings.json"))
        found, helper = {**os.environ, **settings.get("env", {})}, settings.get("apiKeyHelper")
    except (HarnessError, ValueError, TypeError, AttributeError):
        found, helper = dict(os.environ), None
    # With no gateway, a token would override the login and bill the API.
    names = _VARIABLES if found.get("ANTHROPIC_BASE_URL") else ()
    return Gateway({name: str(found[name]) for name in names if name in found}, helper)
