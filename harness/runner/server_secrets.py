"""What a real server was handed, and so may echo: none of it may reach a recording.

A secret can have any name and shape, so a value counts as one unless it is plainly a setting.
"""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from harness.core.files import encode
from harness.core.lazy_regex import lazy_regex
from harness.core.secrets import HIDDEN, secret_values, without_secrets
from harness.suites.servers import Server

# Such as `main`, `DEBUG`, `8080`, `1.5` or `https://example.com`.
_SETTING = lazy_regex(r".{0,3}|[A-Za-z][a-z]{0,6}|[A-Z]{0,7}|[\d.]{0,5}|https?://[\w.-]+(:\d+)?/?")
# Such as an id or a token, where most values are neither: in a command, or an address's path.
_OPAQUE = lazy_regex(r"(?=.*\d)(?=.*[A-Za-z])[\w+=~-]{16,}")
_PLAIN_VARIABLE = lazy_regex(
    r"(?i)\w*PATH|(OLD)?PWD|USER(NAME)?|LOGNAME|HOSTNAME|LANG(UAGE)?|LC_\w+|TZ|\w*TERM\w{0,8}"
    r"|accept|content-type|user-agent|mcp-protocol-version"
)
# A name under which even a plain word is a secret.
_PASSWORD = lazy_regex(r"(?i)(pass(word|wd|phrase)?|secret|token|(^|[_-])(key|pin))$")
_LOGIN = lazy_regex(r"://([^/@\s]+)@")
_PARAMETER = lazy_regex(r"(?:[?&]|^|;\s*)[\w.-]+=([^&;#\s]+)")
_HEADER = lazy_regex(r"([A-Za-z][\w-]*): ?(?!//)(.+)")
_SCHEME = lazy_regex(r"[A-Za-z]+ (\S+)")
# A shorter secret is removed only as a whole word.
_LONG = 8
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2})|(?<=\\[nrt]))"


class ServerSecrets:
    """Removes one server's secrets from what it says."""

    def __init__(self, server: Server) -> None:
        pairs = [*server.env.items(), *server.headers.items(), *server.variables.items()]
        pairs += _arguments(server.command[1:])
        # Those that their names give away.
        self.named = [s for k, v in [*pairs, *os.environ.items()] for s in secret_values({k: v})]
        passwords = [value for name, value in pairs if _PASSWORD.search(name)]
        # The server inherits our environment, where a short value is more likely a common word.
        inherited = os.environ.items() if server.command else ()
        pairs += [(name, value) for name, value in inherited if len(value) >= _LONG]
        values = [value for name, value in pairs if not _PLAIN_VARIABLE.fullmatch(name)]
        places = [server.url or "", *server.command[1:]]
        parts = [part for value in values for part in _parts(value)]
        parts += [part for place in places if "://" in place for part in _parts(place)]
        parts += filter(_OPAQUE.fullmatch, [*places, *re.split("[/?]", server.url or "")])
        self.values = {
            one
            for one in map(str.strip, [*self.named, *values, *parts])
            if not (_SETTING.fullmatch(one) or os.path.exists(os.path.join(server.folder, one)))
        }
        logins = _LOGIN.findall(" ".join([*values, *places]))
        passwords += [unquote(login).partition(":")[2] for login in logins]
        self.values |= {one for one in passwords if len(one) > 3} - {"true", "false"}
        forms = sorted({form for one in self.values for form in _forms(one)}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern_of, forms)) or "(?!)")

    def removed_from(self, value: Any) -> Any:
        """A JSON value less these secrets, and less those that a shape or a name gives away."""
        return without_secrets(self._without_own(value))

    def _without_own(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._without_own(key): self._without_own(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(self._without_own, value))
        if isinstance(value, str):
            return self._pattern.sub(HIDDEN, value)
        return HIDDEN if type(value) is int and str(value) in self.values else value


def holds_token(url: str) -> bool:
    """Whether part of an address looks like a token, as where the address is itself the secret."""
    return any(map(_OPAQUE.fullmatch, re.split("[/?&=]", url)))


def _arguments(words: list[str]) -> Iterator[tuple[str, str]]:
    """The variables and headers that a command passes on, and the options that name a secret."""
    for flag, word in pairwise(["", *words]):
        if word.startswith("-"):
            flag, _, word = word.partition("=")
        if flag.startswith("-") and secret_values({flag: word}):
            yield flag, word
        if found := re.fullmatch(r"(\w+)=(.+)", word) or _HEADER.fullmatch(word):
            yield found[1], found[2]


def _parts(text: str) -> Iterator[str]:
    """The credentials in an address, a cookie or a header, which may be echoed on their own."""
    logins = list(map(unquote, _LOGIN.findall(text)))
    if found := _SCHEME.fullmatch(text):
        yield found[1]
        with suppress(ValueError):
            logins += [b64decode(found[1]).decode()] if text.startswith("Basic ") else []
    for login in logins:
        yield from (login, login.partition(":")[2] or login.rstrip(":"))
    for value in _PARAMETER.findall(text):
        yield from (value, unquote(value))


def _forms(secret: str) -> set[str]:
    """As it is, and as an address, JSON or HTTP's basic authentication would spell it."""
    data = encode(secret)
    quoted = {quote(data), quote(data, safe=""), quote_plus(data)}
    return {secret, *quoted, json.dumps(secret)[1:-1], b64encode(data).decode().rstrip("=")}


def _pattern_of(form: str) -> str:
    plain = re.escape(form)
    return plain if len(form) >= _LONG else rf"{_WORD_START}{plain}(?![A-Za-z0-9])"
