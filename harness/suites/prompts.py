"""A prompt file: any text, a SKILL.md, or an agent file."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.files import display_path, read_text
from harness.core.suite import Case, Problem, Suite
from harness.documents.limits import MAX_DOCUMENT_BYTES
from harness.documents.reading import parse_yaml

SKILL_FILE = "SKILL.md"

# It must open with a key, since a prompt may also begin with a Markdown rule.
_FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+(?:[\"']?[\w-]+[\"']?[ \t]*:.*\n(?:.*\n)*?)??"
    r"---[ \t]*(?:\n(?:[ \t]*\n)*|\Z)"
)


@dataclass(frozen=True, slots=True)
class PromptFile:
    text: str
    # As written, with its --- lines: front_matter + text is the file.
    front_matter: str = ""
    # What an agent file says. None where it does not: every tool, and the default models.
    tools: list[str] | None = None
    model: str | None = None


def read_prompt(path: Path) -> PromptFile:
    whole = read_text(path, MAX_DOCUMENT_BYTES).replace("\r", "\n")
    match = _FRONT_MATTER.match(whole)
    if not match:
        return PromptFile(whole)
    front_matter, text = match[0], whole[match.end() :]
    if path.name == SKILL_FILE:
        return PromptFile(text, front_matter)
    where = display_path(path)
    tools = _setting("tools", front_matter, where)
    model = _setting("model", front_matter, where)
    if not isinstance(model, str | None):
        raise HarnessError("model is not a name.", where=where, mend="Write it as model: haiku.")
    model = None if model == "inherit" else model
    return PromptFile(text, front_matter, _tool_names(tools, where), model)


def _setting(key: str, front_matter: str, where: str) -> object:
    """One key alone, as real agent files often have a description that is not valid YAML."""
    block = rf"^[\"']?{key}[\"']?[ \t]*:.*\n(?:(?:[ \t#\]].*|- .*)?\n)*"
    match = re.search(block, front_matter, re.MULTILINE)
    if not match:
        return None
    if match[0].partition(":")[2].strip() == "*":
        return None
    lines_above = "\n" * front_matter.count("\n", 0, match.start())
    settings = parse_yaml(lines_above + match[0], where)
    if not isinstance(settings, dict):
        raise HarnessError(f"{key} cannot be read.", where=where, mend=f"Put a space after {key}:")
    return settings[key]


def _tool_names(tools: object, where: str) -> list[str] | None:
    if tools is None:
        return None
    names = [tools] if isinstance(tools, str) else tools
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise HarnessError(
            "tools is not a list of names.", where=where, mend="Write it as tools: search, book."
        )
    # Bash(git diff:*) allows the tool Bash.
    return re.findall(r"[^\s,]+", re.sub(r"\([^()]*\)", "", ",".join(names)))


def limit_tools(suite: Suite, allowed: list[str], where: str) -> None:
    holders: list[Suite | Case] = [suite, *suite.cases]
    declared = {tool.name for holder in holders for tool in holder.tools or ()}
    if not declared:
        return
    matches = {entry: {name for name in declared if allows(entry, name)} for entry in allowed}
    kept = set().union(*matches.values())
    for holder in holders:
        if holder.tools is not None:
            holder.tools = [tool for tool in holder.tools if tool.name in kept]
    if allowed and not kept:
        what = f"the agent file allows none of the suite's tools ({', '.join(sorted(declared))})."
        suite.problems.append(Problem(where=where, what=what, mend="Add them to its tools line."))
    elif unknown := [entry for entry, names in matches.items() if not names]:
        what = f"allowed, but not offered, as the suite doesn't declare them: {', '.join(unknown)}."
        suite.problems.append(Problem(where=where, what=what, severity="note"))


def allows(entry: str, name: str) -> bool:
    """Claude Code knows the tool `book` of the server `travel` as mcp__travel__book."""
    if not entry.startswith("mcp__"):
        return fnmatchcase(name, entry)
    server, _, tool = entry.removeprefix("mcp__").partition("__")
    whole_name = name if name.startswith("mcp__") else f"mcp__{server}__{name}"
    return fnmatchcase(whole_name, f"mcp__{server}__{tool or '*'}")
