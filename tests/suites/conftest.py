import json
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.suites.loading import load_suite


@pytest.fixture
def write():
    """Save text, or data as JSON, below the current folder."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    """Load a suite with these keys, whose cases are a valid one with each of `changes`."""

    def load(*changes, **keys):
        valid = {"prompt": "Add it.", "expectations": ["create_task was called"]}
        evals = [{"id": n} | valid | change for n, change in enumerate(changes or [{}], 1)]
        write("skill/evals/evals.json", keys | {"evals": evals})
        return load_suite(Path("skill"))

    return load


@pytest.fixture
def refused(load):
    def refused(*changes, **keys):
        with pytest.raises(HarnessError) as caught:
            load(*changes, **keys)
        return str(caught.value)

    return refused
