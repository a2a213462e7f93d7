"""JSON Schema: whether a value fits a schema, and whether the schema itself is valid."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harness.core.errors import MockError, did_you_mean
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Tool
from harness.core.text import clip, join_names
from harness.jsondata.dialects import subschemas, without_dialect

if TYPE_CHECKING:
    from jsonschema.protocols import Validator


Schema = dict[str, Any]


def call_error(tools: Sequence[Tool], name: str, params: Any) -> str | None:
    """What a real tool would say against this call, or None where it is valid.

    Raises MockError where the schema itself is broken, which is not the model's doing.
    """
    tool = next((tool for tool in tools if tool.name == name), None)
    if tool is None:
        return f"Unknown tool {name}. {did_you_mean(name, (tool.name for tool in tools))}"
    if not isinstance(params, dict):
        return f"Invalid arguments for {name}: expected a JSON object."
    if _plainly_fits(tool.input_schema, params):
        return None
    try:
        errors = list(_validator(json.dumps(tool.input_schema)).iter_errors(params))
    except Exception as error:  # jsonschema has no common class for a bad $ref, type or pattern.
        raise MockError(f"the input_schema of {name} cannot be applied: {error}") from error
    details = [
        (f"{'.'.join(map(str, one.absolute_path))}: " if one.absolute_path else "")
        + clip(one.message, 300)
        for one in errors[:5]
    ]
    return f"Invalid arguments for {name}: {'; '.join(details)}" if details else None


def faulty_paths(schema: Schema, params: Any) -> list[str]:
    """The dotted paths of the values that break a sound schema, or that it misses."""
    paths: list[list[Any]] = []
    for error in _validator(json.dumps(schema)).iter_errors(params):
        at = list(error.absolute_path)
        value: Any = error.instance
        own: Any = error.schema
        if error.validator == "required":
            paths += [[*at, key] for key in own["required"] if key not in value]
        elif error.validator == "additionalProperties" and "patternProperties" not in own:
            paths += [[*at, key] for key in value if key not in own.get("properties", {})]
        # Of an object that fits no branch, most values may still be right.
        elif error.validator == "type" or not isinstance(value, dict):
            paths.append(at)
    return list(dict.fromkeys(".".join(map(str, path)) for path in paths if path))


_TYPE_NAMES: dict[type, tuple[str, ...]] = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    int: ("integer", "number"),
    float: ("number",),
    bool: ("boolean",),
    type(None): ("null",),
}
_ANNOTATIONS = frozenset(("description", "title", "format", "default", "examples"))


def _plainly_fits(schema: Any, value: Any) -> bool:
    """True for a value that meets the everyday keywords. False means only: look closer.

    Grading validates every call, and jsonschema takes longer to import than most runs to grade.
    """
    if not isinstance(schema, dict):
        return schema is True
    try:
        for keyword in schema:
            if keyword not in _ANNOTATIONS and not _plainly_meets(schema, keyword, value):
                return False
    except (TypeError, AttributeError, KeyError):
        return False
    return True


def _plainly_meets(schema: Schema, keyword: str, value: Any) -> bool:
    wanted = schema[keyword]
    match keyword:
        case "type":
            names = _TYPE_NAMES[type(value)]
            return wanted in names or (
                isinstance(wanted, list) and not set(names).isdisjoint(wanted)
            )
        case "properties":
            return all(_plainly_fits(wanted.get(name, True), one) for name, one in value.items())
        case "required":
            return (
                isinstance(value, dict) and isinstance(wanted, list) and value.keys() >= {*wanted}
            )
        case "additionalProperties":
            return wanted is True or value.keys() <= schema["properties"].keys()
        case "items":
            return isinstance(value, list) and all(_plainly_fits(wanted, one) for one in value)
        case "enum":
            return isinstance(value, str) and isinstance(wanted, list) and value in wanted
        case "anyOf":
            return any(_plainly_fits(option, value) for option in wanted)
        case "minimum" | "minLength" | "minItems":
            return bool((value if keyword == "minimum" else len(value)) >= wanted)
        case "maximum" | "maxLength" | "maxItems":
            return bool((value if keyword == "maximum" else len(value)) <= wanted)
    return False


@lru_cache(maxsize=4096)
def _validator(schema_json: str) -> "Validator":
    from referencing import Registry

    from harness.jsondata.validator import SchemaValidator

    schema = without_dialect(json.loads(schema_json))
    # Given a registry, jsonschema never fetches a remote $ref.
    validator: Validator = SchemaValidator(schema, registry=Registry())
    return validator


TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_PLAIN_KEYWORDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("description", "title", "format"), (str,)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), (int, float)),
    **dict.fromkeys(("enum", "examples"), (list,)),
}
_INTO_DEFS = lazy_regex(r"#/\$defs/([\w.-]+)")
_SIZE_KEYWORDS = ("minLength", "maxLength", "minItems", "maxItems")


def schema_error(schema: dict[str, Any]) -> str | None:
    """Why this is not a valid JSON Schema, or None where it is one."""
    # The full check takes milliseconds a schema, which a thousand cases would feel.
    if _is_plainly_valid(schema):
        return None
    if not isinstance(schema.get("$schema", ""), str):
        return "$schema is not text"
    # The tools of one API share their definitions, so each is checked by itself, and once.
    parts: dict[tuple[str, ...], Any] = {(): schema}
    if isinstance(definitions := schema.get("$defs"), dict):
        parts = {(): schema | {"$defs": {}}} | {("$defs", n): d for n, d in definitions.items()}
    references: dict[str, None] = {}
    for start, part in parts.items():
        fault, found = _checked(json.dumps(part))
        if fault:
            return f"{'.'.join((*start, *fault[0]))}{fault[1]}"
        references |= dict.fromkeys(found)
    if unusual := [one for one in references if _definition(schema, one) is None]:
        schema = without_dialect(schema)
    for reference in unusual:
        if resolve_ref(schema, reference) is None:
            return f"the $ref {reference} leads to nothing inside this schema"
    return None


@lru_cache(maxsize=2**15)
def _checked(schema_json: str) -> tuple[tuple[list[str], str] | None, list[str]]:
    """The place and the words of a schema's fault if it has one, and else its references."""
    schema = without_dialect(json.loads(schema_json))
    if not _is_plainly_valid(schema, may_refer=True):
        from jsonschema import SchemaError

        from harness.jsondata.validator import check_schema

        try:
            check_schema(schema)
        except SchemaError as error:
            place, what = list(map(str, error.absolute_path)), f": {clip(error.message, 200)}"
            if place[-1:] == ["type"] and isinstance(error.instance, str):
                what = f" is {error.instance}, which is not one of {', '.join(TYPES)}"
            return (place, what), []
    return None, [inner["$ref"] for inner in subschemas(schema) if "$ref" in inner]


def _is_plainly_valid(schema: Any, may_refer: bool = False) -> bool:
    """True for the everyday keywords, rightly used. False means only: look closer."""
    if not isinstance(schema, dict):
        return isinstance(schema, bool)
    return all(_is_plain_keyword(keyword, value, may_refer) for keyword, value in schema.items())


def _is_plain_keyword(keyword: str, value: Any, may_refer: bool) -> bool:
    match keyword:
        case "type":
            return value in TYPES or (_is_name_list(value) and {*TYPES} >= {*value} > set())
        case "properties" | "$defs" if isinstance(value, dict):
            return all(_is_plainly_valid(one, may_refer) for one in value.values())
        case "items" | "additionalProperties":
            return _is_plainly_valid(value, may_refer)
        case "anyOf" | "allOf" if isinstance(value, list):
            return bool(value) and all(_is_plainly_valid(one, may_refer) for one in value)
        case "$ref":
            return may_refer and isinstance(value, str)
        case "required":
            return _is_name_list(value)
        case "default" | "const" | "optional" | "nullable" | "example":
            return True
    if keyword in _SIZE_KEYWORDS:
        return type(value) is int and value >= 0
    return type(value) in _PLAIN_KEYWORDS.get(keyword, ())


def _is_name_list(value: Any) -> bool:
    is_names = isinstance(value, list) and all(isinstance(name, str) for name in value)
    return is_names and len(set(value)) == len(value)


def api_refusals(tool: Tool) -> Iterator[tuple[str, str]]:
    """What Anthropic's API refuses in a tool whose schema is valid, each with its mend."""
    if not re.fullmatch("[a-zA-Z0-9_-]{1,64}", tool.name):
        yield "the APIs refuse this name.", "Use 1 to 64 characters from a-z, A-Z, 0-9, _ and -."
    if branches := [key for key in ("anyOf", "oneOf", "allOf") if key in tool.input_schema]:
        yield (
            f"Anthropic's API refuses {branches[0]} at the top of an input_schema.",
            "List every parameter under properties, and put the rule in the description.",
        )
    names = tool.input_schema.get("properties") or ()
    if refused := [name for name in names if not re.fullmatch("[a-zA-Z0-9_.-]{1,64}", name)]:
        yield (
            f"Anthropic's API refuses a parameter named {join_names(refused)}.",
            "Use 1 to 64 characters from a-z, A-Z, 0-9, _, . and -.",
        )


def resolve_ref(root: Schema, reference: Any) -> Any:
    """The part of `root` that a `$ref` names, or None. Nothing is ever fetched."""
    if (definition := _definition(root, reference)) is not None:
        return definition
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    try:
        resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
        return resolver.lookup(reference).contents
    except (Unresolvable, ValueError, TypeError, AttributeError):
        return None


def _definition(root: Schema, reference: Any) -> Any:
    """The usual reference, which a large API has too many of to build a registry for each."""
    found = isinstance(reference, str) and _INTO_DEFS.fullmatch(reference)
    definitions = root.get("$defs")
    return definitions.get(found[1]) if found and isinstance(definitions, dict) else None
