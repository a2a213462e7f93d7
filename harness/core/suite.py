"""A suite as loaded: files read, spellings unified, defaults filled in."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timezone, tzinfo
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field

from harness.core.errors import HarnessError, describe, did_you_mean
from harness.core.folder import Files, Skill
from harness.core.record import Record, Text, empty_list
from harness.core.text import display_path
from harness.core.variables import fill_variables

# Records by collection name.
State = dict[str, list[dict[str, Any]]]

Action = Literal["returns", "error", "create", "get", "list", "update", "delete", "python"]

# Where the Skill tool of a suite of triggers has the description that is being tested.
DESCRIPTION = "{THE DESCRIPTION UNDER TEST}"


class Problem(Record):
    """Something wrong with a suite. A note is worth saying once, and stops nothing."""

    where: Text
    what: Text
    mend: Text | None = None
    case: Text | None = None
    severity: Literal["error", "note"] = "error"
    # For an assertion that is refused: a valid sentence with the same meaning, if there is one.
    suggestion: Text | None = None
    # For an assertion that is refused: whether a judge could grade it as it is.
    is_prose: bool = Field(default=False, exclude=True)

    def __str__(self) -> str:
        return describe(self.where, self.what, self.advice)

    @property
    def advice(self) -> str | None:
        """The mend, for a problem that is told by itself. `check` offers the judge once for all."""
        hint = "\n  To grade it as it is, pass --judge MODEL."
        return f"{self.mend}{hint}" if self.is_prose else self.mend

    @staticmethod
    def of(error: HarnessError, case: str | None = None) -> "Problem":
        return Problem(where=error.where or "", what=error.what, mend=error.mend, case=case)


class MockRule(Record):
    """One way to answer a call. Files spell it `{when: …, create: tasks}`."""

    action: Action
    # The answer, the error, the collection, or "file.py:function" (see Suite.locate).
    value: Any = None
    when: dict[str, Any] = Field(default_factory=dict)
    on_call: list[int] = empty_list()
    # The parameter that holds the record's id, for get, update and delete.
    key: str | None = None
    # Fields that create and update write besides the parameters. Files spell it `set`.
    sets: dict[str, Any] = Field(default_factory=dict)
    # Seconds that a Python handler may take.
    timeout: float | None = None
    # A command's rule: its `when` is a pattern with * and ?, and its error has an exit status.
    is_glob: bool = False
    exit_code: int | None = None
    # Only once the trial has called each of these tools, as many times as it is listed.
    after: list[str] = empty_list()
    # A real answer: `when` is the whole call, and the text is never a template.
    recorded: bool = False

    @property
    def is_conditional(self) -> bool:
        return bool(self.when or self.on_call or self.after or self.recorded)


class Tool(Record):
    """A tool's definition, with the rules that answer its calls."""

    name: str
    description: str = ""
    input_schema: dict[str, Any] = Field(default_factory=lambda: {"type": "object"})
    output_schema: dict[str, Any] | None = None
    mock: list[MockRule] = empty_list()
    # None where its definition does not say.
    read_only: bool | None = None
    # The tool file that names its real server. How to reach that is never part of a snapshot.
    server: str | None = None
    # The run is recording, and the server answers the calls that no rule does.
    forwarded: bool = False

    def offered(self) -> dict[str, Any]:
        """What a model is told of the tool, in Anthropic's spelling."""
        return {key: getattr(self, key) for key in ("name", "description", "input_schema")}


class ToolFilter(Record, frozen=True):
    """An agent file's `tools` and `disallowedTools`. With neither, every tool is offered."""

    allowed: tuple[str, ...] | None = None
    disallowed: tuple[str, ...] = ()

    def permits(self, name: str) -> bool:
        is_allowed = self.allowed is None or any(names_tool(one, name) for one in self.allowed)
        return is_allowed and not any(names_tool(one, name) for one in self.disallowed)


def names_tool(entry: str, name: str) -> bool:
    """Whether an agent file's entry, such as mcp__travel__book, covers the tool `name`."""
    if not entry.startswith("mcp__"):
        return fnmatchcase(name, entry)
    server, _, tool = entry.removeprefix("mcp__").partition("__")
    whole_name = name if name.startswith("mcp__") else f"mcp__{server}__{name}"
    return fnmatchcase(whole_name, f"mcp__{server}__{tool or '*'}")


class SimulatedUser(Record):
    """A model that plays the user after the first message, following a brief."""

    brief: str
    model: str | None = None
    max_turns: int = 6


class Case(Record):
    """One request and what should come of it, with the suite's clock and sentences merged in."""

    id: int | str
    # Unique in the suite. Without one in the file: a text id, or else "eval-<id>".
    name: str
    prompt: str
    # Its text files, by the name that it gives. With no working folder, they go in the message.
    files: dict[str, str] = Field(default_factory=dict)
    # The working folder at the start, where the case has built-in tools.
    workdir: Files = Field(default_factory=dict)
    turns: list[str] = empty_list()
    user: SimulatedUser | None = None
    expected_output: str | None = None
    expected_skill: str | None = None
    expectations: list[str] = empty_list()
    # Replaces the suite's tools; see Suite.tools_for.
    tools: list[Tool] | None = None
    # Replaces the suite's collections of the same name; see Suite.state_for.
    state: State = Field(default_factory=dict)
    mocks: dict[str, list[MockRule]] = Field(default_factory=dict)
    now: datetime | None = None
    timezone: str = "UTC"
    # For the system prompt, the suite's included. Its own messages have them filled in already.
    vars: dict[str, str] = Field(default_factory=dict, exclude_if=lambda value: not value)
    tags: list[str] = empty_list()
    threshold: float = 1.0
    # The file gives the threshold, so it holds under --min-pass-rate too.
    has_threshold: bool = False
    # Set on a trigger query, which ends with the model's first reply.
    should_trigger: bool | None = Field(default=None, exclude_if=lambda value: value is None)

    @property
    def zone(self) -> tzinfo:
        """The case's time zone: `timezone`, or else the offset in `now`."""
        offset = self.now.utcoffset() if self.now and self.timezone == "UTC" else None
        return timezone(offset) if offset else ZoneInfo(self.timezone)

    @property
    def is_named(self) -> bool:
        return self.name not in (str(self.id), f"eval-{self.id}")

    def fill_prompt(self, system: str) -> str:
        """A system prompt with the case's variables and clock."""
        return self.with_clock(fill_variables(system, self.vars))

    def with_clock(self, text: str) -> str:
        """The text with {NOW} as the case's frozen time."""
        if self.now is None or "{NOW}" not in text:
            return text
        return text.replace("{NOW}", self.now.astimezone(self.zone).isoformat())


class Suite(Record):
    """A cases file together with the prompt, tools and records that its cases share."""

    name: str
    cases: list[Case]
    # The system prompt without its front matter; None where the suite has no prompt file.
    prompt: str | None = None
    # None where the suite declares no tools.
    tools: list[Tool] | None = None
    state: State = Field(default_factory=dict)
    # Unless the suite chooses them, they go only to the cases that declare no tools.
    builtin_tools: list[Tool] = empty_list()
    chooses_builtins: bool = False
    # The programs that are mocked, and those that `--allow` runs for real.
    commands: list[Tool] = empty_list()
    allowed: list[str] = empty_list()
    # None where trials have no skill's folder to read.
    skill: Skill | None = None
    # It is about a skill, and so cannot be run without a prompt.
    needs_skill: bool = False
    # In a suite of trigger queries: the skill's name. The prompt is then its description.
    triggers: str | None = None
    # From an agent file's front matter.
    default_model: str | None = None
    tool_filter: ToolFilter | None = None
    # Paths are relative to the cases file's folder, so that a snapshot holds no machine's layout.
    prompt_file: str | None = None
    # The skill's folder, where the cases are kept apart from it.
    skill_folder: str | None = None
    script: str | None = None
    graders: list[str] = empty_list()
    # What loading found and could carry on past. One that names a case keeps it from being run.
    problems: list[Problem] = empty_list()
    # The cases file. None for a snapshot.
    path: Path | None = Field(default=None, exclude=True)
    # A workspace may come from anyone, so its snapshot of a suite runs no code.
    may_run_code: bool = Field(default=False, exclude=True)
    # Every file that the suite was made from or runs: for watching, and for sending to workers.
    sources: list[Path] = empty_list(exclude=True)
    # While recording: takes a tool, its parameters and the earlier calls' counts, and answers.
    forward: Callable[[Tool, dict[str, Any], dict[str, int]], Awaitable[Any]] | None = Field(
        default=None, exclude=True
    )

    @property
    def where(self) -> str:
        """The suite as a message names it: its cases file, or else its name."""
        return display_path(self.path) if self.path else self.name

    @property
    def declared_tools(self) -> list[Tool]:
        """The suite's and the cases' own. Cases that name one file share its tools."""
        tool_sets = (self.tools, *(case.tools for case in self.cases))
        return list({id(tool): tool for tools in tool_sets for tool in tools or ()}.values())

    def tools_for(self, case: Case) -> list[Tool] | None:
        """The tools that the case's calls may name. None where it declares none: any name goes."""
        declared = self._declared(case)
        if self.chooses_builtins:
            return [*(declared or ()), *self.builtin_tools, *self.commands]
        return declared

    def _declared(self, case: Case) -> list[Tool] | None:
        return self.tools if case.tools is None else case.tools

    def builtins_for(self, case: Case) -> list[Tool]:
        """The case's built-in tools. A case that has any also has a working folder."""
        return self.builtin_tools if self.chooses_builtins or case.tools is None else []

    def trial_path(self, path: str, case: Case) -> str:
        """A path or a command, with /mnt/skill for the place where the skill is installed."""
        skill = self.skill
        return skill.with_trial_paths(path, case.workdir, is_pattern=True) if skill else path

    def of_triggers(self, skill: str) -> "Suite":
        """The suite under the name that a skill's trigger queries have."""
        return self.model_copy(update={"name": f"{skill}-triggers", "triggers": skill})

    def without_implied_builtins(self) -> "Suite":
        """The suite with only the built-in tools that it asks for."""
        plain: dict[str, Any] = {"builtin_tools": [], "skill": None}
        return self if self.chooses_builtins else self.model_copy(update=plain)

    def as_begun(self, saved: "Suite") -> "Suite":
        """The suite for resuming: no implied built-in tools, unless the `saved` one had them."""
        return self if saved.builtin_tools else self.without_implied_builtins()

    def offered_tools(self, case: Case) -> list[Tool] | None:
        """Of the case's declared and built-in tools, those that the model is given."""
        tools, limit = self._declared(case), self.tool_filter
        if self.triggers and tools:
            listed = tools[0].description.replace(
                DESCRIPTION, " ".join((self.prompt or "").split())
            )
            return [tools[0].model_copy(update={"description": listed})]
        if builtins := self.builtins_for(case):
            tools = [*(tools or ()), *builtins]
        return [tool for tool in tools if limit.permits(tool.name)] if tools and limit else tools

    def state_for(self, case: Case) -> State:
        return self.state | case.state

    def locate(self, relative: str) -> Path:
        return ((self.path.parent if self.path else Path()) / relative).resolve()

    @property
    def skill_dir(self) -> Path:
        return self.locate(self.skill_folder) if self.skill_folder else self.own_dir

    @property
    def own_dir(self) -> Path:
        """The folder that holds the suite. Usually that is the skill's."""
        folder = self.locate(".")
        return folder.parent if folder.name == "evals" else folder


def cases_by_word(cases: Sequence[Case]) -> dict[str, Case]:
    """Each case under its name and its id. A name wins over another case's id."""
    return {str(case.id): case for case in cases} | {case.name: case for case in cases}


def find_case(cases: Sequence[Case], name_or_id: str | int, where: str) -> Case:
    """The case with this name or id. `where` names the suite or run that has the cases."""
    if case := cases_by_word(cases).get(str(name_or_id)):
        return case
    mend = did_you_mean(str(name_or_id), (case.name for case in cases))
    raise HarnessError(f"there is no case {name_or_id}.", where=where, mend=mend)
