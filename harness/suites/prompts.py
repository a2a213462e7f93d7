"""A prompt file: any text, a SKILL.md, or an agent file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.core.errors import HarnessError
from harness.core.files import read_text, relative_path, to_json
from harness.core.folder import SKILL_FILE
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Problem, Suite, ToolFilter, names_tool
from harness.core.text import display_path, join_names
from harness.core.variables import variables_in
from harness.documents.reading import MAX_DOCUMENT_BYTES, parse_yaml

LONGEST_DESCRIPTION = 1024
# It must open with a key, since a prompt may also begin with a Markdown rule.
_FRONT_MATTER = lazy_regex(
    r"\s*+---[ \t]*\n(?:[ \t]*(?:#.*)?\n)*+(?:[\"']?[\w-]+[\"']?[ \t]*:.*\n(?:.*\n)*?)??"
    r"---[ \t]*(?:\n(?:[ \t]*\n)*|\Z)"
)


class PromptFile(NamedTuple):
    """A prompt's text, apart from its front matter and the settings there."""

    text: str
    # As written, with its --- lines: front_matter + text is the file.
    front_matter: str = ""
    # What an agent file says. None where it does not: every tool, and the default models.
    tools: ToolFilter | None = None
    model: str | None = None


def read_prompt(path: Path) -> PromptFile:
    """Read a prompt file. Only an agent file's front matter can set the tools and the model."""
    whole = read_text(path, MAX_DOCUMENT_BYTES).replace("\r", "\n")
    match = _FRONT_MATTER.match(whole)
    if not match:
        return PromptFile(whole)
    front_matter, text = match[0], whole[match.end() :]
    if path.name == SKILL_FILE:
        return PromptFile(text, front_matter)
    where = display_path(path)
    allowed = _tool_names("tools", front_matter, where)
    disallowed = _tool_names("disallowedTools", front_matter, where) or ()
    tools = ToolFilter(allowed=allowed, disallowed=disallowed)
    model = _setting("model", front_matter, where)
    if not isinstance(model, str | None):
        raise HarnessError("model is not a name.", where=where, mend="Write it as model: haiku.")
    model = None if model == "inherit" else model
    return PromptFile(text, front_matter, None if tools == ToolFilter() else tools, model)


def _block_of(key: str, front_matter: str) -> re.Match[str] | None:
    block = rf"^[\"']?{key}[\"']?[ \t]*:.*\n(?:(?:[ \t#\]].*|- .*)?\n)*"
    return re.search(block, front_matter, re.MULTILINE)


def _setting(key: str, front_matter: str, where: str) -> object:
    """One key alone, as real agent files often have a description that is not valid YAML."""
    if not (match := _block_of(key, front_matter)):
        return None
    if match[0].partition(":")[2].strip() == "*":
        return "*" if key == "disallowedTools" else None
    lines_above = "\n" * front_matter.count("\n", 0, match.start())
    settings = parse_yaml(lines_above + match[0], where)
    if not isinstance(settings, dict):
        raise HarnessError(f"{key} cannot be read.", where=where, mend=f"Put a space after {key}:")
    return settings[key]


def skill_setting(key: str, front_matter: str) -> str:
    """A skill's name, description or the like. What is not valid YAML is taken as it stands."""
    with suppress(HarnessError):
        if isinstance(value := _setting(key, front_matter, SKILL_FILE), str | None):
            return (value or "").strip()
    match = _block_of(key, front_matter)
    return " ".join(match[0].partition(":")[2].split()) if match else ""


def description_in(path: Path) -> str:
    """The description in a skill's front matter. A file with none is a description itself."""
    file = read_prompt(path)
    is_skill = file.front_matter or path.name == SKILL_FILE
    if found := skill_setting("description", file.front_matter) if is_skill else file.text.strip():
        return found
    raise HarnessError(
        "there is no description to test.", where=path, mend="Add one to its front matter."
    )


def with_description(file: PromptFile, description: str) -> str:
    """A skill's whole text, with another description and all else as it was."""
    old = _block_of("description", file.front_matter)
    assert old
    comments = re.findall(r"(?m)^#.*\n", old[0])
    line = f"description: {to_json(description.strip())}\n"
    parts = [file.front_matter[: old.start()], line, *comments, file.front_matter[old.end() :]]
    return "".join([*parts, file.text])


def _tool_names(key: str, front_matter: str, where: str) -> tuple[str, ...] | None:
    if (tools := _setting(key, front_matter, where)) is None:
        return None
    names = [tools] if isinstance(tools, str) else tools
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise HarnessError(
            f"{key} is not a list of names.", where=where, mend=f"Write it as {key}: search, book."
        )
    # Bash(git diff:*) allows the tool Bash, but to disallow it leaves the rest of Bash.
    limited = r"\([^()]*\)" if key == "tools" else r"[^\s,()]+\([^()]*\)"
    return tuple(re.findall(r"[^\s,]+", re.sub(limited, "", ",".join(names))))


def with_prompt(suite: Suite, path: Path) -> Suite:
    """The suite with this file as its prompt, and with that file's model and tools."""
    prompt = PromptFile(description_in(path)) if suite.triggers else read_prompt(path)
    where = display_path(path.resolve())
    earlier = suite.prompt_file and display_path(suite.locate(suite.prompt_file))
    problems = [problem for problem in suite.problems if problem.where != earlier]
    changes = {
        "prompt": prompt.text,
        "prompt_file": relative_path(path, suite.locate(".")),
        "default_model": prompt.model,
        "tool_filter": prompt.tools,
        "problems": [*problems, *_tool_problems(suite, prompt.tools or ToolFilter(), where)],
        "sources": [*suite.sources, path.resolve()],
    }
    if suite.triggers and len(prompt.text) > LONGEST_DESCRIPTION:
        what = f"the description is over the limit of {LONGEST_DESCRIPTION:,} characters."
        changes["problems"] = [*problems, Problem(where=where, what=what, severity="note")]
    return suite.model_copy(update=changes)


def unfilled_notes(suite: Suite) -> list[str]:
    """A note on the prompt's variables that some case leaves without a value."""
    # Nothing fills in a skill, so what looks like a variable there is meant for the model.
    if suite.triggers or Path(suite.prompt_file or SKILL_FILE).name == SKILL_FILE:
        return []
    unfilled = {
        name: spelled
        for name, spelled in variables_in(suite.prompt or "").items()
        if any(case.prompt and name not in case.vars for case in suite.cases)
    }
    if not unfilled:
        return []
    example = to_json({next(iter(unfilled)): "…"})
    return [
        f"the model reads {join_names(list(unfilled.values()), most=4)} in the system prompt, "
        f'with no value filled in. Give each one in the suite or a case: "vars": {example}'
    ]


def _tool_problems(suite: Suite, limit: ToolFilter, where: str) -> Iterator[Problem]:
    if not limit.allowed:
        return
    tools = (*suite.declared_tools, *(suite.builtin_tools if suite.chooses_builtins else ()))
    if not (declared := sorted({tool.name for tool in tools})):
        return
    unknown = [e for e in limit.allowed if not any(names_tool(e, name) for name in declared)]
    if not any(map(limit.permits, declared)):
        what = f"the agent file allows none of the suite's tools ({', '.join(declared)})."
        yield Problem(where=where, what=what, mend="Add them to its tools line.")
    elif unknown:
        what = f"allowed, but not offered, as the suite doesn't declare them: {', '.join(unknown)}."
        yield Problem(where=where, what=what, severity="note")
