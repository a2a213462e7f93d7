"""`harness init`: a project that checks and runs at once. It never changes a file that exists."""

import os
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import encode
from harness.core.folder import SKILL_FILE
from harness.suites.finding import cases_files_of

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
    # Among those written, the tool files of MCP servers.
    servers: list[str] = field(default_factory=list)
    # The cases are for a skill, which works with the built-in tools.
    is_skill: bool = False


def start_project(
    folder: Path,
    *,
    tools: Path | None = None,
    prompt: Path | None = None,
    call_tool: bool = False,
    mcp: str | None = None,
) -> Started:
    """Write the sample suite into `folder`, or placeholders for the user's tools and prompt."""
    if folder.exists() and not folder.is_dir():
        raise HarnessError("this is not a folder.", where=folder, mend="Name a new folder.")
    wrapper = {CALL_TOOL: _WRAPPER} if call_tool else {}
    existing = cases_files_of(folder)
    if existing and (tools or prompt):
        raise _in_the_way(
            existing[0],
            "Name your files there, as `system` and `tools`. Or give init a new folder too.",
        )
    if existing and not (call_tool or mcp):
        raise _in_the_way(existing[0])
    servers = {}
    if mcp is not None:
        from harness.scaffold.server_tools import server_files

        servers = server_files(mcp, folder)
    for name in servers:
        if os.path.lexists(folder / name):
            raise _in_the_way(folder / name, "To update it: harness check --drift --apply")
    if existing:
        return Started(write_new_files(folder, servers | wrapper), servers=list(servers))

    if prompt is None and (folder / SKILL_FILE).is_file():
        prompt = folder / SKILL_FILE
    if is_own := bool(tools or prompt or servers):
        from harness.scaffold.placeholders import is_skill, placeholder_files, skill_files

        if prompt and not (tools or servers or call_tool) and is_skill(prompt):
            # A skill's folder is shipped as it is, so it gets nothing outside evals/.
            written = write_new_files(folder, skill_files(folder.resolve(), prompt))
            return Started(written, has_placeholders=True, is_skill=True)
        suite = placeholder_files(folder.resolve(), tools, prompt, servers)
    else:
        sample = files("harness.scaffold") / "sample"
        suite = {name: (sample / source).read_text("utf-8") for name, source in _SAMPLE.items()}
    kept = [name for name in _EXTRAS if os.path.lexists(folder / name)]
    extras = {name: text for name, text in _EXTRAS.items() if name not in kept}
    written = write_new_files(folder, servers | suite | wrapper | extras)
    return Started(written, kept, is_own, list(servers))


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


def _in_the_way(
    path: Path, mend: str = "Start in another folder: harness init NEW-FOLDER"
) -> HarnessError:
    return HarnessError("this exists already, so nothing was written.", where=path, mend=mend)
