"""Which rule answers a call, and which rules inject errors for the model to meet."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from harness.core.files import to_json
from harness.core.suite import Case, MockRule, Suite, Tool
from harness.jsondata.paths import read_path, resolve
from harness.jsondata.values import NoValue, json_equal

COLLECTION_ACTIONS = ("create", "get", "list", "update", "delete")


def all_rules(tools: Iterable[Tool], case: Case) -> list[tuple[str, MockRule]]:
    """Each rule with its tool's name, in the order in which they are tried."""
    own = [(name, rule) for name, rules in case.mocks.items() for rule in rules]
    return own + [(tool.name, rule) for tool in tools for rule in tool.mock]


def applies(rule: MockRule, tool: str, params: dict[str, Any], earlier: dict[str, int]) -> bool:
    """Whether the rule's conditions hold, given the counts of the trial's `earlier` calls."""
    if rule.on_call and earlier.get(tool, 0) + 1 not in rule.on_call:
        return False
    if any(earlier.get(name, 0) < rule.after.count(name) for name in rule.after):
        return False
    if rule.recorded:
        return json_equal(params, rule.when)
    if rule.is_glob:
        # Only * and ? are special, and `pr view *` fits `pr view` too.
        pattern = rule.when.get("args", "*").replace("[", "[[]")
        return any(
            fnmatchcase(params["args"], one) for one in (pattern, pattern.removesuffix(" *"))
        )
    # A missing field is null.
    return all(
        any(
            loosely_equal(None if isinstance(found, NoValue) else found, wanted)
            for _, found in resolve(params, read_path(path))
        )
        for path, wanted in rule.when.items()
    )


def loosely_equal(left: Any, right: Any) -> bool:
    """Equal as JSON; or a number and its spelling, as YAML hides the quotes."""
    if isinstance(left, str) != isinstance(right, str):
        text, other = (left, right) if isinstance(left, str) else (right, left)
        return isinstance(other, int | float) and text == to_json(other)
    return json_equal(left, right)


def collections_of(suite: Suite, case: Case) -> set[str] | None:
    """The names in the case's state. None where a Python handler may add others."""
    rules = [rule for _, rule in all_rules(suite.tools_for(case) or (), case)]
    if any(rule.action == "python" for rule in rules):
        return None
    return {*suite.state_for(case), *(r.value for r in rules if r.action in COLLECTION_ACTIONS)}


def injected_errors(rules: Iterable[tuple[str, MockRule]], case: Case) -> list[str]:
    """The `error` rules that a trial should reach: its case's, and those with `on_call`."""
    errors = (
        describe_error(name, rule)
        for name, rule in rules
        if rule.action == "error" and not rule.recorded
        if rule.on_call or rule in case.mocks.get(name, ())
    )
    return list(dict.fromkeys(errors))


def describe_error(tool: str, rule: MockRule) -> str:
    """An `error` rule in words, as a trial's `unfired` lists it."""
    calls = f" on call {', '.join(map(str, rule.on_call))}" if rule.on_call else ""
    conditions = " and ".join(f"{path} is {to_json(value)}" for path, value in rule.when.items())
    when = f" when {conditions}" if conditions else ""
    return f"{tool} fails{calls}{when}: {to_json(rule.value)}"
