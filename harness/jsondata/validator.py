"""The `jsonschema` validator, mended where Python's patterns and floats are not JSON Schema's."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema.validators import extend
from regress import Regex, RegressError

_Errors = Iterator[ValidationError]
_STOCK = Draft202012Validator.VALIDATORS


def matches(pattern: str, text: str) -> bool:
    """Whether a schema's pattern is found in the text. Raises RegressError if it is no pattern."""
    # Rust takes no lone surrogate.
    return _finder(pattern)(text.encode("utf-8", "replace").decode()) is not None


@lru_cache(maxsize=4096)
def _finder(pattern: str) -> Callable[[str], object]:
    """Patterns are ECMAScript's, but Python's tools write their own, with `(?P<name>` or `\\Z`."""
    with suppress(RegressError):
        return Regex(pattern, "u").find
    import regex

    with suppress(regex.error):
        return regex.compile(pattern).search
    # Last, because without its Unicode flag ECMAScript reads an unknown escape as the letter.
    return Regex(pattern).find


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> _Errors:
    if isinstance(value, str) and not matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, patterns: Any, value: Any, schema: Any) -> _Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, inner in patterns.items():
            if matches(pattern, name):
                yield from validator.descend(value[name], inner, path=name, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Any) -> _Errors:
    if isinstance(value, dict) and (patterns := schema.get("patternProperties")):
        matched = {name: True for name in value if any(matches(one, name) for one in patterns)}
        schema = {"properties": schema.get("properties", {}) | matched}
    yield from _STOCK["additionalProperties"](validator, allowed, value, schema)


def _multiple_of(validator: Any, step: float, value: Any, schema: Any) -> _Errors:
    """By the decimal digits that were written: in binary, 19.99 is no multiple of 0.01."""
    if not validator.is_type(value, "number"):
        return
    is_finite = isinstance(value, int) or math.isfinite(value)
    if not is_finite or Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


SchemaValidator = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
        "multipleOf": _multiple_of,
    },
)

_formats = FormatChecker(())


@_formats.checks("regex", raises=(RegressError, UnicodeError))
def _is_pattern(pattern: object) -> bool:
    return not isinstance(pattern, str) or bool(_finder(pattern))


def check_schema(schema: dict[str, Any]) -> None:
    """Raises jsonschema's SchemaError where this is not a schema of draft 2020-12."""
    Draft202012Validator.check_schema(schema, format_checker=_formats)
