"""`[tool.harness]` in pyproject.toml: the settings of the project that a folder belongs to."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, JsonValue, PositiveFloat, PositiveInt, ValidationError

from harness.core.errors import HarnessError, did_you_mean
from harness.core.files import digest, first_error, read_text
from harness.core.lazy_regex import lazy_regex
from harness.core.record import Record, described
from harness.core.secrets import add_key_variable
from harness.core.spending import Price

# In a header's value, it stands for an environment variable.
HEADER_VARIABLE = lazy_regex(r"\$\{(\w+)\}")
# Settings that are saved with a run only where they are set, and what their absence means.
UNSET_SETTINGS = dict.fromkeys(("tool_choice", "extra_body", "headers"), "default")
_NOT_SHAPING = {"model", "base_url", "api_key_env", "stream", "cache", "concurrency", "price"}
_NOT_SHAPING |= {"workspace_id", "region", "project", "resource", "command", "python", "sources"}
_NOT_SHAPING |= {"max_trial_cost", "max_trial_tokens"}
PYTHON_AGENT = "python:"


class Options(Record):
    """A record that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid")


class NamedModel(Options):
    """An entry of `[tool.harness.models]`."""

    model: str | None = described(
        "A name as in --models, other than a script. Default: the entry's name."
    )
    base_url: str | None = described("The server. For OpenAI and Vertex it usually ends in /v1.")
    api_key_env: str | None = described("The name of the variable that holds the key.")
    effort: str | None = described("low to max, as the model allows; OpenAI's reasoning effort.")
    thinking: Literal["adaptive", "disabled"] | PositiveInt | dict[str, Any] | None = described(
        "adaptive, disabled, a budget in tokens, or the API's own object. Not for OpenAI's APIs."
    )
    tool_choice: Literal["auto", "any", "none"] | dict[str, JsonValue] | None = described(
        "auto, any, none, or the API's own object. A call is forced only at a turn's first step."
    )
    extra_body: dict[str, JsonValue] | None = described(
        "Keys to merge into each request, other than those that a run sets. Saved with the run."
    )
    headers: dict[str, str] | None = described(
        "Headers for each request. ${NAME} in a value is that environment variable.", repr=False
    )
    workspace_id: str | None = described("The Anthropic workspace, for a key that reaches several.")
    region: str | None = described("Bedrock's or Vertex's region.")
    project: str | None = described("Vertex's project.")
    resource: str | None = described("Foundry's resource.")
    stream: bool | None = described(
        "Stream the replies. Default: on the Anthropic API, when --max-tokens is above 21,333."
    )
    cache: bool = described("Anthropic's prompt caching. Default: true.", True)
    concurrency: PositiveInt | None = described("The most conversations at once.")
    price: Price | None = described(
        "Dollars for a million tokens: {input = 1, output = 5}, with optional cache_read and "
        "cache_write. Default: the list price in genai-prices, else unknown."
    )
    command: str | list[str] | None = described(
        "Your own agent, as a program: text or a list of words. No shell reads it."
    )
    python: str | None = described("Your own agent, as a function: agent.py:run.")
    sources: list[str] | None = described("The files and folders that the agent is made of.")
    max_trial_cost: PositiveFloat | None = described(
        "Dollars after which a trial of the agent is stopped. Any cap in dollars needs it."
    )
    max_trial_tokens: PositiveInt | None = described("The same in tokens, for --max-total-tokens.")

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
    suite: str | None = described("The suite for a command that names none.")
    judge: str | None = described("The model for `judge:` sentences.")
    user_model: str | None = described("The model that plays simulated users.")
    judge_prose: bool = described("Prose goes to the judge too, as with --judge.", False)
    models: dict[str, NamedModel] = Field(default_factory=dict, description="Named models.")

    def is_agent(self, name: str) -> bool:
        """Whether a name in --models stands for an agent of the user's own."""
        named = self.models.get(name)
        if named and (named.command is not None or named.python is not None):
            return True
        return name.startswith(PYTHON_AGENT)


def find_project(start: Path | None = None) -> Project:
    """Search upward from `start`, or from the current folder, for a `[tool.harness]` table."""
    here = (start or Path.cwd()).resolve()
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if path.is_file() and "harness" in (text := read_text(path)):
            import tomllib

            try:
                table = tomllib.loads(text).get("tool", {}).get("harness")
                if table is not None:
                    place = {"root": folder, "file": path}
                    return Project.model_validate(table).model_copy(update=place)
            except tomllib.TOMLDecodeError as error:
                raise HarnessError(f"this is not valid TOML: {error}", where=path) from None
            except ValidationError as error:
                raise _explain(error, path) from None
    # With nothing to validate, no validator need be built.
    return Project.model_construct(root=here)


def _explain(error: ValidationError, path: Path) -> HarnessError:
    first, mend = error.errors()[0], None
    if first["type"] == "extra_forbidden":
        place = first["loc"]
        kind = Project if len(place) == 1 else Price if "price" in place else NamedModel
        mend = did_you_mean(str(place[-1]), kind.model_fields.keys() - {"root", "file"})
    return HarnessError(f"tool.harness.{first_error(error)}.", where=path, mend=mend)
