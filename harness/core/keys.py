"""Model keys: which environment variables hold them, and how they are kept out of text."""

import os
import re
from collections.abc import Iterable

_PROVIDER_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI)_\w*(KEY|TOKEN|SECRET|HEADERS)|AWS_BEARER_TOKEN_BEDROCK"
)
# Also catches the half-masked form in which OpenAI quotes a wrong key.
_KEY_SHAPE = re.compile(r"\bsk-[\w*-]{8,}")
# What local servers are given in place of a key: "ollama", "not-needed".
_PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z_-]{0,12}")

_named_variables: set[str] = set()


def add_key_variable(name: str) -> None:
    """Treat this environment variable as holding a key, as `api_key_env` says that it does."""
    _named_variables.add(name)


def is_key_variable(name: str) -> bool:
    """Whether an environment variable of this name holds a model's key."""
    return name in _named_variables or _PROVIDER_VARIABLE.fullmatch(name) is not None


def model_keys() -> list[str]:
    """The keys in this process's environment."""
    return [os.environ.get(name, "").strip() for name in list(os.environ) if is_key_variable(name)]


def redact(text: str, secrets: Iterable[str]) -> str:
    """A message with each secret, and anything shaped like an API key, replaced by [key]."""
    # A shorter one is a placeholder, and would match inside ordinary words.
    return _KEY_SHAPE.sub("[key]", _replace(text, [key for key in secrets if len(key) >= 4]))


def redact_data(text: str, secrets: Iterable[str]) -> str:
    """Data with only the secrets replaced: a made-up key may be just what a case is testing."""
    return _replace(text, [key for key in secrets if not _PLACEHOLDER.fullmatch(key)])


def _replace(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return text
