"""Options: of a project (`[tool.harness]`), and of one command."""

from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from harness.core.record import Record
from harness.core.trace import Usage

DEFAULT_MODELS = ("sonnet", "haiku")
# For commands that keep on spending by themselves: `run --watch` and `optimize`.
DEFAULT_LOOP_COST = 5.0


class Options(Record):
    model_config = ConfigDict(extra="forbid")


class Price(Options):
    """US dollars for a million tokens. Cache prices default to Anthropic's ratios."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None
    # The price of a request with more than this many input tokens.
    above: "dict[int, Price]" = Field(default_factory=dict)

    def cost(self, usage: Usage) -> float:
        """The cost of one request."""
        if tiers := [start for start in self.above if usage.all_input_tokens > start]:
            return self.above[max(tiers)].cost(usage)
        read = self.input * 0.1 if self.cache_read is None else self.cache_read
        write = self.input * 1.25 if self.cache_write is None else self.cache_write
        return (
            usage.input_tokens * self.input
            + usage.output_tokens * self.output
            + usage.cache_read_tokens * read
            + usage.cache_write_tokens * write
        ) / 1e6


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
    stream: bool | None = None
    cache: bool = True
    concurrency: PositiveInt | None = None
    price: Price | None = None


class Project(Options):
    """`[tool.harness]` of the nearest pyproject.toml that has one; else the current folder."""

    root: Path = Field(default_factory=Path.cwd, exclude=True)
    suite: str | None = None
    # The models for `judge:` sentences and for simulated users.
    judge: str | None = None
    user_model: str | None = None
    models: dict[str, NamedModel] = Field(default_factory=dict)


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
