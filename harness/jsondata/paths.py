"""Paths into JSON values: `a.b`, `items.0.sku`, `items[0].sku`, `items.*.sku`."""

import re
from collections.abc import Iterator
from typing import Any

from harness.jsondata.values import NoValue

FieldPath = tuple[str, ...]


def read_path(text: str) -> FieldPath:
    """`items[0].sku` as its parts: items, 0 and sku."""
    return tuple(re.sub(r"\[(\d+|\*)\]", r".\1", text).removeprefix(".").split("."))


def dotted(path: FieldPath) -> str:
    """A path as messages show it: `items.0.sku`."""
    return ".".join(path)


def is_index(part: str) -> bool:
    """Whether a part of a path could be a position in a list."""
    return part.isascii() and part.isdigit()


def resolve(root: Any, path: FieldPath, start: int = 0) -> list[tuple[FieldPath, Any]]:
    """Each place that a path names, with its value or a NoValue. There is always at least one."""
    value, position = root, start
    while position < len(path) and not isinstance(value, NoValue):
        if path[position] == "*" and isinstance(value, list) and value:
            head, tail = path[:position], path[position + 1 :]
            return [
                place
                for index, element in enumerate(value)
                for place in resolve(element, (*head, str(index), *tail), position + 1)
            ]
        value, position = _step(value, path, position)
    return [(path, value)]


def places(root: Any) -> Iterator[tuple[FieldPath, Any]]:
    """Each scalar and each list, in the order in which they are written."""
    waiting: list[tuple[FieldPath, Any]] = [((), root)]
    while waiting:
        path, value = waiting.pop()
        if not isinstance(value, dict):
            yield path, value
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += reversed([((*path, str(key)), part) for key, part in parts])


def _step(value: Any, path: FieldPath, position: int) -> tuple[Any, int]:
    part = path[position]
    if isinstance(value, dict):
        if part in value:
            return value[part], position + 1
        # A key may hold dots itself, as "service.name" does.
        for end in range(position + 2, len(path) + 1):
            if (key := ".".join(path[position:end])) in value:
                return value[key], end
        wants_list = part == "*" or (is_index(part) and not any(map(is_index, map(str, value))))
        return (NoValue.MISSHAPEN if wants_list and value else NoValue.MISSING), position
    if isinstance(value, list) and value:
        if not is_index(part):
            return NoValue.MISSHAPEN, position
        return (value[int(part)] if int(part) < len(value) else NoValue.MISSING), position + 1
    # An object that the model sent as JSON text may well hold the field.
    is_encoded = isinstance(value, str) and value.lstrip().startswith(("{", "["))
    return (NoValue.MISSHAPEN if is_encoded else NoValue.MISSING), position
