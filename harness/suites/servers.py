"""How to reach the MCP server that a tool file names, and where its recordings are kept."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.errors import HarnessError, MockError, did_you_mean
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Suite, Tool
from harness.documents.locations import Location
from harness.suites.context import LoadContext
from harness.suites.file_format import SERVERS_KEY, ServerEntry

_VARIABLE = lazy_regex(r"\$\{(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Server:
    """A program to start or an address to call, with its variables filled in."""

    # The place that describes it, for messages.
    where: str
    folder: Path
    command: list[str] = field(default_factory=list, repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    is_sse: bool = False
    # What each ${NAME} stood for.
    variables: dict[str, str] = field(default_factory=dict, repr=False)


def recordings_file(tool_file: Path) -> Path:
    """The file beside a server's tool file that holds its recorded answers."""
    return tool_file.with_suffix(".recorded.yaml")


def served_tools(suite: Suite, option: str) -> list[Tool]:
    """The tools that have a server. Raises, naming `option`, if none has or none may be started."""
    if not (tools := [tool for tool in suite.declared_tools if tool.server]):
        mend = 'List its tools into a file first: harness init --mcp "COMMAND"'
        raise HarnessError("no tool of the suite has a server.", where=option, mend=mend)
    if not suite.may_run_code:
        raise HarnessError(f"{MockError.not_trusted('its server')}.", where=option)
    return tools


def server_of(tool_file: Path) -> Server:
    """The server that a tool file's `server` describes."""
    context = LoadContext(tool_file.parent)
    raw, location = context.document(tool_file)
    entry = context.entry(ServerEntry, raw["server"], location := location.at("server"))
    if entry.config is None:
        return _resolved(entry, location)
    servers = configured_servers(location.at("config").file(entry.config))
    if entry.name not in servers:
        what = f"{entry.config} has no server {entry.name}."
        raise location.at("name").error(what, did_you_mean(entry.name or "", servers))
    return read_server(*servers[entry.name])


def configured_servers(config: Path) -> dict[str, tuple[object, Location]]:
    """Each server of a .mcp.json as it is written, by name."""
    raw, location = LoadContext(config.parent).document(config)
    servers = raw.get(SERVERS_KEY) if isinstance(raw, dict) else None
    if not (servers and isinstance(servers, dict)):
        mend = 'Write it as {"mcpServers": {"git": {"command": "mcp-server-git"}}}.'
        raise location.error("it names no MCP server.", mend)
    return {name: (one, location.at(SERVERS_KEY, name)) for name, one in servers.items()}


def read_server(raw: object, location: Location) -> Server:
    """One of `configured_servers`."""
    context = LoadContext(location.source.path.parent)
    return _resolved(context.entry(ServerEntry, raw, location), location)


def _resolved(entry: ServerEntry, location: Location) -> Server:
    if bool(entry.command) == bool(entry.url):
        raise location.error("a server has either a command or a url.", "Give one of them.")
    return with_variables(entry, str(location), location.path_to(entry.cwd or "."))


def with_variables(entry: ServerEntry, where: str, folder: Path) -> Server:
    """The server, with each ${NAME} taken from the environment."""

    variables = {}

    def value_of(found: re.Match[str]) -> str:
        if (value := os.environ.get(found[1]) or found[2]) is None:
            raise HarnessError(f"the variable {found[1]} is not set.", where=where, mend="Set it.")
        variables[found[1]] = value
        return value

    def filled(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    return Server(
        where,
        folder,
        command=[filled(word) for word in (entry.command, *entry.args)] if entry.command else [],
        env={name: filled(value) for name, value in entry.env.items()},
        url=entry.url and filled(entry.url),
        headers={name: filled(value) for name, value in entry.headers.items()},
        is_sse=entry.type == "sse",
        variables=variables,
    )
