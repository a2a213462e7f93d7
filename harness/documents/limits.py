"""How large and how deep a JSON or YAML file may be."""

from typing import Any

from harness.core.errors import HarnessError

MAX_DOCUMENT_BYTES = 64 * 2**20
MAX_DEPTH = 100
# The values and characters that a YAML file's aliases may add to it.
MAX_ALIASED = 10_000_000


def check_depth(document: Any, where: str) -> None:
    level: list[Any] = [[document]]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise too_deep(where)


def too_deep(where: str) -> HarnessError:
    return HarnessError(
        f"the nesting is deeper than the limit of {MAX_DEPTH} levels.",
        where=where,
        mend="Flatten the data.",
    )
