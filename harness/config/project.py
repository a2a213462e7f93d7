"""`[tool.harness]` in pyproject.toml: the settings of the project that a folder belongs to."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, JsonValue, PositiveInt, ValidationError

from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import digest, first_error, read_text
from harness.core.keys import add_key_variable
from harness.core.model import Price
from harness.core.record import Record

# In a header's value, it stands for an environment variable.
HEADER_VARIABLE = re.compile(r"\$\{(\w+)\}")
# Settings that are saved with a run only where they are set, and what their absence means.
UNSET_SETTINGS = dict.fromkeys(("tool_choice", "extra_body", "headers"), "default")
_NOT_SHAPING = {"model", "base_url", "api_key_env", "stream", "cache", "concurrency", "price"}
_NOT_SHAPING |= {"workspace_id", "region", "project", "resource", "command", "python", "sources"}
PYTHON_AGENT = "python:"


class Options(Record):
    """A record that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid")


class NamedModel(Options):
    """An entry of `[tool.harness.models]`."""

    # As it would be typed: "haiku", an Anthropic id, "openai:NAME". Default: the entry's name.
    model: str | None = None
    base_url: str | None = None
    # The name of the environment variable that holds the key, never the key itself.
    api_key_env: str | None = None
    effort: str | None = None
    # "adaptive", "disabled", a budget in tokens, or the API's own object.
    thinking: Literal["adaptive", "disabled"] | PositiveInt | dict[str, Any] | None = None
    # One of these words, or the API's own object.
    tool_choice: Literal["auto", "any", "none"] | dict[str, JsonValue] | None = None
    extra_body: dict[str, JsonValue] | None = None
    headers: dict[str, str] | None = Field(default=None, repr=False)
    workspace_id: str | None = None
    # Where a cloud serves it: Bedrock's or Vertex's region, Vertex's project, Foundry's resource.
    region: str | None = None
    project: str | None = None
    resource: str | None = None
    stream: bool | None = None
    cache: bool = True
    concurrency: PositiveInt | None = None
    price: Price | None = None
    # Your own agent, to which `model` is then passed: a program, or a function as "agent.py:run".
    command: str | list[str] | None = None
    python: str | None = None
    # The files and folders that the agent is made of.
    sources: list[str] | None = None

    def model_post_init(self, _context: Any) -> None:
        if self.api_key_env:
            add_key_variable(self.api_key_env)
        for variable in self.header_variables():
            add_key_variable(variable)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """A cluster's worker gets its settings as a pickle, and has keys of its own to keep."""
        super().__setstate__(state)
        self.model_post_init(None)

    def header_variables(self) -> list[str]:
        """The environment variables that its headers name."""
        return HEADER_VARIABLE.findall(" ".join((self.headers or {}).values()))

    def shaping(self) -> dict[str, str]:
        """The settings that change its replies. A new one counts unless it is in _NOT_SHAPING."""
        settings = {name: value for name, value in self if name not in _NOT_SHAPING}
        if self.headers:
            # A header may hold a key, so only a digest is kept.
            settings["headers"] = digest(sorted(self.headers.items()))
        for name in ("tool_choice", "extra_body"):
            if settings[name] and isinstance(settings[name], dict):
                settings[name] = json.dumps(settings[name], sort_keys=True)
        return {
            name: str(value or "default")
            for name, value in settings.items()
            if value or name not in UNSET_SETTINGS
        }

    def after_a_call(self) -> "NamedModel":
        """The settings for a turn's later steps: a model that must call can never end its turn."""
        choice = self.tool_choice
        table = choice if isinstance(choice, dict) else {"type": choice}
        if table.get("type") not in ("any", "tool", "function"):
            return self
        kept = {key: table[key] for key in table.keys() & {"disable_parallel_tool_use"}}
        return self.model_copy(update={"tool_choice": {"type": "auto"} | kept if kept else None})


class Project(Options):
    """`[tool.harness]` of the nearest pyproject.toml that has one; else the current folder."""

    root: Path = Field(default_factory=Path.cwd, exclude=True)
    # None where there is no [tool.harness].
    file: Path | None = Field(default=None, exclude=True)
    suite: str | None = None
    # The models for `judge:` sentences and for simulated users.
    judge: str | None = None
    user_model: str | None = None
    # Prose goes to the judge too, as with --judge.
    judge_prose: bool = False
    models: dict[str, NamedModel] = Field(default_factory=dict)

    def is_agent(self, name: str) -> bool:
        """Whether a name in --models stands for an agent of the user's own."""
        if named := self.models.get(name):
            return named.command is not None or named.python is not None
        return name.startswith(PYTHON_AGENT)


def find_project(start: Path | None = None) -> Project:
    """Search upward from `start`, or from the current folder, for a `[tool.harness]` table."""
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and "harness" in (text := read_text(path)):
            try:
                table = tomllib.loads(text).get("tool", {}).get("harness")
                if table is not None:
                    place = {"root": folder, "file": path}
                    return Project.model_validate(table).model_copy(update=place)
            except tomllib.TOMLDecodeError as error:
                raise HarnessError(f"this is not valid TOML: {error}", where=path) from None
            except ValidationError as error:
                raise _explain(error, path) from None
    return Project(root=here)


def _explain(error: ValidationError, path: Path) -> HarnessError:
    first, mend = error.errors()[0], None
    if first["type"] == "extra_forbidden":
        place = first["loc"]
        kind = Project if len(place) == 1 else Price if "price" in place else NamedModel
        mend = did_you_mean(str(place[-1]), kind.model_fields.keys() - {"root", "file"})
    return HarnessError(f"tool.harness.{first_error(error)}.", where=path, mend=mend)
