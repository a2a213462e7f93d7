"""An answer made up to fit a tool's output_schema: plausible, and the same on every run."""

import json
import math
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from harness.core.errors import MockError
from harness.core.lazy_regex import lazy_regex
from harness.core.suite import Tool
from harness.jsondata.dialects import without_dialect
from harness.jsondata.schema import Schema, call_error, resolve_ref
from harness.mocking.fake_values import FakeValues
from harness.mocking.records import LIMITS, noun_of, words_of

# Dates gather here where the suite has no clock.
_NO_CLOCK = datetime(2026, 1, 1, 9, tzinfo=UTC)
# Past this depth only what is required is made, which ends a recursive schema.
_FULL_DEPTH = 4
_MAX_DEPTH = 30
_MAX_VALUES = 10_000
_USUALLY_FALSE = lazy_regex(
    "error|fail|more|deleted|cancel|expired|blocked|archived|disabled|locked|truncated|incomplete"
)
_COUNT = lazy_regex("count|total_(count|results|items)")


def fake_answer(
    schema: Schema,
    tool: str,
    params: dict[str, Any],
    now: datetime | None,
    new_id: Callable[[str], str],
) -> Any:
    """A made-up answer to a call. Raises MockError rather than give one that does not fit."""
    schema = without_dialect(schema)
    fake = FakeValues(json.dumps([tool, params], sort_keys=True), now or _NO_CLOCK, new_id)
    answer = _Generator(schema, tool, params, fake).make(schema, "", noun_of(tool), 0)
    if error := _mismatch(answer, schema, schema):
        raise _cannot_generate(error.partition(": ")[2])
    return answer


def _cannot_generate(reason: str) -> MockError:
    return MockError(
        f"no answer could be made up to fit its output_schema ({reason}). "
        "Give that field `examples`, or give the tool a `returns` rule."
    )


def _mismatch(value: Any, schema: Schema, root: Schema) -> str | None:
    """call_error takes objects only, so the value is wrapped in one."""
    definitions = {key: root[key] for key in ("$defs", "definitions") if key in root}
    wrapper = {"properties": {"answer": definitions | schema | {"$id": "answer"}}}
    return call_error([Tool(name="tool", input_schema=wrapper)], "tool", {"answer": value})


class _Generator:
    def __init__(self, root: Schema, tool: str, params: dict[str, Any], fake: FakeValues) -> None:
        self._root = root
        self._params = params
        is_search = not {"list", "search", "find"}.isdisjoint(words_of(tool))
        # What a search finds fits what it asked for.
        self._filters = {k: v for k, v in params.items() if is_search and k not in ("id", "name")}
        self._fake = fake
        self._random = fake.random
        self._values_left = _MAX_VALUES

    def make(self, written: Any, field: str, owner: str, depth: int) -> Any:
        """A value for the `field` of an `owner`, such as the name of a customer."""
        self._values_left -= 1
        if depth > _MAX_DEPTH or self._values_left < 0:
            raise _cannot_generate("it asks for too much")
        schema = self._flattened(written, depth)
        if "const" in schema:
            return schema["const"]
        # OpenAPI's tools do not check an example, and some do not fit their own field.
        if "example" in schema and not _mismatch(schema["example"], schema, self._root):
            return schema["example"]
        if choices := schema.get("examples") or schema.get("enum"):
            # An API lists its usual outcome first, and a random "failed" would derail the model.
            return choices[0] if depth <= 1 else self._random.choice(choices)
        if schema.get("default") is not None:
            return schema["default"]
        match _type_of(schema):
            case "object":
                return self._object(schema, _owner_of(field, owner), depth)
            case "array":
                return self._array(schema, field, owner, depth)
            case "integer" | "number" as kind:
                return self._number(schema, field, is_whole=kind == "integer")
            case "boolean":
                return not _USUALLY_FALSE.search(field.lower())
            case "null":
                return None
        return self._fake.text(schema, field, owner)

    def _flattened(self, written: Any, depth: int) -> Schema:
        """One plain schema: references followed, allOf merged, and a branch of anyOf chosen."""
        schema: Schema = dict(written) if isinstance(written, dict) else {}
        if depth > _MAX_DEPTH:
            raise _cannot_generate("it refers to itself without end")
        parts = list(schema.pop("allOf", ()))
        if "$ref" in schema:
            parts.append(resolve_ref(self._root, schema.pop("$ref")))
        if branches := schema.pop("anyOf", None) or schema.pop("oneOf", None):
            nulls = [branch for branch in branches if branch == {"type": "null"}]
            others = [branch for branch in branches if branch not in nulls]
            parts.append((nulls + others if depth > _FULL_DEPTH else others + nulls)[0])
        for part in (self._flattened(part, depth + 1) for part in parts):
            properties = part.get("properties", {}) | schema.get("properties", {})
            required = [*part.get("required", ()), *schema.get("required", ())]
            schema = part | schema
            if properties:
                schema |= {"properties": properties, "required": required}
        return schema

    def _object(self, schema: Schema, owner: str, depth: int) -> dict[str, Any]:
        required = schema.get("required", ())
        properties = schema.get("properties", {})
        record: dict[str, Any] = {}
        self._fake.next_record()
        for name, inner in (properties | {n: {} for n in required if n not in properties}).items():
            given = self._params.get(name, self._params.get(f"{owner}_{name}"))
            given = given if depth == 0 else self._filters.get(name) if depth <= 2 else None
            if given is not None and not _mismatch(given, inner, self._root):
                record[name] = given
            elif name in required or (depth < _FULL_DEPTH and not name.startswith("error")):
                record[name] = self.make(inner, name, owner, depth + 1)
        lists = [value for value in record.values() if isinstance(value, list)]
        for name in record:
            is_count = _COUNT.fullmatch("_".join(words_of(name))) and type(record[name]) is int
            if is_count and len(lists) == 1 and depth == 0:
                fits = not _mismatch(len(lists[0]), properties.get(name, {}), self._root)
                record[name] = len(lists[0]) if fits else record[name]
        return record

    def _array(self, schema: Schema, field: str, owner: str, depth: int) -> list[Any]:
        if "prefixItems" in schema:
            return [self.make(item, field, owner, depth + 1) for item in schema["prefixItems"]]
        usual = 0 if depth >= _FULL_DEPTH or field.startswith("error") else 3
        limits = (self._params.get(name) for name in LIMITS if depth <= 1)
        usual = min([usual, *(limit for limit in limits if type(limit) is int)])
        count = max(schema.get("minItems", 0), min(usual, schema.get("maxItems", usual)))
        inner = self._flattened(schema.get("items", {}), depth)
        if "enum" in inner and count <= len(inner["enum"]):
            return self._random.sample(inner["enum"], count)
        items = [self.make(inner, field, owner, depth + 1) for _ in range(count)]
        is_unique = schema.get("uniqueItems")
        return [item for n, item in enumerate(items) if not is_unique or item not in items[:n]]

    def _number(self, schema: Schema, field: str, *, is_whole: bool) -> float:
        step = schema.get("multipleOf") or (1 if is_whole else 0.01)
        low, high = (bound / step for bound in self._fake.usual_range(field, is_whole))
        least, most = -math.inf, math.inf
        if "minimum" in schema:
            least = math.ceil(schema["minimum"] / step)
        if "exclusiveMinimum" in schema:
            least = max(least, math.floor(schema["exclusiveMinimum"] / step) + 1)
        if "maximum" in schema:
            most = math.floor(schema["maximum"] / step)
        if "exclusiveMaximum" in schema:
            most = min(most, math.ceil(schema["exclusiveMaximum"] / step) - 1)
        steps = min(max(round(self._random.uniform(low, high)), least), most)
        if least > -math.inf and most < math.inf and steps in (least, most):
            steps = round(self._random.uniform(least, most))
        return int(steps * step) if is_whole else round(float(steps * step), 10)


def _owner_of(field: str, outer: str) -> str:
    """What the object in a field is. The `results` of list_orders are orders."""
    noun = noun_of(field) if field else outer
    is_wrapper = noun in ("result", "data", "record", "entry", "value", "node")
    return outer if is_wrapper or (noun == "item" and outer not in ("order", "cart")) else noun


def _type_of(schema: Schema) -> str:
    kinds = schema.get("type") or ()
    if isinstance(kinds, str):
        return kinds
    if kinds:
        return str(next((kind for kind in kinds if kind != "null"), "null"))
    return "object" if "properties" in schema else "array" if "items" in schema else "string"
