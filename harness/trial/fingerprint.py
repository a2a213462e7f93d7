"""Fingerprints of what shapes a conversation. Assertions are no part of them."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from harness.core.files import read_text
from harness.core.suite import MockRule, Suite


def digests(suite: Suite, prompts: Sequence[str] = ()) -> dict[str, str]:
    """`prompts` are those that are used in place of the suite's own."""
    cases = sorted(suite.cases, key=lambda case: case.name)
    tool_sets = [suite.tools, *(case.tools for case in cases)]
    rules = [tool.mock for tools in tool_sets for tool in tools or ()]
    rules += [own for case in cases for own in case.mocks.values()]
    parts = {
        "prompt": sorted(set(prompts)) or [suite.prompt or ""],
        "tools": [[tool.offered() for tool in tools or ()] for tools in tool_sets],
        "messages": [
            case.model_dump(include={"name", "prompt", "files", "turns", "user", "now", "timezone"})
            for case in cases
        ],
        "mocks": [
            [[_with_code(rule, suite) for rule in group] for group in rules],
            [tool.output_schema for tools in tool_sets for tool in tools or ()],
            [suite.state, *([case.state, list(case.mocks)] for case in cases)],
            suite.script and read_text(suite.locate(suite.script)),
        ],
    }
    return {
        name: sha256(json.dumps(part, default=str).encode()).hexdigest()[:16]
        for name, part in parts.items()
    }


def _with_code(rule: MockRule, suite: Suite) -> list[Any]:
    is_python = rule.action == "python"
    return [rule.model_dump(), is_python and read_text(suite.locate(rule.value.rpartition(":")[0]))]
