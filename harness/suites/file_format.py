"""How suites and tool files are written: these both validate and give the published schemas.

A part marked Later is validated where it is read, so that a message names one place
instead of every branch of a union.
"""

from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter
from pydantic_core import core_schema

from harness.core.files import to_json
from harness.core.record import Record
from harness.core.suite import Action, State

ACTIONS: tuple[Action, ...] = get_args(Action)
TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"

T = TypeVar("T")


class _Unchecked:
    """Accepts anything, yet shows the annotated type in the JSON Schema."""

    @staticmethod
    def __get_pydantic_core_schema__(shape: Any, _: object) -> core_schema.CoreSchema:
        def describe(_: object, handler: Any) -> Any:
            # In a list, a model whose building is still deferred gets built.
            return handler(TypeAdapter(list[shape]).core_schema)["items"]

        return core_schema.any_schema(metadata={"pydantic_js_functions": [describe]})


Later = Annotated[T, _Unchecked]


def listed(value: T | list[T]) -> list[T]:
    return value if isinstance(value, list) else [value]


def about(description: str, default: Any = None, **constraints: Any) -> Any:
    return Field(default, description=description, **constraints)


Count = Annotated[int, Field(strict=True, ge=1)]
Counts = Annotated[list[Count], BeforeValidator(listed, json_schema_input_type=Count | list[Count])]
Texts = Annotated[list[str], BeforeValidator(listed, json_schema_input_type=str | list[str])]
Schema = dict[str, Any]


class Entry(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    # Keys that are mistakes although they don't look like ours, each with its mend.
    mistakes: ClassVar[dict[str, str]] = {}
    # Other programs' keys that mean nothing here, and are not worth a note.
    foreign: ClassVar[tuple[str, ...]] = ()


class RuleEntry(Entry):
    """One way to answer a call: exactly one action, and optionally when it applies."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"oneOf": [{"required": [name]} for name in ACTIONS]}
    )

    when: dict[str, Any] | None = about("Only calls with these parameter values.")
    on_call: Counts | None = about("Only these calls of the tool in a trial, counted from 1.")
    key: str | None = about("The parameter that holds the record's id.")
    sets: dict[str, Any] | None = about("More fields for create or update to write.", alias="set")
    timeout: float | None = about("Seconds that a Python handler may take.", gt=0)
    returns: Any = about("Answer with this. Text may hold templates: {{ params.title }}.")
    error: Any = about("Fail with this text or object.")
    create: str | None = about("Store the parameters in this collection, with a new id.")
    get: str | None = about("Return one record of this collection.")
    update: str | None = about("Change one record of this collection.")
    delete: str | None = about("Remove one record of this collection.")
    python: str | None = about("Answer with a function: file.py:function.")
    list_: str | None = about("Return the matching records of this collection.", alias="list")


Rules = RuleEntry | list[RuleEntry]


class ToolEntry(Entry):
    """A tool, in the Anthropic, OpenAI or MCP spelling."""

    foreign = (
        *("title", "annotations", "icons", "execution", "_meta"),
        *("strict", "cache_control", "defer_loading", "input_examples"),
    )
    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("schema", "params", "properties"), "Put a JSON Schema in input_schema."),
        **dict.fromkeys(ACTIONS, "Put it under the tool's mock."),
    }

    name: str = about("What the model calls.", ..., json_schema_extra={"pattern": f"^{TOOL_NAME}$"})
    type: str | None = about("function or custom, as the APIs have it.")
    description: str | None = about("What the model is told about the tool.")
    input_schema: Schema | None = about("A JSON Schema for the arguments.")
    parameters: Schema | None = about("OpenAI's spelling of input_schema.")
    inputSchema: Schema | None = about("MCP's spelling of input_schema.")
    output_schema: Schema | None = about("With no mock, the answer is made up to fit this.")
    outputSchema: Schema | None = about("MCP's spelling of output_schema.")
    mock: Later[Rules | None] = about("A rule or a list; the first that matches answers.")


class FunctionEntry(Entry):
    """OpenAI's wrapper around a tool."""

    type: str | None = None
    function: Later[ToolEntry]
    mock: Later[Rules | None] = None


Tools = str | ToolEntry | FunctionEntry | list[str | ToolEntry | FunctionEntry]


class ToolFile(Entry):
    """Tools, and the paths of more tool files."""

    foreign = ("$schema", "nextCursor")

    tools: Later[Tools]


class UserEntry(Entry):
    """A simulated user, played by a model."""

    model_config = ConfigDict(extra="forbid")

    brief: str = about("Who the user is, and what they want and know.", ..., min_length=1)
    model: str | None = about("The model that plays them.")
    max_turns: Count | None = about("The limit on the conversation's turns.")


class SentenceEntry(Entry):
    """An assertion as an object."""

    text: str | None = about("The sentence.")
    description: str | None = about("The sentence, where there is no text.")


Sentences = str | list[str | SentenceEntry]


class SharedEntry(Entry):
    """What both a suite and a case may say."""

    expectations: Later[Sentences | None] = about(
        "Sentences that must hold; see `harness check --forms`. A suite's apply to every case."
    )
    assertions: Later[Sentences | None] = about("Another name for expectations.")
    tools: Later[Tools | None] = about(
        "A path, or a list of tools and paths. A case's replace the suite's."
    )
    now: str | None = about("The frozen clock, in ISO 8601: 2026-03-28T09:00:00Z.")
    timezone: str | None = about("The zone of times with no offset: Europe/Paris. Default: UTC.")
    state: Later[str | State | None] = about("Starting records by collection, or a path.")
    mocks: dict[str, Later[Rules]] | None = about(
        "Rules by tool name. A case's are tried first, then the suite's, then the tool's own."
    )


class CaseEntry(SharedEntry):
    """One request, and what should come of it."""

    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("system", "graders"), "Move it to the top of the suite."),
        **dict.fromkeys(("assert", "expect", "expects"), "Did you mean expectations?"),
        "tz": "Did you mean timezone?",
    }

    id: Later[int | str | None] = about("Unique. Default: the position, from 1.")
    name: str | None = about("Shown in tables and in folder names.")
    eval_name: str | None = about("Another name for name.")
    prompt: str = about("The user's first message.", ...)
    files: Texts | None = about("Text files inside the suite, sent with the first message.")
    turns: Texts | None = about("Further user messages.")
    user: Later[str | UserEntry | None] = about("A simulated user, or just their brief.")
    expected_output: Any = about("A description for readers. It is not checked.")
    tags: Texts | None = about("For --filter.")
    threshold: float | None = about(
        "The share of samples that must pass. Default: 1.", gt=0, le=1, strict=True
    )


class SuiteFile(SharedEntry):
    """The cases for one prompt. Paths are relative to the file that names them."""

    foreign = ("$schema",)
    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("turns", "threshold"), "Move it into a case."),
        **dict.fromkeys(("system_prompt", "prompt_file"), "Give the prompt's path as system."),
        "mock": "Did you mean mocks?",
        "tz": "Did you mean timezone?",
    }

    skill_name: str | None = about("Names the workspace. Default: the skill's folder.")
    system: str | None = about("The path of the prompt or agent file. Default: ../SKILL.md.")
    graders: Texts | None = about("Python files that hold the `python:` checks.")
    evals: list[Later[CaseEntry]] = about("The cases.", ..., min_length=1)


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
