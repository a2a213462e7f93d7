"""The options of a run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError

from harness.config.project import Options, Project, find_project
from harness.core.errors import HarnessError, did_you_mean

DEFAULT_MODELS = ("sonnet", "haiku")
# For commands that keep on spending by themselves: `run --watch` and `optimize`.
DEFAULT_LOOP_COST = 5.0
# The same, for their models with no known price.
DEFAULT_LOOP_TOKENS = 2_000_000
# A resumed run keeps these, unlike the other options that set its pace.
CAP_OPTIONS = {"max_cost", "max_total_tokens"}
MAX_SAMPLES = 10_000


# trial: part of each trial's fingerprint. helper: another model that takes part.
# report: how results are shown. pace: how fast, and how far, one command goes.
# choice: which trials are run, and where they go.
Role = Literal["trial", "helper", "report", "pace", "choice"]


class RunOption(NamedTuple):
    """How the command line offers a setting. Its role says where it is saved and repeated."""

    role: Role
    metavar: str | None
    help: str
    flags: tuple[str, ...] = ()


def _option(default: Any, role: Role, metavar: str | None, help: str, *flags: str) -> Any:
    option = Field(default)
    option.metadata.append(RunOption(role, metavar, help, flags))
    return option


class Settings(Options):
    """The run options. One added here is a flag, an argument of `harness.run`, and saved."""

    project: Project = Field(default_factory=Project)
    # Empty: an agent file's own model, else DEFAULT_MODELS. In grading: every model found.
    models: list[str] = _option(
        [], "choice", "A,B",
        "haiku, sonnet, opus, an Anthropic id, a name from [tool.harness.models], or PROVIDER:NAME "
        "with bedrock, vertex, foundry, claude-code, openai, openai-responses or scripted. "
        "Your own agent is python:FILE:FUNCTION.  [default: sonnet,haiku]",
        "--models", "-m",
    )  # fmt: skip
    samples: Annotated[int, Field(gt=0, le=MAX_SAMPLES)] = _option(
        1, "choice", "N", "Trials of each case.", "--samples", "-n"
    )
    filter: list[str] = _option(
        [], "choice", "A,B", "Only cases with these ids, names (* works) or tags."
    )
    failed: bool = _option(
        False, "choice", None, "Only the cases with no pass on the suite as it is today."
    )
    prompts: list[Path] = _option(
        [], "choice", "FILE", "Use this prompt. Given twice, they stand side by side.", "--prompt"
    )
    without_skill: bool = _option(
        False, "choice", None, "Also run each model without the skill, and report the gain."
    )
    workspace: Path | None = _option(None, "choice", "DIR", "The folder that holds the iterations.")
    resume: bool = _option(False, "choice", None, "Continue the last one that was interrupted.")
    reuse: bool = _option(
        False, "choice", None,
        "Run only what changed since the newest full run, or since a RUN named next.",
    )  # fmt: skip
    reuse_from: Path | None = _option(None, "choice", "RUN", "The same as --reuse RUN.")
    shard: tuple[PositiveInt, PositiveInt] | None = _option(
        None, "choice", "2/8", "Run one part of the trials, for a CI matrix."
    )
    report_k: list[PositiveInt] = _option([], "report", "1,3,5", "Show pass@k and pass^k.")
    min_pass_rate: Annotated[float, Field(ge=0, le=1)] | None = _option(
        None,
        "report",
        "0..1",
        "The pass rate that each model needs for exit 0. Default: every case must pass.",
    )
    margin: Annotated[float, Field(ge=0.5, lt=100)] | None = _option(
        None, "report", "POINTS",
        "Say whether a cheaper model can replace the dearest, if it may score this much lower.",
    )  # fmt: skip
    # Given here, it also grades prose. The project's judge does so only with `judge_prose`.
    judge: str | None = _option(
        None, "helper", "MODEL", "Grade prose and `judge:` sentences with this model."
    )
    user_model: str | None = _option(
        None, "helper", "MODEL", "The model that plays simulated users."
    )
    max_steps: PositiveInt = _option(
        25, "trial", "N", "The most replies by a model to one user message."
    )
    max_tokens: PositiveInt = _option(16_000, "trial", "N", "The most output tokens in one reply.")
    allow: str | None = _option(
        None, "trial", "A,B", "Run these programs for real, in a sandbox with no network."
    )
    max_cost: NonNegativeFloat | None = _option(
        None, "pace", "USD", "The most to spend, resumes included."
    )
    max_total_tokens: PositiveInt | None = _option(
        None, "pace", "N", "The most tokens to use, in and out: for models with no price."
    )
    concurrency: PositiveInt | None = _option(
        None, "pace", "N", "Conversations at once for each model.  [default: adapts]"
    )
    timeout: PositiveFloat = _option(600, "pace", "SECONDS", "How long to wait for one reply.")
    batch: bool = _option(
        False, "pace", None, "Use Anthropic's batches: half the price, but a step can take hours."
    )
    cluster: str | None = _option(
        None, "pace", "ADDRESS", "Run the trials on a Dask cluster's workers."
    )

    @property
    def judge_name(self) -> str | None:
        return self.judge or self.project.judge

    @property
    def reuses(self) -> bool:
        return self.reuse or self.reuse_from is not None

    @property
    def judges_prose(self) -> bool:
        return self.judge is not None or self.project.judge_prose

    def saved(self, *roles: Role) -> dict[str, Any]:
        """The options of these roles that differ from their defaults."""
        return self.model_dump(include=set(defaults_of(*roles)), exclude_defaults=True)

    def over(self, saved: Mapping[str, Any]) -> "Settings":
        """The `saved` options, with those that were given here in their place."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return Settings(**{**saved, **given})


RUN_OPTIONS = {
    name: option
    for name, field in Settings.model_fields.items()
    for option in field.metadata
    if isinstance(option, RunOption)
}


def defaults_of(*roles: Role) -> dict[str, Any]:
    """The default of each option that has one of these roles."""
    names = (name for name, option in RUN_OPTIONS.items() if option.role in roles)
    return {name: Settings.model_fields[name].default for name in names}


def flag_of(name: str) -> str:
    """An option as the command line spells it."""
    return "--" + name.replace("_", "-")


def as_flags(options: Mapping[str, Any], *roles: Role) -> list[str]:
    """Those of these options that have one of the roles, as words of a command."""
    names = (name for name in defaults_of(*roles) if name in options)
    words = (word for name in names for word in (flag_of(name), options[name]))
    return [str(word) for word in words if word is not True]


_COMMA_LISTS = ("models", "filter", "report_k")
_MENDS = {
    "min_pass_rate": "It is a share of 1: write 0.9 for 90%.",
    "margin": "It is in points of pass rate: 5 lets 90% replace 95%.",
    "samples": "Four or five show most flakiness. More cases tell more than more samples do.",
}


def settings_from(**options: Any) -> Settings:
    """The current project's settings with these options, named as Settings' fields are."""
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _COMMA_LISTS:
        values = [given[name]] if isinstance(given[name], str) else given[name]
        words = [word.strip() for value in values for word in str(value).split(",")]
        given[name] = list(dict.fromkeys(filter(None, words)))
        if values and not given[name]:
            raise HarnessError(
                "it is empty.", where=flag_of(name), mend="Give a value, or omit it."
            )
    if isinstance(given.get("shard"), str):
        given["shard"] = _shard(given["shard"])
    try:
        return Settings(project=find_project(), **given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            mend = did_you_mean(name, Settings.model_fields)
            raise HarnessError("there is no such option.", where=name, mend=mend) from None
        what = f"{first['msg']}, not {first['input']!r}."
        raise HarnessError(what, where=flag_of(name), mend=_MENDS.get(name)) from None


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise HarnessError(
            f"{text} is not a shard.", where="--shard", mend="Write 2/8 for part 2 of 8."
        )
    return int(match[1]), int(match[2])
