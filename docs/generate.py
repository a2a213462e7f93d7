"""Write the reference pages that come from the code: `python -m docs.generate`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from typer import Context
from typer.main import get_command

from harness.assertions.syntax.reference import forms_markdown
from harness.cli.app import COMMANDS, SECTIONS, build_app
from harness.config.project import NamedModel, Project
from harness.suites import file_format

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by `python -m docs.generate`. Edit the code, not this page. -->"
KEYS: dict[str, type[BaseModel]] = {
    "A suite": file_format.SuiteFile,
    "A case": file_format.CaseEntry,
    "A suite or a case": file_format.SharedEntry,
    "A simulated user": file_format.UserEntry,
    "An input file": file_format.InlineFileEntry,
    "A tool": file_format.ToolEntry,
    "A mock rule": file_format.RuleEntry,
    "A program's rule": file_format.CommandRuleEntry,
    "A tool file's server": file_format.ServerEntry,
    "Project settings": Project,
    "A named model": NamedModel,
}


def _cell(text: str) -> str:
    """Help text as Markdown, with flags as code and no sign taken for markup."""
    parts = " ".join(text.split()).split("`")
    for index in range(0, len(parts), 2):
        plain = re.sub(r"[*<$]", r"\\\g<0>", parts[index])
        parts[index] = re.sub(r"(?<![\w-])--[a-z-]+", r"`\g<0>`", plain)
    return "`".join(parts)


def _table(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    cells = ([f"`{name}`", _cell(text)] for name, text in rows)
    lines = ("| " + " | ".join(one.replace("|", r"\|") for one in row) + " |" for row in cells)
    return "\n".join([f"| {heading} | Meaning |", "|---|---|", *lines])


def _command(name: str, command: Any) -> list[str]:
    context = Context(command)
    usage = " ".join(["harness", name, *command.collect_usage_pieces(context)])
    about = [_cell(part) for part in command.help.split("\n\n") if "\b" not in part]
    rows = [row for section in command.help_rows(context).values() for row in section]
    table = _table("Argument or option", (row for row in rows if "--help" not in row[0]))
    return [f"## {name}", f"`{usage}`", *about, table]


def _commands() -> list[str]:
    commands = get_command(build_app(COMMANDS)).commands
    index = (
        f"- {title}: {', '.join(f'[{name}](#{name})' for name in names)}"
        for title, names in SECTIONS.items()
    )
    parts = (part for name in COMMANDS for part in _command(name, commands[name]))
    return ["\n".join(index), "`harness --install-completion` sets up your shell.", *parts]


def _keys() -> list[str]:
    parts = [
        "The keys of [cases files and tool files](suites.md), and of `pyproject.toml`: project "
        "settings go in `[tool.harness]`, and a named model in `[tool.harness.models.NAME]`."
    ]
    for title, model in KEYS.items():
        inherited = model.__mro__[1].model_fields
        rows = (
            (field.alias or name, field.description or "")
            for name, field in model.model_fields.items()
            if name not in inherited and not field.exclude
        )
        parts += [f"## {title}", _table("Key", rows)]
    return parts


def _sentences() -> list[str]:
    return [
        "T, A and B are tools, and V and W are [values](assertions.md#writing-values). f and g are "
        "paths into a call's parameters: `a.b`, `items.0.sku`, `items[0].sku` or `items.*.sku`. "
        "The parts combine, and most have synonyms. [Assertions](assertions.md) has the rules.",
        "## Forms",
        forms_markdown().rstrip(),
    ]


def pages() -> dict[Path, str]:
    """Each generated page, with the text that it should have."""
    bodies = {"commands": _commands(), "keys": _keys(), "sentences": _sentences()}
    return {
        DOCS / f"reference/{name}.md": "\n\n".join([f"# {name.title()}", NOTICE, *body]) + "\n"
        for name, body in bodies.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
