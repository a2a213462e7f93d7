"""The keys of a rule's `when` are paths, as in assertions."""

import pytest

from harness.suites.checking import check_suite
from tests.skill_suite import Played, write_skill

ITEMS = {"type": "array", "items": {"type": "object", "properties": {"sku": {"type": "string"}}}}
SCHEMA = {"type": "object", "properties": {"items": ITEMS}}


def shop(path):
    mock = [{"when": {path: "A"}, "returns": "found"}, {"returns": "other"}]
    return Played(write_skill(tools=[{"name": "buy", "input_schema": SCHEMA, "mock": mock}]))


@pytest.mark.parametrize("path", ["items[0].sku", "items.0.sku", "items[*].sku"])
def test_a_position_is_written_with_brackets_or_a_dot(path):
    played = shop(path)
    assert check_suite(played.suite) == []
    for sku, answer in ("A", "found"), ("B", "other"):
        assert played("buy", items=[{"sku": sku}]).result == answer


def test_a_mistake_after_the_brackets_is_found():
    [problem] = check_suite(shop("items[0].skus").suite)
    assert problem.mend == "Did you mean sku?"
