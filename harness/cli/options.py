"""Arguments and options that several commands take, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.arguments import complete_cases, complete_models, run_meant, suite_meant
from harness.config.settings import settings_from as settings_from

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
        "If no argument is given: the project's.",
    ),
]
EvalsPath = Annotated[
    Path | None, Argument(metavar="[EVALS]", help="The cases file. Default: the run's own suite.")
]
Models = Annotated[
    list[str] | None,
    Option(
        "--models",
        "-m",
        metavar="A,B",
        autocompletion=complete_models,
        help="haiku, sonnet, opus, an Anthropic id, claude-code:NAME, openai:NAME, scripted:NAME, "
        "or a name from [tool.harness.models].  [default: sonnet,haiku]",
    ),
]
ModelsInRun = Annotated[
    list[str] | None,
    Option(
        "--models",
        "-m",
        metavar="A,B",
        autocompletion=complete_models,
        help="Only these of the run's models.",
    ),
]
Samples = Annotated[
    int | None,
    Option("--samples", "-n", min=1, metavar="N", help="Trials of each case.  [default: 1]"),
]
Filter = Annotated[
    list[str] | None,
    Option(
        "--filter",
        metavar="A,B",
        autocompletion=complete_cases,
        help="Only cases with these ids, names (* works) or tags.",
    ),
]
WorkspacePath = Annotated[
    Path | None, Option("--workspace", metavar="DIR", help="The folder that holds the iterations.")
]
Concurrency = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Conversations at once for each model.  [default: adapts]"),
]
MaxSteps = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Replies that a model gets in a turn.  [default: 25]"),
]
MaxTokens = Annotated[
    int | None, Option(min=1, metavar="N", help="Output tokens for one reply.  [default: 16000]")
]
MaxCost = Annotated[
    float | None, Option(min=0, metavar="USD", help="Send no more requests once this is spent.")
]
Judge = Annotated[
    str | None, Option(metavar="MODEL", help="Grade prose and `judge:` sentences with this model.")
]
UserModel = Annotated[
    str | None, Option(metavar="MODEL", help="The model that plays simulated users.")
]
Timeout = Annotated[
    float | None, Option(metavar="SECONDS", help="The wait for one reply.  [default: 600]")
]
ReportK = Annotated[
    list[str] | None, Option("--report-k", metavar="1,3,5", help="Show pass@k and pass^k.")
]
MinPassRate = Annotated[
    float | None,
    Option(metavar="0..1", help="The bar that each model must clear; it decides the exit code."),
]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
