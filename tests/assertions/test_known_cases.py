import json
from pathlib import Path

import pytest

from harness.core.trace import ToolCall
from tests.assertions.support import verdict

LINES = Path(__file__).with_name("assertion-cases.jsonl").read_text("utf-8").splitlines()


@pytest.mark.parametrize("line", list(map(json.loads, LINES)), ids=lambda line: line["text"])
def test_known_case(line):
    clock = {key: line[key] for key in ("now", "timezone") if key in line}
    calls = map(ToolCall.model_validate, line["calls"])
    found = verdict(line["text"], *calls, trace={"response": line.get("response")}, **clock)
    assert found.status == line["want"], found.evidence
