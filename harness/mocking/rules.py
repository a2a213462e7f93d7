"""Which rule answers a call, and which rules are faults planted for the model to meet."""

from collections.abc import Iterable
from typing import Any

from harness.core.files import to_json
from harness.core.suite import Case, MockRule, Tool

COLLECTION_ACTIONS = ("create", "get", "list", "update", "delete")


def all_rules(tools: Iterable[Tool], case: Case) -> list[tuple[str, MockRule]]:
    """Each rule with its tool's name, in the order in which they are tried."""
    own = [(name, rule) for name, rules in case.mocks.items() for rule in rules]
    return own + [(tool.name, rule) for tool in tools for rule in tool.mock]


def applies(rule: MockRule, params: dict[str, Any], call_number: int) -> bool:
    if rule.on_call and call_number not in rule.on_call:
        return False
    return all(same(_at(params, path), wanted) for path, wanted in rule.when.items())


def same(left: Any, right: Any) -> bool:
    """Equal as JSON, so true is not 1; or a number and its spelling, as YAML hides the quotes."""
    if isinstance(left, str) != isinstance(right, str):
        text, other = (left, right) if isinstance(left, str) else (right, left)
        return isinstance(other, int | float) and text == to_json(other)
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _at(params: dict[str, Any], path: str) -> Any:
    if path in params:
        return params[path]
    value: Any = params
    for part in path.split("."):
        if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            value = value.get(part) if isinstance(value, dict) else None
    return value


def planted_faults(rules: Iterable[tuple[str, MockRule]], case: Case) -> list[str]:
    faults = (
        describe_fault(name, rule)
        for name, rule in rules
        if rule.action == "error" and (rule.on_call or rule in case.mocks.get(name, ()))
    )
    return list(dict.fromkeys(faults))


def describe_fault(tool: str, rule: MockRule) -> str:
    calls = f" on call {', '.join(map(str, rule.on_call))}" if rule.on_call else ""
    conditions = " and ".join(f"{path} is {to_json(value)}" for path, value in rule.when.items())
    return f"{tool} fails{calls}{' when ' * bool(conditions)}{conditions}: {to_json(rule.value)}"
