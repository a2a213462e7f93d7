"""Add the skills, the subagent and the hook to a project. Nothing of the person's is replaced."""

import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.core.files import replace_file, to_json
from harness.documents.locations import Location, SourceFile, quote_value
from harness.documents.reading import read_document
from harness.scaffold.project import write_new_files

SETTINGS = ".claude/settings.json"
TEMPLATES = {
    ".claude/skills/evaluate-prompt/SKILL.md": "evaluate-prompt.md",
    ".claude/skills/optimize-prompt/SKILL.md": "optimize-prompt.md",
    ".claude/agents/eval-diagnoser.md": "eval-diagnoser.md",
}

_COMMAND = "harness hook"
_HOOK = {
    "matcher": "Edit|Write",
    "hooks": [{"type": "command", "command": _COMMAND, "timeout": 60}],
}
# An ask rule beats any allow rule, so "don't ask again" for `optimize` never covers these flags.
_ASK = ["Bash(*harness optimize*--apply*)", "Bash(*harness optimize*--commit*)"]


@dataclass(slots=True)
class Installation:
    """What `init --claude-code` is about to write."""

    folder: Path
    # The text of each file that is missing.
    files: dict[str, str] = field(default_factory=dict)
    # Files of the same name as ours, with another text.
    kept: list[str] = field(default_factory=list)
    # The whole of the new settings, and what is new in them. Empty where nothing is.
    settings: dict[str, Any] = field(default_factory=dict)
    additions: list[str] = field(default_factory=list)

    def write(self) -> None:
        write_new_files(self.folder, self.files)
        if self.settings:
            replace_file(self.folder / SETTINGS, to_json(self.settings, indent=2) + "\n")


def plan_installation(folder: Path) -> Installation:
    """Work out what is missing, and raise for whatever would stop the writing halfway."""
    installation = Installation(folder)
    for name, source in TEMPLATES.items():
        path = folder / name
        text = (files("harness.scaffold") / "templates" / source).read_text("utf-8")
        if not os.path.lexists(path):
            _refuse_files_above(path)
            installation.files[name] = text
        elif not path.is_file() or path.read_text("utf-8", "replace") != text:
            installation.kept.append(name)
    path = folder / SETTINGS
    settings = read_document(path) if os.path.lexists(path) else {}
    installation.additions = _add_to(settings, Location(SourceFile(path)))
    if installation.additions:
        installation.settings = settings
    return installation


def _refuse_files_above(path: Path) -> None:
    for parent in path.parents:
        if os.path.lexists(parent) and not parent.is_dir():
            raise HarnessError(
                "this is not a folder, so nothing was written.",
                where=parent,
                mend="Move it away, and run the command again.",
            )


def _add_to(settings: Any, location: Location) -> list[str]:
    _expect(settings, dict, location)
    additions = []
    hooks = _list_at(settings, "hooks", "PostToolUse", location)
    # The person may have made it `uv run harness hook`.
    if _COMMAND not in to_json(hooks):
        hooks.append(_HOOK)
        additions.append("the hook")
    asked = _list_at(settings, "permissions", "ask", location)
    if missing := [rule for rule in _ASK if rule not in asked]:
        asked += missing
        additions.append("asking before --apply and --commit")
    return additions


def _list_at(settings: dict[str, Any], section: str, key: str, location: Location) -> Any:
    holder = _expect(settings.setdefault(section, {}), dict, location.at(section))
    return _expect(holder.setdefault(key, []), list, location.at(section, key))


def _expect(value: Any, kind: type, location: Location) -> Any:
    if not isinstance(value, kind):
        raise location.error(
            f"expected {'a list' if kind is list else 'an object'}, not {quote_value(value)}.",
            "Mend it, and run the command again. Nothing was written.",
        )
    return value
