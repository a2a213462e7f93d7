"""harness try"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness.cli import experiments, options
from harness.core.stdout import print_json
from harness.optimize.try_edit import try_edit
from harness.reporting.terminal.console import make_console
from harness.reporting.terminal.improvement import print_tried
from harness.suites.prompts import read_prompt


def command(
    suite: options.SuitePath = None,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="The edited prompt.")] = None,
    models: options.Models = None,
    goal: experiments.GoalOption = None,
    filter: Annotated[
        list[str] | None,
        Option("--filter", metavar="A,B", help="The cases to fix. Default: those that fail."),
    ] = None,
    samples: Annotated[
        int | None,
        Option(
            "--samples",
            "-n",
            min=1,
            metavar="N",
            help="Trials of each case in the search for regressions.  "
            "[default: 1, or up to 5 in a small suite; shorter: 5]",
        ),
    ] = None,
    baseline: experiments.BaselinePath = None,
    workspace: options.WorkspacePath = None,
    judge: options.Judge = None,
    user_model: options.UserModel = None,
    concurrency: options.Concurrency = None,
    max_steps: options.MaxSteps = None,
    max_tokens: options.MaxTokens = None,
    max_cost: options.MaxCost = None,
    timeout: options.Timeout = None,
    resume: experiments.Resume = False,
    as_json: options.Json = False,
) -> None:
    """Decide whether to keep one edit of the prompt: exit 0 to keep it, 1 not to.

    It stops as soon as it knows, and never changes the prompt's file.

    \b
    Examples:
      harness try --prompt edited.md --models haiku
      harness try my-skill --prompt short.md --goal shorter
    """
    settings = options.settings_from(
        models=models,
        filter=filter,
        workspace=workspace,
        judge=judge,
        user_model=user_model,
        concurrency=concurrency,
        max_steps=max_steps,
        max_tokens=max_tokens,
        max_cost=max_cost,
        timeout=timeout,
        resume=resume,
    )
    text = read_prompt(prompt).text if prompt else None
    spec = experiments.spec_of(
        "try", suite, settings, baseline, prompt=text, goal=goal, samples=samples
    )
    flags = ["--json"] * as_json
    tried = experiments.carry_out(spec, partial(try_edit, spec), flags=flags)
    if as_json:
        print_json(tried.model_dump_json(indent=1))
    else:
        print_tried(tried, make_console())
    if tried.decision.outcome == "error":
        experiments.offer_retry(spec, flags)
    raise Exit({"keep": 0, "error": 3}.get(tried.decision.outcome, 1))
