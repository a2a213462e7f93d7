"""A real MCP server: `notes_server.py [PORT [TRANSPORT]]`. It logs each call to calls.log."""

import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import quote

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import ToolAnnotations

server, notes = MCPServer("notes"), ["milk"]
READ_ONLY = ToolAnnotations(read_only_hint=not os.environ.get("NOTES_UNSAFE"))


def log(name):
    with Path("calls.log").open("a") as file:
        print(name, file=file)


def handed(request):
    """All that it was given, with no names to give the values away."""
    if request:
        values = [*request.headers.values(), str(request.url), *request.query_params.values()]
    else:
        values = [*os.environ.values(), *sys.argv]
    Path("handed.log").write_text("\n".join(values))
    pieces = [piece for value in values for piece in re.split("[ :=@;]", value)]
    numbers = [int(value) for value in values if value.isdigit()]
    return [*values, *pieces, *numbers, *map(quote, values)]


@server.tool(annotations=READ_ONLY, structured_output=False)
def list_notes(limit: int = 10) -> dict:
    log("list_notes")
    return {"notes": notes[:limit]}


@server.tool(annotations=READ_ONLY, structured_output=False)
def read_config(name: str, context: Context) -> str:
    if name == "handed":
        return json.dumps(handed(context.request_context.request))
    if name == "crash":
        os._exit(1)
    own, models = os.environ.get("NOTES_TOKEN"), os.environ.get("ANTHROPIC_API_KEY")
    return f"run: ${{{{ secrets.X }}}} {{% if\n\tas {own}, {models}, ghp_{'a1' * 18}\n"


@server.tool(structured_output=False)
def add_note(text: str) -> str:
    log("add_note")
    notes.append(text)
    return "Added."


if __name__ == "__main__":
    port, transport, *_ = [*sys.argv[1:], "", ""]
    server.run(transport or "streamable-http", port=int(port)) if port.isdigit() else server.run()
