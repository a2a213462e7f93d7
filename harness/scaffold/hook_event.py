"""The event that Claude Code hands to a PostToolUse hook. Light, as every edit pays for it."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from harness.core.errors import HarnessError

# Cases, tools and scripts; prompts; handlers and graders; the project's settings.
_SUITE_SUFFIXES = (".json", ".yaml", ".yml", ".md", ".txt", ".py", ".toml")


class FileEdit(NamedTuple):
    """One edit that Claude Code has just made."""

    path: Path
    project: Path
    # The file's text before the edit; empty for a new file.
    before: str


def read_event(data: bytes) -> FileEdit | None:
    """The edit in a hook event, or None unless it is of a kind of file that suites are made of."""
    try:
        event = json.loads(data)
    except (ValueError, RecursionError):
        raise HarnessError(
            "standard input does not hold a Claude Code hook event.",
            mend="To check a suite yourself: harness check",
        ) from None
    match event:
        case {"tool_input": {"file_path": str(path)}} if path.lower().endswith(_SUITE_SUFFIXES):
            project = Path(os.environ.get("CLAUDE_PROJECT_DIR", "")).resolve()
            return FileEdit(Path(path).resolve(), project, _text_before(event))
    return None


def _text_before(event: object) -> str:
    match event:
        case {"tool_response": {"originalFile": str(text)}}:
            return text
    return ""
