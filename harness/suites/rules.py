"""Mock rules, from the way that files spell them."""

from typing import Any, cast

from harness.core.errors import did_you_mean
from harness.core.suite import MockRule, Suite
from harness.documents.locations import Location, quote_value
from harness.suites.context import LoadContext
from harness.suites.file_format import ACTIONS, RuleEntry


def read_rules(raw: object, location: Location, context: LoadContext) -> list[MockRule]:
    return [_rule(item, at, context) for item, at in location.each(raw)]


def add_suite_rules(
    suite: Suite, written: dict[str, Any], location: Location, context: LoadContext
) -> None:
    """Put the suite's rules in front of each tool's own, so a shipped tool file needs no mocks."""
    tool_sets = (suite.tools, *(case.tools for case in suite.cases))
    # Cases that name one file share its tools.
    tools = {id(tool): tool for tool_set in tool_sets for tool in tool_set or ()}.values()
    for name, raw in written.items():
        rules = read_rules(raw, location.at(name), context)
        named = [tool for tool in tools if tool.name == name]
        if not named:
            mend = did_you_mean(name, (tool.name for tool in tools))
            raise location.at(name).error(f"the suite declares no tool {name}.", mend)
        falls_through = all(rule.when or rule.on_call for rule in rules)
        for tool in named:
            tool.mock = rules + tool.mock if falls_through else rules


def _rule(raw: object, location: Location, context: LoadContext) -> MockRule:
    entry = context.entry(RuleEntry, raw, location)
    written = cast(dict[str, Any], raw)
    actions = [name for name in ACTIONS if name in written]
    if len(actions) != 1:
        raise location.error(
            f"a mock rule takes exactly one action; this has {' and '.join(actions) or 'none'}.",
            f"Give one of: {', '.join(ACTIONS)}.",
        )
    action = actions[0]
    value = written[action]
    kinds = (str, dict) if action == "error" else str
    if action != "returns" and not (value and isinstance(value, kinds)):
        wanted = {"error": "the error's text or object", "python": "file.py:function"}
        raise location.at(action).error(
            f"{action} cannot be {quote_value(value)}.",
            f"Give {wanted.get(action, 'the name of a collection')}.",
        )
    if entry.sets and action not in ("create", "update"):
        raise location.at("set").error(
            f"{action} writes no record.", "Use set with create or update."
        )
    return MockRule(
        action=action,
        value=_handler(value, location.at(action), context) if action == "python" else value,
        when=entry.when or {},
        on_call=entry.on_call or [],
        key=entry.key,
        sets=entry.sets or {},
        timeout=entry.timeout,
    )


def _handler(written: str, location: Location, context: LoadContext) -> str:
    file, _, function = (part.strip() for part in written.rpartition(":"))
    if not file or not function.isidentifier():
        raise location.error(
            f"{quote_value(written)} names no function.", "Write it as file.py:function."
        )
    return f"{context.use(location.path_to(file))}:{function}"
