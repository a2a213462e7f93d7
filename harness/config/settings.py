"""The options of a run."""

from pathlib import Path
from typing import Any

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from harness.config.project import Options, Project, find_project
from harness.core.errors import HarnessError, did_you_mean

DEFAULT_MODELS = ("sonnet", "haiku")
# For commands that keep on spending by themselves: `run --watch` and `optimize`.
DEFAULT_LOOP_COST = 5.0


class Settings(Options):
    """Everything that shapes a run or its grading."""

    project: Project = Field(default_factory=Project)
    # Empty: an agent file's own model, else DEFAULT_MODELS. In grading: every model found.
    models: list[str] = Field(default_factory=list)
    samples: PositiveInt = 1
    # Ids, names (with * and ?) and tags; a case that matches any is run.
    filter: list[str] = Field(default_factory=list)
    failed: bool = False
    prompts: list[Path] = Field(default_factory=list)
    workspace: Path | None = None
    # Conversations at once for each model. None: as many as the model allows.
    concurrency: PositiveInt | None = None
    max_steps: PositiveInt = 25
    max_tokens: PositiveInt = 16_000
    max_cost: NonNegativeFloat | None = None
    # Seconds that one request may take.
    timeout: PositiveFloat = 600
    resume: bool = False
    # This machine's part and the number of parts.
    shard: tuple[PositiveInt, PositiveInt] | None = None
    cluster: str | None = None
    # Given here, it also grades prose; the project's judge grades only `judge:` sentences.
    judge: str | None = None
    user_model: str | None = None
    report_k: list[PositiveInt] = Field(default_factory=list)
    min_pass_rate: float | None = Field(default=None, ge=0, le=1)


_COMMA_LISTS = ("models", "filter", "report_k")


def settings_from(**options: Any) -> Settings:
    """The current project's settings with these options, named as Settings' fields are."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _COMMA_LISTS:
        values = [given[name]] if isinstance(given[name], str) else given[name]
        words = [word.strip() for value in values for word in str(value).split(",")]
        given[name] = list(dict.fromkeys(filter(None, words)))
        if values and not given[name]:
            raise HarnessError("it is empty.", where=_flag(name), mend="Give a value, or omit it.")
    try:
        return Settings(project=find_project(), **given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            mend = did_you_mean(name, Settings.model_fields)
            raise HarnessError("there is no such option.", where=name, mend=mend) from None
        raise HarnessError(f"{fault['msg']}, not {fault['input']!r}.", where=_flag(name)) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
