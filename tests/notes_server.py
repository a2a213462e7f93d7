"""A real MCP server for tests: `notes_server.py [PORT]`. It logs each call to calls.log."""

import os
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server, notes = MCPServer("notes"), ["milk"]
READ_ONLY = ToolAnnotations(read_only_hint=not os.environ.get("NOTES_UNSAFE"))


def log(name):
    with Path("calls.log").open("a") as file:
        print(name, file=file)


@server.tool(annotations=READ_ONLY, structured_output=False)
def list_notes(limit: int = 10) -> dict:
    log("list_notes")
    return {"notes": notes[:limit]}


@server.tool(annotations=READ_ONLY, structured_output=False)
def read_config(name: str) -> str:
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
    server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
