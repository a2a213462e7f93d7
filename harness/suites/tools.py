"""Tools in the spellings of the APIs and of MCP, and their mock rules."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, cast

from harness.core.errors import NotTrustedError, did_you_mean, nearest
from harness.core.suite import MockRule, Suite, Tool
from harness.documents.locations import Location, SourceFile, quote_value
from harness.documents.reading import read_document
from harness.jsondata.dialects import standard_schema
from harness.jsondata.schema import Schema
from harness.suites.context import LoadContext
from harness.suites.file_format import (
    ACTIONS,
    DECLARED_NAME,
    SERVERS_KEY,
    FunctionEntry,
    GroupEntry,
    RuleEntry,
    ToolEntry,
    ToolFile,
)
from harness.suites.openapi import is_openapi, openapi_tools
from harness.wire.tool_definitions import (
    CACHE_POINT,
    INPUT_KEYS,
    OUTPUT_KEYS,
    WRAPPERS,
    possible_schema_keys,
    schema_in,
)

MAX_INCLUDE_DEPTH = 20

# By name, each with the place that defines it.
Defined = Mapping[str, tuple[Tool, Location]]


def refuse_bare_answer(raw: object, location: Location) -> None:
    """Refuse an answer that stands where its rule should, before its fields are taken for typos."""
    if isinstance(raw, dict):
        others = [key for key in raw if key not in ("when", "on_call", "after", "exit_code")]
        if not others or any(nearest(key, ACTIONS, cutoff=0.8) for key in others):
            return
    raise location.error(
        f"a mock is a rule, and {quote_value(raw)} has no action.",
        'To answer with it, put it under returns: {"returns": …}',
    )


class ToolReader:
    """Reads tools and mock rules. Each file is read once, however many cases name it."""

    def __init__(self, context: LoadContext) -> None:
        self.context = context
        self._paths: dict[tuple[Path, str], Path] = {}
        self._files: dict[Path, Defined] = {}

    def read(self, raw: object, location: Location) -> list[Tool]:
        return [tool for tool, _ in self._gather(raw, location, ()).values()]

    def read_file(self, path: Path) -> list[Tool]:
        """Its name may end in # and the tools to take, as in a suite."""
        return self.read(path.name, Location(SourceFile(path)))

    def _gather(
        self, raw: object, location: Location, chain: tuple[Path, ...], may_include: bool = True
    ) -> Defined:
        defined: dict[str, tuple[Tool, Location]] = {}
        for item, at in location.each(raw):
            if isinstance(item, str) and may_include:
                found = self._include(item, at, chain)
            else:
                found = self._one(item, at)
            for name in found:
                # A file that is reached twice gives the very same tools, which is no clash.
                if name in defined and defined[name][0] is not found[name][0]:
                    raise found[name][1].error(
                        f"the tool {name} is defined twice, here and at {defined[name][1]}.",
                        "Rename or remove one. To answer differently in a case, use its mocks.",
                    )
            defined |= found
        return defined

    def _include(self, written: str, location: Location, chain: tuple[Path, ...]) -> Defined:
        file, _, chosen = written.rpartition("#")
        if file and not location.path_to(written).is_file():
            return _only(self._include(file, location, chain), chosen, location)
        key = location.source.path, written
        if key not in self._paths:
            self._paths[key] = location.file(written)
        path = self._paths[key]
        if path in chain:
            circle = " → ".join(file.name for file in (*chain[chain.index(path) :], path))
            raise location.error(f"tool files include each other: {circle}.", "Remove this path.")
        if len(chain) >= MAX_INCLUDE_DEPTH:
            raise location.error(
                f"tool files include one another past the limit of {MAX_INCLUDE_DEPTH} levels.",
                "List the files side by side.",
            )
        return self._file(path, chain)

    def _file(self, path: Path, chain: tuple[Path, ...]) -> Defined:
        if path not in self._files and path.suffix == ".py":
            self._files[path] = self._python(path)
        if path not in self._files:
            raw, location = self.context.document(path)
            has_server = isinstance(raw, dict) and bool(raw.get("server") and raw.get("tools"))
            if is_openapi(raw):
                return self._files.setdefault(path, openapi_tools(raw, location, self.context))
            if isinstance(raw, dict) and SERVERS_KEY in raw:
                mend = f"List their tools into a file: harness init --mcp {location}"
                raise location.error("this names MCP servers, and holds no tools.", mend)
            if isinstance(raw, dict) and "jsonrpc" in raw:
                raw, location = raw.get("result"), location.at("result")
            if isinstance(raw, dict) and "toolConfig" in raw and "tools" not in raw:
                raw, location = raw["toolConfig"], location.at("toolConfig")
            one_tool = {"name", "function", *WRAPPERS}
            if isinstance(raw, dict) and ("tools" in raw or not raw.keys() & one_tool):
                raw = self.context.entry(ToolFile, raw, location).tools
                location = location.at("tools")
            if not isinstance(raw, list | dict):
                raise location.error(
                    f"expected tools, not {quote_value(raw)}.", "Give a list of tools."
                )
            self._files[path] = self._gather(raw, location, (*chain, path))
            if has_server:
                self._add_server(self._files[path], path)
        return self._files[path]

    def _python(self, path: Path) -> Defined:
        from harness.suites.python_tools import python_tools

        if not self.context.may_run_code:
            what = "its tools were not read, as that runs it, and only a workspace names its suite."
            mend = "If you trust that suite, name its cases file in the command."
            raise NotTrustedError(what, where=path, mend=mend)
        self.context.use(path)
        return self._gather(python_tools(path), Location(SourceFile(path)), ())

    def _add_server(self, defined: Defined, file: Path) -> None:
        """Mark a server's tools, and put its recorded answers after their own rules."""
        from harness.suites.servers import recordings_file

        path = recordings_file(file)
        saved = read_document(path) if path.is_file() else None
        at = Location(SourceFile(path))
        if not isinstance(saved, dict | None):
            raise at.error("expected rules by tool name.", "Delete the file, and record again.")
        if saved:
            self.context.use(path)
        for name, (tool, _) in defined.items():
            tool.server = self.context.use(file)
            tool.mock += self.rules((saved or {}).get(name), at.at(name))

    def _one(self, raw: object, location: Location) -> Defined:
        if isinstance(raw, dict) and raw.keys() & {*WRAPPERS, CACHE_POINT}:
            return self._group(raw, location)
        rules = []
        if isinstance(raw, dict) and "function" in raw:
            _check_no_stray_schema(raw, location, known=("function", "mock"))
            wrapper = self.context.entry(FunctionEntry, raw, location)
            rules = self.rules(wrapper.mock, location.at("mock"))
            raw, location = wrapper.function, location.at("function")
        entry = self.context.entry(ToolEntry, raw, location)
        _check_identity(entry, location)
        schema = _input_schema(entry, location)
        if not any(getattr(entry, key) for key in INPUT_KEYS):
            known = (*ToolEntry.model_fields, *ToolEntry.foreign, *OUTPUT_KEYS)
            _check_no_stray_schema(cast(dict[str, Any], raw), location, known)
        answers = (getattr(entry, key, None) for key in OUTPUT_KEYS)
        tool = Tool(
            name=entry.name,
            description=entry.description or "",
            input_schema=schema,
            output_schema=standard_schema(next(filter(None, answers), None)),
            read_only=_read_only(entry),
            mock=rules + self.rules(entry.mock, location.at("mock")),
        )
        return {tool.name: (tool, location)}

    def _group(self, raw: dict[str, Any], location: Location) -> Defined:
        if "mock" in raw:
            raise location.at("mock").error("this is no one tool's mock.", "Put it beside a name.")
        written = {key: value for key, value in raw.items() if value is not None}
        self.context.entry(GroupEntry, written, location)
        key = next((key for key in WRAPPERS if key in written), None)
        return self._gather(written[key], location.at(key), (), may_include=False) if key else {}

    def rules(self, raw: object, location: Location) -> list[MockRule]:
        return [self._rule(item, at) for item, at in location.each(raw)]

    def add_suite_rules(self, suite: Suite, written: dict[str, Any], location: Location) -> None:
        """Put the suite's rules before each tool's own, so a shipped tool file needs no mocks."""
        tools = suite.declared_tools
        for name, raw in written.items():
            rules = self.rules(raw, location.at(name))
            named = [tool for tool in tools if tool.name == name]
            if not named:
                mend = did_you_mean(name, (tool.name for tool in tools))
                raise location.at(name).error(f"the suite declares no tool {name}.", mend)
            falls_through = all(rule.is_conditional for rule in rules)
            for tool in named:
                tool.mock = rules + tool.mock if falls_through else rules

    def _rule(self, raw: object, location: Location) -> MockRule:
        refuse_bare_answer(raw, location)
        entry = self.context.entry(RuleEntry, raw, location)
        written = cast(dict[str, Any], raw)
        actions = [name for name in ACTIONS if name in written]
        if len(actions) != 1:
            found = " and ".join(actions) or "none"
            raise location.error(
                f"a mock rule takes exactly one action; this has {found}.",
                f"Give one of: {', '.join(ACTIONS)}.",
            )
        action = actions[0]
        value = written[action]
        kinds = (str, dict) if action == "error" else str
        if action != "returns" and not (value and isinstance(value, kinds)):
            wanted = {"error": "the error's text or object", "python": "file.py:function"}
            raise location.at(action).error(
                f"{action} cannot be {quote_value(value)}.",
                f"Give {wanted.get(action, 'the name of a collection')}.",
            )
        if entry.sets and action not in ("create", "update"):
            raise location.at("set").error(
                f"{action} writes no record.", "Use set with create or update."
            )
        return MockRule(
            action=action,
            value=self._handler(value, location.at(action)) if action == "python" else value,
            when=entry.when or {},
            on_call=entry.on_call or [],
            key=entry.key,
            sets=entry.sets or {},
            timeout=entry.timeout,
            after=entry.after or [],
            recorded=entry.recorded,
        )

    def _handler(self, written: str, location: Location) -> str:
        file, _, function = (part.strip() for part in written.rpartition(":"))
        if not file or not function.isidentifier():
            raise location.error(
                f"{quote_value(written)} names no function.", "Write it as file.py:function."
            )
        return f"{self.context.use(location.path_to(file))}:{function}"


def _only(defined: Defined, chosen: str, location: Location) -> Defined:
    patterns = [pattern.strip() for pattern in chosen.split(",")]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in defined):
            raise location.error(f"no tool fits #{pattern}.", did_you_mean(pattern, defined))
    return {n: defined[n] for n in defined if any(fnmatchcase(n, p) for p in patterns)}


def _read_only(entry: ToolEntry) -> bool | None:
    hint = entry.annotations.get("readOnlyHint") if isinstance(entry.annotations, dict) else None
    return hint if isinstance(hint, bool) else None


def _check_identity(entry: ToolEntry, location: Location) -> None:
    if not re.fullmatch(DECLARED_NAME, entry.name):
        raise location.at("name").error(
            f"the APIs refuse the tool name {quote_value(entry.name)}.",
            "Use 1 to 64 characters from a-z, A-Z, 0-9, _ and -.",
        )
    if entry.type not in (None, "function", "custom"):
        raise location.at("type").error(
            f"a provider's own tool ({entry.type}) cannot be mocked.",
            "Remove type, and give the tool a description and an input_schema.",
        )


def _check_no_stray_schema(raw: dict[str, Any], location: Location, known: tuple[str, ...]) -> None:
    if key := next(possible_schema_keys(raw, known), None):
        raise location.at(key).error(
            f"{quote_value(key)} could be the tool's schema, and is not read here.",
            "Put a JSON Schema in input_schema, beside the tool's name.",
        )


def _input_schema(entry: ToolEntry, location: Location) -> Schema:
    keys = [key for key in INPUT_KEYS if getattr(entry, key) is not None]
    if len(keys) > 1:
        raise location.error(f"the tool has both {keys[0]} and {keys[1]}.", "Keep one of them.")
    written = schema_in(getattr(entry, keys[0])) if keys else {}
    if not isinstance(written, dict):
        raise location.at(keys[0]).error("this is not a JSON Schema.", "Give an object.")
    # The arguments as a whole are never null.
    schema = standard_schema({key: one for key, one in written.items() if key != "nullable"})
    if (kind := schema.get("type", "object")) != "object":
        what = f"the type of a tool's arguments cannot be {quote_value(kind)}."
        raise location.at(keys[0], "type").error(what, 'Write "object".')
    if _lists_bare_fields(schema):
        raise location.at(keys[0]).error(
            "this is not the JSON Schema of an object.",
            'Write it as {"type": "object", "properties": {"title": {"type": "string"}}}.',
        )
    return {"type": "object", **schema}


def _lists_bare_fields(schema: Schema) -> bool:
    """`{title: {type: string}}` is a valid schema, but one that accepts anything."""
    keywords = {"type", "properties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf"}
    return not schema.keys() & keywords and any(isinstance(part, dict) for part in schema.values())
