"""Each operation of an OpenAPI 3 or Swagger 2 document as a tool."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from harness.core.errors import HarnessError
from harness.core.files import digest, to_json
from harness.core.suite import Tool
from harness.core.text import unused_name
from harness.documents.locations import Location, quote_value
from harness.jsondata.dialects import subschemas, without_dialect
from harness.jsondata.schema import Schema
from harness.suites.context import LoadContext

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_READ_ONLY = ("get", "head", "options", "query")
# The client sends these, and not the model.
_OWN_HEADERS = ("accept", "content-type", "authorization")
_NOT_FOR_MODELS = ("xml", "externalDocs", "discriminator", "$id", "id", "$defs", "definitions")
_NOT_OF_THE_SCHEMA = ("name", "in", "required", "collectionFormat", "allowEmptyValue")
# In some APIs nearly every schema leads to every other. These bound what one tool takes along.
MAX_DEFINITIONS_SIZE = 100_000
_ANSWER_DEPTH = 3
_ANSWER_KEYWORDS = ("format", "minimum", "maximum")
# Characters that are kept, for made-up text to go by.
_ANSWER_DESCRIPTION = 200
_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    dict: "object",
    list: "array",
}


def is_openapi(raw: object) -> bool:
    """Whether a document is meant as one, even if it is not a good one."""
    return isinstance(raw, dict) and bool(raw.keys() & {"openapi", "swagger", "paths"})


def openapi_tools(
    raw: Any, at: Location, context: LoadContext
) -> Mapping[str, tuple[Tool, Location]]:
    """Each operation's tool by name, with the place that defines it."""
    version = str(raw.get("openapi") or raw.get("swagger"))
    if not re.match(r"[23](\.|$)", version):
        mend = 'It needs a version such as "openapi": "3.1.0" or "swagger": "2.0".'
        raise at.error("this is not an OpenAPI 3 or Swagger 2 document.", mend)
    tools = _Tools(dict(_Reader(context).operations(_Node(raw, at))))
    if not tools:
        raise at.error("the OpenAPI document has no operations.", "List them under paths.")
    return tools


class _Tools(Mapping[str, tuple[Tool, Location]]):
    """Each is made when it is asked for, since a suite takes only a few of a large API's."""

    def __init__(self, makers: dict[str, Callable[[], tuple[Tool, Location]]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> tuple[Tool, Location]:
        return self._makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class _Node(NamedTuple):
    """A value with its place, which is what a relative $ref starts from."""

    value: Any
    at: Location

    def get(self, key: str) -> Any:
        return self.value.get(key) if isinstance(self.value, dict) else None

    def child(self, key: str) -> "_Node":
        return _Node(self.get(key), self.at.at(key))

    def members(self) -> "dict[str, _Node]":
        if not isinstance(self.value, dict | None):
            raise self.at.error(f"expected an object, not {quote_value(self.value)}.")
        return {key: self.child(key) for key in self.value or ()}

    def each(self) -> "list[_Node]":
        return [_Node(*pair) for pair in self.at.each(self.value)]


class _Converted(NamedTuple):
    schema: Any
    size: int
    # The names of the definitions that it refers to.
    needs: list[str]


class _Reader:
    def __init__(self, context: LoadContext) -> None:
        self._context = context
        self._targets: dict[tuple[Path, str], _Node] = {}
        self._names: dict[Location, str] = {}
        self._definitions: dict[str, _Node] = {}
        self._converted: dict[str, _Converted] = {}
        self._shapes: dict[tuple[Location, int], Schema] = {}

    def operations(
        self, document: _Node
    ) -> Iterator[tuple[str, Callable[[], tuple[Tool, Location]]]]:
        """Each tool's name, and what makes the tool."""
        taken: set[str] = set()
        for path, written in document.child("paths").members().items():
            item = {} if path.startswith("x-") else self._followed(written).members()
            for method in (key for key in item if key in _METHODS):
                operation = self._followed(item[method])
                name = _safe_name(str(operation.get("operationId") or ""), "-")
                name = unused_name(name or _safe_name(f"{method} {path}", "-"), taken)
                taken.add(name)
                shared = item.get("parameters")
                yield name, cache(partial(self._tool, name, method, path, operation, shared))

    def _tool(
        self, name: str, method: str, path: str, operation: _Node, shared: _Node | None
    ) -> tuple[Tool, Location]:
        texts = (str(operation.get(key) or "").strip() for key in ("summary", "description"))
        tool = Tool(
            name=name,
            description="\n\n".join(dict.fromkeys(filter(None, texts)))
            or f"{method.upper()} {path}",
            input_schema=self._input(operation, shared.each() if shared else []),
            output_schema=self._output(operation),
            read_only=method in _READ_ONLY,
        )
        return tool, operation.at

    def _target(self, reference: str, at: Location) -> _Node:
        if (key := (at.source.path, reference)) not in self._targets:
            file, _, pointer = map(unquote, reference.partition("#"))
            if "://" in file:
                mend = "Nothing is fetched: save that file, and give its path."
                raise at.error(f"the $ref {reference} is an address.", mend)
            value, found = self._context.document(at.file(file) if file else at.source.path)
            try:
                for part in pointer.split("/")[1:] if pointer[:1] in "/" else ("",):
                    step = (
                        int(part)
                        if isinstance(value, list)
                        else part.replace("~1", "/").replace("~0", "~")
                    )
                    value, found = value[step], found.at(step)
            except (LookupError, TypeError, ValueError):
                raise at.error(f"the $ref {reference} leads to nothing.") from None
            self._targets[key] = _Node(value, found)
        return self._targets[key]

    def _followed(self, node: _Node) -> _Node:
        seen = set()
        while isinstance(reference := node.get("$ref"), str):
            if node.at in seen:
                raise node.at.error(f"the $ref {reference} leads back to itself.")
            seen.add(node.at)
            node = self._target(reference, node.at)
        return node

    def _input(self, operation: _Node, shared: list[_Node]) -> Schema:
        """One object: the parameters, with the body's fields beside them where they can be."""
        written = map(self._followed, [*shared, *operation.child("parameters").each()])
        fields: dict[str, _Node] = {}
        required = []
        body = self._followed(operation.child("requestBody"))
        for (name, place), one in {(str(p.get("name")), p.get("in")): p for p in written}.items():
            if not (one.get("name") and place):
                raise one.at.error("a parameter needs `name` and `in`.")
            if place == "body":
                body = one
            elif place != "cookie" and not (place == "header" and name.lower() in _OWN_HEADERS):
                name = unused_name(_safe_name(name, ".-") or "parameter", fields)
                fields[name] = self._parameter(one)
                required += [name] if place == "path" or one.get("required") is True else []
        if (schema := _media(body).child("schema")).value is not None:
            own, needed = self._fields(schema, set()) or ({}, [])
            is_flat = own and all(n not in fields and n == _safe_name(n, ".-") for n in own)
            if is_flat and (body.get("required") or not needed or not required):
                fields |= {n: one for n, one in own.items() if not self._is_read_only(one)}
                required += [name for name in needed if name in own and name in fields]
            else:
                fields[name := unused_name("body", fields)] = schema
                required += [name] if body.get("required") else []
        converted = {name: self._convert(node) for name, node in fields.items()}
        whole = {
            "properties": {name: one.schema for name, one in converted.items()},
            "required": list(dict.fromkeys(required)),
            "$defs": self._reached([name for one in converted.values() for name in one.needs]),
        }
        return {"type": "object"} | {key: value for key, value in whole.items() if value}

    def _parameter(self, parameter: _Node) -> _Node:
        schema = _media(parameter).child("schema")
        if schema.value is None:
            # Swagger 2 has the schema's keywords on the parameter itself.
            own = parameter.value.keys() - _NOT_OF_THE_SCHEMA if parameter.get("type") else ()
            schema = _Node({k: v for k, v in parameter.value.items() if k in own}, parameter.at)
        elif schema.get("$ref") and self._followed(schema).get("type") not in ("object", None):
            schema = self._followed(schema)
        if isinstance(schema.value, dict) and (description := parameter.get("description")):
            return _Node(schema.value | {"description": description}, schema.at)
        return schema

    def _fields(
        self, node: _Node, seen: set[Location]
    ) -> tuple[dict[str, _Node], list[str]] | None:
        """An object's properties and required names. None where those do not say it all."""
        node = self._followed(node)
        if node.at in seen or any(map(node.get, ("oneOf", "anyOf", "additionalProperties"))):
            return None
        fields, required = self._properties(node), _required(node.value)
        for part in node.child("allOf").each():
            if (inner := self._fields(part, seen | {node.at})) is None:
                return None
            fields, required = inner[0] | fields, inner[1] + required
        return fields, required

    def _properties(self, node: _Node) -> dict[str, _Node]:
        return self._followed(node.child("properties")).members()

    def _is_read_only(self, node: _Node) -> bool:
        return node.get("readOnly") is True or self._followed(node).get("readOnly") is True

    def _convert(self, node: _Node) -> _Converted:
        """As JSON Schema for a request, with each $ref leading into $defs."""
        schema, needs = without_dialect(node.value if node.value is not None else {}), []
        for part in subschemas(schema):
            for key in [key for key in part if key in _NOT_FOR_MODELS or key.startswith("x-")]:
                del part[key]
            if isinstance(shared := _Node(part, node.at).child("properties").get("$ref"), str):
                # No version allows a $ref in place of the properties, but bundlers do.
                start = shared if "#" in shared else f"{shared}#"
                names = self._target(shared, node.at).members()
                part["properties"] = {name: {"$ref": f"{start}/{name}"} for name in names}
        for part in subschemas(schema):
            if part.get("type") == "file":
                part["type"] = "string"
            if "oneOf" in part and "anyOf" not in part:
                # APIs write oneOf for branches that overlap, and tell them apart by a field.
                part["anyOf"] = part.pop("oneOf")
            if not isinstance(part.get("examples", []), list):
                del part["examples"]
            required = _required(part)
            part.pop("required", None)
            properties = part.get("properties")
            for name in list(properties) if isinstance(properties, dict) else ():
                if self._is_read_only(_Node(part["properties"][name], node.at)):
                    del part["properties"][name]
                    required = [other for other in required if other != name]
            part |= {"required": required} if required else {}
        for part in subschemas(schema):
            if isinstance(part.get("$ref"), str):
                needs.append(self._name_of(self._target(part["$ref"], node.at)))
                part["$ref"] = f"#/$defs/{needs[-1]}"
        return _Converted(schema, len(to_json(schema)), needs)

    def _name_of(self, target: _Node) -> str:
        if target.at not in self._names:
            last = target.at.place[-1] if target.at.place else target.at.source.path.stem
            name = unused_name(_safe_name(str(last), ".-") or "schema", self._definitions)
            self._names[target.at], self._definitions[name] = name, target
        return self._names[target.at]

    def _reached(self, names: list[str]) -> dict[str, Any]:
        """The definitions that these lead to, nearest first. Past the limit, they are empty."""
        found: dict[str, Any] = {}
        queue, size = deque(names), 0
        while queue:
            if (name := queue.popleft()) in found:
                continue
            if size > MAX_DEFINITIONS_SIZE:
                found[name] = {}
                continue
            if name not in self._converted:
                self._converted[name] = self._convert(self._definitions[name])
            found[name], own_size, needs = self._converted[name]
            size += own_size
            queue += needs
        return found

    def _output(self, operation: _Node) -> Schema | None:
        """The shape of the first successful answer: from its example, or else from its schema."""
        responses = operation.child("responses").members()
        codes = sorted(code for code in responses if code.startswith("2"))
        if not (codes := codes or [code for code in responses if code == "default"]):
            return None
        try:
            media = _media(self._followed(responses[codes[0]]))
            examples = [media.get("example")]
            for name, one in media.child("examples").members().items():
                # Swagger 2 has them by media type, and with no wrapper.
                examples.append(one.value if "/" in name else self._followed(one).get("value"))
            schema = media.child("schema")
            examples += [schema.get("example"), self._followed(schema).get("example")]
            if (example := next((one for one in examples if one is not None), None)) is not None:
                return _like(example)
            return None if schema.value is None else self._shape(schema, 0) or None
        except HarnessError:
            # The model never sees this schema, so a fault in it need not cost the tool.
            return None

    def _shape(self, written: _Node, depth: int) -> Schema:
        """A small schema with no $ref, which holds only what can always be made up."""
        node = self._followed(written)
        if (key := (node.at, depth)) not in self._shapes:
            # Set first, to end an allOf that leads back here.
            self._shapes[key] = {}
            self._shapes[key] = self._new_shape(node, depth)
        return self._shapes[key]

    def _new_shape(self, node: _Node, depth: int) -> Schema:
        kinds = [one.value for one in node.child("type").each()]
        kind = next((kind for kind in kinds if kind in (*_TYPES.values(), "integer")), None)
        listed = [node.get(key) for key in ("examples", "enum") if isinstance(node.get(key), list)]
        choices = [node.get("const"), node.get("example"), *(v for one in listed for v in one)]
        if given := [one for one in (*choices, node.get("default")) if one is not None]:
            return {"examples": given[:1]} | _type_of(given[0])
        shape: Schema = {"type": kind} if kind else {}
        shape |= {key: node.get(key) for key in _ANSWER_KEYWORDS if node.get(key) is not None}
        if kind == "string" and isinstance(told := node.get("description"), str):
            shape["description"] = told[:_ANSWER_DESCRIPTION]
        branches = [*node.child("oneOf").each(), *node.child("anyOf").each()]
        chosen = [branch for branch in branches if branch.get("type") != "null"][:1]
        properties: Schema = {}
        for part in (*node.child("allOf").each(), *chosen):
            inner = self._shape(part, depth)
            shape, properties = inner | shape, properties | inner.get("properties", {})
        if kind == "array" or node.get("items"):
            if depth >= _ANSWER_DEPTH:
                return {"type": "array", "maxItems": 0}
            return {"type": "array", "items": self._shape(node.child("items"), depth + 1)}
        if node.get("properties"):
            shape["type"] = "object"
        for name, one in self._properties(node).items() if depth < _ANSWER_DEPTH else ():
            if not one.get("writeOnly"):
                properties[name] = self._shape(one, depth + 1)
        return shape | ({"properties": properties} if properties else {})


def _media(holder: _Node) -> _Node:
    """What has the schema and the examples: JSON content, or in Swagger 2 the holder itself."""
    content = holder.child("content").members()
    return content[min(content, key=lambda kind: "json" not in kind)] if content else holder


def _like(example: Any) -> Schema:
    """Field by field, so that an answer can repeat the id that was asked for."""
    if not (example and isinstance(example, dict)):
        return {"examples": [example]}
    properties = {name: {"examples": [one]} | _type_of(one) for name, one in example.items()}
    return {"type": "object", "properties": properties, "required": list(example)}


def _type_of(value: Any) -> Schema:
    return {} if value is None else {"type": _TYPES[type(value)]}


def _required(schema: Any) -> list[str]:
    """Documents often write `required: true` on a property, which JSON Schema does not allow."""
    names = schema.get("required") if isinstance(schema, dict) else None
    return list(dict.fromkeys(map(str, names))) if isinstance(names, list) else []


def _safe_name(name: str, signs: str) -> str:
    """A name that the APIs take: letters, digits, _ and these signs, and at most 64 of them."""
    refused = rf"[^A-Za-z0-9_{signs}]+"
    name = "_".join(filter(None, re.split(refused, name)))
    return name if len(name) <= 64 else f"{name[:55]}_{digest(name)[:8]}"
