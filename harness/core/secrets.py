"""Keys, tokens and passwords in what a real service said, which must not reach a saved file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from harness.core.keys import is_key_variable, redact_data

HIDDEN = "[key]"

# A page's token or a record's key is no secret, so not every token or key counts.
_NAME = (
    r"(?:(?:api|access|secret|private|signing)[_-]?key|secret|passw(?:or)?d|passphrase"
    r"|authorization|(?<!page)(?<!page_)(?<!next)(?<!next_)(?<!sync)(?<!sync_)"
    r"(?<!continuation)(?<!continuation_)token)"
)
_FIELD = re.compile(rf"(?i){_NAME}$")
_VARIABLE = re.compile(rf"(?i){_NAME}|(?:^|[_-])(?:key|pat|pass|auth|credentials?|cookie)$")
_SHAPES = re.compile(
    r"\b(?:sk-(?=[\w-]{0,99}\d)[\w-]{16,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}"
    r"|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}"
    r"|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,999}+\.[\w-]{8,}+\.[\w-]*)"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
)
# After a name, only a value with a digit: `token = get_token()` is code.
_LABELLED = re.compile(
    rf"(?i)({_NAME}\\?[\"']?[ \t]*[=:][ \t]*\\?[\"']?|--[\w-]{{0,30}}{_NAME} |\bBearer "
    r"|[?&]key=)"
    r"(?=[\w.+/~-]{0,200}\d)[\w.+/~-]{8,}+=*(?!\()"
    r"|(://[^\s/:@]{0,200}:)(?!\$\{)[^\s/@]+(?=@)"
)


def secret_values(variables: Mapping[str, str]) -> list[str]:
    """The values of the environment variables or headers whose names say that they are secret."""
    named = (v for k, v in variables.items() if is_key_variable(k) or _VARIABLE.search(k))
    return [value.strip().removeprefix("Bearer ") for value in named]


def without_secrets(value: Any, known: Sequence[str] = ()) -> Any:
    """A JSON value less the `known` secrets, and those that a shape or a name gives away."""
    if isinstance(value, dict):
        return {
            without_secrets(key, known): HIDDEN
            if item and isinstance(item, str) and _FIELD.search(key)
            else without_secrets(item, known)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [without_secrets(item, known) for item in value]
    if not isinstance(value, str):
        return value
    text = _SHAPES.sub(HIDDEN, redact_data(value, known))
    return _LABELLED.sub(lambda found: (found[1] or found[2]) + HIDDEN, text)
