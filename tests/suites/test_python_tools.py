import json
import shutil
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.suites.loading import load_suite

PLAIN = '''
from os.path import join
from pathlib import Path
from .records import Order
Path("ran").touch()

async def get_order(id: int, full: bool = False) -> Order:
    """Find an order.

    Args:
        id: Its number.
    """
    raise SystemExit

def _helper(x): ...
def main(): ...
'''
DECORATED = """
from anthropic import beta_async_tool, beta_tool
from neighbour import Kind

@beta_tool(name="refund")
def issue_refund(kind: Kind) -> str: ...

@beta_async_tool
async def ping() -> str: ...

def helper(x): ...
"""


def write(source, file="tools.py"):
    Path("s/shop").mkdir(parents=True)
    Path("s/shop/__init__.py").touch()
    Path("s/shop/records.py").write_text(
        "from pydantic import BaseModel\nclass Order(BaseModel):\n    total: float"
    )
    Path("s/neighbour.py").write_text("from typing import Literal\nKind = Literal['full', 'part']")
    Path("s", file).write_text(source)
    case = {"prompt": "Hi", "expectations": ["no tools called"]}
    Path("s/evals.json").write_text(json.dumps({"tools": file, "evals": [case]}))
    return Path("s/evals.json")


def test_typed_functions_in_a_package():
    [tool] = load_suite(write(PLAIN, "shop/tools.py")).tools
    assert (tool.name, tool.description) == ("get_order", "Find an order.")
    assert tool.input_schema["required"] == ["id"]
    assert tool.input_schema["properties"]["id"]["description"] == "Its number."
    assert list(tool.output_schema["properties"]) == ["total"]


def test_beside_decorated_functions_the_others_are_helpers():
    refund, ping = load_suite(write(DECORATED)).tools
    assert (refund.name, ping.name, ping.output_schema) == ("refund", "ping", None)
    assert refund.input_schema["properties"]["kind"]["enum"] == ["full", "part"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import nonesuch", "tools.py: the file failed to load: ModuleNotFoundError"),
        ("import os; os._exit(4)", "exit status 4"),
        ("def find(name): ...", "the argument name of find has no type"),
        ("class A: ...\ndef find(a: A): ...", "the arguments of find have no JSON Schema"),
        ("x = 1", "it holds no tools"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(source, message):
    with pytest.raises(HarnessError, match=message):
        load_suite(write(source))


@pytest.mark.slow
def test_a_workspace_from_elsewhere_does_not_get_the_file_run(harness):
    write(PLAIN, "shop/tools.py")
    Path("s/scripts").mkdir()
    Path("s/scripts/s.yaml").write_text('"*": [{reply: Hello}]')
    ran = harness("run", "s/evals.json", "-m", "scripted:s", "--workspace", "s/w")
    assert ran.returncode == 0
    shutil.copytree("s", "downloads/s")
    Path("ran").unlink()
    assert [harness(c, "downloads/s/w").returncode for c in ("grade", "show")] == [0, 0]
    assert not Path("ran").exists()
