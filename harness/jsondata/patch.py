"""The difference between two JSON values, as a JSON Patch (RFC 6902)."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

Patch = list[dict[str, Any]]


def diff(old: Any, new: Any, path: str = "") -> Patch:
    """The changes that make `new` of `old`. A part that is the same object in both is skipped."""
    if old is new:
        return []
    if isinstance(old, list) and isinstance(new, list):
        return list(_diff_lists(old, new, path)) if old or new else []
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if _is_same(old, new) else [{"op": "replace", "path": path, "value": new}]
    patch: Patch = []
    for key in old | new:
        place = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
        if key not in new:
            patch.append({"op": "remove", "path": place})
        elif key not in old:
            patch.append({"op": "add", "path": place, "value": new[key]})
        else:
            patch += diff(old[key], new[key], place)
    return patch


def _is_same(old: Any, new: Any) -> bool:
    # To ==, true is 1.
    return old is new or repr(old) == repr(new)


def _diff_lists(old: list[Any], new: list[Any], path: str) -> Iterator[dict[str, Any]]:
    from difflib import SequenceMatcher

    start = sum(takewhile(bool, map(_is_same, old, new)))
    kept = sum(takewhile(bool, map(_is_same, reversed(old[start:]), reversed(new[start:]))))
    old, new = old[start : len(old) - kept], new[start : len(new) - kept]
    edits = SequenceMatcher(None, [*map(repr, old)], [*map(repr, new)]).get_opcodes()
    # From the end, so that each edit leaves the earlier indexes as they were.
    for kind, first, last, new_first, new_last in reversed(edits):
        if kind == "equal":
            continue
        if last - first == new_last - new_first:
            for index, item in enumerate(new[new_first:new_last], first):
                yield from diff(old[index], item, f"{path}/{start + index}")
            continue
        for index in reversed(range(first, last)):
            yield {"op": "remove", "path": f"{path}/{start + index}"}
        for index, item in enumerate(new[new_first:new_last], first):
            yield {"op": "add", "path": f"{path}/{start + index}", "value": item}


def patched(value: Any, patch: Patch) -> Any:
    """`value` with the changes, and itself untouched. Raises ValueError where they do not fit."""
    try:
        for change in patch:
            keys = [key.replace("~1", "/").replace("~0", "~") for key in change["path"].split("/")]
            value = _changed(value, keys[1:], change)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"a saved change does not fit ({error!r})") from None
    return value


def _changed(value: Any, keys: list[str], change: dict[str, Any]) -> Any:
    if not keys:
        return change["value"]
    copy, key = value.copy(), int(keys[0]) if isinstance(value, list) else keys[0]
    if len(keys) > 1:
        copy[key] = _changed(value[key], keys[1:], change)
    elif change["op"] == "remove":
        del copy[key]
    elif change["op"] == "add" and isinstance(copy, list):
        copy.insert(int(key), change["value"])
    else:
        copy[key] = change["value"]
    return copy
