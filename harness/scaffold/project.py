"""`harness init`: a project that checks and runs at once. It never changes a file that exists."""

import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import encode
from harness.suites.finding import cases_files_of
from harness.suites.prompts import SKILL_FILE

CALL_TOOL = "scripts/call_tool.sh"

_SAMPLE = {
    SKILL_FILE: "prompt.md",
    "evals/evals.json": "cases.json",
    "mocks/tools.yaml": "tools.yaml",
    "evals/scripts/careful.yaml": "careful.yaml",
    "evals/scripts/hasty.yaml": "hasty.yaml",
}
# The suite runs without these, so a person's own are left as they are.
_EXTRAS = {"pyproject.toml": '[tool.harness]\nsuite = "evals"\n', ".gitignore": "workspaces/\n"}
_WRAPPER = """#!/bin/sh
# call_tool.sh TOOL JSON OUTPUTS_DIR: answer one call from the suite's mocks, and log it.
exec harness call --project "$(dirname "$0")/.." "$@"
"""


@dataclass(slots=True)
class Started:
    """The files that `start_project` wrote, and the user's own that it left in place."""

    written: list[str]
    kept: list[str] = field(default_factory=list)
    # The cases were made up from a person's own tools or prompt.
    has_placeholders: bool = False


def start_project(
    folder: Path, *, tools: Path | None = None, prompt: Path | None = None, call_tool: bool = False
) -> Started:
    """Write the sample suite into `folder`, or placeholders for the user's tools and prompt."""
    if folder.exists() and not folder.is_dir():
        raise HarnessError("this is not a folder.", where=folder, mend="Name a new folder.")
    wrapper = {CALL_TOOL: _WRAPPER} if call_tool else {}
    if existing := cases_files_of(folder):
        if tools or prompt or not call_tool:
            raise _in_the_way(existing[0])
        return Started(write_new_files(folder, wrapper))

    if prompt is None and (folder / SKILL_FILE).is_file():
        prompt = folder / SKILL_FILE
    if tools or prompt:
        from harness.scaffold.placeholders import placeholder_files

        suite = placeholder_files(folder.resolve(), tools, prompt)
    else:
        sample = files("harness.scaffold") / "sample"
        suite = {name: (sample / source).read_text("utf-8") for name, source in _SAMPLE.items()}
    kept = [name for name in _EXTRAS if os.path.lexists(folder / name)]
    extras = {name: text for name, text in _EXTRAS.items() if name not in kept}
    return Started(write_new_files(folder, suite | wrapper | extras), kept, bool(tools or prompt))


def write_new_files(folder: Path, texts: dict[str, str]) -> list[str]:
    """Write every file, or none where one is in the way. Returns their names."""
    for name in texts:
        if os.path.lexists(folder / name):
            raise _in_the_way(folder / name)
    for name in texts:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        with open(folder / name, "xb") as file:
            file.write(encode(text))
    if CALL_TOOL in texts:
        (folder / CALL_TOOL).chmod(0o755)
    return list(texts)


def _in_the_way(path: Path) -> HarnessError:
    mend = "Start in another folder: harness init NEW-FOLDER"
    return HarnessError("this exists already, so nothing was written.", where=path, mend=mend)
