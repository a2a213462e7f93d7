"""Schemas as older drafts, OpenAPI and Gemini spell them, rewritten as JSON Schema 2020-12.

Anthropic's API takes only that draft, and so does everything here that reads a schema.
"""

import json
import re
from contextlib import suppress
from typing import Any

# Keywords by what they hold: a schema or a list of them, or schemas by name.
_HOLDERS = {
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}
_MAPS = {
    *("properties", "patternProperties", "$defs", "definitions"),
    *("dependencies", "dependentSchemas"),
}
_COUNTS = [f"{end}{what}" for end in ("min", "max") for what in ("Items", "Length", "Properties")]
# Gemini's spellings, and Swagger 2's for nullable.
_OTHER_SPELLINGS = {
    "x-nullable": "nullable",
    **{f"{count[:3]}_{count[3:].lower()}": count for count in _COUNTS},
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "defs": "$defs",
    "ref": "$ref",
    "type_": "type",
    "format_": "format",
}
_OUTER_KEYWORDS = ("title", "description", "default", "$defs", "definitions")


def standard_schema(schema: Any) -> Any:
    """The schema in draft 2020-12. One that needs no change is returned as it was written."""
    if not isinstance(schema, dict):
        return schema
    converted = without_dialect(schema)
    return schema if converted == {k: v for k, v in schema.items() if k != "$schema"} else converted


def without_dialect(written: Any) -> Any:
    """A copy in draft 2020-12 that names no draft. What is not a schema is left for the check."""
    if isinstance(written, list):
        return [without_dialect(one) for one in written]
    if not isinstance(written, dict):
        return written
    # Gemini's SDK dumps a schema with null for each keyword that was not set.
    is_dump = bool(written.keys() & {"property_ordering", "propertyOrdering"})
    schema = {}
    for key, value in written.items():
        key = _OTHER_SPELLINGS.get(key, key)
        if key == "$schema" or (is_dump and value is None):
            continue
        if key in _MAPS and isinstance(value, dict):
            value = {name: without_dialect(inner) for name, inner in value.items()}
        schema[key] = without_dialect(value) if key in _HOLDERS else value
    _from_gemini(schema)
    _from_older_drafts(schema)
    return _allowing_null(schema) if schema.get("nullable") is True else schema


def subschemas(schema: Any) -> list[dict[str, Any]]:
    """A schema and every schema inside it. Defaults and examples are data, and are passed over."""
    if isinstance(schema, list):
        return [inner for one in schema for inner in subschemas(one)]
    if not isinstance(schema, dict):
        return []
    held = [value for key, value in schema.items() if key in _HOLDERS]
    held += [[*v.values()] for k, v in schema.items() if k in _MAPS and isinstance(v, dict)]
    return [schema, *subschemas(held)]


def _from_gemini(schema: dict[str, Any]) -> None:
    """Protobuf's JSON has enums in capitals, and 64-bit integers as text."""
    kind = schema.get("type")
    if kind == "TYPE_UNSPECIFIED":
        del schema["type"]
    elif isinstance(kind, str) and kind.isupper():
        schema["type"] = kind.lower()
    for key in _COUNTS:
        if isinstance(schema.get(key), str) and schema[key].isdecimal():
            schema[key] = int(schema[key])
    if schema.get("type") in ("integer", "number") and isinstance(schema.get("enum"), list):
        with suppress(ValueError):
            schema["enum"] = [json.loads(v) if isinstance(v, str) else v for v in schema["enum"]]
    if isinstance(schema.get("$ref"), str):
        schema["$ref"] = re.sub("^#/defs/", "#/$defs/", schema["$ref"])


def _from_older_drafts(schema: dict[str, Any]) -> None:
    if isinstance(schema.get("items"), list):
        if items := schema.pop("items"):
            schema["prefixItems"] = items
        if "additionalItems" in schema:
            schema["items"] = schema.pop("additionalItems")
    if isinstance(schema.get("$ref"), str):
        schema["$ref"] = re.sub(r"(?<!/properties)/items(?=/\d+\b)", "/prefixItems", schema["$ref"])
    if isinstance(schema.get("$id"), str) and re.fullmatch(r"#[^/]+", schema["$id"]):
        schema["$anchor"] = schema.pop("$id")[1:]
    elif isinstance(schema.get("$id"), str) and schema["$id"].startswith("#/"):
        del schema["$id"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        for name, needed in schema.pop("dependencies").items():
            keyword = "dependentRequired" if isinstance(needed, list) else "dependentSchemas"
            schema[keyword] = {**schema.get(keyword, {}), name: needed}


def _allowing_null(schema: dict[str, Any]) -> dict[str, Any]:
    del schema["nullable"]
    if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "const"}:
        outer = {key: schema.pop(key) for key in _OUTER_KEYWORDS if key in schema}
        return outer | {"anyOf": [schema, {"type": "null"}]}
    kinds = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type")
    if isinstance(kinds, list) and "null" not in kinds:
        schema["type"] = [*kinds, "null"]
    if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema
