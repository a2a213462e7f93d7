"""Assertion objects with a `type`, as the sentences that say the same."""

import re
import shlex
from typing import Any

from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex

# By type: the sentence, where {} is the path.
_PATHS = {
    "file_exists": "file {} exists",
    "file_absent": "file {} does not exist",
    "file_not_exists": "file {} does not exist",
    "dir_exists": "folder {} exists",
    "dir_not_exists": "folder {} does not exist",
}
_PATTERNS = ("regex", "not_regex", "contains_pattern", "not_contains_pattern", "content_regex")
_TEXTS = (
    *("contains", "not_contains", "contains_phrase", "not_contains_phrase", "file_contains"),
    *("file_not_contains", "output_contains", "output_not_contains", "content_contains"),
)
_COMMANDS = ("command", "command_succeeds")
# A bare `timeout` is in seconds, unless it is so large that it must be in milliseconds.
_TIMEOUTS = ("timeout", "timeout_seconds", "timeout_ms")
# By type: the type that each value of its list has, and what joins them.
_LISTS = {
    "contains_any": ("contains", "or"),
    "contains_all": ("contains", "and"),
    "not_contains": ("not_contains", "and"),
    "not_contains_any": ("not_contains", "and"),
    "matches_any": ("regex", "or"),
    "matches_all": ("regex", "and"),
    "not_matches": ("not_regex", "and"),
}
TYPES = frozenset((*_PATHS, *_PATTERNS, *_TEXTS, *_COMMANDS, *_LISTS, "file_matches_glob"))

# Under a type that says "contains", `pattern` is plain text unless it shows otherwise.
_REGEX_SIGNS = lazy_regex(r"\\[sdwb.(\[]|\.[*+]|\(\?|^\^|\w\|\w")


def typed_sentence(raw: dict[str, Any], labels: frozenset[str]) -> str | None:
    """An object's sentence. None where a key is missing, or an extra one may change its meaning."""
    keys = {key: value for key, value in raw.items() if value is not None}
    kind = keys.pop("type")
    rest = [keys[key] for key in keys.keys() - labels]
    if kind in _LISTS and keys.keys() - labels in ({"value"}, {"values"}, {"patterns"}):
        return listed_sentence({kind: rest[0] if isinstance(rest[0], list) else rest})
    try:
        sentence = _sentence(kind, keys) if kind in _TEXTS or kind not in _LISTS else None
    except ValueError:
        return None
    return sentence if keys.keys() <= labels else None


def listed_sentence(checks: dict[str, Any]) -> str | None:
    """For `{contains_any: [...]}` and its like. None where it would mix `and` with `or`."""
    parts, joiners = [], {"and"} if len(checks) > 1 else set()
    for name, values in checks.items():
        if name not in _LISTS or not isinstance(values, list) or not values:
            return None
        kind, joiner = _LISTS[name]
        joiners |= {joiner} if len(values) > 1 else set()
        try:
            parts += [_sentence(kind, {"value": value}) for value in values]
        except ValueError:
            return None
    return f" {min(joiners, default='and')} ".join(parts) if len(joiners) < 2 else None


def _take(keys: dict[str, Any], *names: str) -> str:
    """Remove the first of these keys that is there. Raises ValueError unless it holds text."""
    value = next((keys.pop(name) for name in names if name in keys), None)
    if not isinstance(value, str) or not value:
        raise ValueError(names[0])
    return value


def _sentence(kind: str, keys: dict[str, Any]) -> str:
    if kind in _PATHS:
        return _PATHS[kind].format(to_json(_take(keys, "path", "file")))
    if kind in _COMMANDS:
        return _command(keys)
    if kind == "file_matches_glob":
        subject = f"some file {to_json(_take(keys, 'glob', 'pattern', 'path'))}"
        if "content_pattern" not in keys:
            return f"{subject} exists"
        return f"{subject} matches {_pattern(_take(keys, 'content_pattern'), keys)}"
    negated = "not_" in kind
    if kind.startswith("file_") or "path" in keys:
        subject = f"file {to_json(_take(keys, 'path', 'file'))}"
    else:
        subject = "final response" if negated else "response"
    is_pattern = "pattern" in keys
    # Beside nothing else, `text` may be what to look for or a description of it.
    sought = _take(keys, "pattern", "value", "phrase")
    if kind in _TEXTS and not (is_pattern and _REGEX_SIGNS.search(sought)):
        # `contains` wants whole words, and these objects do not.
        sought = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", sought)
        keys.setdefault("case_sensitive", is_pattern and not negated)
    return f"{subject} {'does not match' if negated else 'matches'} {_pattern(sought, keys)}"


def _pattern(source: str, keys: dict[str, Any]) -> str:
    flags = str(keys.pop("flags", "")).replace("g", "").replace("u", "")
    flags += "i" if keys.pop("case_sensitive", True) is False and "i" not in flags else ""
    body = re.sub(r"(?s)\\.|/", lambda found: r"\/" if found[0] == "/" else found[0], source)
    return "/{}/{}".format(body.replace("\n", r"\n"), flags)


def _command(keys: dict[str, Any]) -> str:
    for name in ("run", "command", "cmd"):
        if isinstance(keys.get(name), list):
            keys[name] = shlex.join(map(str, keys[name]))
    sentence = f"command {to_json(_take(keys, 'run', 'command', 'cmd'))} succeeds"
    for name in ("expect_exit", "exit_code"):
        if keys.pop(name, 0) != 0:
            raise ValueError(name)
    sentence += f" in {to_json(_take(keys, 'cwd'))}" if "cwd" in keys else ""
    if name := next((name for name in _TIMEOUTS if name in keys), ""):
        limit = keys.pop(name)
        if type(limit) not in (int, float) or not limit > 0:
            raise ValueError(name)
        is_milliseconds = name == "timeout_ms" or (name == "timeout" and limit >= 1000)
        sentence += f" within {limit / 1000 if is_milliseconds else limit:g} seconds"
    return sentence
