"""Arguments and options that several commands take, so that each means the same everywhere."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from typer import Argument, Option

from harness.cli.arguments import complete_cases, complete_models, run_meant, suite_meant
from harness.config.settings import RUN_OPTIONS, Settings, flag_of

SuitePath = Annotated[
    Path | None,
    Argument(
        metavar="[SUITE]",
        callback=suite_meant,
        help="A suite's folder or cases file. Default: the project's.",
    ),
]
RunPath = Annotated[
    Path,
    Argument(
        metavar="[RUN]",
        default_factory=lambda: None,
        callback=run_meant,
        help="An iteration folder, or a workspace for its newest one. "
        "With no arguments: this project's newest run.",
    ),
]
EvalsPath = Annotated[
    Path | None, Argument(metavar="[EVALS]", help="The cases file. Default: the run's own suite.")
]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]

IN_RUN = "Only these of the run's models."
_COMPLETIONS: dict[str, Any] = {"models": complete_models, "filter": complete_cases}
# A longer list of options is split under these titles, by each option's role.
_MOST_IN_ONE_LIST = 14
_SECTIONS = {
    "report": "Options for the conclusion",
    "helper": "Options for a trial",
    "trial": "Options for a trial",
    "pace": "Options for cost and speed",
}

Command = TypeVar("Command", bound=Callable[..., None])


def takes(*names: str, **reworded: str) -> Callable[[Command], Command]:
    """Add these run options to a command, as keywords. `reworded` gives an option other help."""

    def decorate(command: Command) -> Command:
        own = [p for p in signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
        wanted = (name for name in RUN_OPTIONS if name in names or name in reworded)
        added = [_parameter(name, reworded.get(name)) for name in wanted]
        parameters = [*added, *(p.replace(kind=p.KEYWORD_ONLY) for p in own)]
        vars(command)["__signature__"] = Signature(parameters)
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def in_sections(rows: list[tuple[str, str]]) -> dict[str, list[tuple[str, str]]]:
    """A command's options and their help, under the titles that `--help` gives them."""
    titles = {flag_of(name): _SECTIONS.get(option.role) for name, option in RUN_OPTIONS.items()}
    sections: dict[str, list[tuple[str, str]]] = {"Options": []}
    for row in rows:
        title = titles.get(row[0].split()[0]) if len(rows) > _MOST_IN_ONE_LIST else None
        sections.setdefault(title or "Options", []).append(row)
    return sections


def _parameter(name: str, help: str | None) -> Parameter:
    declared, field = RUN_OPTIONS[name], Settings.model_fields[name]
    kind = _typed_as(field.annotation)
    default = f"  [default: {field.default}]" if field.default else ""
    option = Option(
        *(declared.flags or [flag_of(name)]),
        metavar=declared.metavar,
        help=help or declared.help + default,
        autocompletion=_COMPLETIONS.get(name),
    )
    annotation: Any = Annotated[kind, option]
    unset = False if kind is bool else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=unset, annotation=annotation)


def _typed_as(annotation: Any) -> Any:
    """What typer is to read. Settings checks the rest, as it does for the Python API."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is list:
        return list[Path] if parts[0] is Path else list[str]
    return annotation if origin is None else str if origin is tuple else _typed_as(parts[0])
