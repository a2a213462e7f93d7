"""Model keys: which environment variables hold them, and how they are kept out of text."""

import os
import re
from collections.abc import Iterable
from hashlib import blake2b

_PROVIDER_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI)_\w*(KEY|TOKEN|SECRET|HEADERS)|AWS_BEARER_TOKEN_BEDROCK"
)
# Also catches the half-masked form in which OpenAI quotes a wrong key.
_KEY_SHAPE = re.compile(r"\bsk-[\w*-]{8,}")
# What local servers are given in place of a key: "ollama", "not-needed".
_PLACEHOLDER = re.compile(r".{0,7}|[A-Za-z_-]{0,12}")

# A key's length in bytes, a salt, and its digest with that salt.
KeyDigest = tuple[int, str, str]

_named_variables: set[str] = set()
_digests: set[KeyDigest] = set()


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


def key_digests(keys: Iterable[str]) -> list[KeyDigest]:
    """What lets another process know these keys when it sees them, without holding them."""
    real = {_as_bytes(key) for key in keys if not _PLACEHOLDER.fullmatch(key)}
    salt = os.urandom(16).hex()
    return [(len(key), salt, _digest(key, salt)) for key in real]


def add_key_digests(digests: Iterable[KeyDigest]) -> None:
    """Have `without_keys` remove these too. An MCP client hands its server none of the keys."""
    _digests.update(digests)


def without_keys(text: str) -> str:
    """Data less the keys that this process holds, and those that it has a digest of."""
    data, found = _as_bytes(text), model_keys()
    for size, salt, digest in _digests:
        pieces = (data[start : start + size] for start in range(len(data) - size + 1))
        if key := next((piece for piece in pieces if _digest(piece, salt) == digest), None):
            found.append(key.decode(errors="surrogatepass"))
    return redact_data(text, found)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(key: bytes, salt: str) -> str:
    return blake2b(salt.encode() + key, digest_size=16).hexdigest()


def _replace(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return text
