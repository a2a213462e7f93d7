"""The tools that a request declares, in any API's spelling."""

import json
from functools import lru_cache
from typing import Any

from harness.core.suite import Tool
from harness.importers.sources import UnknownShapeError
from harness.jsondata.dialects import standard_schema
from harness.jsondata.values import check_depth
from harness.wire.tool_definitions import (
    CACHE_POINT,
    INPUT_KEYS,
    OUTPUT_KEYS,
    WRAPPERS,
    possible_schema_keys,
    schema_in,
)

# OpenAI's custom tools take free text.
_FREE_TEXT = {"type": "object", "properties": {"input": {"type": "string"}}}


def declared_tools(declared: Any) -> list[Tool]:
    """The tools in a definition, in a list of them, or in either as JSON text."""
    return _read_once(declared if isinstance(declared, str) else json.dumps(declared))


@lru_cache(maxsize=1024)
def _read_once(text: str) -> list[Tool]:
    """Every request of a log repeats the same tools."""
    declared = json.loads(text)
    check_depth(declared, "the tools")
    if isinstance(declared, list | str):
        declared = [declared] if isinstance(declared, str) else declared
        return [tool for one in declared for tool in declared_tools(one)]
    if not declared or CACHE_POINT in declared:
        return []
    if "custom" in declared:
        declared = {"type": "custom"} | declared["custom"]
    for wrapper in (*WRAPPERS, "function", "tools"):
        if declared.get(wrapper):
            return declared_tools(declared[wrapper])
    if declared.get("type") in ("function", "custom") and not declared.get("name"):
        raise UnknownShapeError("a tool has no name")
    # A provider's own tool may have only a type, and Gemini's have not even that.
    if not (name := declared.get("name") or declared.get("type")):
        return []
    schema = next((schema_in(declared[key]) for key in INPUT_KEYS if declared.get(key)), None)
    if not schema and (key := next(possible_schema_keys(declared, OUTPUT_KEYS), None)):
        raise UnknownShapeError(f"the tool {name} may have its schema under the unknown key {key}")
    schema = schema or (_FREE_TEXT if declared.get("type") == "custom" else {"type": "object"})
    description = declared.get("description") or ""
    return [Tool(name=name, description=description, input_schema=standard_schema(schema))]
