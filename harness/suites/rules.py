"""Mock rules, from the way that files spell them."""

from typing import Any, cast

from harness.core.suite import MockRule
from harness.suites.reading import Reading
from harness.suites.spelling import ACTIONS, RuleEntry
from harness.suites.spots import Spot, brief


def read_rules(raw: object, spot: Spot, reading: Reading) -> list[MockRule]:
    return [_rule(item, at, reading) for item, at in spot.each(raw)]


def _rule(raw: object, spot: Spot, reading: Reading) -> MockRule:
    entry = reading.entry(RuleEntry, raw, spot)
    written = cast(dict[str, Any], raw)
    actions = [name for name in ACTIONS if name in written]
    if len(actions) != 1:
        raise spot.error(
            f"a mock rule takes exactly one action; this has {' and '.join(actions) or 'none'}.",
            f"Give one of: {', '.join(ACTIONS)}.",
        )
    action = actions[0]
    value = written[action]
    kinds = (str, dict) if action == "error" else str
    if action != "returns" and not (value and isinstance(value, kinds)):
        wanted = {"error": "the error's text or object", "python": "file.py:function"}
        raise spot.at(action).error(
            f"{action} cannot be {brief(value)}.",
            f"Give {wanted.get(action, 'the name of a collection')}.",
        )
    return MockRule(
        action=action,
        value=_handler(value, spot.at(action), reading) if action == "python" else value,
        when=entry.when or {},
        on_call=entry.on_call or [],
        key=entry.key,
        timeout=entry.timeout,
    )


def _handler(written: str, spot: Spot, reading: Reading) -> str:
    file, _, function = (part.strip() for part in written.rpartition(":"))
    if not file or not function.isidentifier():
        raise spot.error(f"{brief(written)} names no function.", "Write it as file.py:function.")
    return f"{reading.use(spot.path_to(file))}:{function}"
