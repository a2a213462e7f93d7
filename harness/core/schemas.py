"""Whether a call fits the tool that it names."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harness.core.errors import MockError, did_you_mean
from harness.core.suite import Tool

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


def call_fault(tools: Sequence[Tool], name: str, params: Any) -> str | None:
    """What a real tool would say against this call, or None where it is valid.

    Raises MockError where the schema itself is at fault, which is not the model's doing.
    """
    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        return f"Unknown tool {name}. {did_you_mean(name, (tool.name for tool in tools))}"
    if not isinstance(params, dict):
        return f"Invalid arguments for {name}: expected a JSON object."
    try:
        faults = list(_validator(json.dumps(tool.input_schema)).iter_errors(params))
    except Exception as error:  # jsonschema has no common class for a bad $ref, type or pattern.
        raise MockError(f"the input_schema of {name} cannot be applied: {error}") from error
    details = [
        (f"{'.'.join(map(str, fault.absolute_path))}: " if fault.absolute_path else "")
        + fault.message[:300]
        for fault in faults[:5]
    ]
    return f"Invalid arguments for {name}: {'; '.join(details)}" if details else None


@lru_cache(maxsize=4096)
def _validator(schema_json: str) -> "Validator":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    schema = json.loads(schema_json)
    # Given a registry, jsonschema never fetches a remote $ref.
    return validator_for(schema, default=Draft202012Validator)(schema, registry=Registry())
