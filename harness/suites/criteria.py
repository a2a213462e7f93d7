"""What a skill's suite asks for in another runner's terms, as rubrics for a judge.

The judge is given the key or the whole object, so that nothing which changes the meaning is lost.
What it could not tell from a transcript and the written files is never given to it.
"""

from typing import Any

from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.mocking.folder.definitions import builtin_tools

_CRITERIA = lazy_regex(
    r"(must|should|forbidden|prohibited|anti)(_\w+)?|\w*criteria|\w+_(expectations|assertions)"
    r"|checks|acceptance|rubrics?|(pass|fail)_if|failure_(conditions|signals)|red_flags"
    r"|(un)?expected_(behaviou?rs|behaviour|contains|not_contains|output_\w+)"
)
_DENYING = lazy_regex(
    r"(?i)(?<![a-z])(no|not|never|neg\w+|forbid\w*|absen\w+|anti|avoid|prohibit\w*|fail\w*"
    r"|unexpected|red)(?![a-z])"
)
# The model is given its skill and chooses none, and a judge runs and measures nothing.
_UNSEEN = lazy_regex(
    r"(?i)skill|trigger|activat|rout(e|ing)|chain|thinking|(?<![a-z])(script|exec|exit|run|cmd"
    r"|command|shell|bash|python|javascript|latency|cost|tokens?|duration|timeout)(?![a-z])"
)
# A judge cannot stand in for these.
CODE_KEYS = frozenset(("run", "command", "cmd", "script", "code"))


def is_denying(name: str) -> bool:
    """Whether a key or a type says that what follows must not happen."""
    return bool(_DENYING.search(name))


def criteria_in(case: dict[str, Any]) -> dict[str, list[Any]]:
    """The case's further lists of criteria, such as `must_not` and `success_criteria`, by key."""
    found: dict[str, list[Any]] = {}
    for key, value in case.items():
        if _CRITERIA.fullmatch(str(key)) and not _UNSEEN.search(key):
            if isinstance(value, dict):
                found[key] = [_named(str(name), part) for name, part in value.items()]
            elif isinstance(value, list | str):
                found[key] = value if isinstance(value, list) else [value]
    return found


def _named(name: str, part: Any) -> Any:
    """One entry of criteria that are given as an object."""
    if name in CODE_KEYS or isinstance(part, dict):
        return {name: part} if name in CODE_KEYS else {"name": name} | part
    return f"{name}: {part if isinstance(part, str) else to_json(part)}"


def rubric_of(item: object, key: str | None = None) -> str | None:
    """For an assertion object, or an item listed under `key`. None where no judge could tell."""
    if isinstance(item, dict) and _can_be_judged(item):
        text = to_json(item)
    elif isinstance(item, str) and item.strip():
        text = " ".join(item.split())
    else:
        return None
    if key is None:
        return f"judge: the outcome meets this assertion: {text}"
    demand = "is free of the fault that this describes" if is_denying(key) else "meets this"
    return f"judge: the outcome {demand} (listed under {key}): {text}"


def _can_be_judged(item: dict[str, Any]) -> bool:
    kinds = [item.get(key) for key in ("type", "kind", "check", "method", "check_method")]
    words = [kind for kind in kinds if isinstance(kind, str) and " " not in kind]
    if item.keys() & {*CODE_KEYS, "skill", "skills"} or any(map(_UNSEEN.search, words)):
        return False
    # A tool that the model lacks could only never be called.
    named = item.get("tools") or item.get("tool")
    tools = named if isinstance(named, list) else [named]
    if named and not any(str(tool) in builtin_tools() for tool in tools):
        return False
    # A number or a flag says nothing by itself, and a file that was not written is not shown.
    said = {key: value for key, value in item.items() if isinstance(value, str | list | dict)}
    if item.keys() & {"path", "file", "glob"}:
        return bool(said.get("text") or said.get("description"))
    return any(said[key] for key in said.keys() - {"id", "type", "kind"})
