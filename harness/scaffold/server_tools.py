"""A real MCP server's tools as a file: writing it, and telling when it has drifted."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import relative_path, replace_file, to_json
from harness.core.secrets import secret_values, without_secrets
from harness.core.suite import Problem, Suite
from harness.core.text import display_path, join_names
from harness.documents.locations import Location, SourceFile
from harness.documents.reading import is_yaml, read_document
from harness.documents.yaml_data import dump_yaml
from harness.jsondata.values import json_equal
from harness.runner.mcp_client import list_tools
from harness.runner.server_secrets import holds_token
from harness.suites.context import LoadContext
from harness.suites.file_format import ServerEntry
from harness.suites.servers import (
    Server,
    configured_servers,
    read_server,
    served_tools,
    server_of,
    with_variables,
)
from harness.suites.tools import ToolReader

_HEADING = (
    "# A server's tools, as it lists them. `harness check --drift` compares the two.\n"
    "# `harness run --record` saves its answers beside this file.\n"
)
_PARTS = {
    "description": "description",
    "read_only": "readOnlyHint",
    "input_schema": "input_schema",
    "output_schema": "output_schema",
}


def server_files(given: str, folder: Path) -> dict[str, str]:
    """The text of a tool file for each server that `--mcp` names, by its path in `folder`."""
    files = {}
    for name, (entry, server) in _named_servers(given, folder / "mocks").items():
        if not (tools := list_tools(server)):
            raise HarnessError("the server has no tools.", where=server.where)
        stem = re.sub(r"[^\w-]+", "-", name).strip("-") or "server"
        files[f"mocks/{stem}.yaml"] = _HEADING + dump_yaml({"server": entry, "tools": tools})
    return files


def _named_servers(given: str, mocks: Path) -> dict[str, tuple[dict[str, Any], Server]]:
    file, _, chosen = given.partition("#")
    if file.endswith(".json") and (os.path.isfile(file) or " " not in file):
        servers = configured_servers(Path(file).absolute())
        if chosen and chosen not in servers:
            mend = did_you_mean(chosen, servers)
            raise HarnessError(f"there is no server {chosen}.", where=file, mend=mend)
        # It is named and not copied, as it may hold keys.
        config = relative_path(Path(file), mocks)
        return {
            name: ({"config": config, "name": name}, read_server(*servers[name]))
            for name in ([chosen] if chosen else servers)
        }
    is_url = given.startswith(("http://", "https://"))
    if without_secrets(given, secret_values(os.environ)) != given or (
        is_url and holds_token(given)
    ):
        raise HarnessError(
            "it seems to hold a key or a token, which would be saved in the tool file.",
            where="--mcp",
            mend="Put that in a variable, and write ${NAME} in its place, between single quotes.",
        )
    entry: dict[str, Any] = {"url": given}
    if not is_url:
        try:
            program, *arguments = shlex.split(
                given.replace("\\", "\\\\") if os.name == "nt" else given
            )
        except ValueError:
            mend = 'Give it whole, with its quotes closed: --mcp "mcp-server-git -r ."'
            raise HarnessError("this is not a command.", where="--mcp", mend=mend) from None
        entry = {"command": program, "args": arguments, "cwd": relative_path(Path(), mocks)}
    known = re.search(r"(?:server|mcp)[-_](?!server\b)(?:server[-_])?([a-z]\w*)", given)
    server = with_variables(ServerEntry(**entry), "--mcp", Path.cwd())
    return {known[1] if known else "server": (entry, server)}


def drift(suite: Suite, *, apply: bool = False) -> list[Problem]:
    """How each tool file differs from its server today. `apply` brings the files up to date."""
    files = dict.fromkeys(str(tool.server) for tool in served_tools(suite, "--drift"))
    # Every server is asked before any file is changed.
    listed = {path: list_tools(server_of(path)) for path in map(suite.locate, files)}
    problems = []
    for path, tools in listed.items():
        where, changes = display_path(path), "\n".join(_changes(path, tools))
        if not changes:
            problems.append(Problem(where=where, what="it matches its server.", severity="note"))
        elif apply:
            _update(path, tools)
            what = f"it was brought up to date.\n{changes}"
            problems.append(Problem(where=where, what=what, severity="note"))
        else:
            what = f"it has drifted from its server.\n{changes}"
            problems.append(Problem(where=where, what=what, mend="Add --apply to update it."))
    return problems


def _changes(path: Path, listed: list[dict[str, Any]]) -> Iterator[str]:
    """Both sides are read as a suite would, so that a spelling is no change."""
    reader = ToolReader(LoadContext(path.parent))
    saved = {tool.name: tool for tool in reader.read_file(path)}
    today = {tool.name: tool for tool in reader.read(listed, Location(SourceFile(path)))}
    if added := [name for name in today if name not in saved]:
        yield f"New on the server: {join_names(added, most=12)}."
    if gone := [name for name in saved if name not in today]:
        yield f"Gone from the server: {join_names(gone, most=12)}."
    for name in (name for name in today if name in saved):
        old, new = vars(saved[name]), vars(today[name])
        if parts := [word for key, word in _PARTS.items() if not json_equal(old[key], new[key])]:
            yield f"{name} has changed its {join_names(parts)}."


def _update(path: Path, tools: list[dict[str, Any]]) -> None:
    """Replace the file's tools, and keep the `mock` of each."""
    document = read_document(path)
    saved = [one for one, _ in Location(SourceFile(path)).each(document["tools"])]
    mocks = {
        one.get("name"): one["mock"] for one in saved if isinstance(one, dict) and "mock" in one
    }
    document["tools"] = [t | {"mock": mocks[t["name"]]} if t["name"] in mocks else t for t in tools]
    text = _HEADING + dump_yaml(document) if is_yaml(path) else to_json(document, 2) + "\n"
    replace_file(path, text)
