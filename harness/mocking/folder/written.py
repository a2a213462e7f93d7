"""The files that a trial has written, worked out from its transcript."""

from collections.abc import Iterable
from typing import Any

from harness.core.trace import ToolAnswer
from harness.jsondata.patch import patched


def written_after(answers: Iterable[ToolAnswer]) -> dict[str, Any]:
    """What a snapshot has under `written` after these answers."""
    changes = (change for answer in answers for change in answer.changes)
    own = [change for change in changes if change["path"].startswith("/written/")]
    written: dict[str, Any] = patched({"written": {}}, own)["written"]
    return written
