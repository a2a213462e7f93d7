"""What a JSON Schema says about the place that a path names."""

from typing import Any, NamedTuple

from harness.core.errors import HarnessError, did_you_mean, nearest
from harness.jsondata.paths import FieldPath, dotted, is_index
from harness.jsondata.schema import TYPES, Schema, resolve_ref

_BRANCHES = ("anyOf", "oneOf", "allOf")
_EXTRA_FIELDS = ("additionalProperties", "patternProperties", "unevaluatedProperties")
_CONSTRAINTS = ("type", "enum", "const", "properties", "items", "prefixItems")


class UnknownFieldError(HarnessError):
    """A path that the schema does not list."""

    def __init__(self, what: str, mend: str, is_certain: bool) -> None:
        super().__init__(what, mend=mend)
        # Otherwise it may be meant: a model can send more than an open schema lists.
        self.is_certain = is_certain


class SchemaView(NamedTuple):
    """The schemas that a value may fit. With none, nothing is known of it."""

    root: Schema
    options: list[Schema]

    @staticmethod
    def of(schema: Schema | None) -> "SchemaView":
        return SchemaView(schema or {}, [])._holding([schema])

    @property
    def enum(self) -> list[Any] | None:
        """The only values allowed, where the schema lists them."""
        lists = [_listed(option) for option in self.options]
        if any(listed is None for listed in lists) or lists in ([], [[None]]):
            return None
        return [value for listed in lists for value in listed or []]

    @property
    def types(self) -> set[str]:
        """Empty where any type may do."""
        named = [option.get("type") for option in self.options]
        names = {str(name) for one in named for name in (one if isinstance(one, list) else [one])}
        is_known = names.issubset(TYPES)
        return {name.replace("integer", "number") for name in names} if is_known else set()

    @property
    def fields(self) -> dict[str, list[Any]]:
        fields: dict[str, list[Any]] = {}
        for option in self.options:
            if isinstance(option.get("properties"), dict):
                for name, schema in option["properties"].items():
                    fields.setdefault(name, []).append(schema)
        return fields

    @property
    def elements(self) -> "SchemaView":
        lists = [option for option in self.options if option.get("type") != "null"]
        return self._holding([None if "prefixItems" in one else one.get("items") for one in lists])

    def at(self, path: FieldPath, owner: str, start: int = 0) -> "SchemaView":
        """Raises UnknownFieldError where the schema has no such place."""
        if start == len(path) or not self.options:
            return self
        fields, part, types = self.fields, path[start], self.types
        for end in range(start + 1, len(path) + 1):
            if (key := dotted(path[start:end])) in fields:
                return self._holding(fields[key]).at(path, owner, end)
        if (part == "*" or is_index(part)) and ("array" in types or not (types or fields)):
            return self.elements.at(path, owner, start + 1)
        is_listed = any("properties" in option for option in self.options)
        is_open = any(
            option.get(key) not in (None, False) for option in self.options for key in _EXTRA_FIELDS
        )
        if is_open or (not is_listed and ("object" in types or not types)):
            return SchemaView(self.root, [])
        parent = dotted(path[:start])
        if is_listed:
            mend = did_you_mean(part, fields)
        elif "array" in types:
            mend = f"{parent} is a list. Did you mean {parent}.*.{dotted(path[start:])}?"
        else:
            mend = f"{parent} is of type {' or '.join(sorted(types))}, which has no parts."
        is_closed = all(option.get("additionalProperties") is False for option in self.options)
        is_certain = not is_listed or is_closed or nearest(part, fields) is not None
        what = f"{owner} has no field {dotted(path[: start + 1])}."
        raise UnknownFieldError(what, mend, is_certain)

    def _holding(self, schemas: list[Any]) -> "SchemaView":
        """These schemas, with their references followed and their branches listed."""
        options, seen, waiting = [], set(), list(schemas)
        while waiting:
            schema = waiting.pop()
            if not isinstance(schema, dict):
                return SchemaView(self.root, [])
            if id(schema) in seen:
                continue
            seen.add(id(schema))
            branches = [one for key in _BRANCHES for one in _as_list(schema.get(key))]
            branches += [schema[key] for key in ("then", "else") if key in schema]
            if "$ref" in schema:
                branches.append(resolve_ref(self.root, schema["$ref"]))
            if not branches or any(key in schema for key in _CONSTRAINTS):
                options.append(schema)
            waiting += branches
        return SchemaView(self.root, options)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _listed(schema: Schema) -> list[Any] | None:
    if "const" in schema or schema.get("type") == "null":
        return [schema.get("const")]
    return _as_list(schema.get("enum")) or None
