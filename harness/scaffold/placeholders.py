"""Starter cases and scripts, made up from a person's own tools and prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, MockError
from harness.core.files import relative_path, to_json
from harness.core.folder import SKILL_FILE
from harness.core.suite import Tool, ToolFilter
from harness.core.variables import variables_in
from harness.documents.reading import parse_yaml
from harness.documents.yaml_data import dump_yaml
from harness.jsondata.schema import call_error, schema_error
from harness.mocking.fake_data import fake_answer
from harness.suites.context import LoadContext
from harness.suites.file_format import TOOL_NAME
from harness.suites.prompts import read_prompt, skill_setting
from harness.suites.tools import ToolReader
from harness.templates.render import templates_in

MOST_CASES = 5
TRIGGERS = "evals/trigger-eval.json"
_NOW = "2026-03-27T09:00:00Z"
_NO_TOOL = "no-tool-needed"
_PROMPT = """Placeholder: replace this text with your own system prompt.

You are a helpful assistant. Use a tool when the request needs one, and otherwise just answer.
"""


def placeholder_files(
    folder: Path, tools_file: Path | None, prompt: Path | None, servers: dict[str, str]
) -> dict[str, str]:
    """Each file's text, by its path in `folder`. The person's files are named, never copied.

    `servers` has the tool files of MCP servers, which are about to be written.
    """
    evals = folder / "evals"
    files = {} if prompt else {SKILL_FILE: _PROMPT}
    suite: dict[str, Any] = {"skill_name": folder.name}
    own = read_prompt(prompt) if prompt else None
    limit = (own and own.tools) or ToolFilter()
    if prompt and prompt.resolve() != folder / SKILL_FILE:
        suite["system"] = relative_path(prompt.resolve(), evals)
    if own and prompt and prompt.name != SKILL_FILE and (names := variables_in(own.text)):
        suite["vars"] = dict.fromkeys(names)
    if tools_file or servers:
        tools = _own_tools(tools_file, servers, limit)
        paths = [relative_path(tools_file.resolve(), evals)] if tools_file else []
        paths += [f"../{name}" for name in servers]
        suite["tools"] = paths if len(paths) > 1 else paths[0]
    else:
        tools = _stand_in_tools(limit.allowed)
        suite["tools"] = "../mocks/tools.yaml"
        files["mocks/tools.yaml"] = _yaml(
            "Placeholders: give each tool its real description and input_schema.",
            [tool.model_dump(include={"name", "description", "input_schema"}) for tool in tools],
        )

    calls = _example_calls(tools)
    cases = [_case(tool, params) for tool, params in calls.items()]
    greeting = "Placeholder: write a request that needs no tool. For now, just say hello."
    cases.append({"name": _NO_TOOL, "prompt": greeting, "expectations": ["no tools called"]})
    suite |= {"now": _NOW, "evals": [{"id": n} | case for n, case in enumerate(cases, 1)]}
    careful = {
        _case_name(tool): [{"call": tool, "params": params}, {"reply": "Done."}]
        for tool, params in calls.items()
    }
    return files | {
        "evals/evals.json": to_json(suite, indent=2) + "\n",
        **_scripts(careful | {"*": [{"reply": "Hello."}]}),
    }


def is_skill(prompt: Path) -> bool:
    """Whether it is a SKILL.md with a description, and not just a prompt under that name."""
    front_matter = read_prompt(prompt).front_matter
    return prompt.name == SKILL_FILE and bool(skill_setting("description", front_matter))


def skill_files(folder: Path, skill: Path) -> dict[str, str]:
    """As `placeholder_files`, for a skill. It declares no tools, and so gets the built-in ones."""
    name = skill_setting("name", read_prompt(skill).front_matter) or skill.resolve().parent.name
    is_apart = skill.resolve().parent != folder
    system = {"system": relative_path(skill.resolve(), folder / "evals")} if is_apart else {}
    case = {
        "id": 1,
        "name": "writes-a-file",
        "prompt": "Placeholder: write a real request. For now, write hello to out.md.",
        "files": [{"path": "notes.md", "content": "Placeholder: a file that the case needs.\n"}],
        "expectations": ['file out.md contains "hello"', "file notes.md is unchanged"],
    }
    queries = [
        {"query": f"Placeholder: a request that needs {name}.", "should_trigger": True},
        {"query": "Placeholder: a near miss, which does not need it.", "should_trigger": False},
    ]
    suite = {"skill_name": name, **system, "evals": [case]}
    triggers = system | {"triggers": queries} if is_apart else queries
    write = {"call": "Write", "params": {"file_path": "out.md", "content": "hello\n"}}
    return {
        "evals/evals.json": to_json(suite, indent=2) + "\n",
        TRIGGERS: to_json(triggers, indent=2) + "\n",
        **_scripts({"*": [write, {"reply": "Done."}]}),
    }


def _scripts(careful: dict[str, Any]) -> dict[str, str]:
    return {
        "evals/scripts/careful.yaml": _yaml(
            "Placeholders that `--models scripted:careful` plays. No model is called.", careful
        ),
        "evals/scripts/hasty.yaml": _yaml(
            "`--models scripted:hasty` calls nothing, to show what failures look like.",
            {"*": [{"reply": "Done."}]},
        ),
    }


def _declared_in(path: Path) -> list[Tool]:
    if not (path.is_file() or Path(str(path).rpartition("#")[0]).is_file()):
        raise HarnessError("there is no such file.", where=path)
    context = LoadContext(path.parent.resolve(), may_run_code=True)
    if not (declared := ToolReader(context).read_file(path.resolve())):
        raise HarnessError("it holds no tools.", where=path, mend="Give a list of tools.")
    return declared


def _own_tools(file: Path | None, servers: dict[str, str], limit: ToolFilter) -> list[Tool]:
    declared, path = _declared_in(file) if file else [], file or "--mcp"
    for name, text in servers.items():
        declared += [Tool(**listed) for listed in parse_yaml(text, name)["tools"]]
    counts = Counter(tool.name for tool in declared)
    for tool in declared:
        if counts[tool.name] > 1:
            mend = "Take one server at a time: --mcp '.mcp.json#NAME'"
            raise HarnessError(f"two tools are named {tool.name}.", where=path, mend=mend)
        if error := schema_error(tool.input_schema):
            what = f"the schema of {tool.name} is not a valid JSON Schema: {error}."
            raise HarnessError(what, where=path)
    tools = [tool for tool in declared if limit.permits(tool.name)]
    if not tools:
        mend = "Add them to its tools line."
        raise HarnessError("the agent file allows none of these tools.", where=path, mend=mend)
    return tools


def _stand_in_tools(allowed: Sequence[str] | None) -> list[Tool]:
    """One for each tool that an agent file names; else a single example."""
    spelled = (name.replace("*", "example_tool") for name in allowed or ())
    names = [name for name in spelled if re.fullmatch(TOOL_NAME, name)]
    request = {"type": "string", "description": "What the tool should do."}
    return [
        Tool(
            name=name,
            description="Placeholder: say what this tool does.",
            input_schema={"type": "object", "properties": {"request": request}},
        )
        for name in (["example_tool"] if allowed is None else dict.fromkeys(names))
    ]


def _example_calls(tools: list[Tool]) -> dict[str, dict[str, Any]]:
    """Valid arguments for the first few tools. One whose schema defeats us gets no case."""
    calls: dict[str, dict[str, Any]] = {}
    for tool in tools:
        try:
            now = datetime.fromisoformat(_NOW)
            params = fake_answer(tool.input_schema, tool.name, {}, now, lambda noun: f"{noun}-001")
            required = tool.input_schema.get("required", ())
            choices = [{name: params[name] for name in params if name in required}, params]
            valid = [choice for choice in choices if not call_error(tools, tool.name, choice)]
        except MockError:
            continue
        if valid and not any(templates_in(valid[0])):
            calls[tool.name] = valid[0]
        if len(calls) == MOST_CASES:
            break
    return calls


def _case_name(tool: str) -> str:
    return f"calls-{tool}"


def _case(tool: str, params: dict[str, Any]) -> dict[str, Any]:
    fields = [name for name in params if name.isidentifier() and params[name] not in (None, "")]
    arguments = f" with {to_json(params)}" if params else ""
    return {
        "name": _case_name(tool),
        "prompt": f"Placeholder: write a real request. For now, call {tool}{arguments}.",
        "expectations": [
            f"`{tool}` was called",
            *(f"`{tool}` `{name}` present" for name in fields),
            "all calls are valid",
        ],
    }


def _yaml(comment: str, value: Any) -> str:
    return f"# {comment}\n" + dump_yaml(value)
