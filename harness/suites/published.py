"""JSON Schemas for editors, made from the definitions that validate."""

from typing import Any, Literal

from pydantic import TypeAdapter

from harness.core.files import to_json
from harness.suites.spelling import CaseEntry, FunctionEntry, SuiteFile, ToolEntry, ToolFile

SchemaKind = Literal["suite", "tools"]

_FILES: dict[SchemaKind, tuple[str, Any]] = {
    "suite": ("A harness suite", SuiteFile | list[CaseEntry]),
    "tools": (
        "A harness tool file",
        ToolFile | list[str | ToolEntry | FunctionEntry] | ToolEntry | FunctionEntry,
    ),
}


def published_schema(kind: SchemaKind) -> str:
    title, shape = _FILES[kind]
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return to_json(heading | TypeAdapter(shape).json_schema(), indent=2) + "\n"
