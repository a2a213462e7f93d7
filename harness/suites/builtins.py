"""`builtin_tools` and `commands`."""

import re
from typing import Any

from harness.core.errors import did_you_mean
from harness.core.folder import Skill
from harness.core.suite import MockRule, Suite
from harness.documents.locations import Location, quote_value
from harness.mocking.folder.definitions import builtin_tools, command_tool
from harness.suites.file_format import COMMAND_NAME, CommandRuleEntry, SuiteFile
from harness.suites.tools import ToolReader, refuse_bare_answer


def choose_builtins(suite: Suite, file: SuiteFile, location: Location, is_skill: bool) -> None:
    """Give the suite the built-in tools that it names, or else those that it implies."""
    known, names, at = builtin_tools(), file.builtin_tools, location.at("builtin_tools")
    cases: list[Any] = file.evals
    has_commands = file.commands or any(isinstance(c, dict) and c.get("commands") for c in cases)
    if names is None and not has_commands:
        is_implied = is_skill and not suite.script and suite.tools is None
        suite.builtin_tools = list(known.values()) if is_implied else []
        return
    if names is None:
        names, at = list(known) if suite.tools is None else ["Bash"], location.at("commands")
    for name in names:
        if name not in known:
            raise at.error(f"there is no built-in tool {name}.", did_you_mean(name, known))
    if has_commands and "Bash" not in names:
        raise at.error("the suite has commands, and no shell to run them in.", "Add Bash.")
    if names and suite.script and suite.tools is None:
        raise at.error(
            "built-in tools cannot stand beside scripts/call_tool.sh.",
            "Declare the script's tools under `tools`, or remove this key.",
        )
    suite.builtin_tools = [known[name] for name in dict.fromkeys(names)]
    suite.chooses_builtins = bool(names)


def read_commands(
    written: dict[str, Any] | None, location: Location, tools: ToolReader
) -> dict[str, list[MockRule]]:
    """Each mocked program's rules."""
    commands = {}
    for name, rules in (written or {}).items():
        if not re.fullmatch(COMMAND_NAME, name):
            raise location.at(name).error(
                f"{quote_value(name)} is not the name of a program.",
                'Give the name alone, and its arguments as `when`: gh, with when: "pr view *".',
            )
        commands[name] = [_rule(raw, at, tools) for raw, at in location.at(name).each(rules)]
    return commands


def _rule(raw: Any, location: Location, tools: ToolReader) -> MockRule:
    refuse_bare_answer(raw, location)
    entry = tools.context.entry(CommandRuleEntry, raw, location)
    common = {key: value for key, value in raw.items() if key not in ("when", "exit_code")}
    if not common.keys() & {"returns", "error", "python"}:
        raise location.error("the rule has no action.", "Give returns, error or python.")
    [rule] = tools.rules(common, location)
    if entry.exit_code and rule.action == "returns":
        raise location.at("exit_code").error("returns means success.", "Use it with error.")
    when = {} if entry.when is None else {"args": entry.when}
    return rule.model_copy(update={"when": when, "is_glob": True, "exit_code": entry.exit_code})


def use_trial_paths(suite: Suite, skill: Skill) -> None:
    """In programs' rules, a path that is copied from SKILL.md becomes the one that trials have."""
    inputs = [path for case in suite.cases for path in case.workdir]
    rules = [command.mock for command in suite.commands]
    rules += [own for case in suite.cases for own in case.mocks.values()]
    for rule in (rule for own in rules for rule in own if rule.is_glob):
        if isinstance(args := rule.when.get("args"), str):
            rule.when["args"] = skill.with_trial_paths(args, inputs, is_pattern=True)


def add_commands(
    suite: Suite, shared: dict[str, list[MockRule]], of_cases: list[str], location: Location
) -> None:
    """List every mocked program in the suite. A case's own rules are among its mocks."""
    suite.commands = [
        command_tool(name, shared.get(name, [])) for name in dict.fromkeys([*shared, *of_cases])
    ]
    if not suite.chooses_builtins:
        return
    taken = {tool.name for tool in suite.declared_tools}
    for tool in (*suite.builtin_tools, *suite.commands):
        if tool.name in taken:
            what = f"{tool.name} is the name of two things among tools, builtin_tools and commands."
            raise location.error(what, "Remove or rename one.")
        taken.add(tool.name)
