"""How suites and tool files are written: these both validate and give the published schemas.

A part marked Deferred is validated where it is read, so that a message names one place
instead of every branch of a union.
"""

from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter
from pydantic_core import core_schema

from harness.core.files import to_json
from harness.core.record import Record, described
from harness.core.suite import Action, State
from harness.jsondata.schema import Schema
from harness.wire.tool_definitions import CACHE_POINT, WRAPPERS

ACTIONS: tuple[Action, ...] = get_args(Action)
TOOL_NAME = "[a-zA-Z0-9_-]{1,64}"
# MCP and other frameworks allow more, and their traces can be graded although not run.
DECLARED_NAME = "[a-zA-Z0-9_./:-]{1,128}"
COMMAND_NAME = r"[a-zA-Z_][a-zA-Z0-9_.+-]*"
# Under which a .mcp.json lists its servers.
SERVERS_KEY = "mcpServers"

# Other names for `evals`. Of several, the last counts.
_CASE_LISTS = ("scenarios", "tests", "behavior_evals", "eval_cases", "test_cases", "cases")

T = TypeVar("T")


class _Unchecked:
    """Accepts anything, yet shows the annotated type in the JSON Schema."""

    @staticmethod
    def __get_pydantic_core_schema__(shape: Any, _: object) -> core_schema.CoreSchema:
        def describe(_: object, handler: Any) -> Any:
            # In a list, a model whose building is still deferred gets built.
            return handler(TypeAdapter(list[shape]).core_schema)["items"]

        return core_schema.any_schema(metadata={"pydantic_js_functions": [describe]})


Deferred = Annotated[T, _Unchecked]


def _as_list(value: T | list[T]) -> list[T]:
    return value if isinstance(value, list) else [value]


Count = Annotated[int, Field(strict=True, ge=1)]
Counts = Annotated[
    list[Count], BeforeValidator(_as_list, json_schema_input_type=Count | list[Count])
]
Texts = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class Entry(Record):
    """An object in a user's file, with advice for the keys that it does not have."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    # Keys that are mistakes although they don't look like ours, each with its mend.
    mistakes: ClassVar[dict[str, str]] = {}
    # Other programs' keys that mean nothing here, and are not worth a note.
    foreign: ClassVar[tuple[str, ...]] = ()
    # Other names for keys, each with the key that it stands in for.
    spellings: ClassVar[dict[str, str]] = {}


def _one_of_required(*keys: str) -> ConfigDict:
    def amend(schema: dict[str, Any]) -> None:
        del schema["required"]
        schema["anyOf"] = [{"required": [key]} for key in keys]

    return ConfigDict(json_schema_extra=amend)


class RuleEntry(Entry):
    """One way to answer a call: exactly one action, and optionally when it applies."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"oneOf": [{"required": [name]} for name in ACTIONS]}
    )

    when: dict[str, Any] | None = described("Only calls with these parameter values.")
    on_call: Counts | None = described("Only these calls of the tool in a trial, counted from 1.")
    after: Texts | None = described("Only once the trial has called each of these tools.")
    recorded: bool = described("`when` is the whole call, and the text is no template.", False)
    key: str | None = described("The parameter that holds the record's id.")
    sets: dict[str, Any] | None = described(
        "More fields for create or update to write.", alias="set"
    )
    timeout: float | None = described("Seconds that a Python handler may take.", gt=0)
    returns: Any = described("Answer with this. Text may hold templates: {{ params.title }}.")
    error: Any = described("Fail with this text or object.")
    create: str | None = described("Store the parameters in this collection, with a new id.")
    get: str | None = described("Return one record of this collection.")
    update: str | None = described("Change one record of this collection.")
    delete: str | None = described("Remove one record of this collection.")
    python: str | None = described("Answer with a function: file.py:function.")
    list_: str | None = described("Return the matching records of this collection.", alias="list")


Rules = RuleEntry | list[RuleEntry]


class CommandRuleEntry(Entry):
    """One way for a program to answer: returns, error or python, and optionally when."""

    model_config = ConfigDict(extra="forbid")

    when: str | None = described("Only these arguments. * and ? are wildcards: pr view *.")
    on_call: Counts | None = described("Only these uses of the program in a trial, counted from 1.")
    returns: Any = described("Print this text, or this value as JSON. Text may hold templates.")
    error: Any = described("Fail, with this text or object on standard error.")
    exit_code: Count | None = described("The exit status of an error. Default: 1.", le=255)
    python: str | None = described("Answer with a function: file.py:function.")
    timeout: float | None = described("Seconds that a Python handler may take.", gt=0)


class InlineFileEntry(Entry):
    """An input file that is written in the suite."""

    model_config = ConfigDict(extra="forbid")

    path: str = described("Its path in the working folder.", ...)
    content: str | None = described("Its text. Default: that of the suite's file at this path.")


class ToolEntry(Entry):
    """A tool, in the Anthropic, OpenAI, MCP, Gemini or Bedrock spelling."""

    foreign = (
        *("title", "icons", "execution", "_meta"),
        *("strict", "cache_control", "defer_loading", "input_examples"),
        *("behavior", "allowed_callers", "eager_input_streaming"),
    )
    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("schema", "params", "properties"), "Put a JSON Schema in input_schema."),
        **dict.fromkeys(ACTIONS, "Put it under the tool's mock."),
    }

    name: str = described(
        "What the model calls.", ..., json_schema_extra={"pattern": f"^{DECLARED_NAME}$"}
    )
    type: str | None = described("function or custom, as the APIs have it.")
    description: str | None = described("What the model is told about the tool.")
    input_schema: Schema | None = described("A JSON Schema for the arguments.")
    parameters: Schema | None = described("OpenAI's spelling of input_schema.")
    inputSchema: Schema | None = described("MCP's spelling of input_schema, and Bedrock's.")
    parametersJsonSchema: Schema | None = described("Gemini's spelling of input_schema.")
    parameters_json_schema: Schema | None = described(
        "Gemini's spelling of input_schema, in Python."
    )
    output_schema: Schema | None = described("With no mock, the answer is made up to fit this.")
    outputSchema: Schema | None = described("MCP's spelling of output_schema.")
    responseJsonSchema: Schema | None = described("Gemini's spelling of output_schema.")
    response_json_schema: Schema | None = described(
        "Gemini's spelling of output_schema, in Python."
    )
    annotations: Deferred[dict[str, Any] | None] = described("MCP's hints. readOnlyHint is used.")
    mock: Deferred[Rules | None] = described("A rule or a list; the first that matches answers.")


class FunctionEntry(Entry):
    """OpenAI's wrapper around a tool."""

    type: str | None = None
    function: Deferred[ToolEntry]
    mock: Deferred[Rules | None] = None


class GroupEntry(Entry):
    """Gemini's list of tools, or Bedrock's wrapper around one."""

    model_config = ConfigDict(
        json_schema_extra={"anyOf": [{"required": [key]} for key in (*WRAPPERS, CACHE_POINT)]}
    )

    functionDeclarations: Deferred[list[ToolEntry] | None] = None
    function_declarations: Deferred[list[ToolEntry] | None] = None
    toolSpec: Deferred[ToolEntry | None] = None
    cachePoint: Any = None


ToolItem = str | ToolEntry | FunctionEntry | GroupEntry
Tools = ToolItem | list[ToolItem]


class ServerEntry(Entry):
    """An MCP server, as in .mcp.json. ${NAME} and ${NAME:-default} are environment variables."""

    type: Literal["stdio", "http", "streamable-http", "sse"] | None = described("The transport.")
    command: str | None = described("The program to start.")
    args: list[str] = described("Its arguments.", [])
    env: dict[str, str] = described("More variables for it.", {})
    cwd: str | None = described("The folder to start it in. Default: this file's.")
    url: str | None = described("The address of a server that is running.")
    headers: dict[str, str] = described("Headers to send to that address.", {})
    config: str | None = described("The path of a .mcp.json that says all this instead.")
    name: str | None = described("The server's name in that file.")


class ToolFile(Entry):
    """Tools, and the paths of more tool files."""

    foreign = ("$schema", "nextCursor", "ttlMs", "cacheScope", "resultType", "_meta", "toolChoice")

    tools: Deferred[Tools]
    server: Deferred[ServerEntry | None] = described("The MCP server that these tools came from.")


class UserEntry(Entry):
    """A simulated user, played by a model."""

    model_config = ConfigDict(extra="forbid")

    brief: str = described("Who the user is, and what they want and know.", ..., min_length=1)
    model: str | None = described("The model that plays them.")
    max_turns: Count | None = described("The limit on the conversation's turns.")


class SentenceEntry(Entry):
    """An assertion as an object."""

    text: str | None = described("The sentence.")
    description: str | None = described("The sentence, where there is no text.")


Sentences = str | list[str | SentenceEntry]


class SharedEntry(Entry):
    """What both a suite and a case may say."""

    expectations: Deferred[Sentences | None] = described(
        "Sentences that must hold; see `harness check --forms`. A suite's apply to every case."
    )
    assertions: Deferred[Sentences | None] = described("Another name for expectations.")
    tools: Deferred[Tools | None] = described(
        "A path, or a list of tools and paths. A case's replace the suite's."
    )
    now: str | None = described("The frozen clock, in ISO 8601: 2026-03-28T09:00:00Z.")
    timezone: str | None = described(
        "The zone of times with no offset: Europe/Paris. Default: UTC."
    )
    vars: dict[str, Any] | None = described(
        "Values for {{name}}, {name} and ${name} in the system prompt and the messages."
    )
    state: Deferred[str | State | None] = described("Starting records by collection, or a path.")
    mocks: dict[str, Deferred[Rules]] | None = described(
        "Rules by tool name. A case's are tried first, then the suite's, then the tool's own."
    )
    commands: dict[str, Deferred[CommandRuleEntry | list[CommandRuleEntry]]] | None = described(
        "Rules by program name, for the built-in shell. A case's are tried first."
    )


class CaseEntry(SharedEntry):
    """One request, and what should come of it."""

    model_config = _one_of_required("prompt", "question", "input")

    spellings: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("task", "request", "query", "user_request", "user_input"), "prompt"),
        **dict.fromkeys(("user_message", "user_prompt"), "prompt"),
        **dict.fromkeys(("expected", "expected_result", "expected_outcome"), "expected_output"),
        **dict.fromkeys(("expected_answer", "expected_response"), "expected_output"),
        "expected_outputs": "expected_output",
        "input_files": "files",
        "question": "prompt",
        "input": "prompt",
        "ground_truth": "expected_output",
    }
    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("system", "graders", "builtin_tools"), "Move it to the top of the suite."),
        **dict.fromkeys(("assert", "expect", "expects"), "Did you mean expectations?"),
        "tz": "Did you mean timezone?",
    }

    id: Deferred[int | str | None] = described("Unique. Default: the position, from 1.")
    name: str | None = described("Shown in tables and in folder names.")
    eval_name: str | None = described("Another name for name.")
    prompt: str = described("The user's first message.", ...)
    question: Deferred[str | None] = described("Another name for prompt.")
    input: Deferred[Any] = described("Another name for prompt.")
    files: Deferred[str | list[str | InlineFileEntry] | None] = described(
        "Inputs inside the suite: put in the working folder, or else sent with the first message."
    )
    turns: Texts | None = described("Further user messages.")
    user: Deferred[str | UserEntry | None] = described("A simulated user, or just their brief.")
    expected_output: Any = described(
        "What should come of it. A judge grades it if nothing else is."
    )
    ground_truth: Any = described("Another name for expected_output.")
    expected_behavior: Deferred[Sentences | None] = described("More expectations.")
    expected_skill: str | None = described("The skill that the request is meant for.")
    tags: Texts | None = described("For --filter.")
    threshold: float | None = described(
        "The share of samples that must pass. Default: 1.", gt=0, le=1, strict=True
    )


class SuiteFile(SharedEntry):
    """The cases for one prompt. Paths are relative to the file that names them."""

    model_config = _one_of_required("evals", "cases")

    spellings: ClassVar[dict[str, str]] = dict.fromkeys(_CASE_LISTS, "evals")
    foreign = ("$schema",)
    mistakes: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("turns", "threshold"), "Move it into a case."),
        **dict.fromkeys(("system_prompt", "prompt_file"), "Give the prompt's path as system."),
        "mock": "Did you mean mocks?",
        "tz": "Did you mean timezone?",
    }

    skill_name: str | None = described("Names the workspace. Default: the skill's folder.")
    system: str | None = described("The path of the prompt or agent file. Default: ../SKILL.md.")
    graders: Texts | None = described("Python files that hold the `python:` checks.")
    evals: list[Deferred[CaseEntry]] = described("The cases.", ..., min_length=1)
    cases: Deferred[list[CaseEntry] | None] = described("Another name for evals.")
    builtin_tools: Texts | None = described(
        "Any of Read, Write, Edit, Glob, Grep and Bash. Default: all, for a SKILL.md with no tools."
    )


def cases_key(raw: dict[str, Any]) -> str:
    """The key under which a suite's file has its cases."""
    return next((key for key in ("evals", *reversed(_CASE_LISTS)) if key in raw), "evals")


SchemaKind = Literal["suite", "tools"]

_FILES: dict[SchemaKind, tuple[str, Any]] = {
    "suite": ("A harness suite", SuiteFile | list[CaseEntry]),
    "tools": ("A harness tool file", ToolFile | list[ToolItem] | ToolEntry | FunctionEntry),
}


def published_schema(kind: SchemaKind) -> str:
    """The JSON Schema of a kind of file, for editors."""
    title, shape = _FILES[kind]
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return to_json(heading | TypeAdapter(shape).json_schema(), indent=2) + "\n"
