"""The built-in tools, with Claude Code's names. Every request carries them, so they are short."""

from typing import Any

from harness.core.suite import MockRule, Tool

_TEXT = {"type": "string"}
_COUNT = {"type": "integer", "minimum": 0}
_SWITCH = {"type": "boolean"}


def _tool(name: str, description: str, required: list[str], optional: dict[str, Any]) -> Tool:
    properties = dict.fromkeys(required, _TEXT) | optional
    schema = {"type": "object", "properties": properties, "required": required}
    return Tool(name=name, description=description, input_schema=schema)


def builtin_tools() -> dict[str, Tool]:
    """Each built-in tool by its name."""
    search = {
        "path": _TEXT,
        "glob": _TEXT,
        "output_mode": {"enum": ["files_with_matches", "content", "count"]},
        "-i": _SWITCH,
        "-A": _COUNT,
        "-B": _COUNT,
        "-C": _COUNT,
        "multiline": _SWITCH,
        "head_limit": _COUNT,
    }
    tools = [
        _tool(
            "Read",
            "Read a text file. offset and limit count lines.",
            ["file_path"],
            {"offset": _COUNT, "limit": _COUNT},
        ),
        _tool("Write", "Create or replace a file.", ["file_path", "content"], {}),
        _tool(
            "Edit",
            "Replace exact text in a file. It must occur once, unless replace_all.",
            ["file_path", "old_string", "new_string"],
            {"replace_all": _SWITCH},
        ),
        _tool("Glob", "Find files by name, as in **/*.md.", ["pattern"], {"path": _TEXT}),
        _tool("Grep", "Search files for a regular expression.", ["pattern"], search),
        _tool(
            "Bash",
            "Run a bash command. Files and the current folder last between calls; variables don't.",
            ["command"],
            {"description": _TEXT},
        ),
    ]
    return {tool.name: tool for tool in tools}


def command_tool(name: str, rules: list[MockRule]) -> Tool:
    """A mocked program, as the tool that its uses are logged and checked as."""
    parts = {"args": _TEXT, "argv": {"type": "array", "items": _TEXT}, "stdin": _TEXT}
    return Tool(name=name, input_schema={"type": "object", "properties": parts}, mock=rules)
