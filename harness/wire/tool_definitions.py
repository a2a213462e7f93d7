"""A tool's definition, as each API and framework wraps and spells it."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from harness.core.lazy_regex import lazy_regex
from harness.wire.common import Json, parse_arguments

INPUT_KEYS = (
    *("input_schema", "parameters", "inputSchema"),
    *("parametersJsonSchema", "parameters_json_schema"),
)
OUTPUT_KEYS = (
    *("output_schema", "outputSchema", "return_schema"),
    *("response", "responseJsonSchema", "response_json_schema"),
)
# Gemini's lists of functions, Bedrock's wrapper, and Bedrock's mark for the cache.
WRAPPERS = ("functionDeclarations", "function_declarations", "toolSpec")
CACHE_POINT = "cachePoint"

_SCHEMA_NAME = lazy_regex(r"schema|param|arg|^inputs?$|^fields$|^props$", re.IGNORECASE)


def schema_in(value: Any) -> Any:
    """The schema under one of INPUT_KEYS. Bedrock wraps it, and some tracers keep it as text."""
    if isinstance(value, dict) and value.keys() == {"json"}:
        value = value["json"]
    return parse_arguments(value) if isinstance(value, str) else value


def possible_schema_keys(definition: Json, known: Collection[str]) -> Iterator[str]:
    """The keys besides `known` that could hold the schema: to skip one would allow any call."""
    for key, written in definition.items():
        value = schema_in(written)
        if key in known or not (value and isinstance(value, dict | list)):
            continue
        has_shape = isinstance(value, dict) and ("properties" in value or "$ref" in value)
        if has_shape or _SCHEMA_NAME.search(str(key)):
            yield key
