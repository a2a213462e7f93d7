"""Keeping secrets out of all that is printed or saved.

Model keys are known by the environment variables that hold them. Other secrets, in what a real
service said, are known only by their shape or by a name beside them.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from harness.core.lazy_regex import lazy_regex
from harness.core.text import map_strings

HIDDEN = "[key]"
_PROVIDER_VARIABLE = lazy_regex(
    r"(ANTHROPIC|CLAUDE|OPENAI)_\w*(KEY|TOKEN|SECRET|HEADERS)|AWS_BEARER_TOKEN_BEDROCK"
)
# Also catches the half-masked form in which OpenAI quotes a wrong key.
_KEY_SHAPE = lazy_regex(r"\bsk-[\w*-]{8,}")
# What local servers are given in place of a key: "ollama", "not-needed".
_PLACEHOLDER = lazy_regex(r".{0,7}|[A-Za-z_-]{0,12}")

# A key's length in bytes, a salt, and its digest with that salt.
KeyDigest = tuple[int, str, str]

_named_variables: set[str] = set()
_digests: set[KeyDigest] = set()

# The patterns below are compiled on first use, as every command imports this module.
# A page's token or a record's key is no secret, so not every token or key counts.
_NAME = (
    r"(?:(?:api|access|secret|private|signing)[_-]?key|secret|passw(?:or)?d|passphrase"
    r"|authorization|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!sync)(?<!sync_)"
    r"(?<!continuation)(?<!continuation_)token)"
)
_FIELD = rf"(?i){_NAME}$"
_VARIABLE = rf"(?i){_NAME}|(?:^|[_-])(?:key|pat|pass|auth|credentials?|cookie)$"
_SHAPES = (
    r"\b(?:sk-(?=[\w-]{0,99}\d)[\w-]{16,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,999}+\.[\w-]{8,}+\.[\w-]*)"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
)
# After a name, only a value with a digit: `token = get_token()` is code.
_LABELLED = (
    rf"(?i)({_NAME}\\?[\"']?[ \t]*[=:][ \t]*\\?[\"']?|--[\w-]{{0,30}}{_NAME} |\bBearer "
    r"|[?&]key=)"
    r"(?=[\w.+/~-]{0,200}\d)[\w.+/~-]{8,}+=*(?!\()"
    r"|(://[^\s/:@]{0,200}:)(?!\$\{)[^\s/@]+(?=@)"
)


def add_key_variable(name: str) -> None:
    """Treat this environment variable as holding a key, as `api_key_env` says that it does."""
    _named_variables.add(name)


def is_key_variable(name: str) -> bool:
    """Whether an environment variable of this name holds a model's key."""
    return name in _named_variables or _PROVIDER_VARIABLE.fullmatch(name) is not None


def model_keys() -> list[str]:
    """The keys in this process's environment."""
    return [os.environ.get(name, "").strip() for name in list(os.environ) if is_key_variable(name)]


def keyless_environment() -> dict[str, str]:
    """This process's environment for a child that must not have the model keys."""
    return {name: value for name, value in os.environ.items() if not is_key_variable(name)}


def redact(text: str, secrets: Iterable[str]) -> str:
    """A message with each secret, and anything shaped like an API key, replaced by [key]."""
    # A shorter one is a placeholder, and would match inside ordinary words.
    return _KEY_SHAPE.sub(HIDDEN, _replace(text, [key for key in secrets if len(key) >= 4]))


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


def without_keys(value: Any) -> Any:
    """A JSON value less the keys that this process holds, and those that it has a digest of."""
    held = model_keys()
    return map_strings(value, lambda text: redact_data(text, [*held, *_digested_keys_in(text)]))


def _digested_keys_in(text: str) -> Iterator[str]:
    data = _as_bytes(text)
    for size, salt, digest in _digests:
        pieces = (data[start : start + size] for start in range(len(data) - size + 1))
        if key := next((piece for piece in pieces if _digest(piece, salt) == digest), None):
            yield key.decode(errors="surrogatepass")


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """The values of the environment variables or headers whose names say that they are secret."""
    named = (v for k, v in variables.items() if is_key_variable(k) or re.search(_VARIABLE, k))
    return [value.strip().removeprefix("Bearer ") for value in named]


def without_secrets(value: Any, known: Sequence[str] = ()) -> Any:
    """A JSON value less the `known` secrets, and those that a shape or a name gives away."""
    if isinstance(value, dict):
        return {
            without_secrets(key, known): HIDDEN
            if item and isinstance(item, str) and re.search(_FIELD, key)
            else without_secrets(item, known)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_secrets(item, known) for item in value]
    if not isinstance(value, str):
        return value
    text = re.sub(_SHAPES, HIDDEN, redact_data(value, known))
    return re.sub(_LABELLED, lambda found: (found[1] or found[2]) + HIDDEN, text)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(key: bytes, salt: str) -> str:
    return blake2b(salt.encode() + key, digest_size=16).hexdigest()


def _replace(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
